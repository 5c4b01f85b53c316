"""The slider for one detector's cut-off, with what its card says of that setting."""

import math

import numpy as np
from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QSlider

from mammoviewer.domain.finding import Kind
from mammoviewer.gui.state.marks import MarkReview
from mammoviewer.gui.widgets.controls import label
from mammoviewer.models.model_file import Card
from mammoviewer.models.tasks import task_named

_STEPS = 100
_LOOSEST, _STRICTEST = 0.02, 0.9
_PLURALS = {Kind.MASS: "masses", Kind.CALCIFICATION: "calcifications"}


class SensitivitySlider(QSlider):
    """Its owner places `title` and `expected`."""

    def __init__(self, marks: MarkReview) -> None:
        super().__init__(Qt.Orientation.Horizontal)
        self._marks, self._model = marks, ""
        self.setMaximum(_STEPS)
        self.setAccessibleName("Sensitivity")
        self.title, self.expected = label("Sensitivity", wrap=False), label(role="muted")
        self.valueChanged.connect(self._slid)

    def present(self, model: str, card: Card | None) -> None:
        """Without a `model` it is hidden. `card` has the figures, if they are this model's."""
        self._model = model
        for widget in (self, self.title, self.expected):
            widget.setVisible(bool(model))
        if model:
            least, scale = self._marks.cut_off(model), self._scale()
            if scale[self.value()] != least:
                with QSignalBlocker(self):
                    self.setValue(int(np.abs(scale - least).argmin()))
            self.expected.setText(_expectation(card, least, self._marks.default_cut_off(model)))

    def _scale(self) -> np.ndarray:
        """The cut-off at each step. The default is one of them."""
        default = self._marks.default_cut_off(self._model)
        ends = max(_STRICTEST, math.sqrt(default)), min(_LOOSEST, max(default / 2, 0.001))
        scale = np.geomspace(*ends, _STEPS + 1).round(3)
        scale[np.abs(scale - default).argmin()] = default
        return scale

    def _slid(self, value: int) -> None:
        self._marks.set_cut_off(self._model, float(self._scale()[value]))


def sought(card: Card | None) -> str:
    kinds = task_named(card.task).kinds if card else ()
    return _PLURALS.get(kinds[0], "lesions") if len(kinds) == 1 else "lesions"


def _expectation(card: Card | None, least: float, default: float) -> str:
    usual = "the default" if least == default else f"default {default:.2f}"
    words = f"Marks from {least:.2f} ({usual})."
    if card is None or not (curve := card.figures.get("froc")):
        return words
    cuts, false, found = np.array(sorted(curve)).T
    nearest = f"{np.clip(least, cuts[0], cuts[-1]):.2f}"
    setting = "That" if nearest == f"{least:.2f}" else f"The nearest measured, {nearest},"
    whose = "optimistic figures" if card.figures.get("optimistic") else "new patients"
    source = card.figures.get("froc_source", whose)
    images = card.figures.get("froc_images", "test image")
    return (
        f"{words} {setting} found {np.interp(least, cuts, found):.0%} of {sought(card)}, with "
        f"{np.interp(least, cuts, false):.2g} false marks a {images} ({source})."
    )
