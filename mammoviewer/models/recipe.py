"""A recipe: a small TOML file that names steps and their parameters."""

import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import tomli_w

from mammoviewer.errors import UserError
from mammoviewer.methods.parameters import Parameter, resolve
from mammoviewer.models.papers import PAPERS
from mammoviewer.models.steps.registry import step_named, steps_of
from mammoviewer.models.steps.step import COMPARE_VIEWS, STAGES, STEP_SIZE, Step
from mammoviewer.models.tasks import CASE_TASKS, OWN_TASKS, TASKS, Input, own_task, task_named
from mammoviewer.models.tasks.task import Selection

_KEYS = (
    Parameter("title", ""),
    Parameter("description", ""),
    Parameter("paper", "none", choices=("none", *PAPERS)),
    Parameter("masses_only", False),
)
MAX_BYTES = 100_000


@dataclass(frozen=True)
class Choice:
    """A step with a value for each of its parameters."""

    step: Step
    values: Mapping[str, Any]

    @property
    def arguments(self) -> dict[str, Any]:
        """The values under the names that the step's code has for them."""
        return {"step" if key == STEP_SIZE else key: value for key, value in self.values.items()}

    def to_table(self) -> dict[str, Any]:
        return {"step": self.step.name, **self.values}


@dataclass(frozen=True)
class Recipe:
    """The steps that make a model, and the tasks that it can be trained for."""

    name: str
    title: str
    description: str
    paper: str
    masses_only: bool
    tasks: tuple[str, ...]
    stages: Mapping[str, Choice]
    path: Path | None = None
    packed: Mapping[str, bytes] = field(default_factory=dict, repr=False)
    """The files that its steps name, where the recipe came out of a model file."""

    @property
    def unit(self) -> str:
        """What is judged: a finding's `roi`, a `window` of fixed size, or the whole `image`."""
        return self.stages["input"].step.name

    def input_for(self, task: str) -> Input:
        return task_named(task).input or (Input.IMAGE if self.unit == "image" else Input.REGION)

    def selection(self, task: str) -> Selection:
        beside = self.stages["input"].values.get("normal") == "unmarked"
        return Selection(self.input_for(task), self.masses_only, beside)

    @property
    def backbones(self) -> tuple[str, ...]:
        return self._values_of("backbone")

    @property
    def files(self) -> tuple[str, ...]:
        return self._values_of("file")

    @property
    def fine_tunes(self) -> bool:
        return any(choice.step.fine_tunes for choice in self.stages.values())

    @property
    def compares_views(self) -> bool:
        """Its result for an image depends on the study's other views."""
        return any(choice.values.get(COMPARE_VIEWS) for choice in self.stages.values())

    @property
    def pretrained(self) -> bool:
        """It runs without training."""
        return any(choice.step.pretrained for choice in self.stages.values())

    @property
    def trained_elsewhere(self) -> bool:
        """It runs a network of the user's, whose training data is unknown here."""
        return self.pretrained or any(c.step.name == "onnx" for c in self.stages.values())

    def _values_of(self, name: str) -> tuple[str, ...]:
        given = (choice.values.get(name, "") for choice in self.stages.values())
        return tuple(dict.fromkeys(value for value in given if value not in ("", "none")))

    def file(self, name: str) -> bytes:
        """A file that a step names, from the model file or else relative to the recipe."""
        if name in self.packed:
            return self.packed[name]
        if self.path is None:
            raise UserError(f"{self.name}: does not hold its file {name}")
        path = self.path.parent / Path(name).expanduser()
        if not path.is_file():
            raise UserError(f"{self.path}: its file {path} does not exist")
        return path.read_bytes()

    def to_table(self) -> dict[str, Any]:
        """The recipe as a TOML table, with the defaults written out in case they change."""
        head = {key.name: getattr(self, key.name) for key in _KEYS}
        stages = {stage: choice.to_table() for stage, choice in self.stages.items()}
        return head | {"tasks": list(self.tasks)} | stages

    def to_toml(self) -> str:
        return tomli_w.dumps(self.to_table())

    def with_step(self, stage: str, step: str, **values: Any) -> "Recipe":
        return replace(self, stages={**self.stages, stage: _choice(stage, {"step": step} | values)})

    def takes(self, task: str) -> bool:
        """A recipe whose steps learn any classes also takes a project's own terms."""
        return task in self.tasks or (_any_classes(self.stages) and own_task(task) is not None)

    def check_task(self, task: str) -> None:
        if not self.takes(task):
            valid = dict.fromkeys((*self.tasks, *(OWN_TASKS if _any_classes(self.stages) else ())))
            raise UserError(f"{self.name}: has no task {task}; valid: {', '.join(valid)}")


