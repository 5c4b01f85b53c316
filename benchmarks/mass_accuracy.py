"""The mass models on the CBIS-DDSM test split and on mini-MIAS, which none of them has seen.

python -m benchmarks.mass_accuracy [outline] [malignancy] [detect]
"""

import argparse
from contextlib import suppress

import numpy as np

from benchmarks.timing import print_table
from mammoviewer.domain.finding import Kind
from mammoviewer.domain.outline import Outline
from mammoviewer.errors import Refusal
from mammoviewer.exchange.columns import read_prompts
from mammoviewer.models.labelled import gather
from mammoviewer.models.library import default_model, find_model
from mammoviewer.models.masses.baselines import BASELINES
from mammoviewer.models.metrics import weighted_auc
from mammoviewer.models.predict import load_model, model_outliner, predict
from mammoviewer.models.run import Run
from mammoviewer.models.tasks import TASKS
from mammoviewer.models.tasks.detect import Marked, operating_point
from mammoviewer.project.store import Project
from scripts.data_sets import SOURCES, add_data_option, project_of

FALSE_MARKS = (0.05, 0.1, 0.25, 0.5, 1, 2)
RESAMPLES = 1000


def cases(name, model, data):
    with Project(project_of(name, data)) as project:
        card = model.card
        found = gather(project, TASKS[card.task], card.recipe.selection(card.task)).examples
    if name == "CBIS-DDSM":
        return [example for example in found if example.record.split == "test"]
    return [e for e in found if all(finding.kind is Kind.MASS for finding in e.findings)]


def prompts(data):
    return {prompt.path.name: prompt for prompt in read_prompts(data / SOURCES["CBIS-DDSM"])}


def estimate(examples, figure):
    """`figure(indices)` over all cases, and its 95 % interval from resampling patients."""
    patients = np.unique([example.patient for example in examples], return_inverse=True)[1]
    own = [np.flatnonzero(patients == patient) for patient in range(patients.max() + 1)]
    draws = np.random.default_rng(0).integers(len(own), size=(RESAMPLES, len(own)))
    again = [figure(np.concatenate([own[patient] for patient in draw])) for draw in draws]
    return float(figure(np.arange(len(examples)))), np.nanpercentile(again, (2.5, 97.5)).tolist()


def in_words(value, interval):
    return f"{value:.3f} ({interval[0]:.3f} to {interval[1]:.3f})"


def outline_dice(model, image, truth, asked):
    """For the model and each baseline, the Dice from each prompt. A refused one counts as 0."""
    outliners = model_outliner(model), BASELINES["ellipse"], BASELINES["otsu"]
    dice = np.zeros((len(outliners), len(asked)))
    for method, kind in np.ndindex(dice.shape):
        with suppress(Refusal):
            mask = outliners[method](image, asked[kind], Run()).mask(image.shape)
            dice[method, kind] = 2 * (mask & truth).sum() / (mask.sum() + truth.sum())
    return dice


def print_dice(heading, examples, dice):
    """Print the means of each case's `outline_dice`, and give the model's two."""
    pairs = np.transpose(dice, (1, 2, 0))
    means = [[estimate(examples, lambda i, d=d: d[i].mean()) for d in pair] for pair in pairs]
    titles = "Outliner", "Blind ellipse", "Otsu, largest region"
    print_table(
        (heading, "From a box", "From a click"),
        ([name, *(in_words(*x) for x in pair)] for name, pair in zip(titles, means, strict=True)),
    )
    return means[0]


def measure_outliner(model, data):
    examples, given, dice = cases("CBIS-DDSM", model, data), prompts(data), []
    for example in examples:
        image, prompt = example.record.load(), given[example.record.path.name]
        asked = Outline.box(*prompt.box), Outline.point(*prompt.click)
        truth = example.findings[0].outline.mask(image.shape)
        dice.append(outline_dice(model, image, truth, asked))
    means = print_dice(f"CBIS-DDSM: mean Dice, {len(examples)} masses", examples, dice)
    return examples, dict(zip(("dice_from_a_box", "dice_from_a_click"), means, strict=True))


