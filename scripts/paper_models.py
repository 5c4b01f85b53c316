"""Train the five papers' shipped models again: python -m scripts.paper_models [RECIPE ...]"""

import argparse

from mammoviewer import locations
from mammoviewer.cli.terminal import TerminalProgress
from mammoviewer.models.model_file import SUFFIX
from mammoviewer.models.recipe import read_recipe
from mammoviewer.models.run import Run
from mammoviewer.models.train import train
from mammoviewer.project.store import Project
from scripts.data_sets import add_data_option, project_of

DATA = "CBIS-DDSM, training split"
CREDIT = (
    "Lee, Gimenez, Hoogi, Miyake, Gorovoy and Rubin, Scientific Data 4:170177 (2017), "
    "doi:10.7937/K9/TCIA.2016.7O02S9CY, CC BY 3.0"
)
FILM = "It learned from scanned film at about 0.3 mm a pixel. It is not measured on digital images."
WEAK = "It is little better than chance, and is here to show the paper's method."
MODELS = {
    "fuzzy-masses": ("malignancy", WEAK),
    "fourier-svm": ("malignancy", WEAK),
    "hanman-1r-pca": (
        "density",
        "It is not clearly better than always naming the commonest density.",
    ),
    "rank-r": ("pixels", "It knows masses only. No marked pixel does not mean normal."),
    "ant-cuckoo-windows": (
        "abnormality",
        "Abnormal means a window centred on a mass. Normal means unmarked tissue beside it.",
    ),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recipes", nargs="*", metavar="RECIPE", help=f"of: {', '.join(MODELS)}")
    parser.add_argument("--yes", action="store_true", help="allow the backbone's download")
    add_data_option(parser)
    args = parser.parse_args()
    source = project_of("CBIS-DDSM", args.data)
    for name in args.recipes or MODELS:
        task, limit = MODELS[name]
        with Project(source) as project, TerminalProgress() as progress:
            card = train(
                project,
                read_recipe(locations.resources() / "recipes" / f"{name}.toml"),
                task,
                locations.resources() / "models" / f"{name}{SUFFIX}",
                Run(progress, may_download=args.yes),
                split="train",
                description=DATA,
                credit=CREDIT,
                limits=(limit, FILM),
            )
        print(f"{name}: {card.performance}", flush=True)


if __name__ == "__main__":
    main()
