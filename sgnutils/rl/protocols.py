"""What the learner asks of a task, a model and an extra loss.

Shapes are written for B environments over T steps.
"""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

import numpy as np
from gymnasium import Space
from gymnasium.vector import VectorEnv
from torch import Tensor, nn

if TYPE_CHECKING:
    from sgnutils.rl.rollout import Rollout

Tensors = dict[str, Tensor]


class Outputs(NamedTuple):
    logits: Tensor  # [B, T, actions]
    value: Tensor  # [B, T]
    memory: Tensor  # [B, width], after the last step


class Model(Protocol):
    """A torch module. It may return more than Outputs has, for an extra loss to read."""

    def blank_memory(self, n: int, /) -> Tensor:
        """[n, width]. The width is 0 for a model with no memory."""

    def __call__(self, observation: Tensors, first: Tensor, memory: Tensor, /) -> Outputs:
        """Observations are [B, T, ...]. `first` [B, T] marks where the memory must be wiped."""

    def parameters(self) -> Iterator[nn.Parameter]: ...


class ExtraLoss(nn.Module):
    """A loss beside PPO's. Its weights are trained, and its state is saved with the run."""

    def start(self, steps: int) -> None:
        """Called when all environments are about to be reset, after `steps` steps of the run."""

    def notes(self) -> dict[str, np.ndarray]:
        """Arrays [B, ...] to store with the coming step. "forced_action" overrides the model."""
        return {}

    def see(self, rollout: "Rollout", progress: float) -> dict[str, float]:
        """Called once a rollout, before learning. It may return new weights for PPO's terms."""
        return {}

    def forward(self, outputs: Any, batch: Tensors) -> Tensors:
        """Weighted terms to minimise, by name. `batch` is a `Rollout.minibatch`."""
        return {}


class Task(Protocol):
    """An optional attribute `name` goes into the run's files, so that no other task resumes it."""

    def make_envs(self, settings: Any, n: int, /) -> VectorEnv:
        """Discrete actions, and same-step autoreset."""

    def make_model(self, settings: Any, observation_space: Space, action_space: Space, /) -> Model:
        """The spaces are those of one environment."""

    def validate(self, model: Any, settings: Any, /) -> dict[str, float]:
        """Columns of the curve, such as "validation_return". The first one picks best.pt."""

    def extra_loss(self, model: Any, envs: Any, settings: Any, /) -> ExtraLoss | None: ...
