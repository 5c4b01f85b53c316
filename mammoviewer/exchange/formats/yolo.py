"""YOLO: a text file of boxes for each image, as shares of its width and height."""

from pathlib import Path

from mammoviewer.exchange.formats.coco_shapes import visible_box
from mammoviewer.exchange.outgoing.dataset import Export
from mammoviewer.exchange.outgoing.pictures import class_names, class_of, pictures
from mammoviewer.progress import Progress


def write(dataset: Export, folder: Path, progress: Progress) -> None:
    options, splits = dataset.options, set()
    for picture in pictures(dataset, progress, pixels=options.images, placed=True):
        split = picture.case.split or "unsplit"
        splits.add(split)
        picture.save(folder / "images" / split)
        rows, columns = picture.case.record.header.shape
        lines = []
        for finding, outline in zip(picture.findings, picture.outlines, strict=True):
            x0, y0, x1, y1 = visible_box(outline, (rows, columns))
            centre = (x0 + x1) / 2 / columns, (y0 + y1) / 2 / rows
            numbers = (*centre, (x1 - x0) / columns, (y1 - y0) / rows)
            lines.append(f"{class_of(finding, options)} {' '.join(f'{n:.7f}' for n in numbers)}\n")
        labels = folder / "labels" / split
        labels.mkdir(parents=True, exist_ok=True)
        (labels / f"{picture.name}.txt").write_text("".join(lines), encoding="utf-8", newline="\n")
    train = "train" if "train" in splits else "unsplit"
    lines = [f"train: images/{train}"]
    if "validation" in splits:
        lines.append("val: images/validation")
    else:
        lines.append(f"val: images/{train}  # No validation split: these figures are not held out.")
    lines += ["test: images/test"] * ("test" in splits)
    lines += ["names:", *(f"  {i}: {name}" for i, name in enumerate(class_names(options)))]
    (folder / "data.yaml").write_text("\n".join(lines) + "\n", encoding="utf-8")
