"""Ways to play that need no learning, to measure agents against."""

import dataclasses
from collections.abc import Callable, Iterable, Sequence

import numpy as np
import pandas as pd

from sgnutils.analysis.evaluation import score
from sgnutils.task.episode import Episode
from sgnutils.task.expert import plan
from sgnutils.task.settings import TaskSettings
from sgnutils.task.world import ACTIONS
from sgnutils.training.play import Attempt, _attempts

Baseline = Callable[[Episode, TaskSettings, np.random.Generator], Iterable[int]]


def _way_to(thing: int, episode: Episode, settings: TaskSettings) -> list[int]:
    return plan(dataclasses.replace(episode, target=thing), settings)


def _nearest(episode: Episode) -> int:
    return int(np.argmin([thing.distance_to(episode.agent) for thing in episode.objects]))


BASELINES: dict[str, Baseline] = {
    "random-actions": lambda _, task, rng: rng.integers(len(ACTIONS), size=task.max_steps),
    "random-object": lambda e, task, rng: _way_to(int(rng.integers(len(e.objects))), e, task),
    "nearest-object": lambda e, task, _: _way_to(_nearest(e), e, task),
    "expert": lambda e, task, _: plan(e, task),
}


def evaluate_baseline(
    baseline: Baseline, episodes: Sequence[Episode], settings: TaskSettings, seed: int = 0
) -> pd.DataFrame:
    """The same rows as `evaluate` gives for an agent."""
    rng = np.random.default_rng(seed)
    attempts = (_attempt(e, baseline(e, settings, rng), settings) for e in episodes)
    return score(episodes, attempts, settings)


def _attempt(episode: Episode, actions: Iterable[int], settings: TaskSettings) -> Attempt:
    left = iter(actions)
    (attempt,) = _attempts([episode], settings, lambda *_: next(left, None))
    # To stop short is never to arrive.
    return dataclasses.replace(attempt, outcome=attempt.outcome.replace("running", "timeout"))
