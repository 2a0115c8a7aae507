"""Runs of outside tasks, which have returns and no success rate: as a table and a figure."""

from collections.abc import Sequence

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.ticker import EngFormatter

from sgnutils.display import style
from sgnutils.display.style import Picture
from sgnutils.display.tables import Captioned
from sgnutils.intervals import mean_return
from sgnutils.rl.run_folder import score_column
from sgnutils.training.records import Run

_CAPTION = (
    "The mean return over seeds: at the best validation, and on test episodes, with its 95% "
    "confidence interval. A run that needs code of your own has no test here."
)


def _experiments(runs: Sequence[Run]) -> dict[str, list[Run]]:
    return {run.name: [other for other in runs if other.name == run.name] for run in runs}


def returns_table(runs: Sequence[Run], width: float = style.TEXT) -> Captioned:
    rows = []
    for name, seeds in _experiments(runs).items():
        tested = not any(run.rows.empty for run in seeds)
        test = mean_return([run.rows.reward for run in seeds]) if tested else [np.nan] * 3
        best = np.mean([run.curve[score_column(run.curve)].max() for run in seeds])
        rows.append(
            {"Run": name, "Task": seeds[0].tested_on, "Seeds": str(len(seeds)), "Validation": best}
            | dict(zip(("Test", "Low", "High"), test, strict=True))
            | {"Million steps": seeds[0].curve.steps.iloc[-1] / 1e6}
            | {"Core-minutes": np.mean([run.core_minutes for run in seeds])}
        )
    numbers, narrow = pd.DataFrame(rows), style.is_narrow(width)
    tests = numbers[["Test", "Low", "High"]].dropna()
    printed = numbers.assign(
        Validation=numbers.Validation.map("{:.4g}".format),
        Test=pd.Series(["{:.4g} [{:.4g}, {:.4g}]".format(*t) for t in tests.values], tests.index),
    ).drop(columns=["Low", "High"])
    if narrow:
        printed = printed.drop(columns=["Task", "Million steps", "Core-minutes"])
    return Captioned(numbers, printed, _CAPTION, narrow)


@mpl.rc_context(style.PRINT)
def plot_returns(runs: Sequence[Run], width: float = style.TEXT) -> Picture:
    """A panel for each task. A curve is the mean of its seeds, in their range."""
    experiments, tasks = _experiments(runs), list(dict.fromkeys(run.tested_on for run in runs))
    panels = dict(zip(tasks, style.panels(len(tasks), width, 2.0, 2.2), strict=True))
    for name, look in style.looks(list(experiments)).items():
        seeds = experiments[name]
        lines = [(run.curve.steps, run.curve[score_column(run.curve)]) for run in seeds]
        style.draw_seeds(axes := panels[seeds[0].tested_on], lines, name, **look)
        measure = score_column(seeds[0].curve).replace("_", " ")
        axes.set(title=style.literal(seeds[0].tested_on), ylabel=style.literal(measure))
        axes.set_xlabel("environment steps")
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    style.legend_below(axes.figure)
    return axes.figure
