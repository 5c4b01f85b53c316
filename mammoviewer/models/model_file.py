"""Model files: one safetensors file of numbers, with a card in its header. Loading runs no code."""

import datetime
import hashlib
import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, fields, replace
from pathlib import Path, PureWindowsPath
from typing import Any

import msgspec
import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from mammoviewer import __version__
from mammoviewer.domain.finding import Kind
from mammoviewer.errors import UserError
from mammoviewer.models.format_1 import seen_by_shipped, shipped_headers
from mammoviewer.models.metrics import HELD_OUT, NOT_HELD_OUT
from mammoviewer.models.predictor import Arrays
from mammoviewer.models.recipe import Recipe, recipe_from_table
from mammoviewer.models.seen import SeenPatients
from mammoviewer.models.tasks import Input, Output, task_named

SUFFIX = ".mvmodel"
VERSION = 3
USUAL_CUT_OFF = 0.2
"""For a detector whose card names none, or whose file has gone."""
_HEADER = "mammoviewer"
_PACKED = "file/"
_SEEN = "seen/"
_CHANGED = "is damaged: its {} changed since it was written"
_DAMAGED = "is damaged, or is not a MammoViewer model"


@dataclass(frozen=True)
class TrainingData:
    """A description of a model's training cases. It holds no identity and no path."""

    description: str = ""
    credit: str = ""
    cases: int = 0
    patients: int = 0
    counts: Mapping[str, int] = field(default_factory=dict)
    """Cases in each class."""
    synthetic: bool = False
    """Trained on phantoms: a demonstration."""
    kinds: Sequence[str] = ()
    """The types of finding that it learned from, if they were all given. Others are refused."""


@dataclass(frozen=True)
class Ancestor:
    """A model that another was fine-tuned from, directly or not."""

    name: str
    data: TrainingData
    limits: tuple[str, ...]


@dataclass(frozen=True)
class Card:
    """A trained model's recipe, task, training data and held-out figures."""

    recipe: Recipe
    task: str
    classes: tuple[str, ...]
    data: TrainingData = TrainingData()
    figures: Mapping[str, Any] = field(default_factory=dict)
    """Held-out figures, as `evaluate --json` prints them."""
    performance: str = "Not measured"
    """The main one in words, shown beside every result."""
    limits: tuple[str, ...] = ()
    seed: int = 0
    made: str = field(default_factory=lambda: datetime.date.today().isoformat())
    release: str = __version__
    path: Path | None = None
    """Where it was read from; not stored."""
    ancestors: tuple[Ancestor, ...] = ()
    """The parent first."""
    seen: SeenPatients = field(default_factory=SeenPatients)
    """By it and its ancestors. `read_card` does not read this."""
    unsettled: tuple[str, ...] = ()
    """After training, a line for each image that was left out as unsettled; not stored."""

    @property
    def input(self) -> Input:
        """What it is asked about. A `window` recipe takes a region, or slides over the image."""
        return self.recipe.input_for(self.task)

    @property
    def output(self) -> Output:
        return task_named(self.task).output

    @property
    def kinds(self) -> Sequence[str]:
        """The types of finding that it judges; empty for any."""
        return [Kind.MASS] if self.recipe.masses_only else self.data.kinds

    @property
    def cut_off(self) -> float:
        """The least score of a detector's mark that is shown by default."""
        network = self.recipe.stages.get("network")
        usual = network.values.get("cut_off", USUAL_CUT_OFF) if network else USUAL_CUT_OFF
        return float(self.figures.get("cut_off", usual))

    def knows(self, kind: Kind) -> bool:
        return not self.kinds or kind in (*self.kinds, Kind.UNSPECIFIED)

    @property
    def name(self) -> str:
        return self.path.stem if self.path else self.recipe.name


_UNSTORED = ("recipe", "path", "seen", "unsettled")
_STORED = {f.name: f.type for f in fields(Card) if f.name not in _UNSTORED}
"""The card's fields that the header holds as they are, with their types."""


def write_model(path: Path, card: Card, arrays: Arrays) -> None:
    """Write straight to `path`. The caller stages it."""
    recipe = card.recipe.to_table()
    tensors = {name: np.array(array, order="C") for name, array in arrays.items()}
    for stage, choice in card.recipe.stages.items():
        for key, given in choice.files.items():
            name = recipe[stage][key] = PureWindowsPath(given).name
            tensors[_PACKED + name] = np.frombuffer(card.recipe.file(given), np.uint8)
    if card.seen != SeenPatients():
        tensors |= {_SEEN + name: array for name, array in card.seen.to_arrays().items()}
    facts: dict[str, Any] = {"version": VERSION, "arrays_checksum": checksum(tensors)}
    facts |= {"recipe": recipe} | {name: getattr(card, name) for name in _STORED}
    facts |= msgspec.to_builtins({"data": card.data, "ancestors": card.ancestors})
    facts |= {"recipe_name": card.recipe.name}
    header = json.dumps(facts | {"checksum": header_checksum(facts)}, allow_nan=False)
    path.write_bytes(save(tensors, {_HEADER: header}))


