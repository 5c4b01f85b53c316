"""The writers of the formats `dicom-seg`, `-sr`, `-gsps`, `-maps` and `-cad`."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from pydicom.dataset import Dataset

from mammoviewer.domain.reading import Reading
from mammoviewer.domain.study import Study
from mammoviewer.exchange.dicom.cad import is_cad_report
from mammoviewer.exchange.dicom.cad_writing import write_cad_reports
from mammoviewer.exchange.dicom.content import stamp
from mammoviewer.exchange.dicom.gsps import write_gsps
from mammoviewer.exchange.dicom.seg import write_maps, write_seg
from mammoviewer.exchange.dicom.source import MAKER, SourceImage, UnfitImage
from mammoviewer.exchange.dicom.sr import write_sr
from mammoviewer.exchange.dicom.whole import read_whole
from mammoviewer.exchange.outgoing import dataset as outgoing
from mammoviewer.exchange.pseudonyms import image_key
from mammoviewer.imaging.dicom.dataset import text
from mammoviewer.progress import Progress
from mammoviewer.project.predictions import StoredPrediction, background_results
from mammoviewer.project.results import current_results
from mammoviewer.project.store import Project

KINDS = ("sr", "gsps", "seg", "maps")


def objects_of(
    kind: str, source: SourceImage, reading: Reading, project: Project
) -> Iterator[Dataset]:
    record = source.record
    if kind == "maps":
        for stored in current_results(project.database, reading):
            if stored.prediction.maps and not stored.background:
                own = SourceImage(record.parts[stored.frame]) if record.header.slices else source
                frame = 0 if record.header.slices else stored.frame
                yield write_maps(own, stored.prediction.model, stored.prediction.maps, frame)
        return
    scheme = project.labels.scheme()
    for own, part in _by_file(source, reading):
        coloured = write_seg if kind == "seg" else write_gsps
        for dataset in write_sr(own, part) if kind == "sr" else coloured(own, part, scheme):
            stamp(dataset, reading, record.digest, scheme)
            yield dataset


def _by_file(source: SourceImage, reading: Reading) -> Iterator[tuple[SourceImage, Reading]]:
    """An object refers to one file, so a stack of single files has objects for each slice."""
    if not source.header.slices:
        yield source, reading
        return
    for frame in sorted({finding.frame for finding in reading.findings}) or [0]:
        findings = tuple(replace(f, frame=0) for f in reading.findings if f.frame == frame)
        yield SourceImage(source.record.parts[frame]), replace(reading, findings=findings)


def save_cad_reports(study: Study, results: Sequence[StoredPrediction], folder: Path) -> list[Path]:
    """Raises UnfitImage. A file is named after an image's content, so its name names nobody."""
    key = image_key(min(filter(None, (record.digest for record in study.images)), default=""))
    return save(write_cad_reports(study.images, results), folder, f"{key}-cad")


def save_stored_cad_reports(project: Project, study: Study, folder: Path) -> list[Path]:
    results = background_results(project.database, study.images, maps=False)
    return save_cad_reports(study, results, folder)


def is_our_cad_report(path: Path) -> bool:
    document = read_whole(path)
    return bool(document and is_cad_report(document) and text(document, "Manufacturer") == MAKER)


def _write_studies(dataset: outgoing.Export, folder: Path, progress: Progress) -> None:
    causes: dict[int, str] = {}
    for case in dataset.each(progress):
        if case.record.id not in causes:
            study, cause = dataset.project.studies.of(case.record), ""
            try:
                save_stored_cad_reports(dataset.project, study, folder)
            except UnfitImage as error:
                cause = error.cause
            causes |= dict.fromkeys(study.image_ids, cause)
        if causes[case.record.id]:
            dataset.leave_out(case, f"it {causes[case.record.id]}")


def write(dataset: outgoing.Export, folder: Path, progress: Progress) -> None:
    kind = dataset.options.format.removeprefix("dicom-")
    if kind == "cad":
        _write_studies(dataset, folder, progress)
        return
    for case in dataset.each(progress):
        try:
            objects = objects_of(kind, SourceImage(case.record), case.reading, dataset.project)
            if not save(objects, folder, f"{case.name}-{kind}"):
                dataset.leave_out(
                    case, f"it has no {'model maps' if kind == 'maps' else 'findings'}"
                )
        except UnfitImage as error:
            dataset.leave_out(case, f"it {error.cause}")


def save(objects: Iterator[Dataset], folder: Path, stem: str) -> list[Path]:
    paths = []
    for number, dataset in enumerate(objects, 1):
        paths.append(folder / f"{stem}{f'-{number}' if number > 1 else ''}.dcm")
        dataset.save_as(paths[-1], enforce_file_format=True)
    return paths
