"""The selected finding's distance from the nipple, as a band in its breast's other views."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from PySide6.QtGui import QPainter

from mammoviewer.domain.image import ImageRecord
from mammoviewer.domain.landmarks import Landmarks
from mammoviewer.domain.location import Band, Place, band_of
from mammoviewer.gui.app.lesions import LesionEditor
from mammoviewer.gui.app.navigator import StudyNavigator
from mammoviewer.gui.canvas.grid import ViewportGrid
from mammoviewer.gui.canvas.painting import draw_line, mapped
from mammoviewer.gui.canvas.viewport import Viewport
from mammoviewer.gui.panels.localising.grips import LandmarkGrips
from mammoviewer.gui.panels.localising.painting import draw_nipple, draw_note
from mammoviewer.gui.state.document import Document
from mammoviewer.gui.state.landmarks import LandmarkStore
from mammoviewer.gui.widgets import theme
from mammoviewer.imaging.arrays import Floats, Mask
from mammoviewer.reporting.lesions import FindingOnImage
from mammoviewer.reporting.locations import places_of


class Bands:
    """Remembers the finding that was selected last, whatever is hung, and draws its bands."""

    def __init__(
        self,
        canvas: ViewportGrid,
        landmarks: LandmarkStore,
        navigator: StudyNavigator,
        lesions: LesionEditor,
        grips: LandmarkGrips,
        hint: Callable[[Document], list[str]],
    ) -> None:
        self._canvas, self._landmarks, self._lesions, self._hint = canvas, landmarks, lesions, hint
        session = self._session = canvas.session
        self._grips = grips
        self._navigator, self.shown = navigator, True
        self._source: Document | None = None
        """Its selected finding gives the bands. It may have been closed since."""
        self._drawn: dict[Viewport, Band] = {}
        canvas.add_layer(self._paint, 40)
        canvas.cancels.append(self._let_go)
        session.roi_changed.connect(self._follow)
        navigator.hung.connect(self._follow_hanging)
        for signal in (navigator.leaving, session.reader_changed):
            signal.connect(self._forget)
        for signal in (landmarks.changed, session.store_changed):
            signal.connect(self._refresh)
        self._follow()

    def show(self, shown: bool) -> None:
        self.shown = shown
        self._refresh()

    def band_on(self, viewport: Viewport) -> Band | None:
        source, target = self._source, viewport.document
        if not (self.shown and source and target) or target.record.id == source.record.id:
            return None
        header = target.record.header
        if not header.side or header.side != source.record.header.side:
            return None
        place, landmarks = self._place(), self._landmarks.of(target.record)
        return band_of(place, landmarks, header) if place and landmarks else None

    def _place(self) -> Place | None:
        source = self._source
        finding = source.selected if source else None
        if not (source and finding and self._lesions.lesion_of(source.record, finding.id)):
            return None
        moved = replace(finding, outline=source.draft or finding.outline)
        return next(
            iter(places_of([FindingOnImage(source.record, moved)], self._landmarks.of)), None
        )

    def _follow(self) -> None:
        active = self._session.active
        if active and active.selected:
            if active is not self._source and (left := self._canvas.viewport_of(self._source)):
                left.update()
            self._source = active
        elif active and active is self._source:
            self._source = None
        self._place()  # Starts the search for its landmarks.
        bands = {v: band for v in self._canvas.filled() if (band := self.band_on(v))}
        for viewport in bands.keys() | self._drawn.keys():
            if bands.get(viewport) != self._drawn.get(viewport):
                viewport.update()
        self._drawn = bands

    def _refresh(self) -> None:
        self._follow()
        self._canvas.redraw()

    def _follow_hanging(self) -> None:
        """A view that is hung again is a new document."""
        if (source := self._source) and source not in self._session.documents:
            for document in self._session.documents:
                if document.record.id == source.record.id:
                    self._source = document
        self._refresh()

    def _let_go(self) -> bool:
        """Esc ends the bands also where their finding is not on the active image."""
        source = self._source
        if (
            source
            and source is not self._session.active
            and self._canvas.tool is self._canvas.default_tool
        ):
            self._session.select(source, None)
            self._forget()
        return False

    def _forget(self) -> None:
        self._source = None
        self._canvas.redraw()

    def _paint(self, painter: QPainter, viewport: Viewport) -> None:
        document, source, place = viewport.document, self._source, self._place()
        if not (self.shown and document and source and place):
            return
        if document is source and viewport.is_active:
            lines = self._hint(document) + ([] if self._grips.shown else place.landmarks.doubts)
            self._annotate(painter, viewport, place.landmarks, lines)
        elif (band := self.band_on(viewport)) and (
            landmarks := self._landmarks.of(document.record)
        ):
            breast = self._landmarks.breast(document.record)
            assert breast is not None
            for edge in band.edges():
                for arc in _on_breast(edge, breast, document.record):
                    draw_line(painter, mapped(viewport.transform, arc), theme.SELECTED, width=1)
            number = self._lesions.numbers(source).get(source.selected_id or "", "")
            lines = [f"band of {self._navigator.name_of(source.record)} {number}"]
            sure = place.sure and (self._grips.shown or landmarks.nipple_is.sure)
            lines += ["nipple unsure"] * (not sure)
            self._annotate(painter, viewport, landmarks, lines)

    def _annotate(
        self, painter: QPainter, viewport: Viewport, landmarks: Landmarks, lines: list[str]
    ) -> None:
        if not self._grips.shown:
            draw_nipple(painter, viewport, landmarks, 3)
        draw_note(painter, viewport, landmarks, lines, theme.SELECTED)


def _on_breast(ring: Floats, breast: Mask, record: ImageRecord) -> list[Floats]:
    """The stretches of a line that lie on the breast."""
    size = np.array(breast.shape[::-1])
    cells = np.floor(ring * size / record.header.shape[::-1])
    column, row = cells.clip(0, size - 1).astype(int).T
    inside = ((cells >= 0) & (cells < size)).all(axis=1) & breast[row, column]
    ends = np.flatnonzero(np.diff(inside, prepend=False, append=False)).reshape(-1, 2)
    return [ring[start:end] for start, end in ends if end - start > 1]
