"""The Rank-R FNN and the small CNN as estimators: trained on windows, run over whole images."""

from abc import abstractmethod
from collections.abc import Callable, Iterator
from itertools import product
from typing import Any, Self

import numpy as np
import torch
from sklearn.base import ClassifierMixin
from sklearn.utils.validation import check_is_fitted
from torch import Tensor
from torch.nn import functional

from mammoviewer.methods.estimator import Estimator, numbered_classes, setting
from mammoviewer.methods.networks.window_networks import RankRNetwork, SmallCnn, WindowNetwork
from mammoviewer.progress import Progress, silent

Tile = tuple[int, int, Tensor]
"""Top, left, and class x row x column probabilities on the device."""


class PixelClassifier(ClassifierMixin, Estimator):
    """An estimator on windows of sample x channel x row x column. It keeps only numpy arrays."""

    epochs: int = setting(70, 1, 10000)
    rate: float = setting(0.0005, 1e-6, 1.0, help="Adam's learning rate.")
    batch: int = setting(128, 1, 65536, help="Windows in a training step.")
    seed: int = setting(0, 0)
    device: str = "cpu"

    @abstractmethod
    def _architecture(self, channels: int, window: int, classes: int) -> WindowNetwork: ...

    def fit(self, X: np.ndarray, y: Any, groups: Any = None, progress: Progress = silent) -> Self:
        """Minimise cross-entropy. `groups` is not used: there are no inner folds."""
        self.check_parameters()
        self.classes_, labels = numbered_classes(np.asarray(y))
        self.window_ = X.shape[2]
        sample = X[:: len(X) // 1000 + 1].astype(np.float32)
        self.mean_ = sample.mean((0, 2, 3), dtype=float).astype(np.float32)
        deviation = sample.std((0, 2, 3), dtype=float)
        self.deviation_ = np.where(deviation > 0, deviation, 1).astype(np.float32)
        network, standardise = self._untrained(), self._standardiser()
        windows, truth = self._tensor(X), self._tensor(labels)
        optimiser = torch.optim.Adam(network.parameters(), self.rate, fused=True)
        random, losses = np.random.default_rng(self.seed), []
        for epoch in range(self.epochs):
            batches = self._tensor(random.permutation(len(X))).split(self.batch)
            total = torch.zeros((), device=self.device)
            for number, rows in enumerate(batches):
                if number % 20 == 0:
                    done = (epoch + number / len(batches)) / self.epochs
                    progress(done, f"Training, epoch {epoch + 1} of {self.epochs}")
                loss = functional.cross_entropy(network(standardise(windows[rows])), truth[rows])
                optimiser.zero_grad()
                loss.backward()
                optimiser.step()
                total += loss.detach() * len(rows)
            losses.append(float(total) / len(X))
        self.losses_ = np.array(losses)
        self.weights_ = {name: array.cpu().numpy() for name, array in network.state_dict().items()}
        return self

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        network, standardise = self.network(), self._standardiser()
        with torch.inference_mode():
            logits = [
                network(standardise(self._tensor(X[start : start + 4 * self.batch])))
                for start in range(0, max(len(X), 1), 4 * self.batch)
            ]
            return torch.cat(logits).cpu().double().softmax(1).numpy()

    def predict(self, X: np.ndarray) -> np.ndarray:
        winners = self.predict_proba(X).argmax(1)
        return self.classes_[winners]

    def tiles(
        self,
        channels: np.ndarray,
        tissue: np.ndarray | None = None,
        progress: Progress = silent,
        tile: int | None = None,
    ) -> Iterator[Tile]:
        """Every pixel's probabilities, a tile at a time. Tiles without tissue are skipped."""
        network, standardise = self.network(), self._standardiser()
        side, half = tile or (192 if self.device == "cpu" else 1024), self.window_ // 2
        _, rows, columns = channels.shape
        image = self._tensor(channels)
        corners = [
            (top, left)
            for top, left in product(range(0, rows, side), range(0, columns, side))
            if tissue is None or tissue[top : top + side, left : left + side].any()
        ]
        for number, (top, left) in enumerate(corners):
            progress(number / len(corners), "Classifying pixels")
            y0, y1 = top - half, min(top + side, rows) + half
            x0, x1 = left - half, min(left + side, columns) + half
            missing = [max(each, 0) for each in (-x0, x1 - columns, -y0, y1 - rows)]
            with torch.inference_mode():
                part = standardise(image[:, max(y0, 0) : y1, max(x0, 0) : x1])
                logits = network.dense(functional.pad(part, missing, "replicate"))
                probabilities = logits.contiguous().softmax(0)
            yield top, left, probabilities

    def class_map(
        self,
        channels: np.ndarray,
        tissue: np.ndarray | None = None,
        progress: Progress = silent,
        tile: int | None = None,
    ) -> np.ndarray:
        """Class x row x column probabilities, all zero outside the tissue."""
        result = torch.zeros((len(self.classes_), *channels.shape[1:]), device=self.device)
        for top, left, part in self.tiles(channels, tissue, progress, tile):
            result[:, top : top + part.shape[1], left : left + part.shape[2]] = part
        if tissue is not None:
            result.masked_fill_(~self._tensor(tissue), 0)
        if result.is_cuda:  # Pinned memory comes back from the card several times faster.
            result = torch.empty(result.shape, pin_memory=True).copy_(result)
        return result.cpu().numpy()

    def network(self) -> WindowNetwork:
        """The trained network on this estimator's device. It takes standardised windows."""
        check_is_fitted(self)
        network = self._untrained()
        network.load_state_dict({name: torch.tensor(w) for name, w in self.weights_.items()})
        return network.eval()

    def _untrained(self) -> WindowNetwork:
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(self.seed)
            network = self._architecture(len(self.mean_), self.window_, len(self.classes_))
        return network.to(self.device)

    def _standardiser(self) -> Callable[[Tensor], Tensor]:
        mean, deviation = (
            self._tensor(each)[:, None, None] for each in (self.mean_, self.deviation_)
        )
        return lambda values: values.to(torch.float32, copy=True).sub_(mean).div_(deviation)

    def _tensor(self, array: np.ndarray) -> Tensor:
        return torch.from_numpy(np.require(array, requirements=["C", "W"])).to(self.device)


class RankRClassifier(PixelClassifier):
    """The Rank-R FNN. The paper gives no R, Q, activation or rate; the defaults are stand-ins."""

    rank: int = setting(1, 1, 32, help="R, the CP rank of each hidden unit's weights.")
    hidden: int = setting(75, 1, 1024, help="Q, the hidden units.")

    def _architecture(self, channels: int, window: int, classes: int) -> WindowNetwork:
        return RankRNetwork(channels, window, classes, self.hidden, self.rank)


class SmallCnnClassifier(PixelClassifier):
    """A small convolutional network, for comparison with the Rank-R network."""

    width: int = setting(16, 1, 256, help="Feature maps in each layer.")

    def _architecture(self, channels: int, window: int, classes: int) -> WindowNetwork:
        return SmallCnn(channels, window, classes, self.width)


PIXEL_CLASSIFIERS: dict[str, type[PixelClassifier]] = {
    "rank-r": RankRClassifier,
    "small-cnn": SmallCnnClassifier,
}