def check_outliner_outside(model, data):
    """mini-MIAS has only circles round its masses, so sizes are compared and not edges."""
    ratios = []
    for example in cases("mini-MIAS", model, data):
        for circle in (finding.outline.bounds for finding in example.findings):
            try:
                prediction = predict(
                    model, example.record.load(), Outline.point(*circle.centre), Run()
                )
            except Refusal:
                ratios.append(0)
                continue
            found = prediction.outlines[0].bounds
            ratios.append(max(found.width, found.height) / circle.width)
    near = np.mean((np.array(ratios) > 2 / 3) & (np.array(ratios) < 1.5))
    print_table(
        ("mini-MIAS, from a click", "Median size over the circle's", "Within a factor of 1.5"),
        [(f"{len(ratios)} masses", f"{np.median(ratios):.2f}", f"{near:.0%}")],
    )


def measure_scorer(model, data, name="CBIS-DDSM"):
    """A mass counts even where the model sees none, so that the hard ones are not left out."""
    given, rows, paper = prompts(data), [], load_model(find_model("fourier-svm"), Run())
    examples, scores, seen = [], [], []
    for example in cases(name, model, data):
        image, outline = example.load()
        if name == "CBIS-DDSM":
            outline = Outline.box(*given[example.record.path.name].box)
        try:
            baseline = predict(paper, image, outline, Run())
            prediction, sees_mass = model.learner.judged(image, outline, Run())
        except Refusal as refusal:
            print(f"{example.record.path.name} is not counted. {refusal}")
            continue
        examples.append(example)
        scores.append([prediction.score, baseline.score])
        seen.append(sees_mass)
    malignant, figures = np.array([e.label == "malignant" for e in examples]), []
    for title, score in zip((model.card.name, paper.card.name), np.transpose(scores), strict=True):

        def auc(i, score=score):
            return weighted_auc(malignant[i], score[i], np.ones((1, len(i))))[0]

        def brier(i, score=score):
            return np.mean((score[i] - malignant[i]) ** 2)

        figures.append({"auc": estimate(examples, auc), "brier_score": estimate(examples, brier)})
        rows.append([title, *(in_words(*x) for x in figures[-1].values()), f"{score.mean():.2f}"])
    heading = f"{name}: {len(seen)} masses, {malignant.mean():.0%} cancers, {sum(seen)} seen"
    print_table((heading, "AUC", "Brier score", "Mean score"), rows)
    return examples, figures[0], float(np.mean(seen))


def measure_detector(model, data, name="CBIS-DDSM"):
    """A mass is found if a mark lies inside its mask, or for mini-MIAS its circle."""
    examples = cases(name, model, data)
    images = [
        Marked.of(
            predict(model, example.record.load(), None, Run()).marks,
            [finding.outline for finding in example.findings],
        )
        for example in examples
    ]
    curve = [operating_point(images, rate) for rate in FALSE_MARKS]
    found = {
        rate: estimate(examples, lambda i, r=rate: operating_point([images[k] for k in i], r)[2])
        for rate in FALSE_MARKS
    }
    print(f"{name}: {sum(len(i.masses) for i in images)} masses in {len(images)} images\n")
    print_table(
        ("False marks an image", "Least score", "Masses found"),
        (
            (f"{false:.2f}", f"{least:.3f}", in_words(*found[rate]))
            for rate, (least, false, _) in zip(FALSE_MARKS, curve, strict=True)
        ),
    )
    return examples, {"share_found_at_one_false_mark": found[1]}, curve


def main():
    tasks = ("outline", "malignancy", "detect")
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", nargs="*", metavar="TASK", help=f"of: {', '.join(tasks)}")
    add_data_option(parser)
    args = parser.parse_args()
    for task in args.tasks or tasks:
        model = load_model(default_model(task), Run())
        if task == "outline":
            measure_outliner(model, args.data)
            print()
            check_outliner_outside(model, args.data)
            print()
            continue
        for name in ("CBIS-DDSM", "mini-MIAS"):
            (measure_detector if task == "detect" else measure_scorer)(model, args.data, name)
            print()


if __name__ == "__main__":
    main()
