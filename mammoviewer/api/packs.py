"""Handing images out to a reader, and merging what comes back."""

import warnings
from collections.abc import Iterable
from pathlib import Path

from mammoviewer.api.arguments import AnyPath, as_path, one_of
from mammoviewer.api.boundary import public
from mammoviewer.api.names import ImageKey, image_meant
from mammoviewer.api.projects import store_of
from mammoviewer.curation import merging, packs
from mammoviewer.domain.pack_rules import ModelUse, PackRules


@public
def write_pack(
    project: AnyPath,
    folder: AnyPath,
    *,
    reader: str,
    images: Iterable[ImageKey] | None = None,
    instructions: str = "",
    models: str = "after",
    tools: bool = True,
    rereading: bool = True,
) -> Path:
    """Write a reader pack of these images, or of all, and return its project file.

    `models` is `after` (once an image is done), `never` or `always`.
    """
    rules = PackRules(instructions, ModelUse(one_of("models", models, ModelUse)), tools, rereading)
    with store_of(project) as store:
        records = store.images.all() if images is None else [image_meant(store, i) for i in images]
        ids = list(dict.fromkeys(record.id for record in records))
        pack = packs.write_pack(store, ids, reader, as_path(folder), rules=rules)
    for image, cause in pack.left_out:
        warnings.warn(f"{image.path}: left out, because {cause}", stacklevel=3)
    return pack.file


@public
def merge_pack(project: AnyPath, pack: AnyPath) -> str:
    """Merge a returned pack, given as its folder or its file, and say what became of it."""
    with store_of(project) as store:
        return merging.merge(store, as_path(pack)).words()
