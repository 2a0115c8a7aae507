"""Two renderers of the same state. A renderer only turns state into pixels."""

from collections.abc import Callable
from typing import Protocol

import numpy as np

from sgnutils.checked import suggestion
from sgnutils.task.render.fast import FastRenderer
from sgnutils.task.render.reference import MiniworldRenderer
from sgnutils.task.settings import TaskSettings
from sgnutils.task.world import World


class Renderer(Protocol):
    def render(self, world: World, rooms: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
        """New images [room, row, column, RGB] and, if it has them, masks [room, row, column]."""


RENDERERS: dict[str, Callable[[int, int], Renderer]] = {
    "fast": FastRenderer,
    "miniworld": MiniworldRenderer,
}


def make_renderer(name: str, settings: TaskSettings) -> Renderer:
    if name not in RENDERERS:
        raise ValueError(f"unknown renderer {name!r}: {suggestion(str(name), RENDERERS)}")
    return RENDERERS[name](settings.obs_width, settings.obs_height)
