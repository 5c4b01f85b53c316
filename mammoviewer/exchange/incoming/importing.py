"""An import from end to end: read everything first, then store all or nothing."""

from collections import Counter
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path

from mammoviewer.errors import UserError
from mammoviewer.exchange import scheme_file
from mammoviewer.exchange.file_names import IMAGE_SUFFIXES, is_mask
from mammoviewer.exchange.incoming import late_images
from mammoviewer.exchange.incoming.cells import note_cells
from mammoviewer.exchange.incoming.context import ImportContext
from mammoviewer.exchange.incoming.joining import join_labels
from mammoviewer.exchange.incoming.leftovers import name_skipped_files
from mammoviewer.exchange.incoming.own_export import OwnExport
from mammoviewer.exchange.incoming.recognise import IMPORTERS, Importer, importer_of, truth_files
from mammoviewer.exchange.incoming.stacks import Stacks
from mammoviewer.exchange.incoming.staged import DEFAULTS, ImportOptions, Staged
from mammoviewer.exchange.incoming.store import ImportOutcome, foresee, store
from mammoviewer.exchange.own_files import is_derived, is_exported_picture
from mammoviewer.exchange.pseudonyms import IMAGE_NAME
from mammoviewer.exchange.resolver import ImageResolver
from mammoviewer.exchange.table import is_table, read_table
from mammoviewer.exchange.text import EncodingError, FormatError, in_encoding, quoted, read_json
from mammoviewer.imaging.errors import DicomObject, NotAnImage
from mammoviewer.imaging.read import files_under
from mammoviewer.imaging.signatures import is_dicomdir
from mammoviewer.progress import Progress, portion, silent
from mammoviewer.project.backups import back_up_if_due
from mammoviewer.project.database import StoreError
from mammoviewer.project.readers import IMPORTED_TRUTH
from mammoviewer.project.schema import PROJECT_SUFFIX
from mammoviewer.project.store import Project
from mammoviewer.words import counted

TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".xlsm", ".xls", ".ods")


def import_source(
    source: Path, project: Path, options: ImportOptions = DEFAULTS, progress: Progress = silent
) -> tuple[Staged, ImportOutcome]:
    staged = stage_source(source, project, options, portion(progress, 0, 0.9))
    return staged, store_staged(staged, project, portion(progress, 0.9, 1))


def stage_source(
    source: Path,
    project: Path,
    options: ImportOptions = DEFAULTS,
    progress: Progress = silent,
    *,
    into: Staged | None = None,
) -> Staged:
    """Read a folder or a file. The project need not exist, and is not changed."""
    if not source.exists():
        raise FormatError(f"{source}: does not exist")
    if options.images and not options.images.is_dir():
        raise FormatError(f"{options.images}: is not a folder")
    with opened_if_there(project) as existing, in_encoding(options.encoding):
        context = ImportContext(into or Staged(source), existing, options, progress)
        source, export = context.staged.source, OwnExport.around(context.folder)
        if source.is_dir():
            _folder(context, list(options.only) or ImageResolver([source], progress=progress).files)
        elif is_dicomdir(source):
            _folder(context, list(files_under([source])))
        elif importer := IMPORTERS.get(options.format) or _importer_of_file(source):
            _truth(context, importer, [source])
            _overlay_planes(context, list(context.staged.entries), as_findings=False)
        else:
            _images(context, [source], alone=True)
            _overlay_planes(context, [source], as_findings=True)
        late_images.stage_marks(list(context.staged.entries.values()), context)
        _declare_scheme(context, export.folder if export else context.folder)
        join_labels(context)
        if export:
            export.drop_repeats(context)
        name_skipped_files(context, export)
    note_cells(context.staged)
    _note_crossing_patients(context)
    _note_other_patient_ids(context)
    return context.staged


