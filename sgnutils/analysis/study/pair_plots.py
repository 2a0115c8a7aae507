"""Pictures of the matched pairs and of the ladder of supervision."""

import matplotlib as mpl
import numpy as np
import pandas as pd

from sgnutils.analysis.display import _print
from sgnutils.analysis.display.style import Picture, legend_below, name_rows
from sgnutils.analysis.study.plots import _draw_gaps
from sgnutils.task._factorial import FORMS
from sgnutils.training._ladder import RUNGS


@mpl.rc_context(_print.PRINT)
def plot_forest(gaps: pd.DataFrame, width: float = _print.TEXT) -> Picture:
    """The table of `pairs.gaps`, with a panel for each form and a row for each agent."""
    names = gaps.Agent + " (" + gaps.Seeds + ")"
    agents = list(names.unique())
    height = 0.5 + 0.2 * len(agents)
    panels = _print.panels(len(FORMS), width, height, least=1.3, sharex=True, sharey=True)
    for axes, form in zip(panels, FORMS, strict=True):
        axes.axvline(0, color="gray", linewidth=1)
        for shift, margin, look in (
            (-0.17, "ours", {"color": "black", "label": "our margins"}),
            (0.17, "none", {"color": "#CC6677", "mfc": "white", "label": "no margin"}),
        ):
            cells = (gaps.Form == form) & (gaps.Margin == margin)
            _draw_gaps(
                axes, gaps[cells], names[cells].map(agents.index) + shift, marker="o", **look
            )
        axes.set_title(form)
        if axes.get_subplotspec().is_last_row():
            axes.set_xlabel("gap (points)")
    name_rows(panels[0], agents)
    panels[0].set_ylabel("agent (seeds)")
    legend_below(figure := panels[0].figure)
    return figure


@mpl.rc_context(_print.PRINT)
def plot_ladder(in_training: pd.DataFrame, width: float = _print.TEXT) -> Picture:
    """Each rung's success while it trains. A point is a checkpoint of one seed."""
    wins = 100 * (in_training[["superlative", "plain"]] == "target")
    points = wins.groupby([in_training.agent, in_training.seed, in_training.steps]).mean()
    axes = (figure := _print.sheet(width, 3.2)).subplots()
    axes.plot([0, 100], [0, 100], color="gray", linewidth=1, label="no gap")
    for rung, color, marker in zip(RUNGS, _print.OTHER_COLORS, "so^", strict=False):
        own = points[points.index.get_level_values("agent") == rung]
        axes.plot(own.plain, own.superlative, marker, ms=2.5, color=color, alpha=0.7, label=rung)
    axes.axhline(100 * in_training.chance.mean(), **_print.CHANCE)
    axes.set(xlabel="plain success (%)", ylabel="superlative success (%)", xlim=(0, 101))
    axes.set(ylim=(0, 101), xticks=np.arange(0, 101, 25), yticks=np.arange(0, 101, 25))
    legend_below(figure)
    return figure
