"""Running a user's ONNX network."""

import functools
import tempfile
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mammoviewer.errors import UserError
from mammoviewer.imaging.arrays import Values
from mammoviewer.models.choice import views_in
from mammoviewer.models.devices import GPUS
from mammoviewer.models.named_files import ONNX_EXTRA
from mammoviewer.models.own_modules import one_line
from mammoviewer.models.own_networks.learner import Network, NetworkLearner
from mammoviewer.models.own_networks.outputs import shape_in_words
from mammoviewer.models.pipeline.view import Features, View
from mammoviewer.models.run import Run

try:
    import onnxruntime
except ImportError as missing:
    raise UserError(f"the step onnx {ONNX_EXTRA}") from missing

_PROVIDERS: dict[str, tuple[str, dict[str, str]]] = {
    "cpu": ("CPUExecutionProvider", {}),
    "cuda": ("CUDAExecutionProvider", {"use_tf32": "0"}),
    "mps": ("CoreMLExecutionProvider", {}),
}
_TYPES = {"tensor(float16)": np.float16, "tensor(double)": np.float64}
_NO_GPU = "This ONNX Runtime cannot use the GPU, so the CPU ran the network."


class OnnxNetwork(Network):
    """Whatever sizes the file fixes stand before the recipe's."""

    def __init__(self, content: bytes, values: Mapping[str, Any]) -> None:
        self._content, self._name = content, values["file"]
        self._sessions = {"cpu": self._session("cpu")}
        self._inputs = self._sessions["cpu"].get_inputs()
        super().__init__({**values, **self._fixed(len(views_in(values.get("views", ""))))})

    def run(self, tensors: Sequence[Values], run: Run) -> dict[str, NDArray[Any]]:
        fed = {
            each.name: tensor.astype(_TYPES.get(each.type, np.float32))
            for each, tensor in zip(self._inputs, tensors, strict=True)
        }
        available = onnxruntime.get_available_providers()

        def work(device: str, _: int = 1) -> dict[str, NDArray[Any]]:
            if device not in self._sessions:
                self._sessions[device] = self._session(device)
            session = self._sessions[device]
            try:
                arrays = session.run(None, fed)
            except Exception as error:  # The runtime's errors share no narrower base.
                if device != "cpu":
                    full = "Failed to allocate memory" in str(error)
                    raise RuntimeError("out of memory" if full else one_line(error)) from error
                given = shape_in_words(tensors[0].shape)
                raise UserError(f"{self._name}: failed on {given}: {one_line(error)}") from error
            # A provider that lacks its libraries gives way to the CPU's without an error.
            self.device = device if _PROVIDERS[device][0] in session.get_providers() else "cpu"
            if self.device != device:
                run.device.used = "cpu"
                run.note(_NO_GPU)
            outputs = zip(session.get_outputs(), arrays, strict=True)
            return {each.name: np.asarray(array) for each, array in outputs}

        if any(_PROVIDERS[gpu][0] in available for gpu in GPUS):
            return run.on_device(work)
        if run.device.wanted in GPUS:
            run.note(_NO_GPU)
        return work("cpu")

    def _session(self, device: str) -> Any:
        options = onnxruntime.SessionOptions()
        options.log_severity_level = 4
        providers = [_PROVIDERS[name] for name in dict.fromkeys((device, "cpu"))]
        # The bytes hold all their data. An empty folder keeps them from naming any other file.
        with tempfile.TemporaryDirectory() as empty:
            key = "session.model_external_initializers_file_folder_path"
            options.add_session_config_entry(key, empty)
            try:
                return onnxruntime.InferenceSession(self._content, options, providers)
            except Exception as error:
                if device != "cpu":
                    raise RuntimeError(one_line(error)) from error
                raise UserError(
                    f"{self._name}: is not a network that ONNX Runtime can load: {one_line(error)}"
                ) from error

    def _fixed(self, views: int) -> dict[str, Any]:
        """The values that the file's own inputs decide."""
        count, fixed = len(self._inputs), dict[str, Any]()
        shape = [side if isinstance(side, int) else 0 for side in self._inputs[0].shape]
        if len(shape) not in ((4, 5) if views else (4,)) or count not in (1, views):
            given = " and ".join(shape_in_words(each.shape) for each in self._inputs)
            wanted = f"the {views} views" if views else "one of batch x channels x height x width"
            raise UserError(f"{self._name}: takes {given}, but its input must be {wanted}")
        last = fixed["channels_last"] = shape[-1] in (1, 3) and shape[-3] not in (1, 3)
        channels, height, width = (shape[-1], *shape[-3:-1]) if last else shape[-3:]
        if views and (count > 1 or len(shape) == 5):
            fixed["layout"] = "inputs" if count > 1 else "axis"
        elif views and channels and channels % views == 0:
            fixed["layout"], channels = "channels", channels // views
        elif views:
            fixed["layout"] = "batch"
        sides = {"channels": channels, "height": height, "width": width}
        return fixed | {name: side for name, side in sides.items() if side}


class OnnxLearner(NetworkLearner):
    def opened(self) -> Network:
        return OnnxNetwork(self.recipe.file(self.values["file"]), self.values)


def features(view: View, **values: Any) -> Features:
    return _network(view.recipe.file(values["file"]), tuple(values.items())).features(view)


@functools.lru_cache(maxsize=1)
def _network(content: bytes, values: tuple[tuple[str, Any], ...]) -> OnnxNetwork:
    return OnnxNetwork(content, dict(values))
