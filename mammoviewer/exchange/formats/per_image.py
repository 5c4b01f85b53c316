"""Exports with a file of shapes for each image, and a table of the images beside them."""

from collections.abc import Callable
from pathlib import Path

from mammoviewer.exchange.formats.manifest import IMAGES
from mammoviewer.exchange.formats.tables import heading_of, image_row, own_row
from mammoviewer.exchange.outgoing.dataset import Export
from mammoviewer.exchange.outgoing.pictures import ExportedFrame, pictures
from mammoviewer.exchange.table import write_table
from mammoviewer.progress import Progress

ANNOTATIONS = "annotations"


def write_each(
    dataset: Export,
    folder: Path,
    progress: Progress,
    suffix: str,
    content: Callable[[ExportedFrame], bytes],
    *,
    by_split: bool = False,
) -> None:
    """Into `annotations/`, or with `by_split` into `labels/SPLIT/` as YOLO has it."""
    options, rows = dataset.options, []
    for picture in pictures(dataset, progress, pixels=options.images, placed=True):
        split = (picture.case.split or "unsplit") if by_split else ""
        file = folder / ("labels" if by_split else ANNOTATIONS) / split / (picture.name + suffix)
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content(picture))
        picture.save(folder / "images" / split)
        row = image_row(picture, options)
        if options.images:
            row["image"] = Path("images", split, f"{picture.name}.png").as_posix()
        chosen = dict.fromkeys(map(heading_of, options.columns))
        rows.append(row | chosen | own_row(picture.case.cells.image))
    write_table(folder / IMAGES, list(dict.fromkeys(key for row in rows for key in row)), rows)
