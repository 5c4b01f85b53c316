"""The mass models on a 13 MP phantom, beside Otsu's outline and a paper's classifier."""

from dataclasses import replace

import torch

from benchmarks.timing import duration, print_table, timed
from mammoviewer.domain.outline import Outline
from mammoviewer.imaging.phantom import Lesion, draw_phantom
from mammoviewer.models.canvases import canvas_of
from mammoviewer.models.devices import Device
from mammoviewer.models.library import find_model
from mammoviewer.models.masses.baselines import BASELINES
from mammoviewer.models.predict import load_model, predict
from mammoviewer.models.run import Run


def main():
    torch.set_num_threads(2)
    phantom = draw_phantom(lesions=[Lesion("spiculated", 0.5, 0.2, 11)], shape=(4096, 3328))
    image, mass = phantom.image, Outline.polygon(phantom.rings[0]).bounds
    box = Outline.box(*mass.grown(0.2 * mass.width, 0.2 * mass.height))
    click, run = Outline.point(*mass.centre), Run(device=Device("cpu"))

    def model(name, prompt):
        loaded = load_model(find_model(name), run)
        return lambda: predict(loaded, image, prompt, run)

    work = {
        "Bring an image to the common scale, once": lambda: canvas_of(replace(image)),
        "Outliner, from a box": model("mass-outliner", box),
        "Outliner, from a click": model("mass-outliner", click),
        "Otsu and largest region, from a box": lambda: BASELINES["otsu"](image, box, run),
        "Malignancy score": model("mass-malignancy", box),
        "Fourier features and SVM": model("fourier-svm", box),
        "Detector": model("mass-detector", None),
    }
    rows = ((title, duration(timed(task)[0])) for title, task in work.items())
    print_table(("On two CPU threads", "Time"), rows)


if __name__ == "__main__":
    main()
