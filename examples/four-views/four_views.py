"""A small network that reads the four views of a study at once."""

import torch
from torch import nn


class FourViews(nn.Module):
    """Takes batch x 4 x 1 x height x width, as RCC, RMLO, LCC and LMLO with the chest wall left.

    Gives the logit of an abnormal study, and a heat map for each view.
    """

    def __init__(self, features: int = 8) -> None:
        super().__init__()
        layers: list[nn.Module] = []
        for given in (1, features, features):
            convolution = nn.Conv2d(given, features, 5, padding=2)
            layers += [convolution, nn.BatchNorm2d(features), nn.ReLU(), nn.MaxPool2d(2)]
        self.encoder = nn.Sequential(*layers, nn.Conv2d(features, 1, 1))
        self.head = nn.Linear(2, 1)
        nn.init.constant_(self.head.weight, 1.0)

    def forward(self, views: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        heat = self.encoder(views.flatten(0, 1)).unflatten(0, (-1, 4))
        # A lesion shows in both views of its breast, and makes that breast differ from the other.
        breasts = heat.flatten(2).amax(2).unflatten(1, (2, 2)).mean(2)
        worse, asymmetry = breasts.amax(1), (breasts[:, 0] - breasts[:, 1]).abs()
        return self.head(torch.stack([worse, asymmetry], 1)), heat
