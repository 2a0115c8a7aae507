"""Pictures of the toy data sets and of the results on them."""

from collections.abc import Sequence

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.ticker import PercentFormatter

from sgnutils.analysis.display import _print
from sgnutils.analysis.display.style import Picture, legend_below
from sgnutils.analysis.results.toy_records import VARIANTS, WIDEST_MARGIN, ToyRecord, variant
from sgnutils.task.toys import ITEMS, TOYS


@mpl.rc_context(_print.PRINT)
def plot_toys(each: int = 2, width: float = _print.TEXT) -> Picture:
    """The paper's Figure 1: examples of both sets, with the right answer marked."""
    grid = _print.panels(2 * each, width, 2.1, least=1.5)
    for panels, (name, toy) in zip((grid[:each], grid[each:]), TOYS.items(), strict=True):
        data = toy.generate(each, np.random.default_rng(0))
        for axes, image, size in zip(panels, data.images(np.arange(each)), data.size, strict=True):
            axes.imshow(image, cmap="gray", extent=(-0.5, ITEMS - 0.5, 0, ITEMS))
            answer = "tallest" if name == "lines" else "largest"
            labels = [f"{i}\n{answer}" if i == size.argmax() else f"{i}" for i in range(ITEMS)]
            axes.set_xticks(range(ITEMS), labels)
            axes.set(title=f"{name.title()}, {len(image)} × {len(image)}", yticks=[])
            axes.set_xlabel("place")
    return grid[0].figure


@mpl.rc_context(_print.PRINT)
def plot_margins(records: Sequence[ToyRecord], width: float = _print.TEXT) -> Picture:
    """Test accuracy against the winner's margin: the mean of the seeds, and their range."""
    grid = _print.panels(len(TOYS), width, 1.7, least=3, sharey=True)
    for axes, dataset in zip(grid, TOYS, strict=True):
        for name, look in _print.looks(list(VARIANTS)).items():
            own = [r for r in records if (r["settings"]["dataset"], variant(r)) == (dataset, name)]
            counts = [pd.DataFrame(record["by_margin"]) for record in own]
            if lines := [(count.margin, count.correct / count.images) for count in counts]:
                _print.draw_seeds(axes, lines, name, **look)
        axes.set(
            title=f"{dataset.title()} (chance is 25%)",
            xlabel="margin over the runner-up (whole pixels)",
        )
        axes.set_ylabel("test accuracy")
        axes.set_xticks(
            range(1, WIDEST_MARGIN + 1), [*range(1, WIDEST_MARGIN), f"{WIDEST_MARGIN}+"]
        )
        axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        axes.locator_params("y", nbins=5, steps=[1, 2, 5, 10])
    legend_below(figure := grid[0].figure)
    return figure
