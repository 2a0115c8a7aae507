"""Random episodes. The sentence is drawn first, then a room in which it has one clear meaning."""

import functools
from collections.abc import Sequence
from random import Random

from sgnutils.checked import suggestion
from sgnutils.task.episode import Episode
from sgnutils.task.grammar import INSTRUCTIONS, WITHHELD, Instruction
from sgnutils.task.room import COLORS, ROOM_SIZE, SHAPES, Pose, Thing
from sgnutils.task.settings import TaskSettings

KINDS = {kind: [i for i in INSTRUCTIONS if i.kind == kind] for kind in ("superlative", "plain")}
_SEEN = {kind: [i for i in pool if i not in WITHHELD] for kind, pool in KINDS.items()}

HEIGHT_MARGIN = 0.25
# On Easy's line the two middle objects never differ in distance by much more than 0.3 m.
DISTANCE_MARGIN = {"easy": 0.2, "hard": 0.5}
NEAR_MISS_SHARE = 0.6  # of distractors, where the sentence names both a colour and a shape
PASSAGE = 1.2  # between footprints in Hard; the agent is 0.8 m wide
MAX_ROOMS = 1000
MAX_SPOTS = 50

Look = tuple[str, str]  # shape, color
Layout = tuple[Pose, tuple[Thing, ...]]


def generate_episodes(
    difficulty: str, count: int, *, seed: int = 0, kind: str | None = None
) -> list[Episode]:
    """`count` episodes, "easy" or "hard". `kind` keeps to "superlative" or "plain" sentences."""
    if difficulty not in DISTANCE_MARGIN:
        raise ValueError(
            f"unknown difficulty {difficulty!r}: {suggestion(difficulty, DISTANCE_MARGIN)}"
        )
    if kind is not None and kind not in KINDS:
        raise ValueError(f"unknown kind {kind!r}: {suggestion(kind, KINDS)}")
    rng = Random(int(seed))
    return [generate_episode(difficulty, rng, kind) for _ in range(count)]


def training_episode(settings: TaskSettings, rng: Random) -> Episode:
    kind = rng.choice(INSTRUCTIONS).kind if settings.exposure == "sentence" else None
    return generate_episode(settings.difficulty, rng, kind, settings.withhold)


def generate_episode(
    difficulty: str, rng: Random, kind: str | None = None, withhold: bool = False
) -> Episode:
    pools = _SEEN if withhold else KINDS
    instruction = rng.choice(pools[kind or rng.choice(("superlative", "plain"))])
    margin = least_margin(instruction, difficulty)
    # Drawn once: retrying these too would favour rooms with few objects and few candidates.
    looks = _looks(instruction, 4 if difficulty == "easy" else rng.randint(4, 6), rng)
    for _ in range(MAX_ROOMS):
        rng.shuffle(looks)
        layout = _line_up(looks, rng) if difficulty == "easy" else _scatter(looks, rng)
        if layout is None:
            continue
        start, things = layout
        if instruction.margin(things, start) >= margin:
            return Episode(instruction, start, things, instruction.resolve(things, start))
    raise RuntimeError(f"found no {difficulty} room for '{instruction}' in {MAX_ROOMS} tries")


def least_margin(instruction: Instruction, difficulty: str) -> float:
    return HEIGHT_MARGIN if instruction.by_height else DISTANCE_MARGIN[difficulty]


@functools.cache
def _pools(instruction: Instruction) -> tuple[list[Look], list[Look], list[Look]]:
    """The looks that fit the sentence, those that do not, and those that miss by one word."""
    looks = [(shape, color) for shape in SHAPES for color in COLORS]
    fitting = [(shape, color) for shape, color in looks if instruction.describes(color, shape)]
    others = [look for look in looks if look not in fitting]
    near = [(s, c) for s, c in others if s == instruction.shape or c == instruction.color]
    return fitting, others, near


def _looks(instruction: Instruction, count: int, rng: Random) -> list[Look]:
    fitting, others, near = _pools(instruction)
    if not instruction.superlative:
        candidates = 1
    elif others:
        candidates = rng.randint(2, count - 1)  # leave a distractor, so that the filter does work
    else:
        candidates = count
    looks = [rng.choice(fitting) for _ in range(candidates)]
    while len(looks) < count:
        looks.append(rng.choice(near if near and rng.random() < NEAR_MISS_SHARE else others))
    return looks


def _uniform(rng: Random, low: float, high: float) -> float:
    return round(rng.uniform(low, high) * 100) / 100  # whole centimetres keep files readable


def _line_up(looks: list[Look], rng: Random) -> Layout:
    """Easy: four objects 2.1 m apart, on a line 7 m ahead."""
    things = tuple(
        Thing(shape, color, rng.randint(2, 8) * 0.25, 8.0, z)
        for (shape, color), z in zip(looks, (1.85, 3.95, 6.05, 8.15), strict=True)
    )
    return Pose(1.0, _uniform(rng, 3.8, 6.2), 0.0), things


def _scatter(looks: list[Look], rng: Random) -> Layout | None:
    """Hard: anything anywhere, so long as the agent can pass between any two things."""
    x, z = _uniform(rng, 0.5, ROOM_SIZE - 0.5), _uniform(rng, 0.5, ROOM_SIZE - 0.5)
    start = Pose(x, z, float(rng.randrange(360)))
    things: list[Thing] = []
    for shape, color in looks:
        height = _uniform(rng, 0.5, 2.0)
        for _ in range(MAX_SPOTS):
            thing = Thing(
                shape, color, height, _uniform(rng, 0, ROOM_SIZE), _uniform(rng, 0, ROOM_SIZE)
            )
            if _leaves_passage(thing, things, start):
                things.append(thing)
                break
        else:
            return None
    return start, tuple(things)


def is_roomy(things: Sequence[Thing], start: Pose) -> bool:
    """Whether a layout keeps Hard's passages."""
    return all(_leaves_passage(thing, things[:i], start) for i, thing in enumerate(things))


def _leaves_passage(thing: Thing, placed: Sequence[Thing], start: Pose) -> bool:
    radius = thing.radius
    to_walls = [min(at, ROOM_SIZE - at) - radius for at in (thing.x, thing.z)]
    if min(to_walls) < 0.1 or max(to_walls) < PASSAGE:  # in a wall, or cutting off a corner
        return False
    if thing.distance_to(start) < radius + PASSAGE:
        return False
    return all(thing.distance_to(other) >= radius + other.radius + PASSAGE for other in placed)
