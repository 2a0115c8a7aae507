"""The fast renderer: a ray caster compiled with Numba, with no OpenGL.

The camera never tilts, so each image column is a vertical slice of the room. The room is
painted first, then the things from far to near.
"""

import numpy as np

from sgnutils.task.compiled import compiled
from sgnutils.task.render.paint_room import paint_room
from sgnutils.task.render.paint_things import SLICES, paint_things
from sgnutils.task.render.tables import SHADES, shade_table, surface_table
from sgnutils.task.room import focal_length
from sgnutils.task.world import World


class FastRenderer:
    def __init__(self, width: int, height: int) -> None:
        self._width, self._height = width, height

    def render(self, world: World, rooms: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        images = np.empty((len(rooms), self._height, self._width, 3), np.uint8)
        masks = np.full(images.shape[:3], -1, np.int8)
        state = world.pose, world.things, world.count
        _render(
            images, masks, rooms, state, focal_length(self._height), surface_table(), shade_table()
        )
        return images, masks


@compiled
def _render(
    images: np.ndarray,
    masks: np.ndarray,
    rooms: np.ndarray,
    state: tuple[np.ndarray, np.ndarray, np.ndarray],
    focal: float,
    surfaces: np.ndarray,
    shades: np.ndarray,
) -> None:
    pose, things, count = state
    _, rows, columns = masks.shape
    canvas, left = np.empty((rows, columns), np.uint32), -columns / 2
    rays, places = np.empty((3, columns), np.float32), np.empty((2, columns), np.uint32)
    for_room = rays[0], rays[1], rays[2], places[0], places[1]
    for_things = np.empty(SLICES), np.empty(SLICES), np.empty(rows), np.empty(SHADES, np.uint32)
    for i, room in enumerate(rooms):
        paint_room(canvas, left, pose[room], focal, surfaces, for_room)
        present = things[room, : count[room]]
        paint_things(canvas, masks[i], left, pose[room], present, focal, shades, for_things)
        _unpack(canvas.reshape(-1), images[i].reshape(-1))


@compiled
def _unpack(packed: np.ndarray, channels: np.ndarray) -> None:
    """An unsigned index needs no check for a negative one, so many pixels are moved at once."""
    for pixel in range(len(packed)):
        color, red = packed[pixel], np.uint64(3 * pixel)
        channels[red] = color
        channels[red + np.uint64(1)] = color >> np.uint32(8)
        channels[red + np.uint64(2)] = color >> np.uint32(16)
