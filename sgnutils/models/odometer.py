"""Dead reckoning from the agent's own actions and pictures. It never reads the simulator."""

from typing import Any, NamedTuple

import numpy as np
import torch
from gymnasium import spaces
from gymnasium.vector import VectorEnv, VectorWrapper
from gymnasium.vector.utils import batch_space

from sgnutils.rl.rollout import stacked
from sgnutils.task.settings import TaskSettings
from sgnutils.task.world import ACTIONS

READINGS = len(ACTIONS) + 7
_METRES = 4.0  # keeps the readings near 1
_TOUCH = 0.95  # metres between the centres of the agent and a touched object, roughly


class Body(NamedTuple):
    """What each action does."""

    turns: tuple[float, ...]  # degrees to the left
    steps: tuple[float, ...]  # metres ahead
    touch: float  # metres between its centre and an object's as they touch, roughly
    # With momentum, each action also carries the body by a drift, which is made of these shares
    keeps: float = 0.0  # of the last action's drift
    gains: float = 0.0  # and of its step
    held_turn: float = 1.0  # times as far, for a turn that follows a turn

    @classmethod
    def of_the_room(cls, settings: TaskSettings) -> "Body":
        turn = settings.turn_angle
        return cls((turn, -turn, 0), (0, 0, settings.step_length), _TOUCH)


class DeadReckoning:
    """Where some agents are, as complex numbers of metres from their starts: ahead + i * left."""

    _ROWS = 4  # of the picture, which are enough to tell whether it has changed

    def __init__(self, body: Body, agents: int) -> None:
        self.body = body
        self.position, self.heading = np.zeros(agents, complex), np.ones(agents, complex)
        self.action, self.steps = np.full(agents, -1), np.zeros(agents, np.int64)
        self.drift, self.blocked = np.zeros(agents, complex), np.zeros(agents, bool)
        self._turning, self._came_from = np.zeros(agents, bool), np.zeros(agents, complex)
        self._rows = np.empty(0)

    def reset(self, which: np.ndarray) -> None:
        self.position[which], self.heading[which], self.action[which] = 0, 1, -1
        self.steps[which] = self.drift[which] = 0

    def move(self, agents: Any = slice(None)) -> None:
        """Follow each one's `action`, which is -1 before its first."""
        body, action = self.body, self.action[agents]
        turn, step = (np.array([*each, 0.0])[action] for each in (body.turns, body.steps))
        turn, self._turning[agents] = turn * body.held_turn ** self._turning[agents], turn != 0
        self.heading[agents] *= np.exp(1j * np.radians(turn))
        step, drift = step * self.heading[agents], self.drift[agents]
        self._came_from[agents] = self.position[agents]
        self.position[agents] += step + drift
        self.drift[agents] = body.keeps * drift + body.gains * step
        self.steps[agents] += action >= 0

    def see(self, images: Any, agents: np.ndarray) -> None:
        """Take back each step that left the picture as it was, since it must have met a wall."""
        rows = images[:, np.linspace(0, images.shape[1] - 1, self._ROWS, dtype=int)]
        rows = rows.cpu().numpy() if torch.is_tensor(rows) else rows
        if not self._rows.size:
            self._rows = np.zeros((len(self.steps), *rows.shape[1:]), rows.dtype)
        stepped = np.array([*self.body.steps, 0.0])[self.action[agents]] != 0
        self.blocked[agents] = stepped & (rows == self._rows[agents]).all(axis=(1, 2, 3))
        self._rows[agents], blocked = rows, agents[self.blocked[agents]]
        self.position[blocked], self.drift[blocked] = self._came_from[blocked], 0


class Odometer(DeadReckoning):
    """Dead reckoning in the room, as a network's input."""

    def __init__(self, settings: TaskSettings, size: int) -> None:
        super().__init__(Body.of_the_room(settings), size)
        self._max_steps = settings.max_steps

    def record(self, actions: np.ndarray) -> None:
        self.action[:] = actions
        self.move()

    def read(self) -> np.ndarray:
        """[agent, READINGS]: last action, two clocks, heading, and the way back to the start."""
        home = -self.position * self.heading.conj() / _METRES
        readings = [self.action == action for action in range(len(ACTIONS))]
        readings += [self.steps / self._max_steps, np.minimum(self.steps / 12, 1)]
        readings += [self.heading.imag, self.heading.real, home.real, home.imag, abs(home)]
        return np.stack(readings, axis=1, dtype=np.float32)


def decode_pose(readings: Any) -> tuple[Any, Any]:
    """Readings [..., READINGS] as two complex numbers: metres from the start, and the heading."""
    heading = readings[..., 6] + 1j * readings[..., 5]
    return -_METRES * (readings[..., 7] + 1j * readings[..., 8]) * heading, heading


def with_readings(space: Any) -> spaces.Dict:
    return spaces.Dict(**space.spaces, odometry=spaces.Box(-np.inf, np.inf, (READINGS,)))


class WithOdometry(VectorWrapper):
    """Adds "odometry" to the observations of a batch with same-step autoreset."""

    def __init__(self, envs: VectorEnv, settings: TaskSettings) -> None:
        super().__init__(envs)
        self._odometer = Odometer(settings, envs.num_envs)
        self.single_observation_space = with_readings(envs.single_observation_space)
        self.observation_space = batch_space(self.single_observation_space, envs.num_envs)

    def reset(self, **arguments: Any) -> tuple[Any, dict]:
        observation, info = self.env.reset(**arguments)
        self._odometer.reset(np.ones(self.num_envs, bool))
        self._odometer.see(observation["image"], np.arange(self.num_envs))
        return observation | {"odometry": self._odometer.read()}, info

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, dict]:
        observation, reward, terminated, truncated, info = self.env.step(actions)
        self._odometer.record(actions)
        if (done := terminated | truncated).any():
            ended = np.flatnonzero(done)
            self._odometer.see(stacked([info["final_obs"][env]["image"] for env in ended]), ended)
            for env, readings in zip(ended, self._odometer.read()[ended], strict=True):
                info["final_obs"][env] = info["final_obs"][env] | {"odometry": readings}
            self._odometer.reset(done)
        self._odometer.see(observation["image"], np.arange(self.num_envs))
        observation = observation | {"odometry": self._odometer.read()}
        return observation, reward, terminated, truncated, info
