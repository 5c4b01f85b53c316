"""A study's result as a Mammography CAD SR (PS3.16 TID 4000)."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

from pydicom import uid
from pydicom.dataset import Dataset
from pydicom.sr.codedict import codes
from pydicom.sr.coding import Code

from mammoviewer.domain import study_result
from mammoviewer.domain.image import ImageRecord
from mammoviewer.domain.lexicon import birads
from mammoviewer.domain.model_stamp import ModelStamp
from mammoviewer.domain.prediction import Mark, Prediction
from mammoviewer.domain.study_result import (
    CALCIFICATIONS,
    DENSITY,
    MASSES,
    BreastResult,
    StudyResult,
)
from mammoviewer.exchange.dicom import cad_items as sr
from mammoviewer.exchange.dicom.cad_items import CONTAINS, DCM, INFERRED, MODIFIER, PROPERTY
from mammoviewer.exchange.dicom.codes import local_code, local_scheme, term_code
from mammoviewer.exchange.dicom.document import new_document
from mammoviewer.exchange.dicom.source import SourceImage, UnfitImage
from mammoviewer.imaging.errors import ImageError
from mammoviewer.imaging.standing import may_stand, why_not_searched
from mammoviewer.project.predictions import StoredPrediction

_DETECTIONS = {MASSES: sr.MASS, CALCIFICATIONS: sr.CLUSTER, DENSITY: sr.COMPOSITION}
_BREASTS = {"R": "Right breast", "L": "Left breast", "": "Images with no side"}
_OVERALL_ANALYSIS = Code("111234", "DCM", "Overall Impression/Recommendation Analysis")
_CAUTION = "For research and teaching; not a medical device. No marks does not mean normal."


@dataclass(frozen=True)
class _View:
    """An image of the report, with the study's result and those of its parts that it holds."""

    source: SourceImage
    whole: Prediction
    parts: dict[str, Prediction]
    failed: bool
    """It is a standard view, and some part could not search it."""


def write_cad_reports(
    images: Sequence[ImageRecord], results: Sequence[StoredPrediction]
) -> Iterator[Dataset]:
    """One report for a study, or one for each DICOM study that a table has joined into it.

    Raises UnfitImage if the study has no result that still holds, or no DICOM mammogram.
    """
    held: dict[int, dict[str, Prediction]] = defaultdict(dict)
    for stored in results:
        held[stored.image_id][stored.prediction.model] = stored.prediction
    for record in images:
        if study_result.MODEL not in held[record.id]:
            raise UnfitImage(record, "has no result for its study; `assess` makes one")
        if ModelStamp.of(held[record.id][study_result.MODEL]).view != record.header.label:
            raise UnfitImage(record, "is of a study whose sides or views have changed; `assess` it")
    reports: dict[tuple[str, str], list[_View]] = defaultdict(list)
    unfit = UnfitImage(images[0], "cannot be opened")
    for record in images:
        try:
            if record.header.other_exam:
                raise UnfitImage(record, "is not a mammogram")
            with suppress(ImageError):  # The result's own words say that it was not searched.
                view = _view(record, images, held[record.id])
                own = view.source.dataset
                reports[own.StudyInstanceUID, own.PatientID].append(view)
        except UnfitImage as error:
            unfit = error
    if not reports:
        raise unfit
    for views in reports.values():
        yield _report(views, complete=len(views) == len(images))


def _view(record: ImageRecord, study: Sequence[ImageRecord], held: dict[str, Prediction]) -> _View:
    if not record.digest:
        raise ImageError(f"{record.path}: cannot be opened")
    header, whole = record.header, held[study_result.MODEL]
    tried = not why_not_searched(header, (each.header for each in study))
    standard = may_stand(header) and not (header.for_processing or header.other_exam)
    parts = {name: held[name] for name in _DETECTIONS if tried and name in held}
    failed = tried and standard and bool(_result(whole).not_searched)
    return _View(SourceImage(record.parts[0]), whole, parts, failed)


