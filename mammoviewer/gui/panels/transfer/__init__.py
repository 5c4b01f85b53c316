"""Import and export, and what happens to truth files among opened ones."""

from pathlib import Path

from mammoviewer.domain.reading import Role
from mammoviewer.gui.application import Application


def install(bench: Application) -> None:
    def show_import() -> None:
        from mammoviewer.gui.panels.transfer.import_dialog import ImportDialog

        bench.window.show_dialog(ImportDialog(bench))

    def show_export() -> None:
        from mammoviewer.gui.panels.transfer.export_dialog import ExportDialog

        bench.window.show_dialog(ExportDialog(bench))

    def take(files: list[Path]) -> list[Path]:
        from mammoviewer.gui.panels.transfer.opened import take_on

        return take_on(bench, files)

    def allowed() -> bool:
        return not bench.session.presenting and bench.session.reader.role is not Role.LEARNER

    add = bench.commands.add
    add(
        "file.import", "Import…", show_import, menu="File", order=200, key="Ctrl+I", enabled=allowed
    )
    add(
        "file.export", "Export…", show_export, menu="File", order=201, key="Ctrl+E", enabled=allowed
    )
    bench.opener.importers.append(take)
