"""Running and training the torch module that a user's Python file gives."""

import copy
import inspect
import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import safetensors.torch
import torch
from numpy.typing import NDArray
from torch import nn

from mammoviewer.errors import Cancelled, UserError
from mammoviewer.imaging.arrays import Floats, Values
from mammoviewer.models.examples import Example
from mammoviewer.models.learner import Arrays
from mammoviewer.models.own_modules import defined_in, one_line, own_errors
from mammoviewer.models.own_networks.learner import Network, NetworkLearner
from mammoviewer.models.own_networks.outputs import NetworkOutput
from mammoviewer.models.pipeline.view import Features, View
from mammoviewer.models.recipe import Recipe
from mammoviewer.models.run import Run
from mammoviewer.models.steps.own import WEIGHTS
from mammoviewer.models.trust import check_trusted

_last_for_features: dict[str, "TorchNetwork"] = {}


class TorchNetwork(Network):
    """The module of a stage, with the recipe's weights if it names any."""

    def __init__(self, recipe: Recipe, stage: str, classes: int = 0) -> None:
        choice = recipe.stages[stage]
        super().__init__({**recipe.stages["input"].values, **choice.values})
        name = self.values["name"]
        make = defined_in(recipe.code(self.values["file"]), name)
        with self.explained():
            if isinstance(make, nn.Module):
                self.module = copy.deepcopy(make)
            else:
                counts = classes and "classes" in inspect.signature(make).parameters
                self.module = make(**({"classes": classes} if counts else {}) | choice.undeclared)
        if not isinstance(self.module, nn.Module):
            given = type(self.module).__name__
            raise UserError(f"{self.values['file']}: {name} gives a {given}, not a torch module")
        if weights := self.values[WEIGHTS]:
            with self.explained(f"{weights}: does not fit {self.values['file']}"):
                state = safetensors.torch.load(recipe.file(weights))
                self.module.load_state_dict(_unwrapped(state, list(self.module.state_dict())))

    def arrays(self) -> Arrays:
        return {name: _array(tensor) for name, tensor in self.module.state_dict().items()}

    def run(self, tensors: Sequence[Values], run: Run) -> dict[str, NDArray[Any]]:
        def work(device: str, _: int) -> dict[str, NDArray[Any]]:
            self.device = device
            with torch.no_grad():
                given = self.module.to(device).eval()(*_on(device, tensors))
            return {name: _array(tensor) for name, tensor in _tensors(given)}

        with self.explained():
            return run.on_device(work)

    @contextmanager
    def explained(self, subject: str = "") -> Iterator[None]:
        """Also an error in a module that has no line of the user's own, such as a Sequential."""
        try:
            with own_errors():
                yield
        except (UserError, Cancelled):
            raise
        except Exception as error:
            raise UserError(f"{subject or self.values['file']}: {one_line(error)}") from error


