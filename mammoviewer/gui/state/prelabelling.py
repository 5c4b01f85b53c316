"""The job in which a model pre-labels the project."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from mammoviewer.errors import UserError
from mammoviewer.gui.state.catalogue import MODEL_JOBS
from mammoviewer.gui.state.jobs import Job
from mammoviewer.gui.state.session import Session

_KEY = "pre-labelling"


def prelabelling(session: Session) -> Job | None:
    return next((job for job in session.jobs.active if job.key == _KEY), None)


def start_prelabelling(
    session: Session,
    model: Path,
    image_ids: list[int] | None,
    done: Callable[[Any], object],
) -> None:
    """Results are stored as they come, so another start goes on where this one stopped."""
    if prelabelling(session):
        raise UserError("A model is pre-labelling already. Stop it first, or wait for it.")
    session.jobs.start(
        "Pre-labelling",
        MODEL_JOBS + "predict_images",
        *(session.project, model, image_ids, ""),
        done=done,
        key=_KEY,
        owner=session.project,
        lane="background",
    )
