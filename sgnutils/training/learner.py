"""The learner, set up for the room."""

from typing import Any

from sgnutils.rl import learner
from sgnutils.training._task import RoomTask
from sgnutils.training.agent import Agent
from sgnutils.training.settings import Settings


class Learner(learner.Learner):
    def __init__(self, settings: Settings) -> None:
        super().__init__(RoomTask(settings), settings)
        self.agent = Agent._of(settings, self.model)
        self.auxiliary: Any = self.extra.supervised
        self.envs = self.envs.unwrapped  # the rooms themselves, without the odometry
