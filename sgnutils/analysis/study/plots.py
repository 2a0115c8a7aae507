"""Pictures of the superlative study. Each takes the rows of `probe_results`."""

from typing import Any

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from sgnutils.analysis.display import _print
from sgnutils.analysis.display.style import Picture, legend_below, literal, name_rows
from sgnutils.analysis.results.tables import _plain_name
from sgnutils.analysis.study.probing import INTACT
from sgnutils.analysis.study.tables import both_twins, matched, matched_gaps, with_shortcuts
from sgnutils.task.grammar import SUPERLATIVES

_MARGIN_EDGES = [0, 0.4, 0.8, 1.6, np.inf]
_MARGIN_NAMES = ["up to 0.4 m", "0.4 to 0.8 m", "0.8 to 1.6 m", "over 1.6 m"]
_GAP = "plain minus superlative\nsuccess (points)"


def _named(results: pd.DataFrame) -> tuple[pd.DataFrame, dict]:
    """The rows with plain names for their runs, and the colour of each name."""
    rows = results.assign(run=results.run.map({n: _plain_name(n) for n in results.run.unique()}))
    looks = _print.looks(sorted(rows.run.unique()))
    return rows, {name: look["color"] for name, look in looks.items()}


def _within(rooms: str, name: str) -> str:
    """A run's name, in a panel whose title already says Easy or Hard."""
    return _print.wrapped(name.removesuffix(f", {rooms}").replace(f", {rooms}-", ", "))


def _draw_gaps(axes: Axes, gaps: pd.DataFrame, heights: Any, **look: Any) -> None:
    half_widths = [gaps.Gap - gaps.Low, gaps.High - gaps.Gap]
    axes.errorbar(gaps.Gap, heights, xerr=half_widths, ls="", ms=3.5, lw=1, **look)


@mpl.rc_context(_print.PRINT)
def plot_gaps(results: pd.DataFrame, width: float = _print.TEXT) -> Picture:
    """Each run's gap with its 95% interval, and its seeds."""
    results, colors = _named(results)
    gaps = matched_gaps(results)
    wins = matched(results).groupby(["run", "seed", "kind"]).success.mean().unstack()
    seeds = 100 * (wins.plain - wins.superlative)
    figure = _print.sheet(width, 0.9 + 0.25 * len(gaps))
    axes = figure.subplots()
    axes.axvline(0, color="gray", linewidth=1)
    axes.plot([], [], "ko-", ms=3.5, lw=1, label="mean, 95% interval")
    for place, run in enumerate(gaps.Run):
        _draw_gaps(axes, gaps.iloc[[place]], place, marker="o", color=colors[run])
        axes.plot(seeds[run], [place + 0.3] * len(seeds[run]), "k|", ms=4, label="one seed")
    name_rows(axes, [_print.wrapped(name) for name in gaps.Run])
    axes.set_xlabel(_GAP)
    legend_below(figure)
    return figure


@mpl.rc_context(_print.PRINT)
def plot_twins(results: pd.DataFrame, width: float = _print.TEXT) -> Picture:
    """How often both twins are solved. Bars are means, and ticks are seeds."""
    results, colors = _named(results)
    groups = with_shortcuts(results[results.inputs == INTACT]).groupby("difficulty")
    sizes = groups.agent.nunique()
    figure = _print.sheet(width, 0.6 + 0.17 * (sizes + 3).sum())
    grid = figure.subplots(len(sizes), 2, sharey="row", squeeze=False, height_ratios=sizes)
    for panels, (difficulty, own) in zip(grid, groups, strict=True):
        agents, rooms = dict(list(own.groupby("agent", sort=False))), str(difficulty).title()
        for axes, quality in zip(panels, ("height", "distance"), strict=True):
            for place, (name, played) in enumerate(agents.items()):
                seeds, is_rule = both_twins(played)[quality], name not in colors
                label = "a fixed rule" if is_rule else None
                axes.barh(place, seeds.mean(), color=colors.get(name, "silver"), label=label)
                if not is_rule:
                    axes.plot(seeds, [place] * len(seeds), "k|", clip_on=False, label="one seed")
            chance = both_twins(agents["ignore the superlative"])[quality].mean()
            axes.axvline(chance, **_print.CHANCE)
            axes.set(xlim=(0, 1), xticks=[0, 0.5, 1], title=f"{rooms}, {quality}")
            axes.xaxis.set_major_formatter(PercentFormatter(1, symbol=""))
        name_rows(panels[0], [_within(rooms, name) for name in agents])
    for axes in grid[-1]:
        axes.set_xlabel("both twins\nsolved (%)")
    legend_below(figure)
    return figure


def _splits(rows: pd.DataFrame) -> list[pd.Series]:
    """Ways to sort the pairs, each as a category for every row."""
    margin = pd.cut(rows.margin, _MARGIN_EDGES, labels=_MARGIN_NAMES)
    splits = [rows.word.astype(pd.CategoricalDtype(SUPERLATIVES))]
    for quality in ("height", "distance"):
        own = margin.where(rows.quality == quality).cat.remove_unused_categories()
        splits.append(own.cat.rename_categories(f"{quality} margin {{}}".format))
    splits.append(rows.candidates.map("{} candidates".format).astype("category"))
    seen = rows.in_first_view.map({True: "all in the first view", False: "some out of view"})
    return [*splits, seen.astype("category")]


@mpl.rc_context(_print.PRINT)
def plot_breakdown(results: pd.DataFrame, width: float = _print.TEXT) -> Picture:
    """The gap in the matched pairs, by what the superlative demands, with 95% intervals."""
    rows, colors = _named(matched(results))
    splits, rooms = _splits(rows), rows.groupby("difficulty").run.unique()
    names = [name for split in splits for name in split.cat.categories]
    gaps = pd.concat(
        matched_gaps(rows.assign(level=split.astype(object)), "level") for split in splits
    )
    grid = _print.panels(len(rooms), width, 0.7 + 0.16 * len(names), least=3, sharey=True)
    for axes, (difficulty, runs) in zip(grid, rooms.items(), strict=True):
        axes.axvline(0, color="gray", linewidth=1)
        for edge in np.cumsum([len(split.cat.categories) for split in splits[:-1]]):
            axes.axhline(edge - 0.5, color="gainsboro", linewidth=0.6)
        for place, run in enumerate(sorted(runs)):
            own, title = gaps[gaps.Run == run], str(difficulty).title()
            heights = own.Level.map(names.index) + 0.6 * ((place + 0.5) / len(runs) - 0.5)
            label = literal(_within(title, run))
            _draw_gaps(axes, own, heights, marker="oD^v"[place % 4], color=colors[run], label=label)
        axes.set(title=title, xlabel=_GAP)
    name_rows(grid[0], names)
    legend_below(figure := grid[0].figure)
    return figure
