"""Looking after a project: backups, relinking moved images, and removing a patient."""

import contextlib
import os
from pathlib import Path

from PySide6.QtCore import QObject, QTimer
from PySide6.QtWidgets import QDialog, QFileDialog, QListWidget

from mammoviewer import locations
from mammoviewer.errors import UserError
from mammoviewer.gui.application import Application
from mammoviewer.gui.panels.cases import worklist_of
from mammoviewer.gui.state.session import WAIT_SECONDS
from mammoviewer.gui.widgets.controls import button, column, confirm, label, row
from mammoviewer.project import backups, purge
from mammoviewer.project.database import StoreError
from mammoviewer.project.relink import Relinked, relink
from mammoviewer.project.store import Project
from mammoviewer.words import counted

_FIRST_LOOK_MS, _LOOK_MS = 10_000, 300_000
_QUICK_BYTES = 50_000_000
"""A project up to this size is also backed up as the window closes."""


def install(bench: Application) -> None:
    upkeep = bench.parts["upkeep"] = Upkeep(bench)
    session, add = bench.session, bench.commands.add

    def private() -> bool:
        return not session.presenting

    add("upkeep.backups", "Backups…", upkeep.show_backups, menu="File", order=110, enabled=private)
    add("upkeep.relink", "Find moved images…", upkeep.ask_relink, menu="File", order=111)
    add(
        "upkeep.remove",
        "Remove this patient from the project…",
        upkeep.ask_remove,
        menu="Curate",
        order=600,
        enabled=lambda: session.active and private() and not bench.readers.in_quiz,
    )


class Upkeep(QObject):
    def __init__(self, bench: Application) -> None:
        super().__init__(bench)
        self._bench, self._session = bench, bench.session
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self.back_up_if_due)
        self._timer.start(_FIRST_LOOK_MS)
        self._session.project_changed.connect(self._project_changed)
        self._session.active_changed.connect(self._offer_relink)
        bench.opener.show_backups = self.show_backups
        bench.session.closing.connect(self._back_up_at_close)
        self._offer_relink()
        self._finish_purge()

    def _finish_purge(self) -> None:
        """One that was stopped after the patient had gone from the list."""
        project = self._session.project
        if purge.is_unfinished(project):
            self._bench.jobs.start(
                "Finishing a patient's removal", purge.finish, project.path, key="upkeep"
            )

    def back_up_if_due(self) -> None:
        self._timer.start(_LOOK_MS)
        project = self._session.project
        busy = any(job.key == "upkeep" for job in self._bench.jobs.active)
        if not busy and project.database.value("SELECT 1 FROM images LIMIT 1"):
            self._bench.jobs.start(
                "Backing up",
                backups.back_up_if_due,
                project.path,
                failed=self._backup_failed,
                key="upkeep",
                owner=project,
                quiet=True,
            )

    def _backup_failed(self, error: Exception) -> None:
        if isinstance(error, StoreError) and error.damaged:
            self._session.project.database.damaged = True
            self._bench.opener.offer_backups(str(error), error.path)
        elif os.access(self._session.project.path, os.W_OK):
            self._bench.window.warn(f"The project could not be backed up. {error}", "backup")

    def _back_up_at_close(self) -> None:
        self._timer.stop()
        project = self._session.project
        with contextlib.suppress(UserError, OSError):
            if project.path.stat().st_size <= _QUICK_BYTES and project.images.count():
                backups.back_up_if_due(project.path, now=True)

    def _project_changed(self) -> None:
        self._timer.start(_FIRST_LOOK_MS)
        self._finish_purge()

    def show_backups(self, path: Path | None = None) -> None:
        self._bench.window.show_dialog(
            BackupsDialog(self._bench, self, path or self._session.project.path)
        )

    def restore(self, path: Path, backup: Path) -> None:
        """The project is closed meanwhile, since a damaged file has to be moved aside."""
        bench = self._bench
        waiting = locations.cache_folder() / "restoring.mvproj"
        if not bench.opener.open_project(waiting, create=True):
            return

        def reopen() -> None:
            try:
                bench.opener.use(Project(path, wait=WAIT_SECONDS))
            except UserError:
                bench.opener.open_project(locations.default_project(), create=True)
                raise

        bench.jobs.start(
            "Restoring the backup",
            backups.restore,
            path,
            backup,
            done=lambda _: bench.window.notify(
                "Restored. What it replaced is kept with the backups"
            ),
            ended=reopen,
            key="upkeep",
        )

    def _offer_relink(self) -> None:
        active = self._session.active
        if active and active.problem and not active.record.path.exists():
            text = "This image is no longer where it was. Its readings are safe."
            self._bench.window.warn(text, "relink", {"Find moved images…": self.ask_relink})
        elif active and active.image:
            self._bench.window.banner.clear("relink")

    def ask_relink(self) -> None:
        bench = self._bench
        title = "The folder that holds the images now"
        if name := QFileDialog.getExistingDirectory(
            bench.window, title, str(bench.file_dialogs.folder())
        ):
            self.relink(Path(name))

    def relink(self, folder: Path) -> None:
        bench = self._bench

        def done(relinked: Relinked) -> None:
            self._session.refresh(force=True)
            if relinked.missing:
                paths = "\n".join(str(image.path) for image in relinked.missing[:1000])
                bench.window.warn(f"{relinked.words()}\nStill missing:\n{paths}", "project:relink")
            else:
                bench.window.notify(relinked.words())

        project = self._session.project
        bench.jobs.start("Finding images", relink, project.path, folder, done=done, owner=project)

    def ask_remove(self) -> None:
        active = self._session.active
        if active is None:
            return
        header, what = active.record.header, active.record.name
        if header.patient_id:
            images = self._session.project.images.where("patient_id = ?", header.patient_id)
            what = f"patient {header.patient_id}, with {counted(len(images), 'image')},"
        question = (
            f"Remove {what} from this project and its backups? All readings, revisions, comments, "
            "thumbnails and cached features go too, and cannot be brought back. "
            "The image files are not touched."
        )
        if confirm(self._bench.window, question, "Remove for good"):
            self.remove(header.patient_id, active.record.digest)

    def remove(self, patient_id: str, digest: str) -> None:
        from mammoviewer.curation.removing import remove_patient

        bench, session = self._bench, self._session
        bench.navigator.close()
        session.loader.clear()
        worklist = worklist_of(bench)
        worklist.hide()  # Or it might cache a thumbnail again, just after the purge.
        worklist.pictures.clear()
        session.outbox.flush()
        bench.settings.remove("folder")

        def ended() -> None:
            session.refresh(force=True)
            worklist.show()
            bench.navigator.resume()

        arguments = (session.project.path, patient_id, [digest])
        bench.jobs.start(
            "Removing the patient",
            remove_patient,
            *arguments,
            done=bench.window.notify,
            ended=ended,
            key="upkeep",
        )


