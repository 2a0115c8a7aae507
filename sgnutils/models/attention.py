"""Attention over image columns, its memory of directions, and its search for a landmark."""

import math

import torch
from torch import Tensor, nn

from sgnutils.models.odometer import decode_pose
from sgnutils.task.grammar import VOCABULARY
from sgnutils.task.room import focal_length

SECTORS = 24
_SECTOR = 2 * math.pi / SECTORS


def image_columns(maps: Tensor) -> Tensor:
    """Maps [N, channels, rows, W] -> each column's strongest answers [N, W, channels]."""
    places = maps.permute(0, 2, 3, 1)
    return places.squeeze(1) if places.shape[1] == 1 else places.amax(dim=1)  # amax is slow


class Spotlight(nn.Module):
    """Scores each image column with the same weights, and takes a soft maximum.

    That is a superlative's own structure: rate every candidate alike, then pick the best.
    """

    def __init__(self, channels: int, columns: int, context_size: int, film: bool = False) -> None:
        super().__init__()
        self.mix = nn.Linear(channels, channels)
        self.context = nn.Linear(context_size, channels)
        self.place = nn.Parameter(
            torch.linspace(-1, 1, columns)[:, None] * torch.randn(channels) * 0.3
        )
        # A score, and three numbers that say what else is there, such as something in the way.
        self.rate = nn.Linear(channels, 4)
        # Checkpoints hold this name.
        self._scale = nn.Linear(context_size, channels) if film else None
        self.output_size = channels + 4 * columns + 1

    def forward(
        self, columns: Tensor, context: Tensor, added: Tensor | None = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        """columns [N, W, C] -> a summary [N, output_size], new columns, and scores [N, W + 1].

        The last score is fixed at zero, and wins when nothing in view fits.
        `added` [N, W] goes on top of the others.
        """
        columns = self.mix(columns) + self.place
        if self._scale:  # a change of sign turns "largest" into "smallest"
            columns = columns * (1 + self._scale(context)[:, None])
        columns = columns.add_(self.context(context)[:, None]).relu_()
        score, glance = self.rate(columns).split([1, 3], dim=2)
        scores = 4 * score.squeeze(2)
        scores = nn.functional.pad(scores if added is None else scores + added, (0, 1))
        weights = scores.softmax(dim=1)
        picked = (weights[:, None, :-1] @ columns).squeeze(1)
        return torch.cat([picked, 4 * weights, glance.flatten(1)], dim=1), columns, scores


def column_angles(columns: int, height: int, width: int) -> Tensor:
    """Radians to the left of straight ahead, for the middle of each column of a feature map."""
    left = (0.5 - (torch.arange(columns) + 0.5) / columns) * width
    return torch.atan(left / focal_length(height))


class Panorama(nn.Module):
    """The column attention's latest score for each direction, laid out from the first heading.

    An object that has left the view then still competes with those in it, so "the tallest so far"
    is one softmax. A direction that the agent has not yet faced scores 0. It has no weights.
    """

    _not_its_sector: Tensor

    def __init__(self, columns: int, height: int, width: int) -> None:
        super().__init__()
        sector = (column_angles(columns, height, width) / _SECTOR).round().long()
        self._rightmost, self._in_view = int(sector.min()), int(sector.max() - sector.min()) + 1
        belongs = sector - self._rightmost == torch.arange(self._in_view)[:, None]
        self.register_buffer("_not_its_sector", -1e4 * ~belongs, persistent=False)
        self.output_size = 2 * SECTORS + 1 - self._in_view

    def _around(self, odometry: Tensor) -> Tensor:
        """[..., SECTORS]: the memory's sectors, leftwards from the right edge of the view."""
        facing = (decode_pose(odometry)[1].angle() / _SECTOR).round().long()
        return (facing[..., None] + self._rightmost + torch.arange(SECTORS).to(facing)) % SECTORS

    def behind(self, memory: Tensor, odometry: Tensor) -> Tensor:
        """The scores of the sectors that are out of view."""
        return memory.gather(-1, self._around(odometry)[..., self._in_view :])

    def forward(
        self, scores: Tensor, odometry: Tensor, keep: Tensor, memory: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Scores [B, T, columns] -> a summary [B, T, output_size], and the last memory.

        The summary says how likely the target is to lie in each sector, or in none of them, and
        which sectors the agent has not yet faced.
        """
        in_view = (scores[:, :, None] + self._not_its_sector).logsumexp(dim=3)
        around, memories = self._around(odometry), []
        steps = (part.unbind(1) for part in (in_view, around[..., : self._in_view], keep))
        for now, sectors, carry_on in zip(*steps, strict=True):
            memories.append(memory := (memory * carry_on).scatter(1, sectors, now))
        known = torch.stack(memories, dim=1).gather(2, around)
        chances = nn.functional.pad(known, (0, 1)).softmax(dim=2)
        return torch.cat([4 * chances, known[..., self._in_view :] == 0], dim=2), memory


_THE = VOCABULARY.index("the")
_OPENING = 2  # words: "go to"
_GAIN = 8.0  # the distances are fractions, and the scores that they must sway are logits


def split_landmark(tokens: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """The sentences up to any second "the", which rows have one, and those rows' landmarks."""
    later = (tokens == _THE).cumsum(dim=1) > 1
    rows = later[:, -1].nonzero().squeeze(1)
    place = torch.arange(tokens.shape[1], device=tokens.device)
    skipped = (~later[rows]).sum(dim=1, keepdim=True) - _OPENING
    padded = nn.functional.pad(tokens[rows], (0, len(place)))
    return tokens * ~later, rows, padded.gather(1, place + skipped * (place >= _OPENING))


class Landmark(nn.Module):
    """What the landmark of "the box closest to the red cone" adds to each column's score.

    A first pass looks for the landmark, as if the sentence were "go to the red cone". The second
    looks for the box, and knows how far each column's object stands from the one that was found.
    This is a small neural module network (Andreas et al., 2016).
    """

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
