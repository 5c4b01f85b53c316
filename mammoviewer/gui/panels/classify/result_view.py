"""One result in words and numbers: score, held-out figure, features and deciding images."""

from typing import Any

import numpy as np
from PySide6.QtCore import QSignalBlocker, QSize, Qt
from PySide6.QtGui import QColor, QIcon, QPixmap
from PySide6.QtWidgets import (
    QHeaderView,
    QSizePolicy,
    QToolButton,
    QTreeWidget,
    QTreeWidgetItem,
    QWidget,
)

from mammoviewer.domain.image import ImageRecord
from mammoviewer.domain.prediction import Prediction
from mammoviewer.gui.application import Application
from mammoviewer.gui.panels.classify.overlay import class_colour
from mammoviewer.gui.panels.classify.results import Results, verdict
from mammoviewer.gui.panels.classify.shelf import Shelf, device_in_words
from mammoviewer.gui.panels.report.result_choice import ResultChoice
from mammoviewer.gui.state.document import Document
from mammoviewer.gui.widgets import theme
from mammoviewer.gui.widgets.controls import button, choice, column, label, row, tooltip
from mammoviewer.gui.widgets.figures import picture
from mammoviewer.imaging.arrays import Values
from mammoviewer.progress import Progress
from mammoviewer.project.predictions import StoredPrediction

_THUMBNAIL = 104


