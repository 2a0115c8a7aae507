"""Pictures of how agents fare with new words, and of where those words lie."""

import matplotlib as mpl
import pandas as pd
import seaborn as sns
from matplotlib.patches import Rectangle

from sgnutils.analysis.display import _print
from sgnutils.analysis.display.style import Picture, legend_below, name_rows
from sgnutils.analysis.language.tables import paraphrases
from sgnutils.analysis.results.records import recorded_baseline
from sgnutils.task.grammar import SUPERLATIVES


@mpl.rc_context(_print.PRINT)
def plot_paraphrases(counts: pd.DataFrame, width: float = _print.TEXT) -> Picture:
    """The mean success of each encoder under each wording, with its 95% interval."""
    scores, wordings = paraphrases(counts), list(counts.wording.unique())
    figure = _print.sheet(width, 1 + 0.36 * len(wordings))
    axes, looks = figure.subplots(), _print.looks(scores.Encoder.unique().tolist())
    for place, (name, own) in enumerate(scores.groupby("Encoder", sort=False)):
        heights = own.Wording.map(wordings.index) + 0.7 * ((place + 0.5) / len(looks) - 0.5)
        half_widths = [own.Success - own.Low, own.High - own.Success]
        look = {"fmt": "oD^v"[place % 4], "color": looks[name]["color"], "label": name}
        axes.errorbar(own.Success, heights, xerr=half_widths, ms=3.5, lw=1, **look)
    axes.axvline(100 * recorded_baseline("random-object", "easy").success.mean(), **_print.CHANCE)
    axes.set(xlabel="test success (%)", ylabel="wording", xlim=(0, 103))
    name_rows(axes, wordings)
    legend_below(figure)
    return figure


@mpl.rc_context(_print.PRINT)
def plot_opposites(similarities: pd.DataFrame, width: float = _print.TEXT) -> Picture:
    """Cosines of the superlatives, old and new. A frame marks what a new word should mean."""
    spaces = similarities[similarities.slot == "superlative"].groupby("space", sort=False)
    panels = _print.panels(len(spaces), width, 2.8, least=3)
    look = {"cmap": "Blues", "annot_kws": {"size": 7}, "cbar_kws": {"label": "cosine similarity"}}
    for axes, (space, own) in zip(panels, spaces, strict=True):
        meanings = dict(zip(own.word, own.means, strict=True))
        table = own.pivot(index="word", columns="other", values="cosine")
        table = table.reindex(index=list(meanings), columns=SUPERLATIVES)
        sns.heatmap(
            table, ax=axes, annot=True, fmt=".2f", xticklabels=True, yticklabels=True, **look
        )
        for row, (word, means) in enumerate(meanings.items()):
            if word != means:
                corner = SUPERLATIVES.index(means), row
                axes.add_patch(Rectangle(corner, 1, 1, fill=False, edgecolor="k", clip_on=False))
        axes.set(title=space, xlabel="superlative of the grammar", ylabel="word")
        axes.tick_params(rotation=0)
    return panels[0].figure
