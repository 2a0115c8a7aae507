"""One attribute, named four ways: how long each takes to learn. See docs/study.md."""

import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from random import Random
from typing import Any, Literal

import matplotlib as mpl
import numpy as np
import pandas as pd
import torch
from matplotlib.ticker import LogLocator, NullLocator
from scipy import stats
from torch import Tensor, nn
from torch.nn import functional as F

from sgnutils.checked import Checked, bounded
from sgnutils.display import style
from sgnutils.display.figures import Request
from sgnutils.display.outputs import Output
from sgnutils.display.style import Picture, legend_below, name_rows
from sgnutils.files import DATA, PathLike, as_path
from sgnutils.intervals import first_reached
from sgnutils.models.attention import Spotlight
from sgnutils.models.encoders import ImageEncoder, ResNetEncoder
from sgnutils.models.fusion import FiLM, GatedAttention
from sgnutils.models.settings import ModelSettings
from sgnutils.studies.jobs import Job, json_job, mean_minutes, records_in
from sgnutils.task import world
from sgnutils.task.episodes import Episode
from sgnutils.task.generator import LINE_X, LINE_Z, OBJECT_WIDTHS, START_X, START_Z
from sgnutils.task.grammar import Instruction
from sgnutils.task.render.fast import FastRenderer
from sgnutils.task.room import COLORS, RGB, SHAPES, Pose, Thing
from sgnutils.task.settings import TaskSettings
from sgnutils.training.presets import preset
from sgnutils.training.settings import Settings
from sgnutils.training.train import train

WORDS = {
    "superlative": ("shortest", "tallest"),
    "band": ("short", "tall"),
    "exact height": ("0.875 m", "1.875 m"),
    "colour": ("red", "green"),
}
_FLOORS, _BAND = np.array([0.75, 1.125, 1.5, 1.875]), 0.125  # metres
_EXACT, _SHIFT = np.array([0.875, 1.875]), 0.5
_NAMED_COLORS = [COLORS.index(word) for word in WORDS["colour"]]
_OTHER_COLORS = [color for color in range(len(COLORS)) if color not in _NAMED_COLORS]
_BOX, _BARREL = SHAPES.index("box"), SHAPES.index("barrel")


def _shuffled(rng: np.random.Generator, row: list[int], count: int) -> np.ndarray:
    return rng.permuted(np.tile(row, (count, 1)), axis=1)


def _heights(naming: str, rng: np.random.Generator, count: int) -> np.ndarray:
    """[room, 4]: the first word's target, its rival, the second word's rival, and its target."""
    heights = _FLOORS + rng.uniform(0, _BAND, (count, 4))
    shift, sides = rng.uniform(-_SHIFT, _SHIFT, (count, 1)), rng.choice([-1, 1], (count, 2))
    if naming == "exact height":
        heights[:, [1, 2]] = _EXACT + sides * (heights[:, [1, 3]] - heights[:, [0, 2]])
        heights[:, [0, 3]] = _EXACT
    return heights + shift if naming in ("superlative", "colour") else heights


def _draw(naming: str, rng: np.random.Generator, count: int) -> tuple[np.ndarray, ...]:
    """Every naming takes the same numbers from `rng`, so that only heights and answers differ."""
    roles = _shuffled(rng, [0, 1, 2, 3], count)
    heights = np.take_along_axis(_heights(naming, rng, count), roles, axis=1)
    others = _shuffled(rng, _OTHER_COLORS, count)[:, :2]
    colors = rng.permuted(np.hstack([np.tile(_NAMED_COLORS, (count, 1)), others]), axis=1)
    shapes, widths = (
        rng.choice([_BOX, _BARREL], (count, 4)),
        rng.uniform(*OBJECT_WIDTHS, (count, 4)),
    )
    values, wanted = (colors, _NAMED_COLORS) if naming == "colour" else (roles, [0, 3])
    meant = (values[:, :, None] == wanted).argmax(axis=1)
    return shapes, colors, heights, widths, rng.uniform(*START_Z, count), meant


