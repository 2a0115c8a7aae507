"""Muon (Jordan et al., 2024) for hidden weight matrices, and Adam for all else.

torch.optim.Muon takes no convolution kernels, and works in bfloat16, which most laptop CPUs lack.
"""

from collections.abc import Iterable

import torch
from torch import Tensor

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


class Muon(torch.optim.Adam):
    def __init__(
        self, parameters: Iterable[Tensor], lr: float, heads: Iterable[Tensor] = ()
    ) -> None:
        """`heads` are left to Adam, however many outputs they have."""
        heads = set(heads)
        matrices: list[Tensor] = []
        others: list[Tensor] = []
        for weight in parameters:
            hidden = weight.ndim > 1 and min(len(weight), weight[0].numel()) >= _SMALLEST_SIDE
            (matrices if hidden and weight not in heads else others).append(weight)
        super().__init__([{"params": others}, {"params": matrices}], lr=lr, foreach=True)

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
            weight.mul_(1 - 0.02 * group["lr"])
            weight.sub_(
                change.reshape(weight.shape), alpha=0.2 * max(change.shape) ** 0.5 * group["lr"]
            )
            weight.grad = None  # so that Adam passes over it
        super().step()

    step.hooked = True  # type: ignore[attr-defined]  # or torch would patch the class
