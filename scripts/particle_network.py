"""Training the particle network on drawn calcifications."""

import cv2
import numpy as np
import torch
from torch import nn
from torch.nn import functional
from torch.nn.utils import fuse_conv_bn_eval

from mammoviewer.methods.calcifications.network import ParticleNetwork
from mammoviewer.progress import portion
from scripts.drawn_calcifications import UNSURE, Patch
from scripts.manifests import image_of, manifest

PATCHES, STEPS, BATCH, RATE = 15_000, 7500, 12, 6e-3


def tissues(data):
    """Pictures without their own specks, each with places inside its breast."""
    films = [row for row in manifest("CBIS-DDSM", data) if row["split"] == "train"]
    found = []
    for row in films[::4] + manifest("CDD-CESM", data)[::2]:
        image = image_of(row)
        inside = cv2.erode(image.tissue().astype(np.uint8), None, iterations=12)
        picture = cv2.medianBlur(np.round(image.values() * 255).astype(np.uint8), 3)
        if len(places := np.argwhere(inside)[::97, ::-1].copy()):
            found.append((picture, places))
    return found


def _examples(pictures, count, progress):
    """Reliefs, particles' cells and patterns' blocks, each as (count, channels, rows, columns)."""
    rng, drawn = np.random.default_rng(0), []
    for number in range(count):
        progress(number / count, "Drawing calcifications")
        relief, cells, blocks = Patch(pictures, rng).example()
        drawn.append((relief[None].astype(np.float16), cells[None], blocks))
    return [torch.from_numpy(np.stack(part)) for part in zip(*drawn, strict=True)]


def _loss(logits, truth, weight):
    counted = torch.where(truth == 1, weight, (truth != UNSURE).float())
    return functional.binary_cross_entropy_with_logits(logits, (truth == 1).float(), counted)


def trained_network(pictures, job):
    """Layers get batch normalisation for training, which is then folded into their weights."""
    progress, steps = job.run.progress, job.steps(STEPS)
    drawn = _examples(pictures, job.steps(PATCHES), portion(progress, 0, 0.2))
    torch.manual_seed(0)
    network = ParticleNetwork()
    layers = [m for m in network.modules() if isinstance(m, nn.Sequential)]
    layers = [layer for layer in layers if isinstance(layer[0], nn.Conv2d)]
    for layer in layers:
        layer.insert(1, nn.BatchNorm2d(layer[0].out_channels))
    nn.init.constant_(network.particles.bias, -6)
    nn.init.constant_(network.patterns.bias, -3)
    network.to(memory_format=torch.channels_last)
    optimiser = torch.optim.AdamW(network.parameters(), RATE, weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, RATE, steps, pct_start=0.1)
    for step in range(steps):
        chosen = torch.randint(len(drawn[0]), (BATCH,))
        turned = (part[chosen].rot90(step % 4, (2, 3)) for part in drawn)
        relief, cells, blocks = (part.flip(3) if step % 8 > 3 else part for part in turned)
        particles, patterns = network(relief.float() * (0.15 * torch.randn(BATCH, 1, 1, 1)).exp())
        loss = 12 * _loss(particles, cells, 2.0) + 3 * _loss(patterns, blocks, 1.0)
        optimiser.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        optimiser.step()
        schedule.step()
        progress(0.2 + 0.8 * step / steps, f"Training the network, loss {loss.item():.3f}")
    network.eval()
    for layer in layers:
        layer[0] = fuse_conv_bn_eval(layer[0], layer.pop(1))
    return network
