"""Signing a report together with its readings, and taking that back. Each is one transaction."""

from collections.abc import Collection
from dataclasses import asdict, dataclass, replace

from mammoviewer.domain.reading import Edit, Reading, Role, Summary
from mammoviewer.domain.report import Facts, Report
from mammoviewer.domain.study import StudyReading
from mammoviewer.errors import UserError
from mammoviewer.project.reports import Reports
from mammoviewer.project.store import Project
from mammoviewer.reporting.clear import against_clear
from mammoviewer.reporting.composition import Source, composition_in
from mammoviewer.reporting.decisions import Decision
from mammoviewer.reporting.facts import with_model_results
from mammoviewer.reporting.lesions import state_of


@dataclass(frozen=True)
class Signature:
    """A signed report, with what taking it back needs."""

    reports: Reports
    draft: Report
    report: Report
    before: StudyReading
    after: StudyReading


def sign(
    project: Project, decision: Decision, drawn: Facts, author: str, locked: Collection[int] = ()
) -> Signature:
    """Sign, and mark the study's images as done, and as clear where the report says so.

    `drawn` is the study's `drawn_facts`. The readings of the `locked` images stay as they are.
    """
    study = decision.study
    if all(exams := [record.header.other_exam for record in study.study.images]):
        raise UserError(f"it is not a mammogram: its DICOM header says {exams[0]}")
    reports = Reports(project, study.study.images, study.reader, study.round)
    with project.transaction():
        draft, before = reports.get(), _as_stored(project, study)
        if (
            _stated(draft) != _stated(decision.draft)
            or not drawn.state == state_of(study) == state_of(before)
            or project.studies.of(study.study.images[0]) != study.study
        ):
            raise UserError("the study changed while it was being signed")
        reports.enter(decision.report.entries)
        for record, reading in before:
            summary = _signed_summary(reading, record.header.side, decision.report)
            own = reading.reader.role is Role.PERSON and record.id not in locked
            if own and summary != reading.summary:
                project.readings.apply(reading, Edit("Sign the report", summary=summary))
        after = _as_stored(project, study)
        report = reports.finish(with_model_results(drawn, project, after), author)
    return Signature(reports, draft, report, before, after)


def take_back(signature: Signature) -> None:
    """Restore the draft, and whatever signing changed in the readings and is still so."""
    project = signature.reports.project
    with project.transaction():
        signature.reports.withdraw(signature.report, signature.draft.entries)
        current = _as_stored(project, signature.after)
        for (_, old), (_, signed), (_, reading) in zip(
            signature.before, signature.after, current, strict=True
        ):
            changes = asdict(signed.summary).items() - asdict(old.summary).items()
            standing = dict(changes & asdict(reading.summary).items())
            restored = {name: getattr(old.summary, name) for name in standing}
            restored.pop("saw_model", None)  # It cannot be unseen.
            if restored:
                summary = replace(reading.summary, **restored)
                project.readings.apply(reading, Edit("Take back the signature", summary=summary))


def _signed_summary(reading: Reading, side: str | None, report: Report) -> Summary:
    """Only a composition that the reader set becomes a label that models may be trained on."""
    summary, composition = reading.summary, composition_in(report, side or "")
    source = composition.source if composition else None
    summary = replace(
        summary,
        finished=True,
        assessment=report[f"{side} assessment" if side else "assessment"],
        density=composition.value if composition and source is Source.READER else summary.density,
        saw_model=summary.saw_model or source is Source.MODEL,
    )
    return replace(summary, clear=not (reading.lesions or against_clear(summary, side, report)))


def _as_stored(project: Project, study: StudyReading) -> StudyReading:
    readings = (project.readings.get(x.image_id, x.reader, x.round) for x in study.readings)
    return StudyReading(study.study, tuple(readings))


def _stated(report: Report) -> dict[str, str]:
    return {name: value for name, value in report.entries.items() if value}
