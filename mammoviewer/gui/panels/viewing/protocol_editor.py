"""The dialog in which reading protocols are edited."""

from itertools import count

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QDialog, QFormLayout, QLineEdit

from mammoviewer.errors import UserError
from mammoviewer.gui.app.steps import ProtocolSteps
from mammoviewer.gui.widgets.controls import (
    button,
    choice,
    column,
    group,
    label,
    plain_list,
    row,
    show_text,
)
from mammoviewer.reading.protocols import (
    USUAL_STEPS,
    ProtocolStep,
    ReadingProtocol,
    Shows,
    shipped_protocols,
    store_protocols,
    typed_views,
)

_SHOWS = {
    Shows.FITTED.value: "The views, fitted to the breast",
    Shows.TILES.value: "The views at 1:1, tile by tile",
    Shows.EXTRAS.value: "Each image that no other step shows",
}
_HELP = (
    "Up to four views from left to right, such as “prior RCC, RCC”. "
    "A step is skipped in a study that lacks its views or its priors."
)


class ProtocolEditor(QDialog):
    """Edits all protocols at once. Saving also makes the one that is shown the one in use."""

    def __init__(self, steps: ProtocolSteps) -> None:
        super().__init__(modal=True)
        self.setWindowTitle("Reading protocols")
        self._owner = steps
        self._protocols = [(each.name, list(each.steps)) for each in steps.protocols]
        self.chooser, self.name = choice({}), QLineEdit(maxLength=40)
        self.steps = plain_list(wrap=False)
        self.step_name, self.views, self.shows = (
            QLineEdit(maxLength=40),
            QLineEdit(),
            choice(_SHOWS),
        )
        self.problem = label(role="warning")
        self.problem.hide()

        top, form = QFormLayout(), QFormLayout()
        copying = button("Copy", self._copy), button("Delete", self._delete)
        top.addRow("Protocol", chooser := row(self.chooser, *copying))
        chooser.setStretch(0, 1)
        top.addRow("Name", self.name)
        form.addRow("Step name", self.step_name)
        form.addRow("Shows", self.shows)
        form.addRow("Views", self.views)
        self._form = group(form)
        moves = column(
            button("Add step", self._add),
            button("Remove step", self._remove),
            button("Move up", lambda: self._move(-1)),
            button("Move down", lambda: self._move(1)),
            None,
        )
        ending = row(
            button("Restore the shipped ones", self._restore),
            None,
            button("Save and use", self._save, primary=True),
            button("Cancel", self.reject),
        )
        explained = self._form, label(_HELP, "muted"), self.problem
        self.setLayout(column(top, row(self.steps, moves), *explained, ending))
        self.resize(560, 560)

        self.chooser.currentIndexChanged.connect(self._show_protocol)
        self.name.textEdited.connect(self._rename)
        self.steps.currentRowChanged.connect(self._show_step)
        for signal in (self.step_name.textEdited, self.views.textEdited, self.shows.activated):
            signal.connect(self._change_step)
        self._list_protocols(steps.protocols.index(steps.protocol))

    @property
    def _own(self) -> list[ProtocolStep]:
        return self._protocols[self.chooser.currentIndex()][1]

    def _list_protocols(self, chosen: int) -> None:
        with QSignalBlocker(self.chooser):
            self.chooser.clear()
            self.chooser.addItems([name for name, _ in self._protocols])
            self.chooser.setCurrentIndex(chosen)
        self._show_protocol()

    def _show_protocol(self) -> None:
        self.name.setText(self.chooser.currentText())
        self._list_steps(0)

    def _list_steps(self, chosen: int) -> None:
        with QSignalBlocker(self.steps):
            self.steps.clear()
            self.steps.addItems([_line(step) for step in self._own])
            self.steps.setCurrentRow(min(chosen, len(self._own) - 1))
        self._show_step()

    def _show_step(self) -> None:
        step = self._own[self.steps.currentRow()]
        self.step_name.setText(step.name)
        self.views.setText(", ".join(step.views))
        self.views.setEnabled(step.shows is not Shows.EXTRAS)
        self.shows.setCurrentIndex(self.shows.findData(step.shows.value))

    def _change_step(self) -> None:
        shows = Shows(self.shows.currentData())
        step = ProtocolStep(self.step_name.text(), typed_views(self.views.text()), shows)
        self._own[self.steps.currentRow()] = step
        self.steps.currentItem().setText(_line(step))
        self.views.setEnabled(shows is not Shows.EXTRAS)

    def _rename(self, name: str) -> None:
        self._protocols[self.chooser.currentIndex()] = name, self._own
        self.chooser.setItemText(self.chooser.currentIndex(), name)

    def _copy(self) -> None:
        taken, names = dict(self._protocols), (f"{self.name.text()[:36]} {n}" for n in count(2))
        self._protocols.append((next(n for n in names if n not in taken), list(self._own)))
        self._list_protocols(len(self._protocols) - 1)
        self.name.setFocus()
        self.name.selectAll()

    def _delete(self) -> None:
        if len(self._protocols) > 1:
            del self._protocols[self.chooser.currentIndex()]
            self._list_protocols(0)

    def _restore(self) -> None:
        """The user's protocols of other names stay."""
        shipped = {each.name: list(each.steps) for each in shipped_protocols()}
        self._protocols = [*shipped.items(), *(p for p in self._protocols if p[0] not in shipped)]
        self._list_protocols(0)

    def _add(self) -> None:
        self._own.insert(
            place := self.steps.currentRow() + 1, ProtocolStep("", USUAL_STEPS["cc"].views)
        )
        self._list_steps(place)
        self.step_name.setFocus()

    def _remove(self) -> None:
        if len(self._own) > 1:
            del self._own[place := self.steps.currentRow()]
            self._list_steps(place)

    def _move(self, by: int) -> None:
        own, place = self._own, self.steps.currentRow()
        if 0 <= place + by < len(own):
            own.insert(place + by, own.pop(place))
            self._list_steps(place + by)

    def _save(self) -> None:
        try:
            stored = store_protocols([ReadingProtocol(n, tuple(s)) for n, s in self._protocols])
        except UserError as error:
            show_text(self.problem, str(error))
            return
        self._owner.use_protocol(stored[self.chooser.currentIndex()].name, stored)
        self.accept()


def _line(step: ProtocolStep) -> str:
    views = "" if step.shows is Shows.EXTRAS else ", ".join(step.views)
    return f"{step.name}:  {views}" if step.name and views else step.name or views
