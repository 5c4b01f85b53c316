"""Making the learner that a recipe names."""

from collections.abc import Sequence

from mammoviewer.errors import UserError
from mammoviewer.models.learner import Learner
from mammoviewer.models.recipe import Recipe
from mammoviewer.models.tasks import task_named


def learner_for(recipe: Recipe, task: str, classes: Sequence[str]) -> Learner:
    if network := recipe.stages.get("network"):
        return network.step.load()(recipe, task, classes)
    from mammoviewer.models.pipeline.learner import PipelineLearner

    return PipelineLearner(recipe, task, classes)


def check_recipe(recipe: Recipe) -> None:
    """Find the faults that reading the TOML cannot: a missing file, class or plug-in."""
    for choice in recipe.stages.values():
        if choice.step.target:
            choice.step.load()
    for name in recipe.files:
        recipe.file(name)
    try:
        learner_for(recipe, recipe.tasks[0], task_named(recipe.tasks[0]).classes)
    except UserError as error:
        raise UserError(f"{recipe.path or recipe.name}: {error}") from error
