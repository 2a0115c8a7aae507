"""The two agents, as they play from observations."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from sgnrelated.house.envs import ACTIONS, STOP
from sgnrelated.house.goals import Goal
from sgnrelated.house.modular import Searcher
from sgnrelated.house.rules import StepSizes
from sgnrelated.house.seq2seq import NO_ACTION
from sgnrelated.house.understanding import understand
from sgnrelated.house.worker import Stuck
from sgnrelated.task import RelatedAgent


class HouseAgent(RelatedAgent):
    """It remembers its episode, so call `reset()` before each."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.reset()

    def make_env(self, split: str = "unseen", **arguments: Any) -> Any:
        if sizes := set(arguments) & set(StepSizes().to_dict()):
            raise ValueError(
                f"this agent knows only the default step sizes: leave out {min(sizes)}"
            )
        return super().make_env(split, **arguments)


class Imitator(HouseAgent):
    def reset(self, seed: int | None = None) -> None:
        self.reset_batch(1)

    def act(self, observation: dict[str, Any]) -> int:
        return self.act_in([0], [observation])[0]

    def reset_batch(self, count: int) -> None:
        self.take_over(self.policy.blank_memory(count), np.full(count, NO_ACTION))

    def take_over(self, memory: torch.Tensor, previous: np.ndarray) -> None:
        """Go on with some games, from these memories and last actions."""
        self._memory, self._previous = memory, previous
        self._tokens: dict[int, np.ndarray] = {}

    @torch.no_grad()
    def act_in(self, games: list[int], views: Sequence[Any]) -> list[int]:
        """The likeliest action in each of these games."""
        for game, view in zip(games, views, strict=True):
            if game not in self._tokens:
                self._tokens[game] = self.policy.tokens(view["goal"], view["steps"])
        inputs = (
            [view["image"] for view in views],
            [self._tokens[g] for g in games],
            self._previous[games],
        )
        outputs = self.policy.run(
            *(np.array(part)[:, None] for part in inputs), self._memory[games]
        )
        self._memory[games] = outputs.memory
        self._previous[games] = outputs.logits[:, 0].argmax(dim=1).cpu().numpy()
        return self._previous[games].tolist()


class Modular(HouseAgent):
    """It reads the goal, and searches for what the plan needs. `goal` is its reading.

    A goal that you gave is read by the house's grammar, and any other by the learned parser.
    """

    @property
    def doing(self) -> str:
        """The step of its plan that it has reached, such as "pickup vase"."""
        return self._searcher.doing

    def reset(self, seed: int | None = None) -> None:
        self.goal: Goal | None = None
        self._searcher = Searcher()

    def act(self, observation: dict[str, Any]) -> int:
        if "depth" not in observation or not all(n % 2 for n in observation["depth"].shape):
            raise ValueError("this agent needs sensors with a middle pixel: use agent.make_env()")
        self._searcher.see(observation)
        if self.goal is None:
            text = observation["goal"]
            try:
                is_given = observation.get("given")
                self.goal = (
                    understand(text) if is_given else Goal.of(self.policy.parse(text, prior=False))
                )
            except ValueError:  # it understood something that no house has
                return STOP
            self._actions = self._searcher.carry_out(self.goal)
        try:
            return ACTIONS.index(next(self._actions, "stop"))
        except Stuck:
            return STOP
