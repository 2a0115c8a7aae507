"""Medium's rule that every object shows in the first view.

It is compiled, because a room takes some hundreds of tries.
"""

import math
from collections.abc import Sequence

import numpy as np

from sgnutils.task.compiled import compiled
from sgnutils.task.room import CAMERA_HEIGHT, Pose, Thing, focal_length

NEAREST_IN_VIEW = 2.6  # the camera sees the floor from here on
_HIDDEN_SHARE = 0.2  # of the box around an object, which is under half of the object itself
_HALF_VIEW = math.atan(2 / 3 / focal_length(1))  # of a 4:3 image


def as_rows(things: Sequence[Thing]) -> np.ndarray:
    return np.array([(thing.x, thing.z, thing.height, thing.radius) for thing in things], float)


def all_show(things: Sequence[Thing], start: Pose) -> bool:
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
