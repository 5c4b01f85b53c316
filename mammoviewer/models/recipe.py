"""A recipe: a small TOML file that names steps and their parameters."""

import hashlib
import json
import tomllib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path, PureWindowsPath
from typing import Any

import tomli_w

from mammoviewer.errors import UserError
from mammoviewer.methods.parameters import Parameter, resolve
from mammoviewer.models import own_code
from mammoviewer.models.choice import Choice, views_in
from mammoviewer.models.named_files import digests_of, self_contained
from mammoviewer.models.own_code import OwnCode
from mammoviewer.models.own_modules import target_in
from mammoviewer.models.papers import PAPERS
from mammoviewer.models.recipe_tasks import checked_classes, checked_tasks, takes_own_tasks
from mammoviewer.models.steps.own import ONNX, PYTHON, STUDY, TORCH, TUNE, WEIGHTS
from mammoviewer.models.steps.registry import steps_of
from mammoviewer.models.steps.step import COMPARE_VIEWS, STAGES
from mammoviewer.models.tasks import OWN_TASKS, Input, Output, own_task, task_named
from mammoviewer.models.tasks.task import Selection
from mammoviewer.models.trust import trusted_copy

_KEYS = (
    Parameter("title", ""),
    Parameter("description", ""),
    Parameter("paper", "none", choices=("none", *PAPERS)),
    Parameter("masses_only", False),
)
MAX_BYTES = 100_000
_OWN_NETWORKS = (ONNX, TORCH, PYTHON)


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
    classes: tuple[str, ...] = ()
    """What the outputs of a trained network of the user's mean, in their order, if it says so."""

    @property
    def unit(self) -> str:
        """What is judged: a finding's `roi`, a `window` of fixed size, an `image` or a `study`."""
        return self.stages["input"].step.name

    @property
    def views(self) -> tuple[str, ...]:
        """Those that a network takes at once."""
        return views_in(self.stages["input"].values.get("views", ""))

    def classes_for(self, task: str) -> tuple[str, ...]:
        """The classes that it has without training, in the task's order."""
        known = task_named(task).classes
        return tuple(n for n in known or self.classes if n in (self.classes or known))

    def input_for(self, task: str) -> Input:
        units = {"image": Input.IMAGE, STUDY: Input.STUDY}
        return task_named(task).input or units.get(self.unit, Input.REGION)

    def selection(self, task: str) -> Selection:
        beside = self.stages["input"].values.get("normal") == "unmarked"
        return Selection(self.input_for(task), self.masses_only, beside)

    @property
    def backbones(self) -> tuple[str, ...]:
        declared = (c for c in self.stages.values() if "backbone" not in c.undeclared)
        given = (choice.values.get("backbone", "") for choice in declared)
        return tuple(dict.fromkeys(value for value in given if value not in ("", "none")))

    @property
    def files(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(n for c in self.stages.values() for n in c.files.values()))

    @property
    def code_files(self) -> tuple[str, ...]:
        return tuple(name for name in self.files if name.endswith(own_code.SUFFIX))

    @property
    def fine_tunes(self) -> bool:
        return any(c.step.fine_tunes and not c.pretrained for c in self.stages.values())

    def for_tuning(self, task: str) -> "Recipe | None":
        """The recipe as it goes on from another model's weights; None if it cannot."""
        network = self.stages.get("network")
        if not network or not network.step.fine_tunes:
            return None
        if not network.pretrained:
            return self
        if task_named(task).output is not Output.CLASS:
            return None
        tuned = replace(network, values={**network.values, TUNE: True})
        return replace(self, tasks=(task,), stages={**self.stages, "network": tuned})

    @property
    def why_no_tuning(self) -> str:
        if self.pretrained:
            return "cannot learn here; export the cases, and train it where it was made"
        return "always trains from the start, so it cannot fine-tune"

    @property
    def compares_views(self) -> bool:
        """Its result for an image depends on the study's other views."""
        return any(choice.values.get(COMPARE_VIEWS) for choice in self.stages.values())

    @property
    def pretrained(self) -> bool:
        """It runs without training."""
        return any(choice.pretrained for choice in self.stages.values())

    @property
    def trained_elsewhere(self) -> bool:
        """It runs a network of the user's, whose training data is unknown here."""
        stages = self.stages.values()
        return any(c.pretrained or c.step.name == ONNX or WEIGHTS in c.files for c in stages)

    def file(self, name: str) -> bytes:
        """A file that a step names, as a model file holds it. Of code that is only the digest."""
        if name in self.packed:
            return self.packed[name]
        if name in self.code_files:
            return self.code(name).digest.encode()
        return self_contained(self._path_of(name))

    def code(self, name: str) -> OwnCode:
        """A Python file that a step names, as it was when this recipe first read it."""
        if name not in self._code:
            digest = self.packed.get(name, b"").decode(errors="replace")
            self._code[name] = (
                trusted_copy(name, digest) if digest else OwnCode.read(self._path_of(name))
            )
        return self._code[name]

    @cached_property
    def _code(self) -> dict[str, OwnCode]:
        return {}

    def _path_of(self, name: str) -> Path:
        if self.path is None:
            raise UserError(f"{self.name}: does not hold its file {name}")
        path = self.path.parent / Path(name).expanduser()
        if not path.is_file():
            raise UserError(f"{self.path}: its file {path} does not exist")
        return path

    @cached_property
    def digest(self) -> str:
        """Of its table and of the content of all files that it names."""
        files = [
            [hashlib.sha256(self.file(name)).hexdigest()]
            if name in (*self.packed, *self.code_files)
            else digests_of(self._path_of(name))
            for name in self.files
        ]
        return hashlib.sha256(json.dumps([self.to_table(), files]).encode()).hexdigest()

    def target(self, stage: str) -> Callable[..., Any]:
        """What a stage calls. For a Python file of the user's this may raise TrustNeeded."""
        choice = self.stages[stage]
        if choice.step.name != PYTHON:
            return choice.step.load()
        return target_in(self.code(choice.values["file"]), choice.values["name"])

    def to_table(self) -> dict[str, Any]:
        """The recipe as a TOML table, with the defaults written out in case they change."""
        head = {key.name: getattr(self, key.name) for key in _KEYS}
        stages = {stage: choice.to_table() for stage, choice in self.stages.items()}
        classes = {"classes": list(self.classes)} if self.classes else {}
        return head | {"tasks": list(self.tasks)} | classes | stages

    def to_toml(self) -> str:
        return tomli_w.dumps(self.to_table())

    def with_step(self, stage: str, step: str, **values: Any) -> "Recipe":
        choice = Choice.of(stage, {"step": step} | values)
        return replace(self, stages={**self.stages, stage: choice})

    def takes(self, task: str) -> bool:
        """A recipe whose steps learn any classes also takes a project's own terms."""
        return task in self.tasks or (self._takes_own_tasks and own_task(task) is not None)

    @property
    def _takes_own_tasks(self) -> bool:
        return takes_own_tasks(self.stages, self.classes)

    def check_task(self, task: str) -> None:
        if not self.takes(task):
            valid = dict.fromkeys((*self.tasks, *(OWN_TASKS if self._takes_own_tasks else ())))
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
    valid = (*keys, "tasks", "classes", *STAGES)
    for key in table:
        if key not in valid:
            raise UserError(f"{key} is not a key; valid: {', '.join(valid)}")
    head: dict[str, Any] = resolve(_KEYS, {key: table[key] for key in keys if key in table})
    given = dict(table) if "network" in table else {"calibrate": "sigmoid", **table}
    stages = {stage: Choice.of(stage, given[stage]) for stage in STAGES if stage in given}
    _check_stages(stages)
    if "network" in stages and stages["network"].is_own_network:
        stages["input"] = _without_default_scale(stages["input"], given["input"])
    head["title"] = head["title"] or name
    classes = checked_classes(table.get("classes"), stages)
    tasks = checked_tasks(table.get("tasks"), stages, classes)
    return Recipe(name, **head, tasks=tasks, stages=stages, classes=classes)


