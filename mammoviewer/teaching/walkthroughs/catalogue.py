"""The walk-throughs by name, and the functions that compute their slides."""

from collections.abc import Mapping
from pathlib import Path

from mammoviewer.methods.parameters import Value
from mammoviewer.models.backbones import backbone_file
from mammoviewer.models.run import Run
from mammoviewer.progress import Progress, portion, silent
from mammoviewer.teaching.plots import Slide
from mammoviewer.teaching.walkthroughs import (
    ant_cuckoo,
    evaluation_lesson,
    fcm_svm,
    fuzzy_masses,
    hanman_nets,
    rank_r,
)
from mammoviewer.teaching.walkthroughs.breast_image import BreastImage
from mammoviewer.teaching.walkthroughs.stage import StageInputs, Walkthrough

WALKTHROUGHS: dict[str, Walkthrough] = {
    module.WALKTHROUGH.name: module.WALKTHROUGH
    for module in (fuzzy_masses, fcm_svm, hanman_nets, rank_r, ant_cuckoo, evaluation_lesson)
}


def slide(
    name: str,
    index: int,
    breast: BreastImage | None,
    project: Path | None,
    values: Mapping[str, Value],
    progress: Progress = silent,
) -> Slide:
    """One stage. `values` holds only what the user has set."""
    walk = WALKTHROUGHS[name]
    return walk.stages[index].show(StageInputs(breast, project, values, walk.defaults, progress))


def all_slides(
    name: str,
    breast: BreastImage | None,
    project: Path | None,
    values: Mapping[str, Value],
    progress: Progress = silent,
) -> list[Slide]:
    count = len(WALKTHROUGHS[name].stages)
    return [
        slide(name, i, breast, project, values, portion(progress, i / count, (i + 1) / count))
        for i in range(count)
    ]


def download(names: tuple[str, ...], progress: Progress = silent) -> None:
    """The backbones that a stage asked for, once the user has agreed."""
    for name in names:
        backbone_file(name, Run(progress, may_download=True))
