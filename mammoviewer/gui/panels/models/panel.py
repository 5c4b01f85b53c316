"""The Models panel: study, detect, outline and classify, over the controls of the overlay."""

from functools import partial

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QCheckBox, QScrollArea, QSlider, QWidget

from mammoviewer.gui.app.commands import Commands
from mammoviewer.gui.app.lesions import LesionEditor
from mammoviewer.gui.panels.models.model_files import ModelFiles
from mammoviewer.gui.panels.models.result_view import ResultView, result_title
from mammoviewer.gui.panels.models.section import ModelSection, icon_button, rule
from mammoviewer.gui.panels.models.study_section import StudySection
from mammoviewer.gui.panels.models.thumbnails import SimilarCases
from mammoviewer.gui.state.catalogue import ModelCatalogue, Purpose
from mammoviewer.gui.state.document import Document
from mammoviewer.gui.state.predictions import PredictionService
from mammoviewer.gui.state.session import Session
from mammoviewer.gui.widgets.controls import (
    choice,
    column,
    command_button,
    label,
    refill,
    row,
    show_text,
)
from mammoviewer.gui.widgets.progress_bar import ProgressBar
from mammoviewer.models.backbones import download_in_words, missing_backbones
from mammoviewer.models.card_text import performance_in_words
from mammoviewer.models.tasks import Input, task_named

_ACTIONS = {
    Input.REGION: "Classify finding",
    Input.IMAGE: "Classify image",
    Input.STUDY: "Classify study",
}


class OutlineSection(ModelSection):
    """Starts the outlining tool, or traces a finding that is there."""

    def __init__(
        self,
        predictions: PredictionService,
        files: ModelFiles,
        commands: Commands,
        view: ResultView,
    ) -> None:
        super().__init__("Outline", Purpose.OUTLINE, predictions, files)
        self.view = view
        key = commands.key_of("tool.mass")
        tool = command_button("Click or drag" + (key and f" ({key})"), commands["tool.mass"])
        tool.setToolTip("Outline a mass from a click on it, or from a box round it.")
        self.trace = command_button("Trace finding", commands["assist.trace"])
        self.trace.setToolTip("Suggest an outline for the selected finding.")
        self.arrange(row(tool, self.trace), self.problem, view)

    def present(self, document: Document | None) -> None:
        super().present(document)
        self.view.present(document)


class ClassificationSection(ModelSection):
    """Runs any model that gives a class or a map, and shows its result and similar cases."""

    def __init__(
        self,
        predictions: PredictionService,
        files: ModelFiles,
        commands: Commands,
        view: ResultView,
        similar: SimilarCases,
    ) -> None:
        super().__init__("Classify", Purpose.CLASSIFY, predictions, files)
        self._commands, self.view, self.similar = commands, view, similar
        self.about, self._download = label(role="muted"), ""
        self.run = command_button("", commands["models.run"], primary=True)
        self.compare = command_button("Similar cases", commands["assist.similar"])
        self.arrange(row(self.run, self.compare), self.about, self.problem, view, similar)

    def list_models(self) -> None:
        super().list_models()
        missing = missing_backbones(self.chosen.recipe.backbones) if self.chosen else ()
        self._download = f" It asks first, then downloads {download_in_words(missing)}." * bool(
            missing
        )

    def present(self, document: Document | None) -> None:
        super().present(document)
        self.view.present(document)
        self.similar.present(document)
        card, action = self.chosen, "Classify"
        words = "There is no model yet. Train one, or add a model file."
        if card:
            slides = card.recipe.unit == "window" and not (document and document.selected)
            action = "Map the breast" if slides else _ACTIONS[card.input]
            tested = performance_in_words(card.performance)
            words = f"{task_named(card.task).title}. {tested}.{self._download}"
        key = self._commands.key_of("models.run")
        self.run.setText(action + (key and f" ({key})"))
        # A result repeats its model's figure.
        show_text(self.about, "" if card and self.view.model == card.name else words)


