"""A plain convolutional classifier for the toy data sets."""

import torch
from torch import Tensor, nn

from sgnutils.models.encoders import coordinates
from sgnutils.task.toys import ITEMS


def with_coordinates(maps: Tensor) -> Tensor:
    grid = coordinates(maps).permute(1, 2, 0).expand(len(maps), -1, -1, -1)
    return torch.cat([maps.permute(0, 2, 3, 1), grid], dim=3).permute(0, 3, 1, 2)


class ToyCNN(nn.Module):
    """uint8 images [N, side, side, depth] -> a score for each of the four places [N, 4]."""

    def __init__(self, side: int, depth: int, coordconv: bool = False) -> None:
        super().__init__()
        self.coordconv = coordconv
        depth += 2 * coordconv
        layers: list[nn.Module] = []
        if side > 100:  # a large image is first cut into patches of 4 x 4
            layers += [nn.Conv2d(depth, 16, 4, stride=4), nn.ReLU()]
            side, depth = side // 4, 16
        for channels in (16, 32, 32):
            layers += [nn.Conv2d(depth, channels, 3, stride=2, padding=1), nn.ReLU()]
            side, depth = (side + 1) // 2, channels
        layers += [nn.Flatten(), nn.Linear(depth * side**2, 64), nn.ReLU(), nn.Linear(64, ITEMS)]
        self.layers = nn.Sequential(*layers)
        for layer in layers[:-1]:
            if isinstance(layer, nn.Conv2d | nn.Linear):
                nn.init.kaiming_normal_(layer.weight, nonlinearity="relu")

    def forward(self, images: Tensor) -> Tensor:
        maps = images.float().div_(255).permute(0, 3, 1, 2)
        return self.layers(with_coordinates(maps) if self.coordconv else maps)
