"""A recipe with a project's cases: what training and every protocol start from."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mammoviewer.errors import Refusal, UserError
from mammoviewer.models.backbones import backbone_file
from mammoviewer.models.evaluation.figures import confusion, curves, figures_of
from mammoviewer.models.evaluation.result import CaseResult, Evaluation
from mammoviewer.models.examples import DataSet, Example, gather
from mammoviewer.models.folds import Fold
from mammoviewer.models.learner import Arrays, Learner, Outcome, learner_for
from mammoviewer.models.recipe import Recipe
from mammoviewer.models.run import Run
from mammoviewer.models.tasks import task_named
from mammoviewer.project.groups import patient_of
from mammoviewer.project.store import Project

FEWEST_PATIENTS = 3
"""In each of two classes, so that every fold and inner fold can train."""


@dataclass
class Trial:
    project: Path
    data: DataSet
    learner: Learner
    shuffled: bool = False

    @staticmethod
    def of(
        project: Path,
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
        with Project(project) as opened:
            data = gather(opened, recipe, known, reader, run.part(0, 0).progress)
        _check_enough(project, data, data.examples)
        for name in recipe.backbones:
            backbone_file(name, run.part(0, 0))
        pretrained = any(choice.step.pretrained for choice in recipe.stages.values())
        learner = learner_for(recipe, task, known.classes if pretrained else data.classes)
        return Trial(project, data.shuffled(run.seed) if shuffle else data, learner, shuffle)

    def in_split(self, split: str) -> list[Example]:
        wanted = split.strip().casefold()
        found = [e for e in self.data.examples if e.record.split.casefold() == wanted]
        if not found:
            splits = ", ".join(sorted({e.record.split for e in self.data.examples} - {""}))
            raise UserError(
                f"{self.project}: has no labelled case in the split {split}; "
                f"its splits: {splits or 'none'}"
            )
        return found

    def usable(self, examples: Sequence[Example], run: Run) -> list[Example]:
        """Prepare the examples, and give those that the learner accepts."""
        return self.without(self.learner.prepare(examples, run), examples)

    def without(self, faults: dict[str, UserError], examples: Sequence[Example]) -> list[Example]:
        unreadable = [fault for fault in faults.values() if not isinstance(fault, Refusal)]
        if unreadable:
            raise UserError(f"{unreadable[0]} ({len(unreadable)} cases cannot be read in all)")
        self.data.left_out.update(f"refused ({str(f).rstrip('.')})" for f in faults.values())
        kept = [example for example in examples if example.key not in faults]
        self.check_enough(kept)
        return kept

    def check_enough(self, examples: Sequence[Example], where: str = "") -> None:
        _check_enough(self.project, self.data, examples, where)

    def apart(self, train: Sequence[Example], test: Sequence[Example]) -> list[Example]:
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
        arrays = self.learner.fit(train, run, start)
        self.learner.load(arrays, run)
        return arrays

    def outcomes(self, folds: Sequence[Fold], run: Run) -> list[Outcome]:
        outcomes = []
        for number, (train, test) in enumerate(folds):
            share = run.part(number / len(folds), (number + 1) / len(folds))
            if len(folds) > 1:
                share = share.titled(f"Fold {number + 1} of {len(folds)}")
            self.fit(train, share.part(0, 0.85))
            outcomes += self.learner.outcomes(test, share.part(0.85, 1))
        return outcomes

    def evaluation(
        self, outcomes: Sequence[Outcome], run: Run, protocol: str, procedure: str, flaw: str = ""
    ) -> Evaluation:
        classes = self.learner.classes
        if self.learner.recipe.trained_elsewhere:
            elsewhere = "the network was trained elsewhere, and may have seen these patients"
            flaw = f"{flaw}; also, {elsewhere}" if flaw else elsewhere
        examples = list({outcome.example.key: outcome.example for outcome in outcomes}.values())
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
            **figures_of(outcomes, run.seed),
            "confusion": confusion(outcomes),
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
                outcome.example.record.id,
                outcome.example.record.name,
                outcome.example.finding.id if outcome.example.finding else None,
                outcome.example.label,
                dict(zip(classes, outcome.probabilities[0].tolist(), strict=True)),
            )
            for outcome in {outcome.example.key: outcome for outcome in outcomes}.values()
            if outcome.example.label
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
            notes.append(f"Left out: {_counted(self.data.left_out)}.")
        if self.data.task.name == "pixels":
            notes.append("Figures count sampled pixels, in which findings are far from rare.")
        elif len(self.learner.classes) > 2:
            notes.append("Sensitivity, specificity, precision, F1 and AUC are means over classes.")
        return notes


def _counted(counts: Counter[str]) -> str:
    return ", ".join(f"{count} {name}" for name, count in sorted(counts.items()))


def _check_enough(
    project: Path, data: DataSet, examples: Sequence[Example], where: str = ""
) -> None:
    task = data.task
    start = f"{project}: {where}"
    aside = f" (left out: {_counted(data.left_out)})" if data.left_out else ""
    if task.dense:
        marked = {e.patient for e in examples if any(f.outline for f in e.findings)}
        if len(marked) < FEWEST_PATIENTS or len(data.classes) < 2:
            raise UserError(
                f"{start}has too few cases for {task.name}: it needs {FEWEST_PATIENTS} patients "
                f"with {task.wants}{aside}"
            )
        return
    patients = Counter(label for label, _ in {(e.label, e.patient) for e in examples})
    if not patients:
        raise UserError(f"{start}has no label for {task.name}, which needs {task.wants}{aside}")
    if len(patients) == 1:
        raise UserError(
            f"{start}has only one class for {task.name}, {next(iter(patients))}; "
            f"two are needed{aside}"
        )
    if patients.most_common(2)[1][1] < FEWEST_PATIENTS:
        raise UserError(
            f"{start}has too few cases for {task.name}: two classes need {FEWEST_PATIENTS} "
            f"patients each, and there are {_counted(patients)}{aside}"
        )
