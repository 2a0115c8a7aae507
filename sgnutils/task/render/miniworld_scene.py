"""Our room as a Miniworld world. Importing this module starts OpenGL."""

import functools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyglet
from miniworld.entity import Ball, Box, Entity
from miniworld.miniworld import MiniWorldEnv
from pyglet import gl

from sgnutils.task.render.lighting import AMBIENT, DIFFUSE, LIGHT
from sgnutils.task.room import RADIUS, ROOM_SIZE, Pose, Thing

_FACETS = 48
_ROOM_LIST = 7001  # every other Miniworld world in the process writes to display list 1


@functools.cache
def _unit_mesh(shape: str) -> Any:
    """A barrel or a cone 1 m tall. Miniworld's own are textured and take no colour."""
    bottom = RADIUS[shape]
    top = bottom if shape == "barrel" else 0.0
    points: list[float] = []
    normals: list[float] = []
    for facet in range(_FACETS):
        a, b = (2 * math.pi * edge / _FACETS for edge in (facet, facet + 1))
        side = [
            (a, bottom, 0),
            (b, bottom, 0),
            (b, top, 1),
            (a, bottom, 0),
            (b, top, 1),
            (a, top, 1),
        ]
        lid = [(a, top, 1), (b, top, 1), (a, 0.0, 1)]
        for corner, (angle, radius, y) in enumerate(side + lid):
            x, z = math.cos(angle), -math.sin(angle)
            points += (radius * x, y, radius * z)
            normals += (x, bottom - top, z) if corner < len(side) else (0, 1, 0)
    return pyglet.graphics.vertex_list(len(points) // 3, ("v3f", points), ("n3f", normals))


@functools.cache
def _unit_ball() -> Any:
    """Miniworld's ball, 1 m tall, without the colour that is part of its mesh."""
    ball = Ball("grey", size=1.0)
    (mesh,) = ball.mesh.vlists
    points = [ball.scale * number for number in mesh.vertices]
    return pyglet.graphics.vertex_list(len(points) // 3, ("v3f", points), ("n3f", mesh.normals[:]))


class _RoundThing(Entity):
    def __init__(self, thing: Thing) -> None:
        super().__init__()
        self.thing = thing

    def render(self) -> None:
        gl.glDisable(gl.GL_TEXTURE_2D)
        gl.glColor3f(*self.thing.rgb)
        gl.glPushMatrix()
        gl.glTranslatef(*self.pos)
        wide = self.thing.radius / RADIUS[self.thing.shape]
        gl.glScalef(wide, self.thing.height, wide)
        mesh = _unit_ball() if self.thing.shape == "ball" else _unit_mesh(self.thing.shape)
        mesh.draw(gl.GL_TRIANGLES)
        gl.glPopMatrix()


@functools.lru_cache(maxsize=4096)
def _entity(thing: Thing) -> Entity:
    if thing.shape == "box":
        side = thing.radius * math.sqrt(2)
        entity = Box("grey", size=np.array([side, thing.height, side]))
        entity.color_vec = thing.rgb
    else:
        entity = _RoundThing(thing)
    entity.pos, entity.dir = np.array([thing.x, 0, thing.z]), 0.0
    return entity


class Scene(MiniWorldEnv):
    """Holds no state between views, so any number of environments can share it."""

    def __init__(self, width: int, height: int) -> None:
        super().__init__(obs_width=width, obs_height=height, window_width=8, window_height=8)

    def look(self, things: Sequence[Thing], pose: Pose) -> np.ndarray:
        self.entities = [_entity(thing) for thing in things]
        self.agent.pos, self.agent.dir = np.array([pose.x, 0, pose.z]), math.radians(pose.heading)
        return self.render_obs()

    def _gen_world(self) -> None:
        self.add_rect_room(min_x=0, max_x=ROOM_SIZE, min_z=0, max_z=ROOM_SIZE)
        self.place_agent()

    def _render_static(self) -> None:
        """Miniworld's light and room, in a display list of our own."""
        gl.glNewList(_ROOM_LIST, gl.GL_COMPILE)
        gl.glLightfv(gl.GL_LIGHT0, gl.GL_POSITION, (gl.GLfloat * 4)(*LIGHT, 0))
        gl.glLightfv(gl.GL_LIGHT0, gl.GL_DIFFUSE, (gl.GLfloat * 4)(*[DIFFUSE] * 3))
        gl.glLightModelfv(gl.GL_LIGHT_MODEL_AMBIENT, (gl.GLfloat * 4)(*[AMBIENT] * 3))
        gl.glColorMaterial(gl.GL_FRONT_AND_BACK, gl.GL_AMBIENT_AND_DIFFUSE)
        # Without GL_NORMALIZE a mesh darkens as it grows, and brightness gives its height away.
        for feature in (
            gl.GL_LIGHTING,
            gl.GL_LIGHT0,
            gl.GL_COLOR_MATERIAL,
            gl.GL_NORMALIZE,
            gl.GL_TEXTURE_2D,
        ):
            gl.glEnable(feature)
        self.rooms[0]._render()
        gl.glEndList()

    def _render_world(self, frame_buffer: Any, render_agent: bool) -> np.ndarray:
        gl.glCallList(_ROOM_LIST)
        for entity in self.entities:
            entity.render()
        return frame_buffer.resolve()
