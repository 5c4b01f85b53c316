"""What a model is run over: an image, a folder, a table or a project."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from mammoviewer.errors import UserError
from mammoviewer.exchange.columns import Prompt, read_prompts
from mammoviewer.exchange.file_names import is_mask, is_picture
from mammoviewer.exchange.own_files import is_derived
from mammoviewer.imaging.errors import ImageError, NotAnImage
from mammoviewer.imaging.read import FileGroup, files_under, read_header
from mammoviewer.imaging.signatures import is_dicomdir
from mammoviewer.imaging.stack import SliceStack, open_image
from mammoviewer.project.store import Project, files_of

Source = list[Prompt] | Project
_TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".xlsm")


def prompts_in(path: Path, name: str) -> list[Prompt]:
    """A row for each line of a table or each image of a folder; or one image, called `name`.

    A single image must be readable, while a bad image among many is only refused.
    """
    if path.is_dir() or is_dicomdir(path):
        folder = path if path.is_dir() else path.parent
        files = _one_for_each_stack(
            [file for file in files_under([path]) if _is_mammogram_file(file)]
        )
        if not files:
            raise UserError(f"{path}: holds no image")
        return [Prompt(file.relative_to(folder).as_posix(), file) for file in files]
    if path.suffix.lower() in _TABLE_SUFFIXES:
        return read_prompts(path)
    try:
        read_header(path)
    except NotAnImage as error:
        raise UserError(f"{error}, nor a table ({', '.join(_TABLE_SUFFIXES)})") from error
    return [Prompt(name, path)]


def inputs_of(path: Path, source: Source) -> Iterable[Path]:
    """The files that no output may replace."""
    if isinstance(source, Project):
        return files_of(path)
    return [path, *(prompt.path for prompt in source if prompt.path)]


def _one_for_each_stack(files: list[Path]) -> list[Path]:
    """The files, with the middle slice alone standing for a stack of single files."""
    standing: dict[Path, Path] = {}
    among = FileGroup()
    for file in files:
        with suppress(ImageError):
            if file not in standing and isinstance(image := open_image(file, among), SliceStack):
                standing |= dict.fromkeys(image.paths, image.paths[image.header.middle_frame])
        standing.setdefault(file, file)
    return list(dict.fromkeys(standing.values()))


def _is_mammogram_file(path: Path) -> bool:
    """Whether a file is a mammogram. A damaged one counts, so that it is reported."""
    if is_mask(path) or is_derived(path):
        return False
    try:
        return bool(path.suffix and is_picture(path)) or read_header(path) is not None
    except ImageError as error:
        return not isinstance(error, NotAnImage)
