"""The order in which images and studies follow each other."""

import numpy as np
from numpy.typing import NDArray

from mammoviewer.domain.study import Study
from mammoviewer.domain.visibility import Content
from mammoviewer.gui.state.session import Session
from mammoviewer.project.study_list import StudyListing
from mammoviewer.project.study_query import WorklistQuery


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
        own, other = study.image_ids if study else (), self.neighbour(image_id, direction)
        while other in own:
            other = self.neighbour(other or 0, direction)
        return other

    def to_read(self, study: Study | None, image_id: int) -> int | None:
        """An image of the next listed study that is no prior and is not signed.

        The end of the list is followed by its start, where studies may have been passed over.
        """
        session = self._session
        if not session.visibility.allows(Content.PROJECT):
            return None
        listing = StudyListing(session.project, WorklistQuery(session.reader))
        image_ids = listing.image_ids() if self.image_ids is None else self.image_ids
        places = np.flatnonzero(image_ids == image_id)
        image_ids = np.roll(image_ids, -(places[0] if len(places) else self._place))
        waiting = listing.unsigned(image_ids) & ~np.isin(
            image_ids, study.image_ids if study else ()
        )
        return int(image_ids[waiting.argmax()]) if waiting.any() else None
