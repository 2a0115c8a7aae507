"""The fast renderer's walls, floor and ceiling."""

import math
from typing import Any

import numpy as np

from sgnutils.task.compiled import compiled
from sgnutils.task.render.tables import (
    CEILING,
    CEILING_TILE,
    DARK_WALL,
    FLOOR,
    LEVELS,
    LIT_WALL,
    TEXELS,
)
from sgnutils.task.room import CAMERA_HEIGHT, ROOM_SIZE, WALL_HEIGHT
from sgnutils.task.world import direction

HEADROOM = WALL_HEIGHT - CAMERA_HEIGHT
# Single precision lets the compiler treat twice as many pixels at once.
f32, i32 = np.float32, np.int32
_EYE = f32(CAMERA_HEIGHT * TEXELS)


@compiled
def blend(under: int, over: int, share: float) -> int:
    """Mix two packed colours; red and blue share one multiplication."""
    weight = int(share * 256 + 0.5)
    red_blue = (over & 0xFF00FF) * weight + (under & 0xFF00FF) * (256 - weight) + 0x800080
    green = (over & 0xFF00) * weight + (under & 0xFF00) * (256 - weight) + 0x8000
    return (red_blue >> 8 & 0xFF00FF) | (green >> 8 & 0xFF00)


@compiled
def _tile(surface: int, footprint: float) -> int:
    """Where the table holds a surface, blurred for a pixel that covers `footprint` tiles."""
    # round(2 * log2(texels)), read from a float's exponent, since logarithms are slow.
    level = int(f32((footprint * TEXELS) ** 2 * math.sqrt(2)).view(i32) >> 23) - 127
    return (surface * LEVELS + min(max(level, 0), LEVELS - 1)) * TEXELS * TEXELS


@compiled
def _texel(position: np.float32) -> np.int32:
    return i32(i32(position) & i32(TEXELS - 1))


@compiled
def paint_room(
    canvas: np.ndarray,
    left: float,
    pose: np.ndarray,
    focal: float,
    surfaces: np.ndarray,
    space: Any,
) -> None:
    """`left` is the place of the canvas's left edge, in pixels from the middle of the image."""
    rows, columns = canvas.shape
    x, z, (ahead_x, ahead_z) = pose[0], pose[1], direction(pose[2])

    # For each column: its ray, how deep the wall is, and the strip of texture that it shows.
    ray_x, ray_z, depth, strip, texels = space
    nearest, deepest = f32(math.inf), f32(0)
    for column in range(columns):
        right = (left + column + 0.5) / focal
        dx, dz = ahead_x - right * ahead_z, ahead_z + right * ahead_x
        to_x = (ROOM_SIZE - x if dx > 0 else x) / abs(dx)
        to_z = (ROOM_SIZE - z if dz > 0 else z) / abs(dz)
        if to_x < to_z:
            far, toward, along = to_x, dx, (z + to_x * dz) * -math.copysign(1.0, dx)
        else:
            far, toward, along = to_z, dz, (x + to_z * dx) * math.copysign(1.0, dz)
        tile = _tile(LIT_WALL if toward < 0 else DARK_WALL, far / focal / min(abs(toward), 1.0))
        ray_x[column], ray_z[column], depth[column] = dx, dz, far
        nearest, deepest = min(nearest, f32(far)), max(deepest, f32(far))
        strip[column] = tile + TEXELS * _texel(f32((along + ROOM_SIZE) * TEXELS))

    # For each row: the floor or ceiling that it shows, wherever no wall is nearer.
    for row in range(rows):
        up = rows / 2 - row - 0.5  # pixels above the horizon
        surface, gap, size = (
            (CEILING, HEADROOM, CEILING_TILE) if up > 0 else (FLOOR, CAMERA_HEIGHT, 1.0)
        )
        far = gap * focal / max(abs(up), 0.5)
        base = i32(_tile(surface, 1.08 * far * far / (gap * focal * size)))
        u, v, reach = f32(x * TEXELS / size), f32(z * TEXELS / size), f32(far * TEXELS / size)
        rise = f32(up / focal * TEXELS)
        whole_wall = f32(gap * focal / (abs(up) + 0.5))
        if nearest < whole_wall:
            for column in range(columns):
                texels[column] = i32(strip[column] + _texel(_EYE + rise * depth[column]))
        if deepest >= whole_wall:
            for column in range(columns):
                across = TEXELS * _texel(u + reach * ray_x[column])
                flat = i32(base + across + _texel(v + reach * ray_z[column]))
                texels[column] = i32(texels[column]) if depth[column] < whole_wall else flat
        for column in range(columns):
            canvas[row, column] = surfaces[texels[column]]

    # Anti-aliasing: the top and the foot of the wall each cover part of one more pixel.
    for column in range(columns):
        scale = focal / depth[column]
        top, foot = rows / 2 - HEADROOM * scale, rows / 2 + CAMERA_HEIGHT * scale
        if top > 0:
            row = int(math.ceil(top)) - 1
            canvas[row, column] = blend(canvas[row, column], canvas[row + 1, column], row + 1 - top)
        if foot < rows:
            row = int(foot)
            canvas[row, column] = blend(canvas[row, column], canvas[row - 1, column], foot - row)
