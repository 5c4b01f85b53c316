"""Measure the five papers and write docs/results.md: python -m scripts.results"""

import argparse
import multiprocessing
import statistics
import sys
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

from mammoviewer.models.backbones import BACKBONES, missing_backbones
from mammoviewer.models.evaluation.combinations import NAMES, evaluate_combinations
from mammoviewer.models.evaluation.paper_protocols import on_its_training_cases
from mammoviewer.models.evaluation.protocols import by_patient, evaluate
from mammoviewer.models.evaluation.trial import Trial
from mammoviewer.models.library import all_models, find_recipe, is_shipped
from mammoviewer.models.papers import PAPERS
from mammoviewer.models.recipe import Recipe
from mammoviewer.models.run import Run
from mammoviewer.project.store import Project
from scripts.data_sets import add_data_option, project_of

PAGE = Path(__file__).parents[1] / "docs" / "results.md"
MIAS, CBIS = "mini-MIAS", "CBIS-DDSM"
COLUMNS = ("Claim", "Paper's protocol", "By patient", "AUC interval", "Shuffled", "Commonest class")
FOURIER_CLAIMS = {
    "fcm-based-svm": "0.91 / 0.96",
    "svm": "0.87",
    "bagged-svm": "0.89",
    "boosted-svm": "0.89",
    **dict.fromkeys(("fcm-svm", "two-level", "lda", "random-forest", "network", "npmr"), ""),
    "polar-svm": "",
}
HANMAN_TASK_CLAIMS = {
    "abnormality": "1.00",
    "malignancy": "1.00",
    "density": "0.99",
    "severity": "1.00",
    "lesion-type": "1.00",
    "lesion-type-or-normal": "0.92",
}
HANMAN_CLAIMS = {
    "resnet-m": ("1.00", "1.00"),
    "1s": ("0.99", "0.99"),
    "2a": ("1.00", "0.99"),
    "2g": ("0.99", "0.99"),
    "2v": ("0.99", "1.00"),
    "1r-pca": ("", ""),
    "plain-resnet18": ("0.99", "0.99"),
    "plain-alexnet": ("0.98", "0.99"),
    "plain-googlenet": ("0.96", "0.96"),
    "plain-vgg16": ("0.97", "0.98"),
}
RANK_R_CLAIMS = {(21, 10): 65, (21, 40): 73, (21, 60): 79, (35, 10): 77, (35, 40): 88, (35, 60): 90}
PIXEL_FILMS, PIXEL_SAMPLES, PIXEL_FOLDS = 80, 1800, 2


def pair(figures: dict[str, Any]) -> str:
    return f"{figures['accuracy']:.2f} / {figures['auc']:.2f}"


def interval(figures: dict[str, Any]) -> str:
    return "{:.2f} to {:.2f}".format(*figures["intervals"]["auc"])


def table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
    lines = (header, ["---"] * len(header), *rows)
    return "\n".join("| " + " | ".join(map(str, cells)) + " |" for cells in lines)


def introduction(paper: str) -> str:
    known = PAPERS[paper]
    return (
        f"## {known.title}\n\nThe paper claims {known.claim}. Its protocol is {known.procedure}. "
        f"That is optimistic: {known.flaw}."
    )


