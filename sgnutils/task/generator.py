"""Random episodes. The sentence is drawn first, then a room in which it has one clear meaning."""

import functools
import itertools
import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from random import Random
from types import SimpleNamespace
from typing import Any

import numpy as np

from sgnutils import parts
from sgnutils.checked import checked_number, suggestion
from sgnutils.task.compiled import compiled
from sgnutils.task.episodes import Episode
from sgnutils.task.grammar import (
    INSTRUCTIONS,
    KINDS,
    RELATIONS,
    SIDES,
    SIZES,
    WITHHELD,
    Instruction,
    OwnWord,
    is_among,
)
from sgnutils.task.room import CAMERA_HEIGHT, COLORS, ROOM_SIZE, SHAPES, Pose, Thing, focal_length
from sgnutils.task.settings import TaskSettings, task_settings

SENTENCES_BY_KIND = {kind: [i for i in INSTRUCTIONS if i.kind == kind] for kind in KINDS}

HEIGHT_MARGIN = 0.25
# On Easy's line the two middle objects never differ in distance by much more than 0.3 m.
DISTANCE_MARGIN = {"easy": 0.2, "medium": 0.5, "hard": 0.5}
_OWN_MARGIN = 0.25  # in the units of a user's own score
_SIZE_MARGIN = 0.15  # metres, in the side of a cube of the same volume
_TIE = 0.01 + 1e-9
OBJECT_WIDTHS = (0.4, 1.4)  # the widest box still leaves its neighbours room on Easy's line
START_X, START_Z = 1.0, (3.8, 6.2)  # in Easy and Medium
LINE_X, LINE_Z = 8.0, (1.85, 3.95, 6.05, 8.15)
NEAR_MISS_SHARE = 0.6  # of distractors, where the sentence names both a colour and a shape
PASSAGE = 1.2  # between footprints in Hard; the agent is 0.8 m wide
_IDLE_LANDMARKS_KEPT = 0.55  # so that ignoring a landmark does about as well as chance
MAX_ROOMS = 1000
MAX_SPOTS = 50
_TRIALS = 100  # rooms in which a sentence must tie, to be left out

Look = tuple[str, str]  # shape, color
Layout = tuple[Pose, tuple[Thing, ...]]


class _NoRoom(RuntimeError, ValueError):
    pass


def generate_episodes(
    difficulty: str, count: int, *, seed: int = 0, kind: str | None = None, **room: Any
) -> list[Episode]:
    """`count` episodes: "easy", "medium" or "hard".

    `kind` keeps to "superlative" or "plain" sentences. `room` may set grammar, landmarks,
    superlatives, margin, object_count and free_widths.
    """
    if difficulty not in DISTANCE_MARGIN:
        raise ValueError(
            f"unknown difficulty {difficulty!r}: {suggestion(difficulty, DISTANCE_MARGIN)}"
        )
    if kind is not None and kind not in SENTENCES_BY_KIND:
        raise ValueError(f"unknown kind {kind!r}: {suggestion(kind, SENTENCES_BY_KIND)}")
    rng, settings = Random(int(seed)), _settings(difficulty, room)
    return [
        random_episode(settings, rng, kind)
        for _ in range(checked_number("count", count, int, 0, 10**7))
    ]


def training_episode(settings: TaskSettings, rng: Random) -> Episode:
    kind = None
    if settings.exposure == "sentence":
        pools = sentence_pools(settings, withhold=False)
        kind = rng.choice([sentence for pool in pools.values() for sentence in pool]).kind
    return random_episode(settings, rng, kind, settings.withhold)


def generate_episode(
    difficulty: str, rng: Random, kind: str | None = None, withhold: bool = False, **room: Any
) -> Episode:
    return random_episode(_settings(difficulty, room), rng, kind, withhold)


_ROOM = ("grammar", "landmarks", "superlatives", "margin", "object_count", "free_widths")
_KIND_OF_ROOM = ("difficulty", *_ROOM)
_USUAL = {difficulty: task_settings(difficulty=difficulty) for difficulty in DISTANCE_MARGIN}


