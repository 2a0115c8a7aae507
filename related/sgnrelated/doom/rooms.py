"""Chaplot et al.'s sentences, and the rooms that their released code draws for them."""

import functools
import json
import math
import os
import random
from itertools import product
from typing import NamedTuple

from sgnrelated.published import Published
from sgnutils.checked import checked_number, not_among

SIDE = 384  # of the square room, in Doom's units
DIFFICULTIES = ("easy", "medium", "hard")
# Doom's names for the 18 kinds of object, and the numbers by which a map places them.
CLASSES = {
    **{"TallGreenColumn": 30, "ShortGreenColumn": 31, "TallRedColumn": 32, "ShortRedColumn": 33},
    **{"BlueTorch": 44, "GreenTorch": 45, "RedTorch": 46, "GreenArmor": 2018, "BlueArmor": 2019},
    **{"ShortBlueTorch": 55, "ShortGreenTorch": 56, "ShortRedTorch": 57},
    **{"BlueCard": 5, "YellowCard": 6, "RedCard": 13},
    **{"RedSkull": 38, "YellowSkull": 39, "BlueSkull": 40},
}
_COLORS, _SUPERLATIVES = ("red", "green", "blue", "yellow"), {"largest": 1, "smallest": -1}
VOCABULARY = (
    *("<pad>", "go", "to", "the", *_SUPERLATIVES, "tall", "short", *_COLORS),
    *("object", "torch", "pillar", "keycard", "skullkey", "armor"),
)
MOST_WORDS = 6
_REPEATS = {"validation": 10, "multitask": 40, "zero-shot": 70}  # frozen episodes of each sentence
FROZEN = (*_REPEATS, "comparing")
_PAIRS = 60  # of the split "comparing", for each sentence
# The table of sizes has the first of each pair larger, but Freedoom's sprites do not.
DISPUTED = (
    *product(("BlueTorch", "RedTorch"), ("ShortGreenColumn", "ShortRedColumn")),
    ("GreenTorch", "ShortBlueTorch"),
)
_MARGIN = 100  # pixels of a sprite, by which a rival must lose
_FROM_WALLS, _APART = 32, 90

_FILES = Published(
    "doom",
    "https://raw.githubusercontent.com/devendrachaplot/DeepRL-Grounding/"
    "3b5891fa3bbb3c88153da77fd20fbd3ce121ab68/data",
    {
        "instructions_train.json": (
            "bc276927c1f48eb8199a1496401a1aed0d77a8e757090906ebcb9bec8ba2eafa"
        ),
        "instructions_test.json": (
            "c20b83bb077e2ab2264054994b55fc06b73316e04b82b054bc92c57c50e9647f"
        ),
        "object_sizes.txt": "dfdfeac5ba2ca594591332591043d3d7d8b8fdd958c827bdd146e213633c3bc7",
    },
)

Point = tuple[int, int]


def color_of(name: str) -> str:
    """In the free artwork, the blue armor is red."""
    return "red" if name == "BlueArmor" else next(c for c in _COLORS if c in name.lower())


class Room(NamedTuple):
    sentence: str
    objects: tuple[tuple[str, int, int], ...]  # class, x and y
    target: int  # an index into the objects
    start: Point = (128, 192)
    heading: int = 0  # degrees from +x towards +y

    @property
    def kind(self) -> str:
        return "superlative" if _SUPERLATIVES.keys() & self.sentence.split() else "plain"

    @property
    def rival_classes(self) -> list[str]:
        """Those of the objects with which the target must be compared."""
        named = _colors_in(self.sentence) or _COLORS
        others = (name for i, (name, *_) in enumerate(self.objects) if i != self.target)
        return [name for name in others if color_of(name) in named and self.kind == "superlative"]

    @property
    def rivals(self) -> int:
        return len(self.rival_classes)

    def checked(self) -> "Room":
        """A room of a user's, as the engine needs it."""
        words, inside = str(self.sentence).lower().split(), (16, SIDE - 16)
        if not 0 < len(words) <= MOST_WORDS:
            raise ValueError(f"a sentence has 1 to {MOST_WORDS} words, not {len(words)}")
        names = [name for name, *_ in self.objects]
        for what, given, known in (("a word", words, VOCABULARY[1:]), ("a class", names, CLASSES)):
            if unknown := [each for each in given if each not in known]:
                raise not_among(what, unknown[0], tuple(known))
        start, *places = (
            (checked_number("x", x, int, *inside), checked_number("y", y, int, *inside))
            for *_, x, y in (self.start, *self.objects)
        )
        objects = tuple((name, *at) for name, at in zip(names, places, strict=True))
        target = checked_number("target", self.target, int, 0, len(names) - 1)
        heading = checked_number("heading", self.heading, int, -360, 360)
        return Room(" ".join(words), objects, target, start, heading % 360)


