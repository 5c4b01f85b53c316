"""A case's value in a column, and a project's own terms as classes."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from mammoviewer.domain.own_columns import ColumnType, OwnCells, typed
from mammoviewer.models.examples import Example
from mammoviewer.project.store import Project

MOST_CLASSES = 20
_FEW_CLASSES = 5
FEWEST_TO_NAME = 3
"""A value that fewer patients share could identify them, so no model or report holds it.
Yes and no identify nobody."""
FIELDS: dict[str, Callable[[Example], str | None]] = {
    "side": lambda case: case.record.header.side,
    "view": lambda case: case.record.header.view,
    "density": lambda case: case.density,
}
"""Our own fields that count as columns, unless a project has one of that name."""
_MISSING = ("", "na", "n/a", "#n/a", "nan", "null", "?")
_ANSWERS = dict.fromkeys(
    ("0", "no", "n", "false", "negative", "absent", "normal", "benign", "no cancer"), False
) | dict.fromkeys(
    ("1", "yes", "y", "true", "positive", "present", "abnormal", "malignant", "cancer"), True
)


@dataclass(frozen=True)
class ColumnValues:
    """One column of a project."""

    name: str
    type: ColumnType = ColumnType.TEXT
    cells: Mapping[int, OwnCells] | None = field(default=None, repr=False)
    """By image id. None for one of FIELDS."""

    @staticmethod
    def of(project: Project, name: str) -> "ColumnValues":
        own, folded = project.own_columns, name.strip().casefold()
        if folded in FIELDS and folded not in (column.name.casefold() for column in own.all()):
            return ColumnValues(folded)
        column = own.named(name)
        cells = own.of_images(record.id for record in project.images.all())
        return ColumnValues(column.name, column.type, cells)

    def value(self, case: Example) -> str:
        """Empty if it has none, or several that differ. Of yes and no, yes stands."""
        cells = (cell for part in case.parts for cell in self._cells(part))
        values = {key: cell for cell in cells if (key := term_key(cell)) not in _MISSING}
        if len(values) > 1 and None not in map(answer_of, values):
            return max(values.values(), key=term_order)
        return next(iter(values.values())) if len(values) == 1 else ""

    def _cells(self, part: Example) -> list[str]:
        if self.cells is None:
            return [FIELDS[self.name](part) or ""]
        own = self.cells.get(part.record.id, OwnCells())
        if part.finding:
            return [own.of_finding(part.finding.id).get(self.name, "")]
        return own.by_column().get(self.name, [])


def term_key(term: str) -> str:
    """The same for spellings of one term, such as `Yes` and `yes`, or `1` and `1.0`."""
    kind, value = typed(term)
    key = str(value).removesuffix(".0") if kind is ColumnType.NUMBER else term
    return " ".join(key.casefold().split())


def answer_of(term: str) -> bool | None:
    """Whether a term means yes or no; None if it means neither."""
    return _ANSWERS.get(term_key(term))


def term_order(term: str) -> tuple[int, float, str]:
    """No comes first and yes last, so that yes is the positive class. Numbers go by size."""
    if typed(term)[0] is ColumnType.NUMBER:
        return 1, float(term), ""
    return {False: 0, None: 2, True: 3}[answer_of(term)], 0, term_key(term)


def shared_terms(held: Iterable[tuple[str, str]]) -> dict[str, str | None]:
    """From pairs of a term and a patient: by key, the commonest spelling, or None if it is rare."""
    spellings: dict[str, Counter[str]] = defaultdict(Counter)
    patients = defaultdict(set)
    for term, patient in held:
        spellings[term_key(term)][term] += 1
        patients[term_key(term)].add(patient)
    rare = {key for key in patients if len(patients[key]) < FEWEST_TO_NAME} - set(_ANSWERS)
    return {
        key: None if key in rare else counts.most_common(1)[0][0]
        for key, counts in spellings.items()
    }


def are_amounts(held: Sequence[tuple[str, str]]) -> bool:
    """Whether the terms are too many to be classes, or most patients have a rare one."""
    terms, pairs = shared_terms(held), {(term_key(term), patient) for term, patient in held}
    rare = sum(terms[key] is None for key, _ in pairs)
    return len(terms) > MOST_CLASSES or (len(terms) > _FEW_CLASSES and 2 * rare > len(pairs))


def class_meant(term: str, classes: Sequence[str]) -> str | None:
    """The class with this name; or of two classes that mean no and yes, the one that agrees."""
    named = {term_key(name): name for name in classes}
    if term_key(term) in named:
        return named[term_key(term)]
    answer = answer_of(term)
    is_question = [answer_of(name) for name in classes] == [False, True]
    return classes[answer] if is_question and answer is not None else None