def _report(views: Sequence[_View], *, complete: bool) -> Dataset:
    document = new_document(views[0].source, uid.MammographyCADSRStorage, "SR", 9006, "CAD result")
    document.CompletionFlag, document.VerificationFlag = "COMPLETE", "UNVERIFIED"
    document.ReferencedPerformedProcedureStepSequence = []
    document.PerformedProcedureCodeSequence = []
    document.CurrentRequestedProcedureEvidenceSequence = [_evidence(views)]
    document.CodingSchemeIdentificationSequence = [local_scheme()]
    template = Dataset()
    template.MappingResource, template.TemplateIdentifier = "DCMR", "4000"
    document.ContentTemplateSequence = [template]
    english = Code("en", "RFC5646", "English")
    root = sr.container(
        "",
        DCM.MammographyCADReport,
        sr.coded(MODIFIER, DCM.LanguageOfContentItemAndDescendants, english),
        sr.container(CONTAINS, DCM.ImageLibrary, *(sr.library_entry(v.source) for v in views)),
        _findings_summary(views, complete=complete),
        _detections(views),
        _analyses(views),
    )
    del root.RelationshipType
    document.update(root)
    return document


def _evidence(views: Sequence[_View]) -> Dataset:
    by_series = defaultdict(list)
    for view in views:
        by_series[view.source.dataset.SeriesInstanceUID].append(sr.reference(view.source.dataset))
    study = Dataset()
    study.StudyInstanceUID = views[0].source.dataset.StudyInstanceUID
    study.ReferencedSeriesSequence = []
    for series_uid, references in by_series.items():
        series = Dataset()
        series.SeriesInstanceUID, series.ReferencedSOPSequence = series_uid, references
        study.ReferencedSeriesSequence.append(series)
    return study


def _findings_summary(views: Sequence[_View], *, complete: bool) -> Dataset:
    """TID 4001. Its words name each breast's values, for a viewer that shows only text."""
    whole, result = views[0].whole, _result(views[0].whole)
    sides = {view.source.header.side or "" for view in views}
    breasts = [breast for breast in result.breasts if breast.side in sides]
    impressions = [*_lesions(views), *_compositions(views, breasts)]
    if not any(view.parts for view in views):
        status = DCM.NoAlgorithmsSucceededWithoutFindings
    elif complete and not any(view.failed for view in views):
        both = DCM.AllAlgorithmsSucceededWithoutFindings, DCM.AllAlgorithmsSucceededWithFindings
        status = both[bool(impressions)]
    else:
        both = (
            DCM.NotAllAlgorithmsSucceededWithoutFindings,
            DCM.NotAllAlgorithmsSucceededWithFindings,
        )
        status = both[bool(impressions)]
    lines = [*map(_in_words, result.breasts), f"Suspicion: {result.calibration}", _CAUTION]
    return sr.coded(
        CONTAINS,
        DCM.CADProcessingAndFindingsSummary,
        status,
        sr.words(PROPERTY, DCM.ImpressionDescription, "\n".join(lines)),
        *sr.algorithm(PROPERTY, whole),
        *(
            _calculated(PROPERTY, local_code("Suspicion"), breast.suspicion, sr.NO_UNIT, breast)
            for breast in breasts
            if breast.side and breast.suspicion is not None
        ),
        *impressions,
    )


def _lesions(views: Sequence[_View]) -> Iterator[Dataset]:
    """An impression for each shown mark, or for each pair whose marks are both shown."""
    for name in (MASSES, CALCIFICATIONS):
        lesions: dict[object, list[tuple[Mark, int]]] = defaultdict(list)
        for position, view in enumerate(views, 1):
            part = view.parts.get(name)
            for index, mark in enumerate(part.marks if part else ()):
                if mark.score >= ModelStamp.of(view.parts[name]).cut_off:
                    lesions[mark.pair or (position, index)].append((mark, position))
        for marks in lesions.values():
            part = views[marks[0][1] - 1].parts[name]
            relation = INFERRED if len(marks) > 1 else CONTAINS
            findings = [
                sr.mark_finding(relation, mark, part, views[at - 1].source.header.shape, at)
                for mark, at in marks
            ]
            if len(marks) > 1:
                findings = [sr.composite([mark for mark, _ in marks], part, *findings)]
            yield sr.impression(*findings)


