"""A learner with a project's cases, from which training and every protocol start."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from mammoviewer.errors import UserError
from mammoviewer.models.backbones import backbone_file
from mammoviewer.models.evaluation.breakdown import Breakdown
from mammoviewer.models.evaluation.comparison import compared
from mammoviewer.models.evaluation.result import AS_TRAINED, CaseResult, Evaluation
from mammoviewer.models.examples import Example
from mammoviewer.models.factory import learner_for
from mammoviewer.models.folds import Fold
from mammoviewer.models.labelled import LabelledCases, gather
from mammoviewer.models.learner import Arrays, Learner
from mammoviewer.models.metrics import Outcome, counts_in_words, curves
from mammoviewer.models.recipe import Recipe
from mammoviewer.models.run import Run
from mammoviewer.models.steps.own import STUDY
from mammoviewer.models.tasks import task_named
from mammoviewer.models.tasks.own import OwnTask
from mammoviewer.models.tasks.study import BY_VIEWS
from mammoviewer.project.groups import patient_of
from mammoviewer.project.store import Project


@dataclass
class Trial:
    """Prepares, fits and tests one learner on one set of cases."""

    data: LabelledCases
    learner: Learner
    shuffled: bool = False
    breakdowns: Sequence[Breakdown] = ()

    @staticmethod
    def of(
        project: Project,
        recipe: Recipe,
        task: str,
        run: Run,
        *,
        reader: str = "",
        shuffle: bool = False,
        classes: Sequence[str] = (),
    ) -> "Trial":
        """The learner's classes are the data's, unless it is pretrained or `classes` are given."""
        known = task_named(task)
        recipe.check_task(task)
        run.progress(0, "Collecting cases")
        classes = classes or (recipe.classes and recipe.classes_for(task))
        learner = (
            learner_for(recipe, task, classes or known.classes)
            if classes or recipe.pretrained
            else None
        )
        if learner and isinstance(known, OwnTask):
            known = replace(known, classes=learner.classes)
        data = gather(project, known, recipe.selection(task), reader, run.part(0, 0).progress)
        if learner:
            data.examples = data.of_classes(data.examples, learner.classes)
        data.check_enough(data.examples)
        for name in recipe.backbones:
            backbone_file(name, run.part(0, 0))
        learner = learner or learner_for(recipe, task, data.classes)
        return Trial(data.shuffled(run.seed) if shuffle else data, learner, shuffle)

    def break_down(self, project: Project, columns: Sequence[str]) -> None:
        """Have the evaluation also give its figures for each value of these columns."""
        self.breakdowns = [Breakdown.of(project, name, self.data.examples) for name in columns]

    def accepted(self, examples: Sequence[Example], run: Run) -> list[Example]:
        """Prepare the examples, and give those that the learner accepts."""
        parts = [part for example in examples for part in self.learner.parts_of(example)]
        return self.data.without(self.learner.prepare(parts, run), examples)

    def usable(self, examples: Sequence[Example], run: Run) -> list[Example]:
        """As `accepted`, and they must be enough to train on."""
        kept = self.accepted(examples, run)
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
        self.data.leaving_out(test, kept, "in the test split, of a training patient")
        new = [example for example in kept if example.patient not in self.learner.seen_before]
        return self.data.leaving_out(
            kept, new, "in the test split, of a patient whom an ancestor saw"
        )

    def fit(self, train: Sequence[Example], run: Run, start: Arrays | None = None) -> Arrays:
        parts = [part for case in train for part in self.learner.parts_of(case, training=True)]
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
        self,
        outcomes: Sequence[Outcome],
        run: Run,
        protocol: str,
        procedure: str,
        flaw: str = "",
        against: tuple[str, Sequence[Outcome]] | None = None,
    ) -> Evaluation:
        """Summarise the outcomes. `flaw` says why the figures are optimistic, if they are.

        `against` is another model's name and outcomes. Only the cases of both then count.
        """
        if against:
            shared = {outcome.example.key for outcome in against[1]}
            outcomes = [outcome for outcome in outcomes if outcome.example.key in shared]
        if not outcomes:
            raise UserError(f"{self.data.project}: has no test case with {self.data.task.wants}")
        classes = self.learner.classes
        if self.learner.recipe.trained_elsewhere and protocol != AS_TRAINED:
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
            "aided": _aided(examples),
            "device": run.device.used or "cpu",
            "notes": [
                *([f"Optimistic: {flaw}."] if flaw else []),
                *self.notes(examples),
                *run.notes,
            ],
        }
        if against:
            figures["comparison"] = compared(outcomes, against[1], against[0], run.seed)
        if self.breakdowns:
            figures["by"] = {b.name: b.figures(outcomes, run.seed) for b in self.breakdowns}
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
        return Evaluation(
            figures, curves(outcomes, classes), tuple(cases), tuple(self.data.unsettled)
        )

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
        if any((aided := _aided(examples)).values()):
            how = {
                "suggested": "is a model's accepted suggestion",
                "saw_model": "was read with a model's result on view",
            }
            parts = (f"{n} of {len(examples)} cases {how[key]}" for key, n in aided.items() if n)
            notes.append(
                f"The truth of {', and that of '.join(parts)}. "
                "That flatters the model that was shown, and those that resemble it."
            )
        if self.data.left_out:
            notes.append(f"Left out: {counts_in_words(self.data.left_out)}.")
        own = self.data.task.notes(self.learner.classes)
        at_once = self.learner.recipe.unit == STUDY
        return notes + [note for note in own if not (at_once and note == BY_VIEWS)]


def _aided(examples: Sequence[Example]) -> dict[str, int]:
    others = [example for example in examples if not example.rests_on_a_suggestion]
    seen = sum(any(part.saw_model for part in example.parts) for example in others)
    return {"suggested": len(examples) - len(others), "saw_model": seen}
