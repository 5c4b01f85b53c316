"""Importing images and other people's truth files into a project."""

from collections.abc import Mapping

from mammoviewer.api.arguments import AnyPath, as_path, one_of
from mammoviewer.api.boundary import TransferResult, public
from mammoviewer.api.rescued import recovered
from mammoviewer.exchange.incoming import importing, staged, store
from mammoviewer.exchange.incoming.recognise import IMPORTERS
from mammoviewer.progress import Progress, silent
from mammoviewer.words import counted

IMPORT_FORMATS = (*IMPORTERS, "images")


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
    dry_run: bool = False,
    progress: Progress = silent,
) -> TransferResult:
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
    return TransferResult(summary, outcome.images, outcome.findings, problems, found.notes)
