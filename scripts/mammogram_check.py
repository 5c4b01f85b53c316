"""The network that tells mammograms from other pictures.

Mammograms are from CBIS-DDSM's training split, CDD-CESM and our phantoms. Other pictures are drawn,
or are the samples that come with scikit-image and pydicom.
"""

import contextlib
import csv
from pathlib import Path

import cv2
import numpy as np
import pydicom
import skimage
import torch
from safetensors.numpy import save
from torch import nn

from mammoviewer import locations
from mammoviewer.imaging.errors import ImageError
from mammoviewer.imaging.phantom import Lesion, draw_phantom
from mammoviewer.imaging.read import read_mammogram
from mammoviewer.methods.mammogram_check import STRIDES, network_input
from mammoviewer.models.refusals import CHECK_FILE
from scripts.drawn_pictures import NO_MAMMOGRAMS, blurred, plain_breast, stretched
from scripts.rebuild import Rebuild

WIDTHS = (1, 12, 24, 24, 48, 64, 64)
PICTURES, EPOCHS, BATCH = 40_000, 7, 64


def mammograms(data, random):
    """A list for each source."""

    def listed(name):
        with (data / name / "manifest.csv").open(encoding="utf-8") as file:
            rows = [row for row in csv.DictReader(file) if row.get("split") != "test"]
        return [read_mammogram(data / name / row["image"]).overview for row in rows]

    phantoms = [
        draw_phantom(
            view=random.choice(["CC", "MLO"]),
            lesions=[Lesion(random.choice(["round", "spiculated"]), *random.uniform(0.1, 0.6, 2))],
            shape=(320, int(random.integers(180, 320))),
            density=random.random(),
            seed=1000 + seed,
        ).image.overview
        for seed in range(60)
    ]
    return listed("cbis-ddsm"), listed("cdd-cesm"), phantoms


def samples():
    """By name: photographs and the like, then other kinds of medical image."""
    folders = Path(skimage.data_dir), Path(pydicom.__file__).parent / "data/test_files"
    found = {}, {}
    for folder, pictures in zip(folders, found, strict=True):
        for path in sorted(folder.glob("*.*")):
            with contextlib.suppress(ImageError):
                values = read_mammogram(path).overview
                if min(values.shape) >= 32 and values.std() > 0.02:
                    pictures.setdefault(
                        (values.shape, round(values.mean(), 2)), (path.name, values)
                    )
    return [dict(pictures.values()) for pictures in found]


def cropped(values, least, random):
    shape = (np.array(values.shape) * random.uniform(least, 1, 2)).astype(int)
    y, x = (random.integers(room + 1) for room in values.shape - shape)
    return values[y : y + shape[0], x : x + shape[1]]


