"""Making the learner that a recipe names."""

from collections.abc import Sequence

from mammoviewer.errors import UserError
from mammoviewer.models.learner import Learner
from mammoviewer.models.own_modules import own_errors
from mammoviewer.models.recipe import Recipe
from mammoviewer.models.steps.own import PYTHON

_CALLED = ("prepare", "fit", "load", "predict", "predict_study", "predict_prepared")


def learner_for(recipe: Recipe, task: str, classes: Sequence[str]) -> Learner:
    """A recipe that names its classes has those. May raise TrustNeeded."""
    if not (network := recipe.stages.get("network")):
        from mammoviewer.models.pipeline.learner import PipelineLearner

        return PipelineLearner(recipe, task, classes)
    classes = recipe.classes_for(task) if recipe.classes else classes
    if network.step.name != PYTHON:
        return recipe.target("network")(recipe, task, classes)
    learner = recipe.target("network")(recipe, task, classes, **network.arguments)
    if not isinstance(learner, Learner):
        raise UserError(f"{network.values['file']}: {network.values['name']} gives no Learner")
    for name in _CALLED:
        setattr(learner, name, own_errors()(getattr(learner, name)))
    return learner


def check_recipe(recipe: Recipe) -> None:
    """Find the faults that reading the TOML cannot: a missing file, class or plug-in.

    It runs no Python file of the user's.
    """
    for choice in recipe.stages.values():
        if choice.step.target:
            choice.step.load()
    for name in recipe.files:
        recipe.file(name)
    try:
        if not recipe.code_files:
            learner_for(recipe, recipe.tasks[0], recipe.classes_for(recipe.tasks[0]))
    except UserError as error:
        raise UserError(f"{recipe.path or recipe.name}: {error}") from error
