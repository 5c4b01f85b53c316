"""One model over many of the project's images."""

from collections import Counter

from mammoviewer.domain import study_result
from mammoviewer.errors import UserError
from mammoviewer.gui.app.file_dialogs import FileDialogs
from mammoviewer.gui.panels.models.job_form import ModelJobForm
from mammoviewer.gui.panels.models.result_window import CaseRow, CaseTable, ResultWindow
from mammoviewer.gui.state.catalogue import Purpose
from mammoviewer.gui.state.prelabelling import start_prelabelling
from mammoviewer.gui.widgets.controls import choice, column, label, refill
from mammoviewer.models.card_text import performance_in_words
from mammoviewer.models.model_file import Card
from mammoviewer.models.result_tables import Rows, suspicion_of, write_scores
from mammoviewer.models.tasks import task_named
from mammoviewer.words import counted

_LAST = "last pre-labelling model"


class BatchDialog(ModelJobForm):
    """Asks which model is to judge which images."""

    title, verb = "Classify many images", "Classify"
    advice = "Each result is stored as it comes, and shown on its image."

    def fill(self) -> None:
        catalogue, count = self.files.catalogue, self.session.project.images.count()
        chosen, self._listed = catalogue.chosen(Purpose.CLASSIFY), self.navigator.listed
        self.models = choice(
            {n: n for n, c in catalogue.cards.items() if c.task != study_result.TASK}
        )
        self.models.setCurrentIndex(self.models.findData(chosen and chosen.name))
        scopes = {"project": f"All {count} in the project"}
        if len(self._listed) != count:
            scopes = {"listed": f"The {len(self._listed)} in the case list"} | scopes
        self.scope = choice(scopes | ({"study": "The open study"} if self.navigator.study else {}))
        self.readers = self.reader_choice("The consensus, or else every reader")
        self.form.addRow("Model", self.models)
        self.form.addRow("Images", self.scope)
        self.form.addRow("Findings of", self.readers)
        self.form.addRow(label(self.advice, "muted"))

    def chosen(self) -> tuple[Card, list[int] | None]:
        """The model, and the ids of the images unless it is to take all."""
        if (card := self.files.catalogue.cards.get(self.models.currentData())) is None:
            raise UserError("Choose a model.")
        study = self.navigator.study
        scopes = {"listed": self._listed, "study": list(study.image_ids) if study else []}
        return card, scopes.get(self.scope.currentData())

    def begin(self) -> None:
        card, image_ids = self.chosen()
        arguments = card.path, image_ids, self.readers.currentData()

        def done(result: tuple[Rows, list[str]]) -> None:
            table = self.case_table("Score", "Called", "Why there is no score")
            self.main_window.show_dialog(ScoresWindow(card, *result, table, self.dialogs))

        self.files.with_backbones(
            card.recipe.backbones,
            lambda: self.run("Classifying", "predict_images", *arguments, done=done),
        )


class PrelabelDialog(BatchDialog):
    """Starts a model on many images in the background, for the review queue."""

    title, verb = "Pre-label for review", "Pre-label"
    advice = (
        "It runs in the background, and goes on where it was stopped. A model that judges or "
        "outlines findings takes those that are there. Its results stay suggestions."
    )

    def fill(self) -> None:
        super().fill()
        catalogue = self.files.catalogue
        titles = {n: f"{n}: {task_named(c.task).title}" for n, c in catalogue.cards.items()}
        titles.pop(study_result.MODEL, None)
        refill(self.models, titles)
        detector = catalogue.chosen(Purpose.DETECT)
        last = self.project.records.get("window", _LAST, detector and detector.name)
        self.models.setCurrentIndex(max(self.models.findData(last), 0))
        self.form.setRowVisible(self.readers, False)

    def begin(self) -> None:
        (card, image_ids), session, window = self.chosen(), self.session, self.main_window

        def done(result: tuple[Rows, list[str]]) -> None:
            rows, notes = result
            reasons = Counter(row["reason"] for row in rows if "reason" in row)
            window.notify(f"{card.name} gave {counted(len(rows) - reasons.total(), 'result')}")
            if lines := [f"No result for {count}: {why}" for why, count in reasons.most_common(3)]:
                window.warn("\n".join([*lines, *notes]), "pre-labelling")

        def start() -> None:
            assert card.path
            start_prelabelling(session, card.path, image_ids, done)
            session.remember(lambda: session.project.records.put("window", _LAST, card.name))

        self.files.with_backbones(card.recipe.backbones, start)
        self.accept()


class ScoresWindow(ResultWindow):
    """The scores of a run over many images, the most suspicious first."""

    def __init__(
        self, card: Card, rows: Rows, notes: list[str], table: CaseTable, dialogs: FileDialogs
    ) -> None:
        super().__init__(f"Scores of {card.name}", dialogs)
        self.table, rows = table, sorted(rows, key=lambda each: -(suspicion_of(each) or 0))
        table.set_cases([_case(each) for each in rows])
        refused = sum("reason" in each for each in rows)
        tested = performance_in_words(card.performance)
        counts = f"{len(rows) - refused} scored, {refused} refused. {tested}."
        buttons = self.footer("scores.csv", lambda output: write_scores(output, rows))
        self.setLayout(column(label(" ".join([counts, *notes])), table, buttons))
        self.resize(560, 480)


def _case(scores: dict) -> CaseRow:
    cells = suspicion_of(scores), scores.get("label", ""), scores.get("reason", "")
    return CaseRow(scores["image_id"], scores["finding_id"], scores["image"], cells)
