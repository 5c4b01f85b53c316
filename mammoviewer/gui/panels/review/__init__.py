"""Reviewing models' suggestions: the panel, the bar, and their commands and keys."""

from mammoviewer.domain.visibility import Content
from mammoviewer.gui.app.commands import Commands
from mammoviewer.gui.app.navigator import StudyNavigator
from mammoviewer.gui.app.readers import ReaderSession
from mammoviewer.gui.app.report import ReportSession
from mammoviewer.gui.app.restrictions import Restriction
from mammoviewer.gui.app.window import MainWindow
from mammoviewer.gui.canvas.grid import ViewportGrid
from mammoviewer.gui.panels.review.bar import ReviewBar
from mammoviewer.gui.panels.review.keys import ReviewKeys
from mammoviewer.gui.panels.review.outlining import SuggestedOutlines
from mammoviewer.gui.panels.review.panel import ReviewPanel
from mammoviewer.gui.panels.review.place import SuggestionPlace
from mammoviewer.gui.panels.review.run import ReviewRun
from mammoviewer.gui.panels.review.waiting import WaitingSuggestions
from mammoviewer.gui.state.catalogue import ModelCatalogue
from mammoviewer.gui.state.editor import Editor
from mammoviewer.gui.state.predictions import PredictionService
from mammoviewer.gui.state.session import Session


def install(
    session: Session,
    editor: Editor,
    commands: Commands,
    window: MainWindow,
    canvas: ViewportGrid,
    navigator: StudyNavigator,
    readers: ReaderSession,
    report: ReportSession,
    catalogue: ModelCatalogue,
    predictions: PredictionService,
) -> object:
    waiting = WaitingSuggestions(session, catalogue, predictions.networks)
    outlines = SuggestedOutlines(session, catalogue)
    run = ReviewRun(session, editor, navigator, readers, report, waiting, outlines)

    def start() -> None:
        window.workspaces.choose("curate", "review")
        window.panels.choose("review")
        run.start()

    add = commands.section("Curate", 600, shows=Content.TRUTH)
    add("review.start", "Review suggestions", start, "Shift+R")
    keys = ReviewKeys(session, commands, window, run)
    panel = ReviewPanel(session, commands, waiting, run)
    window.add_panel("review", "Review", "check-all", panel, 50)
    Restriction(session, panel, Content.TRUTH, lambda _: run.stop())
    bar = ReviewBar(commands, run, waiting)
    window.above_canvas.insertWidget(window.above_canvas.count() - 1, bar)
    place = SuggestionPlace(canvas, run, outlines)
    canvas.add_layer(place.paint, 45)
    session.active_changed.connect(place.visit)
    run.changed.connect(place.visit)
    run.changed.connect(bar.present)
    run.changed.connect(canvas.redraw)
    waiting.changed.connect(bar.present)
    bar.present()
    return keys, place
