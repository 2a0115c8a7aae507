"""The fast renderer's work for one thread of a GPU: one column of one image."""

from typing import Any

from sgnutils.task.compiled import compiled
from sgnutils.task.render.paint_room import paint_room
from sgnutils.task.render.paint_things import SLICES, paint_things


@compiled
def paint_column(
    thread: int,
    canvas: Any,
    masks: Any,
    pose: Any,
    things: Any,
    count: Any,
    focal: float,
    surfaces: Any,
    shades: Any,
    rays: Any,
    integers: Any,
    reals: Any,
) -> None:
    """A thread cannot allocate, so the last three are space to work in: [room, item, column]."""
    columns = canvas.shape[2]
    room, column = thread // columns, thread % columns
    if room >= len(canvas):
        return
    own, left = slice(column, column + 1), column - columns / 2
    line, ray, whole = canvas[room, :, own], rays[room, :, own], integers[room, :, own]
    paint_room(
        line, left, pose[room], focal, surfaces, (ray[0], ray[1], ray[2], whole[0], whole[1])
    )
    real, present = reals[room, :, column], things[room, : count[room]]
    space = real[:SLICES], real[SLICES : 2 * SLICES], real[2 * SLICES :], whole[2:, 0]
    paint_things(line, masks[room, :, own], left, pose[room], present, focal, shades, space)
