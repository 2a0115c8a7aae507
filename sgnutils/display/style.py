"""One look for every picture, at the width at which it is printed, with no text under 7 points."""

import io
import math
import re
import textwrap
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import matplotlib as mpl
import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler
from matplotlib.ticker import EngFormatter, MaxNLocator, PercentFormatter

from sgnutils.checked import checked_number
from sgnutils.files import write_atomically

# Use these, not "C0": Matplotlib looks such a name up as it draws, when the style may be off.
PALETTE = sns.color_palette("colorblind")
BLUE, ORANGE = PALETTE[:2]
STYLE = {
    **sns.axes_style("ticks"),
    "axes.prop_cycle": cycler(color=PALETTE),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": 10,
    "figure.constrained_layout.use": True,
    "font.size": 9,
    "image.cmap": "viridis",
    "image.interpolation": "nearest",
    "legend.frameon": False,
    "pdf.fonttype": 42,  # TrueType, which publishers ask for
}


def use_style() -> None:
    """Apply the style to all later plots, as a notebook does in its first cell."""
    mpl.rcParams.update(STYLE)


class Picture(Figure):
    """A figure that a notebook shows once, whether or not pyplot has been started."""

    def _repr_png_(self) -> bytes:
        buffer = io.BytesIO()
        self.savefig(buffer, format="png")
        return buffer.getvalue()


def legend_below(figure: Picture) -> None:
    """One legend for all the panels, with each label once."""
    entries: dict[str, Any] = {}
    for axes in figure.axes:
        entries |= {
            name: line for line, name in zip(*axes.get_legend_handles_labels(), strict=True)
        }
    place: Any = "outside lower center"  # missing from Matplotlib's type hints
    if not entries:
        return
    longest = max(len(line) for name in entries for line in name.splitlines())
    columns = max(int(figure.get_figwidth() / (0.052 * longest + 0.4)), 1)  # inches, at 7 points
    figure.legend(entries.values(), entries, loc=place, ncols=columns, columnspacing=1)


def literal(name: str) -> str:
    """Matplotlib reads dollars as mathematics, and hides a label that starts with _."""
    escaped = name.replace("$", r"\$")
    return f" {escaped}" if name.startswith("_") else escaped


def name_rows(axes: Axes, names: list[str]) -> None:
    """Label the heights 0, 1, 2, ..., from the top down."""
    axes.set_yticks(range(len(names)), [literal(name) for name in names])
    axes.set_ylim(len(names) - 0.5, -0.5)


WIDTHS = {"column": 3.25, "text": 6.75}  # inches, as in a two-column paper
TEXT = WIDTHS["text"]
_SMALL = ("xtick.labelsize", "ytick.labelsize", "legend.fontsize")
PRINT: Any = STYLE | {"font.size": 8, "axes.titlesize": 8} | dict.fromkeys(_SMALL, 7)

RECIPE_COLORS = {
    "object-centric": PALETTE[4],
    "object-centric, quick": PALETTE[6],
    "hindsight": PALETTE[2],
    "hindsight, quick": PALETTE[9],
    "paper's network": PALETTE[3],
    "small network": PALETTE[1],
    "supervised": PALETTE[0],
}
# Paul Tol's colour-blind-safe "muted" set, for all that is no recipe.
OTHER_COLORS = ("black", "#CC6677", "#332288", "#999933", "#AA4499", "#44AA99", "#882255")
CHANCE: dict[str, Any] = dict(label="chance", color="gray", ls=":", lw=1)
_DASHES = ("-", "--", "-.", (0, (5, 1, 1, 1, 1, 1)))


def inches(width: float | str) -> float:
    if width in WIDTHS:
        return WIDTHS[str(width)]
    return checked_number("width (column, text, or inches)", width, float, 3.2, 20)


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
    marker = "." if len(grid) == 1 else ""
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


def draw_score(
    axes: Axes, row: float, score: Sequence[float], side: int | None, **look: Any
) -> None:
    """A (mean, low, high) on a row: filled and above for side 0, hollow and below for side 1."""
    mean, low, high = score
    half_widths, fill = [[max(mean - low, 0)], [max(high - mean, 0)]], "white" if side else None
    height, marker = (row, "o") if side is None else (row + 0.36 * side - 0.18, "os"[side])
    look.setdefault("marker", marker)
    axes.errorbar(mean, height, xerr=half_widths, ls="none", ms=3.5, lw=1, mfc=fill, **look)


def finish_scores(axes: Axes, chance: float | None, by_kind: bool = True) -> None:
    if by_kind:
        axes.plot([], [], "ko", ms=3.5, label="superlative")
        axes.plot([], [], "ks", ms=3.5, mfc="white", label="plain")
    if chance is not None:
        axes.axvline(chance, **CHANCE)
    axes.set(xlabel="test success (%)", xlim=(0, 1.03), xticks=np.linspace(0, 1, 5))
    axes.xaxis.set_major_formatter(PercentFormatter(1, symbol=""))


@mpl.rc_context(PRINT)
def save_figure(figure: Picture, folder: Path, name: str) -> None:
    engine = figure.get_layout_engine()
    # With no date inside, the same results give the same files.
    for suffix, metadata in {"png": None, "pdf": {"CreationDate": None}}.items():
        buffer = io.BytesIO()
        figure.savefig(buffer, format=suffix, dpi=200, metadata=metadata)
        write_atomically(folder / f"{name}.{suffix}", buffer.getvalue())
        figure.set_layout_engine("none")  # the second file keeps the first one's layout
    figure.set_layout_engine(engine or "none")
