"""Starts the window or a command, and imports only the one that is asked for."""

import argparse
import gc
import multiprocessing
import sys
from collections.abc import Sequence
from pathlib import Path

from mammoviewer import __version__
from mammoviewer.cli.parser import Parser, command_list, command_modules
from mammoviewer.streams import prepare_streams


def main(arguments: Sequence[str] | None = None) -> int:
    prepare_streams()
    multiprocessing.freeze_support()
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    if arguments and arguments[0] in command_modules():
        from mammoviewer.cli.run import run_command

        return run_command(arguments[0], arguments[1:])

    parser = Parser(
        prog="mammoviewer",
        usage="%(prog)s [PATH ...] [--project FILE] [--demo]\n       %(prog)s COMMAND [--help]",
        description="A workstation for mammograms. Without a command it opens the window.",
        epilog=command_list() if {"-h", "--help"} & set(arguments) else None,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("paths", nargs="*", type=Path, metavar="PATH", help="images or folders")
    parser.add_argument("--project", type=Path, metavar="FILE", help="the project to work in")
    parser.add_argument("--demo", action="store_true", help="open synthetic studies")
    parser.add_argument("--version", action="version", version=f"MammoViewer {__version__}")
    args = parser.parse_intermixed_args(arguments)

    gc.disable()  # Collections slow the imports, and the window then runs its own.
    from mammoviewer.gui.launch import launch

    return launch(args.paths, args.project, args.demo)


if __name__ == "__main__":
    sys.exit(main())
