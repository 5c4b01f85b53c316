"""The base class of the three mass learners."""

import functools
import gzip
from abc import abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import torch
from safetensors.numpy import load
from torch import nn

from mammoviewer import locations
from mammoviewer.domain.finding import Finding
from mammoviewer.domain.outline import Outline
from mammoviewer.imaging.mammogram import Mammogram
from mammoviewer.methods.networks.masses.cases import TrainingImage
from mammoviewer.methods.networks.masses.encoder import Backbone
from mammoviewer.methods.networks.masses.fitting import Schedule
from mammoviewer.methods.networks.masses.packing import pack, unpack
from mammoviewer.models.canvases import canvas_of, mass_on_canvas
from mammoviewer.models.examples import Example
from mammoviewer.models.learner import Arrays, Learner
from mammoviewer.models.recipe import Recipe
from mammoviewer.models.run import Run

T = TypeVar("T")

# Every stored model's adapters belong to exactly these weights, so this file must never change.
BACKBONE_FILE = "backbones/dinov2-small.safetensors.gz"
REVIEWER = "reviewer."
"""The start of the names of a reviewer's arrays."""
_FINE_TUNING_SHARE = 0.25


def reviewer_in(arrays: Arrays) -> Arrays:
    return {name: array for name, array in arrays.items() if name.startswith(REVIEWER)}


def without_reviewer(arrays: Arrays) -> Arrays:
    return {name: array for name, array in arrays.items() if not name.startswith(REVIEWER)}


@functools.cache
def backbone_on(device: str) -> Backbone:
    packed = load(gzip.decompress((locations.resources() / BACKBONE_FILE).read_bytes()))
    return {name: torch.tensor(array, device=device) for name, array in unpack(packed).items()}


class MassLearner(Learner):
    """A network on the frozen backbone, trained on whole images with their masses."""

    costly = True

    def __init__(self, recipe: Recipe, task: str, classes: Sequence[str]) -> None:
        super().__init__(recipe, task, classes)
        self._cases: dict[str, TrainingImage] = {}
        self._weights: Arrays = {}
        self._networks: dict[str, nn.Module] = {}

    @abstractmethod
    def architecture(self, backbone: Backbone, arrays: Arrays) -> nn.Module:
        """The untrained network that these arrays fit. They are empty before a first training."""

    @abstractmethod
    def fit_network(
        self, network: Any, cases: list[TrainingImage], schedule: Schedule, run: Run
    ) -> None:
        """Train the network in place."""

    @abstractmethod
    def masses_of(self, example: Example, image: Mammogram) -> list[Finding]:
        """The findings to learn from. Raises Refusal if the example is of no use."""

    def take(self, example: Example, image: Mammogram, outline: Outline | None, run: Run) -> None:
        canvas = canvas_of(image)
        masses = [mass_on_canvas(image, finding) for finding in self.masses_of(example, image)]
        self._cases[example.key] = TrainingImage.of(canvas, masses, example.patient)

    def fit(self, examples: Sequence[Example], run: Run, start: Arrays | None = None) -> Arrays:
        return self.fit_images([self._cases[example.key] for example in examples], run, start)

    def fit_images(
        self, cases: list[TrainingImage], run: Run, start: Arrays | None = None
    ) -> Arrays:
        values, tuning = self.recipe.stages["network"].values, start is not None
        share = _FINE_TUNING_SHARE if tuning else 1.0

        def work(device: str, batch: int) -> Arrays:
            torch.manual_seed(run.seed)
            network = self._made(device, start)
            epochs = values["fine_epochs" if tuning else "epochs"]
            rates = (values["rate"] * share, values["adapter_rate"] * share)
            self.fit_network(network, cases, Schedule(epochs, max(batch, 2), *rates, tuning), run)
            return pack({name: x.cpu().numpy() for name, x in network.state_dict().items()})

        return run.on_device(work, max(round(values["batch"] * share), 2))

    def load(self, arrays: Arrays, run: Run) -> None:
        self._weights, self._networks = arrays, {"cpu": self._made("cpu", arrays)}

    def using(self, run: Run, work: Callable[[Any], T]) -> T:
        """`work(network)` on the run's device."""

        def on(device: str, _: int) -> T:
            if device not in self._networks:
                self._networks[device] = self._made(device, self._weights)
            return work(self._networks[device])

        return run.on_device(on)

    def _made(self, device: str, arrays: Arrays | None) -> nn.Module:
        network = self.architecture(backbone_on(device), arrays or {})
        if arrays is not None:
            weights = {name: torch.tensor(array) for name, array in unpack(arrays).items()}
            if not all(weight.isfinite().all() for weight in weights.values()):
                raise ValueError("a weight is not finite")
            network.load_state_dict(weights)
        return network.to(device).eval()
