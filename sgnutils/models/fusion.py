"""Where the sentence meets the image: the paper's gate, and two other ways."""

import torch
from torch import Tensor, nn

from sgnutils.models.film import FiLM
from sgnutils.models.paper import GatedAttention


class Concatenation(nn.Module):
    """The sentence's numbers become further maps, each the same all over."""

    def __init__(self, sentence_size: int, channels: int) -> None:
        super().__init__()

    def forward(self, maps: Tensor, sentence: Tensor) -> Tensor:
        return torch.cat([maps, sentence[:, :, None, None].expand(-1, -1, *maps.shape[2:])], dim=1)


FUSIONS = {"gate": GatedAttention, "concat": Concatenation, "film": FiLM}
