"""The learner's collector and rollout under the room's own names, as a notebook handles them."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from gymnasium.vector import VectorEnv
from torch import Tensor

from sgnutils.models.alfred import AnyPolicy
from sgnutils.models.odometer import _WithOdometry
from sgnutils.models.policy import Inputs
from sgnutils.rl import rollout
from sgnutils.training.settings import Settings

_KEYS = ("image", "instruction", "odometry")


@dataclass
class Rollout:
    """B environments over T steps. Tensors are [B, T] unless marked."""

    inputs: Inputs
    memory: Tensor  # [B, memory_size], before the first step
    action: Tensor
    log_prob: Tensor
    value: Tensor
    reward: Tensor
    ended: Tensor  # the episode ended on this step, for any reason
    next_value: Tensor  # of the state that the step led to; 0 once an object is touched
    labels: dict[str, Tensor]  # [B, T, ...], for the losses beside PPO's

    # What ppo.update reads.
    observation = property(lambda self: dict(zip(_KEYS, self.inputs, strict=False)))
    first = property(lambda self: self.inputs.first)
    done = property(lambda self: self.ended)
    notes = property(lambda self: self.labels)
    minibatch = rollout.Rollout.minibatch


def one_step(
    observation: dict[str, np.ndarray],
    odometry: np.ndarray,
    first: np.ndarray,
    device: torch.device,
) -> Inputs:
    """A batch of observations as the policy's inputs, with T = 1."""
    parts = observation["image"], observation["instruction"], odometry, first
    return Inputs(*(torch.as_tensor(part, device=device).unsqueeze(1) for part in parts))


class Collector(rollout.Collector):
    """Takes the room's environments as they are, and adds the odometry."""

    def __init__(
        self,
        envs: VectorEnv,
        policy: AnyPolicy,
        settings: Settings,
        seed: int,
        label: Callable[[], dict[str, np.ndarray]] = dict,
    ) -> None:
        def notes() -> dict[str, np.ndarray]:
            labels = self.label()
            return labels | ({"forced_action": labels["action"]} if settings.demonstrations else {})

        wrapped = _WithOdometry(envs, settings)
        super().__init__(wrapped, policy, settings, seed, notes)  # type: ignore[arg-type]
        self.envs, self.policy, self.label, self.odometer = envs, policy, label, wrapped._odometer

    def collect(self) -> Rollout:  # type: ignore[override]
        got = super().collect()
        got.notes.pop("forced_action", None)
        inputs = Inputs._make([*(got.observation[key] for key in _KEYS), got.first])
        steps = got.action, got.log_prob, got.value, got.reward, got.done, got.next_value
        return Rollout(inputs, got.memory, *steps, got.notes)
