import re
import sys

import pytest

from mammoviewer.__main__ import main
from mammoviewer.cli import terminal
from mammoviewer.cli.tables import print_table

ROWS = [["name", "note"], ["[bold]a[/bold]", ":smile: \x1b[2J"], ["b", "[/x]"]]


def test_a_piped_table_is_plain(capsys):
    print_table(ROWS)
    lines = ["name            note", "[bold]a[/bold]  :smile:  [2J", "b               [/x]"]
    assert capsys.readouterr().out.splitlines() == lines


def test_a_terminal_takes_no_cell_for_markup(capsys, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    print_table(ROWS)
    shown = capsys.readouterr().out
    assert all(text in shown for text in ("─", "[bold]a[/bold]", ":smile:", "[/x]"))
    assert "\x1b[2J" not in shown


@pytest.mark.parametrize("live", [True, False])
def test_progress_goes_to_stderr(live, capsys, monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys.stderr, "isatty", lambda: live)
    with terminal.TerminalProgress() as progress:
        progress._last -= 60
        progress(0.5, "Reading [/a].csv")
    out, err = capsys.readouterr()
    assert out == "" and "50%" in err and "Reading [/a].csv" in err
    assert ("\x1b" in err) == live


def test_the_help_has_each_commands_summary(capsys):
    with pytest.raises(SystemExit):
        main(["--help"])
    assert re.search(r"\n  import +Add a folder, a truth file", capsys.readouterr().out)
