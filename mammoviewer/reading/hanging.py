"""Which images of a study and its priors fill the viewports at each step of a protocol."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from mammoviewer.domain.image import ImageRecord
from mammoviewer.domain.study import Study
from mammoviewer.imaging.header import ImageKind
from mammoviewer.project.store import Project
from mammoviewer.reading.protocols import PRIOR, ProtocolStep, ReadingProtocol, Shows


@dataclass(frozen=True)
class Slot:
    """One viewport's place on a screen, and the image that fills it."""

    label: str
    record: ImageRecord | None
    prior: bool = False
    in_parts: bool = False
    """The place is empty, and the view was taken as partial views."""


@dataclass(frozen=True)
class Screen:
    """A step of a protocol, filled with one study's images."""

    name: str
    slots: tuple[Slot, ...]
    tiles: bool = False

    @property
    def records(self) -> tuple[ImageRecord, ...]:
        return tuple(slot.record for slot in self.slots if slot.record)

    @property
    def contents(self) -> tuple[frozenset[int], bool]:
        """Equal for two screens that show the same."""
        return frozenset(record.id for record in self.records), self.tiles

    def shows(self, image_id: int) -> bool:
        return any(record.id == image_id for record in self.records)


@dataclass(frozen=True)
class Hanging:
    """A study with its priors."""

    study: Study
    priors: tuple[Study, ...] = ()
    """The latest first."""
    is_latest: bool = True
    """If the patient has a newer study, even `study` is a prior."""
    compared: int = field(default=0, compare=False)
    """The index of the prior that is hung. A view that it lacks comes from an earlier one."""

    @staticmethod
    def of(project: Project, record: ImageRecord) -> "Hanging":
        study = project.studies.of(record)
        priors = project.studies.priors(study, any_name=True)
        return Hanging(study, priors, project.studies.is_latest(study))

    @property
    def images(self) -> tuple[ImageRecord, ...]:
        return tuple(record for study in (self.study, *self.priors) for record in study.images)

    @property
    def prior_views(self) -> tuple[ImageRecord, ...]:
        """The priors' images that the study's standard views are compared with."""
        labels = (record.header.label for record in self.study.standard)
        return tuple(filter(None, map(self._prior_view, labels)))

    def under_another_name(self, record: ImageRecord) -> bool:
        """Whether the image is of a prior that may be another person's."""
        others = (prior for prior in self.priors if prior.patient != self.study.patient)
        return any(record.id in prior.image_ids for prior in others)

    def screens(self, protocol: ReadingProtocol) -> list[Screen]:
        """The protocol's steps, less those that this study leaves empty or makes repeats."""
        filled = [self.screen(step) for step in protocol.steps]
        hung = {record.id for screen in filled if screen for record in screen.records}
        found: list[Screen] = []
        for step, screen in zip(protocol.steps, filled, strict=True):
            if step.shows is Shows.EXTRAS:
                found += self._rest(hung)
            elif screen:
                found.append(screen)
        found = found or list(self._rest(set())) or [self.alone(self.study.images[0])]
        distinct: dict[object, Screen] = {}
        for screen in found:
            distinct.setdefault(screen.contents, screen)
        return list(distinct.values())

    def screen(self, step: ProtocolStep) -> Screen | None:
        """None if the study has none of the step's views, or none of its priors."""
        slots = [
            self._slot(view.removeprefix(PRIOR), view.startswith(PRIOR)) for view in step.views
        ]
        filled = [slot for slot in slots if slot.record]
        if not filled or {slot.prior for slot in filled} != {slot.prior for slot in slots}:
            return None
        tiles = step.shows is Shows.TILES
        if len(filled) == len(self.study.standard) == 1:
            return Screen(filled[0].label + " at 1:1" * tiles, tuple(filled), tiles)
        # An empty place shows that a view is missing. An empty pair would only waste room.
        pairs = slots[:2], slots[2:]
        kept = (slot for pair in pairs if any(s.record for s in pair) for slot in pair)
        return Screen(step.name, tuple(kept), tiles)

    def alone(self, record: ImageRecord) -> Screen:
        prior = record.id not in self.study.image_ids
        name = "Prior " * prior + (record.header.title or "Image")
        return Screen(name, (Slot(record.header.label, record, prior),))

    def swapped(self, screen: Screen) -> Screen | None:
        """The screen with priors in place of current views and the reverse; None without any."""
        slots = tuple(self._slot(slot.label, not slot.prior) for slot in screen.slots)
        return replace(screen, slots=slots) if any(slot.record for slot in slots) else None

    def _slot(self, label: str, prior: bool) -> Slot:
        if not label:
            return Slot(label, None, prior)
        if prior:
            return Slot(label, self._prior_view(label), prior)
        record = self.study.view(label)
        return Slot(label, record, in_parts=record is None and self.study.in_parts(label))

    def _prior_view(self, label: str) -> ImageRecord | None:
        return next(filter(None, (s.view(label) for s in self.priors[self.compared :])), None)

    def _rest(self, hung: set[int]) -> Iterator[Screen]:
        """The images for reading that are not among `hung`, right beside left where they match."""
        waiting = [record for record in for_reading(self.study) if record.id not in hung]
        while waiting:
            first = waiting.pop(0)
            if (twin := _other_side(first, waiting)) is None:
                yield self.alone(first)
                continue
            waiting.remove(twin)
            pair = sorted((first, twin), key=lambda record: record.header.side != "R")
            slots = tuple(Slot(record.header.label, record) for record in pair)
            yield Screen(f"{first.header.title[1:]} pair", slots)


def for_reading(study: Study) -> tuple[ImageRecord, ...]:
    """The standard views, and then the extras other than raw detector data."""
    return study.standard + tuple(r for r in study.extras if not r.header.for_processing)


def needing_a_look(study: Study) -> tuple[ImageRecord, ...]:
    """The images for reading, less those that only repeat what others show."""
    derived = ImageKind.GENERATED, ImageKind.PROJECTIONS
    extras = for_reading(study)[len(study.standard) :]
    return study.standard + tuple(r for r in extras if r.header.kind not in derived)


def _other_side(record: ImageRecord, others: Sequence[ImageRecord]) -> ImageRecord | None:
    header = record.header
    wanted = {"R": "L", "L": "R"}.get(header.side or "")
    if wanted is None or header.view is None:
        return None
    return next(
        (other for other in others if other.header.title == wanted + header.title[1:]), None
    )
