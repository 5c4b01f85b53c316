"""Filtering, sorting and counting a project's studies, with priors folded into the latest."""

from collections.abc import Collection, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from enum import Enum
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mammoviewer.domain.assessment import Advice, advice_of
from mammoviewer.domain.patient import Patient
from mammoviewer.domain.reading import Reader, Role
from mammoviewer.domain.study import Study, StudyStatus
from mammoviewer.domain.visibility import Visibility
from mammoviewer.imaging.arrays import Mask
from mammoviewer.project import study_columns as stored
from mammoviewer.project.columns import Columns
from mammoviewer.project.store import Project
from mammoviewer.project.worklist import Listing, Order, Query, Row, Show

Ids = NDArray[np.intp]
_UNREAD, _DRAFT, _SIGNED = range(3)
_RECALLS = np.array([advice_of(a) in (Advice.RECALL, Advice.BIOPSY) for a in stored.ASSESSMENTS])


class StudyShow(Enum):
    """The filters by a study's status and assessment."""

    ALL = "All studies"
    UNREAD = "Unread"
    DRAFT = "Draft"
    NOT_SIGNED = "Not signed"
    SIGNED = "Signed"
    RECALLED = "Recalled"


class StudyOrder(Enum):
    """The orders of studies. From `SCORE` on, a study ranks as its foremost image does."""

    ADDED = "As added"
    PATIENT = "Patient"
    AGE = "Age"
    DATE = "Date"
    VIEWS = "Views"
    PRIORS = "Priors"
    STATUS = "Status"
    ASSESSMENT = "Assessment"
    SCORE = "Model score"
    READER = "Reader"
    KIND = "Finding"
    PATHOLOGY = "Pathology"
    DISAGREEMENT = "Disagreement"
    AUDIT = "Audit flag"

    @property
    def ascends(self) -> bool:
        """Whether it starts with the least value: A, the youngest, the oldest date, or unread."""
        return self.name in ("ADDED", "PATIENT", "AGE", "DATE", "STATUS")


@dataclass(frozen=True)
class StudyQuery:
    """Which studies to list, and in what order."""

    reader: Reader | None = None
    """Whose status and assessment count; by default those of the person who has got furthest."""
    images: Query = field(default_factory=Query)
    """A study is listed if one of its images passes these filters."""
    show: StudyShow = StudyShow.ALL
    since: str = ""
    until: str = ""
    """ISO dates, both included. A study without a date passes neither."""
    order: StudyOrder = StudyOrder.ADDED
    reverse: bool = False


@dataclass(frozen=True)
class StudyRow:
    """What the list shows of one study."""

    study: Study
    status: StudyStatus
    assessment: str
    """The signed BI-RADS category, as the last addendum has it."""
    latest: bool
    priors: int
    under: int
    """The id of the study into which the patient's priors are folded."""
    others_with_id: tuple[Patient, ...]
    """Those with this id who may be the same person, but give no priors."""
    images: tuple[Row, ...]

    @property
    def id(self) -> int:
        return self.study.image_ids[0]

    @property
    def recalled(self) -> bool:
        return bool(_RECALLS[stored.ASSESSMENTS.index(self.assessment)])

    @property
    def score(self) -> float | None:
        return max((row.score for row in self.images if row.score is not None), default=None)


@dataclass(frozen=True)
class StudyTally:
    """How many latest studies there are, and how many of them are drafts and signed."""

    studies: int
    drafts: int
    signed: int


