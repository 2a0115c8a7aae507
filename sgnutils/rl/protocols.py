"""What the learner asks of a task, a model and an extra loss.

Shapes are written for B environments over T steps.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, runtime_checkable

import numpy as np
from gymnasium import Space
from gymnasium.vector import VectorEnv
from torch import Tensor, nn

from sgnutils.source import LIBRARY

if TYPE_CHECKING:
    from sgnutils.rl.rollout import Rollout

Tensors = dict[str, Tensor]


class Outputs(NamedTuple):
    """What a network returns for B environments and T steps: action scores, values and memory."""

    logits: Tensor  # [B, T, actions]
    value: Tensor  # [B, T]
    memory: Tensor  # [B, width], after the last step


class AttentionOutputs(NamedTuple):
    """Those of a network that also says where in the image it looks."""

    logits: Tensor
    value: Tensor
    memory: Tensor
    attention: Tensor  # [B, T, columns], from the left. What it lacks of 1 means "nowhere"


@runtime_checkable
class HeadedOutputs(Protocol):
    """What DQN also reads, from a model whose actions have several parts."""

    heads: Sequence[Tensor]  # for each part, its Q-values [B, T, choices]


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


class Task:
    """Write the first four methods. The rest have defaults, which suit a task of your own."""

    def make_envs(self, settings: Any, n: int, /) -> VectorEnv:
        """Discrete actions, and same-step autoreset."""
        raise NotImplementedError

    def make_model(self, settings: Any, observation_space: Space, action_space: Space, /) -> Model:
        """The spaces are those of one environment."""
        raise NotImplementedError

    def validate(self, model: Any, settings: Any, /) -> dict[str, float]:
        """Columns of the curve, such as "validation_return". The first one picks best.pt."""
        raise NotImplementedError

    def extra_loss(self, model: Any, envs: Any, settings: Any, /) -> ExtraLoss | None:
        return None

    name = ""  # in the run's files, so that no other task resumes it; by default, its class's
    outcomes: tuple[str, ...] = ()  # values of info["outcome"], whose shares join the curve
    source = LIBRARY  # the code that it runs, which must be in memory as it is on disk

    def learner_type(self, settings: Any, /) -> Any:
        """By default, the class of the settings picks PPO or DQN."""
        return None

    def other_seconds(self) -> float:
        """The processor time so far of any processes that its environments run in."""
        return 0.0

    def own_code(self) -> list[str]:
        """The names of any code of the user's that it runs, beyond that in the settings."""
        is_ours = type(self).__module__.partition(".")[0] == self.source.package
        return [] if is_ours else [type(self).__name__]

    def inputs(self, settings: Any, /) -> list[Any]:
        """What else decides a run: plain values, and paths of files, which count by content."""
        return []

    def description(self) -> dict[str, Any]:
        """Plain values for the run's files, from which the task can be made again."""
        return {}

    def unlike(self, checkpoint: Mapping[str, Any], /) -> dict[str, Any]:
        """What a stored run's `description` has that makes it a run of another task."""
        return {}

    def resuming(self, checkpoint: Mapping[str, Any], /) -> None:
        """Called with a stored run's checkpoint, before its model is made."""
