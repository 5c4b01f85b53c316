"""The network that finds burned-in text, trained on text that this script draws over films.

docs/burned-in-text.md names the fonts that were used. The films are CBIS-DDSM's training split,
CDD-CESM and phantoms. Marks that are no text (calcifications, clips, wires, skin markers) are drawn
as the text is, so that sharp edges alone mean nothing.
"""

import csv
import string

import cv2
import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper
from PIL import Image, ImageDraw, ImageFont
from skimage.morphology import skeletonize
from torch import nn

from mammoviewer import locations
from mammoviewer.imaging.phantom import Lesion, draw_phantom
from mammoviewer.methods.segment.breast import breast_mask
from mammoviewer.methods.segment.lettering import CELL, local_contrast
from scripts.rebuild import Rebuild

STEPS, RATE = 15_000, 6e-3
PATCH, BATCH = 96, 32
# Channels, kernel, stride and dilation.
LAYERS = [(16, 4, 2, 1), (24, 3, 2, 1), (24, 3, 1, 1), (40, 3, 2, 1)]
LAYERS += [(40, 3, 1, 1), (40, 3, 1, 2), (40, 3, 1, 1)]
SCRIPTS = {"DejaVuSans": [(0x410, 0x44F), (0x3B1, 0x3C9), (0x5D0, 0x5EA), (0x641, 0x64A)]}
SCRIPTS["wqy"] = [(0x4E00, 0x9000), (0x30A1, 0x30F6), (0xAC00, 0xD700)]
rng = np.random.default_rng(2)


def chance(share):
    return rng.random() < share


def pick(choices):
    return choices[rng.integers(len(choices))]


def between(low, high):
    """Uniform in the logarithm."""
    return low * (high / low) ** rng.random()


