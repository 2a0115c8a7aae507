"""Figures at the width at which they are printed, so that no text is scaled below 7 points."""

import math
import re
import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import EngFormatter, MaxNLocator, PercentFormatter

from sgnutils.analysis.display.style import PALETTE, STYLE, Picture, literal
from sgnutils.checked import _number

WIDTHS = {"column": 3.25, "text": 6.75}  # inches, as in a two-column paper
TEXT = WIDTHS["text"]
_SMALL = ("xtick.labelsize", "ytick.labelsize", "legend.fontsize")
PRINT: Any = STYLE | {"font.size": 8, "axes.titlesize": 8} | dict.fromkeys(_SMALL, 7)

RECIPE_COLORS = {
    "hindsight": PALETTE[2],
    "hindsight, quick": PALETTE[9],
    "paper's method": PALETTE[1],
    "paper's method, 3M steps": PALETTE[5],
    "supervised": PALETTE[0],
}
# Paul Tol's colour-blind-safe "muted" set, for all that is no recipe.
OTHER_COLORS = ("black", "#CC6677", "#332288", "#999933", "#AA4499", "#44AA99", "#882255")
CHANCE: dict[str, Any] = dict(label="chance", color="gray", ls=":", lw=1)
_DASHES = ("-", "--", "-.", (0, (5, 1, 1, 1, 1, 1)))


def inches(width: float | str) -> float:
    if width in WIDTHS:
        return WIDTHS[str(width)]
    return _number("width (column, text, or inches)", width, float, 3.2, 20)


def is_narrow(width: float) -> bool:
    return width < 6


def sheet(width: float, height: float) -> Picture:
    return Picture(figsize=(width, height), dpi=130)  # the resolution is a notebook's


def panels(count: int, width: float, height: float, least: float, **options: Any) -> list[Any]:
    """Panels of this height, wrapped into rows so that each is at least `least` inches wide."""
    rows = math.ceil(count / max(int(width / least), 1))
    figure = sheet(width, rows * height + 0.4)
    grid = list(figure.subplots(rows, math.ceil(count / rows), squeeze=False, **options).flat)
    for spare in grid[count:]:
        spare.remove()
    return grid[:count]


def wrapped(name: str, letters: int = 28) -> str:
    return textwrap.fill(name, letters)


def looks(names: Sequence[str]) -> dict[str, dict[str, Any]]:
    """A recipe has its own colour, also as "supervised, Hard". Dashes repeat what colours say."""
    others = (OTHER_COLORS[place % len(OTHER_COLORS)] for place in range(len(names)))
    return {
        name: {
            "color": RECIPE_COLORS.get(re.sub(r", (Easy|Hard)?-?(sparse)?$", "", name))
            or next(others),
            "linestyle": _DASHES[place % len(_DASHES)],
        }
        for place, name in enumerate(names)
    }


def draw_seeds(axes: Axes, lines: Sequence[tuple[Any, Any]], name: str, **look: Any) -> None:
    """The mean of some (x, y) lines, in a band from the lowest to the highest."""
    start, stop = max(min(x) for x, _ in lines), min(max(x) for x, _ in lines)
    grid = np.unique(np.concatenate([x for x, _ in lines]).clip(min(start, stop), stop))
    heights = np.array([np.interp(grid, x, y) for x, y in lines])
    marker = "." * (len(grid) == 1)
    axes.plot(
        grid, heights.mean(axis=0), marker=marker, lw=1.2, label=literal(wrapped(name, 22)), **look
    )
    axes.fill_between(grid, heights.min(0), heights.max(0), color=look["color"], alpha=0.2, lw=0)


def draw_learning(pair: Sequence[Axes], curves: list[pd.DataFrame], name: str, **look: Any) -> None:
    """Validation success against steps in one panel, and against minutes in the other."""
    for axes, column, unit in zip(pair, ("steps", "cpu_seconds"), (1, 60), strict=True):
        lines = [(curve[column] / unit, curve.validation_success) for curve in curves]
        draw_seeds(axes, lines, name, **look)


def finish_learning(pair: Sequence[Axes], chance: float | None) -> None:
    for axes, label in zip(pair, ("environment steps", "core-minutes"), strict=True):
        if chance is not None:
            axes.axhline(chance, **CHANCE)
        axes.set(xlabel=label, xlim=(0, None), ylim=(0, 1.02))
        axes.xaxis.set_major_locator(MaxNLocator(3, steps=[1, 2, 5, 10]))
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    pair[0].xaxis.set_major_formatter(EngFormatter(sep=""))


def draw_score(axes: Axes, row: float, score: Sequence[float], side: int, **look: Any) -> None:
    """A (mean, low, high) on a row: filled and above for superlatives, hollow for plain."""
    mean, low, high = score
    half_widths, fill = [[max(mean - low, 0)], [max(high - mean, 0)]], "white" if side else None
    height, marker = row + 0.36 * side - 0.18, "os"[side]
    axes.errorbar(mean, height, xerr=half_widths, fmt=marker, ms=3.5, lw=1, mfc=fill, **look)


def finish_scores(axes: Axes, chance: float | None) -> None:
    axes.plot([], [], "ko", ms=3.5, label="superlative")
    axes.plot([], [], "ks", ms=3.5, mfc="white", label="plain")
    if chance is not None:
        axes.axvline(chance, **CHANCE)
    axes.set(xlabel="test success (%)", xlim=(0, 1.03), xticks=np.linspace(0, 1, 5))
    axes.xaxis.set_major_formatter(PercentFormatter(1, symbol=""))
