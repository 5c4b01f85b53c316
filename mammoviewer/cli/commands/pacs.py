"""Search a PACS, retrieve studies from it and send to it."""

import argparse
import datetime
import re
from pathlib import Path

from mammoviewer.cli.options import add_json, add_project, add_study_options
from mammoviewer.cli.pacs_actions import ACTIONS
from mammoviewer.exchange.pacs.transfer import CONTENTS


def configure(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", required=True)

    def action(name: str, summary: str) -> argparse.ArgumentParser:
        own = actions.add_parser(name, help=summary, description=summary)
        own.add_argument("server", help="the name that you give the server")
        return own

    actions.add_parser("list", help="list the servers")
    _configure_add(action("add", "set up a server, or change one"))
    action("remove", "forget a server")
    action("echo", "test the connection")
    find = action("find", "search for studies")
    _configure_query(find)
    add_json(find)
    retrieve = action("retrieve", "bring the study that matches into a project")
    _configure_query(retrieve)
    add_project(retrieve)
    retrieve.add_argument("--all", action="store_true", help="every study that matches")
    retrieve.add_argument(
        "--priors", action="store_true", help="also the patient's earlier mammography studies"
    )
    send = action("send", "send DICOM files, or what a project says of a study")
    send.add_argument("files", type=Path, nargs="*", metavar="PATH", help="files or folders")
    send.add_argument("--project", type=Path)
    add_study_options(send)
    send.add_argument(
        "--include",
        nargs="+",
        choices=CONTENTS,
        default=["sr", "gsps", "seg", "report"],
        help="what to send of the study (default: sr gsps seg report)",
    )
    send.add_argument("--yes", action="store_true", help="send without asking")


def _configure_add(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("address", help="host:port for DIMSE, or the URL of a DICOMweb service")
    parser.add_argument("--ae-title", help="DIMSE: the server's")
    parser.add_argument("--own-ae-title", help="DIMSE: ours")
    parser.add_argument("--tls", action="store_true", help="DIMSE: use TLS")
    parser.add_argument("--move-port", type=int, help="DIMSE: use C-MOVE, to this port")
    parser.add_argument("--user", help="DICOMweb: log in as this user")
    parser.add_argument("--token", action="store_true", help="DICOMweb: use a bearer token")
    for option, summary in (
        ("--ca-file", "the authority to trust, in place of the system's"),
        ("--certificate", "our own certificate"),
        ("--key", "its key, if that is a file of its own"),
    ):
        parser.add_argument(option, type=_file, metavar="PEM", help=summary)
    parser.add_argument("--timeout", type=float, help="seconds of silence")


def _configure_query(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--name", help="the start of `Family` or `Family, Given`")
    parser.add_argument("--patient-id")
    parser.add_argument("--accession")
    parser.add_argument("--since", type=_date, metavar="YYYY-MM-DD")
    parser.add_argument("--until", type=_date, metavar="YYYY-MM-DD")
    parser.add_argument("--modality", help="such as MG")
    parser.add_argument("--study-uid")


def _file(text: str) -> str:
    if text and not Path(text).is_file():
        raise argparse.ArgumentTypeError(f"{text}: is not a file")
    return text and str(Path(text).absolute())


def _date(text: str) -> datetime.date:
    try:
        return datetime.date.fromisoformat(re.sub("[./]", "-", text))
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text} is not a date such as 2026-03-12") from None


def run(args: argparse.Namespace) -> None:
    ACTIONS[args.action](args)