def _compositions(views: Sequence[_View], breasts: Sequence[BreastResult]) -> Iterator[Dataset]:
    """An impression for each breast. A finding has no side, so the impression's body gives it."""
    part = next((view.parts[DENSITY] for view in views if DENSITY in view.parts), None)
    for breast in breasts:
        if not (part and breast.side and breast.density):
            continue
        text = f"{_BREASTS[breast.side]}: composition {breast.density}."
        body = [sr.words(CONTAINS, DCM.ImpressionDescription, text), *sr.algorithm(CONTAINS, part)]
        category = term_code(birads().descriptors["composition"], breast.density)
        facts = [sr.coded(PROPERTY, sr.COMPOSITION, category)]
        if breast.dense_share is not None:
            percent = 100 * breast.dense_share
            body.append(_calculated(CONTAINS, DCM.BreastTissueDensity, percent, sr.PERCENT, breast))
        yield sr.impression(*body, sr.finding(CONTAINS, sr.COMPOSITION, part, *facts))


def _calculated(relation: str, name: Code, value: float, unit: Code, of: BreastResult) -> Dataset:
    side = sr.coded(MODIFIER, codes.SCT.Laterality, sr.SIDES[of.side])
    method = sr.coded(MODIFIER, DCM.Derivation, DCM.TwoDimensionalMethod)
    return sr.number(relation, name, round(value, 4), unit, side, method)


def _in_words(breast: BreastResult) -> str:
    values = [] if breast.suspicion is None else [f"suspicion {breast.suspicion:.2f}"]
    values += [f"composition {breast.density}"] * bool(breast.density)
    basis = f"{breast.basis.rstrip('.')}." if breast.basis else ""
    parts = f"{_BREASTS[breast.side]}: {', '.join(values) or 'no result'}.", basis, breast.reason
    return " ".join(filter(None, parts))


def _detections(views: Sequence[_View]) -> Dataset:
    """TID 4015. An image that a detection is not listed for was not attempted."""
    succeeded, failed = [], []
    for name, sought in _DETECTIONS.items():
        done = [at for at, view in enumerate(views, 1) if name in view.parts]
        lost = [at for at, view in enumerate(views, 1) if view.failed and at not in done]
        if done:
            algorithm = sr.algorithm(PROPERTY, views[done[0] - 1].parts[name])
            succeeded.append(_performed(DCM.DetectionPerformed, sought, algorithm, done))
        if lost:
            algorithm = algorithm if done else sr.algorithm(PROPERTY, views[0].whole, name)
            failed.append(_performed(DCM.DetectionPerformed, sought, algorithm, lost))
    lists = {DCM.SuccessfulDetections: succeeded, DCM.FailedDetections: failed}
    statuses = (DCM.NotAttempted, DCM.Failed), (DCM.Succeeded, DCM.PartiallySucceeded)
    return sr.coded(
        CONTAINS,
        DCM.SummaryOfDetections,
        statuses[bool(succeeded)][bool(failed)],
        *(sr.container(INFERRED, name, *runs) for name, runs in lists.items() if runs),
    )


def _analyses(views: Sequence[_View]) -> Dataset:
    """TID 4016."""
    if not (searched := [at for at, view in enumerate(views, 1) if view.parts]):
        return sr.coded(CONTAINS, DCM.SummaryOfAnalyses, DCM.NotAttempted)
    algorithm = sr.algorithm(PROPERTY, views[0].whole)
    run = _performed(DCM.AnalysisPerformed, _OVERALL_ANALYSIS, algorithm, searched)
    runs = sr.container(INFERRED, DCM.SuccessfulAnalyses, run)
    return sr.coded(CONTAINS, DCM.SummaryOfAnalyses, DCM.Succeeded, runs)


def _performed(name: Code, what: Code, algorithm: list[Dataset], images: list[int]) -> Dataset:
    """TID 4017 or 4018."""
    return sr.coded(CONTAINS, name, what, *algorithm, *(sr.image_at(PROPERTY, at) for at in images))


def _result(prediction: Prediction) -> StudyResult:
    return StudyResult.of(prediction) or StudyResult((), "")
