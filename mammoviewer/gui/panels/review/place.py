"""The place on the image that a suggestion is about: going there, and marking it."""

from PySide6.QtGui import QPainter

from mammoviewer.domain.outline import Outline
from mammoviewer.gui.canvas.grid import ViewportGrid
from mammoviewer.gui.canvas.painting import draw_outline, tag_outline
from mammoviewer.gui.canvas.viewport import Viewport
from mammoviewer.gui.panels.review.outlining import SuggestedOutlines
from mammoviewer.gui.panels.review.run import ReviewRun
from mammoviewer.gui.widgets import theme

_FRAME_MARGIN = 26
_SHARE_OF_VIEW, _MOST_ZOOM = 0.2, 3


class SuggestionPlace:
    """Enlarges each suggestion's place once, so that the reviewer's own zoom stays."""

    def __init__(self, canvas: ViewportGrid, run: ReviewRun, outlines: SuggestedOutlines) -> None:
        self._canvas, self._run, self._outlines = canvas, run, outlines
        self._visited: tuple[int, str] | None = None

    def visit(self) -> None:
        """A suggestion about the whole image fits it to the view."""
        asked, document = self._run.current, self._run.document
        viewport, navigation = self._canvas.viewport_of(document), self._canvas.navigation
        if not (asked and document and document.image and viewport):
            self._visited = None
        elif self._visited != asked.id:
            self._visited = asked.id
            navigation.fit()
            finding = document.reading.finding(asked.finding_id)
            own = finding.outline if finding else None
            if place := asked.mark.ring(least_radius=1) if asked.mark else own:
                box = place.bounds
                room = _SHARE_OF_VIEW * min(viewport.width(), viewport.height())
                factor = room / (max(box.width, box.height, 1) * viewport.scale)
                if factor > 1:
                    navigation.zoom_by(viewport, min(factor, _MOST_ZOOM))
                    navigation.centre_on(viewport, *box.centre)

    def paint(self, painter: QPainter, viewport: Viewport) -> None:
        """A frame round the place, and in it what accepting would draw."""
        asked, document = self._run.current, viewport.document
        if not (asked and document and document is self._run.document) or self._run.given:
            return
        outline, _ = self._outlines.of(asked) or (None, "")
        outline = outline or (asked.mark.ring(least_radius=1) if asked.mark else None)
        if outline and document.shown_frame == asked.frame:
            transform, colour = viewport.transform, theme.SELECTED
            frame = Outline.box(*outline.bounds.grown(_FRAME_MARGIN / viewport.scale))
            draw_outline(painter, transform, outline, colour, dashed=True)
            draw_outline(painter, transform, frame, colour, dashed=True, width=1)
            tag_outline(painter, transform, frame, f"{asked.words}?", colour, needed=True)
