"""The generators that drew the frozen pairs of episodes, and the first-frame trials."""

import math
from collections.abc import Callable
from dataclasses import replace
from itertools import cycle, islice, product
from random import Random
from typing import Any

import numpy as np

from sgnutils.studies.choices import MIDDLES, OBJECTS
from sgnutils.task import generator
from sgnutils.task.episodes import Episode
from sgnutils.task.generator import (
    SENTENCES_BY_KIND,
    all_show,
    generate_episode,
    is_roomy,
    least_margin,
)
from sgnutils.task.grammar import EXTENDED_WORDS, SIZES, SUPERLATIVES, Instruction
from sgnutils.task.room import COLORS, ROOM_SIZE, SHAPES, Pose, Thing, focal_length
from sgnutils.task.settings import task_settings
from sgnutils.training.choices import HEIGHT, WIDTH

TWIN_HEIGHT_LEAD = 0.5


TWIN_DISTANCE_LEAD = 1.0  # in Hard; Easy's line leaves no choice


MAX_DRAWS = 10_000


_EXTENDED = task_settings(difficulty="medium", grammar="extended")


Pair = tuple[Episode, Episode]


Things = tuple[Thing, ...]


def matched_pairs(difficulty: str, pairs: int, *, seed: int = 0) -> list[Episode]:
    """One room and target, named by a superlative and then plainly.

    The four superlatives take turns. So that neither kind plays at home, four rooms made for a
    superlative alternate with four made for a plain sentence.
    """
    return _draw(_matched, difficulty, pairs, seed)


def twin_rooms(difficulty: str, pairs: int, *, seed: int = 0) -> list[Episode]:
    """One sentence with two candidates. One stays as it is, and wins and then loses."""
    return _draw(_twins, difficulty, pairs, seed)


def extended_twins(pairs: int, *, seed: int) -> list[Episode]:
    """Medium twins, in which the words that the extended grammar adds take turns."""
    return _draw(_with_a_new_rival, "medium", pairs, seed)


