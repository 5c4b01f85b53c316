"""The base class of tasks: a model's input, its truth, its output and its metrics."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, Protocol

from mammoviewer.domain.finding import Kind
from mammoviewer.domain.image import ImageRecord
from mammoviewer.domain.outline import Outline
from mammoviewer.domain.prediction import Prediction
from mammoviewer.domain.reading import Reading
from mammoviewer.imaging.arrays import Floats
from mammoviewer.imaging.mammogram import Mammogram
from mammoviewer.models.examples import Example
from mammoviewer.models.metrics import Outcome, confusion, figures_of
from mammoviewer.models.run import Run
from mammoviewer.project.store import Project
from mammoviewer.project.studies import Studies

NORMAL = "normal"
UNREAD = "unread"
UNSETTLED = "with a truth that is not settled"
UNKNOWN_CLASS = "of a class that the model does not know"
FEWEST_PATIENTS = 3
"""In each of two classes, so that every fold and inner fold can train."""

Candidate = Example | str
"""An example, or the reason why one is left out."""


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
    STUDY_RESULT = "study result"


@dataclass(frozen=True)
class Selection:
    """A recipe's choice among the examples that an image can give."""

    input: Input
    masses_only: bool = False
    normal_beside_findings: bool = False


class Fitted(Protocol):
    """The part of a Learner that a task tests."""

    classes: tuple[str, ...]

    def predict(self, image: Mammogram, outline: Outline | None, run: Run) -> Prediction: ...

    def predict_prepared(self, examples: Sequence[Example], run: Run) -> Floats: ...


@dataclass(frozen=True)
class Task(ABC):
    """A question for a model, with the rules that give its truth and test an answer."""

    name: str
    title: str
    classes: tuple[str, ...]
    """With two, the second is the positive one. Empty where the project's own terms are used."""
    wants: str
    """What an image needs in order to count, in words."""
    input: Input | None = None
    """None where the recipe chooses between a region and the whole image: see `Card.input`."""
    usual_input: Input = Input.REGION
    """The choice where `input` is None and there is no recipe."""
    output: Output = Output.CLASS
    kinds: tuple[Kind, ...] = ()
    """The kinds of finding that it marks, outlines or maps."""
    order: int = 100
    """Its place in lists. A recipe's first task is its default."""

    def in_project(self, project: Project) -> "Task":
        """This task, holding whatever truth it takes from the project besides the readings."""
        return self

    def needs_reading(self, selection: Selection) -> bool:
        """If not, an image that has no truth is given to `examples` with an empty reading."""
        return True

    @abstractmethod
    def examples(
        self, record: ImageRecord, reading: Reading, selection: Selection
    ) -> Iterator[Candidate]:
        """The examples of one image, given the reading that is its truth."""

    def cases(
        self, by_image: Mapping[int, Sequence[Candidate]], studies: Studies
    ) -> list[Candidate]:
        """The project's cases, from the examples of all its images."""
        return [candidate for candidates in by_image.values() for candidate in candidates]

    def classes_in(self, examples: Sequence[Example]) -> tuple[str, ...]:
        """The classes that a model trained on these examples has, in the task's order."""
        return self.classes

    @abstractmethod
    def with_truth_of(self, example: Example, other: Example) -> Example:
        """`example` with a false truth taken from `other`, for testing with shuffled labels."""

    @abstractmethod
    def shortage(self, examples: Sequence[Example]) -> str:
        """Why these examples are too few to train on, as "has ..."; empty if they suffice."""

    def can_measure(self, examples: Sequence[Example]) -> bool:
        """Whether a test on these examples gives figures worth a model's card."""
        return bool(examples)

    @abstractmethod
    def outcomes(self, model: Fitted, examples: Sequence[Example], run: Run) -> list[Outcome]:
        """Run the model on prepared examples, and set its answers beside the truth."""

    def figures(self, outcomes: Sequence[Outcome], seed: int) -> dict[str, Any]:
        """The metrics, with their intervals and the confusion matrix."""
        return figures_of(outcomes, seed) | {"confusion": confusion(outcomes)}

    def notes(self, classes: Sequence[str]) -> list[str]:
        """What to know about the figures of a model with these classes."""
        return []
