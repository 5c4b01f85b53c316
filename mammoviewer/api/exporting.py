"""Exporting a project as a data set."""

from collections.abc import Sequence

from mammoviewer.api.arguments import AnyPath, as_path, names_in, one_of
from mammoviewer.api.boundary import TransferResult, public
from mammoviewer.api.projects import store_of
from mammoviewer.errors import UserError
from mammoviewer.exchange.outgoing import dataset, exporting
from mammoviewer.exchange.outgoing.exporters import EXPORTERS
from mammoviewer.output import OutputFile, Replacing
from mammoviewer.progress import Progress, silent
from mammoviewer.project.store import files_of

CLASSES = ("type", "pathology")
_NAMES_PATIENT = "DICOM objects go back to the archive, so they name their patient."


@public
def export_data(
    project: AnyPath,
    folder: AnyPath,
    format: str = "csv",
    *,
    reader: str = "",
    images: bool = False,
    split: Sequence[float] | str = (),
    seed: int = 0,
    classes: str = "type",
    identify: bool = False,
    notes: bool = False,
    columns: Sequence[str] | str = (),
    key: AnyPath | None = None,
    overwrite: bool = False,
    progress: Progress = silent,
) -> TransferResult:
    """Write a project's truth, or one reader's findings, as a data set in `folder`.

    The keywords are the options of the `export` command.
    """
    path, folder, key_file = as_path(project), as_path(folder), None
    options = dataset.ExportOptions(
        format=one_of("format", format, EXPORTERS),
        reader=reader,
        images=images,
        identify=identify,
        notes=notes,
        splits=_shares(split),
        seed=seed,
        classes=one_of("classes", classes, CLASSES),
        overwrite=overwrite,
        columns=names_in(columns),
    )
    if key:
        exporting.check_key_place(as_path(key), folder)
        key_file = OutputFile(as_path(key), Replacing(None, files_of(path), overwrite=overwrite))
    with store_of(path) as store:
        done = exporting.export(store, folder, options, progress)
    if key_file:
        exporting.write_key(done, key_file)
    problems = [
        f"{case.record.path}: left out, because {done.left_out[case.name]}"
        for case in done.cases
        if case.name in done.left_out
    ]
    findings = sum(len(case.reading.findings) for case in done.written)
    remarks = [_NAMES_PATIENT] if EXPORTERS[options.format].dicom else []
    remarks += [done.advice] * bool(done.advice)
    return TransferResult(str(done), len(done.written), findings, problems, remarks)


def _shares(split: Sequence[float] | str) -> tuple[float, ...]:
    try:
        shares = split.replace(":", "/").split("/") if isinstance(split, str) else split
        return tuple(map(float, shares))
    except (TypeError, ValueError):
        raise UserError(f"split is {split!r}, but must be like 80/20 or 70/15/15") from None