def _settings(difficulty: str, room: dict[str, Any]) -> TaskSettings:
    for name in set(room) - set(_ROOM):
        raise ValueError(f"{name!r} is no setting of a room: {suggestion(name, _ROOM)}")
    if room or difficulty not in _USUAL:
        return task_settings(difficulty=difficulty, **room)
    return _USUAL[difficulty]


def sentence_pools(settings: TaskSettings, withhold: bool) -> dict[str, list[Instruction]]:
    """The sentences of each kind that rooms of these settings can have."""
    return _sentence_pools(_kind_of_room(settings), withhold)


def _kind_of_room(settings: TaskSettings) -> tuple[Any, ...]:
    return tuple(getattr(settings, name) for name in _KIND_OF_ROOM)


@functools.cache
def _sentence_pools(room: tuple[Any, ...], withhold: bool) -> dict[str, list[Instruction]]:
    settings: Any = SimpleNamespace(**dict(zip(_KIND_OF_ROOM, room, strict=True)))
    superlatives, grammar = settings.superlatives, settings.grammar
    most = settings.object_count[1] if settings.object_count else 4
    words = [
        OwnWord(parts.find("superlatives", word, {})) if parts.is_own(word) else word
        for word in superlatives
    ]
    filters = [*SENTENCES_BY_KIND["plain"], Instruction()]
    if grammar == "extended":
        words += [*SIDES, *SIZES]
    every = [Instruction(word, i.color, i.shape) for word in [*words, None] for i in filters][:-1]
    if grammar == "extended" and settings.landmarks:
        slots = itertools.product(RELATIONS, filters, SENTENCES_BY_KIND["plain"])
        related = (Instruction(word, i.color, i.shape, landmark) for word, i, landmark in slots)
        every += [i for i in related if _pools(i)[0]]  # unlike "the red box closest to the box"
    every = [i for i in every if _fewest_objects(i) <= most and not (withhold and i in WITHHELD)]
    usable = [i for i in every if not (_is_a_users(i) and _always_ties(i, settings))]
    for word in {i.superlative for i in every} - {i.superlative for i in usable}:
        raise ValueError(f"{word} scores all objects alike in {settings.difficulty} rooms")
    pools: dict[str, list[Instruction]] = {}
    for sentence in usable:
        pools.setdefault(sentence.kind, []).append(sentence)
    return pools


def _is_a_users(instruction: Instruction) -> bool:
    return isinstance(instruction.superlative, OwnWord) and not is_among(instruction.superlative)


def _always_ties(instruction: Instruction, settings: TaskSettings) -> bool:
    """As "the darkest red object" does."""
    rng, count = Random(0), _fewest_objects(instruction)
    looks = (_looks(instruction, count, rng) for _ in range(_TRIALS))
    layouts = (_LAY_OUT[settings.difficulty](each, settings, rng) for each in looks)
    return all(instruction.margin(things, start) < _TIE for start, things in filter(None, layouts))


def _fewest_objects(instruction: Instruction) -> int:
    """A superlative needs a rival, a distractor too if it filters, and any landmark."""
    extras = bool(_pools(instruction)[1]) + bool(instruction.landmark)
    return 2 + extras if instruction.superlative else 1


def random_episode(
    settings: TaskSettings, rng: Random, kind: str | None, withhold: bool = False
) -> Episode:
    pools = sentence_pools(settings, withhold)
    if kind and kind not in pools:
        raise ValueError("superlative episodes need superlatives, and an object_count above 1")
    pool = pools[kind := kind or rng.choice(list(pools))]
    if settings.grammar == "extended" and settings.exposure == "group":
        # Or else nine in ten superlatives would have a landmark.
        pool = rng.choice(_by_word(_kind_of_room(settings), withhold, kind))
    return room_for(rng.choice(pool), settings, rng)


