"""The Models panel: choose a model, run it, and read its result."""

from PySide6.QtCore import QSignalBlocker, Qt, QTimer
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QCheckBox, QProgressBar, QSlider, QWidget

from mammoviewer.errors import Refusal
from mammoviewer.gui.application import Application
from mammoviewer.gui.panels.classify.result_view import ResultView
from mammoviewer.gui.panels.classify.results import Results
from mammoviewer.gui.panels.classify.shelf import Shelf
from mammoviewer.gui.widgets.controls import button, choice, column, label, row, tooltip

_ACTIONS = {"roi": "Classify finding", "window": "Classify finding", "image": "Classify image"}


class ModelsPanel(QWidget):
    def __init__(self, bench: Application, shelf: Shelf, results: Results) -> None:
        super().__init__()
        self._bench, self._shelf, self._results = bench, shelf, results
        self._unit = "roi"
        commands = bench.commands
        self.models = choice({})
        self.models.setMaxVisibleItems(20)
        self.about = label(role="muted")
        self.run = button("", commands["models.run"].trigger, primary=True)
        self.card = button("Card", self._show_card)
        self.card.setToolTip("What this model was trained on, how it did, and its limits")
        self.bar = QProgressBar(maximum=1000, textVisible=False)
        self.bar.setFixedHeight(8)
        self.cancel = button("Cancel", self._cancel)
        self.status = label(role="muted")
        self.problem = label(role="warning")
        self.view = ResultView(bench, shelf, results)
        self.opacity = QSlider(Qt.Orientation.Horizontal)
        self.opacity.setRange(10, 100)
        self.opacity.setAccessibleName("Opacity")
        self.opacity.setValue(round(100 * results.opacity))
        self.hide_box = QCheckBox(f"Hide ({commands.key_of('models.hide')})")
        self.device = button("", commands["models.settings"].trigger)
        self._tools = {
            name: button(title, commands[f"models.{name}"].trigger)
            for name, title in (
                ("train", "Train…"),
                ("evaluate", "Evaluate…"),
                ("recipe", "Recipes…"),
            )
        }
        self.setLayout(
            layout := column(
                label("Model", "heading"),
                self.models,
                self.about,
                buttons := row(self.run, self.card),
                row(label("Opacity", wrap=False), self.opacity, self.hide_box),
                row(self.bar, self.cancel),
                self.status,
                self.problem,
                self.view,
                None,
                row(*self._tools.values()),
                self.device,
            )
        )
        buttons.setStretch(0, 1)
        layout.setStretchFactor(self.view, 100)
        self.models.activated.connect(lambda: shelf.choose(self.models.currentData()))
        self.opacity.valueChanged.connect(lambda value: results.set_opacity(value / 100))
        self.hide_box.clicked.connect(lambda: commands["models.hide"].trigger())
        shelf.changed.connect(self._show_models)
        results.changed.connect(self._show)
        bench.session.reading_changed.connect(self._show)

    def showEvent(self, event: QShowEvent) -> None:
        if not self._shelf.device:
            # Later, so that a run which opened the panel does not wait for torch to load.
            QTimer.singleShot(300, self, self._shelf.find_device)
        self._shelf.reload()

    def _show_models(self) -> None:
        if not self.isVisible():
            return
        from mammoviewer.models.backbones import download_in_words, missing_backbones
        from mammoviewer.models.library import is_shipped
        from mammoviewer.models.tasks import TASKS

        chosen = self._shelf.chosen
        with QSignalBlocker(self.models):
            self.models.clear()
            for name, card in self._shelf.cards.items():
                self.models.addItem(card.recipe.title if is_shipped(card.path) else name, name)
                tip = tooltip(f"{name}\n{TASKS[card.task].title}\n{card.performance}")
                self.models.setItemData(self.models.count() - 1, tip, Qt.ItemDataRole.ToolTipRole)
            self.models.setCurrentIndex(self.models.findData(chosen.name) if chosen else -1)
        self.models.view().setMinimumWidth(self.models.view().sizeHintForColumn(0) + 24)
        words = "There is no model yet. Train one, or add a model file."
        if chosen:
            words = f"{TASKS[chosen.task].title}. {chosen.performance}."
            if missing := missing_backbones(chosen.recipe.backbones):
                words += f" It asks first, then downloads {download_in_words(missing)}."
            self._unit = chosen.recipe.unit
        self.about.setText(words)
        self.card.setEnabled(chosen is not None)
        self.device.setText(f"Device: {self._shelf.device or '…'}")
        self._show()

    def _show(self) -> None:
        if not self.isVisible():
            return
        bench, results, document = self._bench, self._results, self._bench.session.loaded
        state = results.of(document) if document else None
        withheld = bench.session.withholds(document)
        slides = self._unit == "window" and not (document and document.selected)
        action = "Map the breast" if slides else _ACTIONS[self._unit]
        self.run.setText(f"{action} ({bench.commands.key_of('models.run')})")
        self.run.setEnabled(document is not None and not withheld)
        for tool in ("train", "evaluate"):
            self._tools[tool].setEnabled(not bench.session.blind)
        self.hide_box.setChecked(results.hidden)
        runs = results.runs.on(document) if document else []
        job = runs[0].job if runs else None
        self.bar.setVisible(job is not None)
        self.cancel.setVisible(job is not None)
        status = ""
        if job:
            self.bar.setValue(round(1000 * job.share))
            status = f"{runs[0].model}: {job.text}"
            if waiting := ", ".join(run.model for run in runs[1:]):
                status += f"\nWaiting: {waiting}"
        elif withheld:
            status = "Models are withheld until you finish this reading."
        elif results.hidden:
            status = "Results are hidden."
        self.status.setText(status)
        self.status.setVisible(bool(status))
        problems = state.problems if state and not withheld else {}
        lines = (f"{self._problem_in_words(e)} ({model})" for (model, _), e in problems.items())
        self.problem.setText("\n".join(lines))
        self.problem.setVisible(bool(problems))
        self.view.present(document if document and results.visible(document) else None)

    def _problem_in_words(self, problem: Exception) -> str:
        if isinstance(problem, Refusal):
            return f"No score. {problem}"
        cause = "" if self._bench.session.presenting else f" {problem}"
        return f"The model failed, so nothing is known.{cause}"

    def _cancel(self) -> None:
        if (document := self._bench.session.loaded) and (runs := self._results.runs.on(document)):
            runs[0].job.cancel()
            self._show()

    def _show_card(self) -> None:
        from mammoviewer.gui.panels.classify.card import CardDialog

        if chosen := self._shelf.chosen:
            self._bench.window.show_dialog(CardDialog(self._bench, self._shelf, chosen))
