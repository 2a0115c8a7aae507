"""Any Gymnasium environment with discrete actions, as a task, and a small network for it."""

from collections.abc import Callable
from functools import partial
from typing import Any

import gymnasium as gym
import numpy as np
import torch
from gymnasium import spaces
from torch import Tensor, nn

from sgnutils.checked import require_memory
from sgnutils.rl.own_loss import OwnLoss
from sgnutils.rl.protocols import ExtraLoss, Outputs, Task, Tensors
from sgnutils.rl.rollout import as_dict, mask_logits, one_step
from sgnutils.rl.settings import PPOSettings

_WIDTH = 64
_LONGEST_EPISODE = 100_000


class _Dense(nn.Module):
    """Two dense layers for the actor and two for the critic, on the flattened observation."""

    def __init__(self, _: PPOSettings, space: gym.Space, actions: spaces.Discrete) -> None:
        super().__init__()
        self.spaces: Any = as_dict(space)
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


class GymTask(Task):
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
        self._arguments = arguments
        self._model, self._extra_loss = model, extra_loss
        self.name = env if isinstance(env, str) else "own environment"

    def own_code(self) -> list[str]:
        """Only Gymnasium's own environments, with plain arguments, are known to stay the same."""
        spec = gym.registry.get(self.name)
        is_own = {
            self.name: not (spec and str(spec.entry_point).startswith("gymnasium.")),
            "model": self._model is not _Dense,
            "extra_loss": self._extra_loss is not None,
            **{name: not isinstance(v, int | float | None) for name, v in self._arguments.items()},
        }
        return super().own_code() + [name for name, own in is_own.items() if own]

    def inputs(self, settings: PPOSettings) -> list[Any]:
        return [gym.__version__, repr(gym.spec(self.name)), sorted(self._arguments.items())]

    def make_model(self, settings: PPOSettings, *spaces: gym.Space) -> Any:
        return self._model(settings, *spaces)

    def make_envs(self, settings: PPOSettings, n: int) -> gym.vector.VectorEnv:
        with self._make_env() as env:
            size = n * settings.rollout_steps * spaces.flatdim(env.observation_space)
        require_memory({"num_envs or rollout_steps": size})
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
            inputs = one_step(observation, device)
            outputs = model(inputs, torch.full((count, 1), step == 0, device=device), memory)
            actions, memory = (
                mask_logits(outputs.logits, inputs)[:, 0].argmax(dim=1),
                outputs.memory,
            )
            observation, reward, terminated, truncated, _ = envs.step(actions.cpu().numpy())
            returns += reward * running
            running &= ~(terminated | truncated)
            if not running.any():
                envs.close()
                return {"validation_return": float(returns.mean())}
        raise ValueError(f"an episode ran for {_LONGEST_EPISODE:,} steps: set max_episode_steps")
