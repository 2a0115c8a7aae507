"""What agents and their tasks have in common, and loading an agent of any task."""

import abc
import dataclasses
import functools
import math
from pathlib import Path
from typing import Any

import pandas as pd
import torch

from sgnutils import parts, registry
from sgnutils.files import DATA, PathLike, as_path
from sgnutils.rl import reuse, run_folder
from sgnutils.rl.checkpoints import load_weights, read_checkpoint
from sgnutils.rl.learner import usable_device
from sgnutils.rl.protocols import Task
from sgnutils.rl.run import make_learner
from sgnutils.rl.settings import DQNSettings
from sgnutils.rl.torch_state import torch_defaults


class Agent(abc.ABC):
    """A network with the settings of its run. Each task has its own kind."""

    def __init__(self, settings: Any, policy: Any) -> None:
        self.settings, self.device = settings, usable_device(settings.device)
        self.policy: Any = policy.to(self.device)
        self.folder: Path | None = None  # of its run

    def __repr__(self) -> str:
        return f"<agent: {self.task.describe(self.settings)}>"

    @functools.cached_property
    def task(self) -> "AgentTask":
        return registry.task(self.settings.task_name)

    @property
    def curve(self) -> pd.DataFrame:
        """The learning curve of its run."""
        if self.folder is None:
            raise ValueError("only an agent from train() or from a run folder has a curve")
        return run_folder.read_curve(self.folder)

    @abc.abstractmethod
    def make_env(self) -> Any:
        """An environment like those that it trained in."""

    @abc.abstractmethod
    def reset(self, seed: int | None = None) -> None:
        """Forget the last episode. A seed makes any random actions repeatable."""

    @abc.abstractmethod
    def act(self, observation: Any) -> int: ...


class AgentTask(Task, abc.ABC):
    """A task of the registry: what `train`, `load_agent`, `evaluate` and `ablate` need of it."""

    settings_type: Any
    presets: dict[str, Any]
    data = DATA  # its package's shipped data
    agents_folder: str  # of its shipped agents, within a data folder
    measure = "success"  # the column of its rows by which an agent is judged
    row_columns: tuple[str, ...]  # which saved test rows must have

    def describe(self, settings: Any) -> str:
        """An agent's kind and its task, in a few words."""
        return f"{self.kind(settings)}, for the task {self.name}"

    def kind(self, settings: Any) -> str:
        return "DQN" if isinstance(settings, DQNSettings) else "PPO"

    def network(self, settings: Any, saved: Any = None) -> Any:
        """With the `saved` state of one, it must need no other file."""
        raise NotImplementedError

    def agent(self, settings: Any, network: Any) -> Agent:
        raise NotImplementedError

    def restored_settings(self, saved: dict[str, Any], path: Path) -> Any:
        return self.settings_type.restored(saved, path)

    def loaded(
        self, checkpoint: dict[str, Any], path: Path, stored: Any, own: dict[str, Any], device: str
    ) -> Agent:
        """The agent of a checkpoint. `own` has those of its parts that no file can hold."""
        settings = _with_parts(stored, own, path).replace(device=device)
        with torch.random.fork_rng(devices=[]):  # building must not use the caller's random draws
            network = self.network(settings, checkpoint["policy"])
        load_weights(network, checkpoint, path)
        return self.agent(settings, network)

    @abc.abstractmethod
    def evaluate(
        self, agent: Any, episodes: Any, renderer: str = "fast", seed: int = 0
    ) -> pd.DataFrame:
        """One row an episode."""

    def test_rows(self, agent: Any) -> pd.DataFrame:
        """The rows of its test episodes. A column `tested_on` overrules that method."""
        return self.evaluate(agent, self.test_episodes(agent.settings))

    def test_of_run(self, folder: Path, settings: Any) -> tuple[pd.DataFrame, str]:
        """The test rows of a run that has saved none, and a name for their episodes."""
        return self.test_rows(load_agent(folder)), self.tested_on(settings)

    @abc.abstractmethod
    def scores(self, rows: pd.DataFrame) -> dict[str, float]:
        """What an ablation's table says of a run's test rows."""

    def test_episodes(self, settings: Any) -> Any:
        """What `evaluate` plays by default."""
        return "test"

    def tested_on(self, settings: Any) -> str:
        """A name for the test episodes."""
        return "test"

    def chance(self, settings: Any) -> float:
        """The test success of an agent that does not read its instruction, if that is known."""
        return math.nan

    def make_model(self, settings: Any, *spaces: Any) -> Any:
        return self.network(settings)

    def try_out(self, settings: Any) -> None:
        """Build all that a run needs, so that bad settings are refused before a sweep starts."""
        make_learner(self, settings.replace(device="cpu")).close()

    def require_winnable(self, settings: Any, base: Any) -> None:
        """Refuse changes to a base under which even a perfect agent would lose."""

    def shipped(self) -> dict[str, Path]:
        return {file.stem: file for file in sorted((self.data / self.agents_folder).glob("*.pt"))}


