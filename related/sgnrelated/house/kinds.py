"""The types of object, each built of coloured solids. Lengths are in metres."""

import functools
from typing import Any, NamedTuple

import numpy as np
import yaml
from PIL import ImageColor

from sgnrelated import DATA

SHAPES = BOX, ROUND, BALL = range(3)
# The columns of an array of solids: two opposite corners, a shape, an owner and a colour.
LOW, HIGH, SHAPE, OWNER, COLOR = slice(0, 3), slice(3, 6), 6, 7, slice(8, 11)
NOBODY = -1  # the owner of walls, floors and ceilings
SLIDE = 0.38  # how far a drawer comes out
FACINGS = ("south", "east", "north", "west")  # x runs east, y up and z south


class Kind(NamedTuple):
    can: frozenset[str]
    takes: tuple[str, ...]  # what is usually found on it, or put there
    solids: np.ndarray
    roles: np.ndarray  # of each solid: "door", "slides", "on" or ""
    surfaces: np.ndarray  # rows of x, y, z, width and depth
    fittings: dict[str, np.ndarray]  # what comes with it, and where


def _metres(words: Any) -> np.ndarray:
    return np.array(words.split() if isinstance(words, str) else words, float) / 100


def _kind(entry: dict[str, Any]) -> Kind:
    solids, roles = [], []
    for shape, color, *numbers in map(str.split, entry["solids"]):
        base, size = _metres(numbers[:3]), _metres(numbers[3:6])
        low, form = base - size * (0.5, 0, 0.5), ("box", "round", "ball").index(shape)
        solids.append([*low, *(low + size), form, NOBODY, *ImageColor.getrgb(color)])
        roles.append("".join(numbers[6:]))
    surfaces = np.array([_metres(surface) for surface in entry.get("surfaces", [])])
    fittings = {name: _metres(place) for name, place in entry.get("with", {}).items()}
    can, takes = frozenset(entry.get("can", [])), tuple(entry.get("takes", []))
    return Kind(can, takes, np.array(solids), np.array(roles), surfaces, fittings)


def _slice(whole: Kind) -> Kind:
    """A little under half as wide, with a pale cut face."""
    skin, flesh = whole.solids[[0, 0]]
    skin[[0, 3]] *= 0.45
    flesh[:6], flesh[COLOR] = skin[:6] * (0.9, 1, 0.8, 0.9, 1.06, 0.8), (255, 240, 190)
    solids = np.array([skin, flesh])
    return whole._replace(can=whole.can - {"slice"}, solids=solids, roles=np.array(["", ""]))


_FILE = yaml.safe_load((DATA / "house" / "types.yaml").read_text("utf-8"))
KINDS = {name: _kind(entry) for name, entry in _FILE["types"].items()}
KINDS |= {f"{name} slice": _slice(kind) for name, kind in KINDS.items() if "slice" in kind.can}
TYPES = tuple(KINDS)


def can(kind: str, ability: str) -> bool:
    return bool(kind) and ability in KINDS[kind].can


def turned(offset: Any, facing: int) -> np.ndarray:
    """Offsets [..., 3] from an object that faces south, once it faces FACINGS[facing]."""
    cos, sin = ((1, 0), (0, 1), (-1, 0), (0, -1))[facing]
    return offset @ np.array([[cos, 0, -sin], [0, 1, 0], [sin, 0, cos]])


class Thing(NamedTuple):
    kind: str
    place: tuple[float, ...]  # x, y and z of the middle of its base
    facing: int = 0
    parent: int = NOBODY  # what it stands on or in
    opened: float = 0.0  # from 0 to 1
    on: bool = False
    marks: frozenset[str] = frozenset()  # "heat", "cool" and "clean", once each has been done

    def moved(self, offset: Any) -> "Thing":
        return self._replace(place=tuple((np.add(self.place, offset).round(6) + 0.0).tolist()))


@functools.lru_cache(maxsize=32_768)
def solids_of(thing: Thing, number: int = NOBODY) -> np.ndarray:
    kind = KINDS[thing.kind]
    solids, door = kind.solids.copy(), np.flatnonzero(kind.roles == "door")
    if len(door):  # it folds away to its left edge
        edge, across = solids[door, 0].min(), (door[:, None], [0, 3])
        solids[across] = edge + (solids[across] - edge) * (1 - 0.95 * thing.opened)
    solids[kind.roles == "slides", 2:6:3] += SLIDE * thing.opened
    corners = turned(solids[:, :6].reshape(-1, 2, 3), thing.facing) + thing.place
    solids[:, :6], solids[:, OWNER] = np.sort(corners, axis=1).reshape(-1, 6), number
    return solids[(kind.roles != "on") | thing.on]


@functools.lru_cache(maxsize=32_768)
def box_of(thing: Thing) -> np.ndarray:
    """The two corners of the smallest box around it, as six numbers."""
    solids = solids_of(thing)
    return np.concatenate([solids[:, LOW].min(axis=0), solids[:, HIGH].max(axis=0)])


def overlapping(solids: np.ndarray, box: np.ndarray) -> np.ndarray:
    """For each solid, whether its box cuts into `box`. Touching does not count."""
    return ((solids[:, LOW] < box[HIGH] - 0.004) & (solids[:, HIGH] > box[LOW] + 0.004)).all(axis=1)
