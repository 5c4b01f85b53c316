"""Write a study's BI-RADS report as a PDF."""

import argparse
from pathlib import Path

from mammoviewer.cli.output_options import add_overwrite, replacing
from mammoviewer.cli.project_options import add_project, project_of
from mammoviewer.cli.study_options import add_study_options
from mammoviewer.cli.terminal import TerminalProgress, print_notes
from mammoviewer.errors import UserError
from mammoviewer.exchange.pdf import typeset
from mammoviewer.output import OutputFile
from mammoviewer.project.reports import Reports
from mammoviewer.project.store import files_of
from mammoviewer.reporting.facts import gather
from mammoviewer.reporting.pages import pages_of
from mammoviewer.reporting.studies import named_study


def configure(parser: argparse.ArgumentParser) -> None:
    add_project(parser)
    add_study_options(parser)
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="OUT.pdf")
    add_overwrite(parser)


def run(args: argparse.Namespace) -> None:
    output = OutputFile(args.output, replacing(args, None, files_of(args.project)))
    with project_of(args) as project:
        study, reader = named_study(project, args.study, args.reader)
        if not reader.id:
            raise UserError(f"{project.path}: nobody has read this study")
        report = Reports(project, [record for record, _ in study], reader).get()
    with TerminalProgress() as progress:
        facts = report.facts or gather(project.path, study, progress)
    pdf = typeset(pages_of(report, facts))
    with output.staged() as scratch:
        scratch.write_bytes(pdf.data)
    if pdf.warning:
        print_notes(pdf.warning)
    print(f"{args.output}: {'finished' if report.finished else 'draft'} report by {report.author}")
