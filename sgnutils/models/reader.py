"""Which object is meant? Every word is a filter and a scale, and none is told apart by hand."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from sgnutils.models.detector import COLUMN, GLIMPSE, Patches

WHERE = 7  # numbers that come with a glimpse: see Tracker.look
READINGS = ("fit", "score", "reach")


class RowPairs(nn.Conv2d):
    """A convolution that spans two whole rows. It runs far faster as a matrix product."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__(inputs, outputs, (2, GLIMPSE[1] // COLUMN))

    def forward(self, maps: Tensor) -> Tensor:
        rows = maps.permute(0, 2, 3, 1).flatten(2)
        pairs = torch.cat([rows[:, :-1], rows[:, 1:]], dim=2)
        weight = self.weight.permute(0, 2, 3, 1).flatten(1)
        return F.linear(pairs, weight, self.bias).transpose(1, 2)


class Reader(nn.Module):
    """Glimpses [N, 32, 16, 3], where they were [N, WHERE] and sentences [N, words] -> [N, 2, 3].

    The first row has three readings: the log-probability that the object fits every word; the sum
    of its scores on the words' scales; and how near the agent can come without touching it.
    The second row says how far each reading can be trusted, as a weight among other glimpses.
    """

    def __init__(self, words: int) -> None:
        super().__init__()
        self.see = nn.Sequential(
            Patches(24),
            RowPairs(24, 48),
            nn.Flatten(),
            nn.ReLU(inplace=True),
            nn.Linear(48 * (GLIMPSE[0] // COLUMN - 1), 96),
            nn.LayerNorm(96),
            nn.ReLU(),
        ).to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.mix = nn.Sequential(nn.Linear(96 + WHERE, 64), nn.ReLU())
        self.filter_head, self.scale_head = nn.Linear(96, words), nn.Linear(64 + WHERE, words)
        self.reach_head, self.trust_head = nn.Linear(64, 1), nn.Linear(64, len(READINGS))
        with torch.no_grad():  # at first, all things fit all words, and none scores more
            self.filter_head.weight *= 0.3
            self.filter_head.bias.fill_(1.0)
            self.scale_head.weight *= 0.1

    def by_word(self, glimpses: Tensor, where: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Each word's filter and scale [N, vocabulary], and the features behind the scales."""
        looks = self.see(glimpses)
        placed = self.mix(torch.cat([looks, where], dim=1))
        scales = 4 * self.scale_head(torch.cat([placed, 4 * where], dim=1))
        return F.logsigmoid(2 * self.filter_head(looks)), scales, placed

    def forward(self, glimpses: Tensor, where: Tensor, tokens: Tensor) -> Tensor:
        filters, scales, placed = self.by_word(glimpses, where)
        fit, score = (
            (each.gather(1, tokens) * (tokens != 0)).sum(dim=1) for each in (filters, scales)
        )
        readings = torch.stack([fit, score, 0.9 + 0.3 * self.reach_head(placed)[:, 0]], dim=1)
        return torch.stack([readings, (2 * self.trust_head(placed).clamp(-3, 3)).exp()], dim=1)


def best_that_fits(fits: Tensor, score: Tensor) -> Tensor:
    """The probability that an object fits, and that no other which fits beats it.

    Both are [rooms, objects]. `fits` is a probability, and 0 for an empty place in the list.
    """
    beats = torch.sigmoid(score[:, None, :] - score[:, :, None])  # [room, this one, the other]
    others = 1 - torch.eye(fits.shape[1], device=fits.device)
    return fits * (1 - 0.999 * fits[:, None, :] * beats * others).prod(dim=2)


def one_score(fits: Tensor, score: Tensor) -> Tensor:
    """For an ablation: fit and score add up, and a softmax picks an object, or none."""
    logits = ((fits + 1e-20).log() + score).masked_fill(fits == 0, -1e4)
    return F.pad(logits, (0, 1)).softmax(dim=1)[:, :-1]