class Page:
    def __init__(self, data: Path, may_download: bool) -> None:
        self.projects = {name: project_of(name, data) for name in (MIAS, CBIS)}
        self.may_download = may_download
        self.headline: list[str] = []

    def figures(self, recipe: Recipe, data: str, task: str, **options: Any) -> dict[str, Any]:
        print(
            f"{time.process_time():5.0f} s {recipe.name} {data} {task} {options}", file=sys.stderr
        )
        run = Run(may_download=self.may_download)
        with Project(self.projects[data]) as project:
            return evaluate(project, recipe, task, run, **options).figures

    def row(self, name: str, data: str, task: str, claim: str = "") -> list[str]:
        recipe = find_recipe(name)
        start = [f"`{name}`", task, data]
        lacking = missing_backbones(recipe.backbones)
        if lacking and not self.may_download:
            return [*start, "", claim, f"not measured: no {BACKBONES[lacking[0]].title} weights"]
        paper = self.figures(recipe, data, task, protocol="paper")
        honest, shuffled = (self.figures(recipe, data, task, shuffle=s) for s in (False, True))
        return [*start, *self.cells(claim, paper, honest, shuffled)]

    @staticmethod
    def cells(claim: str, paper: Any, honest: Any, shuffled: Any) -> list[str]:
        commonest = f"{honest['majority_accuracy']:.2f}"
        return [
            honest["n"],
            claim,
            pair(paper),
            pair(honest),
            interval(honest),
            pair(shuffled),
            commonest,
        ]

    def results(self, paper: str, rows: list[list[str]]) -> str:
        """The first row is the paper's headline."""
        self.headline = [PAPERS[paper].title, *rows[0][1:3], *rows[0][4:7], *rows[0][8:]]
        header = ("Recipe", "Task", "Data", "Cases", *COLUMNS)
        return table(header, [row + [""] * (len(header) - len(row)) for row in rows])

    def fuzzy_masses(self) -> Iterator[str]:
        rows = [
            self.row("fuzzy-masses", data, "malignancy", "0.95 / 0.91") for data in (MIAS, CBIS)
        ]
        rows.append(self.row("fuzzy-masses-k-means", MIAS, "malignancy", "0.87"))
        rows.append(self.row("fuzzy-masses-anfis", MIAS, "malignancy", "0.91 / 0.80"))
        yield self.results("fuzzy-masses", rows)
        noise = self.figures(
            find_recipe("fuzzy-masses"), MIAS, "malignancy", protocol="paper", shuffle=True
        )
        yield f"With shuffled labels, the paper's protocol still gives {pair(noise)} on {MIAS}."
        with Project(self.projects[MIAS]) as project:
            every = evaluate_combinations(project, "malignancy", Run())
        aucs = [row["auc"] for row in every]
        yield (
            f"By patient on {MIAS}, the 63 combinations have AUCs from {min(aucs):.2f} to "
            f"{max(aucs):.2f}, with a median of {statistics.median(aucs):.2f}. The first five "
            "follow. The best of 63 figures owes much to luck."
        )
        best = [[*(row[name] for name in NAMES), pair(row), interval(row)] for row in every[:5]]
        yield table((*map(str.capitalize, NAMES), "By patient", "AUC interval"), best)

    def fcm_svm(self) -> Iterator[str]:
        rows = [self.row(f"fourier-{n}", MIAS, "malignancy", c) for n, c in FOURIER_CLAIMS.items()]
        rows += [self.row(f"fourier-{n}", CBIS, "malignancy") for n in ("fcm-based-svm", "svm")]
        yield self.results("fcm-svm", rows)

    def hanman_nets(self) -> Iterator[str]:
        rows = [self.row("hanman-1r", MIAS, task, c) for task, c in HANMAN_TASK_CLAIMS.items()]
        for name, claims in HANMAN_CLAIMS.items():
            tasks = zip(("abnormality", "density"), claims, strict=True)
            rows += [self.row(f"hanman-{name}", MIAS, task, claim) for task, claim in tasks]
        yield self.results("hanman-nets", rows)
        run = Run()
        with Project(self.projects[MIAS]) as project:
            trial = Trial.of(project, find_recipe("hanman-1r"), "abnormality", run)
        outcomes = on_its_training_cases(trial.learner, trial.usable(trial.data.examples, run), run)
        leaked = trial.evaluation(outcomes, run, "paper", "").figures
        yield (
            f"With the test images left in training, `hanman-1r` gives {pair(leaked)} for "
            "abnormality. The paper does not say that it did so."
        )

    def pixels_by_patient(self, recipe: Recipe, shuffle: bool) -> dict[str, Any]:
        run = Run()
        with Project(self.projects[CBIS]) as project:
            trial = Trial.of(project, recipe, "pixels", run, shuffle=shuffle)
        films = trial.data.in_split("train")
        films = trial.usable(films[:: len(films) // PIXEL_FILMS][:PIXEL_FILMS], run)
        return by_patient(trial, films, run, PIXEL_FOLDS).figures

    def rank_r_fnn(self) -> Iterator[str]:
        def sized(name: str, **values: int) -> Recipe:
            recipe = find_recipe(name)
            return recipe.with_step(
                "network", name, **{**recipe.stages["network"].values, **values}
            )

        names = ("rank-r", "small-cnn")
        grid = {
            (name, window, count): self.figures(
                sized(name, window=window, per_class=count, samples=20_000),
                CBIS,
                "pixels",
                protocol="paper",
                split="train",
            )
            for name in names
            for window, count in RANK_R_CLAIMS
        }
        rows = []
        for name, claim in zip(names, ("0.88", "0.69 to 0.78"), strict=True):
            recipe = sized(name, samples=PIXEL_SAMPLES)
            honest, shuffled = (
                self.pixels_by_patient(recipe, shuffle) for shuffle in (False, True)
            )
            rows.append(
                [
                    f"`{name}`",
                    "pixels",
                    CBIS,
                    *self.cells(claim, grid[name, 35, 40], honest, shuffled),
                ]
            )
        yield self.results("rank-r-fnn", rows)
        yield (
            "These rows have TWS 35 and SPC 40. To save time, the paper's protocol uses 30 films, "
            f"and the others {PIXEL_FOLDS} folds of {PIXEL_SAMPLES} windows from {PIXEL_FILMS} "
            f"films. {CBIS} has masses but no calcifications, so there are two classes where the "
            "paper has three. Under the paper's protocol, its other settings give:"
        )
        lines = [
            [
                window,
                count,
                f"{claim / 100:.2f}",
                *(pair(grid[name, window, count]) for name in names),
            ]
            for (window, count), claim in RANK_R_CLAIMS.items()
        ]
        yield table(("TWS", "SPC", "Claim for Rank-R", "Rank-R", "Small CNN"), lines)

    def ant_cuckoo(self) -> Iterator[str]:
        claims = {"ant-cuckoo": "0.95", "ant-colony": "0.93", "particle-swarm": "0.91"}
        names = (*claims, "ant-cuckoo-windows")
        rows = [self.row(name, MIAS, "abnormality", claims.get(name, "")) for name in names]
        yield self.results("ant-cuckoo", rows)

    def section(self, paper: str) -> tuple[list[str], list[str]]:
        """Its paragraphs, and its row of the first table."""
        paragraphs = [introduction(paper), *getattr(self, paper.replace("-", "_"))()]
        print(*paragraphs, sep="\n\n", flush=True)
        return paragraphs, self.headline


def page_text(measured: Sequence[tuple[list[str], list[str]]]) -> str:
    sections = [paragraph for paragraphs, _ in measured for paragraph in paragraphs]
    shipped = [
        [f"`{card.name}`", card.task, card.performance]
        for card in all_models()[0]
        if is_shipped(card.path) and card.recipe.paper in PAPERS
    ]
    parts = (
        "# Results of the five papers",
        "`python -m scripts.results` writes this page; do not edit it. Each cell is accuracy / "
        "AUC, from seed 0 on the CPU. [Evaluation](evaluation.md) describes the protocols, and "
        "[Methods](methods.md) the stand-ins for what the papers leave out.",
        table(
            ("Paper", "Task", "Data", *COLUMNS[:3], *COLUMNS[4:]),
            [headline for _, headline in measured],
        ),
        "*By patient* is five folds with everything fitted inside them. *Shuffled* is the same "
        "with the labels dealt out at random, and should be chance. *Commonest class* is the "
        "accuracy of always naming that class. Intervals are 95 %, from resampling patients.",
        *sections,
        "## The shipped models",
        f"`python -m scripts.shipped_models` trains them on the {CBIS} "
        "training split and measures them on its test split.",
        table(("Model", "Task", "Figure"), shipped),
        f"## Data\n\n- {MIAS}: Suckling and others (1994), with truth by Boggis and Hutt.\n"
        f"- {CBIS}: Lee and others (2017), doi:10.7937/K9/TCIA.2016.7O02S9CY, in copies "
        "reduced to 800 pixels.",
    )
    return "\n\n".join(parts) + "\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--yes", action="store_true", help="download the backbones that are missing"
    )
    add_data_option(parser)
    args = parser.parse_args()
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as pool:
        measured = list(pool.map(Page(args.data, args.yes).section, PAPERS))
    PAGE.write_text(page_text(measured), "utf-8")
    print(f"Wrote {PAGE}")


if __name__ == "__main__":
    main()
