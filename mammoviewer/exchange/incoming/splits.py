"""Which split an annotated image is in, by its data set's lists, folders and file names."""

from collections import defaultdict
from pathlib import Path

from mammoviewer.exchange import terms
from mammoviewer.exchange.file_names import parts_of, stem_of
from mammoviewer.exchange.incoming.context import ImportContext
from mammoviewer.exchange.incoming.pairing import folders_above
from mammoviewer.exchange.text import read_text
from mammoviewer.files import visible

_MOST_LIST_BYTES = 50_000_000


class SplitFinder:
    """Finds the splits of one source."""

    def __init__(self, context: ImportContext) -> None:
        self._context = context
        self._of_folder: dict[Path, str] = {}
        self._listed: dict[Path, dict[str, set[str]]] = {}

    def of(self, image: Path, annotation: Path, *, collection: bool) -> str:
        """`collection` says that the file is about many images, so its name may tell."""
        lists = map(self._lists_in, folders_above(self._context, annotation.parent))
        listed = {split for each in lists for split in each.get(stem_of(image.name), ())}
        named = terms.split_in(annotation.stem) if collection else ""
        if split := min(listed) if len(listed) == 1 else named:
            return split
        folders = (*annotation.parents[:3], *image.parents[:3])
        return next(filter(None, map(self._folder, folders)), "")

    def _folder(self, folder: Path) -> str:
        """A source that merely lies in a folder called `test` is no test split."""
        if folder not in self._of_folder:
            split = terms.split_named(folder.name)
            if split and self._context.folder not in folder.parents:
                others = (terms.split_named(each.name) for each in folder.parent.glob("*/"))
                split = split if set(others) - {"", split} else ""
            self._of_folder[folder] = split
        return self._of_folder[folder]

    def _lists_in(self, folder: Path) -> dict[str, set[str]]:
        """By an image's name, from lists such as Darknet's and VOC's `train.txt`."""
        if folder not in self._listed:
            found = self._listed[folder] = defaultdict(set)
            for file in visible(folder, "*.txt") + visible(folder, "ImageSets/*/*.txt"):
                if split := terms.split_named(file.stem):
                    self._context.consumed.add(file)
                    with self._context.row(self._context.place_of(file)):
                        for name in names_in(file):
                            found[stem_of("".join(parts_of(name)[-1:]))].add(split)
        return self._listed[folder]


def names_in(file: Path) -> list[str]:
    """The lines of a list, without the empty ones."""
    text = read_text(file, _MOST_LIST_BYTES) if file.stat().st_size else ""
    return [line.strip() for line in text.splitlines() if line.strip()]