def read_recipe(path: Path) -> Recipe:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise UserError(f"is too large for a recipe; the limit is {MAX_BYTES // 1000} kB")
        return replace(parse_recipe(path.read_text("utf-8-sig"), path.stem), path=path)
    except UnicodeDecodeError as error:
        raise UserError(f"{path}: is not UTF-8 text") from error
    except OSError as error:
        raise UserError(f"{path}: {error.strerror}") from error
    except UserError as error:
        raise UserError(f"{path}: {error}") from error


def parse_recipe(text: str, name: str) -> Recipe:
    try:
        return recipe_from_table(tomllib.loads(text), name)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise UserError(f"is not valid TOML: {error}") from error


def recipe_from_table(table: Mapping[str, Any], name: str) -> Recipe:
    keys = [key.name for key in _KEYS]
    for key in table:
        if key not in (*keys, "tasks", *STAGES):
            raise UserError(f"{key} is not a key; valid: {', '.join((*keys, 'tasks', *STAGES))}")
    head: dict[str, Any] = resolve(_KEYS, {key: table[key] for key in keys if key in table})
    given = dict(table) if "network" in table else {"calibrate": "sigmoid", **table}
    stages = {stage: _choice(stage, given[stage]) for stage in STAGES if stage in given}
    _check_stages(stages)
    head["title"] = head["title"] or name
    return Recipe(name, **head, tasks=_tasks(table.get("tasks"), stages), stages=stages)


def _choice(stage: str, table: Any) -> Choice:
    given = dict(table) if isinstance(table, Mapping) else {"step": table}
    try:
        step = step_named(stage, given.pop("step", None))
        declared = {parameter.name for parameter in step.parameters}
        free = {k: v for k, v in given.items() if step.open_parameters and k not in declared}
        checked = resolve(step.parameters, {k: v for k, v in given.items() if k not in free})
        for key, value in free.items():
            items = value if isinstance(value, list) else [value]
            if not all(isinstance(item, bool | int | float | str) for item in items):
                raise UserError(f"{key} must be a number, text, true, false or a list of them")
    except UserError as error:
        raise UserError(f"[{stage}] {error}") from error
    if step.finds_parameters:
        checked = {key: value for key, value in checked.items() if key in given}
    return Choice(step, checked | free)


def _check_stages(stages: Mapping[str, Choice]) -> None:
    needed = {"input": "a recipe"}
    if "network" not in stages:
        needed |= dict.fromkeys(("features", "classify"), "a recipe without [network]")
    elif others := [stage for stage in stages if stage not in ("input", "network")]:
        raise UserError(f"[{others[0]}] cannot go with [network], which takes only [input]")
    for choice in stages.values():
        needed |= dict.fromkeys(choice.step.needs, f"the step {choice.step.name}")
    for stage, who in needed.items():
        if stage not in stages:
            valid = ", ".join(steps_of(stage))
            raise UserError(f"[{stage}] is missing, and {who} needs it; valid steps: {valid}")


def _any_classes(stages: Mapping[str, Choice]) -> bool:
    return not any(choice.step.tasks for choice in stages.values())


def _tasks(given: Any, stages: Mapping[str, Choice]) -> tuple[str, ...]:
    limits = [choice.step.tasks for choice in stages.values() if choice.step.tasks]
    possible = [t for t in (TASKS if limits else CASE_TASKS) if all(t in some for some in limits)]
    if stages["input"].step.name != "image":
        possible = [task for task in possible if TASKS[task].input is not Input.STUDY]
    if given is None:
        return tuple(possible)
    named = given if isinstance(given, list) else [given]
    own = [task for task in named if _any_classes(stages) and own_task(str(task))]
    if not named or any(task not in (*possible, *own) for task in named):
        raise UserError(f"tasks is {given!r}, but must be a list of: {', '.join(possible)}")
    return tuple(named)
