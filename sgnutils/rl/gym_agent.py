"""The agent of a GymTask's run."""

import numbers
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import gymnasium as gym
import pandas as pd
import torch

from sgnutils.checked import abbreviated, checked_number
from sgnutils.rl.checkpoints import load_weights
from sgnutils.rl.gym_network import AsArrays
from sgnutils.rl.gym_task import GymTask, Player
from sgnutils.rl.learner import try_model, usable_device
from sgnutils.rl.run_folder import read_curve

_FIRST_TEST_START, _TEST_EPISODES = 10**6, 100  # validation starts at 0


class GymAgent:
    """It takes observations as its environment gives them, text included."""

    def __init__(
        self, task: GymTask, settings: Any, checkpoint: dict[str, Any], path: Path
    ) -> None:
        self.task, self.settings, self._path = task, settings, path
        self.folder: Path | None = None
        with AsArrays(task.make_env()) as env, torch.random.fork_rng(devices=[]):
            model = task.make_model(settings, env.observation_space, env.action_space)
            one = gym.vector.SyncVectorEnv([lambda: env]).reset(seed=0)[0]  # type: ignore[var-annotated]
            try_model(model, one, int(env.action_space.n))  # type: ignore[attr-defined]
        load_weights(model, checkpoint, path)
        self.policy, self._as_arrays = model.to(usable_device(settings.device)), env.observation
        self.reset(seed=0)

    @property
    def curve(self) -> pd.DataFrame:
        return read_curve(self._path.parent)

    def make_env(self, **changes: Any) -> gym.Env:
        """An environment like those that it trained in."""
        return self.task.make_env(**changes)

    def reset(self, seed: int | None = None) -> None:
        """Forget the last episode. A seed makes its actions repeatable."""
        source: Any = self._player.rngs[0] if seed is None else seed
        self._player: Player = self.task.player(self.policy, self.settings, [source])

    @torch.no_grad()
    def act(self, observation: Any) -> int:
        return self._player.act({0: self._as_arrays(observation)})[0]

    def evaluate(self, episodes: Any = "test", seed: int = 0) -> pd.DataFrame:
        """`episodes` is "test", "validation", a number of test episodes, or their seeds."""
        if isinstance(episodes, str) and episodes in ("test", "validation"):
            episodes = (
                _TEST_EPISODES if episodes == "test" else range(self.settings.validation_episodes)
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
        return self.task.play(self.policy, self.settings, starts, seed).assign(kind=self.task.name)
