"""The forms that evaluate a recipe or a trained model."""

from mammoviewer.domain.own_columns import CELLS, COLUMN_PREFIX
from mammoviewer.gui.panels.models.evaluation_window import EvaluationWindow
from mammoviewer.gui.panels.models.training import CasesForm, ProtocolForm
from mammoviewer.gui.state.catalogue import Purpose
from mammoviewer.gui.widgets.controls import choice, label, refill
from mammoviewer.models.card_text import training_in_words
from mammoviewer.models.evaluation.comparison import are_comparable
from mammoviewer.models.evaluation.result import Evaluation
from mammoviewer.models.model_file import Card
from mammoviewer.models.own_values import FIELDS
from mammoviewer.models.tasks import task_named, tasks_of_model


class EvaluationForm(CasesForm):
    """Offers a column to break the figures down by, and shows the outcome."""

    def add_breakdown_row(self) -> None:
        columns = self.session.visibility.items(CELLS, self.project.own_columns.all())
        names = (*(column.name for column in columns), *FIELDS)
        self.by = choice({"": "Nothing"} | {name: name for name in names})
        self.form.addRow("Break down by", self.by)

    @property
    def breakdown(self) -> dict[str, list[str]]:
        return {"by": [name] if (name := self.by.currentData()) else []}

    def show_result(self, result: Evaluation) -> None:
        wrong = self.case_table("Truth", "Called", "Score of the call")
        if result.figures["task"].startswith(COLUMN_PREFIX):
            wrong.content = CELLS
        self.main_window.show_dialog(EvaluationWindow(result, wrong, self.dialogs, self.session))
        self.name_unsettled(result.unsettled)


class EvaluateDialog(ProtocolForm, EvaluationForm):
    """Evaluates a recipe on the project."""

    title = "Evaluate a recipe"

    def fill(self) -> None:
        super().fill()
        self.add_breakdown_row()

    def begin(self) -> None:
        options = self.options | self.breakdown
        self.run_recipe("Evaluating", "evaluate_recipe", options, done=self.show_result)


class EvaluateModelDialog(EvaluationForm):
    """Measures a trained model on the project, alone or beside another."""

    title, verb = "Evaluate a model", "Evaluate"

    def fill(self) -> None:
        catalogue = self.files.catalogue
        self._cards = catalogue.cards
        self.models = choice({name: name for name in self._cards})
        self.models.setMaxVisibleItems(24)
        self.about = label(role="muted")
        self.about.setMinimumHeight(3 * self.fontMetrics().lineSpacing())
        self.others = choice({})
        self.form.addRow("Model", self.models)
        self.form.addRow("", self.about)
        self.form.addRow("Compare with", self.others)
        self.add_case_rows()
        self.add_breakdown_row()
        self.splits.setCurrentIndex(max(self.splits.findData("test"), 0))
        if chosen := catalogue.chosen(Purpose.CLASSIFY):
            self.models.setCurrentIndex(self.models.findData(chosen.name))
        self.models.currentIndexChanged.connect(self._model_changed)
        self._model_changed()

    @property
    def card(self) -> Card:
        return self._cards[self.models.currentData()]

    def _model_changed(self) -> None:
        card = self.card
        self.about.setText(f"{task_named(card.task).title}. {training_in_words(card)}.")
        self.offer_tasks(tasks_of_model(card.task, self.own_tasks))
        others = (
            name for name, c in self._cards.items() if c is not card and are_comparable(card, c)
        )
        refill(self.others, {"": "Nothing"} | {name: name for name in others})

    def begin(self) -> None:
        card, task = self.card, self.tasks.currentData()
        other = self._cards.get(self.others.currentData())
        options = self.cases | self.breakdown | {"against": other and other.path}
        self.files.with_backbones(
            [*card.recipe.backbones, *(other.recipe.backbones if other else ())],
            lambda: self.run(
                "Evaluating", "evaluate_trained", card.path, task, options, done=self.show_result
            ),
        )
