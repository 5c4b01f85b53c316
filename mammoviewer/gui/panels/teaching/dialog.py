"""The walk-through window: stages and controls on the left, the current stage on the right."""

import time
from collections.abc import Mapping

from PySide6.QtCore import QSignalBlocker, Qt, QTimer
from PySide6.QtGui import QKeySequence, QScreen, QShortcut
from PySide6.QtWidgets import QDialog, QListWidget, QScrollArea, QWidget

from mammoviewer.gui.app.file_dialogs import FileDialogs
from mammoviewer.gui.panels.teaching.plot_grid import PlotGrid
from mammoviewer.gui.panels.teaching.state import WalkthroughSession
from mammoviewer.gui.state.jobs import Job
from mammoviewer.gui.widgets import theme
from mammoviewer.gui.widgets.controls import button, choice, column, label, row
from mammoviewer.gui.widgets.parameter_form import ParameterForm
from mammoviewer.methods.parameters import Parameter, Value
from mammoviewer.models.backbones import DownloadNeeded, download_in_words
from mammoviewer.teaching.plots import Slide
from mammoviewer.teaching.walkthroughs.catalogue import WALKTHROUGHS

_PLAY_MILLISECONDS = 250


class WalkthroughDialog(QDialog):
    """Shows a WalkthroughSession, which it owns, starting with the walk-through `name`."""

    def __init__(
        self, state: WalkthroughSession, files: FileDialogs, screen: QScreen, name: str | None
    ) -> None:
        super().__init__()
        self.state, self._files = state, files
        state.setParent(self)
        self._controls: tuple[Parameter, ...] = ()
        self._form_values: dict[str, Value] = {}
        self._backbones: tuple[str, ...] = ()
        self.setWindowTitle("Walk-through")
        self.setWindowFlag(Qt.WindowType.WindowMaximizeButtonHint)
        self.setProperty("follows_visibility", True)

        self.method = choice({key: walk.title for key, walk in WALKTHROUGHS.items()})
        self.stages, self.form, self.view = QListWidget(), ParameterForm(), PlotGrid()
        self.formula, self.outcome, self.text = label(), label(), label(role="muted")
        self.footer = label(role="muted")
        self.play = button("Play", self._toggle_play)
        self.play.setCheckable(True)
        self.reset = button("Reset", self._reset)
        self.download = button("Download", self._download, primary=True)
        self.export = button("Export gallery…", self._ask_export)
        self.back = button("Back", lambda: self._step(-1))
        self.next = button("Next", lambda: self._step(1), primary=True)
        self._play_timer = QTimer(self, singleShot=True, interval=_PLAY_MILLISECONDS)
        self._lay_out()
        room = screen.availableGeometry().size()
        self.resize(min(room.width() - 40, 1500), min(room.height() - 70, 860))

        self._play_timer.timeout.connect(self._advance)
        self.method.currentIndexChanged.connect(self._list_stages)
        self.stages.currentRowChanged.connect(self._open_stage)
        self.form.changed.connect(self._edited, Qt.ConnectionType.QueuedConnection)
        self.state.shown.connect(self._show)
        self.state.cleared.connect(self._clear)
        self.state.failed.connect(self._fail)
        self.state.exported.connect(self.outcome.setText)
        self.state.working.connect(self._report)
        self.finished.connect(self.state.stop)
        # A presenter's remote sends these.
        QShortcut(QKeySequence("PgDown"), self, lambda: self._step(1))
        QShortcut(QKeySequence("PgUp"), self, lambda: self._step(-1))
        with QSignalBlocker(self.method):
            self.method.setCurrentIndex(max(self.method.findData(name), 0))
        self._list_stages()
        self.state.follow_image()

    def choose(self, name: str) -> None:
        self.method.setCurrentIndex(self.method.findData(name))

    def _lay_out(self) -> None:
        self.stages.setSizeAdjustPolicy(QListWidget.SizeAdjustPolicy.AdjustToContents)
        self.stages.setStyleSheet("QListWidget::item { padding: 3px; }")
        self.stages.setAccessibleName("Stages")
        self.method.setAccessibleName("Method")
        self.formula.setStyleSheet(f"color: {theme.ACCENT}; padding: 4px;")
        self.formula.setAlignment(Qt.AlignmentFlag.AlignCenter)
        controls, scroller, side = QWidget(), QScrollArea(), QWidget()
        controls.setLayout(inner := column(self.form, row(self.play, self.reset), None))
        inner.setContentsMargins(0, 6, 0, 0)
        scroller.setWidget(controls)
        scroller.setWidgetResizable(True)
        side.setLayout(left := column(self.method, self.stages))
        left.addWidget(scroller, 1)
        left.setContentsMargins(0, 0, 0, 0)
        side.setFixedWidth(300)
        right = column(
            self.formula, self.view, row(None, self.download, None), self.outcome, self.text
        )
        right.setStretchFactor(self.view, 1)
        foot = row(self.footer, self.export, self.back, self.next)
        foot.setStretchFactor(self.footer, 1)
        self.setLayout(column(row(side, right), foot))

    def _list_stages(self) -> None:
        stages = WALKTHROUGHS[self.method.currentData()].stages
        with QSignalBlocker(self.stages):
            self.stages.clear()
            self.stages.addItems([f"{n}.  {stage.title}" for n, stage in enumerate(stages, 1)])
        self.stages.setCurrentRow(0)

    def _step(self, by: int) -> None:
        self.stages.setCurrentRow(
            min(max(self.stages.currentRow() + by, 0), self.stages.count() - 1)
        )

    def _open_stage(self, index: int) -> None:
        self.state.open_stage(self.method.currentData(), index)
        self.text.setText(self.state.stage.text)
        self.play.setVisible(bool(self.state.stage.played))
        self.back.setEnabled(index > 0)
        self.next.setEnabled(index < self.stages.count() - 1)
        self._fill_form()

    def _fill_form(self, found: Mapping[str, Value] | None = None) -> None:
        controls = self.state.stage.controls(self.state.values)
        if controls != self._controls:
            had_focus = self.form.isAncestorOf(self.focusWidget() or self)
            self._controls = controls
            self.form.set_parameters(controls)
            if had_focus:
                self.form.controls[controls[0].name].setFocus()
        values = {**(found or {}), **self.state.values}
        self.form.set_values({p.name: values.get(p.name, p.default) for p in controls})
        self._form_values = self.form.values()

    def _edited(self) -> None:
        now = self.form.values()
        changed = {name: value for name, value in now.items() if value != self._form_values[name]}
        self._form_values = now
        if changed:
            self.play.setChecked(False)
            self.state.set_values(changed)
            if self.state.stage.controls(self.state.values) != self._controls:
                self._fill_form()

    def _reset(self) -> None:
        self.play.setChecked(False)
        self.state.reset()
        self._fill_form()

    def _played(self) -> tuple[Parameter, int]:
        parameter = next(p for p in self._controls if p.name == self.state.stage.played)
        return parameter, int(self.state.values.get(parameter.name, parameter.default))

    def _toggle_play(self) -> None:
        if self.play.isChecked():
            parameter, _ = self._played()
            self.state.set_values({parameter.name: int(parameter.low or 0)})

    def _advance(self) -> None:
        if self.play.isChecked():
            parameter, value = self._played()
            self.play.setChecked(value != parameter.high)
            if value != parameter.high:
                self.state.set_values({parameter.name: value + 1})

    def _show(self, slide: Slide) -> None:
        self._edited()  # A change may still be on its way.
        self.view.display(slide.plots)
        self.formula.setText(slide.formula or self.state.stage.formula)
        self.outcome.setText(slide.result)
        self.download.hide()
        self.export.setEnabled(True)
        self.play.setEnabled(True)
        self._fill_form(slide.found)
        self._play_timer.start()

    def _clear(self, reason: str) -> None:
        self.view.display(message=reason or "Working…")
        self.formula.setText(self.state.stage.formula)
        self.outcome.clear()
        self.download.hide()
        self.export.setEnabled(False)
        self.play.setEnabled(False)
        self.play.setChecked(False)
        self._report(None)

    def _fail(self, error: Exception) -> None:
        if not isinstance(error, DownloadNeeded):
            self._clear(str(error))
            return
        self._backbones = error.names
        self._clear(
            f"This needs {download_in_words(error.names)}. It is downloaded once, and kept."
        )
        self.download.show()

    def _download(self) -> None:
        self._clear("Downloading…")
        self.state.download(self._backbones)

    def _report(self, job: Job | None) -> None:
        busy = job is not None and time.monotonic() - job.started > 0.3
        self.footer.setText(
            f"{job.text}… {job.share:.0%}" if job and busy else self.state.walk.credit
        )

    def _ask_export(self) -> None:
        if path := self._files.ask_figure():
            self.state.export(path)
