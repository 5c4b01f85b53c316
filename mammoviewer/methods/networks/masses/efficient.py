"""EfficientNet-B0 (Tan and Le, 2019) as an encoder that is trained whole."""

from collections.abc import Mapping

import torch
from torch import Tensor, nn
from torch.nn import functional


class EfficientEncoder(nn.Module):
    """Gives the last three stages as one feature map, a cell for each 16 pixels."""

    channels = 256
    patch = 16

    def __init__(self) -> None:
        import timm  # It takes seconds to import, and only the scorer needs it.

        super().__init__()
        self.stages = timm.create_model(
            "efficientnet_b0", features_only=True, out_indices=(2, 3, 4), drop_path_rate=0.1
        )
        self.mix = nn.Sequential(
            nn.Conv2d(40 + 112 + 320, self.channels, 1, bias=False),
            nn.BatchNorm2d(self.channels),
            nn.SiLU(),
        )

    def start_from(self, pretrained: Mapping[str, Tensor]) -> None:
        """Take timm's `efficientnet_b0.ra_in1k` weights."""
        self.stages.load_state_dict({name: pretrained[name] for name in self.stages.state_dict()})

    def forward(self, images: Tensor) -> Tensor:
        colour = images.expand(-1, 3, -1, -1).contiguous(memory_format=torch.channels_last)
        # On a CPU, depthwise convolutions are slower in bfloat16.
        with torch.autocast("cpu", enabled=False):
            fine, middle, coarse = self.stages(colour)
        coarse = functional.interpolate(coarse, middle.shape[2:], mode="bilinear")
        return self.mix(torch.cat([functional.avg_pool2d(fine, 2), middle, coarse], dim=1))
