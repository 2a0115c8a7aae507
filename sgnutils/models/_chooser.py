"""Four networks of equal size that read one word and one image, and choose one of four places."""

import torch
from torch import Tensor, nn

from sgnutils.models.encoders import ImageEncoder
from sgnutils.models.fusion import FiLM, GatedAttention, Spotlight
from sgnutils.models.resnet import ResNetEncoder
from sgnutils.models.settings import ModelSettings

NETWORKS = ("gate", "FiLM", "column attention", "self-attention")
_CHANNELS, _PLACES, _WEIGHTS = 32, 4, 50_000
_VISION = ModelSettings(channels=(16, _CHANNELS, _CHANNELS), crop_top=1 / 3)


class Chooser(nn.Module):
    def __init__(self, network: str, height: int, width: int, pretrained: bool = False) -> None:
        super().__init__()
        self.vision = (ResNetEncoder if pretrained else ImageEncoder)(_VISION, height, width)
        if isinstance(self.vision, ResNetEncoder):
            self.vision.load_imagenet()
        self.words = nn.Embedding(2, _CHANNELS)
        self.fusion = (FiLM if network == "FiLM" else GatedAttention)(_CHANNELS, _CHANNELS)
        columns = width // (8 if pretrained else _VISION.strides[0])
        features = columns * _CHANNELS
        self.spotlight, self.transformer = None, None
        if network == "column attention":
            self.spotlight = Spotlight(_CHANNELS, columns, _CHANNELS)
            features = self.spotlight.output_size
        if network == "self-attention":
            self.place = nn.Parameter(0.1 * torch.randn(columns, _CHANNELS))
            self.transformer = nn.TransformerEncoderLayer(
                _CHANNELS, 2, 2 * _CHANNELS, dropout=0, batch_first=True, norm_first=True
            )
        # The dense layer takes the weights that are left. Each unit has a bias and a norm's two.
        left = _WEIGHTS - sum(
            weights.numel() for weights in self.parameters() if weights.requires_grad
        )
        dense = round(left / (features + 3 + _PLACES))
        self.head = nn.Sequential(
            nn.Linear(features, dense), nn.LayerNorm(dense), nn.ReLU(), nn.Linear(dense, _PLACES)
        )

    def forward(self, images: Tensor, words: Tensor) -> Tensor:
        """uint8 images [N, height, width, 3] and words [N], each 0 or 1 -> logits [N, 4]."""
        word = self.words(words)
        features = self.fusion(self.vision(images, word), word).squeeze(2).transpose(1, 2)
        if self.spotlight:
            features = self.spotlight(features, word)[0]
        if self.transformer:
            features = self.transformer(features + self.place)
        return self.head(features.flatten(1))
