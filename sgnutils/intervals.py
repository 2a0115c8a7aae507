"""95% confidence intervals, and the time that a curve takes to reach a level.

A score has two kinds of luck: that of training, which another seed would change, and that of the
test episodes, which all seeds share. The first gets Student's interval, and the second Wilson's.
How far each reaches from the score is joined as the root of the sum of squares, on each side.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import stats

_RESAMPLES = 2000


def wilson(rate: float, episodes: int) -> tuple[float, float]:
    """For the success rate of one agent, over the choice of episodes."""
    low, high = stats.binomtest(round(rate * episodes), episodes).proportion_ci(method="wilson")
    return low, high


def student(values: Any) -> float:
    """Half the width of the interval for the mean of some values. One value shows no spread."""
    if np.ptp(values := np.asarray(values, float)) < 1e-12:
        return 0.0
    return stats.ttest_1samp(values, 0).confidence_interval().high - values.mean()


def welch(ones: Any, others: Any) -> float:
    """The same, for the difference between the means of two samples."""
    if not (student(ones) and student(others)):
        return student(ones) + student(others)
    limits = stats.ttest_ind(ones, others, equal_var=False).confidence_interval()
    return (limits.high - limits.low) / 2


def episode_luck(rate: float, episodes: float) -> np.ndarray:
    """How far Wilson's interval reaches below a rate, and above. NaN with no count of episodes."""
    if np.isnan([rate, episodes]).any():
        return np.full(2, np.nan)
    count = max(int(episodes), 1)
    return abs(np.array(wilson(rate, count)) - round(rate * count) / count)


def interval(rates: Sequence[float], episodes: float) -> tuple[float, float]:
    """95% limits for the mean of some seeds' success rates on one set of episodes."""
    mean = float(np.mean(rates))
    return limits(mean, episode_luck(mean, episodes), student(rates), least=0)


def limits(score: float, luck: Any, over_seeds: float, least: float = -1) -> tuple[float, float]:
    below, above = np.hypot(luck, over_seeds)
    low, high = np.clip([score - below, score + above], least, 1).tolist()
    return low, high


def luck_of_a_difference(ours: np.ndarray, theirs: np.ndarray, correlation: float) -> np.ndarray:
    """From two results of `episode_luck`, as in Newcombe (1998). Shared luck cancels."""
    theirs = theirs[::-1]  # their good luck lowers the difference
    return np.sqrt((ours**2 + theirs**2 - 2 * correlation * ours * theirs).clip(0))


def correlation_of(ours: Any, theirs: Any) -> float:
    """Of two agents' success, episode by episode.

    Newcombe's correction keeps it below 1: they may yet differ in an episode that was not played.
    """
    ours, theirs = np.asarray(ours, float), np.asarray(theirs, float)
    if (spread := ours.std() * theirs.std()) < 1e-12:
        return 0.0
    shared = np.mean((ours - ours.mean()) * (theirs - theirs.mean()))
    return float(min(shared, max(shared - 0.5 / len(ours), 0)) / spread)


def mean_return(seeds: Sequence[Any]) -> tuple[float, float, float]:
    """The mean of returns [seed, episode], and its limits. Student's interval serves for both."""
    mean = float((returns := np.array(seeds)).mean())
    luck = student(returns.mean(axis=0)) if returns.shape[1] > 1 else np.nan
    half = np.hypot(luck, student(returns.mean(axis=1)))
    return mean, mean - half, mean + half


@dataclass(frozen=True)
class Mean:
    """The mean of a grid [seed, room], or a difference of such means, with its sources of luck.

    Grids are subtracted seed by seed, and room by room if they name the same `rooms`. Student's
    interval serves for the rooms too, since their values need not be wins and losses.
    """

    value: float
    by_seed: np.ndarray
    by_room: dict[str, np.ndarray]

    @classmethod
    def of(cls, grid: Any, rooms: str = "") -> "Mean":
        """A NaN is a room that does not count for that seed."""
        value, counted = np.nanmean(grid := np.array(grid, float)), ~np.isnan(grid)
        by_room = np.nansum(grid - value, axis=0) / counted.sum(axis=0).mean()
        return cls(float(value), np.nanmean(grid, axis=1), {rooms: by_room})

    def __sub__(self, other: "Mean") -> "Mean":
        ours, theirs = self.by_room, other.by_room
        by_room = {name: ours.get(name, 0) - theirs.get(name, 0) for name in ours | theirs}
        return Mean(self.value - other.value, self.by_seed - other.by_seed, by_room)  # type: ignore[arg-type]

    def cells(self, name: str, suffix: str = "") -> dict[str, float]:
        """For a table: the value, and its 95% limits."""
        half = math.hypot(*map(student, [self.by_seed, *self.by_room.values()]))
        low, high = self.value - half, self.value + half
        return {name: self.value, f"Low{suffix}": low, f"High{suffix}": high}


def first_reached(x: Any, y: Any, level: float, *, between: bool = False) -> float:
    """The first x at which y is at least the level, or NaN. `between` interpolates to find it."""
    x, y = np.asarray(x), np.asarray(y, float)
    if not len(reached := np.flatnonzero(y >= level)):
        return np.nan
    around = slice(max(reached[0] - between, 0), reached[0] + 1)
    return float(np.interp(level, y[around], x[around]))