def store_staged(staged: Staged, project: Path, progress: Progress = silent) -> ImportOutcome:
    """Store all or nothing. After a failure or a cancel, a new project is not left behind."""
    if not staged.entries and not _takes_back(staged, project):
        more = f" (and {len(staged.unused) - 1:,} more)" if len(staged.unused) > 1 else ""
        cause = f"{staged.unused[0]}{more}" if staged.unused else "it names or holds no image"
        raise UserError(f"{staged.source}: nothing could be imported: {cause}")
    keep = project.exists()
    back_up_if_due(project)
    try:
        with Project(project, create=True) as opened:
            try:
                return store(staged, opened, progress)
            finally:
                keep = keep or _is_in_use(opened)
    except BaseException:
        if not keep:
            project.unlink(missing_ok=True)
        raise


def _is_in_use(project: Project) -> bool:
    """Whether it holds images, which someone else may have worked on while the import ran."""
    try:
        return not project.images.is_empty()
    except StoreError as error:
        return not error.damaged


def _takes_back(staged: Staged, project: Path) -> bool:
    """Whether every row has been deleted from a source that was imported before."""
    with opened_if_there(project) as existing:
        return not staged.unused and foresee(staged, existing).withdrawn > 0


def opened_if_there(project: Path) -> AbstractContextManager[Project | None]:
    return Project(project) if project.is_file() and project.stat().st_size else nullcontext()


def _importer_of_file(path: Path) -> Importer | None:
    importer = importer_of(path)
    if importer is None and path.suffix.lower() == ".json":
        read_json(path)
        raise FormatError(f"{path}: is not a COCO, labelme, VIA or GeoJSON file")
    if importer is None and path.suffix.lower() in TABLE_SUFFIXES:
        return IMPORTERS["manifest"]
    return importer


def _folder(context: ImportContext, files: list[Path]) -> None:
    context.images.stacks = Stacks(context.project, files)
    found = {} if context.options.format == "images" else truth_files(files)
    chosen = _chosen(context, found, files)
    tables = IMPORTERS["manifest"]
    if not context.options.format and set(chosen) <= {tables}:
        decoded = set(found.get(tables, ()))
        _refuse_undecoded_tables([file for file in files if file not in decoded])
    for importer, own in chosen.items():
        _truth(context, importer, own)
    for importer, claimed in found.items():
        read = {*chosen.get(importer, ())} | context.consumed
        context.skip_files(*(file for file in claimed if file not in read))
    taken = context.consumed.union(*found.values())
    rest = [file for file in files if file not in taken and PROJECT_SUFFIX not in file.name]
    masks = _mask_folders(context)
    context.skip_files(*(file for file in rest if file.parent in masks))
    rest = [file for file in rest if file.parent not in masks]
    _images(context, rest)
    # Beside a data set's own truth, a second reader's findings would leave the truth unsettled.
    _overlay_planes(context, list(context.staged.entries) if chosen else rest, not chosen)


def _refuse_undecoded_tables(files: Sequence[Path]) -> None:
    """Such a table may be the truth. Without it, its masks would pass for images."""
    for file in filter(is_table, files):
        try:
            read_table(file, peek=True)
        except EncodingError:
            raise
        except FormatError:
            continue  # It is listed with the files that were not used.


def _mask_folders(context: ImportContext) -> set[Path]:
    """Where the source has masks and no image. Whatever their name, their other files are none."""
    return {mask.parent for mask in context.masks} - {p.parent for p in context.staged.entries}


def _chosen(
    context: ImportContext, found: dict[Importer, list[Path]], files: list[Path]
) -> dict[Importer, list[Path]]:
    """What of a folder is imported: one format, and tables that only label its images."""
    options, tables = context.options, IMPORTERS["manifest"]
    if tables not in found and (options.format == tables.name or (options.columns and not found)):
        found = found | ({tables: every} if (every := list(filter(is_table, files))) else {})
    if wanted := IMPORTERS.get(options.format):
        if wanted not in found and wanted.name != "masks":
            raise FormatError(f"{context.folder}: holds no {wanted.title} file")
        return {wanted: found.get(wanted, files)}
    labels = list(filter(tables.module.only_labels, found.get(tables, ())))
    gives_way = labels == found.get(tables) and len(found) > 1
    first = next((each for each in found if not (each is tables and gives_way)), None)
    if first is None:
        return {}
    joins = labels and first is not tables and not first.reader
    return {first: found[first]} | ({tables: labels} if joins else {})


