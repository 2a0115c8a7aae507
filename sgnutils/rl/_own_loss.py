"""A user's extra loss, whether it is a function or a class, with its answers checked."""

from collections.abc import Callable
from typing import Any

from torch import Tensor, nn

from sgnutils import parts
from sgnutils.rl.protocols import ExtraLoss, Tensors

_EXPECTED = (
    "an extra loss is called as loss(outputs, batch), and returns one number with a gradient, or a "
    "dictionary of them; a class is first built as Loss(model, envs, settings)"
)
_TAKEN = ("policy_loss", "value_loss", "entropy", "kl", "clip_fraction", "explained_variance")
_TAKEN += ("steps", "episodes", "seconds", "cpu_seconds")  # type: ignore[assignment]


class OwnLoss(ExtraLoss):
    def __init__(self, loss: Callable[..., Any], model: Any, envs: Any, settings: Any) -> None:
        super().__init__()
        self._name, source = parts._name(loss), getattr(loss, "func", loss)
        with parts._expecting(_EXPECTED):
            self.loss = loss(model, envs, settings) if isinstance(source, type) else loss
        if isinstance(self.loss, nn.Module):
            for hook in ("start", "notes", "see"):
                setattr(self, hook, getattr(self.loss, hook, getattr(self, hook)))

    def forward(self, outputs: Any, batch: Tensors) -> Tensors:
        with parts._expecting(f"{_EXPECTED}. The batch has {', '.join(batch)}"):
            terms = self.loss(outputs, batch)
            terms = terms if isinstance(terms, dict) else {self._name: terms}
            for name, term in terms.items():
                if not isinstance(term, Tensor) or term.ndim:
                    raise TypeError(f"{name} gave {getattr(term, 'shape', type(term).__name__)}")
                if term and not term.requires_grad:
                    raise TypeError(f"{name} has no gradient, so it would change nothing")
        taken = (*_TAKEN, *(n for n in terms if n.startswith(("validation", "train_"))))
        return {f"extra_{name}" if name in taken else name: term for name, term in terms.items()}
