"""Any Gymnasium environment with discrete actions, as a task."""

import importlib
import sys
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Self

import gymnasium as gym
import numpy as np
import pandas as pd
import torch
from gymnasium import spaces

from sgnutils import migrations
from sgnutils.checked import require_memory
from sgnutils.parts import CodeMissing
from sgnutils.rl.gym_network import AsArrays, DefaultNetwork
from sgnutils.rl.own_loss import OwnLoss
from sgnutils.rl.protocols import ExtraLoss, Task
from sgnutils.rl.rollout import EpisodeMemory, as_dict
from sgnutils.rl.settings import PPOSettings

_LONGEST_EPISODE = 100_000
_AT_ONCE = 50  # episodes


class GymTask(Task):
    """`env` is an id, or a function that makes one environment. `arguments` go to either.

    `memory` gives the default network a GRU. `model(settings, observation_space, action_space)`
    builds another network, which finds an observation that is no Dict under "observation".
    Outside training, a PPO agent samples its actions. `greedy` takes the likeliest.
    """

    def __init__(
        self,
        env: str | Callable[..., gym.Env],
        *,
        model: Callable[..., Any] | None = None,
        memory: bool = False,
        greedy: bool = False,
        extra_loss: Callable[..., Any] | None = None,
        **arguments: Any,
    ) -> None:
        if not isinstance(memory, bool) or not isinstance(greedy, bool):
            raise ValueError("memory and greedy are each True or False")
        if memory and model:
            raise ValueError("memory has no effect with a model of your own")
        self._env, self._arguments, self._greedy = env, arguments, greedy
        self._model, self._memory, self._extra_loss, self._flat = model, memory, extra_loss, False
        self.name = env if isinstance(env, str) else "own environment"

    def make_env(self, **changes: Any) -> gym.Env:
        arguments = self._arguments | changes
        if not isinstance(self._env, str):
            return self._env(**arguments)
        try:
            if self._env.startswith(("BabyAI-", "MiniGrid-")):
                importlib.import_module("minigrid")  # which registers them
            return gym.make(self._env, **arguments)
        except (ModuleNotFoundError, gym.error.UnregisteredEnv) as error:
            raise CodeMissing(
                f"{self._env} cannot be made ({error}): install and import its package"
            ) from None

    def own_code(self) -> list[str]:
        """Only Gymnasium's own environments, with plain arguments, are known to stay the same."""
        spec = gym.registry.get(self.name)
        is_own = {
            self.name: not (spec and str(spec.entry_point).startswith("gymnasium.")),
            "model": self._model is not None,
            "extra_loss": self._extra_loss is not None,
            **{name: not isinstance(v, int | float | None) for name, v in self._arguments.items()},
        }
        return super().own_code() + [name for name, own in is_own.items() if own]

    def inputs(self, settings: PPOSettings) -> list[Any]:
        spec, arguments = repr(gym.spec(self.name)), sorted(self._arguments.items())
        return [gym.__version__, spec, arguments, self._memory, self._greedy]

    def description(self) -> dict[str, Any]:
        given = {"env": self._env, "model": self._model, **self._arguments}
        given |= {"memory": self._memory, "greedy": self._greedy}
        plain = {name: value for name, value in given.items() if _is_plain(value)}
        own = [name for name in given if name not in plain]
        if type(self) is not GymTask and "env" in plain:
            own.append("env")
        return {"gym": {"given": plain, "own": own, "flat": self._flat}}

    def unlike(self, checkpoint: Mapping[str, Any]) -> dict[str, Any]:
        if migrations.is_of_release_0_1(checkpoint) or "gym" not in checkpoint:
            return {}
        ours, theirs = self.description()["gym"], checkpoint["gym"]
        # An argument that no file could hold is known only to have been given.
        now, then = (
            dict.fromkeys(each["own"], "your own") | each["given"] for each in (ours, theirs)
        )
        changed = [name for name in then | now if now.get(name, ...) != then.get(name, ...)]
        return {name: then.get(name, "left out") for name in changed}

    def resuming(self, checkpoint: Mapping[str, Any]) -> None:
        self._flat = checkpoint.get("gym", {}).get("flat", False)

    @classmethod
    def of_run(cls, checkpoint: Mapping[str, Any], own: dict[str, Any]) -> Self:
        """The task of a stored run. `own` has those of its arguments that no file can hold."""
        stored = checkpoint.get("gym", {"given": {}, "own": ["env"]})
        if missing := [name for name in stored["own"] if name not in own]:
            raise CodeMissing(
                f"this run's {missing[0]} is not stored with it: pass it as you did to GymTask, "
                f"as in load_agent(folder, {missing[0]}=...)"
            )
        module, colon, _ = str(stored["given"].get("env")).partition(":")
        if colon and module not in sys.modules and "env" not in own:  # no file chooses what runs
            raise CodeMissing(f"this run's environment comes from {module!r}: import that first")
        (task := cls(**stored["given"] | own)).resuming(checkpoint)
        return task

    def make_model(self, settings: PPOSettings, *spaces: gym.Space) -> Any:
        if self._model:
            return self._model(settings, *spaces)
        return DefaultNetwork(spaces[0], spaces[1], self._memory, self._flat)

    def make_envs(self, settings: PPOSettings, n: int) -> gym.vector.VectorEnv:
        with AsArrays(self.make_env()) as env:
            size = n * settings.rollout_steps * spaces.flatdim(env.observation_space)
        require_memory({"num_envs or rollout_steps": size})
        makers = [lambda: AsArrays(self.make_env())] * n
        return gym.vector.SyncVectorEnv(makers, autoreset_mode="SameStep")

    def extra_loss(self, model: Any, envs: Any, settings: PPOSettings) -> ExtraLoss | None:
        return OwnLoss(self._extra_loss, model, envs, settings) if self._extra_loss else None

    def validate(self, model: Any, settings: Any) -> dict[str, float]:
        """The mean return, from the same starts every time."""
        rows = self.play(model, settings, range(settings.validation_episodes))
        return {"validation_return": float(rows.reward.mean())}

    def player(self, model: Any, settings: Any, seeds: Sequence[Any]) -> "Player":
        """A greedy agent that sees only part of its world often walks in a loop."""
        return Player(model, seeds, isinstance(settings, PPOSettings) and not self._greedy)

    @torch.no_grad()
    def play(self, model: Any, settings: Any, starts: Sequence[int], seed: int = 0) -> pd.DataFrame:
        """One row for the episode that each start seeds. `seed` is for the actions."""
        envs = [AsArrays(self.make_env()) for _ in starts[:_AT_ONCE]]
        rows = []
        try:
            for batch in (starts[at : at + _AT_ONCE] for at in range(0, len(starts), _AT_ONCE)):
                player = self.player(model, settings, [[seed, start] for start in batch])
                rows += _played(player, envs, batch)
        finally:
            for env in envs:
                env.close()
        return pd.DataFrame(rows).rename_axis("episode").reset_index()


