"""Writing an export. It appears whole or not at all, and replaces nothing unasked."""

import importlib
from pathlib import Path

from mammoviewer.errors import UserError
from mammoviewer.exchange.file_names import folded
from mammoviewer.exchange.outgoing import datasheet
from mammoviewer.exchange.outgoing.dataset import LABELS_FORMAT, Export, ExportOptions, gather
from mammoviewer.exchange.outgoing.exporters import EXPORTERS
from mammoviewer.exchange.scheme_file import write_scheme
from mammoviewer.exchange.table import write_table
from mammoviewer.output import OutputFile, OutputFolder, Replacing
from mammoviewer.progress import Progress, portion, silent
from mammoviewer.project.store import Project, files_of


def export(
    project: Project, folder: Path, options: ExportOptions, progress: Progress = silent
) -> Export:
    exporter = EXPORTERS[options.format]
    write = importlib.import_module(f"mammoviewer.exchange.{exporter.module}").write
    sheet = Path(datasheet.sheet_name(exporter.name))
    replacing = Replacing(None, files_of(project.path), overwrite=options.overwrite)
    output = OutputFolder(folder, replacing)
    with output.staged() as scratch:
        replacing.check(folder / sheet)
        dataset = gather(project, options, portion(progress, 0, 0.1))
        _require_images(dataset)
        write(dataset, scratch, portion(progress, 0.1, 0.95))
        _require_images(dataset)
        if not exporter.dicom:
            write_scheme(dataset.scheme, scratch)
        files = output.files()
        datasheet.write(dataset, scratch, files, portion(progress, 0.95, 1))
        outdated = _in_other_splits(folder, set(files), exporter.by_split)
        for file in outdated:
            replacing.check(folder / file)
        if options.overwrite:
            outdated += datasheet.unchanged_files(folder, options.format)
        output.move_in(sheet, outdated)
    return dataset


def _require_images(dataset: Export) -> None:
    if dataset.written:
        return
    if dataset.cases:
        first, others = dataset.cases[0], len(dataset.cases) - 1
        name, cause = first.record.name, dataset.left_out[first.name]
        cause = name + (cause.removeprefix("it") if cause.startswith("it ") else f": {cause}")
        cause += f" ({others:,} more left out)" * bool(others)
        cause += dataset.advice and f". {dataset.advice}"
    elif not dataset.unread:
        cause = "there is none"
    elif dataset.options.format == LABELS_FORMAT:
        cause = "none is read or has labels, and own columns leave only when chosen (--columns)"
    else:
        cause = f"none is read; the format {LABELS_FORMAT} also exports the labels of unread images"
    raise UserError(f"{dataset.project.path}: no image could be exported: {cause}")


def _in_other_splits(folder: Path, files: set[Path], tops: tuple[str, ...]) -> list[Path]:
    """Files in the folder that the export is about to write again, under another split."""
    names = {(file.parts[0], file.name) for file in files}
    present = (path.relative_to(folder) for top in tops for path in (folder / top).glob("*/**/*"))
    return [file for file in present if (file.parts[0], file.name) in names and file not in files]


def check_key_place(key: Path, folder: Path) -> None:
    # Most Macs ignore letter case, which `resolve` leaves as it was typed.
    if Path(folded(str(key.resolve()))).is_relative_to(folded(str(folder.resolve()))):
        raise UserError(f"{key}: the key names patients, so keep it outside {folder}")


def write_key(dataset: Export, output: OutputFile) -> None:
    """The table that leads from pseudonyms back to patients and files. It is not for sharing."""
    rows = (
        {
            "image": case.name,
            "patient": case.patient,
            "source_patient_id": case.record.header.patient_id,
            "source_path": str(case.record.path),
        }
        for case in dataset.written
    )
    with output.staged() as scratch:
        write_table(scratch, ("image", "patient", "source_patient_id", "source_path"), rows)
