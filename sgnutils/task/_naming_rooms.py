"""Easy rooms in which a target is named four ways, with equal margins. See docs/study.md."""

from random import Random
from typing import Literal

import numpy as np

from sgnutils.task import world
from sgnutils.task.episode import Episode
from sgnutils.task.generator import _LINE_X, _LINE_Z, _START_X, _START_Z, _WIDTHS
from sgnutils.task.grammar import Instruction
from sgnutils.task.render.fast import FastRenderer
from sgnutils.task.room import COLORS, SHAPES, Pose, Thing
from sgnutils.task.settings import TaskSettings

WORDS = {
    "superlative": ("shortest", "tallest"),
    "band": ("short", "tall"),
    "exact height": ("0.875 m", "1.875 m"),
    "colour": ("red", "green"),
}
_FLOORS, _BAND = np.array([0.75, 1.125, 1.5, 1.875]), 0.125  # metres
_EXACT, _SHIFT = np.array([0.875, 1.875]), 0.5
_NAMED_COLORS = [COLORS.index(word) for word in WORDS["colour"]]
_OTHER_COLORS = [color for color in range(len(COLORS)) if color not in _NAMED_COLORS]
_BOX, _BARREL = SHAPES.index("box"), SHAPES.index("barrel")


def _shuffled(rng: np.random.Generator, row: list[int], count: int) -> np.ndarray:
    return rng.permuted(np.tile(row, (count, 1)), axis=1)


def _heights(naming: str, rng: np.random.Generator, count: int) -> np.ndarray:
    """[room, 4]: the first word's target, its rival, the second word's rival, and its target."""
    heights = _FLOORS + rng.uniform(0, _BAND, (count, 4))
    shift, sides = rng.uniform(-_SHIFT, _SHIFT, (count, 1)), rng.choice([-1, 1], (count, 2))
    if naming == "exact height":
        heights[:, [1, 2]] = _EXACT + sides * (heights[:, [1, 3]] - heights[:, [0, 2]])
        heights[:, [0, 3]] = _EXACT
    return heights + shift if naming in ("superlative", "colour") else heights


def _draw(naming: str, rng: np.random.Generator, count: int) -> tuple[np.ndarray, ...]:
    """Every naming takes the same numbers from `rng`, so that only heights and answers differ."""
    roles = _shuffled(rng, [0, 1, 2, 3], count)
    heights = np.take_along_axis(_heights(naming, rng, count), roles, axis=1)
    others = _shuffled(rng, _OTHER_COLORS, count)[:, :2]
    colors = rng.permuted(np.hstack([np.tile(_NAMED_COLORS, (count, 1)), others]), axis=1)
    shapes, widths = rng.choice([_BOX, _BARREL], (count, 4)), rng.uniform(*_WIDTHS, (count, 4))
    values, wanted = (colors, _NAMED_COLORS) if naming == "colour" else (roles, [0, 3])
    meant = (values[:, :, None] == wanted).argmax(axis=1)
    return shapes, colors, heights, widths, rng.uniform(*_START_Z, count), meant


def draw_rooms(naming: str, rng: np.random.Generator, count: int) -> tuple[world.World, np.ndarray]:
    """The rooms, and the place [room, word] that each word means, from the left."""
    shapes, colors, heights, widths, start, meant = _draw(naming, rng, count)
    rooms = world.World(TaskSettings(), count)
    rooms.count[:], things = 4, rooms.things[:, :4]
    rooms.pose[:, 0], rooms.pose[:, 1] = _START_X, start
    things[..., world.X], things[..., world.Z] = _LINE_X, _LINE_Z
    things[..., world.HEIGHT], things[..., world.SHAPE] = heights, shapes
    things[..., world.RADIUS] = widths / 2 * np.where(shapes == _BOX, np.sqrt(2), 1)
    things[..., world.COLOR] = colors
    return rooms, meant


def draw_episode(naming: Literal["superlative", "band"], rng: Random) -> Episode:
    """A room to walk in. A word starts with no meaning, so "tallest" can stand for "tall" too."""
    drawn = _draw(naming, np.random.default_rng(rng.getrandbits(64)), 1)
    shapes, colors, heights, widths, start, meant = (each[0].tolist() for each in drawn)
    things = tuple(
        Thing(SHAPES[shapes[i]], COLORS[colors[i]], heights[i], _LINE_X, z, widths[i])
        for i, z in enumerate(_LINE_Z)
    )
    word = rng.randrange(2)
    instruction = Instruction(WORDS["superlative"][word])
    return Episode(instruction, Pose(_START_X, start), things, meant[word])


def first_frames(rooms: world.World, width: int, height: int) -> np.ndarray:
    return FastRenderer(width, height).render(rooms, np.arange(len(rooms.count)))[0]
