"""Importing images and other people's truth files into a project."""

from collections.abc import Mapping
from dataclasses import dataclass

from mammoviewer.api.arguments import AnyPath, as_path, one_of
from mammoviewer.api.boundary import TransferResult, public
from mammoviewer.api.rescued import recovered
from mammoviewer.exchange.incoming import importing, leftovers, staged, store
from mammoviewer.exchange.incoming.recognise import IMPORTERS
from mammoviewer.progress import Progress, silent
from mammoviewer.words import counted

IMPORT_FORMATS = (*IMPORTERS, "images")


@dataclass(frozen=True)
class ImportResult(TransferResult):
    """What an import has added, and what it has not used."""

    unused: dict[str, list[str]]
    """Every name that the last notes shorten, under `file`, `sheet`, `column`, `attribute` and
    `split`."""


@public
def import_data(
    source: AnyPath,
    project: AnyPath,
    *,
    format: str = "",
    images: AnyPath | None = None,
    reader: str = "",
    columns: Mapping[str, str] | None = None,
    resample_masks: bool = False,
    empty_is_clear: bool = False,
    encoding: str = "",
    dry_run: bool = False,
    progress: Progress = silent,
) -> ImportResult:
    """Add a folder, a truth file or a table to a project, which is created if need be.

    The keywords are the options of the `import` command.
    """
    source, path = as_path(source), recovered(project)
    options = staged.ImportOptions(
        format=format and one_of("format", format, IMPORT_FORMATS),
        images=as_path(images) if images else None,
        reader=reader.strip(),
        columns=columns or {},
        resample_masks=resample_masks,
        empty_is_clear=empty_is_clear,
        encoding=encoding.strip(),
    )
    if dry_run:
        found = importing.stage_source(source, path, options, progress)
        with importing.opened_if_there(path) as opened:
            outcome = store.foresee(found, opened, progress)
    else:
        found, outcome = importing.import_source(source, path, options, progress)
    problems = [str(problem) for problem in found.unused]
    summary = f"{found.title}: {outcome}"
    summary += f"; {counted(len(problems), 'problem')}" if problems else ""
    summary += f"; {leftovers.warning(found)}" if found.unread else ""
    notes = [*found.notes, *leftovers.closing_lines(found)]
    unused = {str(part): list(names) for part, names in found.skipped.items() if names}
    return ImportResult(summary, outcome.images, outcome.findings, problems, notes, unused)
