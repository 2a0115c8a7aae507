"""Gymnasium's two interfaces, around the rules of a game.

A game has `rng`, `actions`, `space()`, `reset(choice)`, `step(action)` and `render()`, and a
static `observe(games)`, which builds the observations of many games at once.
"""

import multiprocessing
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium import spaces
from gymnasium.utils import seeding
from gymnasium.vector import AutoresetMode, VectorEnv, utils

from sgnutils.checked import checked_number
from sgnutils.task.batches import checked_actions, endings, masked_seeds, require_running


class Text(spaces.Text):
    """Gymnasium reads its own Text from shared memory once, before any worker has written it."""


class _LiveTexts(np.ndarray):
    def __deepcopy__(self, _: Any) -> Any:
        return tuple(self.tolist())


@utils.create_shared_memory.register(Text)
def _memory_for(space: Text, n: int = 1, ctx: Any = multiprocessing) -> Any:
    return ctx.Array("I", n * space.max_length)


@utils.read_from_shared_memory.register(Text)
def _texts_in(space: Text, shared_memory: Any, n: int = 1) -> np.ndarray:
    return np.frombuffer(shared_memory.get_obj(), f"U{space.max_length}").view(_LiveTexts)


@utils.write_to_shared_memory.register(Text)
def _write_text(space: Text, index: int, value: str, shared_memory: Any) -> None:
    _texts_in(space, shared_memory)[index] = value


def _choice(options: dict[str, Any] | None, known: str, *others: str) -> Any:
    if unknown := set(options or {}) - {known, *others}:
        raise ValueError(f"reset() has the option {known!r}, and no {min(unknown)!r}")
    return (options or {}).get(known)


def _row(batch: dict[str, Any], index: int) -> dict[str, Any]:
    return {name: part[index] for name, part in batch.items()}


def _begin(game: Any, choice: Any, seed: Any, generator: np.random.Generator) -> dict[str, Any]:
    """A given seed is used as it is, since the recorded test episodes come from such seeds."""
    game.rng.seed(generator.bit_generator.random_raw() if seed is None else int(seed))
    return game.reset(choice)


def _checked_mode(render_mode: str | None, metadata: dict[str, Any]) -> str | None:
    if render_mode not in (None, *metadata["render_modes"]):
        raise ValueError(f"render_mode can only be {metadata['render_modes'][0]!r}")
    return render_mode


class Single(gym.Env):
    """The last step's info has the `outcome`, and no other has."""

    game_type: Any
    option: str  # the one option of reset()

    def __init__(self, render_mode: str | None = None, **arguments: Any) -> None:
        self.render_mode = _checked_mode(render_mode, self.metadata)
        self.game, self._running = self.game_type(**arguments), False
        self.observation_space = self.game.space()
        self.action_space = spaces.Discrete(self.game.actions)

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        info = _begin(self.game, _choice(options, self.option), seed, self.np_random)
        self._running = True
        return _row(self.game.observe([self.game]), 0), info

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        if not self._running:
            raise gym.error.ResetNeeded("the episode is over, or has not begun: call reset()")
        (action,) = checked_actions(np.ravel(action), 1, self.game.actions).tolist()
        reward, terminated, truncated, outcome = self.game.step(action)
        self._running = not (terminated or truncated)
        observation = _row(self.game.observe([self.game]), 0)
        info = {} if self._running else {"outcome": outcome}
        return observation, reward, terminated, truncated, info

    def render(self) -> Any:
        return self.game.render() if self.render_mode else None


class Batch(VectorEnv):
    """It behaves as SyncVectorEnv does. The option of reset() lists one choice a game."""

    single_type: Any

    def __init__(
        self,
        num_envs: int = 1,
        autoreset_mode: AutoresetMode | str = AutoresetMode.SAME_STEP,
        render_mode: str | None = None,
        max_episode_steps: int | None = None,
        disable_env_checker: bool | None = None,  # gym.make's; no checker wraps a batch
        **arguments: Any,
    ) -> None:
        self.num_envs = num_envs = checked_number("num_envs", num_envs, int, 1, 10**6)
        self.metadata = self.single_type.metadata | {
            "autoreset_mode": AutoresetMode(autoreset_mode)
        }
        self.render_mode, self._limit = _checked_mode(render_mode, self.metadata), np.inf
        if max_episode_steps not in (None, -1):
            self._limit = checked_number("max_episode_steps", max_episode_steps, int, 1, 10**12)
        self.games = [self.single_type.game_type(**arguments) for _ in range(num_envs)]
        self.single_observation_space = self.games[0].space()
        self.single_action_space = spaces.Discrete(self.games[0].actions)
        self.action_space = utils.batch_space(self.single_action_space, num_envs)
        self._generators = [seeding.np_random()[0] for _ in self.games]
        self._steps, self._ended = np.zeros(num_envs, int), np.zeros(num_envs, bool)
        self._started = False

    @property
    def observation_space(self) -> gym.Space:  # type: ignore[override]
        """Built on use, since it is slow to build for many pictures."""
        return utils.batch_space(self.single_observation_space, self.num_envs)

    def reset(self, *, seed: Any = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        option, info = self.single_type.option, dict[str, Any]()
        if (choices := _choice(options, option, "reset_mask")) is None:
            choices = [None] * self.num_envs
        if not isinstance(choices, list | tuple | np.ndarray) or len(choices) != self.num_envs:
            raise ValueError(f"{option} must be a list, with one for each environment")
        for index, own in masked_seeds(seed, options or {}, self.num_envs, self._started).items():
            if own is not None:
                self._generators[index] = seeding.np_random(own)[0]
            self._restart(index, info, choices[index], own)
        self._started = True
        return self.games[0].observe(self.games), info

    def _restart(self, index: int, info: dict, choice: Any = None, seed: Any = None) -> None:
        self._add_info(
            info, _begin(self.games[index], choice, seed, self._generators[index]), index
        )
        self._steps[index] = self._ended[index] = 0

    def step(self, actions: Any) -> tuple[Any, np.ndarray, np.ndarray, np.ndarray, dict[str, Any]]:
        mode, games, info = self.metadata["autoreset_mode"], self.games, dict[str, Any]()
        require_running(self._started, self._ended, mode)
        actions = checked_actions(actions, self.num_envs, games[0].actions).tolist()
        steps = (
            (0.0, False, False, "running") if waits else game.step(action)
            for game, action, waits in zip(games, actions, self._ended.tolist(), strict=True)
        )
        reward, terminated, truncated, outcome = map(np.array, zip(*steps, strict=True))
        self._steps += 1
        for index in np.flatnonzero(self._ended).tolist():
            self._restart(index, info)
        truncated |= self._steps >= self._limit
        self._ended = terminated | truncated
        outcome = np.where(outcome == "running", "timeout", outcome)  # only the limit ends those

        def observe(which: np.ndarray) -> dict[str, Any]:
            return games[0].observe([games[index] for index in which])

        def restart(which: np.ndarray) -> None:
            for index in which.tolist():
                self._restart(index, info)

        info |= endings(self._ended, outcome, mode, observe, restart)
        return games[0].observe(games), reward, terminated, truncated, info

    def render(self) -> tuple[Any, ...] | None:
        return tuple(game.render() for game in self.games) if self.render_mode else None
