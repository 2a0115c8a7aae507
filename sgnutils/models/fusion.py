"""Where the sentence meets the image: the paper's gate, and two other ways."""

import torch
from torch import Tensor, nn


class GatedAttention(nn.Module):
    """The sentence sets one gate, between 0 and 1, for each feature map."""

    def __init__(self, sentence_size: int, channels: int) -> None:
        super().__init__()
        self.linear = nn.Linear(sentence_size, channels)

    def gates(self, sentence: Tensor) -> Tensor:
        return torch.sigmoid(self.linear(sentence))

    def forward(self, maps: Tensor, sentence: Tensor) -> Tensor:
        return maps * self.gates(sentence)[:, :, None, None]


class Concatenation(nn.Module):
    """The sentence's numbers become further maps, each the same all over."""

    def __init__(self, sentence_size: int, channels: int) -> None:
        super().__init__()

    def forward(self, maps: Tensor, sentence: Tensor) -> Tensor:
        return torch.cat([maps, sentence[:, :, None, None].expand(-1, -1, *maps.shape[2:])], dim=1)


class FiLM(nn.Linear):
    """The sentence scales and shifts each feature map, by any amount (Perez et al., 2018)."""

    def __init__(self, sentence_size: int, channels: int) -> None:
        super().__init__(sentence_size, 2 * channels)

    def forward(self, maps: Tensor, sentence: Tensor) -> Tensor:  # type: ignore[override]
        scale, shift = super().forward(sentence)[:, :, None, None].chunk(2, dim=1)
        return (maps * (1 + scale)).add_(shift).relu_()


FUSIONS = {"gate": GatedAttention, "concat": Concatenation, "film": FiLM}
