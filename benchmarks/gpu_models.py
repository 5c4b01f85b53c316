"""Every shipped model on a GPU, beside the CPU of the same machine.

The images are INbreast's that have a mass box. Times run from decoded pixels to the result.
"""

import argparse
import statistics
from pathlib import Path

import torch

from benchmarks.timing import duration, print_table
from mammoviewer.domain.outline import Outline
from mammoviewer.models.device_check import compare, image_work
from mammoviewer.models.library import is_shipped, model_paths
from mammoviewer.models.run import Run
from scripts.manifests import image_of, manifest


def row(title, works, device):
    checks = [compare(title, work, device, Run(may_download=True)) for work in works]
    assert not any(check.failed for check in checks), checks
    cpu = duration(statistics.median(check.cpu_seconds for check in checks))
    if checks[0].difference is None:
        return title, cpu, "not used", ""
    gpu = duration(statistics.median(check.gpu_seconds for check in checks))
    return title, cpu, gpu, f"{max(check.difference for check in checks):.0e}"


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
        f"`{name}`": [image_work(path, *case) for case in cases]
        for name, path in model_paths().items()
        if is_shipped(path)
    }
    gpu = torch.cuda.get_device_name() if options.device == "cuda" else options.device
    print_table(
        ["Model", f"CPU, {torch.get_num_threads()} threads", gpu, "Difference"],
        (row(title, works, options.device) for title, works in work.items()),
    )


if __name__ == "__main__":
    main()
