"""Agree that recipes may run a Python file as it is now, or list the trusted files."""

import argparse
from pathlib import Path

from mammoviewer.api.trusting import trust
from mammoviewer.cli.terminal import printable
from mammoviewer.models.trust import distrust, trusted_files


def configure(parser: argparse.ArgumentParser) -> None:
    either = parser.add_mutually_exclusive_group()
    either.add_argument("file", nargs="?", metavar="FILE.py", help="read it first")
    either.add_argument("--revoke", type=Path, metavar="FILE.py", help="be asked again")


def run(args: argparse.Namespace) -> None:
    if args.revoke:
        distrust(args.revoke)
        lines = [f"No longer trusted: {args.revoke}"]
    elif args.file:
        lines = [f"Trusted until it changes: {path}" for path in trust(args.file)]
    else:
        lines = [f"{digest[:12]}  {path}" for path, digest in sorted(trusted_files().items())]
    for line in lines:
        print(printable(line))