class OverlayControls(QWidget):
    """The progress of runs, and which result the image shows, how strongly."""

    def __init__(
        self,
        session: Session,
        predictions: PredictionService,
        commands: Commands,
        lesions: LesionEditor,
    ):
        super().__init__()
        self._session, self._predictions, self._lesions = session, predictions, lesions
        self.status = label(role="muted")
        self.bar = ProgressBar(maximum=1000)
        self.bar.setFixedHeight(8)
        self.cancel = icon_button("close", "Cancel this run", self._cancel)
        self.picker = choice({})
        self.picker.setAccessibleName("The result whose map and outline the image shows")
        self.discard = icon_button("delete-outline", "Discard this result", self._discard)
        self._picker_title = label("Overlay", wrap=False)
        self.opacity = QSlider(Qt.Orientation.Horizontal)
        self.opacity.setRange(10, 100)
        self.opacity.setAccessibleName("Opacity")
        self.opacity.setValue(round(100 * predictions.opacity))
        self.hide_box = QCheckBox(f"Hide ({commands.key_of('models.hide')})")
        picking = row(self._picker_title, self.picker, self.discard)
        picking.setStretch(1, 1)
        fading = row(label("Opacity", wrap=False), self.opacity, self.hide_box)
        self.setLayout(column(self.status, row(self.bar, self.cancel), picking, fading))
        self.picker.activated.connect(self._pick)
        self.opacity.valueChanged.connect(lambda value: predictions.set_opacity(value / 100))
        self.hide_box.clicked.connect(lambda: commands["models.hide"].trigger())

    def present(self, document: Document | None) -> None:
        predictions = self._predictions
        runs = predictions.queue.on(document) if document else []
        status = "" if predictions.shown else "Results are hidden."
        if runs:
            self.bar.setValue(round(1000 * runs[0].job.share))
            waiting = ", ".join(run.card.name for run in runs[1:])
            status = f"{runs[0].card.name}: {runs[0].job.text}" + (
                waiting and f"\nWaiting: {waiting}"
            )
        elif document and not predictions.may_run(document):
            status = self._session.visibility.why_withheld()
        show_text(self.status, status)
        self.bar.setVisible(bool(runs))
        self.cancel.setVisible(bool(runs))
        self.hide_box.setChecked(not predictions.shown)
        titles, current = {}, None
        if document:
            results = predictions.results(document)
            titles = {s.key: result_title(document, s, self._lesions) for s in results}
            current = predictions.current(document)
        refill(self.picker, titles)
        self.picker.setCurrentIndex(self.picker.findData(current and current.key))
        self.discard.setEnabled(current is not None)
        for widget in (self._picker_title, self.picker, self.discard):
            widget.setVisible(bool(titles))

    def _pick(self, index: int) -> None:
        if document := self._session.loaded:
            self._predictions.pick(document, self._predictions.results(document)[index])

    def _discard(self) -> None:
        if (document := self._session.loaded) and (stored := self._predictions.current(document)):
            self._predictions.discard(document, stored)

    def _cancel(self) -> None:
        if (document := self._session.loaded) and (runs := self._predictions.queue.on(document)):
            runs[0].job.cancel()
            self._predictions.changed.emit()


class ModelsPanel(QWidget):
    """The sections scroll, and the overlay's controls stay in view below them."""

    def __init__(
        self,
        session: Session,
        catalogue: ModelCatalogue,
        commands: Commands,
        sections: list[ModelSection | StudySection],
        overlay: OverlayControls,
    ) -> None:
        super().__init__()
        self._session, self._catalogue = session, catalogue
        self._sections, self.overlay = sections, overlay
        self.device = command_button("", commands["models.settings"])
        titles = {"train": "Train…", "evaluate": "Evaluate…", "recipe": "Recipes…"}
        tools = (command_button(title, commands[f"models.{n}"]) for n, title in titles.items())
        parts = (part for section in sections for part in (section, rule()))
        body, area = QWidget(), QScrollArea(widgetResizable=True)
        body.setLayout(scrolled := column(*parts, row(*tools), self.device, None))
        scrolled.setSpacing(8)
        area.setWidget(body)
        self._area = area
        area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setLayout(layout := column(area, rule(), overlay))
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        layout.setStretch(0, 1)
        catalogue.changed.connect(self._list_models)

    def showEvent(self, event: QShowEvent) -> None:
        if not self._catalogue.device:
            # Later, so that a run which opened the panel does not wait for torch to load.
            QTimer.singleShot(300, self, self._catalogue.find_device)
        self._catalogue.reload()

    def present(self) -> None:
        if self.isVisible():
            for section in self._sections:
                section.present(self._session.loaded)
            self.overlay.present(self._session.loaded)

    def show_failure(self) -> None:
        """Scroll to it, once the panel has made room for it."""
        self.present()
        failed = [section.problem for section in self._sections if section.problem.isVisible()]
        for problem in failed[-1:]:
            QTimer.singleShot(50, self, partial(self._area.ensureWidgetVisible, problem))

    def _list_models(self) -> None:
        if self.isVisible():
            for section in self._sections:
                section.list_models()
            self.device.setText(f"Device: {self._catalogue.device or '…'}")
            self.present()
