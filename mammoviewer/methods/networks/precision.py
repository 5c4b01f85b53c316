"""Full float32 precision on a GPU, so that its results match the CPU's."""

from contextlib import AbstractContextManager

import torch


def full_precision() -> AbstractContextManager[None]:
    """Turn off cuDNN's 10-bit TF32 convolutions, which would shift a model's features."""
    return torch.backends.cudnn.flags(enabled=True, allow_tf32=False, deterministic=True)
