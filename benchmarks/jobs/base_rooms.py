"""The generator that drew the frozen base rooms of the superlative study."""

import cmath
import math
from itertools import combinations, cycle, islice, product
from random import Random

from sgnutils.studies.varied_rooms import (
    CLEAR_LEAD,
    CONDITIONS,
    HEIGHTS,
    IN_ONE_VIEW,
    OBSTACLE,
    OPPOSITE,
    TARGET,
    Condition,
    moved,
    offset,
    vary,
)
from sgnutils.task.episodes import Episode
from sgnutils.task.generator import is_roomy, leaves_passage
from sgnutils.task.grammar import Instruction
from sgnutils.task.room import COLORS, ROOM_SIZE, SHAPES, Pose, Thing

_TRIES, _SPOTS = 6000, 25
_DISTANCES = {1: (3.8, 6.8), -1: (3.8, 5.4)}  # of a target that is the farther, and the nearer


def base_rooms(count: int, seed: int) -> list[Episode]:
    """The number of objects, the word, and whether the target is the nearer one, take turns."""
    rng, rooms = Random(seed), []
    for objects, taller, farther in islice(cycle(product((4, 5, 6), (1, -1), (1, -1))), count):
        room = None
        while not room:
            # These are kept for many tries, or else small and near targets would prevail.
            things, far = _unplaced(objects, taller, rng), rng.uniform(*_DISTANCES[farther])
            tries = (_placed(things, far, farther, rng) for _ in range(_TRIES))
            room = next(filter(None, tries), None)
        rooms.append(room)
    return rooms


def _unplaced(objects: int, taller: int, rng: Random) -> list[Thing]:
    """The others are at least as far behind the target as its rival, so they can be candidates."""
    color, _, *colors = rng.sample(COLORS, len(COLORS))  # one is left for the plain twin
    worst, best = HEIGHTS[::taller]
    second = round(rng.uniform(worst, best - taller * CLEAR_LEAD["height"]), 2)
    heights = round(second + taller * CLEAR_LEAD["height"], 2), second
    things = [Thing(rng.choice(SHAPES), color, height, 0, 0) for height in heights]
    things.append(Thing("barrel", rng.choice(colors), HEIGHTS[1], 0, 0))
    while len(things) < objects:
        height = round(rng.uniform(worst, second), 2)
        things.append(Thing(rng.choice(SHAPES), rng.choice(colors), height, 0, 0))
    return things


def _placed(unplaced: list[Thing], far: float, farther: int, rng: Random) -> Episode | None:
    start = Pose(*(round(rng.uniform(0.5, ROOM_SIZE - 0.5), 2) for _ in "xz"))
    ahead, side = rng.randrange(360), rng.choice((1, -1))
    second = far - farther * CLEAR_LEAD["distance"]
    target = moved(unplaced[0], start, far, ahead)
    for apart in (OPPOSITE, IN_ONE_VIEW):
        rival = moved(unplaced[1], start, second, ahead + side * apart)
        if not is_roomy([target, rival], start):
            return None
    word = "tallest" if target.height > rival.height else "shortest"
    sentence, things = Instruction(word, str(target.color)), [target, rival]
    for thing in unplaced[OBSTACLE:]:
        may_be_a_candidate = len(things) in (3, 4) and len(unplaced) > 4
        span = (second, 10 if farther < 0 else 1.5) if may_be_a_candidate else (1.5, 10)
        spots = (
            moved(thing, start, rng.uniform(*span), rng.uniform(0, 360)) for _ in range(_SPOTS)
        )
        for spot in (spot for spot in spots if leaves_passage(spot, things, start)):
            if base := _fit_for_all(Episode(sentence, start, (*things, spot), TARGET)):
                things.append(spot)
                break
            if len(things) == OBSTACLE:  # the fault is most likely the candidates' own
                return None
        else:
            return None
    return base


def _fit_for_all(base: Episode) -> Episode | None:
    """The base room with its heading, if it can be varied in every planned way."""
    for condition in CONDITIONS.values():
        if condition.candidates < len(base.objects):
            room = vary(base, condition)
            hidden = {(TARGET, OBSTACLE)} if condition.obstacle == 0 else set()
            if not room or _overlaps(room) != hidden:
                return None
    return vary(base, Condition())


def _overlaps(room: Episode) -> set[tuple[int, int]]:
    """The pairs of objects of which one stands before the other, seen from the start."""
    places = [offset(thing, room.agent) for thing in room.objects]
    spreads = [math.asin(t.radius / abs(at)) for t, at in zip(room.objects, places, strict=True)]
    return {
        (i, j)
        for i, j in combinations(range(len(places)), 2)
        if abs(cmath.phase(places[i] / places[j])) < spreads[i] + spreads[j]
    }
