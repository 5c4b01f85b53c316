"""No text is cut off on a screen of 1366 x 768, in any workspace, panel or dialog."""

import pytest
from PySide6.QtCore import QPoint, QRect, Qt
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractScrollArea,
    QComboBox,
    QDialog,
    QHeaderView,
    QLabel,
    QLineEdit,
    QMessageBox,
    QStyle,
    QStyleOptionComboBox,
    QTabBar,
    QToolButton,
    QWidget,
)

from mammoviewer.gui.app.workspaces import WORKSPACES
from mammoviewer.gui.panels.cases.study_list import StudyList
from mammoviewer.gui.panels.models.study_section import StudySection
from mammoviewer.gui.widgets.controls import choice, label, row
from tests.gui.models_panel import no_device_search  # noqa: F401
from tests.gui.study_results import StandIn
from tests.gui.test_visibility import decline_questions, each_tab, make_project, settle

WIDTH, HEIGHT = 1366, 740
"""What the screen leaves beside a title bar."""


def lacks_room(widget):
    """The text for which a widget is too small, if any."""
    advance, width = widget.fontMetrics().horizontalAdvance, widget.width()
    if isinstance(widget, QLabel):
        if widget.wordWrap():
            short = widget.heightForWidth(width) > widget.height()
            return widget.text() * (short or widget.minimumSizeHint().width() > width)
        return widget.text() * (widget.sizeHint().width() > width)
    if isinstance(widget, QToolButton):
        if widget.objectName() == "qt_toolbar_ext_button":
            return "more than the toolbar holds"
        worded = widget.icon().isNull() or widget.toolButtonStyle() != Qt.ToolButtonIconOnly
        return widget.text() * (worded and advance(widget.text()) > width - 4)
    if isinstance(widget, QAbstractButton):
        return widget.text() * (widget.sizeHint().width() > width + 4)
    if isinstance(widget, QComboBox):
        widget.initStyleOption(option := QStyleOptionComboBox())
        field = widget.style().subControlRect(
            QStyle.CC_ComboBox, option, QStyle.SC_ComboBoxEditField, widget
        )
        texts = [widget.placeholderText(), *map(widget.itemText, range(widget.count()))]
        if type(widget).paintEvent is not QComboBox.paintEvent:  # It wraps what is chosen.
            chosen = widget.fontMetrics().boundingRect(field, Qt.TextWordWrap, widget.currentText())
            if chosen.height() > widget.height():
                return widget.currentText()
            texts = [word for text in texts for word in text.split()]
        return " / ".join(text for text in texts if advance(text) > field.width() - 2)
    if isinstance(widget, QLineEdit):
        return widget.placeholderText() * (advance(widget.placeholderText()) > width - 8)
    if isinstance(widget, QTabBar):
        return " / ".join(map(widget.tabText, range(widget.count()))) * (
            widget.sizeHint().width() > width
        )
    if isinstance(widget, QHeaderView) and widget.orientation() == Qt.Horizontal:
        titles = {i: widget.model().headerData(i, Qt.Horizontal) for i in range(widget.count())}
        return " / ".join(
            title
            for i, title in titles.items()
            if title and 0 < widget.sectionSize(i) < advance(title) + 12
        )
    return ""


def sticks_out(widget):
    """Whether a parent cuts it off. Only upwards and downwards may it be scrolled out of view."""
    parent = widget
    while not parent.isWindow():
        parent = parent.parentWidget()
        place = QRect(widget.mapTo(parent, QPoint()), widget.size())
        if place.left() < 0 or place.right() > parent.width():
            return True
        if isinstance(parent.parentWidget(), QAbstractScrollArea):
            return False
        if place.top() < 0 or place.bottom() > parent.height():
            return True
    return False


def clipped(top):
    found = set()
    if top.width() > WIDTH or top.height() > HEIGHT:
        found.add(f"is {top.width()} x {top.height()}")
    for widget in top.findChildren(QWidget):
        if widget.isVisible() and widget.window() is top:
            words = widget.property("text") or widget.property("currentText")
            if text := lacks_room(widget) or (words and sticks_out(widget) and words):
                found.add(f"{type(widget).__name__}: {text}")
    return found


def test_the_search_finds_what_is_clipped(qtbot):
    top, long = QWidget(), "A line that is far too long for it"
    qtbot.addWidget(top)
    top.setLayout(row(label("Fits"), cut := label(long, wrap=False), plain := QComboBox()))
    plain.addItem(long)
    plain.setFixedWidth(60)
    top.layout().addWidget(wrapping := choice({"a": long}))
    cut.setFixedWidth(40)
    wrapping.setFixedWidth(100)
    top.show()
    qtbot.waitUntil(lambda: top.height() > wrapping.height() > 2 * plain.fontMetrics().height())
    assert clipped(top) == {f"QLabel: {long}", f"QComboBox: {long}"}
    top.close()


@pytest.mark.slow
def test_no_text_is_clipped(launch, tmp_path, monkeypatch):
    decline_questions(monkeypatch)
    monkeypatch.setattr(QMessageBox, "exec", lambda _: False)
    found = {}

    def look(place, top):
        for _ in each_tab(top):
            settle(ui)
            found.update({text: place for text in clipped(top) if text not in found})

    ui = launch()
    ui.window.resize(WIDTH, HEIGHT)
    look("the welcome page", ui.window)
    me = ui.session.reader
    ui.window.close()
    ui = launch(make_project(tmp_path, me))
    ui.window.resize(WIDTH, HEIGHT)
    ui.app.navigator.open(1)
    ui.settle()
    ui.run("edit.next")
    for name, workspace in WORKSPACES.items():
        ui.run(f"workspace.{name}")
        look(name, ui.window)
        for panel in workspace.panels:
            ui.panel(panel)
            look(f"{name}, {panel}", ui.window)
    StandIn(ui.app.jobs)
    ui.panel("models")
    ui.key("F12")
    settle(ui)
    look("the study's result", ui.window)
    assert ui.find(StudySection).table.isVisible()
    ui.key("F10")
    settle(ui)
    assert not lacks_room(ui.find(StudyList).horizontalHeader())
    ui.key("F10")
    for command in ui.app.commands:
        if command.name.startswith(("tool.", "enhancer.", "threshold.")):
            ui.panel("preview")
            command.action.trigger()
            look(command.name, ui.window)
        elif command.action.text().endswith("…") and command.action.isEnabled():
            command.action.trigger()
            settle(ui)
            for dialog in [d for d in ui.window.findChildren(QDialog) if d.isVisible()]:
                look(command.name, dialog)
                dialog.close()
    assert not found, "\n".join(f"{place}: {text}" for text, place in found.items())
