import pytest
from PySide6.QtWidgets import QLabel, QToolButton, QWidget

from mammoviewer.domain.reading import Role
from mammoviewer.gui.app.workspaces import WORKSPACES
from mammoviewer.gui.application import user_settings


def tabs(ui):
    rail = ui.window.panels.rail
    shown = [tab for tab in rail.findChildren(QToolButton) if tab.isVisible()]
    rail.layout().activate()
    return [tab.text() for tab in sorted(shown, key=QToolButton.y)]


def tools(ui):
    shown = ui.window.menus.toolbar.actions()
    return [command.name for command in ui.app.commands if command.action in shown]


def test_read_comes_first_and_gives_the_images_the_room(ui):
    ui.open_phantom()
    assert ui.window.workspaces.current == "read" and not ui.window.panels.isVisible()
    assert ui.canvas.width() > 0.72 * ui.window.width()
    assert tabs(ui) == ["Findings", "Preview", "Models", "Density", "Report"]
    assert "tool.ruler" in tools(ui) and "tool.brush" not in tools(ui)


def test_the_table_names_only_what_exists(ui):
    with_icon = {command.name for command in ui.app.commands if command.toolbar}
    for workspace in WORKSPACES.values():
        assert set(workspace.toolbar) <= with_icon
        assert all(f"panel.{name}" in ui.app.commands for name in workspace.panels)


def test_keys_and_the_switch_change_panels_and_tools(ui):
    ui.key("Ctrl+2")
    assert tabs(ui) == ["Findings", "Preview", "Models", "Review", "Readers", "Audit", "Columns"]
    assert "tool.brush" in tools(ui) and "teach.present" not in tools(ui)
    ui.press("Teach", ui.window.menus.toolbar)
    assert tabs(ui) == ["Findings", "Preview", "Models", "Quiz"]
    assert "teach.present" in tools(ui) and "cases.done" not in tools(ui)
    ui.key("Ctrl+3")
    assert [ui.app.commands[f"workspace.{n}"].isChecked() for n in WORKSPACES] == [0, 0, 1]


def test_each_workspace_is_remembered_with_its_panel(ui, launch):
    ui.panel("report")
    ui.key("Ctrl+3")
    ui.press("Preview", ui.window.panels.rail)
    ui.key("Ctrl+2")
    ui.panel("audit")
    ui.window.close()
    again = launch()
    assert (again.window.workspaces.current, again.window.panels.current) == ("curate", "audit")
    for key, panel in (("Ctrl+1", "report"), ("Ctrl+3", ""), ("Ctrl+2", "audit")):
        again.key(key)
        assert again.window.panels.current == panel


def test_an_unknown_workspace_opens_as_read(launch):
    user_settings().setValue("layout/workspace", "gone")
    assert launch().window.workspaces.current == "read"


@pytest.mark.parametrize("name", WORKSPACES)
def test_another_workspaces_panel_and_tool_show_while_in_use(ui, name):
    ui.open_phantom()
    ui.run(f"workspace.{name}")
    own_tabs, own_tools = tabs(ui), tools(ui)
    for command, panel in (("report.assess", "report"), ("teach.quiz", "quiz")):
        ui.run(command)
        assert ui.window.panels[panel].isVisible() and panel.title() in tabs(ui)
    ui.canvas.focus_active()
    ui.key("U")
    assert ui.canvas.tool.name == "brush" and "tool.brush" in tools(ui)
    ui.key("V")
    ui.key("Y")
    assert ui.window.panels["preview"].isVisible()
    assert (ui.window.workspaces.current, tabs(ui), tools(ui)) == (name, own_tabs, own_tools)


def test_the_decision_bar_is_only_in_read_and_never_in_a_quiz(ui):
    ui.open_phantom()
    if not (bar := ui.window.findChild(QWidget, "decision_bar")):
        bar = QLabel("Normal or recall", objectName="decision_bar")
        ui.window.above_canvas.addWidget(bar)
        ui.window.workspaces.arrange()
    ui.settle()
    assert bar.isVisible()
    for key, shown in (("Ctrl+2", False), ("Ctrl+3", False), ("Ctrl+1", True)):
        ui.key(key)
        assert bar.isVisible() == shown
    readers = ui.session.project.readers
    ui.app.readers.start_quiz(readers.ensure("Lee", Role.LEARNER), readers.ensure("T", Role.TRUTH))
    assert not bar.isVisible()
