"""The Models panel, the outlining tool, and the dialogs that run, train and evaluate models."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QSettings
from PySide6.QtWidgets import QDialog

from mammoviewer.domain.visibility import Content
from mammoviewer.gui.app.commands import Commands
from mammoviewer.gui.app.file_dialogs import FileDialogs
from mammoviewer.gui.app.lesions import LesionEditor
from mammoviewer.gui.app.navigator import StudyNavigator
from mammoviewer.gui.app.report import ReportSession
from mammoviewer.gui.app.window import MainWindow
from mammoviewer.gui.canvas.grid import ViewportGrid
from mammoviewer.gui.panels.models.batch import BatchDialog, PrelabelDialog
from mammoviewer.gui.panels.models.cad_view import cad_badge
from mammoviewer.gui.panels.models.combinations import CombinationsDialog
from mammoviewer.gui.panels.models.detection import DetectionSection
from mammoviewer.gui.panels.models.evaluation import EvaluateDialog, EvaluateModelDialog
from mammoviewer.gui.panels.models.job_form import ModelJobForm
from mammoviewer.gui.panels.models.mark_actions import MarkActions
from mammoviewer.gui.panels.models.model_files import ModelFiles
from mammoviewer.gui.panels.models.outline_tool import OutlineTool
from mammoviewer.gui.panels.models.overlay import paint_results
from mammoviewer.gui.panels.models.panel import (
    ClassificationSection,
    ModelsPanel,
    OutlineSection,
    OverlayControls,
)
from mammoviewer.gui.panels.models.recipe_editor import RecipeEditor
from mammoviewer.gui.panels.models.result_choice import ResultChoice
from mammoviewer.gui.panels.models.result_view import ResultView
from mammoviewer.gui.panels.models.screening import Screening
from mammoviewer.gui.panels.models.section import ModelSection
from mammoviewer.gui.panels.models.settings import SettingsDialog
from mammoviewer.gui.panels.models.study_display import StudyDisplay
from mammoviewer.gui.panels.models.study_overlay import paint_study_result, study_badge
from mammoviewer.gui.panels.models.study_section import StudySection
from mammoviewer.gui.panels.models.thumbnails import DecidingImages, SimilarCases
from mammoviewer.gui.panels.models.training import TrainDialog
from mammoviewer.gui.state.catalogue import ModelCatalogue, Purpose
from mammoviewer.gui.state.editor import Editor
from mammoviewer.gui.state.marks import MarkReview
from mammoviewer.gui.state.predictions import PredictionService, subject
from mammoviewer.gui.state.session import Session


def install(
    session: Session,
    editor: Editor,
    commands: Commands,
    window: MainWindow,
    canvas: ViewportGrid,
    navigator: StudyNavigator,
    lesions: LesionEditor,
    report: ReportSession,
    dialogs: FileDialogs,
    catalogue: ModelCatalogue,
    predictions: PredictionService,
    settings: QSettings,
) -> None:
    files = ModelFiles(window, session.jobs, catalogue, dialogs)
    marks = MarkReview(session, editor, catalogue, settings)
    actions = MarkActions(session, navigator, canvas, report, lesions, predictions, marks)
    study = StudyDisplay(session, editor, window, navigator, report, predictions, marks, settings)
    screening = Screening(window, session, navigator)
    similar = SimilarCases(session, editor, navigator, catalogue, predictions)
    window.add_tool(OutlineTool(session, editor, canvas, window, catalogue, predictions), order=50)
    canvas.add_layer(partial(paint_results, predictions, marks, lesions, study), 40)
    canvas.add_layer(partial(paint_study_result, study, predictions, marks, canvas), 41)
    canvas.badges.append(partial(study_badge, study))
    canvas.badges.append(partial(cad_badge, predictions, marks, canvas))
    _add_run_commands(commands, window, session, predictions, files, screening, similar)
    _add_study_commands(commands, canvas, navigator, predictions, study, screening)
    _add_dialog_commands(commands, window, session, navigator, dialogs, files)

    report_choice = partial(ResultChoice, session, navigator, report)

    def view(purpose: Purpose) -> ResultView:
        deciding = DecidingImages(session, navigator)
        return ResultView(
            purpose, session, catalogue, predictions, report_choice(), deciding, lesions
        )

    sections: list[ModelSection | StudySection] = [
        StudySection(study, actions, files, commands, screening, report_choice()),
        DetectionSection(study, actions, files, commands, screening, report_choice()),
        OutlineSection(predictions, files, commands, view(Purpose.OUTLINE)),
        ClassificationSection(predictions, files, commands, view(Purpose.CLASSIFY), similar),
    ]
    overlay = OverlayControls(session, predictions, commands, lesions)
    panel = ModelsPanel(session, catalogue, commands, sections, overlay)
    window.add_panel("models", "Models", "brain", panel, 30)
    if window.panels.current == "assist":  # Saved by a release in which that was a panel.
        window.panels.choose("models")

    def show_failure(text: str) -> None:
        if panel.isVisible():
            panel.show_failure()
        else:
            window.warn(text, "prediction")

    for signal in (predictions.changed, screening.changed, session.reading_changed):
        signal.connect(panel.present)
    for signal in (marks.changed, study.changed):
        signal.connect(panel.present)
        signal.connect(canvas.redraw)
    predictions.overlay_changed.connect(canvas.redraw)
    predictions.failed.connect(show_failure)
    predictions.warned.connect(lambda text: window.warn(text, "prediction"))
    catalogue.unreadable.connect(lambda text: window.warn(text, "models"))
    catalogue.fell_back.connect(lambda text: window.warn(text, "device"))
    canvas.redraw()


def _add_run_commands(
    commands: Commands,
    window: MainWindow,
    session: Session,
    predictions: PredictionService,
    files: ModelFiles,
    screening: Screening,
    similar: SimilarCases,
) -> None:
    def reveal() -> None:
        window.panels.choose("models")
        if not predictions.shown:
            commands["models.hide"].trigger()

    def run(purpose: Purpose, whole: bool = False) -> None:
        if document := session.loaded:
            card = files.catalogue.require(purpose)
            reveal()
            start = partial(predictions.run, document, card, whole=whole)
            files.with_backbones(card.recipe.backbones, start)

    def screen() -> None:
        card = files.catalogue.require(Purpose.DETECT)
        files.with_backbones(card.recipe.backbones, partial(screening.start, card))

    def compare() -> None:
        reveal()
        similar.search()

    def may_run() -> bool:
        return predictions.may_run(session.loaded)

    def has_subject() -> object:
        return may_run() and session.loaded and subject(session.loaded)

    def hide(checked: bool) -> None:
        predictions.set_shown(not checked)

    add = commands.section("Models", 0, enabled=may_run)
    add("models.run", "Classify", partial(run, Purpose.CLASSIFY), "K", toolbar="brain")
    add("models.whole", "Classify the whole image", partial(run, Purpose.CLASSIFY, True), "Shift+K")
    add = commands.section("Models", 2)
    add("models.hide", "Hide model results", hide, "L", checked=not predictions.shown)
    add = commands.section("Models", 100, enabled=may_run)
    add("assist.detect", "Detect lesions", partial(run, Purpose.DETECT), "D")
    add(
        "assist.score", "Score the mass for malignancy", partial(run, Purpose.SCORE_MASS), "Shift+S"
    )
    add = commands.section("Models", 102, enabled=has_subject)
    add("assist.trace", "Trace the selected finding", partial(run, Purpose.OUTLINE))
    add("assist.similar", "Find similar cases", compare, shows=Content.TRUTH)
    add = commands.section("Models", 104, shows=Content.TRUTH)
    add("assist.screen", "Detect lesions in the listed cases", screen)


def _add_study_commands(
    commands: Commands,
    canvas: ViewportGrid,
    navigator: StudyNavigator,
    predictions: PredictionService,
    study: StudyDisplay,
    screening: Screening,
) -> None:
    def toggle(wanted: bool) -> None:
        # Where the key for all marks has hidden the result, this one brings it back.
        wanted = wanted or not canvas.marks_shown
        if wanted and not study.withheld:
            canvas.show_marks(True)
            if not predictions.shown:
                commands["models.hide"].trigger()
        study.set_wanted(wanted)

    add = commands.section("Models", -100, shows=Content.PROJECT, enabled=lambda: navigator.study)
    title, icon = "Show the study's result", "clipboard-search-outline"
    switch = add("assist.study", title, toggle, "F12", toolbar=icon, checked=False)
    study.changed.connect(lambda: switch.setChecked(study.wanted))
    add = commands.section("Models", -99)
    add("assist.assess", "Assess the listed studies", screening.assess, shows=Content.TRUTH)
    ahead, title = study.assessor, "Assess studies in the background"
    add("assist.background", title, ahead.set_in_background, checked=ahead.in_background)


def _add_dialog_commands(
    commands: Commands,
    window: MainWindow,
    session: Session,
    navigator: StudyNavigator,
    dialogs: FileDialogs,
    files: ModelFiles,
) -> None:
    def opening(dialog: Callable[..., QDialog], *more: object) -> Callable[[], None]:
        def show() -> None:
            files.catalogue.reload()
            window.show_dialog(dialog(window, session, files, *more))

        return show

    def form(kind: type[ModelJobForm]) -> Callable[[], None]:
        return opening(kind, dialogs, navigator)

    def fine_tune() -> None:
        files.catalogue.reload()
        dialog = TrainDialog(window, session, files, dialogs, navigator)
        dialog.continue_from(files.catalogue.cards.get(commands["models.fine_tune"].data() or ""))
        window.show_dialog(dialog)

    add = commands.section("Models", 3, shows=Content.TRUTH)
    add("models.batch", "Classify many images…", form(BatchDialog))
    add("models.prelabel", "Pre-label for review…", form(PrelabelDialog))
    add = commands.section("Models", 500, shows=Content.TRUTH)
    add("models.train", "Train a model…", form(TrainDialog), "Ctrl+T")
    add("models.fine_tune", "Fine-tune on the reviewed cases…", fine_tune)
    add("models.measure", "Evaluate a model…", form(EvaluateModelDialog))
    add("models.evaluate", "Evaluate a recipe…", form(EvaluateDialog))
    add("models.combinations", "Compare the 63 fuzzy combinations…", form(CombinationsDialog))
    commands.section("Models", 510)("models.recipe", "Edit a recipe…", opening(RecipeEditor))
    add = commands.section("Models", 600)
    add("models.add", "Add a model file…", files.add)
    add("models.settings", "Device and backbones…", opening(SettingsDialog, dialogs))
