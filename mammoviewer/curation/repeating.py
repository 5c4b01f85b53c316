"""Reading images again, in a new round."""

from collections.abc import Sequence

from mammoviewer.domain.reading import Edit, Reader, Reading, Summary
from mammoviewer.errors import UserError
from mammoviewer.progress import Progress, silent
from mammoviewer.project.pack_rules import rules_of
from mammoviewer.project.store import Project


def start_rounds(
    project: Project, image_ids: Sequence[int], reader: Reader, progress: Progress = silent
) -> int:
    """Give each of the reader's finished readings an empty successor, and count them."""
    started, rules = 0, rules_of(project)
    with project.transaction():
        for number, image_id in enumerate(image_ids):
            progress(number / len(image_ids), "Starting a round")
            last = project.readings.get(image_id, reader)
            if why := rules.why_locked(last):
                raise UserError(f"{project.path}: {why}")
            if last.summary.finished:
                edit = Edit("Start round", summary=Summary(saw_model=last.summary.saw_model))
                project.readings.apply(Reading(image_id, reader, last.round + 1), edit)
                started += 1
    return started
