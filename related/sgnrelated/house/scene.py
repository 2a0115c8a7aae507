"""A house as a Miniworld world. Importing this module starts OpenGL."""

import functools
import math
from typing import Any

import numpy as np
from miniworld.miniworld import MiniWorldEnv
from miniworld.opengl import FrameBuffer
from PIL import ImageColor
from pyglet import gl

from sgnrelated.house.kinds import COLOR, HIGH, LOW, SHAPE, SHAPES
from sgnrelated.house.layout import (
    CEILING,
    DOOR_HEIGHT,
    DOOR_WIDTH,
    ROOMS,
    SEEN,
    WALL,
    load_layout,
)
from sgnrelated.house.rays import EYE, FIELD_OF_VIEW, Pose

_LIGHT = np.array([0.35, 0.8, 0.5])


@functools.cache
def _mesh(shape: int) -> tuple[np.ndarray, np.ndarray]:
    """The corners of a solid's quadrilaterals, within the unit cube, and how bright each is."""
    sides, wide = ((4, math.sqrt(2)), (10, 1), (10, 1))[shape]
    rings: Any = [(0, -1), (wide, -1), (wide, 1), (0, 1)]
    if shape == SHAPES[2]:
        rings = [(math.sin(a), -math.cos(a)) for a in np.linspace(0, math.pi, 6)]
    angles = (np.arange(sides + 1) + 0.5) * 2 * math.pi / sides
    grid = np.array([[(r * math.cos(a), y, -r * math.sin(a)) for a in angles] for r, y in rings])
    quads = np.stack([grid[:-1, :-1], grid[:-1, 1:], grid[1:, 1:], grid[1:, :-1]], axis=2)
    quads = quads.reshape(-1, 4, 3)
    normals = np.cross(quads[:, 2] - quads[:, 0], quads[:, 3] - quads[:, 1])
    light = 0.78 + 0.27 * normals @ _LIGHT / np.linalg.norm(normals, axis=1)
    return (quads.reshape(-1, 3).astype("f") + 1) / 2, (light.repeat(4)[:, None] / 255).astype("f")


@functools.cache
def _buffer(width: int, height: int) -> FrameBuffer:
    """Smooth for people. An agent's small picture is not multisampled, which is a third faster."""
    buffer = FrameBuffer(width, height, 4)
    if height < 150:
        buffer.multi_fbo = FrameBuffer(width, height).final_fbo
    return buffer


def _maybe_visible(solids: np.ndarray, pose: Pose, size: Any) -> np.ndarray:
    """A coarse test, which spares OpenGL the many solids that are far to one side."""
    ahead, right, _ = pose.axes @ ((solids[:, LOW] + solids[:, HIGH]) / 2 - pose.eye).T
    wide = math.tan(math.radians(FIELD_OF_VIEW / 2)) * size[0] / size[1]
    radius = np.linalg.norm(solids[:, HIGH] - solids[:, LOW], axis=1) / 2
    return (abs(right) - wide * ahead) / math.hypot(1, wide) < radius


class Scene(MiniWorldEnv):
    """Holds no state between views, so any number of houses can share it."""

    def __init__(self) -> None:
        self._lists: dict[str, int] = {}
        self._layout, self.solids = load_layout(SEEN[0]), np.empty((0, 11))
        super().__init__(obs_width=8, obs_height=8, window_width=8, window_height=8)

    def look(self, layout: Any, solids: np.ndarray, pose: Pose, *size: int) -> np.ndarray:
        self.shadow_window.switch_to()
        self._layout, self.solids = layout, solids[_maybe_visible(solids, pose, size)].astype("f")
        if layout.text not in self._lists:
            self.reset()
        agent = self.agent
        agent.pos, agent.dir = np.array([pose.x, 0, pose.z]), math.radians(pose.heading)
        agent.cam_pitch, agent.cam_height, agent.cam_fov_y = pose.pitch, EYE, FIELD_OF_VIEW
        return self.render_obs(_buffer(*size))

    def _gen_world(self) -> None:
        rooms, half = {}, DOOR_WIDTH / 2
        for name, spans in self._layout.rooms.items():
            floor, wall, _ = ROOMS[name]
            rooms[name] = self.add_rect_room(
                *(spans + (WALL, -WALL)).flat,
                wall_height=CEILING, floor_tex=floor, wall_tex=wall, ceil_tex="white",
            )  # fmt: skip
        for names, middle, crossed in self._layout.doors:
            at, axis = middle[1 - crossed], "zx"[crossed]
            gap = {f"min_{axis}": at - half, f"max_{axis}": at + half}
            self.connect_rooms(*map(rooms.get, names), max_y=DOOR_HEIGHT, **gap)
        self.agent.pos, self.agent.dir, self.agent.cam_fwd_disp = np.zeros(3), 0.0, 0

    def _render_static(self) -> None:
        """The rooms, each in a light of its own colour. A doorway takes its first room's."""
        self._lists[self._layout.text] = number = gl.glGenLists(1)
        gl.glNewList(number, gl.GL_COMPILE)
        gl.glLightfv(gl.GL_LIGHT0, gl.GL_POSITION, (gl.GLfloat * 4)(0.5, 0.3, 0.2, 0))
        gl.glLightfv(gl.GL_LIGHT0, gl.GL_DIFFUSE, (gl.GLfloat * 4)(0.25, 0.25, 0.25))
        for feature in (gl.GL_LIGHTING, gl.GL_LIGHT0, gl.GL_COLOR_MATERIAL, gl.GL_TEXTURE_2D):
            gl.glEnable(feature)
        names = [*self._layout.rooms, *(door.rooms[0] for door in self._layout.doors)]
        for name, room in zip(names, self.rooms, strict=True):
            tint = np.array(ImageColor.getrgb(ROOMS[name][2])) / 295
            gl.glLightModelfv(gl.GL_LIGHT_MODEL_AMBIENT, (gl.GLfloat * 4)(*tint))
            room._render()
        gl.glDisable(gl.GL_LIGHTING)
        gl.glDisable(gl.GL_TEXTURE_2D)
        gl.glEndList()

    def _render_world(self, frame_buffer: Any, render_agent: bool) -> np.ndarray:
        gl.glCallList(self._lists[self._layout.text])
        gl.glEnableClientState(gl.GL_VERTEX_ARRAY)
        gl.glEnableClientState(gl.GL_COLOR_ARRAY)
        for shape in SHAPES:
            own, (corners, light) = (
                self.solids[self.solids[:, SHAPE] == shape, None],
                _mesh(shape),
            )
            points = own[..., LOW] + corners * (own[..., HIGH] - own[..., LOW])
            points, colors = map(np.ascontiguousarray, (points, own[..., COLOR] * light))
            gl.glVertexPointer(3, gl.GL_FLOAT, 0, points.ctypes.data)
            gl.glColorPointer(3, gl.GL_FLOAT, 0, colors.ctypes.data)
            gl.glDrawArrays(gl.GL_QUADS, 0, len(own) * len(corners))
        return frame_buffer.resolve()
