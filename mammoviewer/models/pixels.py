"""The Rank-R paper's learner: trained on windows round sampled pixels, run over whole breasts."""

from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from mammoviewer.domain.outline import Outline
from mammoviewer.domain.prediction import NO_CLASS, Map, Prediction
from mammoviewer.errors import Refusal, UserError
from mammoviewer.imaging.arrays import Floats
from mammoviewer.imaging.mammogram import Mammogram
from mammoviewer.methods.networks import sampling
from mammoviewer.methods.networks.channels import ten_channels
from mammoviewer.methods.networks.pixel_classifiers import PIXEL_CLASSIFIERS, PixelClassifier
from mammoviewer.models.calibration import calibrated, fit_calibration, log_scores, uncalibrated
from mammoviewer.models.crop import Crop, breast_box, crop
from mammoviewer.models.examples import Example
from mammoviewer.models.folds import patient_folds
from mammoviewer.models.learner import Arrays, Learner, checked
from mammoviewer.models.recipe import Recipe
from mammoviewer.models.run import Run
from mammoviewer.models.tasks.pixels import PIXELS, Sample
from mammoviewer.project.feature_cache import cached

_FEWEST_A_CASE = 12
_CALIBRATION_PATIENTS = 20
_WEIGHTS = "weights/"


class PixelLearner(Learner):
    """A Rank-R network or a small CNN that classifies each pixel by the window round it."""

    costly = True
    calibrates = True

    def __init__(self, recipe: Recipe, task: str, classes: Sequence[str]) -> None:
        super().__init__(recipe, task, classes)
        self.values = recipe.stages["network"].arguments
        self.samples: dict[str, Arrays] = {}
        """The windows and the labels of each example."""

    def prepare(self, examples: Sequence[Example], run: Run) -> dict[str, UserError]:
        self._most = max(self.values["samples"] // max(len(examples), 1), _FEWEST_A_CASE)
        return super().prepare(examples, run)

    def prepare_one(self, example: Example, run: Run) -> None:
        chosen = {parameter.name: self.values[parameter.name] for parameter in sampling.PARAMETERS}
        random = np.random.default_rng([run.seed, int(example.record.digest[:8], 16)])
        seed, shuffle_seed = random.integers(2**31, size=2).tolist()

        def compute() -> Arrays:
            part = self._breast(checked(example)[0])
            channels = ten_channels(part.values, part.tissue)
            labels = PIXELS.label_map(example, part, self.classes)
            found = sampling.sample_windows(channels, labels, part.tissue, seed, **chosen)
            kept = np.random.default_rng(seed).permutation(len(found.labels))[: self._most]
            return {"windows": found.windows[kept], "labels": found.labels[kept]}

        marks = [[f.kind, f.frame, f.outline and f.outline.to_json()] for f in example.findings]
        scale = self.recipe.stages["input"].to_table()
        settings = [scale, chosen, self._most, seed, self.classes, marks, example.content]
        samples = cached(example.record.digest, settings, compute)
        if not len(samples["labels"]):
            raise Refusal("No patch that holds a finding is over 90 % tissue.")
        self.samples[example.key] = samples
        if example.shuffled:
            labels = np.random.default_rng(shuffle_seed).integers(
                len(self.classes), size=len(samples["labels"])
            )
            self.samples[example.key] = samples | {"labels": labels}

    def _breast(self, image: Mammogram) -> Crop:
        return crop(image, breast_box(image), self.recipe.stages["input"].values["mm_per_pixel"])

    def _stacked(self, examples: Sequence[Example], name: str) -> NDArray[Any]:
        return np.concatenate([self.samples[example.key][name] for example in examples])

    def _classifier(self, device: str, seed: int = 0) -> PixelClassifier:
        kind = PIXEL_CLASSIFIERS[self.recipe.stages["network"].step.name]
        own = {p.name: self.values[p.name] for p in kind.PARAMETERS if p.name in self.values}
        return kind(**own, seed=seed, device=device)

    def fit(self, examples: Sequence[Example], run: Run, start: Arrays | None = None) -> Arrays:
        aside: list[Example] = []
        marked = {example.patient for example in examples if example.findings}
        if self.calibrates and len(marked) >= _CALIBRATION_PATIENTS:
            examples, aside = patient_folds(examples, 6, run.seed)[0]
        windows, labels = self._stacked(examples, "windows"), self._stacked(examples, "labels")
        kept = np.random.default_rng(run.seed).permutation(len(labels))[: self.values["samples"]]
        windows, labels = windows[kept], labels[kept]

        def train_on(device: str, batch: int) -> PixelClassifier:
            model = self._classifier(device, run.seed).set_params(batch=batch)
            return model.fit(windows, labels, progress=run.part(0, 0.97).progress)

        model = run.on_device(train_on, self.values["batch"])
        arrays: Arrays = {_WEIGHTS + name: array for name, array in model.weights_.items()}
        arrays |= {"seen": model.classes_, "mean": model.mean_, "deviation": model.deviation_}
        arrays["calibration"] = uncalibrated(len(self.classes))
        if aside:
            self.load(arrays, run)
            scores = self._scores(self._window_probabilities(aside, run))
            arrays["calibration"] = fit_calibration(scores, self._stacked(aside, "labels"))
        return arrays

    def load(self, arrays: Arrays, run: Run) -> None:
        self.arrays = arrays
        self._calibrated(np.ones((1, len(arrays["seen"]))))  # Fails if the classes do not fit.

    def _loaded(self, device: str) -> PixelClassifier:
        model, arrays = self._classifier(device), self.arrays
        model.classes_, model.window_ = arrays["seen"], self.values["window"]
        model.mean_, model.deviation_ = arrays["mean"], arrays["deviation"]
        names = (name for name in arrays if name.startswith(_WEIGHTS))
        model.weights_ = {name.removeprefix(_WEIGHTS): arrays[name] for name in names}
        return model

    def _window_probabilities(self, examples: Sequence[Example], run: Run) -> Floats:
        windows = self._stacked(examples, "windows")
        return run.on_device(
            lambda device, batch: (
                self._loaded(device).set_params(batch=batch).predict_proba(windows)
            ),
            self.values["batch"],
        )

    def _scores(self, seen: Floats) -> Floats:
        every = np.zeros((*seen.shape[:-1], len(self.classes)), seen.dtype)
        every[..., self.arrays["seen"]] = seen
        return log_scores(every)

    def _calibrated(self, seen: Floats) -> Floats:
        return calibrated(self._scores(seen), self.arrays["calibration"].astype(seen.dtype))

    def predict_samples(self, examples: Sequence[Example], run: Run) -> list[Sample]:
        scores = self._calibrated(self._window_probabilities(examples, run))
        truths = [self.samples[example.key]["labels"] for example in examples]
        parts = np.split(scores, np.cumsum([len(truth) for truth in truths])[:-1])
        return list(zip(truths, parts, strict=True))

    def predict(self, image: Mammogram, outline: Outline | None, run: Run) -> Prediction:
        run.progress(0, "Making the ten channels")
        part = self._breast(image)
        channels = ten_channels(part.values, part.tissue)
        winners = np.full(part.values.shape, NO_CLASS, np.uint8)
        marked = np.zeros(part.values.shape, np.float32)

        def shown() -> Map:
            return part.map("Class of each pixel", winners.copy(), self.classes)

        def sweep(device: str, tile: int) -> None:
            side = None if device == "cpu" else 64 * tile
            for top, left, seen in self._loaded(device).tiles(
                channels, part.tissue, run.progress, side
            ):
                scores = self._calibrated(np.moveaxis(seen.cpu().numpy(), 0, -1))
                area = np.s_[top : top + scores.shape[0], left : left + scores.shape[1]]
                winners[area] = np.where(part.tissue[area], scores.argmax(-1), NO_CLASS)
                marked[area] = (1 - scores[..., 0]) * part.tissue[area]
                if run.show:
                    run.show(shown())

        run.on_device(sweep, 16)
        side = self.values["window"]
        return Prediction(
            self.recipe.name,
            self.task,
            score=float(cv2.blur(marked, (side, side)).max().clip(0, 1)),
            label="most marked spot",
            maps=(shown(),),
            notes=(
                "It learned from samples in which findings are common, so it marks far more "
                "tissue than findings really cover.",
            ),
        )
