"""Pictures of the toy data sets and of the results on them."""

from collections.abc import Sequence

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.ticker import PercentFormatter

from sgnutils.analysis.display.style import PALETTE, STYLE, Picture
from sgnutils.analysis.results.toy_records import VARIANTS, WIDEST_MARGIN, ToyRecord, variant
from sgnutils.task.toys import ITEMS, TOYS


@mpl.rc_context(STYLE)
def plot_toys(each: int = 2) -> Picture:
    """The paper's Figure 1: examples of both sets, with the right answer marked."""
    figure = Picture(figsize=(4.2 * each, 2.8))
    for panels, (name, toy) in zip(
        figure.subplots(1, 2 * each).reshape(2, each), TOYS.items(), strict=True
    ):
        data = toy.generate(each, np.random.default_rng(0))
        for axes, image, size in zip(panels, data.images(np.arange(each)), data.size, strict=True):
            axes.imshow(image, cmap="gray", extent=(-0.5, ITEMS - 0.5, 0, ITEMS))
            answer = "tallest" if name == "lines" else "largest"
            labels = [f"{i}\n{answer}" if i == size.argmax() else f"{i}" for i in range(ITEMS)]
            axes.set_xticks(range(ITEMS), labels)
            axes.set(title=f"{name.title()}, {len(image)} × {len(image)}", yticks=[])
    return figure


@mpl.rc_context(STYLE)
def plot_margins(records: Sequence[ToyRecord]) -> Picture:
    """Test accuracy against the winner's lead, one line a run."""
    figure = Picture(figsize=(8, 2.9))
    for axes, dataset in zip(figure.subplots(1, 2, sharey=True), TOYS, strict=True):
        lines = {}
        for record in records:
            if record["settings"]["dataset"] == dataset:
                counts, style = (
                    pd.DataFrame(record["by_margin"]),
                    [*VARIANTS].index(variant(record)),
                )
                (lines[variant(record)],) = axes.plot(
                    counts.margin,
                    counts.correct / counts.images,
                    color=PALETTE[style],
                    marker="os^"[style],
                    markersize=3.5,
                    linewidth=1,
                )
        axes.legend(lines.values(), lines, loc="lower right")
        axes.set(title=dataset.title(), xlabel="lead over the runner-up (pixels, rounded down)")
        axes.set_xticks(
            range(1, WIDEST_MARGIN + 1), [*range(1, WIDEST_MARGIN), f"{WIDEST_MARGIN}+"]
        )
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    figure.axes[0].set_ylabel("test accuracy")
    return figure
