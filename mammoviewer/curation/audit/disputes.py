"""Labels that a model disputes when it has been trained on other patients only."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial

from mammoviewer.curation.audit.described import out_of_fold_by_description
from mammoviewer.errors import UserError
from mammoviewer.models.evaluation.protocols import out_of_fold
from mammoviewer.models.evaluation.result import CaseResult
from mammoviewer.progress import Progress, portion, silent
from mammoviewer.project.problems import Problem
from mammoviewer.project.store import Project

LEAST_ODDS = 9


def disputed(cases: Sequence[CaseResult]) -> list[CaseResult]:
    """The cases called against their label at `LEAST_ODDS`, corrected for the class sizes."""
    counts = Counter(case.truth for case in cases)
    return [
        case
        for case in cases
        if case.called != case.truth
        and case.probabilities[case.called] * counts[case.truth]
        >= LEAST_ODDS * case.probabilities[case.truth] * counts[case.called]
    ]


def dispute(
    project: Project, reader: str = "", recipe: str = "", progress: Progress = silent
) -> list[str]:
    """Store the disputed labels, and say for each model what it checked, or why nothing."""
    problems, notes = [], []
    chosen = project.readers.named(reader) if reader else None
    judges: dict[tuple[str, str], Callable[[Progress], Sequence[CaseResult]]] = {
        ("malignancy", "description"): partial(out_of_fold_by_description, project, chosen),
        ("malignancy", "pixels"): partial(out_of_fold, project, "malignancy", reader, recipe),
        ("abnormality", "pixels"): partial(out_of_fold, project, "abnormality", reader, recipe),
    }
    for number, ((task, evidence), judge) in enumerate(judges.items()):
        title = f"{task.capitalize()} from the {evidence}"
        try:
            cases = judge(portion(progress, number / len(judges), (number + 1) / len(judges)))
        except UserError as error:
            notes.append(f"{title}: not checked ({str(error).removeprefix(f'{project.path}: ')}).")
            continue
        right = sum(case.called == case.truth for case in cases) / len(cases)
        notes.append(f"{title}: the model agrees with {right:.0%} of {len(cases)} labels.")
        for case in disputed(cases):
            owners = project.readings.truth(case.image_id, chosen).readings
            text = f"Is labelled {case.truth}, but from its {evidence} a model says {case.called}"
            owner = owners[0].reader.id if owners else ""
            problems.append(Problem(case.image_id, "disputed", text, owner, case.finding_id or ""))
    project.problems.replace({"disputed"}, problems)
    return notes
