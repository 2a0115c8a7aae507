"""Many runs in one picture, with every seed visible."""

from collections.abc import Sequence
from typing import Any

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from sgnutils.analysis.display.style import PALETTE, STYLE, Picture, legend_below, literal
from sgnutils.analysis.evaluation import summarize
from sgnutils.analysis.results.records import Run
from sgnutils.analysis.results.tables import (
    _RECIPES,
    KINDS,
    PAPER_TABLE_2,
    REPORTED,
    _baselines,
    experiments,
    label,
    modes,
)
from sgnutils.files import DATA, PathLike


def _panels(runs: Sequence[Run], data: PathLike) -> tuple[Picture, dict[str, Axes]]:
    """One panel of success rates for each mode, with a line at chance."""
    figure = Picture(figsize=(3.1 * len(modes(runs)), 3.2))
    panels = dict(zip(modes(runs), figure.subplots(1, len(modes(runs)), sharey=True), strict=True))
    for mode, axes in panels.items():
        if (rows := _baselines(runs, mode, data).get("random object")) is not None:
            axes.axhline(rows.success.mean(), label="random object", color="gray", ls=":", lw=1)
        axes.set(title=literal(mode), ylim=(0, 1.02))
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    return figure, panels


@mpl.rc_context(STYLE)
def plot_learning(runs: Sequence[Run], data: PathLike = DATA) -> Picture:
    """Validation success against training time, one line a seed."""
    figure, panels = _panels(runs, data)
    names = list(dict.fromkeys([*_RECIPES, *map(label, runs)]))
    for run in runs:
        style = names.index(label(run))
        panels[run.mode].plot(
            run.curve.cpu_seconds / 60,
            run.curve.validation_success,
            color=PALETTE[style % len(PALETTE)],
            linestyle=("-", "--", "-.")[style % 3],
            linewidth=1.2,
            label=literal(label(run)),
        )
    for axes in panels.values():
        axes.set(xlabel="training time (core-minutes)", xlim=(0, None))
    figure.axes[0].set_ylabel("validation success")
    legend_below(figure)
    return figure


@mpl.rc_context(STYLE)
def plot_success(runs: Sequence[Run], data: PathLike = DATA) -> Picture:
    """Test success of each seed, with its 95% interval over episodes."""
    figure, panels = _panels(runs, data)
    for mode, axes in panels.items():
        groups = experiments(runs, mode)
        for side, kind in enumerate(KINDS):
            look: dict[str, Any] = {
                "fmt": "os"[side],
                "color": PALETTE[2 + side],
                "markersize": 3.5,
                "label": kind,
            }
            shift = 0.4 * side - 0.2
            if mode in PAPER_TABLE_2:
                axes.errorbar(shift, PAPER_TABLE_2[mode][kind][2] / 100, **look)
            for place, seeds in enumerate(groups.values(), 1):
                for i, run in enumerate(seeds if (seeds[0].rows.kind == kind).any() else []):
                    row = summarize(run.rows).loc[kind]
                    x = place + shift + 0.33 * ((i + 0.5) / len(seeds) - 0.5)
                    half_widths = [
                        [max(row.success - row.low, 0)],
                        [max(row.high - row.success, 0)],
                    ]
                    axes.errorbar(x, row.success, half_widths, linewidth=1, **look)
        names = [REPORTED, *map(literal, groups)]
        axes.set_xticks(range(len(names)), names, rotation=30, ha="right")
        axes.set_xlim(-0.5, len(names) - 0.5)
    figure.axes[0].set_ylabel("test success")
    legend_below(figure)
    return figure
