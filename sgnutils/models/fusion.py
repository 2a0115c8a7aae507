"""Where the sentence meets the image."""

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


def _columns(maps: Tensor) -> Tensor:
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
