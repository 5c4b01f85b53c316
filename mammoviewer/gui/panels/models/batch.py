"""One model over many of the project's images."""

from PySide6.QtWidgets import QDialog

from mammoviewer.errors import UserError
from mammoviewer.gui.app.file_dialogs import FileDialogs
from mammoviewer.gui.app.navigator import StudyNavigator
from mammoviewer.gui.app.window import MainWindow
from mammoviewer.gui.panels.models.case_table import CaseRow, CaseTable
from mammoviewer.gui.panels.models.job_form import ModelJobForm
from mammoviewer.gui.panels.models.model_files import ModelFiles
from mammoviewer.gui.state.catalogue import Purpose
from mammoviewer.gui.state.session import Session
from mammoviewer.gui.widgets.controls import button, choice, column, label, row
from mammoviewer.models.model_file import Card
from mammoviewer.models.result_tables import Rows, suspicion_of, write_scores


class BatchDialog(ModelJobForm):
    """Asks which model is to judge which images."""

    def __init__(
        self,
        window: MainWindow,
        session: Session,
        files: ModelFiles,
        dialogs: FileDialogs,
        navigator: StudyNavigator,
    ) -> None:
        super().__init__(window, session, files, "Classify many images", "Classify")
        self._dialogs, self._navigator, self._listed = dialogs, navigator, navigator.listed
        chosen, count = files.catalogue.chosen(Purpose.CLASSIFY), session.project.images.count()
        self.models = choice({name: name for name in files.catalogue.cards})
        self.models.setCurrentIndex(self.models.findData(chosen and chosen.name))
        scopes = {"project": f"All {count} in the project"}
        if len(self._listed) != count:
            scopes = {"listed": f"The {len(self._listed)} in the case list"} | scopes
        self.scope = choice(scopes | ({"study": "The open study"} if navigator.study else {}))
        self.readers = self.reader_choice("The consensus, or else every reader")
        self.form.addRow("Model", self.models)
        self.form.addRow("Images", self.scope)
        self.form.addRow("Findings of", self.readers)
        advice = "Each result is stored as it comes, and shown on its image."
        self.form.addRow(label(advice, "muted"))

    def begin(self) -> None:
        if (card := self.files.catalogue.cards.get(self.models.currentData())) is None:
            raise UserError("Choose a model.")
        study = self._navigator.study
        scopes = {"listed": self._listed, "study": list(study.image_ids) if study else []}
        arguments = card.path, scopes.get(self.scope.currentData()), self.readers.currentData()

        def done(result: tuple[Rows, list[str]]) -> None:
            titles = "Score", "Called", "Why there is no score"
            table = CaseTable(self.session, self._navigator, self.project, *titles)
            self.main_window.show_dialog(ScoresWindow(card, *result, table, self._dialogs))

        self.files.with_backbones(
            card.recipe.backbones,
            lambda: self.run("Classifying", "predict_images", *arguments, done=done),
        )


class ScoresWindow(QDialog):
    """The scores of a run over many images, the most suspicious first."""

    def __init__(
        self, card: Card, rows: Rows, notes: list[str], table: CaseTable, dialogs: FileDialogs
    ) -> None:
        super().__init__()
        self.setWindowTitle(f"Scores of {card.name}")
        self.setProperty("follows_visibility", True)
        self.table, self._dialogs = table, dialogs
        self._rows = sorted(rows, key=lambda each: -(suspicion_of(each) or 0))
        table.set_cases([_case(each) for each in self._rows])
        refused = sum("reason" in each for each in rows)
        counts = f"{len(rows) - refused} scored, {refused} refused. {card.performance}."
        buttons = row(button("Save table…", self._save), None, button("Close", self.accept))
        self.setLayout(column(label(" ".join([counts, *notes])), table, buttons))
        self.resize(560, 480)

    def _save(self) -> None:
        if output := self._dialogs.ask_output("scores.csv", "Tables"):
            write_scores(output, self._rows)


def _case(scores: dict) -> CaseRow:
    cells = suspicion_of(scores), scores.get("label", ""), scores.get("reason", "")
    return CaseRow(scores["image_id"], scores["finding_id"], scores["image"], cells)