@functools.cache
def _by_word(room: tuple[Any, ...], withhold: bool, kind: str) -> list[list[Instruction]]:
    pools: dict[str | None, list[Instruction]] = {}
    for sentence in _sentence_pools(room, withhold)[kind]:
        pools.setdefault(sentence.superlative, []).append(sentence)
    return list(pools.values())


def room_for(instruction: Instruction, settings: TaskSettings, rng: Random) -> Episode:
    difficulty = settings.difficulty
    if is_among(instruction.superlative, SIZES):  # or else the largest box would be the tallest
        settings = _with_free_widths(settings)
    margin = max(settings.margin * least_margin(instruction, difficulty), _TIE)
    fewest, most = settings.object_count or (4, 4 if difficulty == "easy" else 6)
    count = most if fewest == most else rng.randint(max(fewest, _fewest_objects(instruction)), most)
    # Drawn once: retrying these too would favour rooms with few objects and few candidates.
    looks = _looks(instruction, count, rng)
    for _ in range(MAX_ROOMS if _is_a_users(instruction) else 0):
        if not _is_hopeless(instruction, looks, settings, margin):
            break
        looks = _looks(instruction, count, rng)
    for _ in range(MAX_ROOMS):
        rng.shuffle(looks)
        layout = _LAY_OUT[difficulty](looks, settings, rng)
        if layout is None:
            continue
        start, things = layout
        if not is_clear(instruction, things, start, margin):
            continue
        episode = Episode(instruction, start, things, instruction.resolve(things, start))
        if not _landmark_is_idle(episode) or rng.random() < _IDLE_LANDMARKS_KEPT:
            return episode
    raise _NoRoom(
        f"found no {difficulty} room for '{instruction}' in {MAX_ROOMS} tries, with {count} "
        f"objects and a winner ahead by {margin:.2f}: lower object_count or margin"
    )


def _is_hopeless(
    instruction: Instruction, looks: list[Look], settings: TaskSettings, margin: float
) -> bool:
    """Whether no size or place changes a lead that is too small, as with two equally dark boxes."""
    rng, leads = Random(0), set()
    for _ in range(4):
        sized = _sized(looks, settings, rng)
        things = [replace(t, x=rng.uniform(1, 9), z=rng.uniform(1, 9)) for t in sized]
        leads.add(instruction.margin(things, _facing_the_room(rng)))
    return len(leads) == 1 and leads.pop() < margin


@functools.cache
def _with_free_widths(settings: TaskSettings) -> TaskSettings:
    return settings.replace(free_widths=True)


def is_clear(instruction: Instruction, things: Sequence[Thing], start: Pose, margin: float) -> bool:
    """The winner is well ahead. One that is leftmost on the floor is so in the first view too."""
    if instruction.margin(things, start) < margin:
        return False
    if not is_among(instruction.superlative, SIDES):
        return True
    candidates = (things[i] for i in instruction.candidates(things, start))
    sines = [instruction.score(thing, start) / thing.distance_to(start) for thing in candidates]
    return sines[0] == max(sines)


def _landmark_is_idle(episode: Episode) -> bool:
    """Whether measuring from the agent, and not from the landmark, finds the target too."""
    instruction, things, start = episode.instruction, episode.objects, episode.agent
    if not instruction.landmark:
        return False
    candidates = instruction.candidates(things, start)
    return episode.target == max(candidates, key=lambda i: instruction.score(things[i], start))


def least_margin(instruction: Instruction, difficulty: str) -> float:
    if is_among(instruction.superlative):
        return _SIZE_MARGIN if instruction.superlative in SIZES else DISTANCE_MARGIN[difficulty]
    if isinstance(instruction.superlative, OwnWord):
        return _OWN_MARGIN
    return HEIGHT_MARGIN if instruction.by_height else DISTANCE_MARGIN[difficulty]


