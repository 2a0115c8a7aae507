"""An image encoder that starts with an ImageNet ResNet-18."""

import torch
from torch import Tensor, nn

from sgnutils.models.pretrained import RESNET, needing, resnet_weights
from sgnutils.models.settings import ModelSettings

_IMAGENET_MEAN, _IMAGENET_SPREAD = (123.675, 116.28, 103.53), (58.395, 57.12, 57.375)
# The later stages would leave an 80 x 60 view only 3 x 2 places, too few to steer by.
_STAGES = ("conv1", "bn1", "relu", "maxpool", "layer1", "layer2")


class ResNetEncoder(nn.Module):
    """The frozen first half of the ResNet, then two learned convolutions like the built-in's."""

    def __init__(self, settings: ModelSettings, height: int, width: int) -> None:
        super().__init__()
        with needing(RESNET):
            from torchvision.models import resnet18
        whole = resnet18()
        self.frozen = nn.Sequential()
        for stage in _STAGES:
            self.frozen.add_module(stage, whole.get_submodule(stage).requires_grad_(False))
        _, depth, rows, _ = self.frozen.eval()(torch.zeros(1, 3, height, width)).shape
        _, second, third = settings.channels
        self.learned = nn.Sequential(
            nn.Conv2d(depth, second, (rows, 1)),
            nn.ReLU(),
            nn.Conv2d(second, third, (1, 3), padding=(0, 1)),
            nn.ReLU(),
        )

    def load_imagenet(self) -> None:
        weights = resnet_weights()
        self.frozen.load_state_dict({name: weights[name] for name in self.frozen.state_dict()})

    def forward(self, images: Tensor, sentence: Tensor) -> Tensor:
        pixels = images.float()
        pixels = (pixels - pixels.new_tensor(_IMAGENET_MEAN)) / pixels.new_tensor(_IMAGENET_SPREAD)
        return self.learned(self.frozen(pixels.permute(0, 3, 1, 2)))
