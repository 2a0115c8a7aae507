"""95% confidence intervals, and the time that a curve takes to reach a level."""

import functools
import zlib
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import stats

_RESAMPLES = 2000


def wilson(rate: float, episodes: int) -> tuple[float, float]:
    """For the success rate of one agent, over the choice of episodes."""
    low, high = stats.binomtest(round(rate * episodes), episodes).proportion_ci(method="wilson")
    return low, high


def over_seeds(scores: Sequence[float], below: float, above: float) -> tuple[float, float]:
    """Student's interval for the mean of some seeds, stretched to at least `below` and `above` it.

    All seeds play the same episodes, so the luck of those does not average out: the two least
    half-widths stand for it.
    """
    mean, count = float(np.mean(scores)), len(scores)
    half_width = stats.t.ppf(0.975, count - 1) * stats.sem(scores) if count > 1 else 0.0
    return mean - max(below, half_width), mean + max(above, half_width)


def interval(rates: Sequence[float], episodes: int) -> tuple[float, float]:
    """95% limits for the mean of some seeds' success rates on one set of episodes."""
    mean = float(np.mean(rates))
    low, high = wilson(mean, episodes)
    low, high = over_seeds(rates, mean - low, high - mean)
    return max(low, 0.0), min(high, 1.0)


def mean_return(seeds: Sequence[Any]) -> tuple[float, float, float]:
    """The mean of some seeds' returns on one set of episodes, and its 95% limits."""
    returns = np.array(seeds)
    mean = float(returns.mean())
    luck = mean - over_seeds(returns.mean(axis=0), 0, 0)[0]
    return mean, *over_seeds(returns.mean(axis=1), luck, luck)


@functools.lru_cache(maxsize=8)
def _times_drawn(count: int, name: str) -> np.ndarray:
    rng = np.random.default_rng(zlib.crc32(name.encode()))
    return np.vstack([np.ones(count), rng.multinomial(count, [1 / count] * count, _RESAMPLES)])


def redrawn(grid: Any, rooms: str = "") -> np.ndarray:
    """The mean of a grid [seed, room], and then its means with the seeds and rooms drawn anew.

    Grids with as many seeds get the same draws of them, and grids that name the same `rooms` the
    same draws of those. So a difference of two results is a paired bootstrap. NaN is skipped.
    """
    grid = np.array(grid, float)
    by_seed, by_room = _times_drawn(len(grid), "seeds"), _times_drawn(grid.shape[1], rooms)
    total, count = ((by_seed @ x * by_room).sum(1) for x in (np.nan_to_num(grid), ~np.isnan(grid)))
    return total / count


def estimate(draws: np.ndarray, name: str, suffix: str = "") -> dict[str, float]:
    """Three cells of a table: a result of `redrawn`, and its 95% limits."""
    low, high = np.percentile(draws[1:], [2.5, 97.5])
    return {name: draws[0], f"Low{suffix}": low, f"High{suffix}": high}


def first_reached(x: Any, y: Any, level: float, *, between: bool = False) -> float:
    """The first x at which y is at least the level, or NaN. `between` interpolates to find it."""
    x, y = np.asarray(x), np.asarray(y, float)
    if not len(reached := np.flatnonzero(y >= level)):
        return np.nan
    around = slice(max(reached[0] - between, 0), reached[0] + 1)
    return float(np.interp(level, y[around], x[around]))
