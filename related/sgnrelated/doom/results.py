"""Doom's tables and figure, from recorded runs. They need neither ViZDoom nor the sentences."""

from collections.abc import Iterator
from typing import Any

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.ticker import EngFormatter, PercentFormatter

from sgnrelated import DATA
from sgnrelated.doom.task import Doom
from sgnrelated.results import Seed, cost, recorded, task_figures
from sgnutils import storage
from sgnutils.display import style
from sgnutils.display.figures import Request
from sgnutils.display.outputs import Output
from sgnutils.display.style import Picture, legend_below
from sgnutils.display.tables import each_seed
from sgnutils.files import PathLike, as_path
from sgnutils.intervals import Gap, interval
from sgnutils.training.evaluate import load_results

_PUBLISHED = {"Agent": "published: Gated-Attention, by A3C", "Test": "multitask", "Success": 83.0}
_SPLITS = ("multitask", "zero-shot")
_KINDS = {
    "plain": "kind == 'plain'",
    "superlative": "kind == 'superlative'",
    "superlative, no rival": "kind == 'superlative' and rivals == 0",
    "superlative, with a rival": "rivals > 0",
}


def _scores(runs: list[Seed], split: str, query: str = "steps > 0") -> dict[str, Any]:
    each = [run.rows(split).query(query).success for run in runs]
    shares = [won.mean() for won in each]
    low, high = interval(shares, len(each[0]))
    row = {"Episodes": str(len(each[0])), "Success": 100 * np.mean(shares), "Low": 100 * low}
    return row | {"High": 100 * high, "Each seed": each_seed([100 * share for share in shares])}


def success(data: PathLike = DATA) -> pd.DataFrame:
    """In Hard, in percent: the mean over seeds, its 95% interval, and the cost of a run."""
    rows = [
        {"Agent": agent, "Test": split} | _scores(runs, split) | cost(runs)
        for (_, agent), runs in recorded(Doom(), data).items()
        for split in _SPLITS
    ]
    return pd.DataFrame([_PUBLISHED, *rows], columns=list(rows[0]))


def by_kind(data: PathLike = DATA) -> pd.DataFrame:
    """Plain and superlative sentences apart. A rival is an object that fits the other words."""
    return pd.DataFrame(
        {"Agent": agent, "Test": split, "Sentences": kind} | _scores(runs, split, query)
        for (_, agent), runs in recorded(Doom(), data).items()
        for split in _SPLITS
        for kind, query in _KINDS.items()
    )


def comparing(data: PathLike = DATA) -> pd.DataFrame:
    """The shipped agents on superlatives that have a rival, and on their plain twins."""
    table = []
    for each in Doom.experiments:
        if storage.exists(file := as_path(data) / f"doom/comparing/{each.ships}.csv"):
            rows = load_results(file, ["success", "rivals"])
            superlative, plain = rows[::2], rows[1::2]
            row: dict[str, Any] = {"Agent": each.variant, "Rooms": str(len(plain))}
            row |= Gap.of(plain.success, superlative.success).cells()
            table.append(row | {"Random candidate": 100 * (1 / (1 + superlative.rivals)).mean()})
    return pd.DataFrame(table)


@mpl.rc_context(style.PRINT)
def plot_learning(data: PathLike = DATA, width: float = style.TEXT) -> Picture:
    """Validation success against steps, as the mean in the range of the seeds."""
    runs, (axes,) = recorded(Doom(), data), style.panels(1, width, 2.2, 1.5)
    looks = style.looks([agent for _, agent in runs])
    for (_, agent), seeds in runs.items():
        lines = [(run.curve.steps, run.curve.validation_success) for run in seeds]
        style.draw_seeds(axes, lines, agent, **looks[agent])
    axes.set(xlabel="environment steps", ylabel="validation success", xlim=(0, None), ylim=(0, 1))
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    legend_below(axes.figure)
    return axes.figure


def figures(request: Request) -> Iterator[Output]:
    return task_figures(Doom(), request, plot_learning, success, by_kind, comparing)
