"""The backbone, the Hanman classifier and Rank-R on a GPU, beside the CPU of the same machine.

Times run from arrays in main memory to arrays in main memory.
"""

import argparse
import copy

import numpy as np
import timm
import torch
from safetensors.torch import load_file

from benchmarks.hanman import information_rows
from benchmarks.rank_r import LARGE, phantom_case
from benchmarks.timing import duration, print_table, timed
from mammoviewer.imaging.mammogram import resampled
from mammoviewer.imaging.phantom import draw_phantom
from mammoviewer.methods.classify.hanman import HanmanClassifier
from mammoviewer.methods.networks.backbones import feature_maps
from mammoviewer.methods.networks.channels import ten_channels
from mammoviewer.methods.networks.gpu import full_precision
from mammoviewer.methods.networks.pixel_classifiers import PIXEL_CLASSIFIERS


def backbone(weights):
    network = timm.create_model("resnet18.a1_in1k", pretrained=weights is None)
    if weights:
        network.load_state_dict(load_file(weights))
    images = np.stack([draw_phantom(shape=(224, 224), seed=n).image.values() for n in range(64)])
    return lambda device: feature_maps(network, images, "layer4", device)


def hanman():
    rows = information_rows(322, 28)
    model = HanmanClassifier(error="exponential", paired=True)
    model.fit(rows[:258], np.arange(258) % 3 == 0)
    return lambda device: model.set_params(device=device).transforms(rows[258:])[0]


def jobs(weights):
    yield "ResNet-18, 64 images", backbone(weights)
    yield "Hanman classifier, 64 against 258 images", hanman()
    image, samples = phantom_case()
    channels = ten_channels(resampled(image, LARGE))
    for name, kind in PIXEL_CLASSIFIERS.items():
        model = kind(epochs=5)

        def train(device, model=model):
            model.set_params(device=device).fit(samples.windows, samples.labels)
            return model.predict_proba(samples.windows)

        def run(device, model=model):
            return copy.copy(model).set_params(device=device).class_map(channels)

        yield f"{name}, 5 epochs on {len(samples.labels)} windows", train
        yield f"{name}, 3328 x 4096 map from its channels", run


def compare(title, job, device):
    cpu, expected = timed(lambda: job("cpu"), 1)
    with full_precision():
        gpu, result = timed(lambda: job(device), 4)
    difference = np.abs(result - expected).max() / np.abs(expected).max()
    return title, duration(cpu), duration(gpu), f"{difference:.0e}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--weights", help="ResNet-18 as safetensors; downloaded if not given")
    options = parser.parse_args()
    if options.device == "cuda" and not torch.cuda.is_available():
        parser.exit(1, "There is no CUDA device.\n")
    name = torch.cuda.get_device_name() if options.device == "cuda" else options.device
    print_table(
        ["Job", f"CPU, {torch.get_num_threads()} threads", name, "Relative difference"],
        (compare(title, job, options.device) for title, job in jobs(options.weights)),
    )


if __name__ == "__main__":
    main()
