"""The writers of the formats `dicom-seg`, `dicom-sr` and `dicom-gsps`."""

from collections.abc import Callable, Iterator
from pathlib import Path

from pydicom.dataset import Dataset

from mammoviewer.exchange.dicom.gsps import write_gsps
from mammoviewer.exchange.dicom.seg import write_seg
from mammoviewer.exchange.dicom.source import Source, Unfit
from mammoviewer.exchange.dicom.sr import write_sr
from mammoviewer.exchange.outgoing import dataset as outgoing
from mammoviewer.findings.reading import Reading
from mammoviewer.progress import Progress

WRITERS: dict[str, Callable[[Source, Reading], Iterator[Dataset]]] = {
    "seg": write_seg,
    "sr": write_sr,
    "gsps": write_gsps,
}


def write(dataset: outgoing.Dataset, folder: Path, progress: Progress) -> None:
    kind = dataset.options.format.removeprefix("dicom-")
    for case in dataset.each(progress):
        try:
            objects = WRITERS[kind](Source(case.record), case.reading)
            if not save(objects, folder, f"{case.name}-{kind}"):
                dataset.leave_out(case, "it has no findings to draw")
        except Unfit as error:
            dataset.leave_out(case, f"it {error.cause}")


def save(objects: Iterator[Dataset], folder: Path, stem: str) -> list[Path]:
    paths = []
    for number, dataset in enumerate(objects, 1):
        paths.append(folder / f"{stem}{f'-{number}' if number > 1 else ''}.dcm")
        dataset.save_as(paths[-1], enforce_file_format=True)
    return paths
