"""The demo as a folder for the command line: images, a project, and the truth as a table."""

from collections.abc import Iterator
from pathlib import Path

from mammoviewer.domain.reading import Role
from mammoviewer.domain.study import STANDARD_VIEWS
from mammoviewer.errors import UserError
from mammoviewer.exchange.table import write_table
from mammoviewer.files import writing
from mammoviewer.output import Replacing
from mammoviewer.progress import Progress, silent
from mammoviewer.project.store import Project
from mammoviewer.teaching.demo import (
    MOST_PATIENTS,
    PROJECT_NAME,
    TRUTH,
    add_demo,
    demo_studies,
)

TABLE_NAME = "boxes.csv"
_BOX = ("box_x0", "box_y0", "box_x1", "box_y1")
_COLUMNS = (
    *("image", "patient_id", "side", "view", "density", "split", "finding", "pathology"),
    *(*_BOX, "site"),
)


def write_demo_folder(
    folder: Path, patients: int, overwrite: bool = False, progress: Progress = silent
) -> int:
    """Add what the folder lacks, and return the number of its phantoms.

    Without `overwrite`, a table that is there may only gain rows, as it may be edited.
    """
    if folder.is_file():
        raise UserError(f"{folder}: is a file; name a folder")
    if (folder / TABLE_NAME).exists() and (folder / PROJECT_NAME).exists():
        _write_table(folder, overwrite)  # So that an edited one is refused before any drawing.
    add_demo(folder / PROJECT_NAME, progress, patients=patients)
    return _write_table(folder, overwrite)


def _write_table(folder: Path, overwrite: bool) -> int:
    with Project(folder / PROJECT_NAME) as project:
        rows = list(_rows(project))
    with writing(folder / TABLE_NAME) as scratch:
        write_table(scratch, _COLUMNS, rows)
        new = scratch.read_bytes()
        shorter = Replacing(lambda old: new.startswith(old.read_bytes()), overwrite=overwrite)
        shorter.check(folder / TABLE_NAME)
    return len({row["image"] for row in rows})


def _rows(project: Project) -> Iterator[dict[str, object]]:
    """One for each finding, and for each clear image. `site` serves as an own column."""
    reader = project.readers.ensure(TRUTH, Role.TRUTH)
    for study in demo_studies(MOST_PATIENTS):
        for label in STANDARD_VIEWS:
            for record in project.images.at(project.path.parent / study.file(label)):
                reading = project.readings.get(record.id, reader)
                image = {
                    "image": study.file(label).as_posix(),
                    "patient_id": study.patient_id,
                    "side": label[0],
                    "view": label[1:],
                    "density": study.density,
                    "split": study.split,
                    "site": "AB"[study.patient // 3 % 2],
                }
                if not reading.findings:
                    yield {**image, "finding": "none", "pathology": "normal"}
                for finding in reading.findings:
                    box = map(round, finding.outline.bounds) if finding.outline else ()
                    named = {"finding": finding.kind, "pathology": finding.pathology}
                    yield {**image, **named, **dict(zip(_BOX, box, strict=False))}
