"""Describing a script's finding, and storing its edits under the window's rules."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

from mammoviewer.api.arguments import one_of
from mammoviewer.domain.finding import Finding, Origin, Pathology
from mammoviewer.domain.image import ImageRecord
from mammoviewer.domain.lexicon import birads
from mammoviewer.domain.outline import Outline
from mammoviewer.domain.prediction import Prediction
from mammoviewer.domain.reading import Edit, Reading
from mammoviewer.domain.scheme import LabelClass, LabelScheme
from mammoviewer.errors import UserError
from mammoviewer.exchange.terms import category
from mammoviewer.project.pack_rules import rules_of
from mammoviewer.project.store import Project
from mammoviewer.reporting.guard import ReportGuard, stored_report

_ORIGINS = (Origin.DRAWN, Origin.THRESHOLD, Origin.MODEL)


def with_origin(finding: Finding, source: object, origin: str) -> Finding:
    """The finding with a record of how its outline was made. `source` is what gave that."""
    if isinstance(source, Prediction):
        return replace(finding, origin=Origin.MODEL, method=source.model, saw_model=True)
    if isinstance(source, Outline) and not origin:
        raise UserError('an Outline does not say who made it; pass the prediction, or origin="..."')
    made = Origin(one_of("origin", origin or Origin.DRAWN, _ORIGINS))
    return replace(finding, origin=made, method="script", saw_model=made is Origin.MODEL)


def in_class(finding: Finding, scheme: LabelScheme, name: str) -> Finding:
    own = scheme.named(name)
    if own is None:
        names = ", ".join(each.name for each in scheme.classes)
        raise UserError(f"kind is {name!r}, but must be one of {names}")
    if not own.is_lesion and finding.pathology is not Pathology.UNKNOWN:
        raise UserError(f"kind is {name!r}, which is anatomy, so it has no pathology")
    return scheme.with_class(finding, own)


def with_descriptors(finding: Finding, descriptors: Mapping[str, str], own: LabelClass) -> Finding:
    """Terms stay as given, but an assessment and the choices of an attribute are checked."""
    lexicon = birads()
    for name, term in descriptors.items():
        name = name.lower() if name.lower() in lexicon.descriptors else name
        if name == "assessment" and term:
            categories = (known.name.lower() for known in lexicon.descriptors[name].terms)
            term = one_of(name, category(term.strip()), categories).upper()
        if term and (attribute := own.attribute(name)) and attribute.terms:
            spellings = {choice.lower(): choice for choice in attribute.terms}
            term = term if term in attribute.terms else spellings[one_of(name, term, spellings)]
        finding = lexicon.described(finding, name, term) if term else finding
    return finding


def store_edit(project: Project, record: ImageRecord, reading: Reading, edit: Edit) -> Edit:
    """Store an edit of findings, and return it in full. Call it in `reading`'s transaction."""
    _require_unlocked(project, record, reading)
    edit = reading.completed(edit)
    if _guard(project).locking_report(record, reading, edit):
        signed = f"{reading.reader.name} has signed this study's report"
        raise UserError(f"{record.path}: {signed}, so its findings are locked")
    project.readings.apply(reading, edit)
    return edit


def store_clear(project: Project, record: ImageRecord, reading: Reading) -> None:
    """Call an image clear. Call it in `reading`'s transaction."""
    why = _guard(project).why_not_clear(record, reading)
    if why or reading.lesions:
        raise UserError(f"{record.path}: cannot be called clear, as {why or 'it has findings'}")
    if not reading.summary.clear:
        _require_unlocked(project, record, reading)
        summary = replace(reading.summary, clear=True)
        project.readings.apply(reading, Edit("Mark clear", summary=summary))


def _require_unlocked(project: Project, record: ImageRecord, reading: Reading) -> None:
    if why := rules_of(project).why_locked(reading):
        raise UserError(f"{record.path}: {why}")


def _guard(project: Project) -> ReportGuard:
    return ReportGuard(partial(stored_report, project))
