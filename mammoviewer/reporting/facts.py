"""Gathering what a report shows from a study's files and readings."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache

from mammoviewer.domain import measure, study_result, wording
from mammoviewer.domain.finding import Finding, Origin
from mammoviewer.domain.image import ImageRecord
from mammoviewer.domain.landmarks import Correction
from mammoviewer.domain.lexicon import birads
from mammoviewer.domain.outline import Shape
from mammoviewer.domain.report import Facts, ReportedLesion, Sighting
from mammoviewer.domain.study import Study, StudyReading
from mammoviewer.imaging.dicom.dataset import iso_date, read_dataset, spoken_name, text
from mammoviewer.imaging.errors import ImageError
from mammoviewer.imaging.mammogram import Mammogram
from mammoviewer.progress import Progress, silent
from mammoviewer.project.store import Project
from mammoviewer.reporting import pictures
from mammoviewer.reporting.checks import missing_views
from mammoviewer.reporting.chosen import chosen_results
from mammoviewer.reporting.lesions import (
    FindingOnImage,
    LinkedLesion,
    hanging_order,
    lesions_of,
    state_of,
    view_name,
)
from mammoviewer.reporting.locations import corrections_in, measured_lesions

_LESIONS_WITH_CLOSE_UPS = 20
_LINES: dict[str, Callable[[Finding], str]] = {
    "Appearance": wording.appearance,
    "Location": wording.location,
    "Assessment": lambda finding: wording.category(finding.descriptors.get("assessment", "")),
    "Pathology": wording.pathology,
    "Note": lambda finding: finding.note.strip(),
}


def gather(project: Project, study: StudyReading, progress: Progress = silent) -> Facts:
    drawn = drawn_facts(study, corrections_in(project, study), {}, progress)
    return with_model_results(drawn, project, study)


def with_model_results(facts: Facts, project: Project, study: StudyReading) -> Facts:
    """Complete `drawn_facts`. It reads no image, and so is quick."""
    return replace(
        facts,
        model_results=tuple(_model_results(project, study, lesions_of(study))),
        saw_model=any(reading.summary.saw_model for _, reading in study),
    )


def in_report_order(study: Study) -> list[ImageRecord]:
    """The standard views as they hang, and then the others. The first names the report."""
    extras = study.extras
    return sorted(study.images, key=lambda record: (record in extras, hanging_order(record)))


def drawn_facts(
    study: StudyReading,
    corrections: Mapping[int, Correction],
    decoded: Mapping[int, Mammogram],
    progress: Progress = silent,
) -> Facts:
    """The facts that depend only on the images, the findings and the corrected landmarks.

    `decoded` holds, by image id, any frames that need not be read again.
    """
    records = in_report_order(study.study)
    lesions = measured_lesions(study, corrections, decoded)
    overviews: list[tuple[str, str]] = []
    sightings: dict[tuple[int, str], Sighting] = {}
    shown: set[str] = set()
    lost: dict[ImageRecord, ImageError] = {}
    for index, record in enumerate(records):
        own = [(one.number, s.finding) for one in lesions for s in one.placed if s.record == record]
        if not own and (view_name(record) in shown or len(shown) >= 4):
            continue
        shown.add(view_name(record))
        file, ready = cache(record.open), decoded.get(record.id)
        if not (own or ready):
            try:
                ready = file().frame()
            except ImageError as error:  # A recall for a repeat can still be signed.
                lost[record] = error
                continue
        marked = sorted({finding.frame for _, finding in own})
        for frame in marked or [record.header.middle_frame]:
            progress(index / len(records), f"Drawing {view_name(record)}")
            image = ready if ready and ready.frame == frame else file().frame(frame)
            here = [(number, finding) for number, finding in own if finding.frame == frame]
            outlines = [(number, finding.outline) for number, finding in here if finding.outline]
            overviews.append((_view(record, image.frame), pictures.overview(image, outlines)))
            for number, finding in here:
                pictured = number <= _LESIONS_WITH_CLOSE_UPS
                sightings[record.id, finding.id] = _sighting(
                    FindingOnImage(record, finding), image, pictured
                )
    if not overviews:
        raise next(iter(lost.values()))
    return Facts(
        identity=_identity(next(record for record in records if record not in lost)),
        edition=birads().edition,
        views=_views(study.study, records, lost),
        overviews=tuple(overviews),
        lesions=tuple(_lesion(lesion, sightings) for lesion in lesions),
        model_results=(),
        saw_model=False,
        synthetic=any(record.header.synthetic for record in records),
        state=state_of(study),
    )


def _views(study: Study, records: Sequence[ImageRecord], lost: Collection[ImageRecord]) -> str:
    """Such as `RCC, RMLO, LMLO (could not be opened); no LCC`."""
    names = (view_name(r) + " (could not be opened)" * (r in lost) for r in records)
    lacking = ", ".join(missing_views(study, both_breasts=True))
    return ", ".join(dict.fromkeys(names)) + (lacking and f"; no {lacking}")


def _identity(record: ImageRecord) -> dict[str, str]:
    header = record.header
    if not header.dicom:
        return {
            "Patient ID": header.patient_id,
            "File": record.name,
            "Study date": header.study_date,
        }
    patient_id = record.own_patient_id()  # First, as it explains a file that has gone.
    dataset = read_dataset(record.path)
    scripts = map(spoken_name, text(dataset, "PatientName").split("="))
    return {
        "Patient": " · ".join(filter(None, scripts)),
        "Study date": header.study_date,
        "Patient ID": patient_id,
        "Accession": text(dataset, "AccessionNumber"),
        "Born": iso_date(text(dataset, "PatientBirthDate")),
        "Referred by": spoken_name(text(dataset, "ReferringPhysicianName")),
    }


def _view(record: ImageRecord, frame: int) -> str:
    order = record.header.frame_order
    place = f", slice {order.index(frame) + 1} of {len(order)}" if len(order) > 1 else ""
    return view_name(record) + place


def _sighting(placed: FindingOnImage, image: Mammogram, pictured: bool) -> Sighting:
    finding, outline, spacing = placed.finding, placed.finding.outline, placed.record.header.spacing
    size = basis = mean = ""
    if outline and outline.shape is not Shape.POINT:
        size, basis = str(measure.size_of(outline, spacing)), measure.basis(spacing)
        value = measure.mean_value(image, outline)
        mean = "" if value is None else f"{value:.0f}"
    return Sighting(
        _view(placed.record, finding.frame),
        size,
        basis,
        mean,
        (finding.method or "unnamed") if finding.origin is Origin.MODEL else "",
        pictures.close_up(image, outline) if outline and pictured else "",
    )


def _lesion(lesion: LinkedLesion, sightings: dict[tuple[int, str], Sighting]) -> ReportedLesion:
    def agreed(words_of: Callable[[Finding], str]) -> str:
        """Once where the views agree, and otherwise view by view."""
        pairs = zip(lesion.placed, map(words_of, lesion.findings), strict=True)
        given = [(view_name(placed.record), words) for placed, words in pairs if words]
        if len({words for _, words in given}) > 1:
            return "; ".join(f"{words} ({view})" for view, words in given)
        return given[0][1] if given else ""

    lines = {name: agreed(words_of) for name, words_of in _LINES.items()}
    return ReportedLesion(
        lesion.number,
        lesion.side,
        agreed(wording.title),
        {name: wording.sentence_case(words) for name, words in lines.items() if words},
        tuple(sightings[record.id, finding.id] for record, finding in lesion.placed),
    )


def _model_results(
    project: Project, study: StudyReading, lesions: list[LinkedLesion]
) -> Iterator[tuple[str, ...]]:
    numbers = {(s.record.id, s.finding.id): one.number for one in lesions for s in one.placed}
    chosen = chosen_results(project, study)
    for record, stored, words in sorted(chosen, key=lambda each: hanging_order(each.record)):
        prediction, number = stored.prediction, numbers.get((record.id, stored.finding_id))
        result = f"finding {number}. {words}" if number else f"whole image. {words}"
        if prediction.task == study_result.TASK:
            yield "All views", prediction.model, words, prediction.performance
        else:
            yield _view(record, stored.frame), prediction.model, result, prediction.performance
