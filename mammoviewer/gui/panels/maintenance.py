"""Maintaining a project: backups, finding moved images, and removing a patient."""

import contextlib
import os
from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, QSettings, QTimer
from PySide6.QtWidgets import QListWidget

from mammoviewer import locations
from mammoviewer.curation.removing import remove_patient
from mammoviewer.domain.visibility import Content
from mammoviewer.errors import UserError
from mammoviewer.gui.app.commands import Commands
from mammoviewer.gui.app.file_dialogs import FileDialogs
from mammoviewer.gui.app.job_dialog import JobDialog
from mammoviewer.gui.app.navigator import StudyNavigator
from mammoviewer.gui.app.opener import Opener
from mammoviewer.gui.app.window import MainWindow
from mammoviewer.gui.state.session import WAIT_SECONDS, Session
from mammoviewer.gui.widgets.controls import button, column, confirm, label
from mammoviewer.project import backups, purge
from mammoviewer.project.database import StoreError
from mammoviewer.project.relink import Relinked, relink
from mammoviewer.project.store import Project
from mammoviewer.words import counted

_KEY = "maintenance"
"""Of the jobs that must not run together."""
_FIRST_CHECK_MS, _CHECK_MS = 10_000, 300_000
_QUICK_BYTES = 50_000_000
"""A project up to this size is also backed up as the window closes."""


def install(
    session: Session,
    commands: Commands,
    window: MainWindow,
    navigator: StudyNavigator,
    opener: Opener,
    file_dialogs: FileDialogs,
    settings: QSettings,
) -> object:
    scheduler = BackupScheduler(session, window, opener)
    relinker = Relinker(session, window, file_dialogs)
    remover = PatientRemover(session, window, navigator, settings)
    opener.show_backups = scheduler.show_dialog
    add = commands.section("File", 110)
    add("upkeep.backups", "Backups…", scheduler.show_dialog, shows=Content.IDENTITY)
    add("upkeep.relink", "Find moved images…", relinker.ask)
    shows = Content.IDENTITY | Content.PROJECT
    add = commands.section("Curate", 600, shows=shows, enabled=lambda: session.active)
    add("upkeep.remove", "Remove this patient from the project…", remover.ask)
    return scheduler, relinker, remover


class BackupScheduler(QObject):
    """Backs the open project up from time to time and at the end, and restores a backup."""

    def __init__(self, session: Session, window: MainWindow, opener: Opener) -> None:
        super().__init__(session)
        self._session, self._window, self._opener = session, window, opener
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self._back_up_if_due)
        self._timer.start(_FIRST_CHECK_MS)
        session.project_changed.connect(lambda: self._timer.start(_FIRST_CHECK_MS))
        session.closing.connect(self._back_up_at_close)

    def show_dialog(self, path: Path | None = None) -> None:
        path = path or self._session.project.path
        restore = partial(self._restore, path)
        self._window.show_dialog(BackupsDialog(self._window, self._session, path, restore))

    def _back_up_if_due(self) -> None:
        self._timer.start(_CHECK_MS)
        project, jobs = self._session.project, self._session.jobs
        if project.images.count() and not any(job.key == _KEY for job in jobs.active):
            work = partial(backups.back_up_if_due, project.path)
            jobs.start("Backing up", work, failed=self._failed, key=_KEY, owner=project, quiet=True)

    def _failed(self, error: Exception) -> None:
        if isinstance(error, StoreError) and error.damaged:
            self._session.project.database.damaged = True
            self._opener.offer_backups(str(error), error.path)
        elif os.access(self._session.project.path, os.W_OK):
            self._window.warn(f"The project could not be backed up. {error}", "backup")

    def _back_up_at_close(self) -> None:
        self._timer.stop()
        project = self._session.project
        with contextlib.suppress(UserError, OSError):
            if project.path.stat().st_size <= _QUICK_BYTES and project.images.count():
                backups.back_up_if_due(project.path, now=True)

    def _restore(self, path: Path, backup: Path) -> None:
        def done(_: object) -> None:
            self._window.notify("Restored. What it replaced is kept with the backups")

        def reopen() -> None:
            try:
                self._opener.use(Project(path, wait=WAIT_SECONDS))
            except UserError:
                self._opener.open_project(locations.default_project(), create=True)
                raise

        # The project is closed meanwhile, since a damaged file has to be moved aside.
        if self._opener.open_project(locations.cache_folder() / "restoring.mvproj", create=True):
            work = partial(backups.restore, path, backup)
            self._session.jobs.start(
                "Restoring the backup", work, done=done, ended=reopen, key=_KEY
            )


