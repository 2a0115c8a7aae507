"""The runs of `rl.train` on a GymTask, as a task that is loaded and scored like any other."""

import numbers
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import gymnasium as gym
import pandas as pd
import torch

from sgnutils.checked import abbreviated, checked_number
from sgnutils.parts import CodeMissing
from sgnutils.rl.checkpoints import load_weights
from sgnutils.rl.gym_network import AsArrays
from sgnutils.rl.gym_task import GymTask, Player
from sgnutils.rl.learner import try_model
from sgnutils.rl.run_folder import read_record
from sgnutils.rl.settings import DQNSettings, PPOSettings
from sgnutils.training.agent import Agent, AgentTask

_FIRST_TEST_START, _TEST_EPISODES = 10**6, 100  # validation starts at 0


class GymAgent(Agent):
    """It takes observations as its environment gives them, text included."""

    def __init__(
        self, source: GymTask, settings: Any, checkpoint: dict[str, Any], path: Path
    ) -> None:
        with AsArrays(source.make_env()) as env, torch.random.fork_rng(devices=[]):
            model = source.make_model(settings, env.observation_space, env.action_space)
            one = gym.vector.SyncVectorEnv([lambda: env]).reset(seed=0)[0]  # type: ignore[var-annotated]
            try_model(model, one, int(env.action_space.n))  # type: ignore[attr-defined]
        load_weights(model, checkpoint, path)
        super().__init__(settings, model)
        self.gym_task, self._as_arrays = source, env.observation
        self.reset(seed=0)

    def make_env(self, **changes: Any) -> gym.Env:
        """An environment like those that it trained in."""
        return self.gym_task.make_env(**changes)

    def reset(self, seed: int | None = None) -> None:
        """Forget the last episode. A seed makes its actions repeatable."""
        source: Any = self._player.rngs[0] if seed is None else seed
        self._player: Player = self.gym_task.player(self.policy, self.settings, [source])

    @torch.no_grad()
    def act(self, observation: Any) -> int:
        return self._player.act({0: self._as_arrays(observation)})[0]


class GymRuns(AgentTask):
    name, measure, presets, row_columns = "gym", "reward", {}, ("reward",)

    def restored_settings(self, saved: dict[str, Any], path: Path) -> Any:
        return (DQNSettings if "replay_steps" in saved else PPOSettings).restored(saved, path)

    def loaded(
        self, checkpoint: dict[str, Any], path: Path, stored: Any, own: dict[str, Any], device: str
    ) -> GymAgent:
        settings = stored.replace(device=device)
        return GymAgent(GymTask.of_run(checkpoint, own), settings, checkpoint, path)

    def evaluate(
        self, agent: GymAgent, episodes: Any, renderer: str = "fast", seed: int = 0
    ) -> pd.DataFrame:
        """`episodes` is "test", "validation", a number of test episodes, or their seeds."""
        if renderer != "fast":
            raise ValueError("renderer is for agents in the room")
        if isinstance(episodes, str) and episodes in ("test", "validation"):
            episodes = (
                _TEST_EPISODES if episodes == "test" else range(agent.settings.validation_episodes)
            )
        if isinstance(episodes, numbers.Real) or isinstance(episodes, str) and episodes.isdigit():
            count = checked_number("episodes", episodes, int, 1, 10**6)
            episodes = range(_FIRST_TEST_START, _FIRST_TEST_START + count)
        is_list = isinstance(episodes, Iterable) and not isinstance(episodes, str)
        if not is_list or not (starts := list(episodes)):
            raise ValueError(
                "this agent's episodes are 'test', 'validation', a number or a list of seeds, "
                f"not {abbreviated(episodes)}"
            )
        starts = [checked_number("an episode's seed", start, int, 0, 2**63) for start in starts]
        rows = agent.gym_task.play(agent.policy, agent.settings, starts, seed)
        return rows.assign(kind=agent.gym_task.name)

    def test_of_run(self, folder: Path, settings: Any) -> tuple[pd.DataFrame, str]:
        """It has no rows if they need the user's code."""
        environment = read_record(folder / "run.json")["task"]
        try:
            return super().test_of_run(folder, settings)[0], environment
        except CodeMissing:
            return pd.DataFrame(), environment

    def scores(self, rows: pd.DataFrame) -> dict[str, float]:
        return {"reward": rows.reward.mean()}
