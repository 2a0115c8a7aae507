"""Several extra losses as one."""

from typing import Any

import numpy as np

from sgnutils.rl.protocols import ExtraLoss, Tensors
from sgnutils.rl.rollout import Rollout


class Losses(ExtraLoss):
    """Each is stored under its name. If two terms share a name, the later one gets "extra_"."""

    def __init__(self, losses: dict[str, ExtraLoss]) -> None:
        super().__init__()
        self._losses = list(losses.values())
        for name, loss in losses.items():
            self.add_module(name, loss)

    def start(self, steps: int) -> None:
        for loss in self._losses:
            loss.start(steps)

    def notes(self) -> dict[str, np.ndarray]:
        return {name: note for loss in self._losses for name, note in loss.notes().items()}

    def see(self, rollout: Rollout, progress: float) -> dict[str, float]:
        weights: dict[str, float] = {}
        for loss in self._losses:
            weights |= loss.see(rollout, progress) or {}
        return weights

    def forward(self, outputs: Any, batch: Tensors) -> Tensors:
        terms: Tensors = {}
        for loss in self._losses:
            for name, term in loss(outputs, batch).items():
                terms[f"extra_{name}" if name in terms else name] = term
        return terms