def draw_rooms(naming: str, rng: np.random.Generator, count: int) -> tuple[world.World, np.ndarray]:
    """The rooms, and the place [room, word] that each word means, from the left."""
    shapes, colors, heights, widths, start, meant = _draw(naming, rng, count)
    rooms = world.World(TaskSettings(), count)
    rooms.count[:], things = 4, rooms.things[:, :4]
    rooms.pose[:, 0], rooms.pose[:, 1] = START_X, start
    things[..., world.X], things[..., world.Z] = LINE_X, LINE_Z
    things[..., world.HEIGHT], things[..., world.SHAPE] = heights, shapes
    things[..., world.RADIUS] = widths / 2 * np.where(shapes == _BOX, np.sqrt(2), 1)
    things[..., world.RED :] = np.array(list(RGB.values()))[colors]
    return rooms, meant


def draw_episode(naming: Literal["superlative", "band"], rng: Random) -> Episode:
    """A room to walk in. A word starts with no meaning, so "tallest" can stand for "tall" too."""
    drawn = _draw(naming, np.random.default_rng(rng.getrandbits(64)), 1)
    shapes, colors, heights, widths, start, meant = (each[0].tolist() for each in drawn)
    things = tuple(
        Thing(SHAPES[shapes[i]], COLORS[colors[i]], heights[i], LINE_X, z, widths[i])
        for i, z in enumerate(LINE_Z)
    )
    word = rng.randrange(2)
    instruction = Instruction(WORDS["superlative"][word])
    return Episode(instruction, Pose(START_X, start), things, meant[word])


def first_frames(rooms: world.World) -> np.ndarray:
    return FastRenderer(_IMAGE_WIDTH, _IMAGE_HEIGHT).render(rooms, np.arange(len(rooms.count)))[0]


NETWORKS = ("gate", "FiLM", "column attention", "self-attention")
_CHANNELS, _PLACES, _WEIGHTS = 32, 4, 50_000
_VISION = ModelSettings(channels=(16, _CHANNELS, _CHANNELS), crop_top=1 / 3)


class Chooser(nn.Module):
    def __init__(self, network: str, height: int, width: int, pretrained: bool = False) -> None:
        super().__init__()
        self.vision = (ResNetEncoder if pretrained else ImageEncoder)(_VISION, height, width)
        if isinstance(self.vision, ResNetEncoder):
            self.vision.load_imagenet()
        self.words = nn.Embedding(2, _CHANNELS)
        self.fusion = (FiLM if network == "FiLM" else GatedAttention)(_CHANNELS, _CHANNELS)
        columns = width // (8 if pretrained else _VISION.strides[0])
        features = columns * _CHANNELS
        self.spotlight, self.transformer = None, None
        if network == "column attention":
            self.spotlight = Spotlight(_CHANNELS, columns, _CHANNELS)
            features = self.spotlight.output_size
        if network == "self-attention":
            self.place = nn.Parameter(0.1 * torch.randn(columns, _CHANNELS))
            self.transformer = nn.TransformerEncoderLayer(
                _CHANNELS, 2, 2 * _CHANNELS, dropout=0, batch_first=True, norm_first=True
            )
        # The dense layer takes the weights that are left. Each unit has a bias and a norm's two.
        left = _WEIGHTS - sum(
            weights.numel() for weights in self.parameters() if weights.requires_grad
        )
        dense = round(left / (features + 3 + _PLACES))
        self.head = nn.Sequential(
            nn.Linear(features, dense), nn.LayerNorm(dense), nn.ReLU(), nn.Linear(dense, _PLACES)
        )

    def forward(self, images: Tensor, words: Tensor) -> Tensor:
        """uint8 images [N, height, width, 3] and words [N], each 0 or 1 -> logits [N, 4]."""
        word = self.words(words)
        features = self.fusion(self.vision(images, word), word).squeeze(2).transpose(1, 2)
        if self.spotlight:
            features = self.spotlight(features, word)[0]
        if self.transformer:
            features = self.transformer(features + self.place)
        return self.head(features.flatten(1))


_IMAGE_WIDTH, _IMAGE_HEIGHT = 64, 48
_BLOCK, _BATCH, _LEVEL = 1024, 64, 0.9


