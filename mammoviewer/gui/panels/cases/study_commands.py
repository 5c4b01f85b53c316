"""The commands of the list by study, and the warning about a patient id with two names."""

from functools import partial

from PySide6.QtCore import QSettings, QSignalBlocker

from mammoviewer.domain.visibility import Content
from mammoviewer.gui.app.commands import Commands
from mammoviewer.gui.app.navigator import StudyNavigator
from mammoviewer.gui.app.window import MainWindow
from mammoviewer.gui.panels.cases.view import Worklist
from mammoviewer.gui.panels.cases.width import SidebarWidth
from mammoviewer.gui.state.session import Session
from mammoviewer.gui.widgets import theme
from mammoviewer.reading.list_entries import shared_id_warning

_WARNING = "shared id"


def add_study_commands(
    session: Session,
    worklist: Worklist,
    commands: Commands,
    window: MainWindow,
    navigator: StudyNavigator,
    settings: QSettings,
) -> None:
    studies = worklist.studies
    width = SidebarWidth(window, settings)

    def set_wide(wanted: bool) -> None:
        if not wanted:
            width.narrow()
            return
        if not worklist.by_study:
            worklist.list_by_study(True)
        width.widen(studies.full_width())

    def set_by_image(wanted: bool) -> None:
        if wanted and studies.wide:
            set_wide(False)
        worklist.list_by_study(not wanted)

    def toggle_priors() -> None:
        if navigator.study:
            studies.toggle_priors(navigator.study.image_ids[0])

    def has_priors() -> bool:
        hanging = navigator.hanging
        return bool(worklist.by_study and hanging and (hanging.priors or not hanging.is_latest))

    add = commands.section("View/Panels", 701, shows=Content.PROJECT)
    wide = add("cases.wide", "Case list as a table", set_wide, "F10", checked=False)
    by_image = add(
        "cases.by_image", "A row for each image", set_by_image, "Shift+F9", checked=False
    )
    add("cases.priors", "Unfold or fold the priors", toggle_priors, enabled=has_priors)

    def follow() -> None:
        table, by_study = studies.wide and worklist.by_study, worklist.by_study
        for action, checked in ((wide, table), (by_image, not by_study)):
            with QSignalBlocker(action):
                action.setChecked(checked)
        worklist.widen.setIcon(theme.icon("chevron-double-left" if table else "table"))
        worklist.switch.setIcon(theme.icon("image-outline" if by_study else "view-grid-outline"))
        worklist.widen.setToolTip("Narrow the list" if table else "Widen the list into a table")
        worklist.switch.setToolTip(f"Show a row for each {'image' if by_study else 'study'}")
        commands.refresh("cases.priors")

    session.closing.connect(lambda: width.narrow() if studies.wide else None)
    worklist.widen.clicked.connect(wide.trigger)
    worklist.switch.clicked.connect(by_image.trigger)
    studies.doubleClicked.connect(lambda: set_wide(False) if studies.wide else None)
    studies.widened.connect(follow)
    worklist.shown.connect(follow)
    follow()


def warn_of_shared_ids(session: Session, window: MainWindow, navigator: StudyNavigator) -> None:
    """A study that may be a prior, but bears another name, is named and is one click away."""
    said = ""

    def follow() -> None:
        nonlocal said
        study = navigator.study
        others = session.project.studies.maybe_same_patient(study.patient) if study else []
        others = session.visibility.items(Content.PROJECT, others)
        before, said = said, shared_id_warning(others, session.visibility)
        if not said:
            window.banner.clear(_WARNING)
        elif said != before:
            show = partial(navigator.open_study, others[0].number)
            window.warn(said, _WARNING, {"Open it": show})

    def start_afresh() -> None:
        nonlocal said
        said = ""
        follow()

    navigator.study_changed.connect(start_afresh)
    session.store_changed.connect(follow)
    follow()
