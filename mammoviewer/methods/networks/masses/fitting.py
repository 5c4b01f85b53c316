"""The training loop that the mass networks share."""

import math
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from mammoviewer.errors import UserError
from mammoviewer.progress import Progress


@dataclass(frozen=True)
class Schedule:
    """The length, batch size and learning rates of one training."""

    epochs: float
    batch: int
    rate: float
    adapter_rate: float
    fine_tuning: bool = False


def fit(
    network: nn.Module,
    loss: Callable[[], Tensor],
    examples: int,
    schedule: Schedule,
    progress: Progress,
) -> None:
    """AdamW with a warm-up and a cosine decay. `loss` draws its own random batch."""
    weights = list(network.parameters())
    adapters = [w for name, w in network.named_parameters() if name.startswith("encoder.")]
    others = [w for name, w in network.named_parameters() if not name.startswith("encoder.")]
    groups = [
        {"params": adapters, "peak": schedule.adapter_rate, "weight_decay": 0.05},
        {"params": [w for w in others if w.ndim > 1], "peak": schedule.rate, "weight_decay": 0.05},
        {"params": [w for w in others if w.ndim <= 1], "peak": schedule.rate, "weight_decay": 0.0},
    ]
    optimiser = torch.optim.AdamW(groups, betas=(0.9, 0.98), fused=weights[0].is_cuda)
    network.train()
    if schedule.fine_tuning:
        # A few images would spoil the statistics that many gave.
        for module in network.modules():
            if isinstance(module, nn.BatchNorm2d):
                module.eval()
    steps = max(1, round(schedule.epochs * examples / schedule.batch))
    for step in range(steps):
        progress(step / steps, f"Training, step {step + 1} of {steps}")
        share = min(1, (step + 1) / (0.06 * steps)) * (1 + math.cos(math.pi * step / steps)) / 2
        for group in optimiser.param_groups:
            group["lr"] = group["peak"] * share
        optimiser.zero_grad()
        loss().backward()
        nn.utils.clip_grad_norm_(weights, 1.0)
        optimiser.step()
    network.eval()
    if not all(weight.isfinite().all() for weight in weights):
        raise UserError("training diverged; try a lower learning rate")


def mixed_precision(device: torch.device) -> AbstractContextManager[object]:
    """bfloat16 for training where the hardware has it; full precision elsewhere."""
    if device.type == "cuda":
        has_it = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        # Older releases of torch cannot say.
        abilities: dict[str, bool] = getattr(torch.cpu, "get_capabilities", dict)()
        has_it = device.type == "cpu" and abilities.get("avx512_bf16", False)
    return torch.autocast(device.type, torch.bfloat16) if has_it else nullcontext()


def device_of(network: nn.Module) -> torch.device:
    return next(network.parameters()).device
