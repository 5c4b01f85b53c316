"""Each paper's own way of measuring itself, flaws included."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from scipy.special import expit
from sklearn.model_selection import ShuffleSplit

from mammoviewer.errors import UserError
from mammoviewer.imaging.arrays import Floats
from mammoviewer.models.evaluation.result import Evaluation
from mammoviewer.models.evaluation.trial import Trial
from mammoviewer.models.examples import Example
from mammoviewer.models.folds import grouped_folds
from mammoviewer.models.metrics import Outcome, class_outcomes
from mammoviewer.models.papers import PAPERS
from mammoviewer.models.pipeline.fitting import Numbers, fit_pipeline, reduced_once
from mammoviewer.models.pipeline.learner import PipelineLearner
from mammoviewer.models.run import Run
from mammoviewer.models.tasks import Input
from mammoviewer.models.tasks.pixels import PIXELS, SamplesPixels

_HANMAN_TEST_SHARES = {"abnormality": 3, "malignancy": 3, "density": 4, "severity": 4}
_RANK_R_IMAGES = 30


def as_in_the_paper(trial: Trial, examples: list[Example], run: Run) -> Evaluation:
    recipe = trial.learner.recipe
    if trial.data.task.input is Input.STUDY:
        raise UserError(f"{recipe.name}: its paper has no procedure for whole studies")
    by_pixel = recipe.paper == "rank-r-fnn"
    if not isinstance(trial.learner, SamplesPixels if by_pixel else PipelineLearner):
        raise UserError(f"{recipe.name}: its steps do not fit the procedure of {recipe.paper}")
    if by_pixel:
        examples = _some([e for e in examples if e.findings], _RANK_R_IMAGES, run)
    return measured_as_in_the_paper(
        trial, trial.usable(examples, run.part(0, 0.4)), run.part(0.4, 1)
    )


def measured_as_in_the_paper(trial: Trial, prepared: list[Example], run: Run) -> Evaluation:
    name = trial.learner.recipe.paper
    outcomes = _PROCEDURES[name](trial.learner, prepared, run)
    run.note("Scores are not calibrated under this protocol.")
    return trial.evaluation(outcomes, run, "paper", PAPERS[name].procedure, PAPERS[name].flaw)


def _fuzzy_masses(learner: PipelineLearner, examples: list[Example], run: Run) -> list[Outcome]:
    recipe, table = learner.recipe.with_step("calibrate", "none"), learner.table(examples)
    select = recipe.stages.get("select")
    if select and "criterion" in select.values:
        values = {**select.values, "criterion": "best-cut-off"}
        recipe = recipe.with_step("select", select.step.name, **values)
    classes, outcomes = len(learner.classes), []
    splitter = ShuffleSplit(10, test_size=0.3, random_state=run.seed)
    for (train, test), share in run.shares(list(splitter.split(table.rows))):
        fitted = fit_pipeline(recipe, classes, table, share, [(train, test)]).on_rows(train, share)
        predicted = fitted.probabilities(table.rows[test], share.part(1, 1))
        if classes == 2:
            predicted = best_cut_off(predicted[:, 1], table.labels[test])
        outcomes += class_outcomes([examples[i] for i in test], learner.classes, predicted)
    return outcomes


def best_cut_off(scores: Floats, truth: Numbers) -> Floats:
    """Two-class scores moved, and turned round if that helps, so that 0.5 makes fewest mistakes."""
    levels = np.unique(scores)
    cuts = np.append((levels[1:] + levels[:-1]) / 2, levels[-1] + 1e-6)
    right = ((scores > cuts[:, None]) == truth).mean(1)
    best = np.abs(right - 0.5).argmax()
    side = 1 if right[best] >= 0.5 else -1
    moved = expit(side * (scores - cuts[best]) / max(float(scores.std()), 1e-6))
    return np.column_stack([1 - moved, moved])


def _by_case(learner: PipelineLearner, examples: list[Example], run: Run) -> list[Outcome]:
    """Folds that ignore patients, after a reduction that has seen every case."""
    hanman = learner.recipe.paper == "hanman-nets"
    folds, used = (_HANMAN_TEST_SHARES.get(learner.task, 7), 1) if hanman else (6, 6)
    recipe, table = reduced_once(
        learner.recipe.with_step("calibrate", "none"), learner.table(examples)
    )
    row = {example: index for index, example in enumerate(examples)}
    splits = grouped_folds(examples, [example.key for example in examples], folds, run.seed)[:used]
    outcomes = []
    for (train, test), share in run.shares(splits):
        known = table[[row[example] for example in train]]
        fitted = fit_pipeline(recipe, len(learner.classes), known, share.part(0, 0.5))
        predicted = fitted.probabilities(table.rows[[row[e] for e in test]], share.part(0.5, 1))
        outcomes += class_outcomes(test, learner.classes, predicted)
    return outcomes


def _ant_cuckoo(learner: PipelineLearner, examples: list[Example], run: Run) -> list[Outcome]:
    by_class = [[e for e in examples if e.label == name] for name in learner.classes]
    chosen = [example for cases in by_class for example in _some(cases, 50, run)]
    return on_its_training_cases(learner, chosen, run)


def on_its_training_cases(
    learner: PipelineLearner, examples: list[Example], run: Run
) -> list[Outcome]:
    table, everything = learner.table(examples), np.arange(len(examples))
    recipe, splits = learner.recipe.with_step("calibrate", "none"), [(everything, everything)]
    fitted = fit_pipeline(recipe, len(learner.classes), table, run.part(0, 0.8), splits)
    predicted = fitted.probabilities(table.rows, run.part(0.8, 1))
    return class_outcomes(examples, learner.classes, predicted)


def _rank_r(learner: Any, examples: list[Example], run: Run) -> list[Outcome]:
    """Train on 30 % of each image's shuffled windows, and test on the rest."""
    whole = learner.samples

    def share(training: bool) -> dict[str, Any]:
        return {
            key: {
                name: np.split(array, [round(0.3 * len(array))])[0 if training else 1]
                for name, array in samples.items()
            }
            for key, samples in whole.items()
        }

    learner.calibrates, learner.samples = False, share(training=True)
    learner.load(learner.fit(examples, run), run)
    learner.samples = share(training=False)
    return PIXELS.outcomes(learner, examples, run)


def _some(examples: Sequence[Example], most: int, run: Run) -> list[Example]:
    order = np.random.default_rng(run.seed).permutation(len(examples))
    return [examples[index] for index in sorted(order[:most])]


_PROCEDURES: dict[str, Callable[[Any, list[Example], Run], list[Outcome]]] = {
    "fuzzy-masses": _fuzzy_masses,
    "fcm-svm": _by_case,
    "hanman-nets": _by_case,
    "rank-r-fnn": _rank_r,
    "ant-cuckoo": _ant_cuckoo,
}
