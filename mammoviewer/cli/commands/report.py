"""Write a study's BI-RADS report as a PDF."""

import argparse

from mammoviewer.cli.options import add_output, add_project, add_study_options, output_file
from mammoviewer.cli.terminal import TerminalProgress, print_notes
from mammoviewer.errors import UserError
from mammoviewer.project.reports import Reports
from mammoviewer.project.store import Project, files_of
from mammoviewer.reporting.conclusion import completed
from mammoviewer.reporting.facts import gather
from mammoviewer.reporting.pdf import pdf_of
from mammoviewer.reporting.studies import named_study
from mammoviewer.words import counted


def configure(parser: argparse.ArgumentParser) -> None:
    add_project(parser)
    add_study_options(parser)
    add_output(parser, "OUT.pdf")


def run(args: argparse.Namespace) -> None:
    output = output_file(args, None, files_of(args.project))
    with Project(args.project) as project:
        study, reader = named_study(project, args.study, args.reader)
        if not reader.id:
            raise UserError(f"{project.path}: nobody has read this study")
        reports = Reports(project, study.study.images, reader)
        report, earlier = reports.get(), reports.earlier()
        with TerminalProgress() as progress:
            facts = report.facts or gather(project, study, progress)
        pdf = pdf_of(completed(report, study.study), facts, earlier)
        with output.staged() as scratch:
            scratch.write_bytes(pdf.data)
        if report.finished:
            reports.note_issued()
    if pdf.warning:
        print_notes(pdf.warning)
    state = "finished" if report.finished else "draft"
    further = f", and {counted(len(earlier), 'earlier signed report')}" if earlier else ""
    print(f"{args.output}: {state} report by {report.author}{further}")
