"""Opens files, folders, projects and the demo in the window."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path

from PySide6.QtCore import QSettings

from mammoviewer.curation.packs import PACK_FILE
from mammoviewer.domain.study import StudyStatus
from mammoviewer.exchange.incoming.adding import Added, add_images
from mammoviewer.gui.app.navigator import StudyNavigator
from mammoviewer.gui.app.window import MainWindow
from mammoviewer.gui.state.session import Session, open_in_window
from mammoviewer.imaging.signatures import is_dicomdir
from mammoviewer.project.backups import can_be_restored
from mammoviewer.project.database import StoreError
from mammoviewer.project.schema import PROJECT_SUFFIX
from mammoviewer.project.store import Project
from mammoviewer.project.study_list import StudyListing
from mammoviewer.project.study_query import WorklistQuery
from mammoviewer.reading.damaged_views import note_damaged
from mammoviewer.reading.first_study import add_folders, first_to_read

OPENING = "Opening files"
"""The title of the job that adds opened files."""


def project_or_self(path: Path) -> Path:
    """A reader pack's folder stands for its project."""
    return path / PACK_FILE if os.path.isfile(path / PACK_FILE) else path  # noqa: PTH113


class Opener:
    """Adds opened files to the project, or changes to another project."""

    def __init__(
        self, session: Session, navigator: StudyNavigator, window: MainWindow, settings: QSettings
    ) -> None:
        self._session, self._jobs, self._navigator = session, session.jobs, navigator
        self._window, self._settings = window, settings
        self.importers: list[Callable[[list[Path]], list[Path]]] = []
        """Each gets the opened files that are no images, and returns those that it takes on."""
        self.show_backups: Callable[[Path], None] = lambda path: None
        self.opening_folder: Callable[[], None] = lambda: None
        self._unreported: list[Added] | None = []
        window.dropped.connect(self.open)

    def open(self, paths: Sequence[Path]) -> None:
        """Add images to the project and show the first; a project file is opened instead."""
        paths = [project_or_self(path) for path in paths]
        projects = [path for path in paths if path.suffix.lower() == PROJECT_SUFFIX]
        if projects and not self.open_project(projects[0]):
            return
        sources = [path for path in paths if path not in projects]
        if not sources:
            return
        self._settings.setValue("folder", str(sources[0].absolute().parent))
        if any(os.path.isdir(source) or is_dicomdir(source) for source in sources):  # noqa: PTH112
            self._open_folders(sources)
            return
        project, shown = self._session.project, False

        def stored(image_ids: list[int]) -> None:
            nonlocal shown
            self._session.refresh()
            if not shown:
                shown = True
                self._navigator.open(image_ids[0])

        self._jobs.start(
            OPENING,
            add_images,
            project.path,
            sources,
            partial=stored,
            done=self._report,
            owner=project,
        )

    def _open_folders(self, sources: list[Path]) -> None:
        """Start at the first unread latest study, and leave it should a later one turn up."""
        session, navigator, project = self._session, self._navigator, self._session.project
        before, start, found = navigator.study, None, list[int]()

        def choose(image_ids: list[int], any_status: bool = False) -> None:
            nonlocal start
            chosen = first_to_read(project, session.reader, image_ids, any_status=any_status)
            if chosen is not None:
                navigator.open_study(start := chosen)

        def is_at(image_id: int | None) -> bool:
            return image_id in navigator.study.image_ids if navigator.study else image_id is None

        def may_start() -> bool:
            """Someone who has opened another study meanwhile stays with it."""
            return start is None and is_at(before.image_ids[0] if before else None)

        def stored(image_ids: list[int]) -> None:
            found.extend(image_ids)
            session.refresh()
            if may_start():
                choose(image_ids)
            elif start and navigator.hanging and is_at(start) and not navigator.hanging.is_latest:
                listing = StudyListing(project, WorklistQuery(session.reader))
                if listing.status_of(start) is StudyStatus.UNREAD:
                    choose([listing.latest_of(start), *found])

        def done(added: Added) -> None:
            if may_start():
                choose(added.images, any_status=True)
            self._report(added)

        self.opening_folder()
        arguments = project.path, sources, session.reader
        self._jobs.start(OPENING, add_folders, *arguments, partial=stored, done=done, owner=project)

    def open_project(self, path: Path, *, create: bool = False) -> bool:
        """Change to another project. Returns False if the open one stays."""
        if path.absolute() == self._session.project.path:
            return True
        if not all(guard() for guard in self._window.close_guards):
            return False
        try:
            self.use(open_in_window(path, create=create))
        except StoreError as error:
            if not can_be_restored(error):
                raise
            self.offer_backups(str(error), error.path)
            return False
        return True

    def offer_backups(self, text: str, path: Path) -> None:
        self._window.banner.warn(text, "backup", {"Backups…": lambda: self.show_backups(path)})

    def use(self, project: Project) -> None:
        self._navigator.remember_place()
        self._navigator.close()
        self._jobs.cancel_owned(self._session.project)
        self._session.use_project(project)
        self._settings.setValue("project", str(project.path))
        self._navigator.resume()

    def open_demo(self, into_open_project: bool = False) -> None:
        from mammoviewer.teaching.demo import add_demo, demo_project, earlier_demo_project

        if not into_open_project and not self.open_project(demo_project(), create=True):
            return

        def show(_: object = None) -> None:
            self._session.refresh()
            if self._navigator.hanging is None:
                self._navigator.resume()

        project, earlier = self._session.project, earlier_demo_project()
        if project.path == demo_project() and project.images.is_empty() and earlier.is_file():
            self._window.warn(
                "The demo has new studies. The earlier demo is kept, with your work in it.",
                "project",
                {"Open the earlier demo": lambda: self.open_project(earlier)},
            )
        self._jobs.start(
            "Drawing the demo", add_demo, project.path, progressed=show, done=show, owner=project
        )

    def ready(self) -> None:
        """All panels are installed, so importers can be asked."""
        waiting, self._unreported = self._unreported or [], None
        for added in waiting:
            self._report(added)

    def _report(self, added: Added) -> None:
        if self._unreported is not None:
            self._unreported.append(added)
            return
        taken: set[Path] = set()
        for importer in self.importers:
            if offered := [path for path in added.others if path not in taken]:
                taken.update(importer(offered))
        lines = [line for path, line in added.problems.items() if path not in taken]
        if len(lines) > 1:
            names = [path.name for path in added.problems if path not in taken]
            more = f" and {len(names) - 3} more" if len(names) > 3 else ""
            lines.insert(0, f"{len(names)} files were not opened: {', '.join(names[:3])}{more}")
        if damaged := [path for path in added.problems if path not in taken]:
            project, refresh = self._session.project, lambda _: self._session.refresh()
            self._jobs.start(
                "Naming damaged views",
                note_damaged,
                project,
                damaged,
                done=refresh,
                owner=project,
                quiet=True,
            )
        if not added.images and not added.problems:
            lines = ["There are no files in that folder"]
        if lines:
            self._window.banner.warn("\n".join(lines), "opening")
