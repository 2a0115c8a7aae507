"""Pictures of the superlative study. Each takes the rows of `probe_results`."""

from typing import Any

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from sgnutils.analysis.display.style import (
    PALETTE,
    STYLE,
    Picture,
    legend_below,
    literal,
    name_rows,
)
from sgnutils.analysis.results.tables import KINDS, interval
from sgnutils.analysis.study.tables import both_twins, matched, matched_gaps, with_shortcuts
from sgnutils.task.grammar import SUPERLATIVES

_MARGIN_EDGES = [0, 0.4, 0.8, 1.6, np.inf]
_MARGIN_NAMES = ["≤0.4", "≤0.8", "≤1.6", "more"]


@mpl.rc_context(STYLE)
def plot_gaps(results: pd.DataFrame) -> Picture:
    """Each run's gap with its 95% interval, and its seeds."""
    gaps = matched_gaps(results)
    wins = matched(results).groupby(["run", "seed", "kind"]).success.mean().unstack()
    seeds = 100 * (wins.plain - wins.superlative)
    figure = Picture(figsize=(6, 1.3 + 0.35 * len(gaps)))
    axes = figure.subplots()
    axes.axvline(0, color="gray", linewidth=1)
    half_widths = [gaps.Gap - gaps.Low, gaps.High - gaps.Gap]
    axes.errorbar(gaps.Gap, gaps.index, xerr=half_widths, fmt="o", label="mean and 95% interval")
    for place, run in enumerate(gaps.Run):
        axes.plot(seeds[run], [place + 0.25] * len(seeds[run]), "k|", label="one seed")
    name_rows(axes, gaps.Run.tolist())
    axes.set_xlabel("plain minus superlative success, in the same rooms (points)")
    legend_below(figure)
    return figure


@mpl.rc_context(STYLE)
def plot_twins(results: pd.DataFrame) -> Picture:
    """How often both twins are solved. Bars are means, and ticks are seeds."""
    rows = with_shortcuts(results)
    groups = rows.groupby("difficulty")
    sizes = groups.agent.nunique()
    figure = Picture(figsize=(7.5, 0.8 + 0.22 * (sizes + 2).sum()))
    grid = figure.subplots(len(sizes), 2, sharey="row", squeeze=False, height_ratios=sizes)
    for panels, (difficulty, own) in zip(grid, groups, strict=True):
        agents = list(own.groupby("agent", sort=False))
        for place, (_, played) in enumerate(agents):
            both, source = both_twins(played), played.source.iloc[0]
            color = PALETTE[{"agent": 0, "agent without an input": 9, "rule": 7}[source]]
            for axes, quality in zip(panels, ("height", "distance"), strict=True):
                axes.barh(place, both[quality].mean(), color=color, label=source)
                if source != "rule":
                    axes.plot(both[quality], [place] * len(both), "k|", clip_on=False)
                axes.set(xlim=(0, 1), title=f"{str(difficulty).title()}, {quality} twins")
                axes.xaxis.set_major_formatter(PercentFormatter(1))
        name_rows(panels[0], [str(name) for name, _ in agents])
    for axes in grid[-1]:
        axes.set_xlabel("pairs with both twins solved")
    legend_below(figure)
    return figure


@mpl.rc_context(STYLE)
def plot_breakdown(results: pd.DataFrame) -> Picture:
    """Success in the matched pairs, by what the superlative demands, with 95% intervals."""
    rows = matched(results)
    margin = pd.cut(rows.margin, _MARGIN_EDGES, labels=_MARGIN_NAMES)
    seen = rows.in_first_view.map({True: "yes", False: "no"})
    splits = {
        "word": rows.word.astype(pd.CategoricalDtype(SUPERLATIVES)),
        "margin in height (m)": margin.where(
            rows.quality == "height"
        ).cat.remove_unused_categories(),
        "margin in distance (m)": margin.where(rows.quality == "distance"),
        "candidates": rows.candidates.astype("category"),
        "all in first view": seen.astype("category"),
    }
    runs = rows.groupby("run")
    figure = Picture(figsize=(9.5, 0.9 + 1.5 * len(runs)))
    widths = [len(split.cat.categories) + 0.5 for split in splits.values()]
    widths[0] *= 1.6  # room for the words
    layout: dict[str, Any] = {"sharex": "col", "sharey": "row", "width_ratios": widths}
    grid = figure.subplots(len(runs), len(splits), squeeze=False, **layout)
    for panels, (name, own) in zip(grid, runs, strict=True):
        for axes, split in zip(panels, splits.values(), strict=True):
            _draw_split(axes, own, split)
        panels[0].set_ylabel(literal(str(name)))
        panels[0].locator_params("y", nbins=4, steps=[1, 2, 5, 10])
        panels[0].yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    for axes, title in zip(grid[-1], splits, strict=True):
        axes.set_xlabel(title)
    legend_below(figure)
    return figure


def _draw_split(axes: Axes, rows: pd.DataFrame, split: pd.Series) -> None:
    names = list(split.cat.categories)
    for (level, kind), own in rows.groupby([split, "kind"], observed=True):
        seeds, side = own.groupby("seed").success, KINDS.index(kind)
        mean, (low, high) = own.success.mean(), interval(seeds.mean().tolist(), seeds.size().min())
        half_widths = [[max(mean - low, 0)], [max(high - mean, 0)]]
        look: dict[str, Any] = {"color": PALETTE[2 + side], "markersize": 3.5, "linewidth": 1}
        place = names.index(level) + 0.24 * side - 0.12
        axes.errorbar(place, mean, half_widths, fmt="os"[side], label=kind, **look)
    axes.set_xticks(range(len(names)), map(str, names))
    axes.set_xlim(-0.5, len(names) - 0.5)
