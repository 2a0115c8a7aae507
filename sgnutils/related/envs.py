"""Gymnasium's two interfaces, around the rules of a game.

A game has `rng`, `actions`, `space()`, `reset(choice)`, `step(action)` and `render()`, and a
static `observe(games)`, which builds the observations of many games at once.
"""

import operator
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space


def _choice(options: dict[str, Any] | None, known: str) -> Any:
    if unknown := set(options or {}) - {known}:
        raise ValueError(f"reset() has the option {known!r}, and no {min(unknown)!r}")
    return (options or {}).get(known)


def _row(batch: dict[str, Any], index: int) -> dict[str, Any]:
    return {name: part[index] for name, part in batch.items()}


class Single(gym.Env):
    game_type: Any
    option: str  # the one option of reset()

    def __init__(self, render_mode: str | None = None, **arguments: Any) -> None:
        if render_mode not in (None, *self.metadata["render_modes"]):
            raise ValueError(f"render_mode can only be {self.metadata['render_modes'][0]!r}")
        self.game, self.render_mode, self._running = self.game_type(**arguments), render_mode, False
        self.observation_space = self.game.space()
        self.action_space = spaces.Discrete(self.game.actions)

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        if seed is not None:
            self.game.rng.seed(seed)
        info = self.game.reset(_choice(options, self.option))
        self._running = True
        return _row(self.game.observe([self.game]), 0), info

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        if not self._running:
            raise gym.error.ResetNeeded("the episode is over, or has not begun: call reset()")
        if not 0 <= operator.index(action) < self.game.actions:
            raise ValueError(f"an action is from 0 to {self.game.actions - 1}, not {action}")
        reward, terminated, truncated, outcome = self.game.step(int(action))
        self._running = not (terminated or truncated)
        observation = _row(self.game.observe([self.game]), 0)
        return observation, reward, terminated, truncated, {"outcome": outcome}

    def render(self) -> Any:
        return self.game.render() if self.render_mode else None


class Batch(VectorEnv):
    """A finished episode is replaced in the same step. The option of reset() lists one a game."""

    game_type: Any
    option: str
    metadata = {"autoreset_mode": AutoresetMode.SAME_STEP}

    def __init__(
        self, num_envs: int = 1, autoreset_mode: Any = "SameStep", **arguments: Any
    ) -> None:
        if AutoresetMode(autoreset_mode) is not AutoresetMode.SAME_STEP:
            raise ValueError(f"autoreset_mode can only be 'SameStep', not {autoreset_mode!r}")
        if num_envs < 1:
            raise ValueError(f"num_envs must be at least 1, not {num_envs}")
        self.num_envs, self.games = num_envs, [self.game_type(**arguments) for _ in range(num_envs)]
        self.single_observation_space = self.games[0].space()
        self.single_action_space = spaces.Discrete(self.games[0].actions)
        self.action_space, self._started = batch_space(self.single_action_space, num_envs), False

    @property
    def observation_space(self) -> gym.Space:  # type: ignore[override]
        """Built on use, since it is slow to build for many pictures."""
        return batch_space(self.single_observation_space, self.num_envs)

    def reset(self, *, seed: Any = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        if seed is not None:
            seeds = seed if isinstance(seed, list) else range(seed, seed + self.num_envs)
            for game, own in zip(self.games, seeds, strict=True):
                game.rng.seed(own)
        choices = _choice(options, self.option) or [None] * self.num_envs
        if isinstance(choices, str) or len(choices) != self.num_envs:
            raise ValueError(f"{self.option} must be a list, with one for each environment")
        for game, choice in zip(self.games, choices, strict=True):
            game.reset(choice)
        self._started = True
        return self.game_type.observe(self.games), {}

    def step(self, actions: Any) -> tuple[Any, np.ndarray, np.ndarray, np.ndarray, dict[str, Any]]:
        if not self._started:
            raise gym.error.ResetNeeded("call reset() before step()")
        if not self.action_space.contains(actions := np.asarray(actions)):
            last = self.games[0].actions - 1
            raise ValueError(f"step() takes {self.num_envs} whole numbers from 0 to {last}")
        steps = map(self.game_type.step, self.games, actions.tolist())
        reward, terminated, truncated, outcome = map(np.array, zip(*steps, strict=True))
        info: dict[str, Any] = {}
        if ended := np.flatnonzero(done := terminated | truncated).tolist():
            last_seen = self.game_type.observe([self.games[index] for index in ended])
            final = np.full(self.num_envs, None)
            for place, index in enumerate(ended):
                final[index] = _row(last_seen, place)
                self.games[index].reset(None)
            info = {"final_obs": final, "final_info": {"outcome": outcome, "_outcome": done}}
            info |= {"_final_obs": done, "_final_info": done}
        return self.game_type.observe(self.games), reward, terminated, truncated, info
