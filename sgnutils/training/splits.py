"""The episodes that a run trains on, chooses its checkpoint on, and is tested on."""

from functools import partial
from random import Random

from sgnutils import parts
from sgnutils.files import digest
from sgnutils.task.episodes import (
    FROZEN_SETS,
    Episode,
    Source,
    draw_from,
    load_frozen,
    load_test_sets,
)
from sgnutils.task.generator import random_episode, sentence_pools, training_episode
from sgnutils.task.grammar import SUPERLATIVES, WITHHELD
from sgnutils.training.settings import Settings

_HELD_OUT = 10  # of a list with no validation set of its own, every tenth episode
_COUNT = 1000
_VALIDATION_SEED, _TEST_SEED = 901, 902


def _own(settings: Settings, name: str) -> Source | None:
    if (given := getattr(settings, name)) in FROZEN_SETS:
        return tuple(load_frozen(given))
    return parts.find(name, given, {}) if given else None


def _listed(source: Source, count: int, seed: int, settings: Settings) -> list[Episode]:
    if not callable(source):
        return list(source)
    rng = Random(seed)
    return [draw_from(source, rng, settings) for _ in range(count)]


def frozen_rooms(settings: Settings) -> str | None:
    """The name of the frozen sets that hold the kind of room that the generator would make."""
    usual = set(settings.superlatives) == set(SUPERLATIVES)
    usual &= settings.landmarks or settings.grammar == "paper"
    if not usual or settings.object_count or settings.free_widths:
        return None
    name = settings.difficulty + ("" if settings.margin == 1 else f"-margin{settings.margin:g}")
    if settings.grammar == "extended":
        name += "-extended"
    return name if f"{name}-validation" in FROZEN_SETS else None


def training(settings: Settings) -> Source | None:
    """None leaves it to the generator."""
    source, count = _own(settings, "episodes"), settings.train_episodes
    seed = 2**32 + settings.seed  # set apart from the small seeds of the frozen sets
    if isinstance(source, tuple):
        return tuple(e for i, e in enumerate(source, 1) if settings.validation or i % _HELD_OUT)
    if count:
        source = source or partial(training_episode, settings)
        return tuple(_listed(source, count, seed, settings))
    return source


def validation(settings: Settings) -> list[Episode]:
    """A checkpoint is never chosen on rooms of another kind than was asked for."""
    count = settings.validation_episodes
    if source := _own(settings, "validation") or _own(settings, "episodes"):
        episodes = _listed(source, count, _VALIDATION_SEED, settings)
        if not settings.validation and not callable(source):
            episodes = episodes[_HELD_OUT - 1 :: _HELD_OUT]
        if not episodes:
            raise ValueError(f"under {_HELD_OUT} episodes leave none to hold out: pass validation=")
    elif rooms := frozen_rooms(settings):
        episodes = load_frozen(f"{rooms}-validation")
        episodes = [e for e in episodes if not (settings.withhold and e.instruction in WITHHELD)]
    else:
        rng = Random(_VALIDATION_SEED)
        episodes = [random_episode(settings, rng, None, settings.withhold) for _ in range(count)]
    return episodes[:count]


def tested_on(settings: Settings) -> str:
    """A name for the test episodes: that of some frozen sets, or else a description."""
    if settings.test or settings.draws_own_episodes:
        return parts.labelled(settings.test or settings.episodes)
    superlatives = parts.labelled(settings.superlatives)
    kind = superlatives, settings.margin, settings.object_count, settings.free_widths
    grammar = settings.grammar if settings.landmarks else f"{settings.grammar}, no landmarks"
    mark = digest(kind if settings.grammar == "paper" else (*kind, grammar))
    return frozen_rooms(settings) or f"{settings.difficulty}@{mark}"


def test(settings: Settings) -> list[Episode]:
    if settings.test or settings.draws_own_episodes:
        source = _own(settings, "test" if settings.test else "episodes")
        return _listed(source or (), 2 * _COUNT, _TEST_SEED, settings)
    if rooms := frozen_rooms(settings):
        return load_test_sets(rooms)
    rng, kinds = Random(_TEST_SEED), sentence_pools(settings, withhold=False)
    return [random_episode(settings, rng, kind) for kind in kinds for _ in range(_COUNT)]
