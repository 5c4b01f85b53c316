"""The malignancy scorer: an ensemble whose members each leave a fifth of the patients out."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from mammoviewer.methods.networks.masses.augment import RandomBatch, loose_boxes, restyled
from mammoviewer.methods.networks.masses.cases import TARGETS, TrainingImage
from mammoviewer.methods.networks.masses.crops import ImageStack, float_tensor, standardised
from mammoviewer.methods.networks.masses.efficient import EfficientEncoder
from mammoviewer.methods.networks.masses.encoder import BLOCKS, Backbone, Encoder
from mammoviewer.methods.networks.masses.fitting import Schedule, device_of, fit, mixed_precision
from mammoviewer.progress import Progress, portion

_TYPICAL_HALF = 32.0
_CELLS = 10
_FOLDS = 5
_HELD_OUT_VIEWS = 2


class Member(nn.Module):
    """One network of the ensemble. Its logit is a weighted sum over places in the crop."""

    def __init__(self, encoder: Encoder | EfficientEncoder, pace: int) -> None:
        """`pace` multiplies its epochs, its encoder's learning rate and its share of the vote."""
        super().__init__()
        self.encoder, self.pace = encoder, pace
        self.crop_shape = (_CELLS * encoder.patch, _CELLS * encoder.patch)
        self.norm = nn.Sequential(nn.BatchNorm2d(encoder.channels, affine=False), nn.Dropout(0.2))
        self.head = nn.Linear(encoder.channels, 1 + TARGETS)
        self.size = nn.Linear(1, TARGETS)
        for weight in (*self.head.parameters(), *self.size.parameters()):
            nn.init.zeros_(weight)

    def forward(self, crops: Tensor, box_half: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Logits of malignancy and the side tasks; each place's share of the first; features."""
        tokens = self.norm(self.encoder(standardised(crops[:, :1], crops[:, 1:2])))
        tokens = tokens.permute(0, 2, 3, 1)
        outputs = self.head(tokens).float().flatten(1, 2) / 4
        attention = outputs[..., :1].softmax(dim=1)
        evidence = attention * outputs[..., 1:]
        size = (box_half / _TYPICAL_HALF).log().mean(dim=1, keepdim=True).clamp(-1, 1)
        logits = evidence.sum(dim=1) + self.size(4 * size)
        features = (attention * tokens.flatten(1, 2)).sum(dim=1)
        return logits, evidence[..., 0].view(tokens.shape[:3]), features


def new_members(backbone: Backbone) -> list[Member]:
    """Two kinds of network, which make different mistakes."""
    adapted = [Member(Encoder(backbone, BLOCKS, rank=8), pace=1) for _ in range(2)]
    return [*adapted, Member(EfficientEncoder(), pace=2)]


def crop_half(box_half: Tensor) -> Tensor:
    """Small masses get more of their surroundings than large ones."""
    longest = box_half.amax(dim=1, keepdim=True)
    return torch.maximum(1.35 * _TYPICAL_HALF * (longest / _TYPICAL_HALF) ** 0.7, longest)


class TrainingMasses:
    """Masses of known pathology, on the device."""

    def __init__(self, cases: Sequence[TrainingImage], device: torch.device) -> None:
        pairs = [(i, mass) for i, case in enumerate(cases) for mass in case.masses]
        self.stack = ImageStack([case.planes for case in cases], device)
        self.images = torch.as_tensor([i for i, _ in pairs], device=device)
        self.rims = float_tensor([mass.rim() for _, mass in pairs], device)
        self.targets = float_tensor([mass.targets() for _, mass in pairs], device)

    def draw(self, member: Member, chosen: Tensor, strength: float) -> tuple[Tensor, Tensor]:
        """Randomly boxed, turned and restyled crops, and the half sizes of their boxes."""
        random = RandomBatch(len(chosen), chosen.device)
        turns = random.turns(random.between(0, 2 * math.pi))
        centre, box_half = loose_boxes(random, self.rims[chosen], turns)
        half = crop_half(box_half) * random.factor(1.15**-strength, 1.15**strength, 2)
        crops = self.stack.cut(
            self.images[chosen], centre, turns * half[:, None], member.crop_shape
        )
        values = restyled(random, crops, strength)
        return torch.cat([values, crops[:, 1:2]], dim=1), box_half


def train_member(
    member: Member,
    masses: TrainingMasses,
    among: Tensor,
    schedule: Schedule,
    progress: Progress,
) -> None:
    """Train on malignancy, with margin, shape and assessment as side tasks where known."""
    random = RandomBatch(schedule.batch, among.device)

    def loss() -> Tensor:
        chosen = random.pick(among)
        crops, box_half = masses.draw(member, chosen, 1)
        with mixed_precision(among.device):
            logits, _, _ = member(crops, box_half)
        return malignancy_loss(logits, masses.targets[chosen])

    epochs, rate = schedule.epochs * member.pace, schedule.adapter_rate * member.pace
    fit(member, loss, len(among), replace(schedule, epochs=epochs, adapter_rate=rate), progress)


def malignancy_loss(logits: Tensor, targets: Tensor) -> Tensor:
    """Against rows of `MassMask.targets`."""
    errors = functional.binary_cross_entropy_with_logits(
        logits, targets.nan_to_num(), reduction="none"
    )
    errors = (errors * targets.isfinite()).mean(dim=0)
    return errors[0] + errors[1] + 2 * errors[2:].mean()


def train_members(
    members: Sequence[Member],
    cases: Sequence[TrainingImage],
    schedule: Schedule,
    progress: Progress,
) -> np.ndarray:
    """Train each member, and give each mass's logit from the one that left it out, or NaN."""
    device = device_of(members[0])
    masses = TrainingMasses(cases, device)
    _, patients = np.unique([c.patient for c in cases for _ in c.masses], return_inverse=True)
    folds = (torch.randperm(patients.max() + 1)[patients] % _FOLDS).to(device)
    held_out = torch.full((len(folds),), math.nan, device=device)
    for fold, member in enumerate(members):
        share = portion(progress, fold / len(members), (fold + 1) / len(members))
        train_member(member, masses, (folds != fold).nonzero()[:, 0], schedule, share)
        for chosen in (folds == fold).nonzero()[:, 0].split(schedule.batch):
            held_out[chosen] = held_out_logits(member, masses, chosen)
    return held_out.cpu().numpy()


@torch.no_grad()
def held_out_logits(member: Member, masses: TrainingMasses, chosen: Tensor) -> Tensor:
    crops = masses.draw(member, chosen.repeat(_HELD_OUT_VIEWS), 0)
    with mixed_precision(chosen.device):
        return member(*crops)[0][:, 0].view(_HELD_OUT_VIEWS, -1).mean(dim=0)
