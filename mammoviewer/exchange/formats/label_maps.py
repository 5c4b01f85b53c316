"""Label maps: a picture for each image, in which each class has its own value."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from mammoviewer.domain.geometry import to_geometry
from mammoviewer.exchange.formats.tables import write_tables
from mammoviewer.exchange.incoming.legends import SNAP_TITLE
from mammoviewer.exchange.outgoing.classes import ExportClasses, red_green_blue
from mammoviewer.exchange.outgoing.dataset import Export
from mammoviewer.exchange.outgoing.pictures import ExportedFrame, pictures
from mammoviewer.exchange.pixels import joint_mask
from mammoviewer.exchange.png import write_png
from mammoviewer.progress import Progress


def write(dataset: Export, folder: Path, progress: Progress) -> None:
    classes, maps = ExportClasses(dataset), folder / "label-maps"

    def with_maps() -> Iterator[ExportedFrame]:
        for picture in pictures(dataset, progress, pixels=dataset.options.images, placed=True):
            write_png(maps / f"{picture.name}.png", _label_map(picture, classes))
            yield picture

    write_tables(with_maps(), folder, dataset.options)
    lines = [SNAP_TITLE, '0 0 0 0 0 0 0 "Clear Label"']
    for value, each in enumerate(classes.all, 1):
        lines.append(f'{value} {" ".join(map(str, red_green_blue(each)))} 1 1 1 "{each.name}"')
    (folder / "label-values.txt").write_text("\n".join(lines) + "\n", encoding="utf-8")


def _label_map(picture: ExportedFrame, classes: ExportClasses) -> np.ndarray:
    """Where findings overlap, a lesion lies over anatomy, and the smaller over the larger."""
    shape = picture.case.record.header.shape
    values = np.zeros(shape, np.uint8 if len(classes.all) < 256 else np.uint16)
    ordered = sorted(picture.shapes, key=lambda s: (s[0].is_lesion, -to_geometry(s[1]).area))
    for finding, outline in ordered:
        values[joint_mask([outline], shape)] = classes.number(finding) + 1
    return values
