"""Memories with one interface: cell(input [B, D], memory [B, M]) -> the next memory."""

import torch
from torch import Tensor, nn


class LSTMMemory(nn.LSTMCell):
    """Carries its output and then its cell state, side by side in one tensor."""

    def forward(self, now: Tensor, memory: Tensor) -> Tensor:  # type: ignore[override]
        output, cell = memory.chunk(2, dim=1)
        return torch.cat(super().forward(now, (output, cell)), dim=1)


class NoMemory(nn.GRUCell):
    """A GRU that starts afresh at every step, so that the network loses its past and no depth."""

    def forward(self, now: Tensor, memory: Tensor) -> Tensor:  # type: ignore[override]
        return super().forward(now)


MEMORIES = {"gru": nn.GRUCell, "lstm": LSTMMemory, "none": NoMemory}