@dataclass(frozen=True, kw_only=True)
class NamingSettings(Checked):
    naming: Literal["superlative", "band", "exact height", "colour"] = "superlative"
    network: Literal["gate", "FiLM", "column attention", "self-attention"] = "gate"
    seed: int = bounded(0, 0, 2**32 - 1)
    """Seeds the weights, the rooms and the choices."""
    blocks: int = bounded(200, 1, 10**5)
    """The most blocks of 1,024 episodes that a run may take."""
    learning_rate: float = bounded(2e-3, 0, 1)
    encoder: Literal["cnn", "resnet18"] = "cnn"
    """resnet18 is frozen up to its second stage. As many weights learn as with cnn."""


def train_naming(settings: NamingSettings) -> pd.DataFrame:
    """Train until each word has been 90% right in some block. Returns one row a block.

    Every room is new, and each guess is scored before the network learns from it.
    """
    started, rng = time.process_time(), np.random.default_rng(settings.seed)
    choices = torch.Generator().manual_seed(settings.seed)
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(settings.seed)
        model = Chooser(
            settings.network, _IMAGE_HEIGHT, _IMAGE_WIDTH, settings.encoder == "resnet18"
        )
    optimizer = torch.optim.Adam(model.parameters(), settings.learning_rate, fused=True)
    words, learned = torch.arange(_BATCH) % 2, torch.zeros(2, dtype=torch.bool)
    curve: list[list[float]] = []
    while len(curve) < settings.blocks and not learned.all():
        right = torch.zeros(2)
        for _ in range(_BLOCK // _BATCH):
            rooms, meant = draw_rooms(settings.naming, rng, _BATCH)
            target = torch.from_numpy(meant)[torch.arange(_BATCH), words]
            images = torch.from_numpy(first_frames(rooms))
            chances = model(images, words).softmax(dim=1)
            right += (chances.argmax(dim=1) == target).view(-1, 2).sum(dim=0)

            # Hindsight's location loss: raise the chance of a choice that won, or else lower it.
            chosen = torch.multinomial(chances, 1, generator=choices)
            won = chosen == target[:, None]
            optimizer.zero_grad()
            F.binary_cross_entropy(chances.gather(1, chosen), won.float()).backward()
            optimizer.step()
        accuracy = right / (_BLOCK // 2)
        learned |= accuracy >= _LEVEL
        curve.append([(len(curve) + 1) * _BLOCK, *accuracy.tolist(), time.process_time() - started])
    return pd.DataFrame(curve, columns=["episodes", *WORDS[settings.naming], "cpu_seconds"])


WALKED: tuple[Literal["superlative", "band"], ...] = ("superlative", "band")


class _Learned(Exception):
    """Ends a run early."""


def walking_settings(seed: int) -> Settings:
    sizes = {"obs_width": _IMAGE_WIDTH, "obs_height": _IMAGE_HEIGHT}
    steps = {"total_steps": 1_000_000, "checkpoint_steps": 10_240}
    return preset("hindsight-quick", seed=seed, device="cpu", **sizes, **steps)


def train_walking(naming: Literal["superlative", "band"], settings: Settings) -> pd.DataFrame:
    """Train until 90% on validation rooms of this seed's own. Returns one row a checkpoint."""
    rng = Random(f"validation {settings.seed}")
    validation = [draw_episode(naming, rng) for _ in range(settings.validation_episodes)]
    curves = []

    def stop_if_learned(curve: pd.DataFrame) -> None:
        curves.append(curve)
        if curve.validation_success.iloc[-1] >= _LEVEL:
            raise _Learned

    own = settings.replace(episodes=lambda rng: draw_episode(naming, rng), validation=validation)
    with tempfile.TemporaryDirectory() as folder, suppress(_Learned):
        train(own, folder, progress=False, on_checkpoint=stop_if_learned)
    return curves[-1][["steps", "validation_success", "cpu_seconds"]]


_FORMAT_VERSION = 1
_FOLDER = "namings"
_RESAMPLES = 10_000
_RESNET_RATE = 1e-3


def _record(seed: int, _: Path) -> dict[str, Any]:
    """Train every naming with every network."""
    settings, runs = NamingSettings(seed=seed), []
    for network in NETWORKS:
        for naming in WORDS:
            curve = train_naming(settings.replace(naming=naming, network=network))
            runs.append({"network": network, "naming": naming, "curve": _stored(curve)})
    shared = {name: value for name, value in settings.to_dict().items() if name not in runs[0]}
    return {"version": _FORMAT_VERSION, "settings": shared, "runs": runs}


def _resnet_record(seed: int, _: Path) -> dict[str, Any]:
    settings = NamingSettings(seed=seed, encoder="resnet18", learning_rate=_RESNET_RATE)
    runs = [{"naming": settings.naming, "curve": _stored(train_naming(settings))}]
    return {"version": _FORMAT_VERSION, "settings": settings.to_dict(), "runs": runs}


def _walking_record(seed: int, _: Path) -> dict[str, Any]:
    settings = walking_settings(seed)
    runs = [{"naming": each, "curve": _stored(train_walking(each, settings))} for each in WALKED]
    return {"version": _FORMAT_VERSION, "settings": settings.to_dict(), "runs": runs}


def _stored(curve: pd.DataFrame) -> dict[Any, Any]:
    return curve.round(5).to_dict("list")


def _runs(data: PathLike, pattern: str) -> Iterator[tuple[int, dict[str, Any], pd.DataFrame]]:
    for record in records_in(as_path(data) / _FOLDER, pattern, _FORMAT_VERSION):
        for run in record["runs"]:
            yield record["settings"]["seed"], run, pd.DataFrame(run["curve"])


def _until_learned(spent: pd.Series, score: pd.Series) -> tuple[int, bool]:
    reached = first_reached(spent, score, _LEVEL)
    return (spent.max(), False) if np.isnan(reached) else (int(reached), True)


def recorded_namings(data: PathLike = DATA) -> pd.DataFrame:
    """Episodes to 90%, for each seed, network and word. If not `learned`, they are the limit."""
    rows = [
        (seed, run["network"], run["naming"], word, *_until_learned(curve.episodes, curve[word]))
        for seed, run, curve in _runs(data, "seed-*.json")
        for word in WORDS[run["naming"]]
    ]
    return pd.DataFrame(rows, columns=["seed", "network", "naming", "word", "episodes", "learned"])


def recorded_walks(data: PathLike = DATA) -> pd.DataFrame:
    """Steps to 90%, for each seed and naming. If not `learned`, they are the limit."""
    rows = [
        (seed, run["naming"], *_until_learned(curve.steps, curve.validation_success))
        for seed, run, curve in _runs(data, "walking-seed-*.json")
    ]
    return pd.DataFrame(rows, columns=["seed", "naming", "steps", "learned"])


def _geometric_mean(logs: Any) -> tuple[float, float, float]:
    """From one logarithm a seed, with a 95% percentile bootstrap over the seeds."""
    low = high = np.nan
    if len(logs) > 1:
        low, high = stats.bootstrap(
            [logs], np.mean, n_resamples=_RESAMPLES, method="percentile", random_state=0
        ).confidence_interval
    return np.exp(logs.mean()), np.exp(low), np.exp(high)


def naming_contrasts(rows: pd.DataFrame, walks: pd.DataFrame) -> pd.DataFrame:
    """How many times as many episodes the superlative needs as each other naming does.

    Two rows divide a network's ratio of superlative to band by the gate's. The last counts steps.
    """
    logs = rows.assign(log=np.log(rows.episodes)).pivot_table("log", "seed", ["network", "naming"])
    ratios = {
        (f"superlative / {naming}", network): logs[network, "superlative"] - logs[network, naming]
        for naming in ("band", "exact height", "colour")
        for network in NETWORKS
    }
    for network in ("column attention", "self-attention"):
        against_gate = ratios["superlative / band", network] - ratios["superlative / band", "gate"]
        ratios["superlative / band, over the gate's", network] = against_gate
    steps = walks.pivot(index="seed", columns="naming", values="steps")
    ratios["superlative / band, walking", "hindsight"] = np.log(steps.superlative / steps.band)
    return pd.DataFrame(
        [(*labels, *_geometric_mean(logs)) for labels, logs in ratios.items()],
        columns=["Contrast", "Network", "Ratio", "Low ratio", "High ratio"],
    )


def resnet_contrast(data: PathLike = DATA) -> pd.DataFrame:
    """Thousands of episodes to learn the superlatives with a gate, behind each image encoder."""
    rows = [
        (encoder, seed, curve.cpu_seconds.iloc[-1], *_until_learned(curve.episodes, curve[word]))
        for encoder, pattern in {"CNN": "seed-*.json", "ResNet-18": "resnet-seed-*.json"}.items()
        for seed, run, curve in _runs(data, pattern)
        if (run.get("network", "gate"), run["naming"]) == ("gate", "superlative")
        for word in WORDS["superlative"]
    ]
    words = pd.DataFrame(rows, columns=["encoder", "seed", "seconds", "episodes", "learned"])
    logs = words.assign(log=np.log(words.episodes)).pivot_table("log", "seed", "encoder").dropna()
    table = []
    for encoder, own in words[words.seed.isin(logs.index)].groupby("encoder"):
        row = {"Encoder": encoder, "Words learned": f"{own.learned.sum()} of {len(own)}"}
        row["Thousand episodes"] = np.exp(logs[encoder].mean()) / 1000
        ratio = _geometric_mean(logs[encoder] - logs.CNN) if encoder != "CNN" else [np.nan] * 3
        row |= dict(zip(("Ratio", "Low ratio", "High ratio"), ratio, strict=True))
        table.append(row | {"Core-seconds": own.seconds.mean()})
    return pd.DataFrame(table)


@mpl.rc_context(style.PRINT)
def plot_namings(rows: pd.DataFrame, width: float = style.TEXT) -> Picture:
    """Episodes to 90% for each word, with a panel for each network."""
    words = [word for pair in WORDS.values() for word in pair]
    rows = rows.assign(place=rows.word.map(words.index), thousands=rows.episodes / 1000)
    colors = dict(zip(WORDS, style.OTHER_COLORS, strict=False))
    panels = style.panels(len(NETWORKS), width, 1.9, least=1.3, sharex=True, sharey=True)
    for axes, network in zip(panels, NETWORKS, strict=True):
        own = rows[rows.network == network]
        for (place, naming), seeds in own.groupby(["place", "naming"]):
            mean, low, high = _geometric_mean(np.log(seeds.thousands))
            axes.plot([low, high], [place, place], color=colors[naming], lw=1)
            axes.plot(mean, place, "o", color=colors[naming], ms=3.5, label=naming)
        for learned, seeds in own.groupby("learned"):
            mark, label = ("|", "one seed") if learned else (">", "not learned by then")
            axes.plot(seeds.thousands, seeds.place + 0.35, mark, color="gray", ms=3, label=label)
        axes.set(title=network, xscale="log")
        axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        axes.xaxis.set_major_formatter("{x:g}")
        axes.xaxis.set_minor_locator(NullLocator())
    name_rows(panels[0], words)
    for axes in panels:
        if axes.get_subplotspec().is_last_row():
            axes.set_xlabel("episodes to 90%\n(thousands)")
    legend_below(panels[0].figure)
    return panels[0].figure


def jobs(seeds: Sequence[int]) -> Iterator[Job]:
    kinds = {"seed": _record, "walking-seed": _walking_record, "resnet-seed": _resnet_record}
    for stem, make in kinds.items():
        shipped = records_in(DATA / _FOLDER, f"{stem}-*.json", _FORMAT_VERSION)
        minutes = mean_minutes(
            sum(r["curve"]["cpu_seconds"][-1] for r in s["runs"]) for s in shipped
        )
        for seed in seeds:
            yield json_job(_FOLDER, f"{_FOLDER}/{stem}-{seed}.json", partial(make, seed), minutes)


def figures(request: Request) -> Iterator[Output]:
    data = request.data
    if request.has(_FOLDER, "seed-*.json"):
        yield "namings", plot_namings(rows := recorded_namings(data), request.width)
        if request.has(_FOLDER, "walking-seed-*.json"):
            yield "naming_contrasts", naming_contrasts(rows, recorded_walks(data))
        if request.has(_FOLDER, "resnet-seed-*.json"):
            yield "resnet_naming", resnet_contrast(data)
