"""An agent that follows a sentence on foot: a network, and its memory of each episode."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from sgnutils.models.objects import ObjectPolicy, Tracker
from sgnutils.rl.rollout import EpisodeMemory
from sgnutils.training.agent import Agent


class Navigator(Agent):
    """Sees pixels, the instruction and its own past actions, and nothing else."""

    image_shape: tuple[int, int, int]

    def __init__(self, settings: Any, policy: Any) -> None:
        super().__init__(settings, policy)
        self._rngs = [np.random.default_rng(settings.seed)]
        self.reset()

    def reset(self, seed: int | None = None) -> None:
        """Forget the last episode. A seed makes sampled actions repeatable."""
        self.reset_batch([self._rngs[0] if seed is None else np.random.default_rng(seed)])

    def act(self, observation: dict[str, np.ndarray]) -> int:
        """Choose an action. Afterwards `probabilities[0]` holds the chance that each one had."""
        batch = {key: np.array([observation[key]]) for key in ("image", "instruction")}
        return int(self.act_batch(batch, np.array([0]))[0])

    def reset_batch(self, rngs: Sequence[np.random.Generator]) -> None:
        """Start one episode for each random generator."""
        self._rngs = list(rngs)
        self._memory = EpisodeMemory(self.policy, len(rngs))
        self.tracker = (
            Tracker(self.policy, len(rngs)) if isinstance(self.policy, ObjectPolicy) else None
        )
        self.probabilities = np.empty((0, 3))

    @torch.no_grad()
    def act_batch(self, observation: dict[str, np.ndarray], rooms: np.ndarray) -> np.ndarray:
        """Actions for `rooms`, the episodes that are still running."""
        if (got := observation["image"].shape[1:]) != self.image_shape:
            raise ValueError(
                f"this agent takes images of shape {self.image_shape}, not {got}: "
                "use agent.make_env()"
            )
        tokens = observation["instruction"].astype(np.int64)
        actions = self._choose(observation | {"instruction": tokens}, rooms)
        if self.tracker:
            self.tracker.action[rooms] = actions
        return actions

    def _choose(self, seen: dict[str, np.ndarray], rooms: np.ndarray) -> np.ndarray:
        if self.tracker:
            seen = self.tracker.look(seen["image"], seen["instruction"], rooms)
        self.probabilities = self._memory.logits(seen, rooms).softmax(dim=1).cpu().numpy()
        if self.settings.greedy:
            return self.probabilities.argmax(axis=1)
        draws = np.array([[self._rngs[room].random()] for room in rooms])
        return (draws >= self.probabilities.cumsum(axis=1)[:, :-1]).sum(axis=1)
