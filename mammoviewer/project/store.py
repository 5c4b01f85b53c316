"""A project: one SQLite file of images, readers, readings and records."""

from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Self

from mammoviewer.files import absolute
from mammoviewer.project import random_keys
from mammoviewer.project.database import Database
from mammoviewer.project.history import History
from mammoviewer.project.images import Images
from mammoviewer.project.index import Index
from mammoviewer.project.labels import Labels
from mammoviewer.project.long_write import LongWrite
from mammoviewer.project.migration import migrate
from mammoviewer.project.own_columns import OwnColumns
from mammoviewer.project.problems import Problems
from mammoviewer.project.readers import Readers
from mammoviewer.project.readings import Readings
from mammoviewer.project.records import Records
from mammoviewer.project.remarks import Remarks
from mammoviewer.project.scores import Scores
from mammoviewer.project.studies import Studies
from mammoviewer.project.study_columns import StudyColumns
from mammoviewer.project.study_index import StudyIndex

_BATCH = 2000


class Project:
    """An open project. Use it on the thread that opened it; a job is given its own connection."""

    def __init__(
        self, path: Path, *, create: bool = False, wait: float = 30.0, upgrade: bool = True
    ) -> None:
        """`wait` is how many seconds to wait for another writer.

        Without `upgrade`, a file of an earlier format stays in it, and a killed import stays too.
        """
        self.path = absolute(path)
        self.database = Database(
            self.path, create=random_keys.create if create else None, wait=wait
        )
        self.images = Images(self.database)
        self.studies = Studies(self.database, self.images)
        self.readers = Readers(self.database)
        self.readings = Readings(self.database)
        self.records = Records(self.database)
        self.labels = Labels(self.database)
        self.own_columns = OwnColumns(self.database)
        self.history = History(self.database)
        self.remarks = Remarks(self.database)
        self.problems = Problems(self.database)
        self.scores = Scores(self.database, self.readings)
        self.study_columns = StudyColumns(self.database, self.studies, self.readings)
        self._index = Index(self.database, self.images, self.readings)
        self.database.before_commit = self._refresh_indexes
        self.long_write = LongWrite(self.database)
        if upgrade:
            migrate(self.database, self.study_columns)
            self.long_write.recover()

    def _refresh_indexes(self, image_ids: Iterable[int]) -> None:
        StudyIndex(self.database).refresh()  # It adds the images that it regroups to the changed.
        ids = sorted(image_ids)
        for start in range(0, len(ids), _BATCH):
            self._index.refresh(ids[start : start + _BATCH])
            self.scores.refresh(ids[start : start + _BATCH])
            self.study_columns.refresh(ids[start : start + _BATCH])
            self.own_columns.refresh(ids[start : start + _BATCH])
        self.own_columns.index.forget_empty_columns()

    def transaction(self) -> AbstractContextManager[None]:
        """All or nothing. Other windows cannot store edits meanwhile, so read files first."""
        return self.database.transaction()

    def close(self) -> None:
        self.database.connection.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def files_of(path: Path) -> Iterator[Path]:
    """A project's file and its images, which are the inputs of whatever is made from it.

    They are read only when asked for, perhaps on another thread, so this opens the project itself.
    """
    yield path
    with Project(path) as project:
        images, copies = project.images.all(), project.images.copies()
    yield from (file for image in images for file in image.files)
    yield from (copy.path for copy in copies)
