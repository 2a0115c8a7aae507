"""Any Gymnasium environment with discrete actions, as a task, and a small network for it."""

from collections.abc import Callable
from functools import partial
from typing import Any

import gymnasium as gym
import numpy as np
import torch
from gymnasium import spaces
from torch import Tensor, nn

from sgnutils import parts
from sgnutils.checked import _within_memory
from sgnutils.rl._own_loss import OwnLoss
from sgnutils.rl.protocols import ExtraLoss, Outputs, Tensors
from sgnutils.rl.rollout import _allowed, _named, _one_step
from sgnutils.rl.settings import PPOSettings

_WIDTH = 64
_LONGEST_EPISODE = 100_000


class _Dense(nn.Module):
    """Two dense layers for the actor and two for the critic, on the flattened observation."""

    def __init__(self, _: PPOSettings, space: gym.Space, actions: spaces.Discrete) -> None:
        super().__init__()
        self.spaces: Any = _named(space)
        for part in self.spaces.values():
            if not isinstance(part, spaces.Box | spaces.Discrete | spaces.MultiBinary):
                raise ValueError(f"the default network cannot read {part}: pass your own as model=")
        size = sum(map(spaces.flatdim, self.spaces.values()))
        self.for_actions, self.for_value = (
            nn.Sequential(nn.Linear(size, _WIDTH), nn.Tanh(), nn.Linear(_WIDTH, _WIDTH), nn.Tanh())
            for _ in range(2)
        )
        self.actor, self.critic = nn.Linear(_WIDTH, int(actions.n)), nn.Linear(_WIDTH, 1)

    def blank_memory(self, n: int) -> Tensor:
        return torch.zeros(n, 0)

    def forward(self, observation: Tensors, first: Tensor, memory: Tensor) -> Outputs:
        features = []
        for name, space in self.spaces.items():
            part = observation[name]
            if isinstance(space, spaces.Discrete):
                part = nn.functional.one_hot(part - int(space.start), int(space.n))
            scale = 255 if space.dtype == np.uint8 and len(space.shape) > 1 else 1  # an image
            features.append(part.reshape(*first.shape, -1) / scale)
        flat = torch.cat(features, dim=2)
        value = self.critic(self.for_value(flat)).squeeze(2)
        return Outputs(self.actor(self.for_actions(flat)), value, memory)


class GymTask:
    """`env` is an id, or a function that makes one environment. `arguments` go to either.

    `model(settings, observation_space, action_space)` builds the network; the default one has no
    memory. A Box observation reaches it under the key "observation".
    """

    def __init__(
        self,
        env: str | Callable[..., gym.Env],
        *,
        model: Callable[..., Any] = _Dense,
        extra_loss: Callable[..., Any] | None = None,
        **arguments: Any,
    ) -> None:
        self._make_env = partial(
            partial(gym.make, env) if isinstance(env, str) else env, **arguments
        )
        self.make_model, self._extra_loss = model, extra_loss
        # The name tells a run folder whether it holds this task, with these parts.
        own = parts.fingerprint([env, model, extra_loss, arguments])
        self.name = f"{env if isinstance(env, str) else 'own environment'}@{own}"

    def make_envs(self, settings: PPOSettings, n: int) -> gym.vector.VectorEnv:
        with self._make_env() as env:
            size = n * settings.rollout_steps * spaces.flatdim(env.observation_space)
        _within_memory({"num_envs or rollout_steps": size})
        return gym.vector.SyncVectorEnv([self._make_env] * n, autoreset_mode="SameStep")

    def extra_loss(self, model: Any, envs: Any, settings: PPOSettings) -> ExtraLoss | None:
        return OwnLoss(self._extra_loss, model, envs, settings) if self._extra_loss else None

    def validate(self, model: Any, settings: PPOSettings) -> dict[str, float]:
        """The mean return of the likeliest actions, from the same starts every time."""
        count, device = settings.validation_episodes, next(model.parameters()).device
        envs = self.make_envs(settings, count)
        (observation, _), memory = envs.reset(seed=0), model.blank_memory(count).to(device)
        returns, running = np.zeros(count), np.ones(count, bool)
        for step in range(_LONGEST_EPISODE):
            inputs = _one_step(observation, device)
            outputs = model(inputs, torch.full((count, 1), step == 0, device=device), memory)
            actions, memory = _allowed(outputs.logits, inputs)[:, 0].argmax(dim=1), outputs.memory
            observation, reward, terminated, truncated, _ = envs.step(actions.cpu().numpy())
            returns += reward * running
            running &= ~(terminated | truncated)
            if not running.any():
                envs.close()
                return {"validation_return": float(returns.mean())}
        raise ValueError(f"an episode ran for {_LONGEST_EPISODE:,} steps: set max_episode_steps")
