"""The recipes and trained models at hand: shipped ones, and those in the user's folders."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from mammoviewer import locations
from mammoviewer.domain import study_result
from mammoviewer.errors import UserError
from mammoviewer.models.backbones import missing_backbones
from mammoviewer.models.metrics import shortfall
from mammoviewer.models.model_file import SUFFIX, Card, TrainingData, read_card
from mammoviewer.models.papers import PAPERS
from mammoviewer.models.recipe import Recipe, read_recipe
from mammoviewer.models.tasks import Input, Output
from mammoviewer.windows_names import portable

T = TypeVar("T")


def user_recipes_folder() -> Path:
    return locations.config_folder() / "recipes"


def user_models_folder() -> Path:
    return locations.data_folder() / "models"


def user_path(folder: Path, name: str, suffix: str) -> Path:
    """Where a recipe or a model of the user's goes, if `name` is fit for one."""
    if not re.fullmatch(r"\w[\w .+-]{0,79}", name):
        raise UserError("A name has up to 80 letters, digits, spaces, dots and hyphens.")
    if portable(name + suffix) != name + suffix:
        raise UserError(f"{name} is a name that Windows keeps for a device. Choose another.")
    if any(locations.resources().glob(f"*/{name}{suffix}")):
        raise UserError(f"{name} is the name of a shipped one. Choose another.")
    return folder / f"{name}{suffix}"


def is_shipped(path: Path | None) -> bool:
    return path is not None and path.is_relative_to(locations.resources())


def recipe_paths() -> dict[str, Path]:
    """Recipe files by name. A user's recipe replaces a shipped one of the same name."""
    return _paths(".toml", locations.resources() / "recipes", user_recipes_folder())


def all_recipes() -> tuple[list[Recipe], list[str]]:
    """The sound recipes, and a line for each other one."""
    return _read_all(recipe_paths(), read_recipe)


def find_recipe(name: str) -> Recipe:
    """Read the recipe with this name or path."""
    return read_recipe(_find(name, recipe_paths(), "recipe"))


def model_paths() -> dict[str, Path]:
    return _paths(SUFFIX, user_models_folder(), locations.resources() / "models")


def all_models() -> tuple[list[Card], list[str]]:
    """Model files, and the user's recipes that run without training."""
    cards, faults = _read_all(model_paths(), read_card)
    recipes, _ = _read_all(_paths(".toml", user_recipes_folder()), read_recipe)
    return cards + [_pretrained_card(r) for r in recipes if r.pretrained], faults


def find_model(name: str) -> Path:
    """The file of the model, or of the pretrained recipe, with this name or path."""
    paths = model_paths()
    if name not in paths and name in (recipes := recipe_paths()):
        return recipes[name]
    return _find(name, paths, "model")


def card_of(path: Path) -> Card:
    if path.suffix.lower() != ".toml":
        return read_card(path)
    recipe = read_recipe(path)
    if not recipe.pretrained:
        raise UserError(f"{recipe.name}: is a recipe; `train` makes a model of it")
    return _pretrained_card(recipe)


def default_model(task: str, *, may_download: bool = False) -> Path:
    """The shipped model with the best held-out figure among those that can run now."""
    cards, _ = _read_all(_paths(SUFFIX, locations.resources() / "models"), read_card)
    ready = [
        card
        for card in cards
        if card.task == task
        and is_default_choice(card)
        and (may_download or not missing_backbones(card.recipe.backbones))
    ]
    if not ready or (path := max(ready, key=merit).path) is None:
        raise UserError(f"there is no shipped model for {task}; name one with --model")
    return path


def warning_of(card: Card) -> str:
    """What each result of a classifier that did not beat guessing must say; else empty."""
    return shortfall(card.figures) if card.output in (Output.CLASS, Output.MAP) else ""


def is_default_choice(card: Card) -> bool:
    """Whether it may run unnamed. A paper's model that does not beat guessing may not."""
    return not (card.recipe.paper in PAPERS and warning_of(card))


def takes_study(card: Card) -> bool:
    """Whether a request to this model needs all images of the study."""
    compares = card.input is Input.IMAGE and card.recipe.compares_views
    return compares or card.input is Input.STUDY or card.task == study_result.TASK


def merit(card: Card) -> float:
    return float(card.figures.get("merit") or card.figures.get("auc") or 0)


def _pretrained_card(recipe: Recipe) -> Card:
    task = recipe.tasks[0]
    data = TrainingData("Trained elsewhere")
    return Card(recipe, task, recipe.classes_for(task), data, made="", path=recipe.path)


def _paths(suffix: str, *folders: Path) -> dict[str, Path]:
    return {
        path.stem: path
        for folder in folders
        for path in sorted(folder.glob("[!.]*"))
        if path.suffix.lower() == suffix
    }


def _find(name: str, known: dict[str, Path], what: str) -> Path:
    if name in known:
        return known[name]
    if Path(name).is_file():
        return Path(name)
    raise UserError(f"{name}: is neither a file nor a {what}; valid: {', '.join(sorted(known))}")


def _read_all(paths: dict[str, Path], read: Callable[[Path], T]) -> tuple[list[T], list[str]]:
    found, faults = [], []
    for _, path in sorted(paths.items()):
        try:
            found.append(read(path))
        except UserError as error:
            faults.append(str(error))
    return found, faults
