"""The fast renderer's objects.

A column's slice through a convex thing is one vertical span, known in closed form. Edges are
anti-aliased exactly up and down, and by several slices a column sideways. As in OpenGL's
multisampling, each pixel is shaded once.
"""

import math
from typing import Any

import numpy as np

from sgnutils.task.compiled import compiled
from sgnutils.task.render.lighting import LIGHT
from sgnutils.task.render.paint_room import blend
from sgnutils.task.render.tables import SHADES
from sgnutils.task.room import CAMERA_HEIGHT, SHAPES
from sgnutils.task.world import HEIGHT, RADIUS, RED, SHAPE, X, Z, direction

BALL, BOX, BARREL, CONE = (SHAPES.index(shape) for shape in ("ball", "box", "barrel", "cone"))
SLICES = 4
LIGHT_X, LIGHT_Y, LIGHT_Z = LIGHT

Solid = tuple[int, float, float, float, float]  # shape, x and z from the camera, height, radius


@compiled
def paint_things(
    canvas: np.ndarray,
    mask: np.ndarray,
    left: float,
    pose: np.ndarray,
    things: np.ndarray,
    focal: float,
    shades: np.ndarray,
    space: Any,
) -> None:
    rows, columns = canvas.shape
    ahead_x, ahead_z = direction(pose[2])
    tops, bottoms, facing, colors = space
    index = -1
    for _ in range(len(things)):
        index = _next_nearer(things, pose, index)
        thing = things[index]
        x, z = thing[X] - pose[0], thing[Z] - pose[1]
        solid = int(thing[SHAPE]), x, z, thing[HEIGHT], thing[RADIUS]
        bearing = math.atan2(z * ahead_x - x * ahead_z, x * ahead_x + z * ahead_z)
        spread = math.asin(min(thing[RADIUS] / math.hypot(x, z), 1.0))
        first = _column_of(bearing - spread, focal, left)
        last = _column_of(bearing + spread, focal, left)
        if first >= columns or last < 0:
            continue
        _shade(colors, thing[RED:], shades)
        for column in range(max(first, 0), min(last + 1, columns)):
            hits, middle = 0, 0.0
            top, bottom, full_top, full_bottom = math.inf, -math.inf, -math.inf, math.inf
            for part in range(SLICES):
                right = (left + column + (part + 0.5) / SLICES) / focal
                high, low = _span(solid, ahead_x - right * ahead_z, ahead_z + right * ahead_x)
                upper, lower = rows / 2 - high * focal, rows / 2 - low * focal
                tops[part], bottoms[part] = upper, lower
                full_top, full_bottom = max(full_top, upper), min(full_bottom, lower)
                if high > low:
                    hits, middle = hits + 1, middle + right
                    top, bottom = min(top, upper), max(bottom, lower)
            if hits == 0:
                continue
            start, stop = int(max(top, 0.0)), int(math.ceil(min(bottom, float(rows))))
            right = middle / hits
            _light(
                facing,
                start,
                stop,
                solid,
                ahead_x - right * ahead_z,
                ahead_z + right * ahead_x,
                focal,
            )
            for row in range(start, stop):
                # A ray that just misses a thin ball makes it NaN, which must not become an index.
                lit = min(facing[row], 1.0) if facing[row] > 0 else 0.0
                color = colors[int(lit * (SHADES - 1) + 0.5)]
                cover = 1.0
                if row < full_top or row + 1 > full_bottom:
                    cover = 0.0
                    for part in range(SLICES):
                        cover += (
                            max(min(bottoms[part], row + 1.0) - max(tops[part], float(row)), 0.0)
                            / SLICES
                        )
                    color = blend(canvas[row, column], color, cover)
                canvas[row, column] = color
                if cover >= 0.5:
                    mask[row, column] = index


@compiled
def _next_nearer(things: np.ndarray, pose: np.ndarray, last: int) -> int:
    """The farthest thing that is painted after `last`, or of all for -1. A GPU has no argsort."""
    limit = _tangent(things, last, pose) if last >= 0 else math.inf
    found, farthest = -1, -math.inf
    for index in range(len(things)):
        length = _tangent(things, index, pose)
        if length > farthest and (length < limit or (length == limit and index > last)):
            found, farthest = index, length
    return found


@compiled
def _tangent(things: np.ndarray, i: int, pose: np.ndarray) -> float:
    """Squared. For discs that do not overlap, its length gives the exact order of occlusion."""
    return (things[i, X] - pose[0]) ** 2 + (things[i, Z] - pose[1]) ** 2 - things[i, RADIUS] ** 2


@compiled
def _shade(colors: np.ndarray, rgb: np.ndarray, shades: np.ndarray) -> None:
    """Fill `colors` with each shade of one colour, packed as the canvas is."""
    red, green, blue = 255 * rgb[0], 255 * rgb[1], 255 * rgb[2]
    for at in range(SHADES):
        shade = shades[at]
        colors[at] = _byte(red * shade) | _byte(green * shade) << 8 | _byte(blue * shade) << 16