class TorchLearner(NetworkLearner):
    """Without weights, or with `tune`, it learns a class task by AdamW and cross-entropy."""

    def __init__(self, recipe: Recipe, task: str, classes: Sequence[str]) -> None:
        super().__init__(recipe, task, classes)
        self.costly = not recipe.pretrained
        self._cases: dict[str, list[NDArray[np.float16]]] = {}

    def opened(self) -> TorchNetwork:
        return TorchNetwork(self.recipe, "network", len(self.classes))

    def keep(self, example: Example, views: Sequence[Values], run: Run) -> None:
        if self.recipe.pretrained:
            super().keep(example, views, run)
        else:
            self._cases[example.key] = [view.astype(np.float16) for view in views]

    def row(self, example: Example, run: Run) -> Floats:
        if self.recipe.pretrained:
            return super().row(example, run)
        return self.probabilities(self.network.output(self._views_of(example), run))

    def load(self, arrays: Arrays, run: Run) -> None:
        if self.recipe.pretrained:
            super().load(arrays, run)
        else:
            self.network = self._with(arrays)

    def pretrained_arrays(self) -> Arrays:
        assert isinstance(self.network, TorchNetwork)
        return self.network.arrays()

    def fit(self, examples: Sequence[Example], run: Run, start: Arrays | None = None) -> Arrays:
        if self.recipe.pretrained:
            return {}

        def work(device: str, batch: int) -> Arrays:
            torch.manual_seed(run.seed)
            network = self._with(start)
            self._train(network.module.to(device).train(), examples, device, batch, run)
            return network.arrays()

        with self.opened().explained():
            return run.on_device(work, self.values["batch"])

    def _with(self, arrays: Arrays | None) -> TorchNetwork:
        network = self.opened()
        if arrays is not None:
            with network.explained(f"{self.values['file']}: does not fit the model's weights"):
                network.module.load_state_dict({k: torch.tensor(x) for k, x in arrays.items()})
        return network

    def _train(
        self, module: nn.Module, examples: Sequence[Example], device: str, batch: int, run: Run
    ) -> None:
        epochs, random = self.values["epochs"], np.random.default_rng(run.seed)
        # Batch normalisation cannot learn from a batch of one.
        steps = max(min(math.ceil(len(examples) / batch), len(examples) // 2), 1)
        optimiser = torch.optim.AdamW(module.parameters(), self.values["rate"])
        schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, epochs * steps)
        for epoch in range(epochs):
            for step, chosen in enumerate(np.array_split(random.permutation(len(examples)), steps)):
                run.progress((epoch + step / steps) / epochs, f"Epoch {epoch + 1} of {epochs}")
                loss = self._loss(module, [examples[index] for index in chosen], device)
                if not loss.isfinite():
                    raise UserError(f"{self.values['file']}: its loss became NaN; lower `rate`")
                optimiser.zero_grad()
                loss.backward()
                optimiser.step()
                schedule.step()

    def _loss(self, module: nn.Module, examples: Sequence[Example], device: str) -> torch.Tensor:
        each = (self.network.preparation.tensors(self._views_of(e)) for e in examples)
        given = module(*_on(device, [np.concatenate(part) for part in zip(*each, strict=True)]))
        scores = next(_tensors(given))[1].reshape(len(examples), -1)
        self.probabilities(NetworkOutput({"first": _array(scores[0])}, self.values))
        logits = self.values["output"] == "logits"
        if scores.shape[1] == 1:
            scores = torch.cat([torch.zeros_like(scores) if logits else 1 - scores, scores], 1)
        places = [self.output_classes.index(example.label) for example in examples]
        labels = torch.tensor(places, device=device)
        return nn.functional.cross_entropy(scores if logits else (scores + 1e-7).log(), labels)

    def _views_of(self, example: Example) -> list[Values]:
        return [view.astype(np.float32) for view in self._cases[example.key]]


def features(view: View, **values: Any) -> Features:
    check_trusted(view.recipe.code(values["file"]))
    key = view.recipe.digest
    if key not in _last_for_features:
        _last_for_features.clear()
        with torch.random.fork_rng([]):
            torch.manual_seed(0)  # Weights that are not given must be the same in every run.
            _last_for_features[key] = TorchNetwork(view.recipe, "features")
    return _last_for_features[key].features(view)


def _unwrapped(state: dict[str, torch.Tensor], names: list[str]) -> dict[str, torch.Tensor]:
    """The module's weights from those of a `DataParallel` or a Lightning module that held it."""
    ends = {key.removesuffix(names[0]) for key in state if key.endswith(names[0])} if names else ()
    fitting = [prefix for prefix in ends if all(prefix + name in state for name in names)]
    if len(fitting) != 1 or not fitting[0].endswith("."):
        return state
    return {k.removeprefix(fitting[0]): x for k, x in state.items() if k.startswith(fitting[0])}


def _on(device: str, tensors: Sequence[Values]) -> list[torch.Tensor]:
    return [torch.tensor(tensor, dtype=torch.float32, device=device) for tensor in tensors]


def _array(tensor: torch.Tensor) -> NDArray[Any]:
    tensor = tensor.detach().cpu()
    return (tensor.float() if tensor.is_floating_point() else tensor).numpy()


def _tensors(given: Any, name: str = "") -> Iterator[tuple[str, torch.Tensor]]:
    """Those in any nest of tuples, lists and dictionaries, in order."""
    if isinstance(given, torch.Tensor):
        yield name, given
    elif isinstance(given, Mapping):
        for key, value in given.items():
            yield from _tensors(value, str(key))
    elif isinstance(given, list | tuple):
        for index, value in enumerate(given):
            yield from _tensors(value, f"{name}/{index}")
