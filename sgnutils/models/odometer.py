"""Dead reckoning from the agent's own actions. It never looks at the room."""

import numpy as np

from sgnutils.task.settings import TaskSettings
from sgnutils.task.world import ACTIONS, FORWARD, LEFT, RIGHT

READINGS = len(ACTIONS) + 7
_METRES = 4.0  # keeps the readings near 1


class Odometer:
    """Counts steps and turns for a batch of agents. A step into a wall fools it."""

    def __init__(self, settings: TaskSettings, size: int) -> None:
        self._settings = settings
        self._last = np.full(size, -1)
        self._steps = np.zeros(size)
        self._angle = np.zeros(size)  # radians to the left of the first heading
        self._offset = np.zeros(size, complex)  # from the start: ahead + i * left

    def record(self, actions: np.ndarray) -> None:
        self._last = actions.copy()
        self._steps += 1
        turns = (actions == LEFT).astype(int) - (actions == RIGHT)
        self._angle += np.radians(self._settings.turn_angle) * turns
        self._offset += self._settings.step_length * (actions == FORWARD) * np.exp(1j * self._angle)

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
