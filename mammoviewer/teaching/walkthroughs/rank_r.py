"""The walk-through of the Rank-R feedforward network."""

from typing import Any

import numpy as np
import skimage.draw

from mammoviewer.domain.outline import Outline
from mammoviewer.imaging.arrays import Box
from mammoviewer.methods.networks.channels import NAMES, ten_channels
from mammoviewer.methods.networks.sampling import Samples, sample_windows
from mammoviewer.methods.parameters import Parameter
from mammoviewer.models.run import Run
from mammoviewer.teaching.plots import (
    BarChart,
    Chart,
    ImagePlot,
    Series,
    Slide,
    montage,
    rectangle,
    stretched,
)
from mammoviewer.teaching.walkthroughs import phantoms
from mammoviewer.teaching.walkthroughs.regions import region_in_words
from mammoviewer.teaching.walkthroughs.stage import MethodStage, StageInputs, Walkthrough

_PHANTOMS, _HIDDEN = 4, 75
_SAMPLING = ("window", "per_class", "patch", "step")
_trained: dict[tuple[int, ...], Any] = {}


def _channels(inputs: StageInputs) -> Slide:
    breast = inputs.breast
    channels = ten_channels(breast.values, breast.tissue)
    area = breast.around(inputs["margin"]).slices
    titles = (name.replace("brighter ", "").replace("to the ", "") for name in NAMES)
    pictures = [
        ImagePlot(t, stretched(c[area] / 255)) for t, c in zip(titles, channels, strict=True)
    ]
    return Slide(pictures, region_in_words(inputs))


def _sampled(
    inputs: StageInputs, values: np.ndarray, labels: np.ndarray, tissue: np.ndarray, **counts: int
) -> Samples:
    chosen = {name: inputs[name] for name in _SAMPLING}
    chosen["window"] |= 1
    return sample_windows(ten_channels(values, tissue), labels, tissue, **chosen, **counts)


def _sampling(inputs: StageInputs) -> Slide:
    breast = inputs.breast
    shape = breast.values.shape
    inside = Outline.ellipse(*breast.finding).mask(shape, Box(0, 0, *shape[::-1]))
    samples = _sampled(inputs, breast.values, inside.astype(int), breast.tissue, patches=3)
    side, half = inputs["patch"], inputs["window"] // 2
    view = breast.finding.grown(side + half).whole(shape)
    corner = np.array([view.x0, view.y0])
    lines = [rectangle(*place, *(place + side)) for place in samples.patches - corner]
    for label, colour in enumerate(("blue", "orange")):
        places = samples.centres[samples.labels == label] - corner + 0.5
        lines.append(Series.through("", places, colour, "dots"))
    title = "Patches, with finding (orange) and unmarked (blue) samples"
    if not len(samples.labels):
        picture = ImagePlot(title, breast.values[view.slices])
        return Slide([picture], "No patch on this region is over 90 % tissue. Try a smaller patch.")
    index = samples.labels.argmax()
    x, y = samples.centres[index] - corner
    lines.append(rectangle(x - half, y - half, x + half + 1, y + half + 1, "green"))
    tensor = montage([stretched(channel / 255) for channel in samples.windows[index]], 5)
    return Slide(
        [
            ImagePlot(title, breast.values[view.slices], lines),
            ImagePlot("The green sample's tensor, channel by channel", tensor),
        ],
        f"{len(samples.labels)} samples of {2 * half + 1} × {2 * half + 1} × 10 numbers.",
    )


def _network(inputs: StageInputs) -> Any:
    """A network trained on phantoms. The last is kept for the stages that share it."""
    from mammoviewer.methods.networks.pixel_classifiers import RankRClassifier

    key = tuple(inputs[name] for name in (*_SAMPLING, "rank", "epochs"))
    if key not in _trained:
        parts = []
        for number in range(_PHANTOMS):
            inputs.progress(0, "Sampling phantoms")
            phantom = phantoms.mass_phantom(number)
            labels = np.zeros(phantom.breast.shape, np.uint8)
            for x, y in (ring.T - 0.5 for ring in phantom.rings):
                labels[skimage.draw.polygon(y, x, labels.shape)] = 1
            values = phantom.image.values()
            parts.append(
                _sampled(inputs, values, labels, phantom.breast, patches=5, clear_patches=3)
            )
        windows = np.concatenate([part.windows for part in parts])
        labels = np.concatenate([part.labels for part in parts])
        model = RankRClassifier(rank=inputs["rank"], epochs=inputs["epochs"], rate=0.005)
        Run().on_device(
            lambda device, _: model.set_params(device=device).fit(
                windows, labels, progress=inputs.progress
            )
        )
        _trained.clear()
        _trained[key] = model
    return _trained[key]