def _declare_scheme(context: ImportContext, folder: Path) -> None:
    path = folder / scheme_file.FILE_NAME
    if context.staged.reader and scheme_file.is_scheme_file(path):
        context.staged.classes[:0] = scheme_file.read_scheme(path).classes
        context.consumed.add(path)
        context.skipped_files.pop(path, None)


def _truth(context: ImportContext, importer: Importer, files: Sequence[Path]) -> None:
    staged = context.staged
    if staged.reader:  # It joins the truth that has been read.
        importer.module.read(files, context)
        staged.title = f"{staged.title} with labels"
        return
    staged.title = importer.title
    staged.reader = context.options.reader or importer.reader or IMPORTED_TRUTH
    staged.apart = not (context.options.reader or importer.reader)
    importer.module.read(files, context)
    context.consumed.update(file for file in files if importer.name != "masks" or is_mask(file))


def _images(context: ImportContext, files: Sequence[Path], *, alone: bool = False) -> None:
    objects = []
    for file in context.each(files, "images"):
        with context.row(context.place_of(file)):
            if not alone and is_derived(file):
                context.skip_files(file)
                continue
            key = IMAGE_NAME.search(file.stem)
            if key and is_exported_picture(file) and context.images.original_of(file, key[1]):
                continue
            try:
                context.images.at(file)
            except DicomObject:
                objects.append(file)
            except NotAnImage:
                if alone or file.suffix.lower() in IMAGE_SUFFIXES:
                    raise
                context.skip_files(file)
    if objects:
        _dicom_objects(context, objects)


def _note_crossing_patients(context: ImportContext) -> None:
    entries = context.staged.entries.values()
    pairs = {
        (e.corrections.get("patient_id", e.record.header.patient_id), e.split) for e in entries
    }
    splits = Counter(patient for patient, split in pairs if patient and split)
    if crossing := sum(number > 1 for number in splits.values()):
        context.note(f"Patients in more than one of the source's splits: {crossing:,}")


def _note_other_patient_ids(context: ImportContext) -> None:
    changed = []
    for entry in context.staged.entries.values():
        record, given = entry.record, entry.corrections.get("patient_id")
        if given and record.header.patient_id not in ("", given):
            changed.append((record, given))
    if changed:
        record, given = changed[0]
        own = quoted(record.header.patient_id)
        kept = " Reports and DICOM exports keep the file's own." * record.header.dicom
        context.note(
            f"The source gives {counted(len(changed), 'image')} another patient id, such as "
            f"{quoted(given)} for {record.path}, which has {own}.{kept}"
        )


def _overlay_planes(context: ImportContext, files: Sequence[Path], as_findings: bool) -> None:
    entries = (context.staged.entries.get(file) for file in files)
    if dicom := [entry for entry in entries if entry and entry.record.header.dicom]:
        # Deferred: pydicom would delay the window's first image.
        from mammoviewer.exchange.incoming import roi_overlays

        as_findings = as_findings and context.options.format != "images"
        roi_overlays.read(dicom, context, as_findings=as_findings)


def _dicom_objects(context: ImportContext, files: Sequence[Path]) -> None:
    # Deferred: highdicom would delay the window's first image.
    from mammoviewer.exchange.incoming import dicom_objects

    if context.options.format != "images":
        if not context.staged.reader:
            context.staged.title = "DICOM"
        dicom_objects.read(files, context)
    else:
        context.skip_files(*files)