class BackupsDialog(JobDialog):
    """Lists a project's backups, makes another, or has one restored."""

    def __init__(
        self, window: MainWindow, session: Session, path: Path, restore: Callable[[Path], None]
    ) -> None:
        super().__init__(window, session, "Backups")
        self._path, self._restore = path, restore
        self._heading = label(role="heading")
        self.list = QListWidget()
        self.restore = button("Restore", self._restore_chosen, primary=True)
        about = label(
            "Backups are made automatically while you work. Restoring one keeps the project as it "
            "is now among them, even a damaged one.",
            "muted",
        )
        footer = self.footer(self.restore, button("Close", self.close))
        footer.insertWidget(0, button("Back up now", self._back_up))
        self.setLayout(column(self._heading, self.list, about, footer))
        self.resize(640, 380)
        self.list.currentRowChanged.connect(lambda place: self.restore.setEnabled(place >= 0))
        self._fill()

    def _back_up(self) -> None:
        self.start("Backing up", backups.back_up, self._path, done=lambda _: self._fill())

    def _fill(self) -> None:
        self._backups = backups.backups_of(self._path)
        self._heading.setText(f"{counted(len(self._backups), 'backup')} of {self._path.name}")
        self.list.clear()
        self.list.addItems([f"{backup.when()}    {backup.reason}" for backup in self._backups])
        self.restore.setEnabled(False)
        self.status.clear()

    def _restore_chosen(self) -> None:
        backup = self._backups[self.list.currentRow()]
        self.accept()
        self._restore(backup.path)


class Relinker:
    """Notices that an image's file has gone, and looks for it in a folder that the user names."""

    def __init__(self, session: Session, window: MainWindow, file_dialogs: FileDialogs) -> None:
        self._session, self._window, self._dialogs = session, window, file_dialogs
        session.active_changed.connect(self._offer)
        self._offer()

    def ask(self) -> None:
        if folder := self._dialogs.ask_folder("The folder that holds the images now"):
            self.relink(folder)

    def relink(self, folder: Path) -> None:
        project, jobs = self._session.project, self._session.jobs
        jobs.start("Finding images", relink, project, folder, done=self._report, owner=project)

    def _offer(self) -> None:
        active = self._session.active
        if active and active.problem and not active.record.path.exists():
            text = "This image is no longer where it was. Its readings are safe."
            self._window.warn(text, "relink", {"Find moved images…": self.ask})
        elif active and active.image:
            self._window.banner.clear("relink")

    def _report(self, relinked: Relinked) -> None:
        self._session.refresh(force=True)
        if relinked.missing:
            paths = "\n".join(str(image.path) for image in relinked.missing[:1000])
            self._window.warn(f"{relinked.words()}\nStill missing:\n{paths}", "project:relink")
        else:
            self._window.notify(relinked.words())


class PatientRemover:
    """Removes the active image's patient, and finishes a removal that was stopped."""

    def __init__(
        self, session: Session, window: MainWindow, navigator: StudyNavigator, settings: QSettings
    ) -> None:
        self._session, self._window = session, window
        self._navigator, self._settings = navigator, settings
        session.project_changed.connect(self._finish)
        self._finish()

    def ask(self) -> None:
        if self._session.active is None:
            return
        record = self._session.active.record
        patient_id, what = record.header.patient_id, record.name
        if patient_id:
            images = self._session.project.images.of_patient(patient_id)
            what = f"patient {patient_id}, with {counted(len(images), 'image')},"
        question = (
            f"Remove {what} from this project and its backups? All readings, revisions, comments, "
            "thumbnails and cached features go too, and cannot be brought back. "
            "The image files are not touched."
        )
        if confirm(self._window, question, "Remove for good"):
            self._remove(patient_id, record.digest)

    def _remove(self, patient_id: str, digest: str) -> None:
        session, sidebar, notify = self._session, self._window.sidebar, self._window.notify
        sidebar.setUpdatesEnabled(False)  # A paint would cache a thumbnail again, after the purge.
        self._navigator.close()
        session.forget_images()
        session.outbox.flush()
        self._settings.remove("folder")

        def ended() -> None:
            sidebar.setUpdatesEnabled(True)
            session.refresh(force=True)
            self._navigator.resume()

        work = partial(remove_patient, session.project.path, patient_id, [digest])
        session.jobs.start("Removing the patient", work, done=notify, ended=ended, key=_KEY)

    def _finish(self) -> None:
        project, jobs = self._session.project, self._session.jobs
        if purge.is_unfinished(project):
            jobs.start("Finishing a patient's removal", purge.finish, project.path, key=_KEY)
