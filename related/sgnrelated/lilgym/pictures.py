"""A picture is three boxes of items. This file edits pictures, and draws them."""

import functools
import random
from typing import Any, NamedTuple

import numpy as np
import shapely

COLORS = ("yellow", "black", "blue")
SHAPES = ("circle", "square", "triangle")
SIZES = (10, 20, 30)
SIZE_NAMES = dict(zip(SIZES, ("small", "medium", "big"), strict=True))
BOX, BAR, CELL = 100, 40, 20  # in pixels
ROWS, COLUMNS = 5, 19  # of cells
STOP = 0
FIRST_REMOVE = {"tower": 10, "scatter": 2566}
ACTIONS = {"tower": 13, "scatter": 2661}
IMAGE_SHAPE = (50, 190, 3)
# The three colours of items, then those of a box and of a bar.
PALETTE = np.array([(250, 255, 0), (0, 0, 0), (15, 131, 255), (211,) * 3, (128,) * 3], np.uint8)
_FLOORS = (80, 59, 38, 17)
_SNAP = 4


class Item(NamedTuple):
    x: int  # of the top left pixel, within the box; y grows downwards
    y: int
    size: int
    shape: str
    color: str


Box = tuple[Item, ...]
Picture = tuple[Box, ...]
EMPTY: Picture = ((), (), ())


def edited(picture: Picture, action: int, look: str) -> Picture | None:
    """The picture after an add or a remove, or None if the action is invalid."""
    adding = action < FIRST_REMOVE[look]
    choice = action - (1 if adding else FIRST_REMOVE[look])
    if look == "tower":
        place, color = divmod(choice, 3) if adding else (choice, 0)
        old = picture[place]
        if len(old) == (len(_FLOORS) if adding else 0):
            return None
        box: Box | None = (*old, _block(len(old), COLORS[color])) if adding else old[:-1]
    else:
        cell, kind = divmod(choice, 27) if adding else (choice, 0)
        place, x = divmod(cell // ROWS * CELL, BOX + BAR)
        if x >= BOX:
            return None
        y = cell % ROWS * CELL
        item = Item(x, y, SIZES[kind % 3], SHAPES[kind // 9], COLORS[kind // 3 % 3])
        box = _with(picture[place], item) if adding else _without(picture[place], x, y)
    return None if box is None else (*picture[:place], box, *picture[place + 1 :])


def describe(action: int, look: str) -> str:
    """An action in words. A cell is given as (column, row)."""
    if (action := int(action)) == STOP:
        return "stop"
    boxes = "left", "middle", "right"
    if (removed := action - FIRST_REMOVE[look]) >= 0:
        if look == "tower":
            return f"remove, {boxes[removed]}"
        return f"remove at {divmod(removed, ROWS)}"
    if look == "tower":
        return f"add {COLORS[(action - 1) % 3]}, {boxes[(action - 1) // 3]}"
    cell, kind = divmod(action - 1, 27)
    item = f"{SIZE_NAMES[SIZES[kind % 3]]} {COLORS[kind // 3 % 3]} {SHAPES[kind // 9]}"
    return f"add {item} at {divmod(cell, ROWS)}"


def _block(floor: int, color: str) -> Item:
    return Item(40, _FLOORS[floor], 20, "square", color)


def gap(a: Item, b: Item) -> int:
    """Between bounding squares. It is negative if they overlap."""
    return max(a.x - b.x - b.size, b.x - a.x - a.size, a.y - b.y - b.size, b.y - a.y - a.size)


@functools.lru_cache(maxsize=20_000)
def _outline(x: int, y: int, size: int, shape: str) -> Any:
    if shape == "circle":
        return shapely.Point(x + size / 2, y + size / 2).buffer(size / 2, quad_segs=16)
    if shape == "square":
        return shapely.box(x, y, x + size, y + size)
    return shapely.Polygon([(x, y + size), (x + size, y + size), (x + size / 2, y)])


def _with(box: Box, item: Item) -> Box | None:
    if max(item.x, item.y) + item.size > BOX:
        return None
    if near := [_outline(*other[:4]) for other in box if gap(item, other) <= _SNAP]:
        new = _outline(*item[:4])
        if any(new.intersects(other) and not new.touches(other) for other in near):
            return None
        distances = [int(new.distance(other)) for other in near]
        if min(distances) <= _SNAP:
            line = shapely.shortest_line(new, near[distances.index(min(distances))])
            (x, y), (to_x, to_y) = np.floor(shapely.get_coordinates(line)).astype(int).tolist()
            item = item._replace(x=item.x + to_x - x, y=item.y + to_y - y)
    return (*box, item)


def _without(box: Box, x: int, y: int) -> Box | None:
    cell = Item(x, y, CELL, "square", "")
    areas = [
        _outline(*item[:4]).intersection(_outline(*cell[:4])).area if gap(item, cell) < 0 else 0
        for item in box
    ]
    if not any(areas):
        return None
    taken = areas.index(max(areas))
    return box[:taken] + box[taken + 1 :]


def random_box(look: str, rng: random.Random) -> Box:
    """Like NLVR's: a tower of one to four, or one to seven items, often against a wall."""
    if look == "tower":
        return tuple(_block(floor, rng.choice(COLORS)) for floor in range(rng.randint(1, 4)))
    items: list[Item] = []
    for _ in range(rng.randint(1, 7)):
        size, shape, color = rng.choice(SIZES), rng.choice(SHAPES), rng.choice(COLORS)
        for _ in range(20):
            x, y = (min(rng.randrange(BOX), BOX - size) for _ in "xy")
            if all(gap(Item(x, y, size, shape, color), other) > 0 for other in items):
                items.append(Item(x, y, size, shape, color))
                break
    return tuple(items)


@functools.cache
def _sprite(size: int, shape: str) -> np.ndarray:
    y, x = np.mgrid[:size, :size] + 0.5
    if shape == "circle":
        return np.hypot(x - size / 2, y - size / 2) <= size / 2
    return abs(2 * x - size) <= (size if shape == "square" else y + 0.5)


# The mean colour of a block of 2 by 2 pixels, for each choice of four colours.
_BLENDS = (PALETTE[np.indices((5,) * 4).reshape(4, -1)].sum(axis=0) // 4).astype(np.uint8)


def _tile(box: Box) -> np.ndarray:
    """Palette indices of a box, with half a bar on each side: a snapped item may stick out."""
    edge = BAR // 2
    tile = np.full((BOX + BAR, BOX + BAR), 4, np.int16)
    tile[:, edge:-edge] = 3
    for x, y, size, shape, color in box:
        area = tile[edge + y : edge + y + size, edge + x : edge + x + size]
        area[_sprite(size, shape)] = COLORS.index(color)
    return tile[edge:-edge]


@functools.lru_cache(maxsize=8192)
def _halved(box: Box) -> np.ndarray:
    tile = _tile(box)
    pairs = tile[::2] * 5 + tile[1::2]
    return _BLENDS.take(pairs[:, ::2] * 25 + pairs[:, 1::2], axis=0)


def observed(picture: Picture, out: np.ndarray) -> np.ndarray:
    """Writes the picture at half size, as an agent sees it, into `out`."""
    left, middle, right = map(_halved, picture)
    out[:, :60], out[:, 60:130], out[:, 130:] = left[:, 10:], middle, right[:, :60]
    return out


def full_size(picture: Picture) -> np.ndarray:
    return PALETTE[np.hstack([_tile(box) for box in picture])[:, BAR // 2 : -BAR // 2]]
