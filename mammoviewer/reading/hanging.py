"""Where each image of a study and its priors hangs."""

from dataclasses import dataclass
from enum import StrEnum

from mammoviewer.domain.image import ImageRecord
from mammoviewer.domain.study import Study
from mammoviewer.project.store import Project


class Layout(StrEnum):
    """The arrangements of a study's views."""

    OVERVIEW = "Overview"
    CC = "CC pair"
    MLO = "MLO pair"
    SINGLE = "Single view"
    PRIOR_CC = "CC against prior"
    PRIOR_MLO = "MLO against prior"


@dataclass(frozen=True)
class Slot:
    """One viewport's place in a layout, and the image that fills it."""

    label: str
    record: ImageRecord | None
    prior: bool = False


@dataclass(frozen=True)
class Hanging:
    """A study with its priors, and the layouts that they allow."""

    study: Study
    priors: tuple[Study, ...] = ()
    """The latest first."""
    is_latest: bool = True
    """If the patient has a newer study, even `study` is a prior."""

    @staticmethod
    def of(project: Project, record: ImageRecord) -> "Hanging":
        study = project.studies.of(record)
        return Hanging(study, project.studies.priors(study), project.studies.is_latest(study))

    @property
    def images(self) -> tuple[ImageRecord, ...]:
        return tuple(record for study in (self.study, *self.priors) for record in study.images)

    def layouts(self) -> list[Layout]:
        hung = {v: sum(s.record is not None for s in _pair(self.study, v)) for v in ("CC", "MLO")}
        before = {v: any(slot.record for slot in self._prior_pair(v)) for v in ("CC", "MLO")}
        several = sum(hung.values()) > 1
        offered = {
            Layout.OVERVIEW: all(hung.values()),
            Layout.CC: several and hung["CC"],
            Layout.MLO: several and hung["MLO"],
            Layout.SINGLE: True,
            Layout.PRIOR_CC: hung["CC"] and before["CC"],
            Layout.PRIOR_MLO: hung["MLO"] and before["MLO"],
        }
        return [layout for layout, possible in offered.items() if possible]

    def slots(self, layout: Layout, focus: ImageRecord) -> list[Slot]:
        """A layout's slots from left to right, with the chest walls back to back."""
        match layout:
            case Layout.SINGLE:
                return [Slot(focus.header.label, focus, focus.id not in self.study.image_ids)]
            case Layout.OVERVIEW:
                return _pair(self.study, "CC") + _pair(self.study, "MLO")
        view = "CC" if layout in (Layout.CC, Layout.PRIOR_CC) else "MLO"
        prior = self._prior_pair(view) if layout in (Layout.PRIOR_CC, Layout.PRIOR_MLO) else []
        return prior + _pair(self.study, view)

    def layout_for(self, focus: ImageRecord, preferred: Layout) -> Layout:
        """The preferred layout if it shows the image, or else the first that does."""
        layouts = sorted(self.layouts(), key=lambda layout: layout is not preferred)
        return next(x for x in layouts if any(s.record == focus for s in self.slots(x, focus)))

    def _prior_pair(self, view: str) -> list[Slot]:
        having = (s for s in self.priors if any(r.header.view == view for r in s.images))
        return _pair(next(having, Study(())), view, prior=True)


def _pair(study: Study, view: str, prior: bool = False) -> list[Slot]:
    return [Slot(label, study.view(label), prior) for label in ("R" + view, "L" + view)]
