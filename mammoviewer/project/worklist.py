"""Searching, filtering, sorting and counting a project's images."""

import json
from collections.abc import Callable, Iterable, Mapping
from contextlib import nullcontext
from dataclasses import dataclass
from enum import Enum
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mammoviewer.domain.finding import Kind, Pathology
from mammoviewer.domain.image import ImageRecord
from mammoviewer.domain.own_columns import CELLS, CellFilter, OwnCells, OwnColumn
from mammoviewer.domain.reading import Reader, Status
from mammoviewer.domain.scheme import LabelClass, LabelScheme
from mammoviewer.domain.visibility import Visibility
from mammoviewer.imaging.arrays import Mask
from mammoviewer.project import index
from mammoviewer.project.columns import Columns
from mammoviewer.project.store import Project

DISAGREE_FROM = 0.5
_READ = index.CLEAR | index.FINDINGS


class Show(Enum):
    """The filters by how far an image has been read."""

    ALL = "All"
    UNREAD = "Unread"
    CLEAR = "Read and clear"
    FINDINGS = "With findings"
    NOT_DONE = "Not done"
    DONE = "Done"
    FLAGGED = "Flagged"
    COMMENTED = "With a comment"


class Order(Enum):
    """The orders of the list. Each puts first what most needs a look."""

    ADDED = "As added"
    STATUS = "Status"
    READER = "Reader"
    KIND = "Finding"
    PATHOLOGY = "Pathology"
    DISAGREEMENT = "Disagreement"
    AUDIT = "Audit flag"
    SCORE = "Model score"


@dataclass(frozen=True)
class Query:
    """Which images to list, and in what order."""

    text: str = ""
    """Every word must occur in a name, id, date, view, split, comment, note, label or cell."""
    reader: Reader | None = None
    """Whose readings `show`, `kind` and `pathology` are about; by default anyone's."""
    show: Show = Show.ALL
    kind: str | None = None
    """A class of the scheme: see `classes_meant`."""
    pathology: Pathology | None = None
    marked: bool = False
    """Has a lesion of any class."""
    disagreeing: bool = False
    """Readers disagree, and no consensus has settled it."""
    audited: bool = False
    model: str = ""
    least_score: float | None = None
    order: Order = Order.ADDED
    reverse: bool = False
    done_by: Reader | None = None
    """Who must have finished an image for it to count as done, if no `reader` is given."""
    cells: tuple[CellFilter, ...] = ()
    sort_column: OwnColumn | None = None
    """Overrules `order`. The least value comes first."""


def classes_meant(scheme: LabelScheme, name: str) -> list[LabelClass]:
    """A class, and for a BI-RADS type such as mass also the own classes that count as it."""
    counts = name not in (Kind.OTHER, Kind.UNSPECIFIED)
    named = scheme.named(name)
    return [each for each in scheme.classes if each == named or (counts and each.kind == name)]


@dataclass(frozen=True)
class Row:
    """What the list shows of one image."""

    image: ImageRecord
    status: Status
    done: bool
    flagged: bool
    commented: bool
    kinds: tuple[str, ...]
    """The names of its lesions' classes."""
    pathologies: tuple[Pathology, ...]
    disagreement: float | None
    settled: bool
    unsettled: bool
    """It has a consensus that no longer holds. Its `disagreement` is then 1."""
    audited: bool
    score: float | None
    cells: Mapping[str, list[str]]
    """By own column."""


@dataclass(frozen=True)
class Tally:
    """How many images there are, and how many of them are read and done."""

    images: int
    read: int
    done: int


