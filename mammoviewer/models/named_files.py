"""The networks and weights that recipes name, each as one block of bytes that holds no code."""

import functools
import pickle
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from mammoviewer.domain.image import content_of
from mammoviewer.errors import UserError
from mammoviewer.models.own_modules import one_line

ONNX_EXTRA = "needs the onnx extra; run `pip install onnx onnxruntime`"
MOST_ONNX_BYTES = 2_000_000_000
"""Protocol buffers hold no more."""
_TORCH_SUFFIXES = (".pt", ".pth", ".ckpt", ".bin", ".tar")


def self_contained(path: Path) -> bytes:
    """ONNX comes with its external data inside, and torch's weights come as safetensors."""
    return _content(path, *digests_of(path))


@functools.lru_cache(maxsize=2)
def _content(path: Path, *digests: str) -> bytes:
    if path.suffix.lower() in _TORCH_SUFFIXES:
        return _weights(path)
    if external := _external_data(path):
        return _with_data(path, external)
    return path.read_bytes()


def digests_of(path: Path) -> list[str]:
    """Of the file and of its external data. They are read again only when they change."""
    return [content_of(each) for each in (path, *_external_data(path))]


def _external_data(path: Path) -> list[Path]:
    if path.suffix.lower() != ".onnx":
        return []
    _check_size(path, [])
    files = [path.parent / name for name in _locations(path, content_of(path))]
    for file in files:
        if not file.resolve().is_relative_to(path.parent.resolve()):
            raise UserError(f"{path}: its data {file} must lie in its own folder or below")
        if not file.is_file():
            raise UserError(f"{path}: its weights are in {file}, which does not exist")
    return files


@functools.lru_cache(maxsize=32)
def _locations(path: Path, digest: str) -> list[str]:
    if b"location" not in path.read_bytes():  # The key of external data, so it has none.
        return []
    entries = (e for tensor in _graph(path).graph.initializer for e in tensor.external_data)
    return sorted({entry.value for entry in entries if entry.key == "location"})


def _with_data(path: Path, external: list[Path]) -> bytes:
    _check_size(path, external)
    return _graph(path, load_external_data=True).SerializeToString()


def _check_size(path: Path, external: list[Path]) -> None:
    if sum(file.stat().st_size for file in (path, *external)) > MOST_ONNX_BYTES:
        raise UserError(f"{path}: passes the limit of {MOST_ONNX_BYTES // 10**9} GB for ONNX")


def _graph(path: Path, load_external_data: bool = False) -> Any:
    try:
        import onnx
    except ImportError as error:
        raise UserError(f"{path}: {ONNX_EXTRA}") from error
    try:
        return onnx.load(path, "protobuf", load_external_data)
    except Exception as error:  # Those of protobuf and of ONNX share no narrower base.
        raise UserError(
            f"{path}: is not a network that ONNX can load: {one_line(error)}"
        ) from error


def _weights(path: Path) -> bytes:
    """A state dict, also one within a checkpoint."""
    import torch
    from safetensors.torch import save

    advice = "save the weights alone, with torch.save(module.state_dict(), FILE)"
    try:
        state = torch.load(path, "cpu", weights_only=True)
    except pickle.UnpicklingError as error:
        raise UserError(f"{path}: holds more than tensors, and may run code; {advice}") from error
    except Exception as error:  # A damaged pickle can raise nearly anything.
        raise UserError(f"{path}: is not a file of weights; {advice}") from error
    for key in ("state_dict", "model_state_dict", "model"):
        if isinstance(state, Mapping) and isinstance(state.get(key), Mapping):
            state = state[key]
    if not isinstance(state, Mapping) or not all(map(torch.is_tensor, state.values())):
        raise UserError(f"{path}: is not a state dict; {advice}")
    return save({str(name): tensor.contiguous().clone() for name, tensor in state.items()})
