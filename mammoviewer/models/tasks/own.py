"""Tasks whose classes are a project's own: of its label scheme, an attribute, or a column."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from mammoviewer.domain.finding import Finding, Kind
from mammoviewer.domain.image import ImageRecord
from mammoviewer.domain.own_columns import COLUMN_PREFIX, ColumnType
from mammoviewer.domain.reading import Reading
from mammoviewer.errors import UserError
from mammoviewer.models.examples import Example
from mammoviewer.models.own_values import (
    FEWEST_TO_NAME,
    MOST_CLASSES,
    ColumnValues,
    are_amounts,
    class_meant,
    shared_terms,
    term_key,
    term_order,
)
from mammoviewer.models.tasks.classes import ClassTask
from mammoviewer.models.tasks.task import UNKNOWN_CLASS, Candidate, Input, Selection, Task
from mammoviewer.project.store import Project
from mammoviewer.project.studies import Studies

CLASS, ATTRIBUTE = "class", "attribute:"
OWN_TASKS = (CLASS, f"{ATTRIBUTE}NAME", f"{COLUMN_PREFIX}NAME")
_RARE = f"with a value that fewer than {FEWEST_TO_NAME} patients have"


@dataclass(frozen=True)
class OwnTask(ClassTask):
    """Its classes are the terms that several patients share, unless `classes` are a model's."""

    def is_read(self, reading: Reading) -> bool:
        return bool(reading.findings) or super().is_read(reading)

    def regions_of(self, reading: Reading) -> Sequence[Finding]:
        return reading.findings

    def class_of(self, findings: Sequence[Finding], image: Example) -> str | None:
        return self.label(findings) if findings else None

    def cases(
        self, by_image: Mapping[int, Sequence[Candidate]], studies: Studies
    ) -> list[Candidate]:
        cases = super().cases(by_image, studies)
        if self.classes:
            return [self._as_known(case) for case in cases]
        held = [(case.label, case.patient) for case in cases if isinstance(case, Example)]
        terms = shared_terms(held)
        if self.name != CLASS and are_amounts(held):
            raise UserError(
                f"has {len(terms):,} different values for {self.name}, but a model learns up to "
                f"{MOST_CLASSES} classes that {FEWEST_TO_NAME} or more patients share. Sort the "
                "values into a few groups, such as low and high, and import those"
            )
        return [
            _labelled(c, terms[term_key(c.label)], _RARE) if isinstance(c, Example) else c
            for c in cases
        ]

    def classes_in(self, examples: Sequence[Example]) -> tuple[str, ...]:
        found = super().classes_in(examples)
        return found if self.classes else tuple(sorted(found, key=term_order))

    def _as_known(self, case: Candidate) -> Candidate:
        if isinstance(case, str):
            return case
        return _labelled(case, class_meant(case.label, self.classes), UNKNOWN_CLASS)


@dataclass(frozen=True)
class ColumnTask(OwnTask):
    """The class is a cell. A lesion without a cell of its own has its image's."""

    values: ColumnValues | None = None
    grouped_as: Task | None = None
    """The task that joins images into cases, for a model that judges a breast or a study."""

    def in_project(self, project: Project) -> Task:
        values = ColumnValues.of(project, self.name.removeprefix(COLUMN_PREFIX))
        if values.type is ColumnType.DATE:
            raise UserError(
                f"{project.path}: the column {values.name} holds dates, but a model learns "
                "classes. Sort them into a few groups, such as early and late, and import those"
            )
        return replace(self, values=values)

    def needs_reading(self, selection: Selection) -> bool:
        return selection.input is Input.REGION

    def examples(
        self, record: ImageRecord, reading: Reading, selection: Selection
    ) -> Iterator[Candidate]:
        if selection.input is Input.REGION and not reading.findings:
            yield "with no finding"
        else:
            cases = super().examples(record, reading, selection)
            yield from (case for case in cases if isinstance(case, str) or not case.normal_size)

    def is_read(self, reading: Reading) -> bool:
        return True

    def class_of(self, findings: Sequence[Finding], image: Example) -> str | None:
        assert self.values
        is_anatomy = image.finding and not image.finding.is_lesion
        return None if is_anatomy else self.values.value(image)

    def cases(
        self, by_image: Mapping[int, Sequence[Candidate]], studies: Studies
    ) -> list[Candidate]:
        if self.grouped_as is None:
            return super().cases(by_image, studies)
        known = {key: [self._as_known(case) for case in own] for key, own in by_image.items()}
        return self.grouped_as.cases(known, studies)

    def notes(self, classes: Sequence[str]) -> list[str]:
        positive = [f"The positive class is {classes[1]}."] if len(classes) == 2 else []
        grouping = self.grouped_as.notes(classes) if self.grouped_as else []
        return positive + grouping + super().notes(classes)


def own_task(name: str) -> OwnTask | None:
    """The task with a name of one of the forms in OWN_TASKS, or else None."""
    if name == CLASS:
        wants = "a finding of a class in the label scheme"
        return OwnTask(name, "Class of a finding", (), wants, label=_class_name)
    prefix, colon, own = (part.strip() for part in name.partition(":"))
    if own and prefix + colon == ATTRIBUTE:
        return OwnTask(
            ATTRIBUTE + own,
            f"Attribute: {own}",
            (),
            f"a finding with the attribute {own}",
            label=lambda findings: _attribute(findings, own),
        )
    if own and prefix + colon == COLUMN_PREFIX:
        wants = (
            "a cell in that column, and either a finding or a recipe for whole images, such as "
            "texture-image"
        )
        return ColumnTask(COLUMN_PREFIX + own, f"Column: {own}", (), wants, usual_input=Input.IMAGE)
    return None


def own_tasks(project: Project) -> list[str]:
    """The names of those that a project may have the truth for."""
    classes = project.labels.scheme().classes
    attributes = dict.fromkeys(attribute.name for each in classes for attribute in each.attributes)
    columns = (column for column in project.own_columns.all() if column.type is not ColumnType.DATE)
    return [
        *([] if all(each.is_built_in for each in classes) else [CLASS]),
        *(ATTRIBUTE + name for name in attributes),
        *(COLUMN_PREFIX + column.name for column in columns),
    ]


def _labelled(case: Example, label: str | None, otherwise: str) -> Candidate:
    return replace(case, label=label) if label else otherwise


def _class_name(findings: Sequence[Finding]) -> str | None:
    names = {finding.class_name for finding in findings}
    return names.pop() if len(names) == 1 and names != {Kind.UNSPECIFIED} else None


def _attribute(findings: Sequence[Finding], name: str) -> str | None:
    values = {
        term_key(value): value
        for finding in findings
        for key, value in finding.descriptors.items()
        if value and key.casefold() == name.casefold()
    }
    return next(iter(values.values())) if len(values) == 1 else None
