"""Muon (Jordan et al., 2024) for hidden weight matrices, and Adam for all else.

torch.optim.Muon takes no convolution kernels, and works in bfloat16, which most laptop CPUs lack.
"""

import re
from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor, nn

WEIGHT_DECAY = 0.02
_MOMENTUM = 0.9
_SMALLEST_SIDE = 16  # a narrower matrix is an output head


def orthogonalized(matrix: Tensor) -> Tensor:
    """The matrix with all its singular values pushed near 1, by Newton-Schulz iteration."""
    if matrix.shape[0] > matrix.shape[1]:
        return orthogonalized(matrix.T).T
    matrix = matrix / (matrix.norm() + 1e-12)
    for _ in range(4):
        gram = matrix @ matrix.T
        matrix = torch.addmm(
            matrix, torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315), matrix, beta=3.4445
        )
    return matrix


def output_weights(model: nn.Module, word: str) -> list[Tensor]:
    """The last matrix of each layer that is called `word`, or whose name ends in "_" and that."""
    named = (layer for name, layer in model.named_modules() if re.search(rf"(^|[._]){word}$", name))
    return [w for layer in named for w in [w for w in layer.parameters() if w.ndim > 1][-1:]]


class Muon(torch.optim.Adam):
    """Muon, with a weight decay, for the hidden matrices, and Adam, with none, for all else.

    A matrix with fewer than 16 rows or columns counts as an output layer, as do the `heads`.
    """

    def __init__(
        self,
        parameters: Iterable[Tensor],
        lr: float,
        heads: Iterable[Tensor] = (),
        weight_decay: float = WEIGHT_DECAY,
    ) -> None:
        self._weights, self._decay = list(parameters), weight_decay
        super().__init__([{"params": each} for each in self._groups(heads)], lr=lr, foreach=True)

    def _groups(self, heads: Iterable[Tensor]) -> tuple[list[Tensor], list[Tensor]]:
        heads = set(heads)
        matrices: list[Tensor] = []
        others: list[Tensor] = []
        for weight in self._weights:
            hidden = weight.ndim > 1 and min(len(weight), weight[0].numel()) >= _SMALLEST_SIDE
            (matrices if hidden and weight not in heads else others).append(weight)
        return others, matrices

    def group_as_stored(self, state: dict[str, Any], its_heads: Iterable[Tensor]) -> None:
        """If a stored state has other weights under Adam than these, take those for the heads."""
        if len(state["param_groups"][0]["params"]) != len(self.param_groups[0]["params"]):
            for group, weights in zip(self.param_groups, self._groups(its_heads), strict=True):
                group["params"] = weights

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        group = self.param_groups[1]
        for weight in group["params"]:
            if weight.grad is None:
                continue
            if not self.state[weight]:
                self.state[weight] = {
                    "velocity": torch.zeros_like(weight),
                    "step": torch.tensor(0.0),
                }
            velocity = self.state[weight]["velocity"].lerp_(weight.grad, 1 - _MOMENTUM)
            change = orthogonalized(weight.grad.lerp(velocity, _MOMENTUM).flatten(1))
            # This scale makes a step about as long as Adam's, so one learning rate serves both.
            weight.mul_(1 - self._decay * group["lr"])
            weight.sub_(
                change.reshape(weight.shape), alpha=0.2 * max(change.shape) ** 0.5 * group["lr"]
            )
            weight.grad = None  # so that Adam passes over it
        super().step()

    step.hooked = True  # type: ignore[attr-defined]  # or torch would patch the class