def made_for(pair: int) -> str:
    """The kind of sentence for which a matched pair's room was generated."""
    return list(SENTENCES_BY_KIND)[pair // len(SUPERLATIVES) % len(SENTENCES_BY_KIND)]


def _draw(
    attempt: Callable[[str, int, Random], Pair | None], difficulty: str, pairs: int, seed: int
) -> list[Episode]:
    rng, episodes = Random(seed), []
    for pair in range(pairs):
        found = next(filter(None, (attempt(difficulty, pair, rng) for _ in range(MAX_DRAWS))), None)
        if found is None:
            raise RuntimeError(f"found no {difficulty} pair in {MAX_DRAWS} tries")
        episodes += list(found)
    return episodes


def _word(pair: int) -> str:
    return SUPERLATIVES[pair % len(SUPERLATIVES)]


def _matched(difficulty: str, pair: int, rng: Random) -> Pair | None:
    room = generate_episode(difficulty, rng, made_for(pair))
    names = []
    for kind, word in (("superlative", _word(pair)), ("plain", None)):
        choices = [room.instruction] if kind == room.instruction.kind else SENTENCES_BY_KIND[kind]
        fitting = [i for i in choices if i.superlative == word and _names(i, room, difficulty)]
        if not fitting:
            return None
        names.append(rng.choice(fitting))
    return replace(room, instruction=names[0]), replace(room, instruction=names[1])


def _names(instruction: Instruction, room: Episode, difficulty: str) -> bool:
    """Whether the sentence picks out the room's target as clearly as the generator demands."""
    candidates = instruction.candidates(room.objects, room.agent)
    if not instruction.superlative:
        return candidates == [room.target]
    filters = bool(instruction.color or instruction.shape)
    return (
        2 <= len(candidates) <= len(room.objects) - filters
        and candidates[0] == room.target
        and instruction.margin(room.objects, room.agent) >= least_margin(instruction, difficulty)
    )


def _twins(difficulty: str, pair: int, rng: Random) -> Pair | None:
    room = generate_episode(difficulty, rng, "superlative")
    instruction, start = room.instruction, room.agent
    candidates = instruction.candidates(room.objects, start)
    if instruction.superlative != _word(pair) or len(candidates) != 2:
        return None
    steady, rival = rng.sample(candidates, 2)
    if instruction.by_height:
        layouts = _resized(room, steady, rival, difficulty, rng)
    elif difficulty == "easy":
        layouts = _swapped(room, steady, rival, rng)
    else:
        layouts = _moved(room, steady, rival)
    if difficulty == "hard" and not all(is_roomy(things, start) for things in layouts):
        return None
    layouts.sort(key=lambda things: instruction.score(things[rival], start))
    wins = replace(room, objects=layouts[0], target=steady)
    loses = replace(room, objects=layouts[1], target=rival)
    clear = all(_names(instruction, twin, difficulty) for twin in (wins, loses))
    return (wins, loses) if clear else None


def _with_a_new_rival(difficulty: str, pair: int, rng: Random) -> Pair | None:
    """The loser gets a random new size or place, until it wins by the rules of the room."""
    word = list(EXTENDED_WORDS)[pair % len(EXTENDED_WORDS)]
    sentences = generator.sentence_pools(_EXTENDED, withhold=False)["superlative"]
    instruction = rng.choice([i for i in sentences if i.superlative == word])
    room = generator.room_for(instruction, _EXTENDED, rng)
    start, margin = room.agent, least_margin(instruction, difficulty)
    _, rival, *others = instruction.candidates(room.objects, start)
    ranges = {"x": (0.0, ROOM_SIZE), "z": (0.0, ROOM_SIZE)}
    ranges = {"height": (0.5, 2.0), "width": generator.OBJECT_WIDTHS} if word in SIZES else ranges
    for _ in range(0 if others else 4 * generator.MAX_SPOTS):
        drawn = {name: rng.uniform(*limits) for name, limits in ranges.items()}
        things = _changed(room.objects, rival, **drawn)
        if (
            generator.leaves_passage(things[rival], [*things[:rival], *things[rival + 1 :]], start)
            and all_show(things, start)
            and generator.is_clear(instruction, things, start, margin)
            and instruction.resolve(things, start) == rival
        ):
            return room, replace(room, objects=things, target=rival)
    return None


def _changed(things: Things, index: int, **changes: float) -> Things:
    thing = replace(things[index], **{name: round(value, 2) for name, value in changes.items()})  # type: ignore[arg-type]
    return (*things[:index], thing, *things[index + 1 :])


def _resized(room: Episode, steady: int, rival: int, difficulty: str, rng: Random) -> list[Things]:
    height = rng.choice((1.0, 1.25, 1.5)) if difficulty == "easy" else rng.randint(100, 150) / 100
    things = _changed(room.objects, steady, height=height)
    return [_changed(things, rival, height=height + sign * TWIN_HEIGHT_LEAD) for sign in (-1, 1)]


def _swapped(room: Episode, steady: int, rival: int, rng: Random) -> list[Things]:
    """The rival changes places with a distractor, which keeps all four on Easy's line."""
    things = room.objects
    other = rng.choice([i for i in range(len(things)) if i not in (steady, rival)])
    return [things, _changed(_changed(things, rival, z=things[other].z), other, z=things[rival].z)]


def _moved(room: Episode, steady: int, rival: int) -> list[Things]:
    """The rival slides along its line of sight from the start."""
    start, thing, layouts = room.agent, room.objects[rival], []
    for sign in (-1, 1):
        distance = room.objects[steady].distance_to(start) + sign * TWIN_DISTANCE_LEAD
        scale = distance / thing.distance_to(start)
        x, z = start.x + scale * (thing.x - start.x), start.z + scale * (thing.z - start.z)
        layouts.append(_changed(room.objects, rival, x=x, z=z))
    return layouts


_START = Pose(generator.START_X, ROOM_SIZE / 2)
_LOOKS = {"color": COLORS, "shape": SHAPES}


def draw_trials(pairs: int, seed: int) -> list[Episode]:
    """Four for each pair of partner rooms: superlative and plain in one, and then in the other."""
    rng, trials = Random(seed), []
    for word, slot in islice(cycle(product(SUPERLATIVES, _LOOKS)), pairs):
        one, other, neither = rng.sample(_LOOKS[slot], 3)
        for looks in ((one, one, other, neither), (other, other, one, neither)):
            trials += _trials_in_one_room(
                word, slot, rng.sample(looks, OBJECTS), looks[0], looks[2], rng
            )
    return trials


def _trials_in_one_room(
    word: str, slot: str, looks: list[str], twice: str, once: str, rng: Random
) -> list[Episode]:
    filters: Any = {slot: twice}, {slot: once}
    sentences = Instruction(word, **filters[0]), Instruction(**filters[1])
    margin = generator.least_margin(sentences[0], "medium")
    while True:
        things = []
        for look, bearing in zip(
            looks, np.arctan(MIDDLES * WIDTH / focal_length(HEIGHT)), strict=True
        ):
            far, height = rng.uniform(5, 8), round(rng.uniform(0.5, 2), 2)
            place = _START.x + far * math.cos(bearing), _START.z + far * math.sin(bearing)
            thing = Thing(
                rng.choice(SHAPES), rng.choice(COLORS), height, *(round(x, 2) for x in place)
            )
            things.append(replace(thing, **{slot: look}))  # type: ignore[arg-type]
        if (
            generator.all_show(things, _START)
            and generator.is_roomy(things, _START)
            and sentences[0].margin(things, _START) >= margin
        ):
            return [Episode(s, _START, tuple(things), s.resolve(things, _START)) for s in sentences]
