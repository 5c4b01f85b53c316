"""The shipped models on a GPU beside the CPU: how far their results differ, and both times."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import shapely

from mammoviewer.domain import study_result
from mammoviewer.domain.geometry import to_geometry
from mammoviewer.domain.outline import Outline
from mammoviewer.domain.prediction import Prediction
from mammoviewer.domain.study import STANDARD_VIEWS
from mammoviewer.errors import Cancelled
from mammoviewer.imaging.mammogram import Mammogram
from mammoviewer.imaging.phantom import Lesion, Phantom, draw_phantom
from mammoviewer.models.assessing import assess
from mammoviewer.models.backbones import DownloadNeeded
from mammoviewer.models.canvases import loose_box
from mammoviewer.models.devices import Device, first_sentence
from mammoviewer.models.diagnosis import ModelCheck
from mammoviewer.models.library import is_shipped, model_paths
from mammoviewer.models.predict import load_model, predict
from mammoviewer.models.run import Run
from mammoviewer.models.study_views import StudyView

TOLERANCE = 0.001
"""A tenth of the last digit that the window shows of a score."""
_SHAPE = (1536, 1248)
Work = Callable[[Run], Sequence[Prediction]]


def check_models(gpu: str, run: Run) -> Iterator[ModelCheck]:
    """Each shipped model on a phantom, and the study's model on four. `gpu` may be `cpu`."""
    run.progress(0, "Drawing a phantom")
    phantoms = phantom_views(_SHAPE)
    shipped = [(name, path) for name, path in model_paths().items() if is_shipped(path)]
    for (name, path), share in run.shares(shipped):
        share.progress(0, f"Running {name}")
        if name == study_result.MODEL:
            work = study_work([phantom.image for phantom in phantoms])
        else:
            box = loose_box(Outline.polygon(phantoms[0].rings[0]))
            work = image_work(path, phantoms[0].image, Outline.box(*box))
        try:
            yield compare(name, work, gpu, share.part(0, 0))
        except Cancelled:
            raise
        except DownloadNeeded:
            yield ModelCheck(name, remark="Not run: its backbone has not been downloaded.")
        except Exception as error:  # Finding a broken installation is the purpose.
            remark = f"Failed: {type(error).__name__}: {first_sentence(error)}."
            yield ModelCheck(name, remark=remark, failed=True)


def phantom_views(shape: tuple[int, int]) -> list[Phantom]:
    """The four standard views, each with a mass and a cluster of calcifications."""
    lesions = [Lesion("spiculated", 0.5, 0.25, 10), Lesion("calcifications", 0.5, -0.35, 7)]
    return [
        draw_phantom(lesions=lesions, side=label[0], view=label[1:], shape=shape)
        for label in STANDARD_VIEWS
    ]


def image_work(model: Path, image: Mammogram, box: Outline) -> Work:
    # A copy each time, so that no repeat finds a breast mask or a canvas cached.
    return lambda run: [predict(load_model(model, run), replace(image), box, run)]


def uncached_views(images: Sequence[Mammogram]) -> list[StudyView]:
    """Each read gives a copy of its image, so that a timed repeat finds nothing cached."""
    return [StudyView(image.header, partial(replace, image)) for image in images]


def study_work(images: Sequence[Mammogram]) -> Work:
    views = uncached_views(images)
    return lambda run: [each for own in assess(views, run) for each in own]


def compare(name: str, work: Work, gpu: str, run: Run) -> ModelCheck:
    """Each time is that of a second run, as the first loads the model."""
    on_cpu = replace(run, device=Device("cpu"), notes=[])
    cpu_seconds, expected = _timed(work, on_cpu)
    if gpu == "cpu":
        return ModelCheck(name, cpu_seconds)
    on_gpu = replace(run, device=Device(gpu), notes=[])
    gpu_seconds, found = _timed(work, on_gpu)
    if not on_gpu.device.used:
        return ModelCheck(name, cpu_seconds, remark="It does not use a GPU.")
    if on_gpu.device.used != gpu:
        return ModelCheck(name, cpu_seconds, remark=" ".join(on_gpu.notes), failed=True)
    largest = float(np.max([difference(*pair) for pair in zip(expected, found, strict=True)]))
    agrees = largest <= TOLERANCE
    remark = "" if agrees else "The GPU's result differs from the CPU's."
    return ModelCheck(name, cpu_seconds, gpu_seconds, largest, remark, failed=not agrees)


def difference(one: Prediction, other: Prediction) -> float:
    """The largest in any score, probability or map, or 1 less two outlines' overlap."""
    counts = [(len(p.marks), len(p.maps), len(p.tracings), p.label) for p in (one, other)]
    if counts[0] != counts[1]:
        return 1.0
    pairs: list[tuple[Any, Any]] = [(one.score or 0, other.score or 0)]
    pairs += zip(one.probabilities.values(), other.probabilities.values(), strict=True)
    pairs += [(a.score, b.score) for a, b in zip(one.marks, other.marks, strict=True)]
    pairs += [(a.values, b.values) for a, b in zip(one.maps, other.maps, strict=True)]
    for outlines in zip(one.tracings, other.tracings, strict=True):
        a, b = map(to_geometry, outlines)
        pairs.append((shapely.intersection(a, b).area / shapely.union(a, b).area, 1))
    return float(np.max([np.abs(np.subtract(a, b, dtype=float)).max() for a, b in pairs]))


def _timed(work: Work, run: Run) -> tuple[float, Sequence[Prediction]]:
    work(run)
    start = time.perf_counter()
    results = work(run)
    return time.perf_counter() - start, results
