"""Import and export, and what happens to truth files among opened ones."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QSettings

from mammoviewer.domain.visibility import Content
from mammoviewer.exchange.incoming.importing import import_source
from mammoviewer.exchange.incoming.leftovers import closing_lines
from mammoviewer.exchange.incoming.staged import ImportOptions, Staged
from mammoviewer.exchange.incoming.store import ImportOutcome
from mammoviewer.gui.app.commands import Commands
from mammoviewer.gui.app.file_dialogs import FileDialogs
from mammoviewer.gui.app.navigator import StudyNavigator
from mammoviewer.gui.app.opener import Opener
from mammoviewer.gui.app.window import MainWindow
from mammoviewer.gui.panels.transfer.export_dialog import ExportDialog
from mammoviewer.gui.panels.transfer.import_dialog import ImportDialog, outcome_text
from mammoviewer.gui.state.session import Session
from mammoviewer.reading.opened_files import common_source, sort_files


def install(
    session: Session,
    commands: Commands,
    window: MainWindow,
    navigator: StudyNavigator,
    opener: Opener,
    file_dialogs: FileDialogs,
    settings: QSettings,
) -> None:
    def announce(outcome: ImportOutcome) -> None:
        session.refresh(force=True)
        window.notify(f"Imported {outcome_text(outcome, session.visibility)}")
        if outcome.image_ids and navigator.study is None:
            navigator.open(outcome.image_ids[0])

    def show_import(source: Path | None = None, only: tuple[Path, ...] = ()) -> None:
        dialog = ImportDialog(window, session, file_dialogs, source, only)
        dialog.imported.connect(announce)
        window.show_dialog(dialog)

    def show_export() -> None:
        window.show_dialog(ExportDialog(window, session, navigator, file_dialogs, settings))

    def objects_imported(result: tuple[Staged, ImportOutcome]) -> None:
        staged, outcome = result
        announce(outcome)
        if lines := [*map(str, staged.unused), *closing_lines(staged)]:
            window.warn("\n".join(lines), "import")

    def take(files: list[Path]) -> list[Path]:
        """Import DICOM objects at once and preview truth. Returns the files dealt with."""
        objects, truth, notes = sort_files(files)
        if objects:
            (source, only), project = common_source(objects), session.project
            work = partial(import_source, source, project.path, ImportOptions(only=only))
            session.jobs.start(
                "Importing DICOM objects", work, done=objects_imported, owner=project
            )
        if truth and importing.isEnabled():
            show_import(*common_source(truth))
        elif truth:
            mode = session.visibility.text("the quiz", "presentation mode")
            window.notify(f"Leave {mode} to import the truth that came with these files")
        return [*objects, *truth, *notes]

    add = commands.section("File", 200, shows=Content.IDENTITY | Content.PROJECT)
    importing = add("file.import", "Import…", show_import, "Ctrl+I")
    add("file.export", "Export…", show_export, "Ctrl+E")
    opener.importers.append(take)
