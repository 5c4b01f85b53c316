"""The writers of the formats `dicom-seg`, `dicom-sr`, `dicom-gsps` and `dicom-maps`."""

from collections.abc import Iterator
from pathlib import Path

from pydicom.dataset import Dataset

from mammoviewer.domain.reading import Reading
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
    if kind != "maps":
        yield from _WRITERS[kind](source, reading)
        return
    results = current_results(project.database, reading)
    for stored in results:
        if stored.prediction.maps:
            yield write_maps(source, stored.prediction.model, stored.prediction.maps, stored.frame)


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