def _without_default_scale(choice: Choice, given: Any) -> Choice:
    """A user's network has its own size, and the usual scale would only blur its input."""
    if isinstance(given, Mapping) and "mm_per_pixel" in given:
        return choice
    return replace(choice, values={k: v for k, v in choice.values.items() if k != "mm_per_pixel"})


def _check_stages(stages: Mapping[str, Choice]) -> None:
    needed = {"input": "a recipe"}
    if "network" not in stages:
        needed |= dict.fromkeys(("features", "classify"), "a recipe without [network]")
    elif others := [stage for stage in stages if stage not in ("input", "network")]:
        raise UserError(f"[{others[0]}] cannot go with [network], which takes only [input]")
    names = {name for choice in stages.values() for name in choice.files.values()}
    if len({PureWindowsPath(name).name for name in names}) < len(names):
        raise UserError("two of its files have one name, by which a model file would know them")
    for choice in stages.values():
        needed |= dict.fromkeys(choice.step.needs, f"the step {choice.step.name}")
    for stage, who in needed.items():
        if stage not in stages:
            valid = ", ".join(steps_of(stage))
            raise UserError(f"[{stage}] is missing, and {who} needs it; valid steps: {valid}")
    if stages["input"].step.name == STUDY and stages["network"].step.name not in _OWN_NETWORKS:
        raise UserError(f"[input] {STUDY} needs a [network] among {', '.join(_OWN_NETWORKS)}")
