"""One result in words and numbers: score, held-out figure, features and deciding images."""

import html

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QHeaderView, QWidget

from mammoviewer.domain.prediction import OCCLUSION, Prediction
from mammoviewer.gui.app.lesions import LesionEditor
from mammoviewer.gui.canvas.predictions import class_colour
from mammoviewer.gui.panels.models.result_choice import ResultChoice
from mammoviewer.gui.panels.models.thumbnails import DecidingImages
from mammoviewer.gui.state.catalogue import ModelCatalogue, Purpose, device_in_words
from mammoviewer.gui.state.document import Document
from mammoviewer.gui.state.predictions import PredictionService
from mammoviewer.gui.state.session import Session
from mammoviewer.gui.widgets import theme
from mammoviewer.gui.widgets.controls import button, column, label, row, show_text, tooltip
from mammoviewer.gui.widgets.table import Table
from mammoviewer.models.card_text import performance_in_words, training_in_words
from mammoviewer.models.model_file import Card
from mammoviewer.models.tasks import Input, Output, find_task
from mammoviewer.project.predictions import StoredPrediction

_ROWS_SHOWN = 9


class ResultView(QWidget):
    """The result that is in front among those of one purpose."""

    def __init__(
        self,
        purpose: Purpose,
        session: Session,
        catalogue: ModelCatalogue,
        predictions: PredictionService,
        report: ResultChoice,
        deciding: DecidingImages,
        lesions: LesionEditor,
    ) -> None:
        super().__init__()
        self._session, self._catalogue, self._predictions = session, catalogue, predictions
        self._shown: tuple[Document, StoredPrediction] | None = None
        self._purpose, self._lesions = purpose, lesions
        self._described: object = None
        self.about, self.stale, self.score = label(role="muted"), label(role="warning"), label()
        self.figure, self.notes, self.legend = label(), label(role="muted"), label()
        self.legend.setTextFormat(Qt.TextFormat.RichText)
        self.report, self.deciding = report, deciding
        self.values = Table("Measure", "Value")
        self.values.horizontalHeader().hide()
        self.values.horizontalHeader().setStretchLastSection(False)
        self.values.horizontalHeader().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.values.setColumnWidth(1, 84)
        self.accept = button("Accept outline", self._accept)
        self.accept.setToolTip("Make the dashed outline your finding's. Undo takes it back.")
        self.occlude = button("Occlusion map", self._occlude)
        self.occlude.setToolTip("Cover each part in turn, and draw where that lowers the score.")
        self.setLayout(
            layout := column(
                *(self.about, self.stale, self.score, self.figure, self.notes, self.legend),
                row(self.accept, self.occlude, report.box),
                *(report, deciding, self.values),
            )
        )
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(4)

    @property
    def model(self) -> str:
        """The name of the model whose result is shown."""
        return self._shown[1].prediction.model if self._shown else ""

    def present(self, document: Document | None) -> None:
        predictions = self._predictions
        stored = predictions.current(document, self._purpose) if document else None
        self.setVisible(stored is not None)
        if document is None or stored is None:
            self._shown = self._described = None
            self.report.offer(None, None, "")
            return
        self._shown, prediction = (document, stored), stored.prediction
        stale = predictions.staleness(document, stored)
        own = document.reading.finding(stored.finding_id)
        retyped = own and stored.kinds and own.kind not in stored.kinds
        self.about.setText(result_title(document, stored, self._lesions))
        show_text(self.stale, stale and f"{stale}. Run the model again.")
        show_text(self.score, "" if retyped else prediction.headline)
        self.report.offer(document, stored, "" if stale else _for_report(prediction))
        self.accept.setVisible(bool(prediction.tracings))
        self.accept.setEnabled(predictions.may_accept(document, stored))
        self.occlude.setVisible(not stale and self._may_occlude(document, stored))
        self.occlude.setEnabled(not predictions.queue.on(document))
        if (state := (stored, bool(stale), self._session.visibility)) != self._described:
            self._described = state
            self._describe(prediction, theme.MUTED if stale else theme.MODEL)

    def _describe(self, prediction: Prediction, colour: str) -> None:
        card = self._catalogue.cards.get(prediction.model)
        if card and card.performance != prediction.performance:
            card = None  # Another model has taken its name.
        self.score.setStyleSheet(f"font-size: 13pt; font-weight: 600; color: {colour}")
        tested = performance_in_words(prediction.performance)
        show_text(self.figure, tested and f"{tested}.")
        device = f"Ran on the {device_in_words(prediction.device)}."
        self.notes.setText(" ".join([*prediction.notes, *_caution(prediction, card), device]))
        self.figure.setToolTip(tooltip(f"Trained on {training_in_words(card)}." if card else ""))
        show_text(self.legend, "<br>".join(_legend(prediction)))
        self.deciding.present(prediction.details.get("deciding", []))
        self.values.fill(rows := _values(prediction))
        self.values.setVisible(bool(rows))
        height = min(len(rows), _ROWS_SHOWN) * self.values.verticalHeader().defaultSectionSize()
        self.values.setFixedHeight(height + 2)

    def _may_occlude(self, document: Document, stored: StoredPrediction) -> bool:
        """A window that slid over the breast has drawn its own map."""
        card = self._catalogue.cards.get(stored.prediction.model)
        if not card or card.output is not Output.CLASS or OCCLUSION in stored.prediction.details:
            return False
        if stored.finding_id:
            return document.reading.finding(stored.finding_id) is not None
        return card.input is not Input.REGION

    def _occlude(self) -> None:
        if self._shown and (card := self._catalogue.cards.get(self.model)):
            self._predictions.occlude(self._shown[0], card, self._shown[1])

    def _accept(self) -> None:
        if self._shown:
            self._predictions.accept(*self._shown)


