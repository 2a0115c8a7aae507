"""A user's own episodes: a list, a file, or a function of a random.Random."""

import os
from collections.abc import Callable, Iterable, Mapping
from random import Random
from typing import Any

from sgnutils import parts
from sgnutils.task.episode import Episode, as_episode
from sgnutils.task.episode_files import load_episodes

Source = tuple[Episode, ...] | Callable[[Random], Any]


def as_source(given: Any) -> Source:
    if callable(given):
        return given
    if isinstance(given, str | os.PathLike):
        return tuple(load_episodes(given))
    if not isinstance(given, Iterable) or isinstance(given, Mapping):
        raise ValueError(
            "episodes come as a list, a file, or a function of a random.Random, "
            f"not as {type(given).__name__}"
        )
    if not (episodes := tuple(map(as_episode, given))):
        raise ValueError("episodes is empty: leave it out to have them generated")
    return episodes


def drawn(source: Callable[[Random], Any], rng: Random) -> Episode:
    contract = "a source of episodes is called with a random.Random, and returns one episode"
    with parts._expecting(contract):
        episode = source(rng)
        if not isinstance(episode, Episode | Mapping):
            raise TypeError(f"it returned a {type(episode).__name__}")
    if isinstance(episode, Episode):  # as after dataclasses.replace, which keeps the old target
        meant = episode.instruction.resolve(episode.objects, episode.agent)
        if meant != episode.target:
            raise ValueError(
                f"a source gave target {episode.target}, but '{episode.instruction}' means {meant}"
            )
    return as_episode(episode)