def _is_plain(value: Any) -> bool:
    if type(value) in (list, tuple):
        return all(map(_is_plain, value))
    return type(value) in (str, int, float, bool, type(None))


class Player:
    """A model in some episodes, each with its own memory and random numbers."""

    def __init__(self, model: Any, seeds: Sequence[Any], samples: bool) -> None:
        self._memory, self._samples = EpisodeMemory(model, len(seeds)), samples
        self.rngs = [np.random.default_rng(seed) for seed in seeds]

    def act(self, observations: dict[int, Any]) -> list[int]:
        """Observations come by the number of their episode."""
        at, each = list(observations), list(map(as_dict, observations.values()))
        stacked = {name: np.stack([one[name] for one in each]) for name in each[0]}
        logits = self._memory.logits(stacked, at).cpu().numpy()
        if self._samples:  # the largest logit plus Gumbel noise is a draw from the softmax
            logits = logits + [self.rngs[i].gumbel(size=logits.shape[1]) for i in at]
        return logits.argmax(axis=1).tolist()


def _played(player: Player, envs: list[Any], starts: Sequence[int]) -> list[dict[str, Any]]:
    running = {i: envs[i].reset(seed=start)[0] for i, start in enumerate(starts)}
    rows: list[dict[str, Any]] = [{"start": start, "reward": 0.0} for start in starts]
    for step in range(1, _LONGEST_EPISODE + 1):
        for i, action in zip(list(running), player.act(running), strict=True):
            running[i], reward, terminated, truncated, _ = envs[i].step(action)
            rows[i]["reward"] += float(reward)
            if terminated or truncated:
                rows[i] |= {"steps": step, "outcome": "terminated" if terminated else "truncated"}
                del running[i]
        if not running:
            return rows
    raise ValueError(f"an episode ran for {_LONGEST_EPISODE:,} steps: set max_episode_steps")