class BackupsDialog(QDialog):
    def __init__(self, bench: Application, upkeep: Upkeep, path: Path) -> None:
        super().__init__()
        self.setWindowTitle("Backups")
        self._bench, self._upkeep = bench, upkeep
        self._path = path
        self._backups: list[backups.Backup] = []
        self._heading = label(role="heading")
        self.list = QListWidget()
        self.restore = button("Restore", self._restore, primary=True)
        about = label(
            "Backups are made automatically while you work. Restoring one keeps the project as it "
            "is now among them, even a damaged one.",
            "muted",
        )
        buttons = row(
            button("Back up now", self.back_up),
            None,
            self.restore,
            button("Close", self.close),
        )
        self.setLayout(column(self._heading, self.list, about, buttons))
        self.resize(560, 380)
        self.list.currentRowChanged.connect(lambda place: self.restore.setEnabled(place >= 0))
        self.finished.connect(lambda: bench.jobs.cancel_owned(self))
        bench.session.visibility_changed.connect(self.close)
        self._fill()

    def back_up(self) -> None:
        self._bench.jobs.start(
            "Backing up", backups.back_up, self._path, done=lambda _: self._fill(), owner=self
        )

    def _fill(self) -> None:
        self._backups = backups.backups_of(self._path)
        self._heading.setText(f"{counted(len(self._backups), 'backup')} of {self._path.name}")
        self.list.clear()
        self.list.addItems([f"{backup.when()}    {backup.reason}" for backup in self._backups])
        self.restore.setEnabled(False)

    def _restore(self) -> None:
        path, backup = self._path, self._backups[self.list.currentRow()].path
        self.accept()
        self._upkeep.restore(path, backup)
