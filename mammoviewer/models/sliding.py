"""Sliding a classifier's window over the breast."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from mammoviewer.domain.outline import Outline
from mammoviewer.domain.prediction import Map, Prediction
from mammoviewer.errors import Refusal
from mammoviewer.imaging.arrays import Box, Floats
from mammoviewer.models.crop import Crop
from mammoviewer.models.predictor import Predictor
from mammoviewer.models.run import Run
from mammoviewer.models.tasks import NORMAL

_STRIDES_A_WINDOW = 4


def slide(
    model: Predictor, breast: Crop, size: int, judge: Callable[[Sequence[Crop]], Floats], run: Run
) -> Prediction:
    """Score every window that lies mostly in the breast, and report the most suspicious.

    `judge` gives the probabilities of windows whose side is `size` of the crop's pixels.
    """
    classes, size = model.classes, min(size, *breast.values.shape)
    stride = max(size // _STRIDES_A_WINDOW, 1)
    tops, lefts = (range(0, side - size + 1, stride) for side in breast.values.shape)
    normal = classes.index(NORMAL) if NORMAL in classes else 0
    scores = np.zeros((len(tops), len(lefts), len(classes)))
    scores[..., normal] = 1
    scored = np.zeros(scores.shape[:2], bool)

    def box_of(x0: float, y0: float, x1: float, y1: float) -> Box:
        corners = breast.points(np.array([[x0, y0], [x1, y1]], float))
        return Box(*corners.min(0).tolist(), *corners.max(0).tolist())

    def heat() -> Map:
        edge = (size - stride) / 2
        box = box_of(edge, edge, edge + len(lefts) * stride, edge + len(tops) * stride)
        shown = breast.stored((1 - scores[..., normal]).astype(np.float32))
        return Map(f"Not {classes[normal]}, window by window", box, shown)

    for i, top in enumerate(tops):
        run.progress(i / len(tops), "Sliding the window over the breast")
        windows = []
        for j, left in enumerate(lefts):
            area = np.s_[top : top + size, left : left + size]
            if breast.tissue[area].mean() > 0.9:
                windows.append(
                    replace(breast, values=breast.values[area], tissue=breast.tissue[area])
                )
                scored[i, j] = True
        if windows:
            scores[i, scored[i]] = judge(windows)
            if run.show:
                run.show(heat())
    if not scored.any():
        raise Refusal("The breast is too small for this model's window.")
    i, j = divmod(int(np.where(scored, scores[..., normal], 2).argmin()), len(lefts))
    return model.verdict(
        scores[i, j],
        outlines=(Outline.box(*box_of(lefts[j], tops[i], lefts[j] + size, tops[i] + size)),),
        maps=(heat(),),
        notes=(
            f"The score is the highest of {scored.sum()} windows, so it is high in most "
            "breasts. The held-out figure is for a single window.",
        ),
    )
