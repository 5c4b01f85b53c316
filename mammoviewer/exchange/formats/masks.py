"""Folders of masks and label maps, paired with their images by name."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from mammoviewer.domain.reading import Status
from mammoviewer.exchange.file_names import IMAGE_SUFFIXES, is_mask
from mammoviewer.exchange.formats.tables import write_tables
from mammoviewer.exchange.incoming import pairing
from mammoviewer.exchange.incoming.annotated import AnnotatedImage, AnnotationSource
from mammoviewer.exchange.incoming.context import ImportContext
from mammoviewer.exchange.incoming.legends import Legends
from mammoviewer.exchange.incoming.mask_files import EmptyMask, read_mask
from mammoviewer.exchange.outgoing.dataset import Export
from mammoviewer.exchange.outgoing.pictures import ExportedFrame, pictures
from mammoviewer.exchange.pixels import joint_mask
from mammoviewer.exchange.png import write_png
from mammoviewer.exchange.text import RowError
from mammoviewer.progress import Progress


def claims(path: Path, start: bytes) -> bool:
    return path.suffix.lower() in IMAGE_SUFFIXES and is_mask(path)


def read(files: Sequence[Path], context: ImportContext) -> None:
    masks = [file for file in files if file.suffix.lower() in IMAGE_SUFFIXES]
    taken, source, legends = set(masks), AnnotationSource(context), Legends(context)
    context.consumed |= taken
    context.resolver.expect((f"{mask.parent}/{pairing.names_of(mask)[1]}", "") for mask in masks)
    if not context.options.only:
        context.begin(context.staged.source)
    for path in context.each(masks, "masks"):
        with context.row(context.place_of(path)):
            entry = pairing.image_of(context, path, "a mask", taken.__contains__)
            _mask(source.image(entry, path, collection=False), path, legends.of(path))


def _mask(image: AnnotatedImage, path: Path, names: Mapping[int, str]) -> None:
    context, entry = image.source.context, image.entry
    try:
        lossless = path.suffix.lower() not in (".jpg", ".jpeg")
        outlines, method = read_mask(context, entry, path, exact=bool(names) and lossless)
    except EmptyMask as error:
        if context.options.empty_is_clear:
            context.say(entry, clear=True)
            return
        entry.mask_faults.append(str(error))
        raise RowError("is empty; the image stays unread (see --empty-is-clear)") from error
    for value, outline in outlines.items():
        finding = image.source.finding_of_value(path, value, names, several=len(outlines) > 1)
        image.add(replace(finding, method=method), outline)


def write(dataset: Export, folder: Path, progress: Progress) -> None:
    for case in dataset.written:
        if case.reading.status is Status.UNREAD:
            dataset.leave_out(case, "it has only anatomy, and would look like a negative")

    def with_masks() -> Iterator[ExportedFrame]:
        for picture in pictures(dataset, progress, pixels=dataset.options.images, placed=True):
            lesions = (outline for finding, outline in picture.shapes if finding.is_lesion)
            mask = joint_mask(lesions, picture.case.record.header.shape)
            write_png(folder / "masks" / f"{picture.name}.png", mask)
            yield picture

    write_tables(with_masks(), folder, dataset.options)