def _weights(inputs: StageInputs) -> Slide:
    model = _network(inputs)
    mix, down, along = (
        model.weights_[name][inputs["unit"] - 1] for name in ("across_channels", "down", "along")
    )
    tensor, side = np.einsum("rc,ry,rx->cyx", mix, down, along), model.window_
    offsets = np.arange(side) - side // 2
    factors = [Series("down the rows", offsets, each) for each in down]
    factors += [Series("along the columns", offsets, each, "orange") for each in along]
    sizes = np.linalg.norm(tensor, axis=(1, 2))
    shares = zip(NAMES, (sizes / sizes.max()).tolist(), strict=True)
    loss = Series("", np.arange(1, len(model.losses_) + 1), model.losses_, "green")
    return Slide(
        [
            Chart("The unit's factors", "Pixels from the centre", factors),
            ImagePlot(
                "Their outer product, in the main channel",
                stretched(tensor[sizes.argmax()]),
                heat=True,
            ),
            BarChart(
                "Its weight on each channel", [(name, share, "blue") for name, share in shares]
            ),
            Chart("Training on phantoms", "Epoch", [loss], "Cross-entropy"),
        ],
        f"A unit has {len(mix) * (2 * side + 10)} weights in place of {10 * side * side:,}.",
    )


def _class_map(inputs: StageInputs) -> Slide:
    breast, model = inputs.breast, _network(inputs)
    channels = ten_channels(breast.values, breast.tissue)
    mass = model.class_map(channels, breast.tissue, inputs.progress)[1]
    marked = mass > inputs["cut_off"]
    share = marked.sum() / max(breast.tissue.sum(), 1)
    return Slide(
        [
            ImagePlot("The breast", breast.values, [rectangle(*breast.finding, colour="yellow")]),
            ImagePlot("Probability of mass", mass, heat=True),
            ImagePlot("Above the cut-off", breast.values, tint=0.6 * marked),
        ],
        f"It marks {share:.0%} of the breast. {phantoms.CAUTION}",
    )


WALKTHROUGH = Walkthrough(
    "rank-r-fnn",
    "Rank-R FNN",
    "After Tzortzis and others, Diagnostics 12, 2389 (2022), doi:10.3390/diagnostics12102389",
    (
        MethodStage(
            "Ten channels",
            "image → (raw, 4 × Sobel, Canny, difference of Gaussians, gamma, equalised, Gabor)",
            "Nine fixed filters give the network edges, blobs and contrast ready made, so that it "
            "has less to learn from few cases. The paper names the filters; their settings are "
            "our stand-ins.",
            _channels,
            (Parameter("margin", 0.5, 0.0, 2.0),),
        ),
        MethodStage(
            "Patches and tensors",
            "Xᵢ = the TWS × TWS × 10 window round pixel i",
            "Patches that touch a finding give so many sample pixels of each class. Neighbouring "
            "windows overlap almost wholly. The paper tests on other pixels of the same patches, "
            "so its test windows are near copies of its training windows.",
            _sampling,
            (
                Parameter("window", 21, 5, 45, help="TWS. An even one is made odd."),
                Parameter("per_class", 40, 5, 60, help="SPC."),
                Parameter("patch", 64, 32, 96, help="SPS."),
                Parameter("step", 1, 1, 8, help="TSS."),
            ),
        ),
        MethodStage(
            "Rank-R weights",
            "W = Σₖ cₖ ∘ aₖ ∘ bₖ (k = 1 … R);  u = tanh⟨W, X⟩",
            "A hidden unit would need a weight for every number in the tensor. Instead its weights "
            "are a sum of R outer products of three short vectors: one over channels, one over "
            "rows and one over columns. Rank 1 can only make plaids; each further rank adds one.",
            _weights,
            (
                Parameter("rank", 1, 1, 4),
                Parameter("epochs", 12, 2, 70),
                Parameter("unit", 1, 1, _HIDDEN, help="The hidden unit that is shown."),
            ),
            in_worker=True,
        ),
        MethodStage(
            "Class map",
            "p = softmax(V u), at every pixel",
            "Outer products are separable, so the whole breast takes three small convolutions "
            "instead of a window for each pixel. The network met as many mass pixels as normal "
            "ones in training, so it marks far more than is there.",
            _class_map,
            (Parameter("cut_off", 0.5, 0.0, 1.0),),
            in_worker=True,
            predicts=True,
        ),
    ),
)