@compiled
def _byte(value: float) -> np.int32:
    return np.int32(min(value + 0.5, 255.0))


@compiled
def _column_of(bearing: float, focal: float, left: float) -> int:
    return int(math.floor(focal * math.tan(min(max(bearing, -1.57), 1.57)) - left))


@compiled
def _chord(solid: Solid, dx: float, dz: float) -> tuple[float, float]:
    """The depths at which a ray enters and leaves the footprint; equal if it misses."""
    shape, x, z, height, radius = solid
    if shape == BOX:
        half, per_x, per_z = radius * math.sqrt(0.5), 1 / (dx + 1e-12), 1 / (dz + 1e-12)
        near = max(x * per_x - half * abs(per_x), z * per_z - half * abs(per_z))
        return near, max(near, min(x * per_x + half * abs(per_x), z * per_z + half * abs(per_z)))
    squared, along = dx * dx + dz * dz, x * dx + z * dz
    half = math.sqrt(max(along * along - squared * (x * x + z * z - radius * radius), 0.0))
    return (along - half) / squared, (along + half) / squared


@compiled
def _span(solid: Solid, dx: float, dz: float) -> tuple[float, float]:
    """The slopes (rise over depth) of the top and bottom of a slice; equal if it misses."""
    shape, x, z, height, radius = solid
    near, far = _chord(solid, dx, dz)
    if far <= near or near <= 0:
        return 0.0, 0.0
    rise, base = height - CAMERA_HEIGHT, -CAMERA_HEIGHT / near
    if shape in (BOX, BARREL):
        return rise / (near if rise > 0 else far), base
    length = math.sqrt(dx * dx + dz * dz)
    along, half = (near + far) / 2 * length, (far - near) / 2 * length
    if shape == BALL:  # the two tangents to a circle, once the ball is stretched to a sphere
        stretch = 2 * radius / height
        centre, power = radius - stretch * CAMERA_HEIGHT, along * along - half * half
        spread = half * math.sqrt(power + centre * centre)
        high, low = along * centre + spread, along * centre - spread
        return high * length / power / stretch, low * length / power / stretch
    squared = x * x + z * z  # a cone: the tangent to a hyperbola
    spread = math.sqrt(
        max(radius**2 - half**2, 0.0) * max((height / radius) ** 2 * squared - rise**2, 0.0)
    )
    return max((rise * along - spread) * length / squared, -CAMERA_HEIGHT / far), base


@compiled
def _light(
    facing: np.ndarray, start: int, stop: int, solid: Solid, dx: float, dz: float, focal: float
) -> None:
    """Fill facing[start:stop] with the dot product of the light and the surface's normal."""
    shape, x, z, height, radius = solid
    horizon, rise = len(facing) / 2, height - CAMERA_HEIGHT
    squared, along, distance2 = dx * dx + dz * dz, x * dx + z * dz, x * x + z * z
    ray_light, centre_light = dx * LIGHT_X + dz * LIGHT_Z, x * LIGHT_X + z * LIGHT_Z
    out, top_slope = facing[start:stop], (horizon - start - 0.5) / focal
    if shape == BALL:
        stretch = 2 * radius / height
        centre = radius - stretch * CAMERA_HEIGHT
        for i in range(len(out)):
            slope = (top_slope - i * (1 / focal)) * stretch
            a, b = squared + slope * slope, along + slope * centre
            depth = (b - math.sqrt(max(b * b - a * (distance2 + centre**2 - radius**2), 0.0))) / a
            up = depth * slope - centre
            out[i] = (depth * ray_light - centre_light + up * stretch * LIGHT_Y) / math.sqrt(
                radius**2 + up * up * (stretch**2 - 1)
            )
    elif shape == CONE:
        steep = height / radius
        for i in range(len(out)):
            slope = top_slope - i * (1 / focal)
            a, b = steep**2 * squared - slope * slope, steep**2 * along - rise * slope
            depth = (b - math.sqrt(max(b * b - a * (steep**2 * distance2 - rise**2), 0.0))) / a
            from_axis = math.sqrt(max(depth * (depth * squared - 2 * along) + distance2, 1e-9))
            outward = (depth * ray_light - centre_light) / from_axis
            out[i] = (steep * outward + LIGHT_Y) * (1 / math.sqrt(1 + steep**2))
    else:
        near, _ = _chord(solid, dx, dz)
        if shape == BARREL:
            side = (near * ray_light - centre_light) / radius
        elif abs(near * dx - x) > abs(near * dz - z):
            side = math.copysign(LIGHT_X, -dx)
        else:
            side = math.copysign(LIGHT_Z, -dz)
        side = max(side, 0.0)
        rim = horizon - rise / near * focal - start if rise < 0 else -1.0  # the lid lies above it
        for i in range(len(out)):
            out[i] = side + (LIGHT_Y - side) * min(max(rim - i, 0.0), 1.0)
