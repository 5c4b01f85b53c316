"""The preview's controls."""

from collections.abc import Mapping
from typing import Any

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QCheckBox, QComboBox, QGridLayout, QPushButton, QWidget

from mammoviewer.gui.app.commands import Commands
from mammoviewer.gui.panels.preview.histogram import HistogramView
from mammoviewer.gui.panels.preview.state import LivePreview
from mammoviewer.gui.widgets.controls import button, choice, column, label, row, tooltip
from mammoviewer.gui.widgets.parameter_form import ParameterForm
from mammoviewer.methods.enhance import ENHANCERS
from mammoviewer.methods.segment.thresholds import THRESHOLDS

_SWITCHES = {"largest": "Largest region", "fill": "Fill holes", "median": "Smooth the edge"}


class PreviewPanel(QWidget):
    """The side panel that sets the preview, and shows its histogram."""

    def __init__(self, commands: Commands, preview: LivePreview) -> None:
        super().__init__()
        self._preview = preview
        self.scope = choice({"roi": "Selected finding, if any", "image": "Whole image"})
        self.histogram = HistogramView(preview)
        self.enhancer = choice({"": "None"} | {name: e.title for name, e in ENHANCERS.items()})
        self.auto = QPushButton("Auto")
        self.auto.setCheckable(True)
        self.auto.setToolTip("Finds the settings for each finding anew, by a genetic algorithm")
        self.enhancer_form, self.threshold_form = ParameterForm(), ParameterForm()
        self.threshold = choice({"": "None"} | {name: t.title for name, t in THRESHOLDS.items()})
        self.switches = {name: QCheckBox(title) for name, title in _SWITCHES.items()}
        self.switches["median"].setToolTip("A 3 × 3 median filter")
        self.wipe = QCheckBox("Before and after")
        self.accept = button("Accept outline", preview.accept, primary=True)
        self.accept.setToolTip("Enter accepts the region as an editable outline; Esc rejects it")
        gallery = button("Gallery…", commands["preview.gallery"].trigger)
        options = QGridLayout()
        for index, box in enumerate([*self.switches.values(), self.wipe]):
            options.addWidget(box, *divmod(index, 2))
        chooser = row(self.enhancer, self.auto)
        chooser.setStretch(0, 1)
        self.setLayout(
            column(
                self.scope,
                self.histogram,
                label("Enhancer", "heading"),
                chooser,
                self.enhancer_form,
                label("Threshold", "heading"),
                self.threshold,
                self.threshold_form,
                options,
                row(gallery, self.accept),
                None,
            )
        )
        for widget in (self.auto, self.accept, gallery, self.wipe, *self.switches.values()):
            widget.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.scope.activated.connect(lambda index: preview.use_roi(index == 0))
        self.enhancer.activated.connect(lambda: preview.use_enhancer(self.enhancer.currentData()))
        self.threshold.activated.connect(
            lambda: preview.use_threshold(self.threshold.currentData())
        )
        self.auto.clicked.connect(preview.use_auto)
        self.wipe.clicked.connect(lambda on: preview.use_wipe(0.5 if on else None))
        self.enhancer_form.changed.connect(lambda: preview.use_values(self.enhancer_form.values()))
        self.threshold_form.changed.connect(
            lambda: preview.change(threshold_values=self.threshold_form.values())
        )
        for name, box in self.switches.items():
            box.clicked.connect(lambda on, name=name: preview.change(**{name: on}))
        # Several changes in one turn of the event loop cost one search for parameters.
        self._soon = QTimer(self, singleShot=True, interval=0)
        self._soon.timeout.connect(self._show)
        preview.changed.connect(self._soon.start)
        self._shown: dict[QComboBox, str] = {}
        self._show()

    def _show(self) -> None:
        preview = self._preview
        self.setEnabled(preview.document is not None)
        settings = (
            preview.result.settings if preview.active and preview.result else preview.settings
        )
        self._show_method(self.enhancer, self.enhancer_form, ENHANCERS, settings.enhancer)
        self._show_method(self.threshold, self.threshold_form, THRESHOLDS, settings.threshold)
        self.enhancer_form.set_values(settings.enhancer_values)
        self.threshold_form.set_values(settings.threshold_values)
        self.auto.setChecked(preview.auto and bool(self.enhancer_form.controls))
        self.auto.setEnabled(bool(self.enhancer_form.controls))
        self.wipe.setChecked(preview.wipe is not None)
        self.wipe.setEnabled(preview.active)
        self.accept.setEnabled(bool(settings.threshold))
        for name, switch in self.switches.items():
            switch.setChecked(getattr(settings, name))
            switch.setEnabled(bool(settings.threshold))

    def _show_method(
        self, box: QComboBox, form: ParameterForm, methods: Mapping[str, Any], name: str
    ) -> None:
        if name != self._shown.get(box, ""):
            self._shown[box] = name
            box.setCurrentIndex(box.findData(name))
            box.setToolTip(tooltip(methods[name].formula) if name else "")
            form.set_parameters(methods[name].parameters if name else ())
