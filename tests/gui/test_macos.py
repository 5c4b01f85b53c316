"""The window under what Qt's Cocoa plug-in does, imitated here."""

import subprocess
import sys
from itertools import groupby

import pytest
from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QAction, QKeyEvent, QKeySequence
from PySide6.QtWidgets import QApplication, QDialog, QLabel, QListWidget, QMenuBar

from mammoviewer.gui.app.commands import MENUS
from mammoviewer.imaging.dicom.phantom import phantom_dataset
from mammoviewer.imaging.phantom import draw_phantom


@pytest.fixture
def mac(launch, monkeypatch):
    monkeypatch.setattr(QMenuBar, "isNativeMenuBar", lambda self: True)
    return launch()


def items_in(menu):
    for action in menu.actions():
        yield action
        if submenu := action.menu():
            yield from items_in(submenu)


def test_every_menu_is_whole_and_in_order_before_any_is_shown(ui):
    commands, menus = list(ui.app.commands), ui.window.menus
    assert {c.action for c in commands} <= set(items_in(ui.window.menuBar()))
    for path in {*MENUS, *(command.menu for command in commands)}:
        orders = {}
        for command in commands:
            if command.menu == path:
                orders[command.action] = command.order
            elif command.menu.rpartition("/")[0] == path:
                orders.setdefault(menus[command.menu].menuAction(), command.order)
        wanted = [list(part) for _, part in groupby(orders, lambda a, o=orders: o[a] // 100)]
        parts = groupby(menus[path].actions(), QAction.isSeparator)
        assert wanted and [list(part) for line, part in parts if not line] == wanted, path


def test_a_later_command_is_in_its_menu_at_once_and_follows_the_mode(ui):
    ui.open_phantom()
    action = ui.app.commands.section("File/More", -100)("more", "Settings", print)
    first, line = ui.window.menus["File"].actions()[:2]
    assert first.menu().actions() == [action] and line.isSeparator()
    export = ui.app.commands["file.export"]
    assert export.isEnabled()
    ui.key("F5")
    assert not export.isEnabled() and export in ui.window.menus["File"].actions()


def test_only_quit_and_about_move_to_the_applications_menu(ui):
    items = (a for a in items_in(ui.window.menuBar()) if not a.isSeparator())
    roles = {a.text(): a.menuRole() for a in items if a.text().removeprefix("&") not in MENUS}
    assert {text: role for text, role in roles.items() if role != QAction.NoRole} == {
        "Quit": QAction.QuitRole,
        "About MammoViewer": QAction.AboutRole,
    }


def test_the_notice_stays_in_the_window(mac):
    labels = mac.window.statusBar().findChildren(QLabel)
    assert any(each.isVisible() and "Not a certified" in each.text() for each in labels)


def menu_bar_takes(keys):
    """Cocoa runs a menu's item for a key unless the focused widget accepts this question."""
    key = QKeySequence(keys)[0]
    event = QKeyEvent(QEvent.ShortcutOverride, key.key(), key.keyboardModifiers())
    event.ignore()
    QApplication.sendEvent(QApplication.focusWidget(), event)
    return not event.isAccepted()


def test_the_menu_bar_takes_no_commands_key_from_the_window_or_a_dialog(mac):
    mac.open_phantom()
    ours, systems = ("F7", "N", "Del", "Ctrl+G", "Ctrl+Shift+Z"), ("Ctrl+Q", "Ctrl+H", "Ctrl+M")
    assert tuple(filter(menu_bar_takes, ours + systems)) == systems
    cases = QListWidget(dialog := QDialog())
    mac.window.show_dialog(dialog)
    dialog.activateWindow()
    cases.setFocus()
    mac.qtbot.waitUntil(cases.hasFocus)
    assert tuple(filter(menu_bar_takes, ours + systems)) == systems


def test_keys_and_hints_are_a_macs(launch, monkeypatch):
    launch().window.close()  # Imports every panel for the real system.
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", "darwin")
        ui = launch()
    assert "Cmd+click" in ui.window.hint.text() and "Ctrl" not in ui.window.hint.text()
    taken = ("F11", "Ctrl+H", "Ctrl+Alt+H", "Ctrl+M", "Ctrl+Space", "Ctrl+Tab", "Ctrl+`", "Ins")
    keys = {key for command in ui.app.commands for key in command.action.shortcuts()}
    assert keys.isdisjoint(map(QKeySequence, taken))
    assert QKeySequence(Qt.Key_Backspace) in ui.app.commands["edit.delete"].shortcuts()


FINDER = """
import sys
from PySide6.QtCore import QTimer
from PySide6.QtGui import QFileOpenEvent
from PySide6.QtWidgets import QDialog
from mammoviewer.gui import launch
from mammoviewer.gui.app.opener import Opener

first, *later = sys.argv[1:]

def drop(*files):
    qt = launch.DesktopApplication.instance()
    for file in files:
        qt.postEvent(qt, QFileOpenEvent(file))

def apply(qt, real=launch.theme.apply):
    real(qt)
    drop(first)

def open_(self, paths, real=Opener.open):
    print(*(path.name for path in paths))
    real(self, paths)

def start(*arguments, real=launch.start):
    app = real(*arguments)
    dialog = QDialog(app.window, modal=True)
    dialog.show()
    drop(*later)
    QTimer.singleShot(500, lambda: (print("answered"), dialog.close()))
    def check():
        if app.session.project.images.count() == 3 and not app.jobs.active:
            app.window.close()
    timer = QTimer(app, interval=50)
    timer.timeout.connect(check)
    timer.start()
    return app

launch.theme.apply, launch.start, Opener.open = apply, start, open_
sys.exit(launch.launch([], None, False))
"""


def test_files_dropped_on_the_icon_open_at_launch_and_later_together(tmp_path):
    files = [tmp_path / f"{name}.dcm" for name in "abc"]
    image = draw_phantom().image
    for file in files:
        phantom_dataset(image, patient=file.stem).save_as(file, enforce_file_format=True)
    result = subprocess.run(
        [sys.executable, "-c", FINDER, *files], capture_output=True, text=True, timeout=200
    )
    assert result.stdout.splitlines() == ["a.dcm", "answered", "b.dcm c.dcm"], result.stderr
    assert result.returncode == 0
