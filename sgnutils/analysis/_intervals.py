"""95% confidence intervals."""

from collections.abc import Sequence

import numpy as np
from scipy import stats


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
