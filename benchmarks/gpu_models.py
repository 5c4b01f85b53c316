"""Every shipped model on a GPU, beside the CPU of the same machine.

The images are INbreast's that have a mass box. Times run from decoded pixels to the result.
"""

import argparse
import statistics
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import shapely
import torch

from benchmarks.study_speed import phantom_study
from benchmarks.timing import duration, print_table, timed
from mammoviewer.domain.geometry import to_geometry
from mammoviewer.domain.outline import Outline
from mammoviewer.errors import Refusal
from mammoviewer.models.assessing import assess
from mammoviewer.models.library import is_shipped, model_paths
from mammoviewer.models.predict import load_model, predict
from mammoviewer.models.run import Device, Run
from scripts.manifests import image_of, manifest


def difference(one, other):
    """The largest in any score, probability or map, or 1 less the outlines' overlap."""
    if isinstance(one, str) or isinstance(other, str):
        return float(one != other)
    if len(one.marks) != len(other.marks) or one.label != other.label:
        return 1.0
    pairs = [(one.score or 0, other.score or 0)]
    pairs += zip(one.probabilities.values(), other.probabilities.values(), strict=True)
    pairs += [(a.score, b.score) for a, b in zip(one.marks, other.marks, strict=True)]
    pairs += [(a.values, b.values) for a, b in zip(one.maps, other.maps, strict=True)]
    for outlines in zip(one.tracings, other.tracings, strict=True):
        a, b = map(to_geometry, outlines)
        pairs.append((shapely.intersection(a, b).area / shapely.union(a, b).area, 1))
    return max(np.abs(np.subtract(a, b, dtype=float)).max() for a, b in pairs)


def answer(model, image, box, run):
    try:
        # A copy, so that no repeat finds a breast mask or a canvas cached.
        return predict(model, replace(image), box, run)
    except Refusal as refusal:
        return str(refusal)


def compare(title, jobs, device):
    seconds, results = {}, {}
    for name in ("cpu", device):
        run = Run(device=Device(name), may_download=True)
        jobs[0](run)
        found = [timed(partial(job, run), 2) for job in jobs]
        seconds[name] = statistics.median(time for time, _ in found)
        results[name] = [each for _, own in found for each in own]
    largest = max(map(difference, results["cpu"], results[device]))
    uses_it = "yes" if run.device.used == device else "no"
    return title, uses_it, duration(seconds["cpu"]), duration(seconds[device]), f"{largest:.0e}"


def model_jobs(path, cases):
    model = load_model(path, Run(may_download=True))
    return [lambda run, case=case: [answer(model, *case, run)] for case in cases]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--images", type=int, default=8)
    options = parser.parse_args()
    rows = [row for row in manifest("INbreast", options.data) if row["mass_boxes"]]
    cases = [
        (image_of(row), Outline.box(*map(float, row["mass_boxes"].split(";")[0].split())))
        for row in rows[: options.images]
    ]
    work = {
        f"`{n}`": model_jobs(path, cases) for n, path in model_paths().items() if is_shipped(path)
    }
    views = phantom_study()
    whole = [lambda run: [each for own in assess(views, run) for each in own]] * 3
    work["A study of four 13 MP phantoms"] = whole
    gpu = torch.cuda.get_device_name() if options.device == "cuda" else options.device
    print_table(
        ["Model", "Uses the GPU", f"CPU, {torch.get_num_threads()} threads", gpu, "Difference"],
        (compare(title, jobs, options.device) for title, jobs in work.items()),
    )


if __name__ == "__main__":
    main()
