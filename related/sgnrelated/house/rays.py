"""What each ray of a view meets first. It needs no OpenGL."""

import math
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from sgnrelated import SOURCE
from sgnrelated.house.kinds import BALL, BOX, NOBODY, OWNER, ROUND, SHAPE
from sgnutils.task.compiled import compiled

EYE, FIELD_OF_VIEW = 1.5, 70.0  # metres above the floor, and degrees from top to bottom
_SPAN = 2 * math.tan(math.radians(FIELD_OF_VIEW / 2))


class Pose(NamedTuple):
    x: float
    z: float
    heading: float  # degrees: 0 is east, and 90 north
    pitch: float  # degrees above the level

    @property
    def eye(self) -> np.ndarray:
        return np.array([self.x, EYE, self.z])

    @property
    def axes(self) -> np.ndarray:
        """The camera's forward, right and up."""
        yaw, pitch = math.radians(self.heading), math.radians(self.pitch)
        c, s, level, rise = math.cos(yaw), math.sin(yaw), math.cos(pitch), math.sin(pitch)
        return np.array([[c * level, rise, -s * level], [s, 0, c], [-c * rise, level, s * rise]])


def rays(pose: Pose, width: int, height: int) -> np.ndarray:
    """[height, width, 3]. A pixel shows the point eye + depth * ray."""
    forward, right, up = pose.axes
    across, down = ((np.arange(n) - (n - 1) / 2) * _SPAN / height for n in (width, height))
    return forward + across[:, None] * right - down[:, None, None] * up


def sense(solids: np.ndarray, pose: Pose, width: int, height: int) -> tuple[np.ndarray, np.ndarray]:
    """For each pixel, the depth, and the number of the object that it shows."""
    return _cast(solids, pose.eye, pose.axes, rays(pose, width, height))


@partial(compiled, source=SOURCE)
def _window(solid: Any, eye: Any, axes: Any, width: int, height: int) -> tuple[int, ...]:
    """The rows and columns outside which no pixel can show a solid."""
    top, bottom, left, right, behind, outside = np.inf, -np.inf, np.inf, -np.inf, False, 31
    for corner in range(8):
        x, y = solid[corner % 2 * 3] - eye[0], solid[corner // 2 % 2 * 3 + 1] - eye[1]
        z = solid[corner // 4 * 3 + 2] - eye[2]
        far = (x * axes[0, 0] + y * axes[0, 1] + z * axes[0, 2]) * _SPAN / height
        across = far * width / 2 + x * axes[1, 0] + z * axes[1, 2]
        down = far * height / 2 - x * axes[2, 0] - y * axes[2, 1] - z * axes[2, 2]
        # A bit for each side of the view that all the corners so far lie beyond.
        sides = (across < 0) + 2 * (across > far * width) + 4 * (down < 0)
        outside &= sides + 8 * (down > far * height) + 16 * (far <= 0)
        behind |= far < 1e-6
        left, right = min(left, across / far), max(right, across / far)
        top, bottom = min(top, down / far), max(bottom, down / far)
    if outside or behind:
        return (0, 0, 0, 0) if outside else (0, height, 0, width)
    rows = int(max(top - 0.5, 0)), int(min(bottom + 0.51, height))
    return rows + (int(max(left - 0.5, 0)), int(min(right + 0.51, width)))


@partial(compiled, source=SOURCE)
def _cast(
    solids: np.ndarray, eye: np.ndarray, axes: np.ndarray, pixels: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    height, width, _ = pixels.shape
    depth, owner = np.full((height, width), np.inf), np.full((height, width), NOBODY)
    for solid in solids:
        top, bottom, left, right = _window(solid, eye, axes, width, height)
        for r in range(top, bottom):
            for c in range(left, right):
                near, far, a, b, d = 0.0, depth[r, c], 0.0, 0.0, -1.0
                for axis in range(3):  # in units in which the solid spans -1 to 1
                    low, high = (
                        solid[axis] - 1e-7,
                        solid[axis + 3] + 1e-7,
                    )  # so no seam lets a ray by
                    half = (high - low) / 2
                    start, step = (eye[axis] - low) / half - 1, pixels[r, c, axis] / half
                    one, other = (-1 - start) / (step or 1e-12), (1 - start) / (step or 1e-12)
                    near, far = max(near, min(one, other)), min(far, max(one, other))
                    if solid[SHAPE] == BALL or (solid[SHAPE] == ROUND and axis != 1):
                        a, b, d = a + step * step, b + start * step, d + start * start
                if near < far and solid[SHAPE] != BOX:
                    root = math.sqrt(max(b * b - a * d, 0.0))
                    near, far = max(near, (-b - root) / a), min(far, (-b + root) / a)
                if near < far:
                    depth[r, c], owner[r, c] = near, solid[OWNER]
    return depth, owner
