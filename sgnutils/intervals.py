"""95% confidence intervals, and the time that a curve takes to reach a level.

A score has two kinds of luck: that of training, which another seed would change, and that of the
test episodes, which all seeds share. The first gets Student's interval, and the second Wilson's.
How far each reaches from the score is joined as the root of the sum of squares, on each side.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import stats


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


@dataclass(frozen=True)
class Gap:
    """An agent's success on plain sentences minus that on superlatives, with its episodes' luck."""

    plain: np.ndarray
    superlative: np.ndarray
    luck: np.ndarray

    @classmethod
    def of(cls, plain: Any, superlative: Any, paired: bool = True) -> "Gap":
        """Each has a win or a loss for each episode. `paired` ones are twins, in the same order."""
        plain, superlative = np.asarray(plain, float), np.asarray(superlative, float)
        ours, theirs = (episode_luck(wins.mean(), len(wins)) for wins in (plain, superlative))
        shared = correlation_of(plain, superlative) if paired else 0.0
        return cls(plain, superlative, luck_of_a_difference(ours, theirs, shared))

    @property
    def value(self) -> float:
        return self.plain.mean() - self.superlative.mean()

    def cells(self) -> dict[str, float]:
        """For a table, in percent: both rates, and the gap with its 95% limits."""
        numbers = (
            self.superlative.mean(),
            self.plain.mean(),
            self.value,
            *limits(self.value, self.luck, 0),
        )
        return dict(
            zip(
                ("Superlative", "Plain", "Gap", "Low", "High"), 100 * np.array(numbers), strict=True
            )
        )

    def beyond(self, other: "Gap") -> dict[str, float]:
        """The same, for how much larger this gap is than another in the same rooms."""
        shared = correlation_of(self.plain - self.superlative, other.plain - other.superlative)
        more, luck = self.value - other.value, luck_of_a_difference(self.luck, other.luck, shared)
        return dict(
            zip(
                ("Points", "Low", "High"),
                100 * np.array([more, *limits(more, luck, 0)]),
                strict=True,
            )
        )


def mean_return(seeds: Sequence[Any]) -> tuple[float, float, float]:
    """The mean of returns [seed, episode], and its limits. Student's interval serves for both."""
    mean = float((returns := np.array(seeds)).mean())
    luck = student(returns.mean(axis=0)) if returns.shape[1] > 1 else np.nan
    half = np.hypot(luck, student(returns.mean(axis=1)))
    return mean, mean - half, mean + half


def first_reached(x: Any, y: Any, level: float, *, between: bool = False) -> float:
    """The first x at which y is at least the level, or NaN. `between` interpolates to find it."""
    x, y = np.asarray(x), np.asarray(y, float)
    if not len(reached := np.flatnonzero(y >= level)):
        return np.nan
    around = slice(max(reached[0] - between, 0), reached[0] + 1)
    return float(np.interp(level, y[around], x[around]))
