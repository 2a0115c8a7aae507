"""The intervals, by hand and by how often they hold the truth in simulated experiments."""

import numpy as np
import pytest
from scipy.special import expit

from sgnutils import intervals
from sgnutils.intervals import Gap, interval

EXPERIMENTS = 300  # so a true coverage of 95% shows as 92% or more, 99 times in 100


def test_against_hand_worked_values():
    assert interval([0.5], 100) == pytest.approx((0.4038, 0.5962), abs=1e-4)
    assert interval([0.5, 0.5, 0.5], 100) == pytest.approx((0.4038, 0.5962), abs=1e-4)
    # Student's half-width is 4.303 * 0.1 / sqrt(3) = 0.2484, and hypot(0.2484, 0.0962) = 0.2664.
    assert interval([0.4, 0.5, 0.6], 100) == pytest.approx((0.2336, 0.7664), abs=1e-4)
    assert interval([0.1, 0.9], 100) == (0, 1)
    assert np.isnan([*interval([0.4, 0.6], np.nan), *intervals.mean_return([[3.0]])[1:]]).all()


def test_a_difference_is_newcombes():
    """His example of 56 / 70 against 48 / 80 has the limits 0.0524 and 0.3339."""
    ours, theirs = intervals.episode_luck(56 / 70, 70), intervals.episode_luck(48 / 80, 80)
    luck = intervals.luck_of_a_difference(ours, theirs, 0)
    assert intervals.limits(0.2, luck, 0) == pytest.approx((0.0524, 0.3339), abs=1e-4)


def wins(rng, skill, seeds, rooms):
    """[seed, room]. Seeds differ in skill, if there are several, and rooms in how hard they are."""
    spread = 0.3 if seeds > 1 else 0
    chance = expit(skill + rng.normal(0, spread, (seeds, 1)) + rooms)
    return rng.random(chance.shape) < chance


def true_rate(skill, seeds):
    spread = np.hypot(2, 0.3 if seeds > 1 else 0)
    return expit(skill + np.random.default_rng(0).normal(0, spread, 10**6)).mean()


@pytest.mark.parametrize(
    ("seeds", "episodes", "skill"), [(1, 10, 0), (1, 50, 4), (3, 200, 0), (3, 20, 5), (10, 300, 1)]
)
def test_they_hold_the_truth_as_often_as_they_say(seeds, episodes, skill):
    rng, held = np.random.default_rng(0), []
    rate, other = true_rate(skill, seeds), true_rate(skill - 0.5, seeds)
    for _ in range(EXPERIMENTS):
        rooms = rng.normal(0, 2, episodes)
        ours, theirs = wins(rng, skill, seeds, rooms), wins(rng, skill - 0.5, seeds, rooms)
        low, high = interval(ours.mean(axis=1), episodes)
        luck = intervals.luck_of_a_difference(
            *(intervals.episode_luck(each.mean(), episodes) for each in (ours, theirs)),
            intervals.correlation_of(ours.mean(axis=0), theirs.mean(axis=0)),
        )
        over_seeds = intervals.welch(ours.mean(axis=1), theirs.mean(axis=1))
        least, most = intervals.limits(ours.mean() - theirs.mean(), luck, over_seeds)
        held.append([low <= rate <= high, least <= rate - other <= most])
    assert (np.mean(held, axis=0) >= 0.92).all()


@pytest.mark.parametrize("seeds", [3, 10])
def test_so_do_those_of_returns(seeds):
    rng, held = np.random.default_rng(0), []
    for _ in range(EXPERIMENTS):
        _, low, high = intervals.mean_return(rng.normal(0, 1, (seeds, 1)) + rng.normal(0, 3, 40))
        held.append(low <= 0 <= high)
    assert np.mean(held) >= 0.92


def test_so_do_those_of_a_gap_and_of_the_difference_between_two():
    rng, held = np.random.default_rng(0), []
    for _ in range(EXPERIMENTS):
        # Half of the outcomes are settled by the room, which all four episodes share.
        draws = np.where(rng.random((4, 100)) < 0.5, rng.random(100), rng.random((4, 100)))
        wins = draws < np.array([[0.9], [0.6], [0.98], [0.9]])
        gap = (large := Gap.of(*wins[:2])).cells()
        more = large.beyond(Gap.of(*wins[2:]))
        held.append([gap["Low"] <= 30 <= gap["High"], more["Low"] <= 22 <= more["High"]])
    assert (np.mean(held, axis=0) >= 0.92).all()
