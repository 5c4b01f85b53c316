"""The order in which images and studies follow each other."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from mammoviewer.domain.study import Study
from mammoviewer.domain.visibility import Content
from mammoviewer.gui.state.session import Session
from mammoviewer.project.reports import Reports

_MOST_SKIPPED = 250


class CaseOrder:
    """The case list's order. Until the list has been built, images follow each other as added."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self.image_ids: NDArray[np.intp] | None = None
        self.by_study = False
        self._place = 0

    def place_of(self, image_id: int) -> int | None:
        places = np.flatnonzero(self.image_ids == image_id)
        return int(places[0]) if len(places) else None

    def note_place(self, image_id: int) -> None:
        """Remember where an image stands, for when it leaves the list."""
        if (place := self.place_of(image_id)) is not None:
            self._place = place

    def neighbour(self, image_id: int, direction: int) -> int | None:
        """The listed image after (+1) or before (-1) an image. A quiz has none."""
        if not self._session.visibility.allows(Content.PROJECT):
            return None
        if self.image_ids is None:
            return self._session.project.images.neighbour(image_id, direction)
        place = self.place_of(image_id)
        if place is None:  # It has left the list, and the next image has taken its place.
            place = min(self._place, len(self.image_ids)) - (direction > 0)
        place += direction
        return int(self.image_ids[place]) if 0 <= place < len(self.image_ids) else None

    def beyond(self, study: Study | None, image_id: int, direction: int) -> int | None:
        """The first listed image from this one on that is not of the study."""
        own = study.image_ids if study else ()
        return next((other for other in self._from(image_id, direction) if other not in own), None)

    def to_read(self, study: Study | None, image_id: int) -> int | None:
        """An image of the next listed study that is its patient's latest and is not signed."""
        session, passed = self._session, set(study.image_ids if study else ())
        project = session.project
        for other in self._from(image_id, 1):
            if other not in passed and (record := project.images.get(other)):
                found = project.studies.of(record)
                report = Reports(project, found.images, session.reader, session.round).get()
                if project.studies.is_latest(found) and not report.finished:
                    return other
                passed.update(found.image_ids)
        return None

    def _from(self, image_id: int, direction: int) -> Iterator[int]:
        for _ in range(_MOST_SKIPPED):
            if (following := self.neighbour(image_id, direction)) is None:
                return
            yield (image_id := following)
