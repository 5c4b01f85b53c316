"""Each page's commands and Python run as written, in order, in a new folder with the demo."""

import importlib
import re
import shlex
import shutil
import subprocess
import sys
from contextlib import chdir
from functools import cache
from pathlib import Path

import pytest

from mammoviewer.__main__ import main
from mammoviewer.cli.parser import Parser, command_modules
from tests.docs.pages import PAGES, ROOT, blocks

DEMO = "mammoviewer demo demo"
RUNNABLE = ("sh", "python")
IGNORED = ("text", "toml", "json", "csv", "yaml", "xml")
# Outside double quotes, these mean something else in cmd.exe or PowerShell than in a POSIX shell.
SHELL_SYNTAX = re.compile(r"[|&;<>()*?$%#'`\\~]")


def code_blocks(page):
    return blocks(page.read_text("utf-8"))


def commands(block):
    return [line for line in block.code.splitlines() if line.strip()]


def opens_the_window(arguments):
    return not arguments or arguments[0] not in command_modules()


def exit_status(arguments):
    try:
        return main(arguments)
    except SystemExit as stop:
        return stop.code


def parse(line):
    _, *arguments = shlex.split(line, comments=True)
    if opens_the_window(arguments):
        assert exit_status(arguments) == 0, line
        # The window would take a mistyped command for a folder.
        assert not arguments or not re.fullmatch("[a-z]+", arguments[0]), line
        return
    parser = Parser(prog=line)
    importlib.import_module(command_modules()[arguments[0]]).configure(parser)
    try:
        parser.parse_args(arguments[1:])
    except SystemExit as stop:
        assert stop.code == 0, line


def run(line, opened):
    program, *arguments = shlex.split(line)
    if program == "python":
        assert arguments[0].endswith(".py"), line
        arguments = [ROOT / word if word.startswith("examples/") else word for word in arguments]
        subprocess.run([sys.executable, *arguments], check=True)
    else:
        assert program == "mammoviewer", line
        assert exit_status(arguments) == 0, line
        assert all(path.exists() for path in opened), line


def follow(page, opened):
    """Do what the page's blocks say, in the current folder."""
    names = {"__name__": "__main__"}
    for block in code_blocks(page):
        if block.file:
            Path(block.file).write_text(block.code, "utf-8")
        elif block.reason is None and block.language == "python":
            exec(compile("\n" * (block.line - 1) + block.code, page, "exec"), names)
        elif block.reason is None and block.language == "sh":
            for line in commands(block):
                run(line, opened)


def pages_that_run():
    return [
        page
        for page in PAGES
        if any(block.language in RUNNABLE and not block.reason for block in code_blocks(page))
    ]


@pytest.fixture(autouse=True)
def opened(monkeypatch):
    """The paths that commands asked the window to open. No window opens."""
    paths = []
    monkeypatch.setattr(
        "mammoviewer.gui.launch.launch", lambda given, project, demo: paths.extend(given) or 0
    )
    return paths


@pytest.fixture(scope="module")
def demo_folder(tmp_path_factory):
    """The folder that a `demo` command writes, drawn once for all pages."""

    @cache
    def write(line):
        folder = tmp_path_factory.mktemp("demo")
        if line != DEMO:
            shutil.copytree(write(DEMO), folder / "demo")
        with chdir(folder):
            run(line, [])
        return folder / "demo"

    return write


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_a_pages_commands_are_well_formed(page):
    for block in code_blocks(page):
        assert block.language in RUNNABLE + IGNORED, f"line {block.line} names no known language"
        if block.language == "python":
            compile(block.code, page, "exec")
        for line in commands(block) if block.language == "sh" else ():
            if line.split()[0] == "mammoviewer":
                parse(line)
            if not block.reason:
                assert not SHELL_SYNTAX.search(re.sub(r'"[^"$%`]*"', "", line)), line


@pytest.mark.slow
@pytest.mark.parametrize("page", pages_that_run(), ids=lambda page: page.stem)
def test_a_page_runs(page, demo_folder, opened, qapp, tmp_path, monkeypatch):
    own = re.search(f"^{DEMO} .*$", page.read_text("utf-8"), re.MULTILINE)
    shutil.copytree(demo_folder(own[0] if own else DEMO), tmp_path / "demo")
    monkeypatch.chdir(tmp_path)
    follow(page, opened)


@pytest.mark.parametrize(
    "line", ["mammoviewer detect a.dcm --no-such-option", "mammoviewer detcet a.dcm"]
)
def test_a_mistyped_command_is_noticed(line):
    with pytest.raises(AssertionError):
        parse(line)


def test_blocks_are_saved_run_or_left_as_they_are_marked(tmp_path, monkeypatch, opened):
    monkeypatch.chdir(tmp_path)
    page = tmp_path / "page.md"
    page.write_text(
        "<!-- file: a.toml -->\n```toml\nx = 1\n```\n"
        "<!-- not run: it takes hours -->\n```python\nraise SystemExit\n```\n"
        "1. A step.\n\n    ```sh\n    mammoviewer info absent.dcm\n    ```\n"
    )
    with pytest.raises(AssertionError, match="absent"):
        follow(page, opened)
    assert (tmp_path / "a.toml").read_text() == "x = 1\n"
