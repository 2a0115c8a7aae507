"""An episode played out: as a strip of pictures, as an animation, or as a file."""

import io
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import matplotlib as mpl
import numpy as np
from IPython import display
from matplotlib.axes import Axes
from PIL import Image

from sgnutils.display.rooms import draw_beliefs, draw_map, draw_view
from sgnutils.display.style import BLUE, ORANGE, STYLE, Picture
from sgnutils.files import PathLike
from sgnutils.models.objects import Tracker
from sgnutils.task.episodes import Episode, read_records, write_records
from sgnutils.task.free_text import FreeText
from sgnutils.task.grammar import OwnWord
from sgnutils.task.render import make_renderer
from sgnutils.task.settings import TaskSettings
from sgnutils.task.world import ACTIONS, FORWARD, LEFT, OUTCOMES, RIGHT, RUNNING, World
from sgnutils.training.play import play, play_out_rooms
from sgnutils.training.room_agent import RoomAgent


@dataclass(frozen=True)
class Replay:
    episode: Episode
    images: np.ndarray  # [step, row, column, RGB], from the start to the end
    poses: np.ndarray  # [step, (x, z, heading)]
    outcome: str
    actions: list[int]
    settings: TaskSettings
    probabilities: np.ndarray | None = None  # [step, action], if an agent played
    beliefs: list[np.ndarray] | None = None  # for each step, its list: [object, (x, z, chance)]

    @mpl.rc_context(STYLE)
    def strip(self, views: int = 4) -> Picture:
        """Evenly spaced views, and the whole path."""
        figure = Picture(figsize=(2.0 * views + 2.4, 2.6))
        *panels, floor = figure.subplots(1, views + 1, width_ratios=[1] * views + [1.15])
        steps = np.arange(views) * len(self.images) // views
        for axes, step in zip(panels, steps, strict=True):
            draw_view(axes, self.images[step], f"step {step}")
        self.draw_floor(floor, len(self.actions))
        figure.suptitle(self.title(len(self.images) - 1))
        return figure

    @mpl.rc_context(STYLE)
    def frame(self, step: int, odds: bool = False) -> Picture:
        """The view beside the map; with `odds`, also an agent's chances for its next action."""
        width = 8.8 if odds else 6.2
        figure = Picture(figsize=(width, 2.9))
        figure.set_layout_engine("none")  # so that nothing shifts between frames
        draw_view(figure.add_axes((0.06 / width, 0.02, 3.47 / width, 0.87)), self.images[step])
        floor = figure.add_axes((3.6 / width, 0.02, 2.54 / width, 0.87))
        self.draw_floor(floor, step)
        if odds and self.probabilities is not None and step < len(self.actions):
            order, bars = [LEFT, FORWARD, RIGHT], figure.add_axes((0.77, 0.12, 0.22, 0.68))
            colors = [ORANGE if action == self.actions[step] else BLUE for action in order]
            bars.bar([ACTIONS[a] for a in order], self.probabilities[step, order], color=colors)
            bars.set(ylim=(0, 1), yticks=[0, 0.5, 1], title="probability (orange: taken)")
        figure.suptitle(self.title(step))
        return figure

    @mpl.rc_context(STYLE)
    def gif(self, odds: bool = False) -> bytes:
        """Every frame in turn."""
        return _gif(self.frame(step, odds) for step in range(len(self.images)))

    def animation(self, odds: bool = False) -> display.Image:
        """The GIF, for a notebook. Exported pages drop image/gif, but play it labelled as PNG."""
        return display.Image(self.gif(odds), format="png")

    def draw_floor(self, axes: Axes, step: int) -> None:
        """The map at a step, with the agent's own list of objects if it keeps one."""
        aspect = self.images.shape[2] / self.images.shape[1]
        draw_map(axes, self.episode, self.poses, aspect, step)
        if self.beliefs:
            draw_beliefs(axes, self.beliefs[min(step, len(self.beliefs) - 1)])

    def title(self, step: int) -> str:
        over = step == len(self.actions) and self.outcome != OUTCOMES[RUNNING]
        ending = f", {self.outcome.replace('_', ' ')}" if over else ""
        return f"“{self.episode.instruction}”: step {step}{ending}"


class SideBySide:
    """Some replays in step with each other. A notebook shows it as an animation."""

    def __init__(self, *replays: Replay) -> None:
        self.replays = replays

    @mpl.rc_context(STYLE)
    def frame(self, step: int) -> Picture:
        """Each view above its map. An episode that is over stays at its end."""
        figure = Picture(figsize=(3.6 * len(self.replays), 5.6))
        figure.set_layout_engine("none")  # so that nothing shifts between frames
        edges = {"left": 0.02, "right": 0.98, "bottom": 0.01, "top": 0.92, "hspace": 0.03}
        grid = figure.subplots(
            2, len(self.replays), squeeze=False, height_ratios=[2, 3], gridspec_kw=edges
        )
        for played, (view, floor) in zip(self.replays, grid.T, strict=True):
            shown = min(step, len(played.actions))
            draw_view(view, played.images[shown], played.title(shown).replace("”: ", "”\n"))
            played.draw_floor(floor, shown)
        return figure

    @mpl.rc_context(STYLE)
    def gif(self) -> bytes:
        return _gif(map(self.frame, range(max(len(played.images) for played in self.replays))))

    _repr_png_ = gif  # as in Replay.animation


