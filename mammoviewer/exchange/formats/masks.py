"""Folders of masks, paired with their images by name."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from mammoviewer.exchange import terms
from mammoviewer.exchange.finder import IMAGE_SUFFIXES, MASK_ENDING, is_mask, stem_of, within
from mammoviewer.exchange.formats.tables import write_tables
from mammoviewer.exchange.incoming.mask_files import EmptyMask, read_mask
from mammoviewer.exchange.incoming.stage import Stage
from mammoviewer.exchange.incoming.staged import Entry
from mammoviewer.exchange.outgoing.dataset import Dataset
from mammoviewer.exchange.outgoing.pictures import Picture, pictures
from mammoviewer.exchange.pixels import write_png
from mammoviewer.exchange.pseudonyms import IMAGE_NAME
from mammoviewer.exchange.text import RowError
from mammoviewer.progress import Progress

_FRAME = re.compile(r"-frame(\d{3,4})$")


def claims(path: Path, start: bytes) -> bool:
    return path.suffix.lower() in IMAGE_SUFFIXES and is_mask(path)


def read(files: Sequence[Path], stage: Stage) -> None:
    masks = [file for file in files if file.suffix.lower() in IMAGE_SUFFIXES]
    taken = set(masks)
    stage.consumed |= taken
    for path in stage.each(masks, "masks"):
        with stage.row(path.name):
            entry = _image_of(stage, path, taken)
            try:
                outlines, method = read_mask(stage, entry, path)
            except EmptyMask as error:
                if stage.options.empty_is_clear:
                    stage.say(entry, clear=True)
                    continue
                entry.mask_faults.append(str(error))
                raise RowError("is empty; the image stays unread (see --empty-is-clear)") from error
            finding = terms.from_label(path.parent.name)
            if finding.kind == "other":
                finding = terms.labelled("", finding.pathology)
            numbered = _FRAME.search(path.stem) if entry.record.header.frames > 1 else None
            finding = replace(finding, method=method, frame=int(numbered[1]) if numbered else 0)
            for value, outline in outlines.items():
                several = len(outlines) > 1 or value > 1
                label = {"mask_value": str(value)} if several else {}
                stage.add(entry, replace(finding, outline=outline, descriptors=label))


def _image_of(stage: Stage, mask: Path, masks: Collection[Path]) -> Entry:
    def is_image(path: Path) -> bool:
        return path not in masks

    stem = stem_of(mask.name)
    for name in dict.fromkeys((stem, MASK_ENDING.sub("", stem), _FRAME.sub("", stem))):
        if name:
            found = stage.finder.with_stem(within(mask.parent.name, name), is_image)
            found = found or stage.finder.with_stem(name, is_image)
        else:  # A folder for each case, which holds mask.png beside its image.
            beside = filter(is_image, mask.parent.iterdir())
            found = sorted(file for file in beside if file.suffix.lower() in IMAGE_SUFFIXES)
        found = [file for file in found if file.suffix.lower() in (*IMAGE_SUFFIXES, "")]
        shared = [len(set(file.parent.parts) & set(mask.parent.parts)) for file in found]
        most = max(shared, default=0)
        nearest = [file for file, number in zip(found, shared, strict=True) if number == most]
        if len(nearest) > 1:
            raise RowError(f"could belong to {nearest[0]} or {nearest[1]}")
        if nearest:
            return stage.image(nearest[0])
    if (pseudonym := IMAGE_NAME.search(stem)) and (entry := stage.by_content(pseudonym[1])):
        return entry
    raise RowError("is taken for a mask, and no image of that name was found")


def write(dataset: Dataset, folder: Path, progress: Progress) -> None:
    def with_masks() -> Iterator[Picture]:
        for picture in pictures(dataset, progress, pixels=dataset.options.images, placed=True):
            mask = np.zeros(picture.case.record.header.shape, bool)
            for outline in picture.outlines:
                box = outline.bounds.whole(mask.shape)
                mask[box.slices] |= outline.mask(box.shape, box)
            write_png(folder / "masks" / f"{picture.name}.png", mask)
            yield picture

    write_tables(with_masks(), folder, dataset.options)
