"""Dead reckoning from the agent's own actions and pictures. It never reads the simulator."""

from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.vector import VectorEnv, VectorWrapper
from gymnasium.vector.utils import batch_space

from sgnutils.task.settings import TaskSettings
from sgnutils.task.world import ACTIONS, FORWARD, LEFT, RIGHT

READINGS = len(ACTIONS) + 7
_METRES = 4.0  # keeps the readings near 1


class Standstill:
    """Tells which agents see just what they saw before. After a step, that means a wall."""

    _ROWS = 4  # of the picture, which are enough to compare

    def __init__(self, size: int) -> None:
        self._size, self._before = size, np.empty(0)

    def __call__(self, images: np.ndarray, agents: np.ndarray) -> np.ndarray:
        now = images[:, np.linspace(0, images.shape[1] - 1, self._ROWS, dtype=int)]
        if not self._before.size:
            self._before = np.zeros((self._size, *now.shape[1:]), now.dtype)
        same = (now == self._before[agents]).all(axis=(1, 2, 3))
        self._before[agents] = now
        return same


class Odometer:
    """Counts steps and turns for a batch of agents."""

    def __init__(self, settings: TaskSettings, size: int) -> None:
        self._settings = settings
        self._last = np.full(size, -1)
        self._steps = np.zeros(size)
        self._angle = np.zeros(size)  # radians to the left of the first heading
        self._offset = np.zeros(size, complex)  # from the start: ahead + i * left
        self._standstill = Standstill(size)

    def record(self, actions: np.ndarray) -> None:
        self._last = actions.copy()
        self._steps += 1
        turns = (actions == LEFT).astype(int) - (actions == RIGHT)
        self._angle += np.radians(self._settings.turn_angle) * turns
        self._offset += self._settings.step_length * (actions == FORWARD) * np.exp(1j * self._angle)

    def see(self, images: np.ndarray, agents: np.ndarray) -> None:
        """Take back each step that a wall has blocked."""
        blocked = agents[self._standstill(images, agents) & (self._last[agents] == FORWARD)]
        self._offset[blocked] -= self._settings.step_length * np.exp(1j * self._angle[blocked])

    def reset(self, which: np.ndarray) -> None:
        self._last[which] = -1
        self._steps[which] = self._angle[which] = self._offset[which] = 0

    def read(self) -> np.ndarray:
        """[agent, READINGS]: last action, two clocks, heading, and the way back to the start."""
        home = -self._offset * np.exp(-1j * self._angle) / _METRES
        readings = [self._last == action for action in range(len(ACTIONS))]
        readings += [self._steps / self._settings.max_steps, np.minimum(self._steps / 12, 1)]
        readings += [np.sin(self._angle), np.cos(self._angle), home.real, home.imag, abs(home)]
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
            self._odometer.see(np.stack([info["final_obs"][env]["image"] for env in ended]), ended)
            for env, readings in zip(ended, self._odometer.read()[ended], strict=True):
                info["final_obs"][env] = info["final_obs"][env] | {"odometry": readings}
            self._odometer.reset(done)
        self._odometer.see(observation["image"], np.arange(self.num_envs))
        observation = observation | {"odometry": self._odometer.read()}
        return observation, reward, terminated, truncated, info
