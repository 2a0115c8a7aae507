"""Pictures of how agents fare with new words, and of where those words lie."""

import matplotlib as mpl
import pandas as pd
import seaborn as sns
from matplotlib.patches import Rectangle
from matplotlib.ticker import PercentFormatter

from sgnutils.analysis.display.style import PALETTE, STYLE, Picture, legend_below
from sgnutils.analysis.results.ablation_records import success_rates
from sgnutils.analysis.results.records import recorded_baseline
from sgnutils.task.grammar import SUPERLATIVES


@mpl.rc_context(STYLE)
def plot_paraphrases(counts: pd.DataFrame) -> Picture:
    """Bars are means, and dots are seeds."""
    wordings, variants = list(counts.wording.unique()), counts.groupby("variant", sort=False)
    figure, width = Picture(figsize=(8, 3.2)), 0.8 / len(variants)
    axes = figure.subplots()
    for place, (variant, own) in enumerate(variants):
        rates = success_rates(own, ["wording", "seed"]).unstack().loc[wordings]
        across = [i + width * (place + 0.5) - 0.4 for i in range(len(wordings))]
        axes.bar(across, rates.mean(axis=1), width, color=PALETTE[place], label=variant)
        axes.plot(across, rates.to_numpy(), "k.", markersize=3, clip_on=False)
    chance = recorded_baseline("random-object", "easy").success.mean()
    axes.axhline(chance, color="black", linestyle=":", linewidth=1)
    axes.set_xticks(range(len(wordings)), wordings)
    axes.set(ylabel="test success (dotted: a random object)", ylim=(0, 1.02))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    legend_below(figure)
    return figure


@mpl.rc_context(STYLE)
def plot_opposites(similarities: pd.DataFrame) -> Picture:
    """Cosines of the superlatives, old and new. A frame marks what a new word should mean."""
    spaces = similarities[similarities.slot == "superlative"].groupby("space", sort=False)
    figure = Picture(figsize=(8, 3.8))
    panels = figure.subplots(1, len(spaces), squeeze=False)[0]
    for axes, (space, own) in zip(panels, spaces, strict=True):
        meanings = dict(zip(own.word, own.means, strict=True))
        table = own.pivot(index="word", columns="other", values="cosine")
        table = table.reindex(index=list(meanings), columns=SUPERLATIVES)
        sns.heatmap(table, ax=axes, annot=True, fmt=".2f", cmap="Blues", cbar=False)
        for row, (word, means) in enumerate(meanings.items()):
            if word != means:
                corner = SUPERLATIVES.index(means), row
                axes.add_patch(Rectangle(corner, 1, 1, fill=False, edgecolor="k", clip_on=False))
        axes.set(title=space, xlabel="", ylabel="")
    return figure
