"""An agent that follows a sentence on foot: a network, and its memory of each episode."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from sgnutils.models.objects import Mind, ObjectPolicy
from sgnutils.rl.rollout import mask_logits, one_step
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
        self._memory = self.policy.blank_memory(len(rngs)).to(self.device)
        self._first = torch.ones(len(rngs), 1, dtype=torch.bool, device=self.device)
        self.mind = Mind(self.policy, len(rngs)) if isinstance(self.policy, ObjectPolicy) else None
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
        if self.mind:
            self.mind.action[rooms] = actions
        return actions

    def _choose(self, seen: dict[str, np.ndarray], rooms: np.ndarray) -> np.ndarray:
        if self.mind:
            seen = self.mind.look(seen["image"], seen["instruction"], rooms)
        inputs = one_step(seen, self.device)
        outputs = self.policy(inputs, self._first[rooms], self._memory[rooms])
        self._first[rooms] = False
        self._memory[rooms] = outputs.memory
        self.probabilities = mask_logits(outputs.logits, inputs)[:, 0].softmax(dim=1).cpu().numpy()
        if self.settings.greedy:
            return self.probabilities.argmax(axis=1)
        draws = np.array([[self._rngs[room].random()] for room in rooms])
        return (draws >= self.probabilities.cumsum(axis=1)[:, :-1]).sum(axis=1)
