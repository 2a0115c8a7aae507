"""The cost of learning to compare: one pool of images, several labellings. See docs/study.md."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from typing import Any, NamedTuple

import matplotlib as mpl
import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from sgnutils.display import style
from sgnutils.display.figures import Request
from sgnutils.display.outputs import Output
from sgnutils.display.style import Picture, legend_below
from sgnutils.files import DATA, PathLike, as_path
from sgnutils.intervals import first_reached, interval, student
from sgnutils.models.attention import Spotlight, image_columns
from sgnutils.models.detector import WINDOW, cut_glimpses
from sgnutils.models.encoders import ImageEncoder, layer_sizes
from sgnutils.models.paper import GatedAttention
from sgnutils.models.reader import WHERE, Reader, best_that_fits
from sgnutils.models.settings import ModelSettings
from sgnutils.rl.torch_state import with_gradients
from sgnutils.studies.records import records_in
from sgnutils.task import world
from sgnutils.task.generator import LINE_X, LINE_Z, START_X
from sgnutils.task.render.fast import FastRenderer
from sgnutils.task.room import CAMERA_HEIGHT, RADIUS, RGB, ROOM_SIZE, SHAPES, focal_length
from sgnutils.task.settings import TaskSettings

ATTRIBUTES, LABELLINGS = ("height", "distance"), ("superlative", "band")
CONDITIONS = {"narrow range": (0.12, 4), "wide range": (0.56, 4), "six objects": (0.56, 6)}
_LOW_BAND, _LEAST_MARGIN, _MIRROR = 0.65, 0.12, 2.4  # metres; a height h mirrors to 2.4 - h
_AS_DISTANCE = (0.25, 2.15), (3.4, 7.4)  # the extreme heights, and the distances in their place
_SLOPE = (LINE_Z[-1] - LINE_Z[0]) / 2 / (LINE_X - START_X)  # of the outermost objects, as in Easy


class Pool(NamedTuple):
    """Rooms whose objects are numbered from the left, with a word and the answers to it."""

    rooms: world.World
    words: np.ndarray
    answers: dict[str, np.ndarray]  # by labelling


def draw_heights(
    width: float, objects: int, count: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, dict[str, np.ndarray]]:
    """Heights [room, object] for bands of this width; which rooms are mirrored; and the answers."""
    low, high = _LOW_BAND - width / 2, _LOW_BAND + width / 2
    in_band = rng.uniform(low, high, count)
    its_rival = np.where(in_band < _LOW_BAND, low - _LEAST_MARGIN, high + _LEAST_MARGIN)
    tallest = _MIRROR - rng.uniform(low, high, count)
    second = tallest - abs(in_band - its_rival)  # so that both targets have the same margin
    others = rng.uniform(high + _LEAST_MARGIN, second, (objects - 4, count))
    heights = np.stack([tallest, in_band, second, its_rival, *others], axis=1)
    roles = rng.permuted(np.tile(np.arange(objects), (count, 1)), axis=1)
    heights, mirrored = np.take_along_axis(heights, roles, axis=1), np.arange(count) % 2
    answers = {name: (roles == role).argmax(axis=1) for role, name in enumerate(LABELLINGS)}
    return np.where(mirrored[:, None], _MIRROR - heights, heights), mirrored, answers


def furnished(
    shapes: np.ndarray, heights: Any, radii: Any, depths: Any, rng: np.random.Generator
) -> world.World:
    count, objects = shapes.shape
    rooms = world.World(TaskSettings(), count)
    rooms.count[:], rooms.pose[:, :2] = objects, (START_X, ROOM_SIZE / 2)
    things = rooms.things[:, :objects]
    things[..., world.X] = START_X + depths
    things[..., world.Z] = ROOM_SIZE / 2 + depths * np.linspace(-_SLOPE, _SLOPE, objects)
    things[..., world.HEIGHT], things[..., world.RADIUS] = heights, radii
    things[..., world.SHAPE], things[..., world.RED :] = (
        shapes,
        rng.choice([*RGB.values()], shapes.shape),
    )
    return rooms


def draw_pool(attribute: str, condition: str, count: int, rng: np.random.Generator) -> Pool:
    """The objects are boxes and barrels, since the top of a cone is narrower than a pixel."""
    width, objects = CONDITIONS[condition]
    heights, mirrored, answers = draw_heights(width, objects, count, rng)
    depths: Any = LINE_X - START_X
    if attribute == "distance":
        depths = np.interp(heights, *_AS_DISTANCE) / np.hypot(
            1, np.linspace(-_SLOPE, _SLOPE, objects)
        )
        heights = rng.uniform(0.5, 2, heights.shape)
    shapes = rng.choice([SHAPES.index("box"), SHAPES.index("barrel")], heights.shape)
    radii = rng.uniform(0.18, 0.26, heights.shape)  # so that six never hide each other
    return Pool(furnished(shapes, heights, radii, depths, rng), mirrored, answers)


def draw_words(seed: int, count: int, rng: np.random.Generator) -> Pool:
    """Each object has a shape and a colour of its own. The seed picks those that are named."""
    heights, words, answers = draw_heights(*CONDITIONS["wide range"], count, rng)
    named, looks = np.random.default_rng(seed), {}
    for labelling, kinds in {"colour": len(RGB), "shape": len(SHAPES)}.items():
        places = rng.permuted(np.tile(np.arange(4), (count, 1)), axis=1)
        looks[labelling] = named.permutation(kinds)[places]
        answers[labelling] = (places == words[:, None]).argmax(axis=1)
    radii = np.array([*RADIUS.values()])[looks["shape"]] * heights
    rooms = furnished(looks["shape"], heights, radii, LINE_X - START_X, rng)
    rooms.things[:, :4, world.RED :] = np.array([*RGB.values()])[looks["colour"]]
    return Pool(rooms, words, answers)


IMAGE = 96, 72
_SMALL = ModelSettings(channels=(16, 32, 32), crop_top=1 / 3, sentence_size=32, dense_size=64)


def first_frames(rooms: world.World, size: tuple[int, int] = IMAGE) -> np.ndarray:
    return FastRenderer(*size).render(rooms, np.arange(len(rooms.count)))[0]


class Gated(nn.Module):
    """The agent's convolutions, gate and dense layer, with one output for each object."""

    def __init__(
        self, objects: int, attend: bool, sizes: ModelSettings = _SMALL, image: Any = IMAGE
    ) -> None:
        super().__init__()
        (width, height), channels = image, sizes.channels[-1]
        self.vision = ImageEncoder(sizes, height, width)
        self.words = nn.Embedding(len(SHAPES), sizes.sentence_size)
        self.gate = GatedAttention(sizes.sentence_size, channels)
        features, self.spotlight = layer_sizes(sizes, height, width)[-1][1], None
        if attend:
            self.spotlight = Spotlight(channels, features // channels, sizes.sentence_size)
            features = self.spotlight.output_size
        dense = sizes.dense_size
        self.head = nn.Sequential(
            nn.Linear(features, dense), nn.LayerNorm(dense), nn.ReLU(), nn.Linear(dense, objects)
        )

    def forward(self, images: np.ndarray, pool: Pool) -> Tensor:
        word = self.words(torch.from_numpy(pool.words))
        maps = self.gate(self.vision(torch.from_numpy(images), word), word)
        return self.head(
            self.spotlight(image_columns(maps), word)[0] if self.spotlight else maps.flatten(1)
        )


class Reading(nn.Module):
    """The object-centric agent's reader and comparison, on glimpses of the true places."""

    def __init__(self, objects: int) -> None:
        super().__init__()
        self.objects, self.reader = objects, Reader(words=3)  # two, and the padding

    def forward(self, images: np.ndarray, pool: Pool) -> Tensor:
        things = pool.rooms.things[:, : self.objects]
        ahead = things[..., world.X] - START_X + 1j * (ROOM_SIZE / 2 - things[..., world.Z])
        ahead, room = ahead.ravel(), np.arange(len(images)).repeat(self.objects)
        glimpses = cut_glimpses(
            images, room, ahead, focal_length(images.shape[1]), CAMERA_HEIGHT, WINDOW
        )
        where = F.pad(torch.tensor(abs(ahead)[:, None] / 4 - 1).float(), (0, WHERE - 1))
        tokens = torch.from_numpy(1 + pool.words[room, None])
        readings = self.reader(torch.from_numpy(glimpses), where, tokens)[:, 0]
        fit, score, _ = readings.view(len(images), self.objects, -1).unbind(2)
        return (best_that_fits(fit.exp(), score) + 1e-9).log()


NETWORKS: dict[str, Callable[[int], nn.Module]] = {
    "gate": partial(Gated, attend=False),
    "column attention": partial(Gated, attend=True),
    "reader": Reading,
}
BATCH, BLOCK, ROOMS, RATE = 32, 128, 8192, 4e-3


@with_gradients()
def learn(
    draw: Callable[[int, np.random.Generator], Pool],
    network: Callable[[int], nn.Module],
    seed: int,
    rooms: int = ROOMS,
    rate: float = RATE,
    image: tuple[int, int] = IMAGE,
) -> dict[str, list[float]]:
    """Train a copy of the network on each labelling, side by side.

    Returns the percentage of right guesses in each block. A guess comes before its room's lesson.
    """
    rng, learners = np.random.default_rng(seed), {}
    example = draw(1, np.random.default_rng(seed))
    for labelling in example.answers:
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(seed)
            model = network(int(example.rooms.count[0]))
        learners[labelling] = model, torch.optim.Adam(model.parameters(), rate, fused=True)
    right = {labelling: np.zeros(rooms // BLOCK) for labelling in learners}
    for done in range(0, rooms // BLOCK * BLOCK, BATCH):
        pool = draw(BATCH, rng)
        images = first_frames(pool.rooms, image)
        for labelling, (model, optimizer) in learners.items():
            logits, answers = model(images, pool), torch.from_numpy(pool.answers[labelling])
            right[labelling][done // BLOCK] += int((logits.argmax(dim=1) == answers).sum())
            optimizer.zero_grad()
            F.cross_entropy(logits, answers).backward()
            optimizer.step()
    return {name: (100 * counts / BLOCK).round(1).tolist() for name, counts in right.items()}


def best_threshold(condition: str, rooms: int = 20_000) -> float:
    """The success of a random choice among the objects above a height, at the best such height."""
    heights, mirrored, _ = draw_heights(*CONDITIONS[condition], rooms, np.random.default_rng(0))
    heights = heights[mirrored == 0]
    passing = (heights[:, :, None] > np.arange(0, _MIRROR, 0.01)).sum(axis=1)
    return 100 * (1 / np.where(passing, passing, heights.shape[1])).mean(axis=0).max()


FOLDER, FORMAT_VERSION = "comparing", 1
_LEVELS = (50, 75, 90)
KEYS = ["attribute", "condition", "network"]


def recorded_curves(data: PathLike = DATA, stem: str = "seed") -> pd.DataFrame:
    """One row a block. `rooms` counts to its middle, and `right` is in percent."""
    curves = [
        pd.DataFrame(
            {key: run[key] for key in KEYS}
            | {"seed": record["settings"]["seed"], "labelling": labelling, "right": right}
            | {"rooms": (np.arange(len(right)) + 0.5) * record["settings"]["block"]}
        )
        for record in records_in(as_path(data) / FOLDER, f"{stem}-*.json", FORMAT_VERSION)
        for run in record["runs"]
        for labelling, right in run["curves"].items()
    ]
    return pd.concat(curves, ignore_index=True)


def _chance(condition: str) -> float:
    return 100 / (CONDITIONS[condition][1] if condition in CONDITIONS else len(SHAPES))


def rooms_until(curves: pd.DataFrame, level: float) -> pd.Series:
    """For each run, the rooms until `level` percent are right, or NaN. It starts at chance."""
    keys = [*KEYS, "labelling", "seed"]
    counts = {
        key: first_reached([0, *run.rooms], [_chance(key[1]), *run.right], level, between=True)
        for key, run in curves.groupby(keys, sort=False)
    }
    return pd.Series(counts).rename_axis(keys)


def _log_ratios(counts: pd.Series, limit: float, plain: str = "band") -> pd.DataFrame:
    """[seed, (attribute, condition, network)]"""
    logs = counts.fillna(limit).map(np.log).unstack("labelling")
    return (logs.superlative - logs[plain]).unstack("seed").T


def _ratio(logs: pd.Series) -> dict[str, float]:
    ratio, factor = np.exp([logs.mean(), student(logs)])
    return {"Ratio": ratio, "Low ratio": ratio / factor, "High ratio": ratio * factor}


def ratios(curves: pd.DataFrame) -> pd.DataFrame:
    """The rooms needed for each level, as geometric means, and the superlative's multiple."""
    table, limit = [], curves.rooms.max()
    plain_words = curves.labelling[curves.labelling != "superlative"].unique()
    for level in _LEVELS:
        for key, own in rooms_until(curves, level).groupby(KEYS, sort=False):
            means = np.exp(own.fillna(limit).map(np.log).groupby("labelling").mean())
            unfinished = own.isna().groupby("labelling").sum()
            for plain in plain_words:
                row = {name.title(): value for name, value in zip(KEYS, key, strict=True)}
                row |= {"Level": f"{level}%", "Plain word": plain, "Chance": _chance(key[1])}
                row |= {"Superlative": f"{means.superlative:.0f}", "Plain": f"{means[plain]:.0f}"}
                row |= _ratio(_log_ratios(own, limit, plain)[key])
                table.append(
                    row | {"Unfinished runs": str(unfinished.superlative + unfinished[plain])}
                )
    return pd.DataFrame(table)


def contrasts(curves: pd.DataFrame) -> pd.DataFrame:
    """Hypotheses 7 to 10. All but the first divide one ratio at 90% by another."""
    table, logs = [], _log_ratios(rooms_until(curves, _LEVELS[-1]), curves.rooms.max())
    for attribute in ATTRIBUTES:
        own = logs[attribute]
        gate = own["wide range", "gate"]
        found = {
            "the gate, in the wide range": gate,
            "wide over narrow range": gate - own["narrow range", "gate"],
            "six over four objects": own["six objects", "gate"] - gate,
            "column attention over the gate": own["wide range", "column attention"] - gate,
            "the reader over the gate": own["wide range", "reader"] - gate,
        }
        table += [{"Attribute": attribute, "Contrast": k} | _ratio(v) for k, v in found.items()]
    return pd.DataFrame(table)


def shapes(data: PathLike = DATA) -> pd.DataFrame:
    """How well each network tells the four shapes apart in its last 1,024 rooms, and how soon."""
    curves, table = recorded_curves(data, "shapes"), []
    counts = rooms_until(curves, _LEVELS[-1])
    for network, own in curves[curves.rooms > curves.rooms.max() - 1024].groupby("network"):
        blocks = own.pivot(index="seed", columns="rooms", values="right")
        until = (f"{n:.0f}" if n > 0 else "never" for n in counts.xs(network, level="network"))
        rates = blocks.mean(axis=1)  # each seed has rooms of its own
        low, high = 100 * np.array(interval(rates / 100, blocks.size * BLOCK))
        row = {"Network": network, "Chance": _chance("Easy"), "Right": rates.mean()}
        row |= {"Low": low, "High": high}
        table.append(row | {"Rooms to 90%, each seed": " / ".join(until)})
    return pd.DataFrame(table)


@mpl.rc_context(style.PRINT)
def plot_curves(curves: pd.DataFrame, width: float = style.TEXT) -> Picture:
    """Each curve is the mean of the seeds."""
    panels = style.panels(6, width, 1.6, least=1.55 + 0.5 * (width > 6), sharex=True, sharey=True)
    colors = dict(zip(NETWORKS, style.OTHER_COLORS, strict=False))
    for axes, pool in zip(panels, product(ATTRIBUTES, CONDITIONS), strict=True):
        own = curves[(curves.attribute == pool[0]) & (curves.condition == pool[1])]
        for (network, labelling), runs in own.groupby(["network", "labelling"], sort=False):
            look = {"color": colors[network], "ls": "--" if labelling == "band" else "-", "lw": 1}
            axes.plot(runs.groupby("rooms").right.mean(), label=f"{network}, {labelling}", **look)
        axes.axhline(_chance(pool[1]), **style.CHANCE)
        axes.set(title=", ".join(pool), xscale="log", ylim=(0, 102))
        axes.xaxis.set_major_formatter("{x:g}")
        axes.set(xlabel="rooms learned from", ylabel="right choices (%)")
        axes.label_outer()
    legend_below(panels[0].figure)
    return panels[0].figure


def figures(request: Request) -> Iterator[Output]:
    if request.has(FOLDER, "seed-*.json"):
        yield "comparing", plot_curves(curves := recorded_curves(request.data), request.width)
        yield "comparing", ratios(curves)
        yield "comparing_contrasts", contrasts(curves)
    if request.has(FOLDER, "words-*.json"):
        yield "plain_words", ratios(recorded_curves(request.data, "words"))
    if request.has(FOLDER, "shapes-*.json"):
        yield "shapes_at_224", shapes(request.data)
