"""Folders of masks, paired with their images by name."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from mammoviewer.exchange import terms
from mammoviewer.exchange.file_names import IMAGE_SUFFIXES, MASK_ENDING, is_mask, stem_of
from mammoviewer.exchange.formats.tables import write_tables
from mammoviewer.exchange.incoming.context import ImportContext, NotFound
from mammoviewer.exchange.incoming.mask_files import EmptyMask, read_mask
from mammoviewer.exchange.incoming.staged import Entry
from mammoviewer.exchange.outgoing.dataset import Export
from mammoviewer.exchange.outgoing.pictures import ExportedFrame, pictures
from mammoviewer.exchange.own_files import is_exported_picture
from mammoviewer.exchange.pixels import joint_mask
from mammoviewer.exchange.png import write_png
from mammoviewer.exchange.pseudonyms import IMAGE_NAME
from mammoviewer.exchange.text import RowError
from mammoviewer.progress import Progress

_FRAME = re.compile(r"-frame(\d{3,4})$")


def claims(path: Path, start: bytes) -> bool:
    return path.suffix.lower() in IMAGE_SUFFIXES and is_mask(path)


def read(files: Sequence[Path], context: ImportContext) -> None:
    masks = [file for file in files if file.suffix.lower() in IMAGE_SUFFIXES]
    taken = set(masks)
    context.consumed |= taken
    context.resolver.expect((f"{mask.parent}/{_names(mask)[1]}", "") for mask in masks)
    if not context.options.only:
        context.begin(context.staged.source)
    for path in context.each(masks, "masks"):
        with context.row(context.place_of(path)):
            entry = _image_of(context, path, taken)
            try:
                outlines, method = read_mask(context, entry, path)
            except EmptyMask as error:
                if context.options.empty_is_clear:
                    context.say(entry, clear=True)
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
                context.add(entry, replace(finding, outline=outline, descriptors=label))


def _names(mask: Path) -> list[str]:
    """What its image may be called."""
    stem = stem_of(mask.name)
    return [stem, MASK_ENDING.sub("", stem), _FRAME.sub("", stem)]


def _image_of(context: ImportContext, mask: Path, masks: Collection[Path]) -> Entry:
    def is_image(path: Path) -> bool:
        return path not in masks and path.suffix.lower() in (*IMAGE_SUFFIXES, "")

    key = IMAGE_NAME.search(mask.stem)
    for name in dict.fromkeys(_names(mask)):
        if name:
            found = context.resolver.annotated_by(mask, name, is_image)
        else:  # A folder for each case, which holds mask.png beside its image.
            beside = sorted(
                file for file in mask.parent.iterdir() if file.suffix and is_image(file)
            )
            if len(beside) > 1:
                raise RowError(f"could belong to {beside[0]} or {beside[1]}")
            found = next(iter(beside), None)
        if found:
            original = key and is_exported_picture(found) and context.original_of(found, key[1])
            return original or context.image(found)
    if key and (entry := context.by_content(key[1])):
        return entry
    raise NotFound("is taken for a mask, and no image of that name was found", *_names(mask))


def write(dataset: Export, folder: Path, progress: Progress) -> None:
    def with_masks() -> Iterator[ExportedFrame]:
        for picture in pictures(dataset, progress, pixels=dataset.options.images, placed=True):
            mask = joint_mask(picture.outlines, picture.case.record.header.shape)
            write_png(folder / "masks" / f"{picture.name}.png", mask)
            yield picture

    write_tables(with_masks(), folder, dataset.options)
