"""Keeps a GPU's results level with the CPU's."""

from contextlib import AbstractContextManager

import torch


def full_precision() -> AbstractContextManager[None]:
    """cuDNN convolves in 10-bit TF32 by default, which would shift a model's features."""
    return torch.backends.cudnn.flags(enabled=True, allow_tf32=False, deterministic=True)
