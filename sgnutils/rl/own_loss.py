"""A user's extra loss, whether it is a function or a class, with its answers checked."""

from collections.abc import Callable
from typing import Any

import numpy as np
from torch import Tensor

from sgnutils import parts
from sgnutils.rl.protocols import ExtraLoss, Tensors
from sgnutils.rl.rollout import Rollout

_EXPECTED = (
    "an extra loss is called as loss(outputs, batch), and returns one number with a gradient, or a "
    "dictionary of them; a class is first built as Loss(model, envs, settings)"
)
_TAKEN = ("policy_loss", "value_loss", "entropy", "kl", "clip_fraction", "explained_variance")
_TAKEN += ("steps", "episodes", "seconds", "cpu_seconds")  # type: ignore[assignment]


class OwnLoss(ExtraLoss):
    def __init__(self, loss: Callable[..., Any], model: Any, envs: Any, settings: Any) -> None:
        super().__init__()
        self._name, source = parts.name_of(loss), getattr(loss, "func", loss)
        with parts.expecting(_EXPECTED):
            self.loss = loss(model, envs, settings) if isinstance(source, type) else loss
        # In a tuple, so that its weights are not stored twice.
        self._told = (self.loss if isinstance(self.loss, ExtraLoss) else ExtraLoss(),)
        if self._told[0] is not self.loss and {"start", "notes", "see"} & set(dir(self.loss)):
            raise ValueError(f"{self._name} has start, notes or see, so it must be an rl.ExtraLoss")

    def start(self, steps: int) -> None:
        self._told[0].start(steps)

    def notes(self) -> dict[str, np.ndarray]:
        return self._told[0].notes()

    def see(self, rollout: Rollout, progress: float) -> dict[str, float]:
        return self._told[0].see(rollout, progress)

    def forward(self, outputs: Any, batch: Tensors) -> Tensors:
        with parts.expecting(f"{_EXPECTED}. The batch has {', '.join(batch)}"):
            terms = self.loss(outputs, batch)
            terms = terms if isinstance(terms, dict) else {self._name: terms}
            for name, term in terms.items():
                if not isinstance(term, Tensor) or term.ndim:
                    raise TypeError(f"{name} gave {getattr(term, 'shape', type(term).__name__)}")
                if term and not term.requires_grad:
                    raise TypeError(f"{name} has no gradient, so it would change nothing")
        taken = (*_TAKEN, *(n for n in terms if n.startswith(("validation", "train_"))))
        return {f"extra_{name}" if name in taken else name: term for name, term in terms.items()}