class StudyListing:
    """The answer to a query: the rows' ids in order, and details for those that are asked for.

    A study's id is its first image's. A prior is listed under its latest study if that is
    unfolded or the prior is a draft, and by itself if the filters pass it but not the latest.
    A blind reader sees only their own status.
    """

    def __init__(
        self,
        project: Project,
        query: StudyQuery,
        visibility: Visibility | None = None,
        *,
        unfolded: Collection[int] = (),
        keep: "StudyListing | None" = None,
    ) -> None:
        """With `keep`, the rows of that listing stay where they are, and show their new state."""
        self._project, self.query = project, query
        reader = visibility.reader if visibility and visibility.blind else query.reader
        with project.database.snapshot():
            columns = project.study_columns.prepared()
            self.images = Listing(project, replace(query.images, order=Order.ADDED), visibility)
            facts = columns.read(stored.FACTS, stored.FACT_TYPE, columns.length())
            self._facts, self._study = facts, facts["study"].astype(np.intp)
            self._under = facts["under"].astype(np.intp)
            self._exists: Mask = (self._study == np.arange(len(facts))) & (self._study > 0)
            self._latest: Mask = self._exists & facts["latest"]
            standings = self._standings(columns, reader)
            self._status, self._assessment = standings >> 4, standings & 15
            self._arrange(unfolded, keep)

    def __len__(self) -> int:
        return len(self.ids)

    def image_ids(self) -> Ids:
        """The images of the listed studies, in their order."""
        places = np.zeros(len(self._study), np.intp)
        places[self.ids] = np.arange(1, len(self.ids) + 1)
        images = np.flatnonzero(places[self._study])
        return images[np.argsort(places[self._study[images]], kind="stable")]

    def latest_ids(self) -> Ids:
        """`ids` without the priors."""
        return self.ids[self._latest[self.ids]]

    def status_of(self, image_id: int) -> StudyStatus:
        """The status of an image's study, listed or not."""
        return stored.STATUSES[self._status[image_id]]

    def assessment_of(self, image_id: int) -> str:
        return stored.ASSESSMENTS[self._assessment[image_id]]

    def tally(self) -> StudyTally:
        """How far the reader has got through the whole project."""
        status = self._status[self._latest]
        drafts, signed = (int(np.count_nonzero(status == code)) for code in (_DRAFT, _SIGNED))
        return StudyTally(len(status), drafts, signed)

    def rows(self, study_ids: Sequence[int], *, wait: bool = True) -> list[StudyRow]:
        """These studies' rows, without any that have gone since the query."""
        project = self._project
        with nullcontext() if wait else project.database.impatient(), project.database.snapshot():
            studies = {study.image_ids[0]: study for study in project.studies.of_images(study_ids)}
            return [self._row(studies[i]) for i in study_ids if i in studies]

    def _row(self, study: Study) -> StudyRow:
        study_id, patient = study.image_ids[0], study.patient
        facts = self._facts[study_id]
        others = self._project.studies.others_with_id(patient)
        return StudyRow(
            study,
            self.status_of(study_id),
            self.assessment_of(study_id),
            bool(facts["latest"]),
            int(facts["priors"]),
            int(facts["under"]),
            tuple(other for other in others if patient.may_be(other)),
            tuple(self.images.rows_of(study.images)),
        )

    def _standings(self, columns: Columns, reader: Reader | None) -> NDArray[Any]:
        if reader:
            reader_ids = {reader.id}
        else:
            imported = {r.id for r in self._project.readers.all() if r.role is Role.TRUTH}
            reader_ids = set(columns.names(stored.STANDING)) - imported
        furthest = np.zeros(len(self._study), stored.STANDING_TYPE)
        for reader_id in reader_ids:
            own = columns.read(stored.STANDING + reader_id, stored.STANDING_TYPE, len(furthest))
            np.maximum(furthest, own, out=furthest)
        return furthest

    def _arrange(self, unfolded: Collection[int], keep: "StudyListing | None") -> None:
        length, chosen = len(self._study), self._chosen()
        priors = self._exists & ~self._latest
        self._drafts: Ids = np.flatnonzero(chosen & priors & (self._status == _DRAFT))
        if keep is not None:
            kept = keep._tops[keep._tops < length]
            self._tops: Ids = kept[self._exists[kept]]
            self._drafts = np.union1d(self._drafts, keep._drafts[keep._drafts < length])
        else:
            alone = chosen & priors & ~chosen[self._under]
            if self._asks_for_work():  # Nobody is waiting for an unread prior.
                alone &= self._status == _DRAFT
            self._tops = self._sorted(np.flatnonzero(chosen & self._latest | alone))
        places = np.zeros(length, np.intp)
        places[self._tops] = np.arange(1, len(self._tops) + 1)
        in_sight = np.isin(self._under, list(unfolded))
        in_sight[self._drafts] = True
        below = np.flatnonzero(in_sight & priors & (places == 0) & (places[self._under] > 0))
        below = below[np.lexsort((~self._facts["date"][below], places[self._under[below]]))]
        self.ids: Ids = np.insert(self._tops, places[self._under[below]], below)

    def _asks_for_work(self) -> bool:
        unsigned = self.query.show in (StudyShow.UNREAD, StudyShow.NOT_SIGNED)
        return unsigned or self.query.images.show in (Show.UNREAD, Show.NOT_DONE)

    def _chosen(self) -> Mask:
        query, dates = self.query, self._facts["date"]
        chosen = np.zeros(len(self._study), bool)
        chosen[self._study[self.images.ids]] = True
        chosen &= self._exists
        if query.show is StudyShow.RECALLED:
            chosen &= _RECALLS[self._assessment]
        elif query.show is StudyShow.NOT_SIGNED:
            chosen &= self._status != _SIGNED
        elif query.show is not StudyShow.ALL:
            chosen &= self._status == stored.STATUSES.index(StudyStatus[query.show.name])
        if query.since:
            chosen &= dates >= stored.day_number(query.since)
        if query.until:
            chosen &= (dates > 0) & (dates <= stored.day_number(query.until))
        return chosen

    def _sorted(self, ids: Ids) -> Ids:
        """Ties stay in the order of adding. Studies with no value come last in both directions."""
        order = self.query.order
        rank = self._ranks(order)[ids]
        # Unsigned wrap-around sends 0, which means "no value", to the end.
        key = rank - rank.dtype.type(1) if order.ascends != self.query.reverse else ~rank
        return ids[np.argsort(key, kind="stable")]

    def _ranks(self, order: StudyOrder) -> NDArray[Any]:
        length = len(self._study)
        match order:
            case StudyOrder.ADDED:
                return self._facts["study"]
            case StudyOrder.PATIENT:
                ids = np.fromstring(self._project.study_columns.by_name(), np.intp, sep=",")
                ranks = np.zeros(length, np.uint32)
                ranks[ids] = np.arange(1, len(ids) + 1)
                return ranks
            case StudyOrder.AGE | StudyOrder.DATE:
                return self._facts[order.name.lower()]
            case StudyOrder.VIEWS:
                return np.bincount(self._study, minlength=length).astype(np.uint16)
            case StudyOrder.PRIORS:
                return self._facts["priors"].astype(np.uint16) + np.uint16(1)
            case StudyOrder.STATUS:
                return self._status + np.uint8(1)
            case StudyOrder.ASSESSMENT:
                return self._assessment
        of_images = self.images.ranks(Order[order.name])
        foremost = np.zeros(length, of_images.dtype)
        np.maximum.at(foremost, self._study, of_images)
        return foremost


def holds_studies(project: Project) -> bool:
    """Whether at least half of the images belong to visits, and so are more than loose pictures."""
    with project.database.snapshot():
        columns = project.study_columns.prepared()
        facts = columns.read(stored.FACTS, stored.FACT_TYPE, columns.length())
    return bool(2 * np.count_nonzero(facts["visit"]) >= np.count_nonzero(facts["study"]))


def has_worked_in(project: Project, reader_id: str) -> bool:
    """Whether this reader has begun a study of the project."""
    with project.database.snapshot():
        return reader_id in project.study_columns.prepared().names(stored.STANDING)
