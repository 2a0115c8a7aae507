"""A house's file: read, and checked line by line. docs/house.md describes the format."""

import functools
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from sgnrelated import DATA
from sgnrelated.house.kinds import BOX, FACINGS, KINDS, NOBODY, Thing
from sgnrelated.yaml_files import Entry, parsed, text_of
from sgnutils.files import PathLike, as_path

SEEN = ("alder", "birch", "cedar", "elm", "fir", "hazel", "larch", "maple")
UNSEEN = ("oak", "willow")
EXTENT, CEILING, WALL, DOOR_WIDTH, DOOR_HEIGHT = 20, 2.6, 0.1, 1.2, 2.1  # metres
# Miniworld's textures for the floor and the walls, and the colour of the light.
ROOMS = {
    "kitchen": ("floor_tiles_bw", "drywall", "#fff6d0"),
    "living room": ("wood", "drywall", "#e2f5dc"),
    "bedroom": ("cardboard", "drywall", "#ffdfe6"),
    "bathroom": ("marble", "ceiling_tiles", "#cdeeff"),
    "dining room": ("wood_planks", "drywall", "#ffe0bd"),
    "guest room": ("concrete", "drywall", "#e4ddff"),
    "hallway": ("concrete_tiles", "brick_wall", "#ffffff"),
}


class Door(NamedTuple):
    rooms: tuple[str, ...]
    middle: tuple[float, float]  # x and z
    crossed: int  # 0 if one walks through it along x, and 1 along z


@dataclass(frozen=True, eq=False)
class Layout:
    text: str
    rooms: dict[str, np.ndarray]  # [[west, east], [north, south]], to the middles of its walls
    doors: list[Door]
    start: tuple[tuple[float, float], Entry]
    furniture: list[tuple[Thing, Entry, list[Entry]]]  # each with its line, and what it holds

    def room_at(self, x: float, z: float) -> str:
        """Empty outside the house."""
        inside = (k for k, ((w, e), (n, s)) in self.rooms.items() if w <= x <= e and n <= z <= s)
        return next(inside, "")

    @functools.cached_property
    def walls(self) -> np.ndarray:
        """As solids, with the floor and the ceiling."""
        boxes = [[0, y, 0, EXTENT, y + 1, EXTENT] for y in (-1, CEILING)]
        for name, spans in self.rooms.items():
            for axis, side in np.ndindex(2, 2):
                line, (first, last) = spans[axis, side], spans[1 - axis]
                own = (d.middle for d in self.doors if name in d.rooms and d.crossed == axis)
                gaps = sorted(middle[1 - axis] for middle in own if middle[axis] == line)
                cuts = [first, *(at + k * DOOR_WIDTH / 2 for at in gaps for k in (-1, 1)), last]
                for piece, along in enumerate(zip(cuts, cuts[1:], strict=False)):
                    across = line - WALL * side, line + WALL * (1 - side)
                    x, z = (along, across) if axis else (across, along)
                    boxes.append([x[0], DOOR_HEIGHT * (piece % 2), z[0], x[1], CEILING, z[1]])
        return np.array([[*box, BOX, NOBODY, 90, 90, 90] for box in boxes], float)


def load_layout(source: PathLike) -> Layout:
    shipped = source in SEEN + UNSEEN
    path = DATA / "house" / "houses" / f"{source}.yaml" if shipped else as_path(source)
    if not path.is_file():
        names = ", ".join(SEEN + UNSEEN)
        raise FileNotFoundError(f"the house {str(source)!r} is no file, and none of {names}")
    return _shipped(path) if shipped else read_layout(text_of(path, "house"), str(path))


@functools.cache
def _shipped(path: Any) -> Layout:
    return read_layout(text_of(path, "house"), str(path))


def _pair(entry: Entry, noun: str) -> Any:
    if len(parts := entry.each()) != 2:
        raise entry.fault(f"{noun} takes two numbers, such as [1.5, 4]")
    return tuple(part.number(noun, float, 0, EXTENT) for part in parts)


@functools.lru_cache(maxsize=32)
def read_layout(text: str, where: str) -> Layout:
    top = parsed(text, where, "house", 1).keys(("version", "start", "rooms"), ["doors"])
    layout = Layout(text, {}, [], (_pair(top["start"], "start"), top["start"]), [])
    for name, entry in top["rooms"].pairs("room", ROOMS).items():
        room = entry.keys(("x", "z"), ["furniture"])
        spans = np.array([_pair(room[axis], axis) for axis in "xz"])
        if np.diff(spans).min() < 1:
            raise entry.fault("x and z each run from a low number to one at least 1 m higher")
        for other, taken in layout.rooms.items():
            if ((spans[:, 0] < taken[:, 1]) & (taken[:, 0] < spans[:, 1])).all():
                raise entry.fault(f"the {name} overlaps the {other}")
        layout.rooms[name] = spans
        for line in room["furniture"].each() if "furniture" in room else []:
            piece = line.keys(("type", "at"), ("facing", "holds"))
            kind, (x, z) = piece["type"].name("type", KINDS), _pair(piece["at"], "at")
            if layout.room_at(x, z) != name:
                raise line.fault(f"this {kind} stands outside the {name}")
            facing = piece["facing"].name("direction", FACINGS) if "facing" in piece else "south"
            held = piece["holds"].each() if "holds" in piece else []
            layout.furniture.append((Thing(kind, (x, 0.0, z), FACINGS.index(facing)), line, held))
    for line in top["doors"].each() if "doors" in top else []:
        layout.doors.append(_door(line, layout))
    return layout


def _door(line: Entry, layout: Layout) -> Door:
    door = line.keys(("between", "at"))
    names, middle = door["between"].names("room", layout.rooms), _pair(door["at"], "at")
    if len(names) != 2 or any(set(names) == set(other.rooms) for other in layout.doors):
        raise line.fault("a door joins two rooms that no other door joins")
    both = np.array([layout.rooms[name] for name in names])
    low, high = both[:, :, 0].max(axis=0), both[:, :, 1].min(axis=0)
    for axis in (0, 1):
        space = min(middle[1 - axis] - low[1 - axis], high[1 - axis] - middle[1 - axis])
        if low[axis] == high[axis] == middle[axis] and space > DOOR_WIDTH / 2 + WALL + 1e-6:
            return Door(tuple(names), middle, axis)
    raise line.fault("a door lies on the wall that its rooms share, over 0.7 m from its ends")
