"""A check that a reward of the user's lets an agent tell its wins from its wrong objects."""

from typing import Any

import numpy as np
from gymnasium.vector import VectorEnv, VectorWrapper

from sgnutils.training.locating import Wins

_TOUCHES, _MOST_MISTAKES = 100, 3


class RewardAudit(VectorWrapper):
    """It knows how each episode really ended. It only ever refuses, and tells the agent nothing."""

    def __init__(self, envs: VectorEnv) -> None:
        super().__init__(envs)
        self._wins, self._touches = Wins(), list[tuple[float, bool]]()

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, dict]:
        observation, reward, touched, truncated, info = self.env.step(actions)
        self._wins.note(reward[~touched], reward[touched])
        if touched.any() and "final_info" in info:
            won = info["final_info"]["outcome"][touched] == "success"
            self._touches += zip(reward[touched], won, strict=True)
        if len(self._touches) >= _TOUCHES:
            self._check(*map(np.array, zip(*self._touches, strict=True)))
            self._touches.clear()
        return observation, reward, touched, truncated, info

    def _check(self, reward: np.ndarray, won: np.ndarray) -> None:
        if (threshold := self._wins.threshold) is None:  # then no episode is taken for a win yet
            return
        if (mistakes := int(((reward > threshold) != won).sum())) > _MOST_MISTAKES:
            raise ValueError(
                f"this agent tells a win from a wrong object by the last reward, and with your "
                f"reward it was wrong about {mistakes} of {len(won)} touches. Pay clearly more for "
                "a win than for any other step, and no more for a wrong object than for a step"
            )