def result_title(document: Document, stored: StoredPrediction, lesions: LesionEditor) -> str:
    """Such as `Finding 2: fuzzy-masses`."""
    task = find_task(stored.prediction.task)
    whole = task is None or task.input is Input.STUDY or "views" in stored.prediction.details
    about = "Study" if stored.study and whole else "Image"
    if stored.region:
        about = f"Finding {lesions.numbers(document).get(stored.finding_id, '')}".strip()
    return f"{about}: {stored.prediction.model}"


def _for_report(prediction: Prediction) -> str:
    if prediction.score is not None:
        return f"{prediction.headline}. A score is not this patient's risk."
    return prediction.label or ", ".join(shown.name for shown in prediction.maps)


def _caution(prediction: Prediction, card: Card | None) -> list[str]:
    counts = card.data.counts if card else {}
    if "malignant" in prediction.probabilities and counts.get("malignant"):
        share = counts["malignant"] / sum(counts.values())
        return [f"Not this patient's risk: {share:.0%} of its training cases were cancers."]
    if "malignant" in prediction.probabilities or prediction.task in ("malignancy", "severity"):
        return ["A score is not this patient's risk."]
    return [f"Trained on {training_in_words(card)}."] if card else []


def _legend(prediction: Prediction) -> list[str]:
    """A line of HTML for each map, or for each of its classes."""
    entries = []
    for shown in prediction.maps:
        for index, name in enumerate(shown.classes):
            share = np.mean(shown.values[shown.values < len(shown.classes)] == index)
            entries.append((class_colour(index), f"{name}: {share:.0%}"))
        if not shown.classes:
            entries.append((theme.MODEL, shown.name))
    return [f"<span style='color:{c}'>■</span> {html.escape(text)}" for c, text in entries]


def _values(prediction: Prediction) -> list[tuple[str, str]]:
    """Class scores, then features: those that the selector chose first."""
    rows, features = [], prediction.features
    if len(prediction.probabilities) > 2:
        rows = [(f"Score for {name}", f"{p:.2f}") for name, p in prediction.probabilities.items()]
    used = prediction.details.get("selected") or features
    for name in sorted(features, key=lambda name: name not in used):
        title = name if name in used else f"{name} (unused)"
        rows.append((title, f"{round(features[name], 10) + 0:.4g}"))
    return rows
