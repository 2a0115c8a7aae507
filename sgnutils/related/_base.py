"""What the related tasks share: how they are trained, loaded and scored."""

import abc
import importlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np
import pandas as pd
import torch

from sgnutils import rl
from sgnutils.checked import _not_among, suggestion
from sgnutils.files import DATA, PathLike, read_json
from sgnutils.related._experiment import Experiment
from sgnutils.rl import run_folder
from sgnutils.rl._checks import usable_device
from sgnutils.rl.checkpoints import _load_weights
from sgnutils.rl.rollout import _one_step

_RECORDS = "sgnutils.related._records"  # loaded on use, since it draws


class Agent:
    """A trained network that plays from observations alone, and remembers nothing."""

    def __init__(self, task: Any, settings: Any, policy: Any) -> None:
        self._task, self.settings, self.policy = task, settings, policy
        self._device, self._rng = next(policy.parameters()).device, np.random.default_rng(0)

    def make_env(self, split: str = "test", **arguments: Any) -> gym.Env:
        """The environment of this agent's task."""
        if split not in self._task.splits:
            raise _not_among("split", split, self._task.splits)
        name, own = self._task.environment(self.settings, split)
        return gym.make(name, **own | arguments)

    def reset(self, seed: int | None = None) -> None:
        """A seed makes any random actions repeatable."""
        self._rng = self._rng if seed is None else np.random.default_rng(seed)

    def act(self, observation: dict[str, Any]) -> int:
        batch = {k: (v,) if isinstance(v, str) else np.array([v]) for k, v in observation.items()}
        return int(self._act(batch)[0])

    @torch.no_grad()
    def _act(self, batch: dict[str, Any]) -> np.ndarray:
        inputs = _one_step(self._task.read(batch, self.settings, self.policy), self._device)
        return self._task.choose(self.policy, inputs, self.settings, self._rng)


class RelatedTask(abc.ABC):
    """An `rl.Task`, with what `train`, `load_agent`, `evaluate` and `sgn figures` need of it."""

    name: str
    settings_type: Any
    presets: dict[str, Any]
    splits: tuple[str, ...]  # on which an agent can be scored
    experiments: list[Experiment]

    @abc.abstractmethod
    def environment(self, settings: Any, split: str) -> tuple[str, dict[str, Any]]:
        """A registered id, and its arguments."""

    @abc.abstractmethod
    def network(self, settings: Any, saved: dict[str, Any] | None = None) -> Any:
        """With the `saved` state of one, it must need no other file."""

    def agent(self, settings: Any, network: Any) -> Agent:
        """The plain one needs the task's `read`, of observations, and `choose`, of actions."""
        return Agent(self, settings, network)

    def tested_on(self, settings: Any) -> tuple[str, ...]:
        """The splits whose rows are recorded."""
        return ("test",)

    @abc.abstractmethod
    def play(self, agent: Agent, split: str) -> pd.DataFrame:
        """One row for each episode of a split, with its `kind` and what `play_out` gives."""

    def figures(self, out: Path, data: Path, width: float) -> None:
        """Its tables and figures, if the data folder has runs of it."""
        if any(data.glob(f"{self.name}/runs/*/*/*/run.json")):
            results = importlib.import_module(f"sgnutils.related.{self.name}.results")
            importlib.import_module(_RECORDS).save(results, out / self.name, data, width)

    def ablate(self, *arguments: Any) -> Any:
        """The table and the plot of a finished sweep."""
        return importlib.import_module(_RECORDS).ablation(self, *arguments)

    def make_model(self, settings: Any, *spaces: gym.Space) -> Any:
        return self.network(settings)

    def preset(self, name: str, **changes: Any) -> Any:
        if name not in self.presets:
            raise ValueError(f"unknown preset {name!r}: {suggestion(name, self.presets)}")
        return self.presets[name].replace(**changes)

    def shipped(self) -> dict[str, Path]:
        return {file.stem: file for file in sorted((DATA / self.name / "agents").glob("*.pt"))}

    def train(self, settings: Any, out: PathLike, **options: Any) -> Agent:
        task: Any = self
        return self.agent(settings, rl.train(task, settings, out, **options))

    def load(self, checkpoint: dict[str, Any], path: Path, device: str) -> Agent:
        settings = self.settings_type._restored(checkpoint["settings"], path).replace(device=device)
        if (record := path.with_name("run.json")).exists() and path.name == "best.pt":
            stated = read_json(record, run_folder.FORMAT_VERSION)["settings"]
            if run_folder.differences(settings, type(settings)._restored(stated, record)):
                raise ValueError(f"{path} and {record} are from different runs")
        with torch.random.fork_rng(devices=[]):  # building must not use up the caller's draws
            network = self.network(settings, checkpoint["policy"])
        _load_weights(network, checkpoint, path)
        return self.agent(settings, network.to(usable_device(device)))

    def evaluate(self, agent: Agent, split: Any = "test") -> pd.DataFrame:
        if not isinstance(split, str) or split not in self.splits:
            raise _not_among("this agent's episodes", split, self.splits)
        return self.play(agent, split)


def play_out(envs: Any, observation: Any, act: Callable[[Any], np.ndarray]) -> pd.DataFrame:
    """The episode that each environment has begun, to its end."""
    count = envs.num_envs
    outcome, steps, total = np.full(count, "", object), np.zeros(count, int), np.zeros(count)
    running = np.arange(count)
    while len(running):
        games = [envs.games[index] for index in running]
        actions = act(observation).tolist()
        reward, terminated, truncated, outcomes = map(
            np.array, zip(*map(envs.game_type.step, games, actions), strict=True)
        )
        outcome[running], steps[running] = outcomes, steps[running] + 1
        total[running] += reward
        if len(running := running[~(terminated | truncated)]):
            observation = envs.game_type.observe([envs.games[index] for index in running])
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
