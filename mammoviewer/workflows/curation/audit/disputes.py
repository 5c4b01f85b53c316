"""Labels that a model disputes when it has been trained on other patients only."""

from pathlib import Path

from mammoviewer.errors import UserError
from mammoviewer.models.evaluation.protocols import out_of_fold
from mammoviewer.progress import Progress, portion, silent
from mammoviewer.project.problems import Problem
from mammoviewer.project.store import Project

TASKS = ("malignancy", "abnormality")
SURE_FROM = 0.9


def dispute(
    path: Path, reader: str = "", recipe: str = "", progress: Progress = silent
) -> list[str]:
    """Store the disputed labels, and say for each task what was checked or why nothing was."""
    problems, notes = [], []
    with Project(path) as project:
        chosen = project.readers.named(reader) if reader else None
        for number, task in enumerate(TASKS):
            share = portion(progress, number / len(TASKS), (number + 1) / len(TASKS))
            try:
                cases = out_of_fold(path, task, reader, recipe, share)
            except UserError as error:
                notes.append(f"No model checked {task}: {str(error).removeprefix(f'{path}: ')}")
                continue
            right = sum(case.called == case.truth for case in cases) / len(cases)
            notes.append(
                f"A model checked {len(cases)} labels of {task}, and agreed with {right:.0%}."
            )
            for case in cases:
                if case.called != case.truth and case.probabilities[case.called] >= SURE_FROM:
                    owners = project.readings.reference(case.image_id, chosen)
                    text = f"Is labelled {case.truth}, but a model is sure that it is {case.called}"
                    owner = owners[0].reader.id if owners else ""
                    problems.append(
                        Problem(case.image_id, "disputed", text, owner, case.finding_id or "")
                    )
        project.problems.replace({"disputed"}, problems)
    return notes
