"""The Density panel: each view's percent dense area, and the active one's threshold."""

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QSlider, QWidget

from mammoviewer.domain.landmarks import Certainty
from mammoviewer.gui.app.commands import Commands
from mammoviewer.gui.canvas.grid import ViewportGrid
from mammoviewer.gui.canvas.viewport import Viewport
from mammoviewer.gui.panels.density.areas import DenseAreas
from mammoviewer.gui.state.document import Document
from mammoviewer.gui.state.session import Session
from mammoviewer.gui.widgets.controls import button, column, label, row, show_text

_STEPS = 100
_MUSCLE = {
    Certainty.MISSING: "No pectoral muscle was found, so none is left out.",
    Certainty.UNSURE: "The pectoral line is unsure.",
}


class DensityPanel(QWidget):
    """The slider works on the active image."""

    def __init__(
        self, session: Session, commands: Commands, canvas: ViewportGrid, areas: DenseAreas
    ) -> None:
        super().__init__()
        self._session, self._commands, self._canvas, self._areas = session, commands, canvas, areas
        self.title, self.share = label(role="heading"), label()
        self.share.setStyleSheet("font-size: 26px")
        self.reason, self.warning = label(), label(role="warning")
        self.views, self._about = label(), label(role="muted")
        self._views_title = label("Views on screen", "heading")
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setRange(0, _STEPS)
        self.slider.setAccessibleName("Threshold of dense tissue")
        self.slider.setToolTip("From the brightness of fat, on the left, to the brightest tissue")
        self.slider.valueChanged.connect(lambda value: self._set(value / _STEPS))
        self.threshold = label(wrap=False)
        self.automatic = button("Automatic", lambda: self._set(None))
        top = self.title, self.share, self.reason, row(self.threshold, None, self.automatic)
        rest = self.warning, self._views_title, self.views, self._about
        self.setLayout(column(*top, self.slider, *rest, None))
        areas.changed.connect(self._show)

    def _set(self, threshold: float | None) -> None:
        if self._session.active:
            self._areas.set_threshold(self._session.active, threshold)

    def _show(self) -> None:
        if not self._areas.active:
            return
        document, active = self._session.active, self._canvas.active
        area = self._areas.of(document) if document else "No image is open."
        self.title.setText(f"Dense area of {_name(active)}" if active else "Dense area")
        measured = not isinstance(area, str)
        own = self._areas.threshold(document) if document and measured else None
        with QSignalBlocker(self.slider):
            level = 0 if isinstance(area, str) else area.automatic if own is None else own
            self.slider.setValue(round(level * _STEPS))
        self.slider.setEnabled(measured)
        self.automatic.setEnabled(own is not None)
        self.threshold.setText("Threshold" if own is None else "Threshold, set by you")
        self.share.setText(self._percentage(document) if document else "–")
        show_text(self.reason, area if isinstance(area, str) else "")
        show_text(self.warning, self._muscle(document) if document and measured else "")
        lines = [self._line(v, v.document) for v in self._canvas.viewports if v.document]
        show_text(self.views, "\n".join(lines) * (len(lines) > 1))
        self._views_title.setVisible(len(lines) > 1)
        key = self._commands.key_of("locate.landmarks") or "Report > Nipple and chest wall"
        self._about.setText(
            "The tinted share of the tissue inside the line. The skin, the pectoral muscle and an "
            f"implant are left out; {key} lets you move the pectoral line. "
            "A percentage is not a BI-RADS composition."
        )

    def _percentage(self, document: Document) -> str:
        if isinstance(area := self._areas.of(document), str):
            return "–"
        return f"{100 * area.share(self._areas.threshold(document)):.0f} %"

    def _line(self, viewport: Viewport, document: Document) -> str:
        line = f"{_name(viewport)}: {self._percentage(document)}"
        own = line.endswith("%") and self._areas.threshold(document) is not None
        return f"{line}, your threshold" if own else line

    def _muscle(self, document: Document) -> str:
        landmarks = self._areas.landmarks.of(document.record)
        return _MUSCLE.get(landmarks.wall_is, "") if landmarks and landmarks.pectoral else ""


def _name(viewport: Viewport) -> str:
    header = viewport.document.record.header if viewport.document else None
    name = header.title if header and header.label else "this image"
    return f"{name}, prior" if viewport.slot.prior else name
