"""Tasks whose answer is one class for a region or an image."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from mammoviewer.domain.finding import Finding, Kind, Pathology
from mammoviewer.domain.image import ImageRecord
from mammoviewer.domain.reading import Reading, Status
from mammoviewer.models.examples import MASS_KINDS, Example
from mammoviewer.models.metrics import Outcome, class_outcomes, counts_in_words
from mammoviewer.models.run import Run
from mammoviewer.models.tasks.task import (
    FEWEST_PATIENTS,
    NORMAL,
    UNREAD,
    Candidate,
    Fitted,
    Input,
    Selection,
    Task,
)
from mammoviewer.project.studies import Studies

ABNORMAL = "abnormal"
LESION_TYPES = (
    "calcification",
    "circumscribed mass",
    "spiculated mass",
    "other mass",
    "distortion",
    "asymmetry",
)
_USUAL_SIZE = 0.08


@dataclass(frozen=True)
class ClassTask(Task):
    """A task with one class for each case."""

    label: Callable[[Sequence[Finding]], str | None] = lambda findings: ABNORMAL
    """The class of one finding, or of an image with these findings; None if they do not say."""

    def is_read(self, reading: Reading) -> bool:
        return reading.status is not Status.UNREAD

    def regions_of(self, reading: Reading) -> Sequence[Finding]:
        """The findings that may be cases."""
        return reading.lesions

    def class_of(self, findings: Sequence[Finding], image: Example) -> str | None:
        """The class of `image`, or of its region, which holds these findings."""
        if findings:
            return self.label(findings)
        return NORMAL if NORMAL in self.classes else None

    def examples(
        self, record: ImageRecord, reading: Reading, selection: Selection
    ) -> Iterator[Candidate]:
        whole = Example.of(record, reading)
        if not self.is_read(reading):
            yield UNREAD
        elif selection.input is Input.REGION:
            yield from self._regions(whole, self.regions_of(reading), selection)
        else:
            label = self.class_of(whole.findings, whole)
            yield replace(whole, label=label) if label else "without this label"

    def _regions(
        self, whole: Example, findings: Sequence[Finding], selection: Selection
    ) -> Iterator[Candidate]:
        for finding in findings:
            label = self.class_of([finding], replace(whole, finding=finding))
            if not label:
                yield "without this label"
            elif finding.outline is None:
                yield "with no place"
            elif selection.masses_only and finding.kind not in MASS_KINDS:
                yield "not a mass"
            else:
                yield replace(whole, label=label, finding=finding)
        beside = selection.normal_beside_findings and all(f.outline for f in whole.findings)
        if (not whole.findings or beside) and (label := self.class_of([], whole)):
            yield replace(whole, label=label, normal_size=_USUAL_SIZE)

    def cases(
        self, by_image: Mapping[int, Sequence[Candidate]], studies: Studies
    ) -> list[Candidate]:
        """Normal regions take the findings' sizes, so that size alone cannot tell them apart."""
        cases = super().cases(by_image, studies)
        sizes = sorted(
            (box.width * box.height) ** 0.5 / case.record.header.rows
            for case in cases
            if isinstance(case, Example) and case.finding and case.finding.outline
            if (box := case.finding.outline.bounds).width and box.height
        )
        for index, case in enumerate(cases):
            if sizes and isinstance(case, Example) and case.normal_size:
                share = int(case.record.digest[8:16], 16) / 16**8
                size = max(round(sizes[int(share * len(sizes))], 3), 0.001)
                cases[index] = replace(case, normal_size=size)
        return cases

    def classes_in(self, examples: Sequence[Example]) -> tuple[str, ...]:
        present = {view.label for example in examples for view in example.training_parts}
        return tuple(name for name in self.classes or sorted(present) if name in present)

    def with_truth_of(self, example: Example, other: Example) -> Example:
        return replace(example, label=other.label)

    def shortage(self, examples: Sequence[Example]) -> str:
        patients = Counter(label for label, _ in {(e.label, e.patient) for e in examples})
        if not patients:
            return f"has no label for {self.name}, which needs {self.wants}"
        if len(patients) == 1:
            return f"has only one class for {self.name}, {next(iter(patients))}; two are needed"
        if patients.most_common(2)[1][1] < FEWEST_PATIENTS:
            named = {f"with {k}" if k[:1].isdigit() else k: n for k, n in patients.items()}
            return (
                f"has too few cases for {self.name}: two classes need {FEWEST_PATIENTS} "
                f"patients each, and there are {counts_in_words(named)}"
            )
        return ""

    def can_measure(self, examples: Sequence[Example]) -> bool:
        return len({example.label for example in examples}) > 1

    def outcomes(self, model: Fitted, examples: Sequence[Example], run: Run) -> list[Outcome]:
        return class_outcomes(examples, model.classes, model.predict_prepared(examples, run))

    def notes(self, classes: Sequence[str]) -> list[str]:
        means = "Sensitivity, specificity, precision, F1 and AUC are means over classes."
        return [means] if len(classes) > 2 else []


def _pathology(findings: Sequence[Finding]) -> str | None:
    pathologies = {finding.pathology for finding in findings}
    if Pathology.MALIGNANT in pathologies:
        return "malignant"
    return "benign" if pathologies == {Pathology.BENIGN} else None


def _lesion_type(findings: Sequence[Finding]) -> str | None:
    types = {_type_of(finding) for finding in findings}
    return types.pop() if len(types) == 1 else None


def _type_of(finding: Finding) -> str | None:
    if finding.kind is not Kind.MASS:
        return finding.kind.value if finding.kind.value in LESION_TYPES else None
    margin = finding.descriptors.get("margin", "").strip().casefold()
    if "spiculated" in margin:
        return "spiculated mass"
    return "circumscribed mass" if margin == "circumscribed" else "other mass"


TASKS = (
    ClassTask(
        "abnormality",
        "Normal or abnormal",
        (NORMAL, ABNORMAL),
        "a finding, or a reading that calls the image clear",
        usual_input=Input.IMAGE,
        order=10,
    ),
    ClassTask(
        "malignancy",
        "Benign or malignant",
        ("benign", "malignant"),
        "a finding whose pathology is benign or malignant",
        label=_pathology,
        order=10,
    ),
    ClassTask(
        "severity",
        "Normal, benign or malignant",
        (NORMAL, "benign", "malignant"),
        "a finding with pathology, or a reading that calls the image clear",
        label=_pathology,
        order=10,
    ),
    ClassTask(
        "lesion-type",
        "Type of lesion",
        LESION_TYPES,
        "a finding with a type",
        label=_lesion_type,
        order=30,
    ),
    ClassTask(
        "lesion-type-or-normal",
        "Type of lesion, or normal",
        (NORMAL, *LESION_TYPES),
        "a finding with a type, or a reading that calls the image clear",
        label=_lesion_type,
        order=30,
    ),
)
