"""Which images belong to a case, and where each one hangs."""

from dataclasses import dataclass, replace
from enum import StrEnum

import numpy as np

from mammoviewer.imaging.header import Orientation
from mammoviewer.imaging.mammogram import Mammogram
from mammoviewer.imaging.names import around_view
from mammoviewer.project.images import ImageRecord
from mammoviewer.project.store import Project

_LARGEST_CASE = 200
"""More images than this under one patient id means that the id is a placeholder."""


class Step(StrEnum):
    OVERVIEW = "Overview"
    CC = "CC pair"
    MLO = "MLO pair"
    SINGLE = "Single view"
    PRIOR_CC = "CC against prior"
    PRIOR_MLO = "MLO against prior"


@dataclass(frozen=True)
class Slot:
    label: str
    record: ImageRecord | None
    prior: bool = False


@dataclass(frozen=True)
class Case:
    current: tuple[ImageRecord, ...]
    priors: tuple[ImageRecord, ...] = ()
    """The same patient's earlier studies, the latest first."""
    has_later: bool = False
    """The patient has a newer study, so even `current` is a prior."""

    @property
    def images(self) -> tuple[ImageRecord, ...]:
        return self.current + self.priors

    def steps(self) -> list[Step]:
        hung = {v: sum(s.record is not None for s in _pair(self.current, v)) for v in ("CC", "MLO")}
        before = {v: any(slot.record for slot in self._prior_pair(v)) for v in ("CC", "MLO")}
        several = sum(hung.values()) > 1
        offered = {
            Step.OVERVIEW: all(hung.values()),
            Step.CC: several and hung["CC"],
            Step.MLO: several and hung["MLO"],
            Step.SINGLE: True,
            Step.PRIOR_CC: hung["CC"] and before["CC"],
            Step.PRIOR_MLO: hung["MLO"] and before["MLO"],
        }
        return [step for step, possible in offered.items() if possible]

    def slots(self, step: Step, focus: ImageRecord) -> list[Slot]:
        """From left to right; right and left breasts alternate, chest walls back to back."""
        match step:
            case Step.SINGLE:
                return [Slot(focus.header.label, focus, focus in self.priors)]
            case Step.OVERVIEW:
                return _pair(self.current, "CC") + _pair(self.current, "MLO")
        view = "CC" if step in (Step.CC, Step.PRIOR_CC) else "MLO"
        prior = self._prior_pair(view) if step in (Step.PRIOR_CC, Step.PRIOR_MLO) else []
        return prior + _pair(self.current, view)

    def step_for(self, focus: ImageRecord, preferred: Step) -> Step:
        """The preferred step if it shows the image, or else the first that does."""
        steps = sorted(self.steps(), key=lambda step: step is not preferred)
        return next(s for s in steps if any(slot.record == focus for slot in self.slots(s, focus)))

    def _prior_pair(self, view: str) -> list[Slot]:
        study = next((r.header.study_uid for r in self.priors if r.header.view == view), None)
        images = tuple(record for record in self.priors if record.header.study_uid == study)
        return [replace(slot, prior=True) for slot in _pair(images, view)]


def _pair(images: tuple[ImageRecord, ...], view: str) -> list[Slot]:
    """A modified view never takes a standard one's place; raw data only if nothing else does."""

    def rank(record: ImageRecord) -> tuple[bool, bool]:
        return record.header.for_processing, record.header.frames > 1

    return [
        Slot(label, min((r for r in images if r.header.label == label), key=rank, default=None))
        for label in ("R" + view, "L" + view)
    ]


def case_of(project: Project, record: ImageRecord) -> Case:
    header = record.header
    column, value = ("patient_id", header.patient_id)
    if not value:
        column, value = "study_uid", header.study_uid
    if not value:
        return Case(_named_alike(project, record))
    ids = f"SELECT id FROM images WHERE {column} = ? LIMIT {_LARGEST_CASE + 1}"
    related = project.images.where(f"id IN ({ids})", value)
    if len(related) > _LARGEST_CASE:
        study = project.images.where("study_uid = ? AND study_uid != ''", header.study_uid)
        return Case(tuple(study) if 0 < len(study) <= _LARGEST_CASE else (record,))
    related = [other for other in related if other.header.patient_name == header.patient_name]

    def same_study(other: ImageRecord) -> bool:
        dates = (other.header.study_date, header.study_date)
        return other.header.study_uid == header.study_uid and (
            bool(header.study_uid) or dates[0] == dates[1]
        )

    dated = [r for r in related if header.study_date and r.header.study_date and not same_study(r)]
    priors = [other for other in dated if other.header.study_date < header.study_date]
    return Case(
        tuple(filter(same_study, related)),
        tuple(sorted(priors, key=lambda other: other.header.study_date, reverse=True)),
        any(other.header.study_date > header.study_date for other in dated),
    )


def _named_alike(project: Project, record: ImageRecord) -> tuple[ImageRecord, ...]:
    """Files of one folder whose names differ only in side and view."""
    parts = around_view(record.name)
    if parts is None:
        return (record,)
    stored = project.database.value("SELECT path FROM images WHERE id = ?", (record.id,))
    start = stored.removesuffix(record.name) + parts[0]
    ids = f"SELECT id FROM images WHERE path >= ? AND path < ? LIMIT {_LARGEST_CASE}"
    near = project.images.where(f"id IN ({ids}) OR id = ?", start, start + "\U0010ffff", record.id)
    return tuple(
        other
        for other in near
        if (other.path.parent, around_view(other.name)) == (record.path.parent, parts)
        and not other.header.patient_id
    )


def hung_orientation(image: Mammogram) -> Orientation:
    """The header's, mirrored if the file gives no direction and the chest wall faces outwards."""
    header = image.header
    if header.oriented or header.side is None:
        return header.orientation
    heights = header.orientation.apply(image.breast).sum(axis=0)
    heights = heights[np.flatnonzero(heights)]
    fifth = max(1, len(heights) // 5)
    left, right = heights[:fifth].sum(), heights[-fifth:].sum()
    wall, nipple = (right, left) if header.side == "R" else (left, right)
    wrong = bool(nipple > 1.2 * wall)
    return replace(header.orientation, flip_x=header.orientation.flip_x != wrong)
