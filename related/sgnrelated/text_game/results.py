"""The text game's tables and figure, from recorded runs."""

from collections.abc import Iterator
from typing import Any

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.ticker import EngFormatter, PercentFormatter, ScalarFormatter

from sgnrelated import DATA
from sgnrelated.results import Seed, cost, recorded, task_figures
from sgnrelated.text_game.settings import TextGameSettings
from sgnrelated.text_game.task import TextGame
from sgnutils import files
from sgnutils.display import style
from sgnutils.display.figures import Request
from sgnutils.display.outputs import Output
from sgnutils.display.style import Picture, legend_below
from sgnutils.display.tables import bracketed
from sgnutils.files import PathLike, as_path
from sgnutils.intervals import interval, mean_return, student, welch
from sgnutils.rl.run_folder import read_curve
from sgnutils.studies.ablations import read_counts, success_rates, variant_folder
from sgnutils.studies.records import seed_folders
from sgnutils.task.wordings import ORIGINAL

_FLOOR, _TESTED = "random commands", TextGame().recorded_splits(TextGameSettings())
_CONTRASTS = (
    ("GloVe", "random vectors"),
    ("MiniLM", "random vectors"),
    ("GloVe", "bag of words"),
    ("shuffled GloVe", "random vectors"),
    ("GloVe", "shuffled GloVe"),
)
ROOM_GLOVE = "text_game/room-glove"
_ROOM = {
    "learned from scratch": variant_folder("language", "GRU from scratch"),
    "MiniLM": variant_folder("language", "word vectors"),
    "GloVe": ROOM_GLOVE,
}


def _measures(runs: list[Seed]) -> pd.DataFrame:
    """One row a seed. The first two are means over all the validations of its training."""
    rows = []
    for run in runs:
        row = {"Reward while learning": run.curve.validation_reward.mean()}
        row["Quests while learning"] = 100 * run.curve.validation_success.mean()
        for split, played in ((split, run.rows(split)) for split in _TESTED):
            row[f"Reward, {split}"] = played.reward.mean()
            row[f"Quests, {split}"] = 100 * played.success.mean()
        rows.append(row)
    return pd.DataFrame(rows)


def _cell(measure: str, mean: float, low: float, high: float) -> str:
    return bracketed(mean, low, high, digits=2 if measure.startswith("Reward") else 1)


def scores(data: PathLike = DATA) -> pd.DataFrame:
    """Mean reward an episode, and quests finished in percent, with 95% intervals over seeds."""
    rows = []
    for (world, variant), runs in recorded(TextGame(), data).items():
        row = {"World": world, "Agent": variant}
        for measure, values in _measures(runs).items():
            if (name := str(measure)).startswith("Reward"):
                split, half = name.partition(", ")[2], student(values)
                limits = values.mean() - half, values.mean() + half
                if split:  # all seeds share the luck of its episodes
                    limits = mean_return([run.rows(split).reward for run in runs])[1:]
            else:
                low, high = interval((values / 100).tolist(), len(runs[0].rows()))
                limits = 100 * low, 100 * high
            learns = variant != _FLOOR or "learning" not in name
            row[name] = _cell(name, values.mean(), *limits) if learns else ""
        rows.append(row | cost(runs))
    return pd.DataFrame(rows)


def contrasts(data: PathLike = DATA) -> pd.DataFrame:
    """One agent minus another, with Welch's 95% interval. Each needs two seeds or more."""
    measured = {
        key: _measures(runs) for key, runs in recorded(TextGame(), data).items() if len(runs) > 1
    }
    rows = []
    for world in dict.fromkeys(world for world, _ in measured):
        for one, other in _CONTRASTS:
            if (world, one) in measured and (world, other) in measured:
                a, b = measured[world, one], measured[world, other]
                cells = {name: _cell(name, *_difference(a[name], b[name])) for name in a}
                rows.append({"World": world, "Difference": f"{one} minus {other}", **cells})
    return pd.DataFrame(rows)


def _difference(a: pd.Series, b: pd.Series) -> tuple[float, float, float]:
    gap, half = a.mean() - b.mean(), welch(a, b)
    return gap, gap - half, gap + half


def in_the_room(data: PathLike = DATA) -> pd.DataFrame:
    """Success in percent in Easy rooms, with the trained wording and with others."""
    rows = []
    for name, folder in _ROOM.items():
        is_the_rooms = as_path(data) == DATA and folder != ROOM_GLOVE  # sgnutils ships those runs
        if not (seeds := seed_folders((files.DATA if is_the_rooms else as_path(data)) / folder)):
            continue
        counts = pd.concat(map(read_counts, seeds))
        rates = 100 * success_rates(counts, ["wording"])
        learning = np.mean([read_curve(seed).validation_success.mean() for seed in seeds])
        row = {"Word vectors": name, "Seeds": str(len(seeds)), "While learning": 100 * learning}
        rows.append(
            row | rates.rename({ORIGINAL: "trained wording"}).rename(str.capitalize).to_dict()
        )
    return pd.DataFrame(rows)


@mpl.rc_context(style.PRINT)
def plot_learning(data: PathLike = DATA, width: float = style.TEXT) -> Picture:
    """Reward and quests against steps, as the mean in the range of the seeds."""
    runs, figure = recorded(TextGame(), data), style.sheet(width, 4.4)
    worlds = list(dict.fromkeys(world for world, _ in runs))
    grid: Any = figure.subplots(2, len(worlds), sharex="col", squeeze=False)
    looks = style.looks(list(dict.fromkeys(variant for _, variant in runs)))
    for (world, variant), seeds in runs.items():
        for axes, score in zip(grid[:, worlds.index(world)], ("reward", "success"), strict=True):
            if variant == _FLOOR:
                floor = np.mean([run.rows()[score].mean() for run in seeds])
                axes.axhline(floor, **style.CHANCE | {"label": _FLOOR})
            else:
                lines = [(run.curve.steps, run.curve[f"validation_{score}"]) for run in seeds]
                style.draw_seeds(axes, lines, variant, **looks[variant])
    for world, (reward, quests) in zip(worlds, grid.T, strict=True):
        reward.set(title=world, ylabel="mean reward")
        if world == "Fantasy":  # the paper's scale, extended to rewards below zero
            reward.set(yscale="symlog", ylabel="mean reward (log scale)")
            reward.autoscale(axis="y")
            reward.yaxis.set_major_formatter(ScalarFormatter())
        for band in (*reward.collections, *quests.collections):
            band.set_alpha(0.08)  # six of them overlap
        quests.set(
            xlabel="environment steps", ylabel="quests finished", xlim=(0, None), ylim=(0, 1.03)
        )
        quests.xaxis.set_major_formatter(EngFormatter(sep=""))
        quests.yaxis.set_major_formatter(PercentFormatter(1))
    legend_below(figure)
    return figure


def figures(request: Request) -> Iterator[Output]:
    return task_figures(TextGame(), request, plot_learning, scores, contrasts, in_the_room)