class Listing:
    """The answer to a query: all ids in order, and details for the rows that are asked for.

    For a blind reader, whatever others have said of an image is left out, from the filters and
    the order too, until that reader has finished it. Own columns are left out in every mode.
    """

    def __init__(
        self, project: Project, query: Query, visibility: Visibility | None = None
    ) -> None:
        self._project, self.query = project, query
        self._blind = visibility.reader if visibility and visibility.blind else None
        self._shows_cells = visibility is None or visibility.allows(CELLS)
        self._columns = Columns(project.database)
        self._arrays: dict[str, NDArray[Any]] = {}
        with project.database.snapshot():
            self._length, self._scheme = self._columns.length(), project.labels.scheme()
            self._state = self._read(index.IMAGE, index.STATE)
            self._exists: Mask = (self._state & index.EXISTS).astype(bool)
            self._state = self._hidden(self._state)
            self._traits = self._traits_of(query.reader)
            if query.done_by and not query.reader:
                done = self._traits_of(query.done_by) & index.DONE
                self._traits = self._traits & ~np.uint32(index.DONE) | done
            self._classes = {
                each.name: self._class_of(each)
                for each in self._scheme.classes
                if not each.is_built_in
            }
            self.ids: NDArray[np.intp] = self._sorted(np.flatnonzero(self._chosen()))

    def __len__(self) -> int:
        return len(self.ids)

    def rows(self, image_ids: list[int], *, wait: bool = True) -> list[Row]:
        """These images' rows, without any that have been removed since the query."""
        with nullcontext() if wait else self._project.database.impatient():
            images = {image.id: image for image in self._project.images.many(image_ids)}
            return self.rows_of(images[i] for i in image_ids if i in images)

    def rows_of(self, images: Iterable[ImageRecord]) -> list[Row]:
        """`rows`, given the records."""
        known = [image for image in images if image.id < self._length]
        ids = [image.id for image in known]
        cells = self._project.own_columns.of_images(ids) if self._shows_cells else {}
        return [self._row(image, cells.get(image.id, OwnCells())) for image in known]

    def tally(self, reader: Reader | None) -> Tally:
        """How far a reader has got through the whole project."""
        traits = self._traits_of(reader)
        counted = (self._exists, traits & _READ, traits & index.DONE)
        return Tally(*(int(np.count_nonzero(values)) for values in counted))

    def suspicions(self, study_of: NDArray[np.intp]) -> NDArray[Any]:
        """By study id, the level of the more suspicious breast. `study_of` is by image id.

        It tells of all the study's views, so a blind reader must have finished them.
        """
        levels = self._read(index.SUSPICION, index.LEVEL)
        highest = np.zeros_like(levels)
        np.maximum.at(highest, study_of, levels)
        if self._blind:
            highest[study_of[~self._revealed]] = 0
        return highest

    def _read(self, name: str, dtype: str) -> NDArray[Any]:
        if name not in self._arrays:
            self._arrays[name] = self._columns.read(name, dtype, self._length)
        return self._arrays[name]

    @property
    def _own(self) -> NDArray[Any]:
        assert self._blind is not None
        return self._read(index.READER + self._blind.id, index.TRAITS)

    @cached_property
    def _revealed(self) -> Mask:
        return (self._own & index.DONE).astype(bool)

    def _hidden(self, column: NDArray[Any]) -> NDArray[Any]:
        return column if self._blind is None else column * self._revealed

    @cached_property
    def _disagreement(self) -> NDArray[Any]:
        return self._hidden(self._read(index.DISAGREEMENT, index.LEVEL))

    @cached_property
    def _scores(self) -> NDArray[Any]:
        return self._hidden(self._read(index.SCORE + self.query.model, index.LEVEL))

    def _traits_of(self, reader: Reader | None) -> NDArray[Any]:
        return self._said_by(reader, lambda whose: self._read(whose, index.TRAITS))

    def _class_of(self, own: LabelClass) -> NDArray[Any]:
        return self._said_by(
            self.query.reader,
            lambda whose: self._read(index.class_column(whose, own.name), index.PATHOLOGIES),
        )

    def _said_by(self, reader: Reader | None, read: Callable[[str], NDArray[Any]]) -> NDArray[Any]:
        """A column that each reader has, and everyone together, as far as it may be seen."""
        column = read(index.READER + reader.id if reader else index.EVERYONE)
        if self._blind is None or (reader and reader.id == self._blind.id):
            return column
        return self._hidden(column) | (0 if reader else read(index.READER + self._blind.id))

    def _having(self, label: LabelClass, pathology: Pathology | None = None) -> Mask:
        if label.is_built_in:
            return (self._traits & index.label_bits(label.kind, pathology)) != 0
        return (self._classes[label.name] & index.pathology_bits(pathology)) != 0

    def _chosen(self) -> Mask:
        query, traits = self.query, self._traits
        chosen = self._exists.copy()
        if self._blind and query.reader and query.reader.id != self._blind.id:
            chosen &= self._revealed
        if query.show is not Show.ALL:
            among, wanted = _SHOWN[query.show]
            chosen &= (traits & among) == wanted
        if query.kind:
            meant = classes_meant(self._scheme, query.kind)
            chosen &= np.any([self._having(each, query.pathology) for each in meant], axis=0)
        elif query.pathology or query.marked:
            chosen &= (traits & index.label_bits(None, query.pathology)) != 0
        if query.disagreeing:
            chosen &= self._disagreement >= index.level(DISAGREE_FROM)
            chosen &= (self._state & index.SETTLED) == 0
        if query.audited:
            chosen &= (self._state & index.AUDITED) != 0
        if query.least_score is not None:
            chosen &= self._scores >= index.level(query.least_score)
        own = self._project.own_columns.index
        for test in query.cells if self._shows_cells else ():
            chosen &= own.passing(test, self._length)
        for word in query.text.split():
            found = self._mentioning(word)
            if self._shows_cells and own.exists():
                found |= self._search(word, "cells", table="own_search")
            chosen &= found
        return chosen

    def _mentioning(self, word: str) -> Mask:
        if self._blind is None:
            return self._search(word, "names", "said")
        found = self._search(word, "names") | self._hidden(self._search(word, "said"))
        for image_id, comment in self._project.database.run(
            "SELECT image_id, comment FROM remarks WHERE reader_id = ?", (self._blind.id,)
        ):
            found[image_id] |= word.casefold() in comment.casefold()
        return found

    def _search(self, word: str, *columns: str, table: str = "search") -> Mask:
        word = word.replace("\0", " ")
        if len(word) >= 3:  # The index holds runs of three letters.
            condition = f"{table} MATCH ?"
            value = '{{{}}} : "{}"'.format(" ".join(columns), word.replace('"', '""'))
        else:
            condition = " OR ".join(f"instr(lower({column}), lower(?1))" for column in columns)
            value = word
        ids = self._project.database.value(
            f"SELECT json_group_array(rowid) FROM {table} WHERE {condition}", (value,)
        )
        found = np.zeros(self._length, bool)
        found[json.loads(ids)] = True
        return found

    def _sorted(self, ids: NDArray[np.intp]) -> NDArray[np.intp]:
        """Ties stay in the order of adding. Images with no value come last in both directions."""
        if column := self.query.sort_column:
            rank = self.column_ranks(column, reverse=self.query.reverse).take(ids)
            return ids.take(np.argsort(~rank, kind="stable"))
        if self.query.order is Order.ADDED:
            return ids[::-1] if self.query.reverse else ids
        rank = self.ranks(self.query.order).take(ids)
        # Unsigned wrap-around sends 0, which means "no value", to the end. Sorting is by radix.
        key = rank - rank.dtype.type(1) if self.query.reverse else ~rank
        return ids.take(np.argsort(key, kind="stable"))

    def column_ranks(self, column: OwnColumn, *, reverse: bool) -> NDArray[np.uint32]:
        """As `ranks`, by an own column."""
        if not self._shows_cells:
            return np.zeros(self._length, np.uint32)
        return self._project.own_columns.index.ranks(column, self._length, descending=reverse)

    def ranks(self, order: Order) -> NDArray[Any]:
        """By image id: the greater the rank, the earlier in this order. 0 is no value."""
        traits = self._traits
        match order:
            case Order.SCORE:
                return self._scores
            case Order.DISAGREEMENT:
                return self._disagreement
            case Order.AUDIT:
                groups = [(self._state & index.AUDITED) != 0, self._exists]
            case Order.STATUS:
                groups = [(traits & bits) == 0 for bits in (_READ, index.DONE, index.CLEAR)]
                groups.append(self._exists)
            case Order.READER:
                readers = sorted(self._project.readers.all(), key=lambda r: r.name.casefold())
                groups = [(self._traits_of(reader) & _READ) != 0 for reader in readers[:255]]
            case Order.KIND:
                groups = [self._having(each) for each in self._lesion_classes[:255]]
            case _:
                groups = [(traits & bits) != 0 for bits in _PATHOLOGY_BITS.values()]
        ranks = np.zeros(self._length, np.uint8)
        for rank, group in enumerate(reversed(groups), 1):
            np.maximum(ranks, group.view(np.uint8) * np.uint8(rank), out=ranks)
        return ranks

    @cached_property
    def _lesion_classes(self) -> list[LabelClass]:
        lesions = (each for each in self._scheme.classes if each.is_lesion)
        return sorted(lesions, key=lambda each: each.name == Kind.UNSPECIFIED)

    def _row(self, image: ImageRecord, cells: OwnCells) -> Row:
        traits, state = int(self._traits[image.id]), int(self._state[image.id])
        status = Status.CLEAR if traits & index.CLEAR else Status.UNREAD
        return Row(
            image,
            Status.FINDINGS if traits & index.FINDINGS else status,
            done=bool(traits & index.DONE),
            flagged=bool(traits & index.FLAGGED),
            commented=bool(traits & index.COMMENTED),
            kinds=tuple(
                each.name
                for each in self._lesion_classes
                if (
                    traits & _KIND_BITS[each.kind]
                    if each.is_built_in
                    else self._classes[each.name][image.id]
                )
            ),
            pathologies=tuple(p for p, bits in _PATHOLOGY_BITS.items() if traits & bits),
            disagreement=index.share(int(self._disagreement[image.id])),
            settled=bool(state & index.SETTLED),
            unsettled=bool(state & index.UNSETTLED),
            audited=bool(state & index.AUDITED),
            score=index.share(int(self._scores[image.id])),
            cells=cells.by_column(),
        )


_SHOWN = {
    Show.UNREAD: (_READ, 0),
    Show.CLEAR: (_READ, index.CLEAR),
    Show.FINDINGS: (index.FINDINGS, index.FINDINGS),
    Show.NOT_DONE: (index.DONE, 0),
    Show.DONE: (index.DONE, index.DONE),
    Show.FLAGGED: (index.FLAGGED, index.FLAGGED),
    Show.COMMENTED: (index.COMMENTED, index.COMMENTED),
}
_KIND_BITS = {kind: index.label_bits(kind=kind) for kind in Kind}
_PATHOLOGY_BITS = {
    pathology: index.label_bits(pathology=pathology)
    for pathology in (Pathology.MALIGNANT, Pathology.BENIGN, Pathology.UNKNOWN)
}
