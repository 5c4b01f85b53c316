"""The tool that outlines a cluster of calcifications from a click."""

from PySide6.QtGui import QPainter

from mammoviewer.domain.finding import Finding, Origin
from mammoviewer.domain.prediction import Mark
from mammoviewer.domain.study_result import CALCIFICATIONS
from mammoviewer.gui.app.window import MainWindow
from mammoviewer.gui.canvas.grid import ViewportGrid
from mammoviewer.gui.canvas.painting import tag_outline
from mammoviewer.gui.canvas.tool import Pointer, Tool
from mammoviewer.gui.canvas.viewport import Viewport
from mammoviewer.gui.state.editor import Editor
from mammoviewer.gui.state.predictions import PredictionService
from mammoviewer.gui.widgets import theme
from mammoviewer.reading.study_marks import cluster_size

_JOB = "mammoviewer.models.calcifications:outline_cluster"


class ClusterTool(Tool):
    """A click makes a calcification finding. A drag is left to window and level."""

    name, title, icon, key = "cluster", "Outline a cluster", "dots-hexagon", "Shift+G"
    hint = "Click a cluster of calcifications to outline it and count its particles."

    def __init__(
        self,
        editor: Editor,
        canvas: ViewportGrid,
        window: MainWindow,
        predictions: PredictionService,
    ) -> None:
        self._editor, self._canvas, self._window = editor, canvas, window
        self._session, self._predictions = canvas.session, predictions
        self._last: Mark | None = None

    def click(self, pointer: Pointer) -> None:
        document, frame = pointer.document, pointer.document.shown_frame
        if not self._predictions.may_run(document):
            self._window.notify(self._session.visibility.why_withheld())
            return
        add = self._editor.adder(document, "Outline cluster")

        def done(mark: Mark) -> None:
            self._window.banner.clear("cluster")
            same = (f for f in document.reading.findings if f.outline == mark.outline)
            if known := next((finding for finding in same if finding.frame == frame), None):
                self._session.select(document, known.id)
            else:
                add(
                    Finding(
                        mark.outline,
                        mark.kind,
                        origin=Origin.MODEL,
                        method=CALCIFICATIONS,
                        saw_model=True,
                    )
                )
            self._last = mark
            self._window.notify(f"Calcifications: {cluster_size(mark)}")
            self._canvas.redraw()

        self._canvas.show_marks(True)
        self._session.jobs.start(
            "Outlining",
            _JOB,
            *(document.record, frame, pointer.point),
            done=done,
            failed=lambda error: self._window.warn(f"No outline was made. {error}", "cluster"),
        )

    def double_click(self, pointer: Pointer) -> bool:
        """Its first click has asked already."""
        return True

    def paint(self, painter: QPainter, viewport: Viewport) -> None:
        """The count stands by the last cluster, for as long as a finding has its outline."""
        mark, document = self._last, viewport.document
        if not (mark and mark.outline and document and self._canvas.marks_shown):
            return
        if any(finding.outline == mark.outline for finding in document.placed()):
            words = cluster_size(mark)
            tag_outline(painter, viewport.transform, mark.outline, words, theme.MODEL, needed=True)