@functools.cache
def _pools(instruction: Instruction) -> tuple[list[Look], list[Look], list[Look]]:
    """The looks that fit the sentence, those that do not, and those that miss by one word.

    None of them could be taken for its landmark.
    """
    taken = _pools(instruction.landmark)[0] if instruction.landmark else []
    looks = [look for look in itertools.product(SHAPES, COLORS) if look not in taken]
    fitting = [(shape, color) for shape, color in looks if instruction.describes(color, shape)]
    others = [look for look in looks if look not in fitting]
    near = [(s, c) for s, c in others if s == instruction.shape or c == instruction.color]
    return fitting, others, near


def _looks(instruction: Instruction, count: int, rng: Random) -> list[Look]:
    fitting, others, near = _pools(instruction)
    landmark = [rng.choice(_pools(instruction.landmark)[0])] if instruction.landmark else []
    count -= len(landmark)
    if not instruction.superlative:
        candidates = 1
    elif others:
        candidates = rng.randint(2, count - 1)  # leave a distractor, so that the filter does work
    else:
        candidates = count
    looks = [rng.choice(fitting) for _ in range(candidates)]
    while len(looks) < count:
        looks.append(rng.choice(near if near and rng.random() < NEAR_MISS_SHARE else others))
    return looks + landmark


def _uniform(rng: Random, low: float, high: float) -> float:
    """In whole centimetres, which keep files readable."""
    return round((low + (high - low) * rng.random()) * 100) / 100


def _width(settings: TaskSettings, rng: Random) -> float | None:
    return _uniform(rng, *OBJECT_WIDTHS) if settings.free_widths else None


def _facing_the_room(rng: Random) -> Pose:
    return Pose(START_X, _uniform(rng, *START_Z), 0.0)


def _line_up(looks: list[Look], settings: TaskSettings, rng: Random) -> Layout:
    """Easy: four places 2.1 m apart, on a line 7 m ahead."""
    places = list(LINE_Z)
    if len(looks) < len(places):
        places = sorted(rng.sample(places, len(looks)))
    things = tuple(
        Thing(shape, color, rng.randint(2, 8) * 0.25, LINE_X, z, _width(settings, rng))
        for (shape, color), z in zip(looks, places, strict=True)
    )
    return _facing_the_room(rng), things


def _scatter(looks: list[Look], settings: TaskSettings, rng: Random) -> Layout | None:
    """Hard: anything anywhere, so long as the agent can pass between any two things."""
    x, z = _uniform(rng, 0.5, ROOM_SIZE - 0.5), _uniform(rng, 0.5, ROOM_SIZE - 0.5)
    start = Pose(x, z, float(rng.randrange(360)))
    return _placed(_sized(looks, settings, rng), start, rng)


def _scatter_in_view(looks: list[Look], settings: TaskSettings, rng: Random) -> Layout | None:
    """Medium. The widest go first: they would find no place last, and rooms would lack them."""
    widest_first = sorted(_sized(looks, settings, rng), key=lambda thing: -thing.radius)
    layout = _placed(widest_first, _facing_the_room(rng), rng, in_view=True)
    return layout and (layout[0], tuple(rng.sample(layout[1], len(looks))))


_LAY_OUT = {"easy": _line_up, "medium": _scatter_in_view, "hard": _scatter}


def _sized(looks: list[Look], settings: TaskSettings, rng: Random) -> Iterator[Thing]:
    for shape, color in looks:
        yield Thing(shape, color, _uniform(rng, 0.5, 2.0), 0, 0, _width(settings, rng))


