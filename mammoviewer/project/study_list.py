"""Filtering, sorting and counting a project's studies, with priors folded into the latest."""

from collections.abc import Collection, Sequence
from contextlib import nullcontext
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mammoviewer.domain.reading import Reader, Role
from mammoviewer.domain.study import Study, StudyStatus
from mammoviewer.domain.visibility import Visibility
from mammoviewer.imaging.arrays import Mask
from mammoviewer.project import index
from mammoviewer.project import study_columns as stored
from mammoviewer.project.columns import Columns
from mammoviewer.project.store import Project
from mammoviewer.project.study_query import (
    StudyOrder,
    StudyRow,
    StudyShow,
    StudyTally,
    WorklistQuery,
    is_recall,
)
from mammoviewer.project.worklist import Listing, Order, Show

Ids = NDArray[np.intp]
_UNREAD, _DRAFT, _SIGNED = range(3)
_RECALLS = np.array([is_recall(assessment) for assessment in stored.ASSESSMENTS])


class StudyListing:
    """The answer to a query: the rows' ids in order, and details for those that are asked for.

    A study's id is its first image's. A prior is listed under its latest study if that is
    unfolded, or the prior is a draft or under another name, and by itself if the filters pass it
    but not the latest. A blind reader sees only their own status.
    """

    def __init__(
        self,
        project: Project,
        query: WorklistQuery,
        visibility: Visibility | None = None,
        *,
        unfolded: Collection[int] = (),
        keep: "StudyListing | None" = None,
        only: int | None = None,
    ) -> None:
        """The rows of `keep` stay where they are, and show their new state.

        With `only`, just that study's stays, so that reading it does not lose one's place.
        """
        self._project, self.query = project, query
        reader = visibility.reader if visibility and visibility.blind else query.reader
        with project.database.snapshot():
            columns = project.study_columns.prepared()
            unsorted = replace(query.images, order=Order.ADDED, sort_column=None)
            self.images = Listing(project, unsorted, visibility)
            facts = columns.read(stored.FACTS, stored.FACT_TYPE, columns.length())
            self._facts, self._study = facts, facts["study"].astype(np.intp)
            self._under = facts["under"].astype(np.intp)
            self._exists: Mask = (self._study == np.arange(len(facts))) & (self._study > 0)
            self._latest: Mask = self._exists & facts["latest"]
            standings = self._standings(columns, reader)
            self._status, self._assessment = standings >> 4, standings & 15
            self._suspicions = self.images.suspicions(self._study)
            self._arrange(unfolded, keep, only)

    def image_ids(self) -> Ids:
        """The images of the listed studies, in their order."""
        places = np.zeros(len(self._study), np.intp)
        places[self.ids] = np.arange(1, len(self.ids) + 1)
        images = np.flatnonzero(places[self._study])
        return images[np.argsort(places[self._study[images]], kind="stable")]

    def latest_ids(self) -> Ids:
        """`ids` without the priors."""
        return self.ids[self._latest[self.ids]]

    def latest_of(self, image_id: int) -> int:
        """The id of the study into which the priors of this image's patient are folded."""
        return int(self._under[image_id]) if image_id < len(self._under) else 0

    def is_latest(self, image_id: int) -> bool:
        return image_id < len(self._facts) and bool(self._facts["latest"][image_id])

    def is_to_read(self, image_id: int) -> bool:
        """Whether an image's study is unread and no prior."""
        return self.is_latest(image_id) and self.status_of(image_id) is StudyStatus.UNREAD

    def unsigned(self, image_ids: Ids) -> Mask:
        """Which images are of a study that is no prior and is not signed."""
        known = image_ids.clip(max=len(self._facts) - 1)
        return (
            self._facts["latest"][known] & (self._status[known] != _SIGNED) & (known == image_ids)
        )

    def status_of(self, image_id: int) -> StudyStatus:
        """The status of an image's study, listed or not."""
        return stored.STATUSES[self._status[image_id]]

    def assessment_of(self, image_id: int) -> str:
        return stored.ASSESSMENTS[self._assessment[image_id]]

    def suspicion_of(self, image_id: int) -> float | None:
        known = image_id < len(self._study)
        return index.share(int(self._suspicions[self._study[image_id]])) if known else None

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
        study_id = study.image_ids[0]
        facts = self._facts[study_id]
        return StudyRow(
            study,
            self.status_of(study_id),
            self.assessment_of(study_id),
            bool(facts["latest"]),
            int(facts["priors"]),
            int(facts["under"]),
            tuple(self._project.studies.maybe_same_patient(study.patient)),
            tuple(self.images.rows_of(study.images)),
            self.suspicion_of(study_id),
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

    def _arrange(
        self, unfolded: Collection[int], keep: "StudyListing | None", only: int | None
    ) -> None:
        length, chosen = len(self._study), self._chosen()
        priors = self._exists & ~self._latest
        # One under another name may be another person's study, which nobody would then read.
        open_priors = (self._status == _DRAFT) | self._facts["renamed"]
        self._in_sight: Ids = np.flatnonzero(chosen & priors & open_priors)
        if keep and only is None:
            kept = keep._tops[keep._tops < length]
            self._tops: Ids = kept[self._exists[kept]]
            self._in_sight = np.union1d(self._in_sight, keep._in_sight[keep._in_sight < length])
        else:
            alone = chosen & priors & ~chosen[self._under]
            if self._asks_for_work():  # Nobody is waiting for an unread prior.
                alone &= open_priors
            self._tops = self._sorted(np.flatnonzero(chosen & self._latest | alone))
            if keep and only and only < length and self._exists[only]:
                self._hold(only, keep._tops)
                self._in_sight = np.union1d(self._in_sight, keep._in_sight[keep._in_sight == only])
        places = np.zeros(length, np.intp)
        places[self._tops] = np.arange(1, len(self._tops) + 1)
        in_sight = np.isin(self._under, list(unfolded))
        in_sight[self._in_sight] = True
        below = np.flatnonzero(in_sight & priors & (places == 0) & (places[self._under] > 0))
        below = below[np.lexsort((~self._facts["date"][below], places[self._under[below]]))]
        self.ids: Ids = np.insert(self._tops, places[self._under[below]], below)

    def _hold(self, study_id: int, earlier: Ids) -> None:
        """Put a study back before the one that followed it, if work on it has moved it."""
        places = np.flatnonzero(earlier == study_id)
        if not len(places) or (study_id in self._tops and self.query.order.is_fixed):
            return
        if not self._latest[study_id] and self._under[study_id] in self._tops:
            return  # A later study has come, and this one belongs under it.
        others, after = self._tops[self._tops != study_id], earlier[places[0] + 1 :]
        following = after[np.isin(after, others)]
        place = np.argmax(others == following[0]) if len(following) else len(others)
        self._tops = np.insert(others, place, study_id)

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
        if column := self.query.sort_column:
            rank = self._foremost(self.images.column_ranks(column, reverse=self.query.reverse))
            return ids[np.argsort(~rank[ids], kind="stable")]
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
            case StudyOrder.SUSPICION:
                return self._suspicions
        return self._foremost(self.images.ranks(Order[order.name]))

    def _foremost(self, of_images: NDArray[Any]) -> NDArray[Any]:
        foremost = np.zeros(len(self._study), of_images.dtype)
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
