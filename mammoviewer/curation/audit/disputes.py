"""Labels that a model disputes when it has been trained on other patients only."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from mammoviewer.curation.audit.described import out_of_fold_by_description
from mammoviewer.curation.audit.trained import Judgement, judged_by_best, models_at_hand
from mammoviewer.curation.audit.views import against_other_view
from mammoviewer.errors import UserError
from mammoviewer.models.evaluation.protocols import out_of_fold
from mammoviewer.models.evaluation.result import CaseResult
from mammoviewer.models.run import Run
from mammoviewer.models.tasks import task_named
from mammoviewer.progress import Progress, silent
from mammoviewer.project.problems import Problem
from mammoviewer.project.store import Project

LEAST_ODDS = 9
PATHOLOGY_ODDS, TRAINED_ODDS = 6, 20
"""Each gave about two false alarms in a hundred where it was chosen: see docs/accuracy.md."""


def disputed(cases: Sequence[CaseResult], odds: float = LEAST_ODDS) -> list[CaseResult]:
    """The cases called against their label at these odds, corrected for the class sizes.

    That is for a model that was fitted on these labels, and so favours the commoner class.
    """
    counts = Counter(case.truth for case in cases)
    return [c for c in cases if _is_against(c, odds * counts[c.called] / counts[c.truth])]


def _is_against(case: CaseResult, odds: float) -> bool:
    chances = case.probabilities
    return case.called != case.truth and chances[case.called] >= odds * chances[case.truth]


class LabelCheck:
    """Collects the disputed labels, and says for each model what it checked, or why nothing."""

    def __init__(self, project: Project, reader: str = "", recipe: str = "") -> None:
        self._project, self._reader, self._recipe = project, reader, recipe
        self._chosen = project.readers.named(reader) if reader else None
        self.models = models_at_hand()
        self.problems: dict[tuple[str, int, str], Problem] = {}
        """By task, image and finding, so that a label is disputed once."""
        self.notes: list[str] = []

    def pathology(self, run: Run) -> None:
        """The trained model's score is weighed with each finding's description."""
        task, trained = "malignancy", self._by_best("malignancy", run.part(0, 0.7))
        scores = trained.cases if trained else ()
        evidence = "description" + " and its pixels" * bool(trained)
        with self._noting(f"Malignancy from the {evidence}") as note:
            progress = run.part(0.7, 0.8).progress
            note(cases := out_of_fold_by_description(self._project, self._chosen, scores, progress))
            for case in against_other_view(self._project, self._chosen, cases):
                self._add(task, case, "not in another view, and a model sides with that view")
            self._called(task, disputed(cases, PATHOLOGY_ODDS), f"from its {evidence} a model")
        self._from_pixels(task, trained, run.part(0.8, 1))

    def other(self, task: str, run: Run) -> None:
        trained = self._by_best(task, run) if task in self.models else None
        self._from_pixels(task, trained, run)

    def _by_best(self, task: str, run: Run) -> Judgement | None:
        with self._noting(f"{task_named(task).title}, by a trained model") as note:
            found = judged_by_best(self._project, self.models.get(task, []), self._reader, run)
            note(found.cases, found.model, found.aside)
            return found
        return None

    def _from_pixels(self, task: str, trained: Judgement | None, run: Run) -> None:
        """A recipe is trained in folds if the user names one, or no trained model can judge."""
        if trained:
            sure = [case for case in trained.cases if _is_against(case, TRAINED_ODDS)]
            self._called(task, sure, trained.model)
        if task in ("malignancy", "abnormality") and (self._recipe or not trained):
            with self._noting(f"{task.capitalize()} from the pixels") as note:
                cases = out_of_fold(self._project, task, run, self._reader, self._recipe)
                note(cases)
                self._called(task, disputed(cases), "from its pixels a model")

    def _called(self, task: str, cases: Sequence[CaseResult], judge: str) -> None:
        for case in cases:
            self._add(task, case, f"{judge} says {case.called}")

    def _add(self, task: str, case: CaseResult, why: str) -> None:
        owners = self._project.readings.truth(case.image_id, self._chosen).readings
        owner, finding_id = owners[0].reader.id if owners else "", case.finding_id or ""
        what = "" if task in ("malignancy", "abnormality") else f" ({task})"
        text = f"Is labelled {case.truth}{what}, but {why}"
        problem = Problem(case.image_id, "disputed", text, owner, finding_id)
        self.problems.setdefault((task, case.image_id, finding_id), problem)

    @contextmanager
    def _noting(self, title: str) -> Iterator[Callable[..., None]]:
        def note(cases: Sequence[CaseResult], model: str = "the model", aside: str = "") -> None:
            right = sum(case.called == case.truth for case in cases) / len(cases)
            agrees = f"{model} agrees with {right:.0%} of {len(cases)} labels"
            self.notes.append(f"{title}: {agrees}.{aside}")

        try:
            yield note
        except UserError as error:
            why = str(error).removeprefix(f"{self._project.path}: ")
            self.notes.append(f"{title}: not checked ({why}).")


def dispute(
    project: Project,
    reader: str = "",
    recipe: str = "",
    progress: Progress = silent,
    *,
    run: Run | None = None,
) -> list[str]:
    """Store the disputed labels, and give the check's notes. `run` replaces `progress`."""
    check = LabelCheck(project, reader, recipe)
    others = sorted({"abnormality", *check.models} - {"malignancy"})
    run = run or Run(progress)
    check.pathology(run.part(0, 0.5))
    for task, share in run.part(0.5, 1).shares(others):
        check.other(task, share)
    project.problems.replace({"disputed"}, list(check.problems.values()))
    return check.notes
