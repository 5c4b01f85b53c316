"""The walk-throughs by name, and the calls that work out their stages."""

from collections.abc import Mapping
from pathlib import Path

from mammoviewer.methods.parameters import Value
from mammoviewer.models.backbones import backbone_file
from mammoviewer.models.run import Run
from mammoviewer.progress import Progress, portion, silent
from mammoviewer.teaching.walkthroughs import (
    ant_cuckoo,
    evaluation_lesson,
    fcm_svm,
    fuzzy_masses,
    hanman_nets,
    rank_r,
)
from mammoviewer.teaching.walkthroughs.exhibits import Scene
from mammoviewer.teaching.walkthroughs.stage import Sitting, Walkthrough
from mammoviewer.teaching.walkthroughs.subject import Subject

WALKTHROUGHS: dict[str, Walkthrough] = {
    module.WALKTHROUGH.name: module.WALKTHROUGH
    for module in (fuzzy_masses, fcm_svm, hanman_nets, rank_r, ant_cuckoo, evaluation_lesson)
}


def scene(
    name: str,
    index: int,
    subject: Subject | None,
    project: Path | None,
    values: Mapping[str, Value],
    progress: Progress = silent,
) -> Scene:
    """One stage. `values` holds only what the user has set."""
    walk = WALKTHROUGHS[name]
    return walk.stages[index].show(Sitting(subject, project, values, walk.defaults, progress))


def all_scenes(
    name: str,
    subject: Subject | None,
    project: Path | None,
    values: Mapping[str, Value],
    progress: Progress = silent,
) -> list[Scene]:
    count = len(WALKTHROUGHS[name].stages)
    return [
        scene(name, i, subject, project, values, portion(progress, i / count, (i + 1) / count))
        for i in range(count)
    ]


def download(names: tuple[str, ...], progress: Progress = silent) -> None:
    """The backbones that a stage asked for, once the user has agreed."""
    for name in names:
        backbone_file(name, Run(progress, may_download=True))
