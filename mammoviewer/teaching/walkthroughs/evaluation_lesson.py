"""The lesson on evaluation: a leaky protocol and an honest one, on true and shuffled labels."""

from typing import TYPE_CHECKING, Any

import numpy as np

from mammoviewer.errors import UserError
from mammoviewer.methods.features.nine import NAMES, nine_features
from mammoviewer.methods.parameters import Parameter
from mammoviewer.methods.segment.mass import segment_mass
from mammoviewer.models.run import Run
from mammoviewer.progress import portion
from mammoviewer.project.store import Project
from mammoviewer.teaching.plots import BarChart, Chart, Series, Slide
from mammoviewer.teaching.walkthroughs import phantoms
from mammoviewer.teaching.walkthroughs.breast_image import BreastImage
from mammoviewer.teaching.walkthroughs.stage import MethodStage, StageInputs, Walkthrough

if TYPE_CHECKING:
    from mammoviewer.teaching.walkthroughs.leaks import LessonCases

_PHANTOMS, _PROJECT = "phantoms", "this project"
_SHUFFLES = 5
_LABELLINGS = ("True labels", "Shuffled labels")
_SEED = Parameter("seed", 0, 0, 20, help="Deals the folds and the shuffled labels anew.")
_LEAKS = (
    Parameter("select_on_test", True, help="Keep the features that do best on the test cases."),
    Parameter("cut-off_on_test", True, help="Keep the cut-off that does best on the test cases."),
    Parameter("mix_patients", True, help="Deal images into folds, not patients."),
)
_trials: dict[tuple[Any, ...], Any] = {}


def _phantom_cases(inputs: StageInputs) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    def describe(breast: BreastImage) -> np.ndarray:
        values, tissue = breast.region(0.25)
        return nine_features(segment_mass(values, tissue=tissue))

    count = inputs["patients"]
    (first, labels), (second, _) = (phantoms.masses(count, inputs.progress, v) for v in (0, 1))
    rows = phantoms.feature_rows(first + second, describe, inputs.progress)
    labels ^= np.arange(count) % 5 == 4  # As in patients, the shape does not always tell.
    return rows, np.tile(labels, 2), np.tile(np.arange(count), 2)


def _project_cases(inputs: StageInputs) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    from mammoviewer.models.evaluation.trial import Trial
    from mammoviewer.models.library import find_recipe
    from mammoviewer.models.pipeline.learner import PipelineLearner

    assert inputs.project is not None
    run = Run(inputs.progress)
    try:
        # Opened here, since no other stage should wait for a project that is busy.
        with Project(inputs.project) as project:
            trial = Trial.of(project, find_recipe("fuzzy-masses"), "malignancy", run)
        examples = trial.data.examples
        patients = np.random.default_rng(0).permutation(sorted({e.patient for e in examples}))
        kept = set(patients[: inputs["patients"]])
        usable = trial.usable([example for example in examples if example.patient in kept], run)
    except UserError as error:
        # The lesson is shown to a class, and the model's own message names files.
        raise UserError(
            "The lesson needs outlined masses, benign and malignant, from at least three patients "
            "each, with readable images and one reading or a consensus. Models ▸ Evaluate says "
            "what this project lacks."
        ) from error
    if not isinstance(trial.learner, PipelineLearner) or len(NAMES) != len(
        trial.learner.rows[usable[0].key]
    ):
        raise UserError("The lesson needs the recipe fuzzy-masses with its nine features.")
    table = trial.learner.table(usable)
    return table.rows, table.labels, table.patients


def _cases(inputs: StageInputs) -> "LessonCases":
    from mammoviewer.teaching.walkthroughs.leaks import LessonCases

    return LessonCases(
        *(_phantom_cases if inputs["cases"] == _PHANTOMS else _project_cases)(inputs)
    )


def _curves(inputs: StageInputs) -> list[tuple[np.ndarray, np.ndarray, float]]:
    """For each labelling: leaky and honest accuracy by subsets tried, and the majority's share."""
    from mammoviewer.teaching.walkthroughs.leaks import try_subsets

    true, name, seed = _cases(inputs), inputs["classifier"], inputs["seed"]
    runs = [true, *(true.shuffled(_SHUFFLES * seed + n) for n in range(_SHUFFLES))]
    if len(_trials) > 200:
        _trials.clear()

    def tried(number: int, by_patient: bool) -> Any:
        key = (*(array.tobytes() for array in vars(runs[number]).values()), name, seed, by_patient)
        if key not in _trials:
            half = 0.5 / len(runs)
            start = (2 * number + by_patient) * half
            share = portion(inputs.progress, start, start + half)
            _trials[key] = try_subsets(runs[number], name, by_patient, seed, share)
        return _trials[key]

    results = []
    for number, cases in enumerate(runs):
        leaky = tried(number, not inputs["mix_patients"]).accuracies(
            select_on_test=inputs["select_on_test"], cut_off_on_test=inputs["cut-off_on_test"]
        )
        honest = tried(number, True).accuracies(select_on_test=False, cut_off_on_test=False)
        results.append((leaky, honest, max(cases.labels.mean(), 1 - cases.labels.mean())))
    leaky, honest, majority = (np.mean(part, axis=0) for part in zip(*results[1:], strict=True))
    return [results[0], (leaky, honest, majority)]


