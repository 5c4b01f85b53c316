"""A learner with a project's cases, from which training and every protocol start."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from mammoviewer.errors import UserError
from mammoviewer.models.backbones import backbone_file
from mammoviewer.models.evaluation.result import CaseResult, Evaluation
from mammoviewer.models.examples import Example
from mammoviewer.models.factory import learner_for
from mammoviewer.models.folds import Fold
from mammoviewer.models.labelled import LabelledCases, gather
from mammoviewer.models.learner import Arrays, Learner
from mammoviewer.models.metrics import Outcome, counts_in_words, curves
from mammoviewer.models.recipe import Recipe
from mammoviewer.models.run import Run
from mammoviewer.models.tasks import task_named
from mammoviewer.project.groups import patient_of
from mammoviewer.project.store import Project


@dataclass
class Trial:
    """Prepares, fits and tests one learner on one set of cases."""

    data: LabelledCases
    learner: Learner
    shuffled: bool = False

    @staticmethod
    def of(
        project: Project,
        recipe: Recipe,
        task: str,
        run: Run,
        *,
        reader: str = "",
        shuffle: bool = False,
    ) -> "Trial":
        known = task_named(task)
        recipe.check_task(task)
        run.progress(0, "Collecting cases")
        data = gather(project, known, recipe.selection(task), reader, run.part(0, 0).progress)
        data.check_enough(data.examples)
        for name in recipe.backbones:
            backbone_file(name, run.part(0, 0))
        learner = learner_for(recipe, task, known.classes if recipe.pretrained else data.classes)
        return Trial(data.shuffled(run.seed) if shuffle else data, learner, shuffle)

    def usable(self, examples: Sequence[Example], run: Run) -> list[Example]:
        """Prepare the examples, and give those that the learner accepts."""
        parts = [part for example in examples for part in example.parts]
        kept = self.data.without(self.learner.prepare(parts, run), examples)
        self.data.check_enough(kept)
        return kept

    def usable_split(
        self, train: list[Example], test: Sequence[Example], split: str, run: Run
    ) -> Fold:
        """Prepare both sides of a split, and give what is usable and truly held out."""
        held_out = self._apart(train, test)
        usable = set(self.usable(train + held_out, run))
        train, held_out = ([e for e in side if e in usable] for side in (train, held_out))
        self.data.check_enough(train, split)
        return train, held_out

    def _apart(self, train: Sequence[Example], test: Sequence[Example]) -> list[Example]:
        """The test cases of patients who are not in training, and whom no ancestor has seen."""
        trained = {example.patient for example in train}
        kept = [example for example in test if example.patient not in trained]
        if len(kept) < len(test):
            self.data.left_out["in the test split, of a training patient"] = len(test) - len(kept)
        new = [example for example in kept if example.patient not in self.learner.seen_before]
        if seen := len(kept) - len(new):
            self.data.left_out["in the test split, of a patient whom an ancestor saw"] = seen
        return new

    def fit(self, train: Sequence[Example], run: Run, start: Arrays | None = None) -> Arrays:
        parts = [part for example in train for part in example.training_parts]
        arrays = self.learner.fit(parts, run, start)
        self.learner.load(arrays, run)
        return arrays

    def test(self, examples: Sequence[Example], run: Run) -> list[Outcome]:
        return self.data.task.outcomes(self.learner, examples, run)

    def outcomes(self, folds: Sequence[Fold], run: Run) -> list[Outcome]:
        outcomes = []
        shares = run.each(folds, "Fold") if len(folds) > 1 else run.shares(folds)
        for (train, test), share in shares:
            self.fit(train, share.part(0, 0.85))
            outcomes += self.test(test, share.part(0.85, 1))
        return outcomes

    def evaluation(
        self, outcomes: Sequence[Outcome], run: Run, protocol: str, procedure: str, flaw: str = ""
    ) -> Evaluation:
        """Summarise the outcomes. `flaw` says why the figures are optimistic, if they are."""
        if not outcomes:
            raise UserError(f"{self.data.project}: has no test case with {self.data.task.wants}")
        classes = self.learner.classes
        if self.learner.recipe.trained_elsewhere:
            elsewhere = "the network was trained elsewhere, and may have seen these patients"
            flaw = f"{flaw}; also, {elsewhere}" if flaw else elsewhere
        by_case = {outcome.example.key: outcome for outcome in outcomes}.values()
        examples = [outcome.example for outcome in by_case]
        figures: dict[str, Any] = {
            "recipe": self.learner.recipe.name,
            "task": self.data.task.name,
            "protocol": protocol,
            "procedure": procedure,
            "optimistic": bool(flaw),
            "shuffled": self.shuffled,
            "seed": run.seed,
            "n": len(examples),
            "patients": len({example.patient for example in examples}),
            "classes": list(classes),
            **self.data.task.figures(outcomes, run.seed),
            "left_out": dict(self.data.left_out),
            "device": run.device.used or "cpu",
            "notes": [
                *([f"Optimistic: {flaw}."] if flaw else []),
                *self.notes(examples),
                *run.notes,
            ],
        }
        cases = (
            CaseResult(
                example.record.id,
                example.record.name,
                example.finding.id if example.finding else None,
                example.label,
                dict(zip(classes, outcome.probabilities[0].tolist(), strict=True)),
            )
            for example, outcome in zip(examples, by_case, strict=True)
            if example.label
        )
        return Evaluation(figures, curves(outcomes, classes), tuple(cases))

    def notes(self, examples: Sequence[Example]) -> list[str]:
        notes = []
        if unknown := sum(not example.record.header.patient_id for example in examples):
            notes.append(
                f"{unknown} of {len(examples)} cases have no patient id. Each study or image "
                "counts as a patient, so the figures are too high if one person has several."
            )
        if joined := sum(example.patient != patient_of(example.record) for example in examples):
            notes.append(
                f"{joined} of {len(examples)} cases are of a patient id that shares a picture or "
                "a study with another. Such ids count as one patient."
            )
        if self.data.left_out:
            notes.append(f"Left out: {counts_in_words(self.data.left_out)}.")
        return notes + self.data.task.notes(self.learner.classes)
