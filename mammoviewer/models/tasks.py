"""The questions that a model can be trained to answer, and a reading's answer to each."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import StrEnum

from mammoviewer.domain.finding import Finding, Kind, Pathology
from mammoviewer.errors import UserError

NORMAL = "normal"
LESION_TYPES = (
    "calcification",
    "circumscribed mass",
    "spiculated mass",
    "other mass",
    "distortion",
    "asymmetry",
)


def _abnormal(findings: Sequence[Finding]) -> str | None:
    return "abnormal"


def _pathology(findings: Sequence[Finding]) -> str | None:
    said = {finding.pathology for finding in findings}
    if Pathology.MALIGNANT in said:
        return "malignant"
    return "benign" if said == {Pathology.BENIGN} else None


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


class Input(StrEnum):
    """What a model is asked about."""

    REGION = "region"
    IMAGE = "image"
    STUDY = "study"


class Output(StrEnum):
    """The part of a Prediction that answers a task."""

    CLASS = "class"
    OUTLINE = "outline"
    MARKS = "marks"
    MAP = "map"


@dataclass(frozen=True)
class Task:
    name: str
    title: str
    classes: tuple[str, ...]
    """With two, the second is the positive one. Empty where the project's own terms are used."""
    label: Callable[[Sequence[Finding]], str | None] | None = None
    """The class of one finding, or of an image with these findings; None if they do not say."""
    wants: str = ""
    """What an image needs in order to count, in words."""
    input: Input | None = None
    """None where the recipe chooses between a region and the whole image: see `Card.input`."""
    output: Output = Output.CLASS
    kinds: tuple[Kind, ...] = ()
    """The kinds of finding that it marks, outlines or maps."""

    @property
    def dense(self) -> bool:
        return self.output is not Output.CLASS


TASKS = {
    task.name: task
    for task in (
        Task(
            "abnormality",
            "Normal or abnormal",
            (NORMAL, "abnormal"),
            _abnormal,
            "a finding, or a reading that calls the image clear",
        ),
        Task(
            "malignancy",
            "Benign or malignant",
            ("benign", "malignant"),
            _pathology,
            "a finding whose pathology is benign or malignant",
        ),
        Task(
            "severity",
            "Normal, benign or malignant",
            (NORMAL, "benign", "malignant"),
            _pathology,
            "a finding with pathology, or a reading that calls the image clear",
        ),
        Task("density", "Breast density", (), wants="a breast density"),
        Task("lesion-type", "Type of lesion", LESION_TYPES, _lesion_type, "a finding with a type"),
        Task(
            "lesion-type-or-normal",
            "Type of lesion, or normal",
            (NORMAL, *LESION_TYPES),
            _lesion_type,
            "a finding with a type, or a reading that calls the image clear",
        ),
        Task(
            "pixels",
            "Class of each pixel",
            ("unmarked", "calcification", "mass"),
            wants="an outlined mass or calcification",
            input=Input.IMAGE,
            output=Output.MAP,
            kinds=(Kind.CALCIFICATION, Kind.MASS),
        ),
        Task(
            "outline",
            "Outline of a mass",
            ("outside", "mass"),
            None,
            "an outlined mass",
            Input.REGION,
            Output.OUTLINE,
            (Kind.MASS,),
        ),
        Task(
            "detect",
            "Places of masses",
            ("other", "mass"),
            None,
            "an outlined mass",
            Input.IMAGE,
            Output.MARKS,
            (Kind.MASS,),
        ),
    )
}

CASE_TASKS = tuple(name for name, task in TASKS.items() if not task.dense)


def density_names(terms: set[str]) -> dict[str, str]:
    """The class for each lower-case term that has another name. 1 to 4 are BI-RADS a to d."""
    mias = {"f": "fatty", "g": "glandular", "d": "dense"} if terms & {"f", "g"} else {}
    return dict(zip("1234", "abcd", strict=True)) | mias


def task_named(name: str) -> Task:
    if name not in TASKS:
        raise UserError(f"{name} is not a task; valid: {', '.join(TASKS)}")
    return TASKS[name]