def read_card(path: Path) -> Card:
    """Read a model's card, without its arrays."""
    with _opened(path) as file:
        return _card(file, path)


def is_model_file(path: Path) -> bool:
    with suppress(UserError):
        return read_card(path) is not None
    return False


def read_model(path: Path) -> tuple[Card, Arrays]:
    with _opened(path) as file:
        card = _card(file, path)
        arrays = {name: file.get_tensor(name).copy() for name in file.keys()}  # noqa: SIM118
        facts = json.loads(file.metadata()[_HEADER])
        if checksum(arrays) != facts.get("arrays_checksum", facts["checksum"]):
            raise UserError(_CHANGED.format("numbers have"))
        if recorded := _taken(arrays, _SEEN):
            card = replace(card, seen=SeenPatients.from_arrays(recorded))
        elif facts["checksum"] in shipped_headers():
            card = replace(card, seen=seen_by_shipped())
    packed = {name: array.tobytes() for name, array in _taken(arrays, _PACKED).items()}
    return replace(card, recipe=replace(card.recipe, packed=packed)), arrays


def _taken(arrays: Arrays, prefix: str) -> Arrays:
    names = [name for name in arrays if name.startswith(prefix)]
    return {name.removeprefix(prefix): arrays.pop(name) for name in names}


def header_checksum(facts: Mapping[str, Any]) -> str:
    """The SHA-256 of all other header fields, among them the arrays' checksum."""
    rest = {name: value for name, value in facts.items() if name != "checksum"}
    return hashlib.sha256(json.dumps(rest).encode()).hexdigest()


def checksum(arrays: Arrays) -> str:
    digest = hashlib.sha256()
    for name, array in sorted(arrays.items()):
        digest.update(json.dumps([name, array.dtype.name, array.shape]).encode() + array.tobytes())
    return digest.hexdigest()


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    if not path.is_file():
        raise UserError(f"{path}: there is no such model file")
    try:
        with safe_open(path, "numpy") as file:
            yield file
    except UserError as error:
        raise UserError(f"{path}: {error}") from error
    except OSError as error:
        raise UserError(f"{path}: cannot be read: {error.strerror or error}") from error
    except (SafetensorError, ValueError, LookupError, TypeError, AttributeError) as error:
        raise UserError(f"{path}: {_DAMAGED}") from error


def _card(file: Any, path: Path) -> Card:
    facts = json.loads(file.metadata()[_HEADER])
    if facts["version"] > VERSION:
        raise UserError("was made by a newer MammoViewer; update to open it")
    recipe = recipe_from_table(facts["recipe"], str(facts["recipe_name"]))
    recipe.check_task(facts["task"])
    if len(set(facts["classes"])) < 2:
        raise UserError(_DAMAGED)
    _check_header(facts)
    stored = {"ancestors": []} | facts  # Format 1 has none.
    values = {name: msgspec.convert(stored[name], kind) for name, kind in _STORED.items()}
    card = Card(recipe, path=path, **values)
    if facts["version"] >= 2 or facts["checksum"] in shipped_headers():
        return card
    return _marked_optimistic(card) if recipe.fine_tunes or recipe.trained_elsewhere else card


def _check_header(facts: Mapping[str, Any]) -> None:
    """Refuse a changed header. Format 1 has no checksum, so its class order is checked."""
    actual = header_checksum(facts)
    if facts["version"] >= 2 or facts.keys() & {"arrays_checksum", "ancestors"}:
        intact = actual == facts["checksum"]
    else:
        classes = facts["classes"]
        order = task_named(facts["task"]).classes or sorted(classes)
        in_order = classes == [name for name in order if name in classes]
        intact = in_order and actual == shipped_headers().get(facts["checksum"], actual)
    if not intact:
        raise UserError(_CHANGED.format("card has"))


def _marked_optimistic(card: Card) -> Card:
    """Relabel a format 1 card, whose held-out patients the network may have seen."""
    if not card.performance.startswith(HELD_OUT):
        return card
    note = "This file does not record what its network had learned from before it was measured."
    notes = [note, *card.figures.get("notes", ())]
    return replace(
        card,
        performance=NOT_HELD_OUT + card.performance.removeprefix(HELD_OUT),
        figures={**card.figures, "optimistic": True, "notes": notes},
    )
