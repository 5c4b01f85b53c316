"""Write a study's BI-RADS report as a PDF."""

import argparse
import sys
from pathlib import Path

from mammoviewer.cli.output_options import add_overwrite, replacing
from mammoviewer.cli.study_options import add_study_options
from mammoviewer.cli.terminal import TerminalProgress
from mammoviewer.errors import UserError
from mammoviewer.output import OutputFile


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--project", type=Path, required=True)
    add_study_options(parser)
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="OUT.pdf")
    add_overwrite(parser)


def run(args: argparse.Namespace) -> None:
    from mammoviewer.exchange.pdf import typeset
    from mammoviewer.project.reports import Reports
    from mammoviewer.project.store import Project, files_of
    from mammoviewer.reporting.facts import gather
    from mammoviewer.reporting.pages import pages_of
    from mammoviewer.reporting.studies import named_study

    output = OutputFile(args.output, replacing(args, None, files_of(args.project)))
    with Project(args.project) as project:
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
        print(pdf.warning, file=sys.stderr)
    print(f"{args.output}: {'finished' if report.finished else 'draft'} report by {report.author}")
