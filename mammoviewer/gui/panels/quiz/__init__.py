"""The Quiz panel."""

from PySide6.QtCore import QSettings

from mammoviewer.gui.app.commands import Commands
from mammoviewer.gui.app.navigator import StudyNavigator
from mammoviewer.gui.app.readers import ReaderSession
from mammoviewer.gui.app.window import MainWindow
from mammoviewer.gui.canvas.grid import ViewportGrid
from mammoviewer.gui.panels.quiz.opinion import Opinion
from mammoviewer.gui.panels.quiz.panel import QuizPanel
from mammoviewer.gui.panels.quiz.session import QuizSession
from mammoviewer.gui.state.editor import Editor
from mammoviewer.gui.state.predictions import PredictionService
from mammoviewer.gui.state.session import Session
from mammoviewer.teaching.quiz import Attempt


def install(
    session: Session,
    editor: Editor,
    navigator: StudyNavigator,
    canvas: ViewportGrid,
    readers: ReaderSession,
    predictions: PredictionService,
    window: MainWindow,
    commands: Commands,
    settings: QSettings,
) -> None:
    def new_session(attempt: Attempt) -> QuizSession:
        running = QuizSession(session, editor, navigator, canvas, readers, attempt)
        # An answer reveals the truth as another reader's outlines.
        if not (others := commands["readers.others"]).isChecked():
            others.trigger()
        return running

    opinion = Opinion(session, canvas, predictions)
    panel = QuizPanel(session, window, settings, opinion, new_session)
    readers.changed.connect(panel.refresh)
    window.add_panel("quiz", "Quiz", "school-outline", panel, 80)
    commands.section("Teach", 300)("teach.quiz", "Quiz", lambda: window.panels.choose("quiz"))
