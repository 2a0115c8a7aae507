"""Collecting experience: run the policy in a batch of rooms, and keep what PPO needs."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from gymnasium.vector import AutoresetMode, VectorEnv
from torch import Tensor

from sgnutils.models.alfred import AnyPolicy
from sgnutils.models.odometer import Odometer
from sgnutils.models.policy import Inputs
from sgnutils.training.settings import Settings


@dataclass
class Rollout:
    """B rooms over T steps. Tensors are [B, T] unless marked."""

    inputs: Inputs
    memory: Tensor  # [B, memory_size], before the first step
    action: Tensor
    log_prob: Tensor
    value: Tensor
    reward: Tensor
    ended: Tensor  # the episode ended on this step, for any reason
    next_value: Tensor  # of the state that the step led to; 0 once an object is touched
    labels: dict[str, Tensor]  # [B, T, ...], for the losses beside PPO's


def one_step(
    observation: dict[str, np.ndarray],
    odometry: np.ndarray,
    first: np.ndarray,
    device: torch.device,
) -> Inputs:
    """A batch of observations as the policy's inputs, with T = 1."""
    parts = observation["image"], observation["instruction"], odometry, first
    return Inputs(*(torch.as_tensor(part, device=device).unsqueeze(1) for part in parts))


class Collector:
    """Steps a batched environment. Episodes and memories carry on from one rollout to the next."""

    def __init__(
        self,
        envs: VectorEnv,
        policy: AnyPolicy,
        settings: Settings,
        seed: int,
        label: Callable[[], dict[str, np.ndarray]] = dict,
    ) -> None:
        if envs.metadata["autoreset_mode"] is not AutoresetMode.SAME_STEP:
            raise ValueError("training needs an environment with autoreset_mode='SameStep'")
        self.envs, self.policy, self.settings, self.label = envs, policy, settings, label
        # Not seed + i, which would share rooms between runs with adjacent seeds.
        seeds = np.random.SeedSequence(seed).generate_state(envs.num_envs, np.uint64).tolist()
        self.observation, _ = envs.reset(seed=seeds)
        self.memory = policy.blank_memory(envs.num_envs)
        self.odometer = Odometer(settings, envs.num_envs)
        self.first = np.ones(envs.num_envs, bool)
        self.outcomes: Counter[str] = Counter()

    @torch.no_grad()
    def collect(self) -> Rollout:
        memory, device = self.memory, self.memory.device
        inputs, steps, labels = [], [], []
        for _ in range(self.settings.rollout_steps):
            inputs.append(one_step(self.observation, self.odometer.read(), self.first, device))
            labels.append(self.label())
            shown = labels[-1]["action"] if self.settings.demonstrations else None
            steps.append(self._step(inputs[-1], shown))
        action, log_prob, value, reward, ended, final_value = (
            torch.stack(part, dim=1) for part in zip(*steps, strict=True)
        )
        after = one_step(self.observation, self.odometer.read(), self.first, device)
        following = torch.cat([value[:, 1:], self.policy(after, self.memory).value], dim=1)
        return Rollout(
            Inputs(*(torch.cat(part, dim=1) for part in zip(*inputs, strict=True))),
            memory,
            action,
            log_prob,
            value,
            reward,
            ended,
            next_value=torch.where(ended, final_value, following),
            labels={
                name: torch.as_tensor(
                    np.stack([step[name] for step in labels], axis=1), device=device
                )
                for name in labels[0]
            },
        )

    def _step(self, inputs: Inputs, shown: np.ndarray | None) -> tuple[Tensor, ...]:
        """Take the policy's own actions, or else those of a demonstration."""
        outputs = self.policy(inputs, self.memory)
        log_probs = outputs.logits[:, 0].log_softmax(dim=1)
        if shown is None:
            action = torch.multinomial(log_probs.exp(), 1)
        else:
            action = torch.as_tensor(shown, device=log_probs.device)[:, None]
        self.memory, actions = outputs.memory, action[:, 0].cpu().numpy()
        self.observation, reward, terminated, truncated, info = self.envs.step(actions)
        self.odometer.record(actions)
        final_value = self._value_at_timeouts(truncated & ~terminated, info)
        self.first = terminated | truncated
        if self.first.any():
            self.odometer.reset(self.first)
            self.outcomes.update(info["final_info"]["outcome"][self.first])
        return (
            action[:, 0],
            log_probs.gather(1, action)[:, 0],
            outputs.value[:, 0],
            self.memory.new_tensor(reward * self.settings.reward_scale),
            torch.as_tensor(self.first, device=action.device),
            final_value,
        )

    def _value_at_timeouts(self, timed_out: np.ndarray, info: dict) -> Tensor:
        """The clock stopped these episodes, not the task, so their last view still has a value."""
        value = self.memory.new_zeros(len(timed_out))
        if rooms := np.flatnonzero(timed_out).tolist():
            final = {
                key: np.stack([info["final_obs"][room][key] for room in rooms])
                for key in self.observation
            }
            inputs = one_step(
                final, self.odometer.read()[rooms], np.zeros(len(rooms), bool), value.device
            )
            value[rooms] = self.policy(inputs, self.memory[rooms]).value[:, 0]
        return value
