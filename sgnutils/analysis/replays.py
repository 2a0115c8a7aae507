"""An episode played out: as a strip of pictures, or as an animation."""

import io
from collections.abc import Sequence
from dataclasses import dataclass

import matplotlib as mpl
import numpy as np
from IPython import display
from PIL import Image

from sgnutils.analysis.rooms import draw_map, draw_view
from sgnutils.analysis.style import STYLE, Picture
from sgnutils.task.episode import Episode
from sgnutils.task.render import make_renderer
from sgnutils.task.settings import TaskSettings
from sgnutils.task.world import OUTCOMES, RUNNING, World
from sgnutils.training.agent import Agent
from sgnutils.training.play import play


@dataclass(frozen=True)
class Replay:
    episode: Episode
    images: np.ndarray  # [step, row, column, RGB], from the start to the end
    poses: np.ndarray  # [step, (x, z, heading)]
    outcome: str

    @mpl.rc_context(STYLE)
    def strip(self, views: int = 4) -> Picture:
        """Evenly spaced views, and the whole path."""
        figure = Picture(figsize=(2.0 * views + 2.4, 2.6))
        *panels, floor = figure.subplots(1, views + 1, width_ratios=[1] * views + [1.15])
        steps = np.arange(views) * len(self.images) // views
        for axes, step in zip(panels, steps, strict=True):
            draw_view(axes, self.images[step], f"step {step}")
        draw_map(floor, self.episode, self.poses, self._aspect)
        figure.suptitle(self._title(len(self.images) - 1))
        return figure

    @mpl.rc_context(STYLE)
    def gif(self) -> bytes:
        """The agent's view beside the map, step by step."""
        frames = []
        for step, image in enumerate(self.images):
            figure = Picture(figsize=(6.2, 2.9))
            figure.set_layout_engine("none")  # so that nothing shifts between frames
            draw_view(figure.add_axes((0.01, 0.02, 0.56, 0.87)), image)
            draw_map(
                figure.add_axes((0.58, 0.02, 0.41, 0.87)),
                self.episode,
                self.poses[: step + 1],
                self._aspect,
            )
            figure.suptitle(self._title(step))
            frames.append(
                Image.open(io.BytesIO(figure._repr_png_()))
                .convert("RGB")
                .quantize(128, Image.Quantize.FASTOCTREE)
            )
        buffer, pauses = io.BytesIO(), [1200] + [200] * (len(frames) - 2) + [1500]
        frames[0].save(
            buffer, "GIF", save_all=True, append_images=frames[1:], duration=pauses, loop=0
        )
        return buffer.getvalue()

    def animation(self) -> display.Image:
        """The GIF, for a notebook. Exported pages drop image/gif, but play it labelled as PNG."""
        return display.Image(self.gif(), format="png")

    @property
    def _aspect(self) -> float:
        return self.images.shape[2] / self.images.shape[1]

    def _title(self, step: int) -> str:
        ending = f", {self.outcome.replace('_', ' ')}" if step == len(self.images) - 1 else ""
        return f"“{self.episode.instruction}”: step {step}{ending}"


def replay(episode: Episode, actions: Sequence[int], settings: TaskSettings) -> Replay:
    """Take the actions, until they run out or the episode ends."""
    world, room = World.of(settings, [episode]), np.array([0])
    renderer, outcome = make_renderer("fast", settings), RUNNING
    images, poses = [renderer.render(world, room)[0]], [world.pose.copy()]
    for action in actions:
        outcome = world.step(room, np.array([action]))[1][0]
        images.append(renderer.render(world, room)[0])
        poses.append(world.pose.copy())
        if outcome != RUNNING:
            break
    return Replay(episode, np.concatenate(images), np.concatenate(poses), OUTCOMES[outcome])


def watch(agent: Agent, episode: Episode) -> Replay:
    """Let an agent play an episode."""
    return replay(episode, next(play(agent, [episode])).actions, agent.settings)
