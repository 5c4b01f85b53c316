"""A study's whole result for four 13 MP phantoms, beside a mass search alone at three scales."""

from functools import partial

import torch

from benchmarks.study_accuracy import plain_detector
from benchmarks.timing import duration, print_table, timed
from mammoviewer.domain.study_result import PARTS
from mammoviewer.models.assessing import assess, assessing_models
from mammoviewer.models.device_check import phantom_views, uncached_views
from mammoviewer.models.devices import Device
from mammoviewer.models.run import Run
from mammoviewer.models.study_views import predict_views


def phantom_images():
    return [phantom.image for phantom in phantom_views((4096, 3328))]


def main():
    torch.set_num_threads(2)
    run, views = Run(device=Device("cpu")), uncached_views(phantom_images())
    models = assessing_models(run)
    work = {
        "The study's whole result": partial(assess, views, run),
        "Masses alone, without `compare_views`": partial(
            predict_views, [plain_detector()], views, run
        ),
    } | {f"`{name}` alone": partial(predict_views, [models[name]], views, run) for name in PARTS}
    rows = ((title, duration(timed(task, 3)[0])) for title, task in work.items())
    print_table(("Four decoded views, on two CPU threads", "Time"), rows)


if __name__ == "__main__":
    main()
