"""Landmarks, the band in a breast's other views, and linking a lesion's findings."""

from PySide6.QtCore import QSettings

from mammoviewer.domain.landmarks import Correction, has_landmarks
from mammoviewer.gui.app.commands import Commands
from mammoviewer.gui.app.lesions import LesionEditor
from mammoviewer.gui.app.navigator import StudyNavigator
from mammoviewer.gui.app.window import MainWindow
from mammoviewer.gui.canvas.grid import ViewportGrid
from mammoviewer.gui.panels.localising.bands import Bands
from mammoviewer.gui.panels.localising.grips import LandmarkGrips
from mammoviewer.gui.panels.localising.linking import Linking
from mammoviewer.gui.state.editor import Editor
from mammoviewer.gui.state.session import Session

_BAND_SETTING = "locate/band"


def install(
    session: Session,
    editor: Editor,
    commands: Commands,
    window: MainWindow,
    canvas: ViewportGrid,
    navigator: StudyNavigator,
    lesions: LesionEditor,
    settings: QSettings,
) -> object:
    linking = Linking(session, editor, commands, window, lesions)
    grips = LandmarkGrips(canvas, editor, window.notify)
    bands = Bands(canvas, editor.landmarks, navigator, lesions, grips, linking.hint)
    bands.show(bool(settings.value(_BAND_SETTING, True, bool)))

    def show_bands(shown: bool) -> None:
        settings.setValue(_BAND_SETTING, shown)
        bands.show(shown)
        window.notify(f"The band in other views is {'on' if shown else 'off'}")

    def reset() -> None:
        if session.active:
            editor.correct(session.active, Correction(), "Reset landmarks")
            window.notify("This image's landmarks are as they were found")

    def can_reset() -> bool:
        return bool(session.active and has_landmarks(session.active.record.header))

    add = commands.section("Report", 300)
    add(
        "locate.link",
        "Link the finding, or accept its position",
        linking.take_offer,
        "Shift+L",
        enabled=lambda: session.active and session.active.selected,
    ).setAutoRepeat(False)
    add("locate.band", "Band in other views", show_bands, "Shift+X", checked=bands.shown)
    add("locate.landmarks", "Nipple and chest wall", grips.show, "Shift+P", checked=False)
    add("locate.reset", "Reset the nipple and chest wall", reset, enabled=can_reset)
    return linking, grips, bands