def _gif(figures: Iterable[Picture]) -> bytes:
    first, *rest = map(_paletted, figures)
    buffer, pauses = io.BytesIO(), [1200] + [200] * (len(rest) - 1) + [1500]
    first.save(buffer, "GIF", save_all=True, append_images=rest, duration=pauses, loop=0)
    return buffer.getvalue()


def _paletted(figure: Picture) -> Image.Image:
    """A GIF has 256 colours. One method keeps the small bright objects, and one the gray walls."""
    image = Image.open(io.BytesIO(figure._repr_png_())).convert("RGB")
    methods, both = (Image.Quantize.FASTOCTREE, Image.Quantize.MEDIANCUT), Image.new("P", (1, 1))
    both.putpalette([v for m in methods for v in (image.quantize(128, m).getpalette() or [])[:384]])
    return image.quantize(palette=both, dither=Image.Dither.NONE)


def replay(
    episode: Episode, actions: Sequence[int], settings: TaskSettings, renderer: str = "fast"
) -> Replay:
    """Take the actions, until they run out or the episode ends."""
    painter, left, room = make_renderer(renderer, settings), iter(actions), np.array([0])
    images, poses, worlds = [], [], []

    def look(world: World) -> None:
        images.append(painter.render(world, room)[0][0])
        poses.append(world.pose[0].copy())

    def choose(world: World, _: np.ndarray) -> int | None:
        worlds.append(world)
        look(world)
        return next(left, None)

    (attempt,) = play_out_rooms([episode], settings, choose)
    if attempt.outcome != OUTCOMES[RUNNING]:
        look(worlds[0])
    return Replay(
        episode, np.stack(images), np.stack(poses), attempt.outcome, attempt.actions, settings
    )


def watch(agent: RoomAgent, episode: Episode, renderer: str = "fast") -> Replay:
    """Let an agent play an episode."""
    attempt = next(play(agent, [episode], renderer))
    played = replay(episode, attempt.actions, agent.settings, renderer)
    beliefs = list(_beliefs(agent, played)) if agent.tracker else None
    return replace(played, probabilities=attempt.probabilities, beliefs=beliefs)


def _beliefs(agent: RoomAgent, played: Replay) -> Iterator[np.ndarray]:
    tracker, start = Tracker(agent.policy, 1), played.episode.agent
    tokens = np.array([played.episode.instruction.tokens(agent.settings.vocabulary)])
    for image, action in zip(played.images, played.actions, strict=False):
        tracker.look(image[None], tokens)
        tracker.action[:] = action
        place = tracker.objects.place[0] * np.exp(1j * np.radians(start.heading))
        listed = np.stack([start.x + place.real, start.z - place.imag, tracker.chance[0]], axis=1)
        yield listed[tracker.objects.evidence[0] > 0]


_STORED = ("step_length", "turn_angle", "max_steps", "obs_width", "obs_height")


def save_replays(replays: Iterable[Replay], path: PathLike) -> None:
    """Write an episode file that also has each episode's actions, and the settings they need."""
    records = (
        played.episode.to_dict()
        | {"actions": [ACTIONS[action] for action in played.actions]}
        | {"settings": {name: getattr(played.settings, name) for name in _STORED}}
        for played in replays
    )
    write_records(records, path)


def load_replays(path: PathLike, *, settings: TaskSettings | None = None) -> list[Replay]:
    """Read a file of `save_replays`, and play its actions again.

    A file with a superlative of your own needs the `settings` that have it.
    """
    return read_records(path, lambda record: _replayed(Episode.from_dict(record, settings), record))


def _replayed(episode: Episode, record: Mapping[str, Any]) -> Replay:
    names, settings = record.get("actions"), record.get("settings")
    if not isinstance(names, list) or not isinstance(settings, dict):
        raise ValueError("a replay needs a list of 'actions', and the 'settings' of its moves")
    actions = [str(name).strip().lower() for name in names]
    for index, action in enumerate(actions):
        if action not in ACTIONS:
            raise ValueError(
                f"actions[{index}] must be left, right or forward, not {names[index]!r}"
            )
    if episode.instruction.grammar == "extended":
        settings = settings | {"grammar": "extended"}
    elif isinstance(word := episode.instruction.superlative, OwnWord):
        settings = settings | {"superlatives": [word.function]}
    elif isinstance(episode.instruction, FreeText):
        settings = settings | {"words": episode.instruction.words}
    played = replay(
        episode, [ACTIONS.index(a) for a in actions], TaskSettings().replace(**settings)
    )
    if len(played.actions) < len(actions):
        raise ValueError(
            f"the episode ends after {len(played.actions)} of its {len(actions)} actions"
        )
    return played
