"""Pictures of a room: the top-down map, and the agent's first view beside it."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Circle, Rectangle, Wedge

from sgnutils.display import style
from sgnutils.display.style import BLUE, ORANGE, Picture
from sgnutils.task.episodes import Episode
from sgnutils.task.grammar import Instruction
from sgnutils.task.render import make_renderer
from sgnutils.task.room import AGENT_RADIUS, ROOM_SIZE, Thing, focal_length
from sgnutils.task.settings import TaskSettings
from sgnutils.task.world import World


def first_views(
    episodes: Sequence[Episode], settings: TaskSettings, renderer: str = "fast"
) -> np.ndarray:
    """The image with which each episode starts: [episode, row, column, RGB]."""
    return _first(episodes, settings, renderer)[0]


def first_masks(episodes: Sequence[Episode]) -> np.ndarray:
    """Which object each pixel of the first view shows, at the default image size."""
    return _first(episodes, TaskSettings(), "fast")[1]


def _first(episodes: Sequence[Episode], settings: TaskSettings, renderer: str) -> Any:
    world = World.of(settings, [replace(e, instruction=Instruction()) for e in episodes])  # unread
    return make_renderer(renderer, settings).render(world, np.arange(len(episodes)))


def draw_view(axes: Axes, image: np.ndarray, title: str = "") -> None:
    """Draw an observation's image, with no axes around it."""
    axes.imshow(image)
    axes.set_title(title)
    axes.set_axis_off()


def draw_map(
    axes: Axes,
    episode: Episode,
    poses: np.ndarray | None = None,
    aspect: float = 4 / 3,
    step: int | None = None,
) -> None:
    """The room from above, with a dashed ring around the target.

    `poses` [step, (x, z, heading)] is the path, which is drawn up to `step`, or else to its end.
    The labels keep clear of all of it. `aspect` is the image's width over its height.
    """
    start = episode.agent
    poses = np.array([[start.x, start.z, start.heading]]) if poses is None else poses
    taken = [(t.x, t.z, t.radius) for t in episode.objects] + [(x, z, 0.1) for x, z, _ in poses]
    taken += [(x, z, AGENT_RADIUS) for x, z, _ in poses[[0, -1]]]
    poses = poses if step is None else poses[: step + 1]
    x, z, heading = poses[-1]
    half_view = np.degrees(np.arctan(aspect / 2 / focal_length(1)))
    axes.add_patch(
        Wedge(
            (x, z),
            2 * ROOM_SIZE,
            -heading - half_view,
            -heading + half_view,
            color=BLUE,
            alpha=0.1,
            lw=0,
        )
    )
    for index, thing in enumerate(episode.objects):
        centre, half = (thing.x, thing.z), thing.radius / math.sqrt(2)
        square = Rectangle((thing.x - half, thing.z - half), 2 * half, 2 * half)
        footprint = square if thing.shape == "box" else Circle(centre, thing.radius)
        footprint.set(facecolor=thing.rgb, edgecolor="black", linewidth=0.6)
        axes.add_patch(footprint)
        label = f"{thing.shape}\n{thing.height:.2f}"
        axes.text(*_label_spot(thing, taken), label, ha="center", va="center", fontsize=7)
        if index == episode.target:
            axes.add_patch(Circle(centre, thing.radius + 0.22, fill=False, ls="--", color="black"))
    axes.plot(poses[:, 0], poses[:, 1], ".-", color=BLUE, markersize=3, linewidth=1)
    axes.add_patch(Circle((x, z), AGENT_RADIUS, facecolor="white", edgecolor=BLUE, zorder=3))
    axes.add_patch(Wedge((x, z), AGENT_RADIUS, -heading - 35, -heading + 35, color=BLUE, zorder=4))
    axes.set(xlim=(0, ROOM_SIZE), ylim=(ROOM_SIZE, 0), aspect="equal", xticks=[], yticks=[])
    axes.spines[:].set_visible(True)


def draw_beliefs(axes: Axes, beliefs: np.ndarray) -> None:
    """A cross for each listed object. Its halo grows with the chance that it is the one meant."""
    x, z, chance = beliefs.T
    axes.scatter(x, z, s=1100 * chance, color=ORANGE, alpha=0.4, linewidths=0, zorder=0.5)
    axes.scatter(
        x, z, s=26, marker="X", color="black", edgecolors="white", linewidths=0.5, zorder=5
    )


def _label_spot(thing: Thing, taken: list[tuple[float, float, float]]) -> tuple[float, float]:
    """The side of a thing that is clearest of walls and of the discs in `taken`, which it joins."""

    def space(spot: tuple[float, float]) -> float:
        gaps = [math.dist(spot, (x, z)) - radius for x, z, radius in taken]
        return min(0.95, *gaps, *spot, *(ROOM_SIZE - at for at in spot))

    offset = thing.radius + 1.05
    sides = (1, 0), (-1, 0), (0, -1), (0, 1)
    spot = max(((thing.x + dx * offset, thing.z + dz * offset) for dx, dz in sides), key=space)
    taken.append((*spot, 0.9))
    return spot


@mpl.rc_context(style.PRINT)
def show_rooms(
    episodes: Sequence[Episode], captions: Sequence[str] = (), width: float | None = None
) -> Picture:
    """Each episode's first view above its map. With a `width`, they wrap into rows that fit it."""
    width = width or 1.9 * len(episodes)
    across = min(len(episodes), max(int(width / 1.55), 1))
    down = math.ceil(len(episodes) / across)
    figure = style.sheet(width, down * (1.68 * width / across + 0.55))
    grid = figure.add_gridspec(2 * down, across, height_ratios=[3, 4] * down)
    views = first_views(episodes, TaskSettings(obs_width=240, obs_height=180))
    for place, (episode, view) in enumerate(zip(episodes, views, strict=True)):
        row, column = divmod(place, across)
        above, below = (figure.add_subplot(grid[2 * row + i, column]) for i in range(2))
        draw_view(above, view, style.wrapped(str(episode.instruction), 26))
        draw_map(below, episode)
        below.set_xlabel(captions[place] if place < len(captions) else "")
    return figure