@torch_defaults()
def load_agent(source: PathLike, *, device: str = "cpu", **own_parts: Any) -> Any:
    """A shipped agent by its name, the best checkpoint of a run folder, or a checkpoint file.

    An agent whose network has parts of your own needs them passed again, as in `fusion=Mine`.
    """
    path, folder = _locate(source)
    stored = _settings_in(checkpoint := read_checkpoint(path), path)
    if folder and (record := folder / "run.json").exists():
        require_same_run(stored, path, recorded_settings(record), record)
    try:
        agent = registry.task(stored.task_name).loaded(checkpoint, path, stored, own_parts, device)
    except parts.CodeMissing as error:
        raise parts.CodeMissing(f"{folder or path}: {error}") from None
    agent.folder = folder
    return agent


def _locate(source: PathLike) -> tuple[Path, Path | None]:
    """The checkpoint, and the run folder if that is what was named."""
    path, shipped = as_path(source), {}
    if not path.exists() or registry.is_installed(str(source).partition("-")[0]):
        shipped = registry.task_of(source).shipped()
    if isinstance(source, str) and source in shipped:
        if path.is_file() or (path / "best.pt").exists():
            raise ValueError(
                f"{source} names both a shipped agent and a run here: "
                f"write ./{source} for your run, or {shipped[source]} for the shipped one"
            )
        return shipped[source], None
    if (path / "best.pt").is_file():
        return path / "best.pt", path
    if not path.is_file():
        raise FileNotFoundError(
            f"{source} is not a checkpoint, a run folder with a best.pt, "
            f"or a shipped agent ({', '.join(shipped)})"
        )
    return path, None


def _with_parts(stored: Any, own_parts: dict[str, Any], path: Path) -> Any:
    known = {f.name for f in dataclasses.fields(stored) if {"built_in", "convert"} & {*f.metadata}}
    if unknown := set(own_parts) - known:
        raise TypeError(f"load_agent() got {min(unknown)!r}, which is no part of this agent")
    settings = stored.replace(**own_parts)
    changed = sorted(reuse.differences(settings, stored, by_name=parts.is_own))
    if "superlatives" in changed and settings.vocabulary != stored.vocabulary:
        raise ValueError(f"{path} needs superlatives={stored.superlatives}")
    if changed:
        had = ", ".join(f"{name}={stored.to_dict()[name]}" for name in changed)
        raise ValueError(f"{path} was trained with {had}: pass the part of that name")
    return settings


def _settings_in(record: dict[str, Any], path: Path) -> Any:
    return registry.task_of_run(record["task"]).restored_settings(record["settings"], path)


def recorded_settings(path: Path) -> Any:
    """Those of a run.json, or of a checkpoint."""
    if path.suffix == ".pt":
        return _settings_in(read_checkpoint(path), path)
    return _settings_in(run_folder.read_record(path), path)


def require_same_run(settings: Any, path: Path, others: Any, other_path: Path) -> None:
    """Own parts count by name, since a run may be resumed after an edit to one."""
    if reuse.differences(settings, others, by_name=parts.is_own):
        raise ValueError(f"{path} and {other_path} are from different runs")
