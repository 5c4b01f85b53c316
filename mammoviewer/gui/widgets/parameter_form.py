"""Controls built from a step's declared parameters."""

from collections.abc import Mapping, Sequence
from typing import Any

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import (
    QAbstractSpinBox,
    QCheckBox,
    QComboBox,
    QDoubleSpinBox,
    QFormLayout,
    QLineEdit,
    QSlider,
    QWidget,
)

from mammoviewer.gui.widgets.controls import choice, flush, label, row, tooltip
from mammoviewer.methods.parameters import Parameter, Value

_SLIDER_STEPS = 1000


class NumberSlider(QWidget):
    """A slider with a field for typing."""

    changed = Signal()

    def __init__(self, parameter: Parameter) -> None:
        super().__init__()
        self._whole = isinstance(parameter.default, int)
        self._low = -1e9 if parameter.low is None else parameter.low
        self._high = 1e9 if parameter.high is None else parameter.high
        self._steps = min(int(self._high - self._low), 10**6) if self._whole else _SLIDER_STEPS
        self._value = 0.0
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setRange(0, self._steps)
        self.slider.setSingleStep(max(1, self._steps // 100))
        self.slider.setPageStep(max(1, self._steps // 10))
        self.slider.setAccessibleName(parameter.name)
        self.field = QDoubleSpinBox()
        self.field.setDecimals(0 if self._whole else 5 if 0 < abs(self._low) < 0.001 else 3)
        self.field.setRange(self._low, self._high)
        self.field.setSingleStep(1 if self._whole else min((self._high - self._low) / 100, 1))
        self.field.setButtonSymbols(QAbstractSpinBox.ButtonSymbols.NoButtons)
        self.field.setKeyboardTracking(False)
        self.field.setMaximumWidth(self.fontMetrics().horizontalAdvance("0" * 9))
        self.setLayout(flush(row(self.slider, self.field)))
        self.slider.setVisible(None not in (parameter.low, parameter.high))
        self.slider.valueChanged.connect(self._slid)
        self.field.valueChanged.connect(self._chosen)

    def value(self) -> Value:
        return round(self._value) if self._whole else self._value

    def set_value(self, value: float) -> None:
        self._value = min(max(value, self._low), self._high)
        with QSignalBlocker(self.slider), QSignalBlocker(self.field):
            share = (self._value - self._low) / ((self._high - self._low) or 1)
            self.slider.setValue(round(share * self._steps))
            self.field.setValue(self._value)

    def _slid(self, step: int) -> None:
        self._chosen(self._low + (self._high - self._low) * step / max(self._steps, 1))

    def _chosen(self, value: float) -> None:
        self.set_value(value)
        self.changed.emit()


class ParameterForm(QWidget):
    """A labelled control for each parameter."""

    changed = Signal()
    """The user changed a value."""

    def __init__(self, parameters: Sequence[Parameter] = ()) -> None:
        super().__init__()
        self._form = flush(QFormLayout(self))
        self._form.setVerticalSpacing(3)
        self.controls: dict[str, QWidget] = {}
        self.set_parameters(parameters)

    def set_parameters(self, parameters: Sequence[Parameter]) -> None:
        while self._form.rowCount():
            self._form.removeRow(0)
        self.controls = {parameter.name: self._control(parameter) for parameter in parameters}
        for parameter in parameters:
            name = label(parameter.name.replace("_", " "), wrap=False)
            name.setToolTip(tooltip(parameter.help))
            self.controls[parameter.name].setToolTip(tooltip(parameter.help))
            self._form.addRow(name, self.controls[parameter.name])
        self.set_values({parameter.name: parameter.default for parameter in parameters})

    def values(self) -> dict[str, Any]:
        return {name: _value(control) for name, control in self.controls.items()}

    def set_values(self, values: Mapping[str, Any]) -> None:
        for name, value in values.items():
            control = self.controls[name]
            with QSignalBlocker(control):
                if isinstance(control, NumberSlider):
                    control.set_value(value)
                elif isinstance(control, QCheckBox):
                    control.setChecked(value)
                elif isinstance(control, QComboBox):
                    control.setCurrentIndex(control.findData(value))
                elif isinstance(control, QLineEdit):
                    control.setText(value)

    def _control(self, parameter: Parameter) -> QWidget:
        control: QWidget
        if isinstance(parameter.default, bool):
            control = QCheckBox()
            signal = control.toggled
        elif parameter.choices:
            control = choice({name: name for name in parameter.choices})
            signal = control.currentIndexChanged
        elif isinstance(parameter.default, str):
            control = QLineEdit()
            signal = control.editingFinished
        else:
            control = NumberSlider(parameter)
            signal = control.changed
        signal.connect(self.changed)
        return control


def _value(control: QWidget) -> Value:
    if isinstance(control, QCheckBox):
        return control.isChecked()
    if isinstance(control, QComboBox):
        return control.currentData()
    if isinstance(control, QLineEdit):
        return control.text()
    assert isinstance(control, NumberSlider)
    return control.value()
