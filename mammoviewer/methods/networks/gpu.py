"""How networks run on a GPU, and a test that one works."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

import torch
from torch.nn import functional


@contextmanager
def full_precision() -> Iterator[None]:
    """Turn off 10-bit TF32 arithmetic, which would shift a model's scores.

    cuDNN's convolutions use it by default, and matrix products if the user's script asks.
    """
    products = torch.backends.cuda.matmul
    usual = products.fp32_precision
    with torch.backends.cudnn.flags(enabled=True, allow_tf32=False, deterministic=True):
        products.fp32_precision = "ieee"
        try:
            yield
        finally:
            products.fp32_precision = usual


def without_cudnn(device: torch.device) -> AbstractContextManager[None]:
    """For inputs whose size changes with each image: cuDNN plans longer than the work takes."""
    if device.type != "cuda":
        return nullcontext()
    return torch.backends.cudnn.flags(enabled=False, allow_tf32=False)


def probe(device: str) -> None:
    """Run a small convolution and a matrix product there. Raises RuntimeError if that fails."""
    values = torch.linspace(-1, 1, 4 * 4 * 8 * 8).view(4, 4, 8, 8)

    def computed(values: torch.Tensor) -> torch.Tensor:
        maps = functional.conv2d(values.sin(), values[..., :3, :3]).relu().flatten(1)
        return (maps @ maps.T).cpu()

    with full_precision():
        if not torch.allclose(computed(values.to(device)), computed(values), rtol=1e-3):
            raise RuntimeError("its results differ from the CPU's")