def films(data):
    """Pairs of 8-bit pixels and where they may be learnt from: real labels are in the air."""
    with (data / "cbis-ddsm/manifest.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["split"] == "train"]
    files = [data / "cbis-ddsm" / row["image"] for row in rows]
    files += sorted((data / "cdd-cesm").glob("*.jpg")) * 2
    pictures = [cv2.imread(str(file), cv2.IMREAD_GRAYSCALE) for file in files]
    for seed in range(16):
        lesions = [Lesion(pick(["round", "spiculated"])), Lesion("calcifications", 0.6, 0.3)]
        image = draw_phantom(view=pick(["CC", "MLO"]), lesions=lesions, seed=seed).image
        pictures += [(image.values() * 255).astype(np.uint8)] * 3
    for pixels in pictures:
        small = cv2.resize(pixels, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        breast = cv2.dilate(breast_mask(small / np.float32(255)).view(np.uint8), np.ones((5, 5)))
        rough = cv2.morphologyEx(small, cv2.MORPH_GRADIENT, np.ones((5, 5))) > 25
        known = cv2.erode((~rough | (breast > 0)).view(np.uint8), np.ones((3, 3)))
        size = pixels.shape[::-1]
        yield pixels, cv2.resize(known, size), cv2.resize(breast, size)


def word():
    kind, length = rng.random(), rng.integers(3, 10)
    if kind < 0.2:
        return "".join(rng.choice(list(string.digits * 2 + "-./:"), length + 1))
    letters = "".join(rng.choice(list(string.ascii_lowercase + "aeiounrstlm" * 2), length))
    return letters.upper() if kind < 0.65 else letters.title() if kind < 0.9 else letters


def lettering(fonts):
    """Ink from 0 to 1, and the rectangle of each row."""
    file, height = pick(pick(fonts)), between(5.5, 22)
    rows = [pick([" ", " ", ", ", "^", "_"]).join(word() for _ in range(rng.integers(1, 4)))]
    rows += [f"{word()} {word()}" for _ in range(pick([0, 0, 0, 0, 1, 2]))]
    rows = [word()[:2].upper()] if chance(0.04) else rows
    for name, alphabets in SCRIPTS.items():
        if file.name.startswith(name) and chance(0.9 if name == "wqy" else 0.1):
            rows = ["".join(map(chr, rng.integers(*pick(alphabets), rng.integers(3, 10))))]
            height = max(height, 8)
    finer = pick([1, 1, 1, 2, 2, 4])
    size, thin = round(height * finer / 0.72), chance(0.12) and height * finer > 14
    font = ImageFont.truetype(file, size, layout_engine=ImageFont.Layout.BASIC)
    gap, pitch = pick([0, 0, 0, 0, 0.1, 0.3]) * size, size * rng.uniform(1.05, 1.6)
    extent = max(font.getlength(row) + gap * len(row) for row in rows)
    page = Image.new("L", (int(extent + 2 * size), int(pitch * len(rows) + 2 * size)))
    draw, area = ImageDraw.Draw(page), np.zeros(page.size[::-1], np.uint8)
    draw.fontmode = "1" if chance(0.3) and size > 9 else "L"
    stroke = int(size > 15 and chance(0.15)) * max(1, size // 20)
    for index, row in enumerate(rows):
        x, y = size, int(size + index * pitch)
        _, top, _, bottom = font.getbbox(row)
        for piece in row if gap else [row]:
            draw.text((x, y), piece, 255, font, stroke_width=stroke)
            x += font.getlength(piece) + gap
        area[y + top : y + bottom, size : int(x)] = 255
    ink = np.asarray(page)
    if thin:  # A plotter's font.
        width = pick([1, 2, 3])
        ink = cv2.dilate(skeletonize(ink > 100) * np.uint8(255), np.ones((width, width)))
    both = np.dstack([ink, area])
    if chance(0.35):
        side = int(np.hypot(*ink.shape))
        angle = rng.uniform(-45, 45) if chance(0.75) else rng.uniform(-8, 8)
        turn = cv2.getRotationMatrix2D((ink.shape[1] / 2, ink.shape[0] / 2), angle, 1)
        turn[:, 2] += (side - np.array(ink.shape[::-1])) / 2
        both = cv2.warpAffine(both, turn, (side, side))
    wide = between(0.7, 1.3) if chance(0.3) else 1
    both = cv2.resize(both, None, fx=wide / finer, fy=1 / finer, interpolation=cv2.INTER_AREA)
    x, y, width, height = cv2.boundingRect(both[..., 1].copy())
    both = both[max(y - 4, 0) : y + height + 4, max(x - 4, 0) : x + width + 4]
    return both[..., 0].copy(), both[..., 1].copy()


def mark():
    """Ink of something bright that is no text, drawn three times finer than it is used."""
    side = 3 * PATCH
    ink, middle = np.zeros((side, side), np.uint8), np.full(2, side / 2)
    kind = pick(["dots"] * 3 + ["rods", "coarse", "coarse", "vessel", "clips", "clips", "line"])
    kind = pick(["ring", "ruler", "slab", "ring", "frame"]) if chance(0.2) else kind

    def path(start, steps, step, bend):
        angles = rng.uniform(0, 7) + np.cumsum(rng.normal(0, bend, steps))
        return start + np.cumsum(np.c_[np.cos(angles), np.sin(angles)] * step, axis=0)

    def line(points, width, level=255):
        cv2.polylines(ink, [np.int32(points)], False, level, int(width))

    spread = np.array([between(8, 70), between(8, 70)])
    count = int(between(1, 60 if kind == "dots" else 14 if kind == "rods" else 7))
    places = middle + rng.normal(0, 1, (count, 2)) * spread
    if kind == "dots":
        size = between(1.5, 6)
        for place in places:
            level = int(rng.uniform(80, 255))
            line(path(place, 3, between(0.3, 3), 1), max(1, size * between(0.5, 2)), level)
    elif kind == "rods":
        for place in places:
            line(path(place, 4, between(2, 14), 0.2), between(2, 7), int(rng.uniform(120, 255)))
    elif kind == "coarse":
        for place in places:
            size, level = between(3, 16), int(rng.uniform(150, 255))
            for point in path(place, rng.integers(1, 10), size * 0.7, 1.5):
                radius = int(size * rng.uniform(0.3, 1)) + 1
                cv2.circle(ink, np.int32(point), radius, level, 3 if chance(0.1) else -1)
    elif kind == "vessel":
        points, width = path(places[0], 70, 4, between(0.08, 0.45)), between(3, 12)
        line(points, width + 5)
        line(points, width, int(rng.uniform(0, 160)))
        patchy = cv2.resize(rng.random((40, 40), np.float32), (side, side))
        ink = (ink * np.clip(patchy * 3 - rng.uniform(0, 1.4), 0, 1)).astype(np.uint8)
    elif kind == "clips":
        size, width, bend = between(4, 16), between(2, 8), pick([0.02, 0.02, 0.5, 1.5])
        for place in middle + (places - middle) * 1.5:
            line(path(place, rng.integers(2, 6), size, bend), width)
    elif kind == "line":
        points = path(places[0], 60, 6, between(0.005, 0.3))
        line(points, between(2, 9))
        if chance(0.4):
            line(path(points[0], 2, between(8, 30), 0.1), 4)
            for point in points[:: rng.integers(2, 7)]:
                cv2.circle(ink, np.int32(point), 6, pick([0, 255]), -1)
    elif kind == "ring":
        for place in places[:2]:
            axes = np.int32(between(6, 70) * rng.uniform(0.6, 1, 2))
            cv2.ellipse(ink, np.int32(place), axes, rng.uniform(0, 180), 0, 360, 255, pick([3, 6]))
    elif kind == "frame":  # Of a paddle or a device.
        width = between(3, 10)
        for _ in range(rng.integers(3, 10)):
            line(path(rng.uniform(40, side - 40, 2), 30, 8, between(0.01, 0.2)), width)
    elif kind == "ruler":
        length = between(6, 30)
        for x in range(0, side, int(between(20, 70))):
            line([(x, 140), (x, 140 + length)], 3)
        line([(0, 140), (side, 140)], 3, pick([0, 255]))
    else:
        cv2.rectangle(ink, np.int32(places[0]), np.int32(rng.uniform(0, side, 2)), 255, -1)
    return cv2.resize(ink, (PATCH, PATCH), interpolation=cv2.INTER_AREA)


def turned(*arrays):
    across, down, transposed = pick([1, -1]), pick([1, -1]), chance(0.5)
    return [(array.T if transposed else array)[::down, ::across] for array in arrays]


def background(film):
    pixels, known, breast = film
    for _ in range(4):
        y, x = rng.integers(pixels.shape)
        if breast[y, x]:
            break
    side = int(PATCH * pick([1, 1, 1, 1, between(0.35, 1), between(1, 2.5), between(2, 7)]))
    top, left = (
        max(0, min(at - side // 2, n - side)) for at, n in zip((y, x), pixels.shape, strict=True)
    )
    method = cv2.INTER_AREA if side > PATCH else cv2.INTER_CUBIC
    parts = [array[top : top + side, left : left + side] for array in (pixels, known, breast)]
    values, known, breast = (
        cv2.resize(part.astype(np.float32), (PATCH, PATCH), interpolation=method) for part in parts
    )
    values = np.clip(values / 255, 0, 1) ** np.float32(between(0.6, 1.8))
    if chance(0.25):  # Strands, as fine and plain as a digital image's.
        sigma, stretch = between(0.7, 3), between(0.5, 2)
        for _ in range(2):
            noise = rng.standard_normal(values.shape, np.float32)
            noise = cv2.GaussianBlur(noise, (0, 0), sigma * stretch, sigmaY=sigma)
            noise /= noise.std()
            strands = np.exp(-np.abs(noise) * between(1, 5)) if chance(0.6) else noise / 3
            values += (strands - strands.mean()) * between(0.03, 0.3) * (values > 0.05)
            sigma *= 2
    if chance(0.04):  # A scanner's streaks.
        values += (rng.random(PATCH) < 0.04) * rng.normal(0, 0.1, PATCH)
    if chance(0.5):  # A digital image's processing.
        values += between(0.3, 7) * (values - cv2.GaussianBlur(values, (0, 0), between(0.8, 5)))
    if chance(0.4):
        values = (values - values.mean()) * between(0.7, 4) + rng.uniform(0.2, 0.85)
    if chance(0.5):
        grain = rng.standard_normal(values.shape, np.float32) * between(0.004, 0.06)
        values += cv2.GaussianBlur(grain, (0, 0), between(0.3, 1.2))
    if chance(0.04):  # Nothing but noise, maybe in blocks.
        side = pick([PATCH, PATCH, PATCH, PATCH // 2, PATCH // 3])
        noise = rng.random((side, side)) - 0.5 if chance(0.5) else rng.normal(0, 0.3, (side, side))
        noise = cv2.resize(noise, values.shape, interpolation=pick([0, 1]))
        values = (0.5 + noise * min(between(0.2, 2), 1)).astype(np.float32)
    if chance(0.25):
        values *= breast.clip(0, 1)
    return turned(values.clip(0, 1), known > 0.9)


def placed(*arrays):
    """Each array at the same place in an empty patch, maybe cut by its edge."""
    rows, columns = arrays[0].shape
    y, x = (
        int(rng.uniform(0.1, 0.9) * PATCH - rng.uniform(0.15, 0.85) * n) for n in (rows, columns)
    )
    shift = np.float32([[1, 0, x], [0, 1, y]])
    return [cv2.warpAffine(array, shift, (PATCH, PATCH)) / np.float32(255) for array in arrays]


def inked(values, ink, dark):
    """Painted at one level, or added as something that absorbs X-rays would be."""
    if chance(0.25):
        ink = cv2.GaussianBlur(ink, (0, 0), rng.uniform(0.4, 0.9))
    under = float((values * ink).sum() / (ink.sum() + 1e-6))
    dark = under > 0.92 or (dark and under > 0.15)
    roughness = np.abs(values - cv2.blur(values, (9, 9))).mean()
    contrast = between(min(0.06 + 5 * roughness, 1), 1) * (-1 if dark else 1)
    if chance(0.25):
        return (values + ink * contrast).clip(0, 1)
    level = np.clip(under + contrast, 0, 1) if chance(0.5) else float(not dark)
    return values + ink * (np.float32(level) - values)


def example(film, texts, marks):
    """The network's input, the share of each cell that is text, and each cell's weight."""
    values, known = background(film)
    area = np.zeros_like(values)
    for _ in range(pick([0, 0, 1, 1, 2])):
        values = inked(values, turned(*placed(pick(marks)))[0], chance(0.08))
    if chance(0.5):
        ink, area = turned(*placed(*pick(texts)))
        dark = chance(0.3)
        if chance(0.2):  # A plate, or an outline round each letter.
            size = rng.integers(3, 12)
            plate = cv2.dilate(area, np.ones((size, size)))
            plate = cv2.dilate(ink, np.ones((3, 3))) if chance(0.3) else plate
            values = values + plate * (abs(dark - between(0.01, 0.5)) - values)
        values, before = inked(values, ink, dark), values
        if (np.abs(values - before) * ink).sum() < 0.03 * ink.sum():  # Too faint to be read.
            known, area = known & (area == 0), 0 * area
    values = 1 - values if chance(0.08) else values
    pixels = np.ascontiguousarray(values * 255 + 0.5, np.uint8)
    if chance(0.35):
        quality = [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(35, 96))]
        pixels = cv2.imdecode(cv2.imencode(".jpg", pixels, quality)[1], cv2.IMREAD_GRAYSCALE)
    share, known = (
        cv2.resize(
            np.ascontiguousarray(array, np.float32), None, None, 1 / CELL, 1 / CELL, cv2.INTER_AREA
        )
        for array in (area, known)
    )
    text = share > 0.3
    weight = np.where(text, 1, (known > 0.95) * (share < 0.05))
    return local_contrast(pixels / np.float32(255)), text, weight


def network():
    layers, before = [], 1
    for channels, kernel, stride, dilation in LAYERS:
        layers += [nn.Conv2d(before, channels, kernel, stride, dilation, dilation, bias=False)]
        layers += [nn.BatchNorm2d(channels), nn.ReLU()]
        before = channels
    return nn.Sequential(*layers, nn.Conv2d(before, 1, 1))


def write_onnx(model, path):
    """With batch normalisation folded into the convolutions. The output is a logit."""
    model.eval()
    fuse = nn.utils.fuse_conv_bn_eval
    layers = [fuse(model[i], model[i + 1]) for i in range(0, len(model) - 1, 3)] + [model[-1]]
    nodes, weights, last = [], [], "contrast"
    for index, layer in enumerate(layers):
        names = [f"weight{index}", f"bias{index}"]
        for name, array in zip(names, (layer.weight, layer.bias), strict=True):
            weights.append(numpy_helper.from_array(array.detach().contiguous().numpy(), name))
        shape = {"strides": layer.stride, "dilations": layer.dilation, "pads": layer.padding * 2}
        shape["kernel_shape"] = layer.kernel_size
        nodes.append(helper.make_node("Conv", [last, *names], [last := f"conv{index}"], **shape))
        if layer is not model[-1]:
            nodes.append(helper.make_node("Relu", [last], [last := f"relu{index}"]))
    ends = [
        [helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, [1, 1, *sides])]
        for name, sides in (("contrast", "HW"), (last, "hw"))
    ]
    graph = helper.make_graph(nodes, "lettering", *ends, weights)
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)]), path)


def train(model, sources, texts, marks, job):
    steps = job.steps(STEPS)
    optimiser = torch.optim.AdamW(model.parameters(), weight_decay=0.02)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, RATE, steps, pct_start=0.08)
    for step in range(steps):
        batch = [example(pick(sources), texts, marks) for _ in range(BATCH)]
        inputs, text, weight = (
            torch.from_numpy(np.array(part, np.float32))[:, None]
            for part in zip(*batch, strict=True)
        )
        logits = model(inputs.contiguous(memory_format=torch.channels_last))
        loss = nn.functional.binary_cross_entropy_with_logits(
            logits, text, weight, reduction="none"
        )
        # An image has 100,000 cells and one false cell counts, so the worst weigh more.
        loss = loss.mean() + 0.05 * (loss * (1 - text)).flatten(1).amax(1).mean()
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
        job.run.progress(step / steps, f"Training the network, loss {loss.item():.4f}")


def build(job: Rebuild) -> None:
    if job.keep_networks:
        return
    torch.manual_seed(0)
    fonts = [sorted(family.rglob("*.[ot]t[fc]")) for family in sorted(job.fonts.iterdir())]
    model = network().to(memory_format=torch.channels_last)
    texts = [lettering(fonts) for _ in range(job.steps(10_000))]
    train(model, list(films(job.data)), texts, [mark() for _ in range(job.steps(8000))], job)
    write_onnx(model, locations.resources() / "lettering.onnx")
