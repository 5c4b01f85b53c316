"""The tasks that a recipe's steps allow, and the classes that it may name."""

from collections.abc import Mapping
from typing import Any

from mammoviewer.errors import UserError
from mammoviewer.models.choice import Choice
from mammoviewer.models.steps.own import PYTHON, STUDY, TORCH, WEIGHTS
from mammoviewer.models.tasks import CASE_TASKS, TASKS, Input, Output, Task, own_task, task_named

Stages = Mapping[str, Choice]


def takes_own_tasks(stages: Stages, classes: tuple[str, ...]) -> bool:
    """Whether the steps can have a project's own terms as their classes."""
    if network := _users_network(stages):
        return bool(classes) or not network.pretrained
    return not any(choice.step.tasks for choice in stages.values())


def checked_tasks(given: Any, stages: Stages, classes: tuple[str, ...]) -> tuple[str, ...]:
    limits = [choice.step.tasks for choice in stages.values() if choice.step.tasks]
    possible = [t for t in (TASKS if limits else CASE_TASKS) if all(t in some for some in limits)]
    possible = [task for task in possible if _fits(TASKS[task], stages)]
    network = _users_network(stages)
    if given is None and not classes:
        if network:
            possible = [t for t in possible if t in CASE_TASKS]
            possible = [t for t in possible if TASKS[t].classes or not network.pretrained]
        if stages["input"].step.name == STUDY:
            possible.sort(key=lambda task: TASKS[task].input is not Input.STUDY)
        return tuple(possible)
    named = given if isinstance(given, list) else [given]
    own = [t for t in named if (network or not limits) and own_task(str(t))]
    if not named or any(task not in (*possible, *own) for task in named):
        said = "missing" if given is None else repr(given)
        learns = network and network.step.name == TORCH and not network.pretrained
        hint = ". For other tasks a torch module needs `weights`, and no `tune`" if learns else ""
        raise UserError(f"tasks is {said}, but must be a list of: {', '.join(possible)}{hint}")
    for task in map(task_named, named):
        if task.classes and not set(classes) <= set(task.classes):
            raise UserError(
                f"classes must be among those of {task.name}: {', '.join(task.classes)}"
            )
        if network and network.pretrained and not (task.classes or classes):
            raise UserError(f"classes is missing, but must list the outputs for {task.name}")
    return tuple(named)


def checked_classes(given: Any, stages: Stages) -> tuple[str, ...]:
    if given is None:
        return ()
    network = _users_network(stages)
    if not (network and (network.pretrained or WEIGHTS in network.files)):
        raise UserError("classes goes only with a trained network of your own")
    is_list = isinstance(given, list) and all(type(name) in (str, int) for name in given)
    names = tuple(map(str, given)) if is_list else ()
    if not all(names) or not 2 <= len(set(names)) == len(names):
        raise UserError(f"classes is {given!r}, but must be a list of two or more different names")
    return names


def _users_network(stages: Stages) -> Choice | None:
    network = stages.get("network")
    return network if network and (network.is_own_network or network.step.name == PYTHON) else None


def _fits(task: Task, stages: Stages) -> bool:
    unit, network = stages["input"].step.name, stages.get("network")
    if task.output is Output.CLASS:
        return task.input is not Input.STUDY or unit in ("image", STUDY)
    if network and network.is_own_network:
        units = ("image", "roi", "window") if task.input is Input.REGION else ("image",)
        return network.pretrained and unit in units
    return unit != STUDY and (task.input is not Input.STUDY or unit == "image")
