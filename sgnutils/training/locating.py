"""What an agent can work out once its episode has ended: where the target was, and if it won."""

from typing import Any, NamedTuple

import numpy as np


class Walk(NamedTuple):
    """One entry a step. Places are complex numbers of metres from the start: ahead + i * left."""

    position: np.ndarray  # before the step
    heading: np.ndarray  # of length 1
    reward: np.ndarray


def by_reward(walk: Walk) -> complex | None:
    """The target's place, if the reward pays for progress and the walk was not straight.

    The rewards so far then say how much nearer each position p is than the first, in some unit u:
    |p - target| = |target| - u * gained. Its square is linear in four unknowns, as in GPS.
    """
    position, reward = walk.position, walk.reward[:-1]  # the last step may hold a prize
    if (moved := position[1:] != position[:-1]).sum() < 4 or moved.all():
        return None
    gained = np.cumsum(reward - reward[~moved][0])  # less what a step costs that goes nowhere
    if not gained.any():
        return None
    p, gained = position[1:], gained / abs(gained).max()
    terms = np.stack([2 * p.real, 2 * p.imag, -2 * gained, gained**2], axis=1)
    (ahead, left, _, unit_squared), _, rank, _ = np.linalg.lstsq(terms, abs(p) ** 2, rcond=1e-7)
    if rank < 4 or unit_squared <= 0:
        return None
    target = complex(ahead, left)
    nearer = abs(target) - abs(p - target)
    return target if abs(abs(nearer) - abs(gained) * unit_squared**0.5).max() < 1e-3 else None


def by_touch(walk: Walk) -> None:
    """Leaves the reward's progress term unused, so that only a touched object has a place."""


class Wins:
    """Tells wins from wrong objects by the last reward, whatever the size of the rewards.

    It keeps the range of the rewards of ordinary steps, and that of steps that touch an object.
    Two touches that differ by more than ordinary steps do are a loss and a win. But if some
    touch pays clearly more than any ordinary step, one that does not is a loss, whatever it cost.
    """

    def __init__(self) -> None:
        self.ordinary, self.touches = (np.inf, -np.inf), (np.inf, -np.inf)

    def note(self, ordinary: np.ndarray, touches: np.ndarray) -> None:
        self.ordinary, self.touches = (
            (float(np.append(new, low).min()), float(np.append(new, high).max()))
            for new, (low, high) in ((ordinary, self.ordinary), (touches, self.touches))
        )

    @property
    def threshold(self) -> float | None:
        """A last reward above this is a win. It is None until one has stood out."""
        (low, high), (worst, best) = self.ordinary, self.touches
        luck = 1.5 * max(high - low, 0) + 1e-6 * max(abs(worst), abs(best))
        prize = high + luck / 2
        if best - worst > luck:
            return max(worst + luck, prize) if best > prize else worst + luck
        return prize if worst > prize > -np.inf else None

    def state_dict(self) -> dict[str, Any]:
        return dict(vars(self))

    def load_state_dict(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