def tissue_crop(values, random):
    bright = np.argwhere(values[::8, ::8] > 0.5 * values.mean() + 0.05) * 8
    side = int(len(values) * np.exp(random.uniform(np.log(0.07), np.log(0.6))))
    y, x = (random.choice(bright) - side // 2).clip(0, np.maximum(np.array(values.shape) - side, 0))
    return values[y : y + side, x : x + side]


def as_digital(values, random):
    """Evened-out thickness, a visible skin line, and empty air."""
    values = cv2.resize(values, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    breast = blurred(values, 1.5) > random.uniform(0.06, 0.15)
    even = values - random.uniform(0, 0.9) * (blurred(values, random.uniform(4, 15)) - 0.4)
    skin = random.uniform(0, 0.8) * (1 - blurred(breast, 1))
    return ((even + skin) * breast).clip(0, 1).astype(np.float32)


def a_mammogram(sources, random):
    if random.random() < 0.04:
        return plain_breast(random)
    source = sources[random.choice(3, p=(0.55, 0.37, 0.08))]
    values, other = (source[index] for index in random.integers(len(source), size=2))
    if random.random() < 0.35:
        crop = tissue_crop(values, random)
        flattened = random.choice([0, 0, random.uniform(0.5, 1)])  # As digital processing does.
        return crop - flattened * blurred(crop, len(crop) * random.uniform(0.04, 0.2))
    if random.random() < 0.05:
        values = np.hstack([cv2.resize(other, values.shape[::-1])[:, ::-1], values])
    values = as_digital(values, random) if random.random() < 0.35 else values.copy()
    if random.random() < 0.1:  # An implant, or a compression paddle.
        size = (len(values) * random.uniform(0.2, 0.6, 2)).tolist()
        wall = 0 if values[:, :20].mean() > values[:, -20:].mean() else values.shape[1]
        cv2.ellipse(values, ((wall, len(values) / 2), size, 0), 1, int(random.choice([-1, -1, 5])))
        for y in len(values) * random.uniform(0.35, 0.65, random.choice([0, 2, 4])):
            cv2.line(
                values,
                (int(abs(wall - size[0] / 2)), int(y)),
                (values.shape[1] - wall, int(y)),
                1,
                4,
            )
    if random.random() < 0.4:
        air = (random.uniform(0, 1, 4) * random.integers(2, size=4) * (0.3, 0.3, 1, 1)).reshape(
            2, 2
        )
        values = np.pad(values, (air * values.shape[1] * random.random()).astype(int))
    for _ in range(random.choice([0, 0, 1, 3])):
        place = (random.uniform(0, 0.8, 2) * values.shape[::-1]).astype(int).tolist()
        words = random.choice(["R MLO", "L CC", "RCC", "DOE JANE 1961-02-03"])
        ink = np.zeros(values.shape, np.uint8)
        cv2.putText(ink, words, place, 0, len(values) / random.uniform(400, 1200), 255)
        values = np.maximum(values, ink / np.float32(255))
    return cropped(values, 0.8, random) if random.random() < 0.3 else values


def another_picture(sources, random):
    if random.random() < 0.55:
        return random.choice(NO_MAMMOGRAMS)(random)
    source = sources[random.integers(2)]
    values = source[random.integers(len(source))]
    return cropped(values, random.choice([0.5, 0.9]), random)


def varied(values, random):
    """Both classes get the same changes, so that none of them tells the class."""
    side = int(random.choice([48, 64, 96, 128, 128, 128, 128]))
    values = cv2.resize(values.astype(np.float32), (side, side), interpolation=cv2.INTER_AREA)
    values = stretched(values)
    if random.random() < 0.3:
        values = stretched(values.clip(random.uniform(0, 0.3), random.uniform(0.6, 1)))
    values = values ** np.exp(random.normal(0, 0.45))
    if random.random() < 0.3:
        values = values + random.normal(0, random.uniform(0, 0.03), values.shape)
    values = 1 - values if random.random() < 0.2 else values
    values = values.T if random.random() < 0.25 else values
    return network_input(np.round(values * random.uniform(40, 255))).astype(np.float16)


def trained(positives, negatives, count, random):
    labels = np.arange(count) % 2
    makers = (another_picture, negatives), (a_mammogram, positives)
    pictures = [varied(makers[k][0](makers[k][1], random), random) for k in labels]
    inputs, targets = torch.tensor(np.array(pictures))[:, None], torch.tensor(labels).float()
    torch.manual_seed(0)
    layers = [
        nn.Sequential(nn.Conv2d(a, b, 3, stride, 1, bias=False), nn.BatchNorm2d(b), nn.ReLU())
        for a, b, stride in zip(WIDTHS[:-1], WIDTHS[1:], STRIDES, strict=True)
    ]
    network = nn.Sequential(
        *layers, nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(WIDTHS[-1], 1)
    )
    network = network.to(memory_format=torch.channels_last)
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.05)
    rates = torch.optim.lr_scheduler.OneCycleLR(optimiser, 6e-3, EPOCHS * -(-count // BATCH))
    for _ in range(EPOCHS):
        for batch in torch.randperm(count).split(BATCH):
            flipped = inputs[batch].float().flip([axis for axis in (2, 3) if random.random() < 0.5])
            loss = nn.functional.binary_cross_entropy_with_logits(
                network(flipped)[:, 0], targets[batch]
            )
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            rates.step()
    network.eval()
    parts = {str(n): nn.utils.fuse_conv_bn_eval(*layer[:2]) for n, layer in enumerate(layers)}
    return {
        f"{part}.{name}": np.ascontiguousarray(weight.detach().numpy())
        for part, module in (parts | {"head": network[-1]}).items()
        for name, weight in module.named_parameters()
    }


def build(job: Rebuild) -> None:
    if job.keep_networks:
        return
    random = np.random.default_rng(0)
    positives, negatives = mammograms(job.data, random), [list(s.values()) for s in samples()]
    weights = trained(positives, negatives, job.steps(PICTURES), random)
    (locations.resources() / CHECK_FILE).write_bytes(save(weights))