class ResultView(QWidget):
    def __init__(self, bench: Application, shelf: Shelf, results: Results) -> None:
        super().__init__()
        self._bench, self._shelf, self._results = bench, shelf, results
        self._shown: tuple[Document, StoredPrediction] | None = None
        self._state: object = None
        self._deciding_ids = [0, 0]
        self.picker = choice({})
        self.stale = label(role="warning")
        self.score = label()
        self.figure = label()
        self.report = ResultChoice(bench)
        self.notes = label(role="muted")
        self.values = QTreeWidget(columnCount=2)
        self.values.setRootIsDecorated(False)
        self.values.setHeaderHidden(True)
        self.values.header().setStretchLastSection(False)
        self.values.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.values.header().setSectionResizeMode(1, QHeaderView.ResizeMode.ResizeToContents)
        self.values.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Ignored)
        self._deciding_title = label("The two training images that decided", "muted")
        self.deciding = [self._thumbnail_button(index) for index in range(2)]
        self.accept = button("Accept outline", lambda: self._act(results.accept))
        self.accept.setToolTip("Make the dashed outline your finding's. Undo takes it back.")
        self.discard = button("Discard", lambda: self._act(results.discard))
        self.setLayout(
            layout := column(
                label("Result", "heading"),
                self.picker,
                self.stale,
                self.score,
                self.figure,
                self.notes,
                self.report,
                self._deciding_title,
                row(*self.deciding),
                self.values,
                row(self.accept, self.discard),
                None,
            )
        )
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setStretchFactor(self.values, 100)
        self.picker.activated.connect(self._picked)

    def present(self, document: Document | None) -> None:
        stored = self._results.current(document) if document else None
        self.setVisible(stored is not None)
        if document is None or stored is None:
            self._shown = self._state = None
            self.report.offer(None, None, "")
            return
        self._shown, session = (document, stored), self._bench.session
        stale = self._results.staleness(document, stored)
        self.stale.setText(f"{stale}. Classify again for a new score.")
        self.stale.setVisible(bool(stale))
        self.report.offer(document, stored, self._results.in_words(document, stored))
        self.accept.setEnabled(self._results.may_accept(document, stored))
        listed = self._results.listed(document)
        numbers = {f.id: number for number, f in enumerate(document.reading.findings, 1)}
        state = (stored, bool(stale), listed, numbers, session.blind, session.presenting)
        if state != self._state:
            self._state = state
            self._list(listed, stored, numbers)
            self._describe(stored.prediction, bool(stale))
            self._show_deciding(stored.prediction.details.get("deciding", ()))

    def _list(
        self, listed: list[StoredPrediction], current: StoredPrediction, numbers: dict[str, int]
    ) -> None:
        with QSignalBlocker(self.picker):
            self.picker.clear()
            for stored in listed:
                about = (
                    f"Finding {numbers.get(stored.finding_id, '')}" if stored.region else "Image"
                )
                self.picker.addItem(f"{about.strip()}: {stored.prediction.model}", stored.key)
            self.picker.setCurrentIndex(listed.index(current))

    def _describe(self, said: Prediction, stale: bool) -> None:
        from mammoviewer.models.card_text import training_in_words

        colour = theme.MUTED if stale else theme.MODEL
        self.score.setStyleSheet(f"font-size: 13pt; font-weight: 600; color: {colour}")
        self.score.setText(verdict(said))
        self.score.setVisible(bool(verdict(said)))
        self.figure.setText(f"{said.performance}.")
        card = self._shelf.cards.get(said.model)
        notes = list(said.notes)
        if card and card.performance == said.performance:
            notes.append(f"Trained on {training_in_words(card)}.")
        if said.task in ("malignancy", "severity"):
            notes.append("A score is not this patient's risk.")
        self.notes.setText(" ".join([*notes, f"Ran on the {device_in_words(said.device)}."]))
        self.accept.setVisible(bool(said.tracings))
        self._fill_values(said)

    def _fill_values(self, said: Prediction) -> None:
        self.values.clear()

        def add(name: str, value: str, colour: str = "") -> QTreeWidgetItem:
            item = QTreeWidgetItem(self.values, [name, value])
            item.setTextAlignment(1, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
            item.setToolTip(0, tooltip(name))
            if colour:
                item.setData(0, Qt.ItemDataRole.DecorationRole, QColor(colour))
            return item

        for shown in said.maps:
            for index, name in enumerate(shown.classes):
                share = np.mean(shown.values[shown.values < len(shown.classes)] == index)
                add(name, f"{share:.0%}", class_colour(index))
            if not shown.classes:
                add(shown.name, "map", theme.MODEL)
        if len(said.probabilities) > 2:
            for name, probability in said.probabilities.items():
                add(f"Score for {name}", f"{probability:.2f}")
        used = said.details.get("selected") or said.features
        for name in sorted(said.features, key=lambda name: name not in used):
            item = add(name, f"{round(said.features[name], 10) + 0:.4g}")
            if name not in used:
                item.setToolTip(0, tooltip(f"{name}: measured, but not chosen by the selector"))
                for place in (0, 1):
                    item.setForeground(place, QColor(theme.MUTED))
        self.values.setVisible(self.values.topLevelItemCount() > 0)
        rows = self.values.topLevelItemCount()
        self.values.setMaximumHeight(whole := rows * max(self.values.sizeHintForRow(0), 0) + 6)
        self.values.setMinimumHeight(min(whole, 70))

    def _thumbnail_button(self, index: int) -> QToolButton:
        widget = QToolButton()
        widget.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextUnderIcon)
        widget.setIconSize(QSize(_THUMBNAIL, _THUMBNAIL))
        widget.clicked.connect(lambda: self._bench.navigator.open(self._deciding_ids[index]))
        return widget

    def _show_deciding(self, cases: list[dict[str, Any]]) -> None:
        """A blind reader is not shown other images' labels."""
        session = self._bench.session
        cases = [] if session.blind else cases
        for widget in (self._deciding_title, *self.deciding):
            widget.setVisible(bool(cases))
        self._bench.jobs.cancel_owned(self)
        for index, (widget, case) in enumerate(zip(self.deciding, cases, strict=False)):
            record = session.project.images.by_digest(case["digest"])
            self._deciding_ids[index] = record.id if record else 0
            widget.setText(case["label"].replace("&", "&&"))
            # A stored map cannot be checked for lettering without its image.
            greys = [] if session.presenting else case["picture"]
            widget.setIcon(_icon(np.array(greys, np.float32) / np.float32(255)))
            tip = "Its information map. The image itself is not in this project."
            if record:
                tip = "Open it" if session.presenting else f"Open {record.name}"
                self._bench.jobs.start(
                    "Loading a training image",
                    _overview,
                    record,
                    done=lambda values, widget=widget: widget.setIcon(_icon(values)),  # type: ignore[misc]
                    failed=lambda _: None,
                    key=f"deciding/{index}",
                    owner=self,
                    quiet=True,
                )
            widget.setToolTip(tooltip(tip))

    def _picked(self) -> None:
        if self._shown:
            self._results.pick(self._shown[0], self.picker.currentData())

    def _act(self, action: Any) -> None:
        if self._shown:
            action(*self._shown)


def _overview(record: ImageRecord, *, progress: Progress) -> Values:
    image = record.load()
    return image.header.orientation.apply(image.overview * image.text_free_mask)


def _icon(values: Values) -> QIcon:
    if not values.size:
        return theme.icon("image-off-outline")
    keep, smooth = Qt.AspectRatioMode.KeepAspectRatio, Qt.TransformationMode.SmoothTransformation
    shown = picture((values * 255).astype(np.uint8))
    return QIcon(QPixmap.fromImage(shown.scaled(2 * _THUMBNAIL, 2 * _THUMBNAIL, keep, smooth)))
