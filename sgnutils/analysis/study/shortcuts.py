"""Rules that pick an object without making the comparison that the sentence asks for.

Each is told the true colours and shapes, and walks perfectly. So it scores no less than an
agent that followed it.
"""

import functools
import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from sgnutils.analysis.study.probing import PROBES, facts, first_masks, probe_set
from sgnutils.task.episode import Episode
from sgnutils.task.episode_files import load_episodes
from sgnutils.task.grammar import SUPERLATIVES


def _candidates(episode: Episode) -> list[int]:
    return episode.instruction.candidates(episode.objects, episode.agent)


def _scores(episode: Episode) -> list[float]:
    """Of the candidates, the target's first."""
    score = episode.instruction.score
    return [score(episode.objects[i], episode.agent) for i in _candidates(episode)]


def ignore_superlative(episode: Episode) -> float:
    """The chance of success, for a random pick among the candidates."""
    return 1 / len(_candidates(episode))


def pass_threshold(episode: Episode, threshold: float) -> float:
    """The same, among those that score above a threshold; among all, if none does."""
    return float(_chances(_scores(episode), np.array([threshold]))[0])


def _chances(scores: list[float], thresholds: np.ndarray) -> np.ndarray:
    passing = (np.array(scores)[:, None] > thresholds).sum(axis=0)
    return 1 / np.where(passing > 0, passing, len(scores))


def best_thresholds(episodes: Sequence[Episode]) -> dict[str | None, float]:
    """For each superlative, the threshold that solves most of these episodes."""
    best: dict[str | None, float] = {None: 0.0}  # a plain sentence has one candidate anyway
    for word in SUPERLATIVES:
        rooms = [_scores(e) for e in episodes if e.instruction.superlative == word]
        if rooms:
            values = np.unique(np.concatenate(rooms))
            between = (values[1:] + values[:-1]) / 2
            best[word] = between[np.sum([_chances(s, between) for s in rooms], axis=0).argmax()]
    return best


def count_pixels(episode: Episode) -> float:
    """Face each candidate from the start, and pick the one with the most pixels.

    Shortest and farthest pick the one with the fewest.
    """
    start, candidates = episode.agent, _candidates(episode)
    things = [episode.objects[i] for i in candidates]
    headings = [math.degrees(math.atan2(start.z - t.z, t.x - start.x)) for t in things]
    masks = first_masks([replace(episode, agent=replace(start, heading=h)) for h in headings])
    sizes = (masks == np.array(candidates)[:, None, None]).sum(axis=(1, 2))
    wanted = (
        sizes.max() if episode.instruction.superlative in ("tallest", "closest") else sizes.min()
    )
    return float((sizes[0] == wanted) / (sizes == wanted).sum())


@functools.cache
def shortcut_results(difficulty: str) -> pd.DataFrame:
    """Each rule's chance of success in each probe episode. Thresholds are fitted on validation."""
    thresholds = best_thresholds(load_episodes(f"{difficulty}-validation"))
    rules = {
        "ignore the superlative": ignore_superlative,
        "best fixed threshold": lambda e: pass_threshold(e, thresholds[e.instruction.superlative]),
        "largest in pixels": count_pixels,
    }
    episodes = [episode for probe in PROBES for episode in probe_set(difficulty, probe)]
    tables = [
        facts(difficulty).assign(run=name, success=[rule(episode) for episode in episodes])
        for name, rule in rules.items()
    ]
    return pd.concat(tables, ignore_index=True)
