"""A picture and a mask of each finding, in folders by split and pathology or anatomy."""

from pathlib import Path

from mammoviewer.domain.outline import Outline
from mammoviewer.exchange.formats import tables
from mammoviewer.exchange.outgoing.dataset import Export
from mammoviewer.exchange.outgoing.pictures import on_image, pictures
from mammoviewer.exchange.png import write_png
from mammoviewer.exchange.table import write_table
from mammoviewer.imaging.arrays import Box
from mammoviewer.progress import Progress

MARGIN = 0.2
"""On each side, as a share of the finding's longer side."""
SMALLEST = 32
"""A crop's width and height in pixels, unless the image ends first."""
_CORNERS = ("crop_x0", "crop_y0", "crop_x1", "crop_y1")


def crop_box(outline: Outline, shape: tuple[int, ...], margin: float = MARGIN) -> Box:
    box = outline.bounds
    margin *= max(box.width, box.height)
    dx, dy = (max(margin, (SMALLEST - side) / 2) for side in (box.width, box.height))
    return box.grown(dx, dy).whole(shape)


def write(dataset: Export, folder: Path, progress: Progress) -> None:
    options, rows = dataset.options, []
    for case in dataset.written:
        if not any(on_image(finding, case) for finding in case.reading.findings):
            dataset.leave_out(case, "it has no finding to crop")
    for picture in pictures(dataset, progress, pixels=True):
        assert picture.pixels is not None
        if options.images:
            picture.save(folder / "images")
        for number, finding in enumerate(picture.findings, 1):
            row = tables.image_row(picture, options) | tables.finding_row(finding)
            if finding.outline and on_image(finding, picture.case):
                box = crop_box(finding.outline, picture.pixels.shape)
                sort = finding.pathology if finding.is_lesion else finding.kind
                name = Path(picture.case.split, sort, f"{picture.name}-{number}.png")
                write_png(folder / "crops" / name, picture.pixels[box.slices])
                write_png(folder / "crop-masks" / name, finding.outline.mask(box.shape, box))
                row |= {"crop": f"crops/{name.as_posix()}", **dict(zip(_CORNERS, box, strict=True))}
            rows.append(row)
    columns = ("crop", *_CORNERS, *(c for c in tables.FINDING_COLUMNS if c != "finding_id"))
    write_table(folder / "crops.csv", tables.with_descriptors(columns, rows), rows)
    tables.write_own_columns(dataset, folder)