def _placed(
    unplaced: Iterable[Thing], start: Pose, rng: Random, in_view: bool = False
) -> Layout | None:
    things: list[Thing] = []
    taken = [(start.x, start.z, 0.0)]
    nearest, spots = (start.x + NEAREST_IN_VIEW, 6 * MAX_SPOTS) if in_view else (0, MAX_SPOTS)
    for it in unplaced:
        rows = as_rows([*things, it]) if in_view else None
        radius = it.radius
        for _ in range(spots):
            x, z = _uniform(rng, nearest, ROOM_SIZE), _uniform(rng, 0, ROOM_SIZE)
            if _is_free(x, z, radius, taken) and (
                rows is None or shows_at(rows, x, z, start.x, start.z)
            ):
                things.append(Thing(it.shape, it.color, it.height, x, z, it.width))
                taken.append((x, z, radius))
                break
        else:
            return None
    return start, tuple(things)


def is_roomy(things: Sequence[Thing], start: Pose) -> bool:
    """Whether a layout keeps Hard's passages."""
    return all(leaves_passage(thing, things[:i], start) for i, thing in enumerate(things))


def leaves_passage(thing: Thing, placed: Sequence[Thing], start: Pose) -> bool:
    taken = [(start.x, start.z, 0.0), *((other.x, other.z, other.radius) for other in placed)]
    return _is_free(thing.x, thing.z, thing.radius, taken)


def _is_free(x: float, z: float, radius: float, taken: list[tuple[float, float, float]]) -> bool:
    """On plain numbers, since training tries some twenty places for each room."""
    to_x = (x if 2 * x < ROOM_SIZE else ROOM_SIZE - x) - radius
    to_z = (z if 2 * z < ROOM_SIZE else ROOM_SIZE - z) - radius
    if to_x < 0.1 or to_z < 0.1 or (to_x < PASSAGE and to_z < PASSAGE):  # in a wall or a corner
        return False
    for other_x, other_z, other_radius in taken:
        if math.hypot(x - other_x, z - other_z) < radius + other_radius + PASSAGE:
            return False
    return True


NEAREST_IN_VIEW = 2.6  # the camera sees the floor from here on
_HIDDEN_SHARE = 0.2  # of the box around an object, which is under half of the object itself
_HALF_VIEW = math.atan(2 / 3 / focal_length(1))  # of a 4:3 image


def as_rows(things: Sequence[Thing]) -> np.ndarray:
    return np.array([(thing.x, thing.z, thing.height, thing.radius) for thing in things], float)


def all_show(things: Sequence[Thing], start: Pose) -> bool:
    """Medium's rule. It is compiled, because a room takes some hundreds of tries."""
    rows = as_rows(things)
    return all(shows_at(rows[: i + 1], t.x, t.z, start.x, start.z) for i, t in enumerate(things))


@compiled
def _outline(thing: np.ndarray, eye_x: float, eye_z: float) -> tuple[float, ...]:
    """A thing's distance, and the left, right, top and foot of a box around its image."""
    x, z, height, radius = thing
    ahead, aside, rise = x - eye_x, z - eye_z, height - CAMERA_HEIGHT
    distance, bearing = math.hypot(ahead, aside), math.atan2(aside, ahead)
    spread, top = math.asin(radius / distance), rise / (distance - math.copysign(radius, rise))
    return distance, bearing - spread, bearing + spread, top, -CAMERA_HEIGHT / distance


@compiled
def shows_at(things: np.ndarray, x: float, z: float, eye_x: float, eye_z: float) -> bool:
    """Put the last thing at (x, z). Is it wholly in view, and is no thing much hidden?"""
    things[-1, 0], things[-1, 1] = x, z
    _, left, right, _, _ = _outline(things[-1], eye_x, eye_z)
    if max(-left, right) > _HALF_VIEW or x - things[-1, 3] - eye_x < NEAREST_IN_VIEW:
        return False
    outlines = [_outline(thing, eye_x, eye_z) for thing in things]
    for i, (distance, left, right, top, foot) in enumerate(outlines):
        hidden = 0.0
        for j, (other, a, b, c, _) in enumerate(outlines):
            if (other, j) < (distance, i):
                hidden += max(min(right, b) - max(left, a), 0) * max(min(top, c) - foot, 0)
        if hidden > _HIDDEN_SHARE * (right - left) * (top - foot):
            return False
    return True
