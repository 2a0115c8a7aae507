"""What the related tasks share: how they are trained, loaded and scored."""

import abc
import re
from collections.abc import Callable
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np
import pandas as pd
import torch

from sgnrelated import DATA, SOURCE
from sgnutils.checked import not_among
from sgnutils.rl.rollout import one_step
from sgnutils.training.agent import Agent, AgentTask


class Experiment(NamedTuple):
    group: str  # such as a world
    variant: str
    settings: Any
    ships: str = ""  # its best seed on validation is the shipped agent of this name

    @property
    def path(self) -> str:
        return re.sub(r"[^a-z0-9/]+", "-", f"{self.group}/{self.variant}".lower())


class RelatedAgent(Agent):
    """It plays from observations alone, through its task's `read` and `choose`, with no memory."""

    task: Any

    def __init__(self, settings: Any, policy: Any) -> None:
        super().__init__(settings, policy)
        self._rng = np.random.default_rng(0)

    def make_env(self, split: str = "test", **arguments: Any) -> gym.Env:
        """The environment of this agent's task."""
        return self.task.make_env(self.settings, split, **arguments)

    def reset(self, seed: int | None = None) -> None:
        """A seed makes any random actions repeatable."""
        self._rng = self._rng if seed is None else np.random.default_rng(seed)

    def act(self, observation: dict[str, Any]) -> int:
        batch = {k: (v,) if isinstance(v, str) else np.array([v]) for k, v in observation.items()}
        return int(self.act_batch(batch)[0])

    @torch.no_grad()
    def act_batch(self, batch: dict[str, Any]) -> np.ndarray:
        inputs = one_step(self.task.read(batch, self.settings, self.policy), self.device)
        return self.task.choose(self.policy, inputs, self.settings, self._rng)


class RelatedTask(AgentTask):
    """A task whose episodes come in named splits."""

    data, source = DATA, SOURCE
    row_columns = ("success", "steps", "reward")
    splits: tuple[str, ...]  # on which an agent can be scored
    test_split = "test"
    experiments: list[Experiment]

    @abc.abstractmethod
    def environment(self, settings: Any, split: str) -> tuple[str, dict[str, Any]]:
        """A registered id, and its arguments."""

    @abc.abstractmethod
    def play(self, agent: Any, split: str) -> pd.DataFrame:
        """One row for each episode of a split, with its `kind` and what `play_out` gives."""

    def make_env(self, settings: Any, split: str, **arguments: Any) -> gym.Env:
        if split not in (known := ("train", *self.splits)):
            raise not_among("split", split, tuple(dict.fromkeys(known)))
        name, own = self.environment(settings, split)
        return gym.make(name, **own | arguments)

    def agent(self, settings: Any, network: Any) -> RelatedAgent:
        return RelatedAgent(settings, network)

    def recorded_splits(self, settings: Any) -> tuple[str, ...]:
        return ("test",)

    def evaluate(
        self, agent: Any, episodes: Any, renderer: str = "fast", seed: int = 0
    ) -> pd.DataFrame:
        if (renderer, seed) != ("fast", 0):
            raise ValueError("renderer and seed are for agents in the room")
        if not isinstance(episodes, str) or episodes not in self.splits:
            raise not_among("this agent's episodes", episodes, self.splits)
        return self.play(agent, episodes)

    def test_episodes(self, settings: Any) -> str:
        return self.test_split

    def scores(self, rows: pd.DataFrame) -> dict[str, float]:
        return {"success": rows.success.mean(), "reward": rows.reward.mean()}


def play_out(envs: Any, observation: Any, act: Callable[..., np.ndarray]) -> pd.DataFrame:
    """The episode that each environment has begun, to its end.

    `act` takes the observations of those that still run, and their numbers.
    """
    count = envs.num_envs
    outcome, steps, total = np.full(count, "", object), np.zeros(count, int), np.zeros(count)
    running = np.arange(count)
    while len(running):
        games = [envs.games[index] for index in running]
        actions = act(observation, running).tolist()
        reward, terminated, truncated, outcomes = map(
            np.array, zip(*map(type(games[0]).step, games, actions), strict=True)
        )
        outcome[running], steps[running] = outcomes, steps[running] + 1
        total[running] += reward
        if len(running := running[~(terminated | truncated)]):
            observation = games[0].observe([envs.games[index] for index in running])
    rows = {"outcome": outcome, "success": outcome == "success", "steps": steps}
    return pd.DataFrame(rows | {"reward": total.round(2)})


class Reading(gym.vector.VectorWrapper):
    """Hands a learner its observations as arrays, and lets it choose among `actions`."""

    def __init__(self, envs: Any, read: Callable[[Any], Any], actions: Any = None) -> None:
        super().__init__(envs)
        self._read = read
        self._actions = np.arange(envs.single_action_space.n) if actions is None else actions
        self.single_action_space = gym.spaces.Discrete(len(self._actions))

    def reset(self, **options: Any) -> Any:  # type: ignore[override]
        observation, info = self.env.reset(**options)
        return self._read(observation), info

    def step(self, actions: Any) -> Any:
        observation, reward, terminated, truncated, info = self.env.step(self._actions[actions])
        if len(late := np.flatnonzero(truncated & ~terminated)):  # the others' are never used
            rows = [info["final_obs"][index] for index in late]
            read = self._read({name: np.array([row[name] for row in rows]) for name in rows[0]})
            for place, index in enumerate(late):
                info["final_obs"][index] = {name: part[place] for name, part in read.items()}
        return self._read(observation), reward, terminated, truncated, info
