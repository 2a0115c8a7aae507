"""A memory for column attention: the latest score of each direction around the agent.

An object that has left the view then still competes with those in it, so "the tallest so far" is
one softmax. A direction that the agent has not yet faced scores 0.
"""

import math

import torch
from torch import Tensor, nn

from sgnutils.models.odometer import _pose
from sgnutils.task.room import focal_length

SECTORS = 24
_SECTOR = 2 * math.pi / SECTORS


def column_angles(columns: int, height: int, width: int) -> Tensor:
    """Radians to the left of straight ahead, for the middle of each column of a feature map."""
    left = (0.5 - (torch.arange(columns) + 0.5) / columns) * width
    return torch.atan(left / focal_length(height))


class Panorama(nn.Module):
    """It has no weights. Its memory [agents, SECTORS] is laid out from the first heading."""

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
        facing = (_pose(odometry)[1].angle() / _SECTOR).round().long()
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
