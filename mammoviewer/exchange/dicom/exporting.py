"""The writers of the formats `dicom-seg`, `dicom-sr`, `dicom-gsps` and `dicom-maps`."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from pydicom.dataset import Dataset

from mammoviewer.domain.reading import Reading
from mammoviewer.exchange.dicom.content import stamp
from mammoviewer.exchange.dicom.gsps import write_gsps
from mammoviewer.exchange.dicom.seg import write_maps, write_seg
from mammoviewer.exchange.dicom.source import SourceImage, UnfitImage
from mammoviewer.exchange.dicom.sr import write_sr
from mammoviewer.exchange.outgoing import dataset as outgoing
from mammoviewer.progress import Progress
from mammoviewer.project.results import current_results
from mammoviewer.project.store import Project

KINDS = ("sr", "gsps", "seg", "maps")
_WRITERS = {"seg": write_seg, "sr": write_sr, "gsps": write_gsps}


def objects_of(
    kind: str, source: SourceImage, reading: Reading, project: Project
) -> Iterator[Dataset]:
    record = source.record
    if kind == "maps":
        for stored in current_results(project.database, reading):
            if stored.prediction.maps:
                own = SourceImage(record.parts[stored.frame]) if record.header.slices else source
                frame = 0 if record.header.slices else stored.frame
                yield write_maps(own, stored.prediction.model, stored.prediction.maps, frame)
        return
    for own, part in _by_file(source, reading):
        for dataset in _WRITERS[kind](own, part):
            stamp(dataset, reading, record.digest)
            yield dataset


def _by_file(source: SourceImage, reading: Reading) -> Iterator[tuple[SourceImage, Reading]]:
    """An object refers to one file, so a stack of single files has objects for each slice."""
    if not source.header.slices:
        yield source, reading
        return
    for frame in sorted({finding.frame for finding in reading.findings}) or [0]:
        findings = tuple(replace(f, frame=0) for f in reading.findings if f.frame == frame)
        yield SourceImage(source.record.parts[frame]), replace(reading, findings=findings)


def write(dataset: outgoing.Export, folder: Path, progress: Progress) -> None:
    kind = dataset.options.format.removeprefix("dicom-")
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