def _labels(inputs: StageInputs) -> Slide:
    true, classes = _cases(inputs), ("benign", "malignant")
    both = true, true.shuffled(_SHUFFLES * inputs["seed"])
    charts = [
        Chart(
            title,
            NAMES[0],
            phantoms.class_dots(cases.rows[:, [0, 2]], cases.labels, classes),
            NAMES[2],
        )
        for title, cases in zip(_LABELLINGS, both, strict=True)
    ]
    count = len(np.unique(both[0].patients))
    return Slide(
        charts, f"{len(both[0].rows)} images of {count} patients; two of the nine features."
    )


def _folds(inputs: StageInputs) -> Slide:
    cases, charts, shared = _cases(inputs), [], []
    patient = np.unique(cases.patients, return_inverse=True)[1]
    nth = np.array([(patient[:row] == each).sum() for row, each in enumerate(patient)]) + 1
    for title, by_patient in (("Leaky: dealt by image", False), ("Honest: dealt by patient", True)):
        train, test = cases.folds(by_patient, inputs["seed"])[0]
        known = np.isin(patient[test], patient[train])
        links = [np.flatnonzero(patient == each) for each in np.unique(patient[test][known])]
        places = np.column_stack([patient + 1, nth])
        series = [Series.through("on both sides", places[rows], "grey") for rows in links]
        series += [
            Series.through(name, places[rows], colour, "dots")
            for name, rows, colour in (("training", train, "blue"), ("test", test, "orange"))
        ]
        charts.append(Chart(title, "Patient", series, "Her image", y_range=(0.3, nth.max() + 0.7)))
        shared.append(known.mean())
    words = "Test images whose patient is also in training: {:.0%} by image, {:.0%} by patient."
    return Slide(charts, words.format(*shared))


def _side_by_side(inputs: StageInputs) -> Slide:
    curves = _curves(inputs)
    plots = [
        BarChart(
            f"{title}: accuracy",
            [("leaky", leaky[-1], "orange"), ("honest", honest[-1], "blue")],
            ("always the commoner class", majority),
        )
        for title, (leaky, honest, majority) in zip(_LABELLINGS, curves, strict=True)
    ]
    leaky, honest, _ = curves[1]
    return Slide(
        plots,
        f"With nothing to learn, the leaky protocol reports {leaky[-1]:.0%} and the honest one "
        f"{honest[-1]:.0%}.",
    )


def _searching(inputs: StageInputs) -> Slide:
    curves = _curves(inputs)
    charts = []
    for title, (leaky, honest, majority) in zip(_LABELLINGS, curves, strict=True):
        tried = np.arange(1, len(leaky) + 1)
        series = [
            Series("leaky", tried, leaky, "orange"),
            Series("honest", tried, honest),
            Series("always the commoner class", tried[[0, -1]], [majority] * 2, "grey", "dashes"),
        ]
        charts.append(Chart(title, "Subsets tried", series, "Reported accuracy", y_range=(0.2, 1)))
    leaky = curves[1][0]
    return Slide(
        charts, f"On shuffled labels the leaky figure goes from {leaky[0]:.0%} to {leaky[-1]:.0%}."
    )


WALKTHROUGH = Walkthrough(
    "evaluation",
    "Lesson on evaluation",
    "The fuzzy-masses method, measured in four folds",
    (
        MethodStage(
            "Cases",
            "shuffled: each patient takes the label of another, drawn at random",
            "Shuffling the labels keeps everything about the images and removes everything that "
            "could be learned. Any fair test must then find chance. It is the quickest check of "
            "an evaluation. The phantoms have two views of each mass; four in five spiculated "
            "ones are called malignant, and one in five round ones.",
            _labels,
            (
                Parameter("cases", _PHANTOMS, choices=(_PHANTOMS, _PROJECT)),
                Parameter("patients", 40, 12, 120, help="At most this many. Fewer leak more."),
            ),
            in_worker=True,
        ),
        MethodStage(
            "Folds",
            "honest: patients in training ∩ patients in the test = ∅",
            "Two views of one mass look alike. If one trains and the other tests, a classifier "
            "can score by recognising the patient. Here is one of four folds, dealt both ways.",
            _folds,
            (_SEED,),
            in_worker=True,
        ),
        MethodStage(
            "Side by side",
            "leaky: max over subsets and cut-offs of the test accuracy",
            "The honest protocol makes every choice inside the training cases and looks at the "
            "test cases once. The leaky one does what is ticked: untick the leaks one by one to "
            "see what each is worth. The shuffled figures are means over five shuffles.",
            _side_by_side,
            (*_LEAKS, phantoms.FUZZY_CLASSIFIER, _SEED),
            in_worker=True,
        ),
        MethodStage(
            "The price of searching",
            "the best of k noisy scores rises with k, whatever the truth",
            "Each further subset is another lottery ticket. Chosen on the test cases, the figure "
            "can only go up. Chosen on the training cases, it wanders about the truth. A high "
            "figure means little until you know how many things were tried to get it.",
            _searching,
            (*_LEAKS, _SEED),
            in_worker=True,
        ),
    ),
    needs_image=False,
)
