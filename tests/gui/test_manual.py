"""Help > Manual, and the menu items and keys that the manual names."""

import os
import re
import sys
from pathlib import Path

import pytest
from PySide6.QtGui import QKeySequence

from mammoviewer import locations
from mammoviewer.gui.app.commands import MENUS
from mammoviewer.gui.app.desktop import QDesktopServices
from mammoviewer.gui.panels.help.palette import Palette
from tests.docs.pages import PAGES, prose

BOLD = re.compile(r"\*\*(.+?)\*\*")
KEY = re.compile(r"`((?:(?:Ctrl|Shift|Alt)\+)+[^`\s]+|F\d\d?)`")
# Keys of a terminal, and those that the user gives to their own classes.
NOT_COMMANDS = re.compile(r"Ctrl\+C|Alt\+\d")


@pytest.fixture
def index(ui, tmp_path, monkeypatch):
    """Where the manual's first page belongs, in an installation with an awkward name."""
    resources = tmp_path / "Zoë's #1 folder"
    (resources / "manual").mkdir(parents=True)
    monkeypatch.setattr(locations, "resources", lambda: resources)
    return resources / "manual" / "index.html"


def test_the_manual_opens_in_the_browser(ui, index, monkeypatch):
    opened = []
    monkeypatch.setattr(QDesktopServices, "openUrl", lambda url: opened.append(url) or True)
    index.touch()
    ui.run("help.manual")
    assert [Path(url.toLocalFile()) for url in opened] == [index] and not ui.messages


def test_the_palette_offers_the_manual_before_the_manual_threshold(ui):
    ui.run("help.palette")
    palette = ui.find(Palette)
    palette.field.setText("manual")
    assert [command.menu for command in palette.table.items] == ["Help", "Preview/Threshold"]


def test_a_missing_manual_or_browser_is_named(ui, index, monkeypatch):
    monkeypatch.setattr(QDesktopServices, "openUrl", lambda url: False)
    ui.run("help.manual")
    assert "The manual is missing" in ui.messages[-1]
    index.touch()
    ui.run("help.manual")
    assert "index.html: no program" in ui.messages[-1]


@pytest.mark.skipif(sys.platform != "linux", reason="xdg-open is Linux's")
def test_the_bundles_browser_gets_the_systems_libraries(ui, index, tmp_path, monkeypatch):
    script, record = tmp_path / "xdg-open", tmp_path / "record"
    script.write_text(f'#!/bin/sh\necho "$1 $LD_LIBRARY_PATH" > "{record}"\n')
    script.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    monkeypatch.setenv("LD_LIBRARY_PATH", "/bundle:/own")
    monkeypatch.setenv("LD_LIBRARY_PATH_ORIG", "/own")
    monkeypatch.setattr(sys, "frozen", True, raising=False)
    index.touch()
    ui.run("help.manual")
    ui.qtbot.waitUntil(lambda: record.exists() and bool(record.read_text()))
    address, libraries = record.read_text().split()
    assert address.endswith("/Zo%C3%AB's%20%231%20folder/manual/index.html") and libraries == "/own"


def named(pattern):
    return {
        (page.name, name)
        for page in PAGES
        for name in pattern.findall(prose(page.read_text("utf-8")))
    }


def test_the_menu_items_that_the_manual_names_exist(ui):
    menus = {command.menu for command in ui.app.commands}
    items = menus | {f"{command.menu}/{command.action.text()}" for command in ui.app.commands}
    paths = {item.rstrip("…") for item in items}
    written = [(page, text) for page, text in named(BOLD) if " > " in text]
    missing = [
        (page, item)
        for page, item in written
        # The page on installing also names menus of the user's system.
        if page != "install.md" or item.split(" > ")[0] in MENUS
        if item.replace(" > ", "/").rstrip("…") not in paths
    ]
    assert written and sorted(missing) == []


def test_the_keys_that_the_manual_names_exist(ui):
    keys = [key for command in ui.app.commands for key in command.action.shortcuts()]
    missing = [
        (page, key)
        for page, key in named(KEY)
        if QKeySequence(key) not in keys and not NOT_COMMANDS.fullmatch(key)
    ]
    assert named(KEY) and sorted(missing) == []
