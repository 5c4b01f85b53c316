"""What the actions of the `pacs` command do."""

import getpass
import json
import os
import sys
from argparse import Namespace
from collections.abc import Callable
from dataclasses import asdict, replace
from pathlib import Path

from mammoviewer.cli.options import call
from mammoviewer.cli.terminal import TerminalProgress, print_notes, printable
from mammoviewer.errors import UserError
from mammoviewer.exchange.pacs import client
from mammoviewer.exchange.pacs import transfer as pacs
from mammoviewer.exchange.pacs.servers import (
    PASSWORD_VARIABLE,
    Server,
    load_servers,
    save_servers,
    server_named,
)
from mammoviewer.exchange.pacs.studies import Found, Outgoing, StudyQuery
from mammoviewer.imaging.read import files_under
from mammoviewer.progress import Progress
from mammoviewer.project.reports import Reports
from mammoviewer.project.store import Project
from mammoviewer.reporting.studies import named_study
from mammoviewer.words import counted


def _list(args: Namespace) -> None:
    for server in load_servers().values():
        print(server.destination)


def _add(args: Namespace) -> None:
    server = call(Server, args, name=args.server)
    save_servers(load_servers() | {server.name: server})
    print(server.destination)


def _remove(args: Namespace) -> None:
    servers = load_servers()
    del servers[server_named(args.server).name]
    save_servers(servers)


def _echo(args: Namespace) -> None:
    server = _server(args)
    client.echo(server)
    print(f"{server.destination} answers")


def _find(args: Namespace) -> None:
    found = _search(_server(args), args)
    if args.json:
        print(json.dumps([asdict(study) for study in found.studies]))
    else:
        for s in found.studies:
            _print(s.date, s.patient_name, s.patient_id, s.accession, s.modalities, s.uid)
    print_notes(found.message)


def _retrieve(args: Namespace) -> None:
    server = _server(args)
    found = _search(server, args)
    if not (found.studies and found.complete):
        raise UserError(f"{server.name}: {found.message}")
    if len(found.studies) > 1 and not args.all:
        raise UserError(
            f"{server.name}: {len(found.studies)} studies match; narrow it, or add --all"
        )
    project = args.project.absolute()
    retrieval = pacs.Retrieval(server, found.studies, project)
    _bring(retrieval, retrieval.run_and_find_priors)
    if problem := printable(retrieval.priors_problem):
        if args.priors:
            raise UserError(problem)
        print_notes(problem)
    elif retrieval.priors and args.priors:
        priors = pacs.Retrieval(server, retrieval.priors, project)
        _bring(priors, priors.run)
    elif retrieval.priors:
        titles = (printable(prior.title) for prior in retrieval.priors)
        print_notes(f"{retrieval.offer} Add --priors to retrieve:", *titles)


def _bring(retrieval: pacs.Retrieval, run: Callable[[Progress], None]) -> None:
    try:
        with TerminalProgress() as progress:
            run(progress)
    except KeyboardInterrupt:
        print_notes(printable(retrieval.words()))
        raise
    finally:
        for study, retrieved in retrieval.arrived.items():
            print_notes(*retrieved.problems)
            _print(f"{study.uid}: {retrieved.message}")
    if not retrieval.complete:
        raise UserError(printable(retrieval.words()))


def _send(args: Namespace) -> None:
    if bool(args.files) == bool(args.project):
        raise UserError("pacs send needs either files or --project")
    server = _server(args)
    with pacs.sending_folder() as folder:
        files = _of_project(args, Path(folder)) if args.project else _of_paths(args.files)
        if not files:
            raise UserError(f"{args.project or args.files[0]}: there is nothing to send")
        print(f"To {server.destination}:")
        for file in files:
            _print("", file.patient, file.date, file.kind, file.description)
        if not (args.yes or _agreed(f"Send {counted(len(files), 'file')}? [y/N] ")):
            raise UserError(f"{server.name}: nothing was sent; agree to it, or add --yes")
        confirmed: list[Outgoing] = []
        try:
            with TerminalProgress() as progress:
                client.send(server, files, progress, confirmed)
        except KeyboardInterrupt:
            print_notes(printable(client.progress_words(files, confirmed)))
            raise
        except UserError as error:
            raise UserError(printable(str(error))) from error
    print(f"Sent {counted(len(files), 'file')}")


def _of_paths(paths: list[Path]) -> list[Outgoing]:
    """The files to send. A folder's other files, such as a data sheet, are left out."""
    files = []
    for path in files_under(paths):
        try:
            files.append(Outgoing.of_file(path))
        except UserError as error:
            if path in paths:
                raise
            print_notes(f"{error}; left out")
    return files


def _of_project(args: Namespace, folder: Path) -> list[Outgoing]:
    with Project(args.project) as project:
        study, reader = named_study(project, args.study, args.reader)
        reports = Reports(project, study.study.images, reader)
        report, data = reports.get(), None
        if report.facts and "report" in args.include:
            # Only a report needs Qt, which a server may lack the libraries for.
            from mammoviewer.reporting.pdf import pdf_of

            pdf = pdf_of(report, report.facts, reports.earlier())
            data = pdf.data
            reports.note_issued()
            if pdf.warning:
                print_notes(pdf.warning)
        with TerminalProgress() as progress:
            return pacs.prepare(project, study, args.include, data, folder, progress)


def _server(args: Namespace) -> Server:
    server = server_named(args.server)
    if not server.needs_password:
        return server
    password = os.environ.get(PASSWORD_VARIABLE)
    if password is None and not sys.stdin.isatty():
        raise UserError(f"{server.name}: needs a password; put it in {PASSWORD_VARIABLE}")
    return replace(server, password=password or getpass.getpass(f"{server.password_prompt}: "))


def _search(server: Server, args: Namespace) -> Found:
    with TerminalProgress() as progress:
        return client.find(server, call(StudyQuery, args), progress)


def _agreed(question: str) -> bool:
    try:
        return sys.stdin.isatty() and input(question).strip().lower() in ("y", "yes")
    except EOFError:  # Windows calls NUL a terminal.
        return False


def _print(*cells: str) -> None:
    print("\t".join(map(printable, cells)))


ACTIONS = {
    "list": _list,
    "add": _add,
    "remove": _remove,
    "echo": _echo,
    "find": _find,
    "retrieve": _retrieve,
    "send": _send,
}
