"""The questions that a model can be trained to answer.

Each module of this package that has a tuple called `TASKS` adds those tasks.
"""

import importlib
import pkgutil
from collections.abc import Iterable

from mammoviewer.domain.own_columns import COLUMN_PREFIX
from mammoviewer.errors import UserError
from mammoviewer.models.tasks.classes import ClassTask
from mammoviewer.models.tasks.own import OWN_TASKS, own_task
from mammoviewer.models.tasks.task import NORMAL, Input, Output, Task

__all__ = [
    "CASE_TASKS",
    "NORMAL",
    "OWN_TASKS",
    "TASKS",
    "Input",
    "Output",
    "Task",
    "find_task",
    "own_task",
    "task_named",
    "tasks_of_model",
]


def _discovered() -> list[Task]:
    names = (module.name for module in pkgutil.iter_modules(__path__, f"{__name__}."))
    tasks = (task for name in names for task in getattr(importlib.import_module(name), "TASKS", ()))
    return sorted(tasks, key=lambda task: task.order)


TASKS = {task.name: task for task in _discovered()}
CASE_TASKS = tuple(name for name, task in TASKS.items() if task.output is Output.CLASS)


def find_task(name: str) -> Task | None:
    """One of TASKS, or a task of a project's own terms such as `column:NAME`, or else None."""
    return TASKS.get(name) or own_task(name)


def task_named(name: str) -> Task:
    if task := find_task(name):
        return task
    raise UserError(f"{name} is not a task; valid: {', '.join((*TASKS, *OWN_TASKS))}")


def tasks_of_model(task: str, own: Iterable[str]) -> list[str]:
    """What a model can be measured on: its task, and if it classifies, the columns in `own`."""
    classifies = isinstance(task_named(task), ClassTask)
    return list(
        dict.fromkeys(
            [task, *(name for name in own if classifies and name.startswith(COLUMN_PREFIX))]
        )
    )
