"""Memories with one interface: cell(input [B, D], memory [B, M]) -> the next memory."""

import torch
from torch import Tensor, nn

from sgnutils import parts
from sgnutils.models.settings import ModelSettings


class LSTMMemory(nn.LSTMCell):
    """Carries its output and then its cell state, side by side in one tensor."""

    @property
    def width(self) -> int:
        return 2 * self.hidden_size

    def forward(self, now: Tensor, memory: Tensor) -> Tensor:  # type: ignore[override]
        output, cell = memory.chunk(2, dim=1)
        return torch.cat(super().forward(now, (output, cell)), dim=1)


class NoMemory(nn.GRUCell):
    """A GRU that starts afresh at every step, so that the network loses its past and no depth."""

    def forward(self, now: Tensor, memory: Tensor) -> Tensor:  # type: ignore[override]
        return super().forward(now)


MEMORIES = {"gru": nn.GRUCell, "lstm": LSTMMemory, "none": NoMemory}


def make_memory(settings: ModelSettings) -> tuple[nn.Module, int]:
    """The cell, and the width of what it carries. The heads read the first memory_size of that."""
    make = parts.find("memory", settings.memory, MEMORIES)
    with parts.expecting(
        "a memory is built as Memory(input_size, memory_size), and maps (input [B, input_size], "
        "memory [B, width]) to the next memory. Its width is memory_size, unless it has a `width`"
    ):
        cell = make(settings.dense_size, settings.memory_size).eval()
        width = getattr(cell, "width", settings.memory_size)
        shape = cell(torch.zeros(2, settings.dense_size), torch.zeros(2, width)).shape
        if shape != (2, width) or width < settings.memory_size:
            raise TypeError(f"for a memory of [2, {width}] it returned {list(shape)}")
    return cell, width
