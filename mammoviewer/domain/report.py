"""A reader's report on one study. A finished report only gains addenda."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from mammoviewer.domain.finding import new_id


@dataclass(frozen=True)
class Sighting:
    """A lesion in one view."""

    view: str
    size: str
    basis: str
    mean: str
    model: str
    """The model that proposed the outline, if one did."""
    picture: str
    """A JPEG in base 64, or empty."""


@dataclass(frozen=True)
class ReportedLesion:
    """A lesion in a report's words."""

    number: int
    side: str
    title: str
    lines: Mapping[str, str]
    """Such as `Location`, with their words."""
    sightings: tuple[Sighting, ...]


@dataclass(frozen=True)
class Facts:
    """All that a report takes from the images and their readings, in its final words."""

    identity: Mapping[str, str]
    edition: str
    views: str
    overviews: tuple[tuple[str, str], ...]
    """A caption and a JPEG in base 64."""
    lesions: tuple[ReportedLesion, ...]
    model_results: tuple[tuple[str, ...], ...]
    """View, model, result and held-out performance."""
    saw_model: bool
    synthetic: bool
    state: str
    """Changes when the findings do."""


@dataclass(frozen=True)
class Addendum:
    """Signed text that is added to a finished report, and may revise its conclusion."""

    time: str
    author: str
    text: str
    assessment: str = ""
    management: str = ""


@dataclass(frozen=True)
class Withdrawal:
    """A signature that was taken back, with the entries that it had signed."""

    signed: str
    author: str
    entries: Mapping[str, str]
    time: str


@dataclass(frozen=True)
class Report:
    """A reader's entries on a study and, once it is finished, the facts as they then were."""

    reader_id: str
    author: str
    entries: Mapping[str, str] = field(default_factory=dict)
    """`indication`, `comparison`, `impression`, `assessment`, `management`, and for a breast
    `R composition` and `R assessment`. `R composition source` says where a composition came
    from, if the reader did not set it. A draft holds only what the reader has entered."""
    finished: str = ""
    """When, as `times.now` gives it; empty for a draft."""
    facts: Facts | None = None
    addenda: tuple[Addendum, ...] = ()
    round: int = 1
    """A reader who reads a study again starts a new report."""
    id: str = field(default_factory=new_id)
    withdrawn: tuple[Withdrawal, ...] = ()

    def __getitem__(self, name: str) -> str:
        return self.entries.get(name, "")

    def concluded(self, name: str) -> str:
        """The `assessment` or the `management`, as the last addendum that gives one has it."""
        revised = (getattr(addendum, name) for addendum in reversed(self.addenda))
        return next(filter(None, revised), self[name])
