"""One model over many of the project's images."""

from pathlib import Path
from typing import Any

from PySide6.QtWidgets import QDialog

from mammoviewer.domain.prediction import suspicion
from mammoviewer.errors import UserError
from mammoviewer.gui.application import Application
from mammoviewer.gui.panels.classify.job_dialog import JobDialog
from mammoviewer.gui.panels.classify.shelf import Shelf
from mammoviewer.gui.panels.classify.tables import Table, case_name, open_case, without_default
from mammoviewer.gui.widgets.controls import button, choice, column, label, row
from mammoviewer.models.model_file import Card
from mammoviewer.models.result_tables import write_scores


class BatchDialog(JobDialog):
    def __init__(self, bench: Application, shelf: Shelf) -> None:
        super().__init__(bench, shelf, "Classify many images", "Classify")
        self.models = choice({name: name for name in shelf.cards})
        self.models.setCurrentIndex(self.models.findData(shelf.chosen and shelf.chosen.name))
        scopes = {"project": f"All {bench.session.project.images.count()} in the project"}
        self._listed = [int(image_id) for image_id in bench.navigator.listed]
        if len(self._listed) != bench.session.project.images.count():
            scopes = {"listed": f"The {len(self._listed)} in the case list"} | scopes
        self.scope = choice(
            scopes | ({"case": "The open study"} if bench.navigator.hanging else {})
        )
        self.readers = self.reader_choice("The consensus, or else every reader")
        self.form.addRow("Model", self.models)
        self.form.addRow("Images", self.scope)
        self.form.addRow("Findings of", self.readers)
        self.form.addRow(
            label("Each result is stored as it comes, and shown on its image.", "muted")
        )

    def begin(self) -> None:
        bench, project, case = self.bench, self.project, self.bench.navigator.hanging
        if (card := self.shelf.cards.get(self.models.currentData())) is None:
            raise UserError("Choose a model.")
        scopes = {"listed": self._listed, "case": [r.id for r in case.study.images] if case else []}
        ids = scopes.get(self.scope.currentData())
        arguments = (project, card.path, ids, self.readers.currentData())

        def done(result: tuple[list[dict[str, Any]], list[str]]) -> None:
            bench.window.show_dialog(ScoresWindow(bench, project, card, *result))

        self.shelf.with_backbones(
            card.recipe.backbones,
            lambda: self.start("Classifying", "predict_images", *arguments, done=done),
        )


class ScoresWindow(QDialog):
    def __init__(
        self,
        bench: Application,
        project: Path,
        card: Card,
        rows: list[dict[str, Any]],
        notes: list[str],
    ) -> None:
        super().__init__()
        self.setWindowTitle(f"Scores of {card.name}")
        self.setProperty("follows_visibility", True)
        self._bench, self._project = bench, project
        self._rows = sorted(rows, key=lambda each: -(_suspicion(each) or 0))
        self.table = Table(("Image", "Score", "Called", "Why there is no score"))
        self.table.clicked.connect(self._open)
        self.table.activated.connect(self._open)
        refused = sum("reason" in each for each in rows)
        counts = f"{len(rows) - refused} scored, {refused} refused. {card.performance}."
        buttons = row(button("Save table…", self._save), None, button("Close", self.accept))
        self.setLayout(column(label(" ".join([counts, *notes])), self.table, buttons))
        without_default(self)
        self.resize(560, 480)
        bench.session.visibility_changed.connect(self._list)
        self._list()

    def _list(self) -> None:
        self.table.fill(
            (
                case_name(self._bench, each["image_id"], each["image"]),
                _suspicion(each),
                each.get("label", ""),
                each.get("reason", ""),
            )
            for each in ([] if self._bench.session.blind else self._rows)
        )

    def _open(self) -> None:
        if (number := self.table.chosen) is not None:
            each = self._rows[number]
            open_case(self._bench, self._project, each["image_id"], each["finding_id"])

    def _save(self) -> None:
        if output := self._bench.file_dialogs.ask_output("scores.csv", "Tables"):
            write_scores(output, self._rows)


def _suspicion(row: dict[str, Any]) -> float | None:
    classes = {name[2:]: value for name, value in row.items() if name.startswith("p_")}
    return suspicion(row.get("score"), classes)
