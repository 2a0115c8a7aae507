"""Attention in two passes, for "the box closest to the red cone".

The first pass looks for the landmark, as if the sentence were "go to the red cone". The second
looks for the box, and knows how far each column's object stands from the one that was found.
This is a small neural module network (Andreas et al., 2016).
"""

import torch
from torch import Tensor, nn

from sgnutils.models._panorama import column_angles
from sgnutils.task.grammar import VOCABULARY

_THE = VOCABULARY.index("the")
_OPENING = 2  # words: "go to"
_GAIN = 8.0  # the distances are fractions, and the scores that they must sway are logits


def split(tokens: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """The sentences up to any second "the", which rows have one, and those rows' landmarks."""
    later = (tokens == _THE).cumsum(dim=1) > 1
    rows = later[:, -1].nonzero().squeeze(1)
    place = torch.arange(tokens.shape[1], device=tokens.device)
    skipped = (~later[rows]).sum(dim=1, keepdim=True) - _OPENING
    padded = nn.functional.pad(tokens[rows], (0, len(place)))
    return tokens * ~later, rows, padded.gather(1, place + skipped * (place >= _OPENING))


class Landmark(nn.Module):
    """What the landmark adds to the score of each image column."""

    _rays: Tensor

    def __init__(self, channels: int, columns: int, sentence_size: int, image: tuple[int, int]):
        super().__init__()
        slopes = column_angles(columns, *image).tan()
        rays = torch.stack([torch.ones(columns), slopes], dim=1)
        self.register_buffer("_rays", rays, persistent=False)
        self.depth = nn.Linear(channels, 1)  # no label teaches it, so its unit is its own
        self.relation = nn.Linear(sentence_size, 2)

    def forward(self, columns: Tensor, found: Tensor, sentence: Tensor) -> Tensor:
        """columns [N, W, C], and the first pass's attention [N, W] -> scores [N, W]."""
        places = (1 + self.depth(columns) / _GAIN) * self._rays
        apart = (places[:, :, None] - places[:, None]).square().sum(dim=3).add(1e-4).sqrt()
        # The second fact is 1 on the landmark itself, which is no candidate.
        facts = torch.stack([apart, (-apart * _GAIN).exp()], dim=3)
        facts = torch.einsum("nijf,nj->nif", facts, found)
        facts = facts - facts.mean(dim=1, keepdim=True)
        return _GAIN * (facts * self.relation(sentence)[:, None]).sum(dim=2)