def _colors_in(sentence: str) -> list[str]:
    return [word for word in sentence.split() if word in _COLORS]


def sentences(split: str) -> dict[str, list[str]]:
    """Each sentence of a split, with the classes that its target can have."""
    if split not in ("train", *FROZEN):
        raise not_among("split", split, ("train", *FROZEN))
    return _read(os.environ.get("SGN_DATA", ""))["test" if split == "zero-shot" else "train"]


@functools.cache
def _read(folder: str) -> dict[str, dict]:
    lines = map(str.split, _FILES.read("object_sizes.txt", folder).decode().splitlines())
    found: dict[str, dict] = {"sizes": {name: int(size) for _, name, size, _ in lines}}
    for part in ("train", "test"):
        entries = json.loads(_FILES.read(f"instructions_{part}.json", folder))
        found[part] = {entry["instruction"].lower(): entry["targets"] for entry in entries}
    return found


def _others(sentence: str, targets: list[str], target: str) -> list[str]:
    """A class that both loses and has another colour is listed twice, as in the released code."""
    if not (sign := sum(_SUPERLATIVES.get(word, 0) for word in sentence.split())):
        return [name for name in CLASSES if name not in targets]
    size, named = _read(os.environ.get("SGN_DATA", ""))["sizes"], _colors_in(sentence) or _COLORS
    losing = [name for name in CLASSES if sign * (size[target] - size[name]) > _MARGIN]
    return losing + [name for name in CLASSES if color_of(name) not in named]


def _scattered(rng: random.Random) -> list[Point]:
    """Six points, by Poisson-disc sampling: each later one is tried near an earlier one."""
    inside = range(_FROM_WALLS, SIDE - _FROM_WALLS + 1)
    first, points = (rng.choice(inside), rng.choice(inside)), list[Point]()
    while len(points) < 6:  # a layout that gets stuck starts again
        points, active = [first], [first]
        while active and len(points) < 6:
            near = rng.choice(active)
            for _ in range(6):
                x, y = (at + rng.randint(-2 * _APART, 2 * _APART) for at in near)
                clear = all(math.dist((x, y), point) >= _APART for point in points)
                if clear and x in inside and y in inside:
                    points.append((x, y))
                    active.append((x, y))
                    break
            else:
                active.remove(near)
    return points


def draw_room(sentence: str, targets: list[str], difficulty: str, rng: random.Random) -> Room:
    target = rng.choice(targets)
    names = rng.sample(_others(sentence, targets, target), 4)
    names.insert(place := rng.randrange(5), target)
    start, heading = Room._field_defaults.values()
    if difficulty == "hard":
        (start, *points), heading = _scattered(rng), rng.randrange(0, 360, 90)
    else:
        xs = [256] if difficulty == "easy" else range(192, 352)
        points = [(rng.choice(xs), y) for y in range(64, 321, 64)]
    objects = tuple((name, x, y) for name, (x, y) in zip(names, points, strict=True))
    return Room(sentence, objects, place, start, heading)


def _with_a_rival(sentence: str, difficulty: str, rng: random.Random) -> tuple[Room, Room]:
    """A room in which the superlative needs comparing, and the same room under a plain sentence."""
    known = sentences("train")
    while True:
        room = draw_room(sentence, known[sentence], difficulty, rng)
        names = [name for name, *_ in room.objects]
        pairs = [{names[room.target], rival} for rival in room.rival_classes]
        twins = [
            twin
            for text, targets in known.items()
            if [i for i, name in enumerate(names) if name in targets] == [room.target]
            and (twin := room._replace(sentence=text)).kind == "plain"
        ]
        if pairs and twins and not any(set(pair) in pairs for pair in DISPUTED):
            return room, rng.choice(twins)


def frozen_rooms(difficulty: str, split: str) -> list[Room]:
    """Always the same rooms, with each sentence equally often. No training seed draws them."""
    if split not in FROZEN:
        raise not_among("a frozen split", split, FROZEN)
    rng, listed = random.Random(f"{difficulty} {split}"), sentences(split).items()
    if split == "comparing":  # the two yellow objects are too nearly of one size
        asked = [
            text for text, _ in listed if Room(text, (), 0).kind != "plain" and "yellow" not in text
        ]
        return [room for text in asked * _PAIRS for room in _with_a_rival(text, difficulty, rng)]
    return [draw_room(*each, difficulty, rng) for _ in range(_REPEATS[split]) for each in listed]
