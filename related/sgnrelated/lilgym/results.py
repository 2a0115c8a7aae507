"""lilGym's tables and figure, from recorded runs. They need none of lilGym's own files."""

from collections.abc import Iterator
from typing import Any

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.ticker import EngFormatter, PercentFormatter

from sgnrelated import DATA
from sgnrelated.lilgym.data import KINDS
from sgnrelated.lilgym.settings import OURS, TASKS
from sgnrelated.lilgym.task import LilGym
from sgnrelated.results import Seed, cost, recorded, task_figures
from sgnutils import storage
from sgnutils.display import style
from sgnutils.display.figures import Request
from sgnutils.display.outputs import Output
from sgnutils.display.style import Picture, legend_below
from sgnutils.display.tables import each_seed
from sgnutils.files import PathLike, as_path
from sgnutils.intervals import interval
from sgnutils.training.evaluate import load_results

# Test accuracy in Table 2 of Wu, Brantley, Kojima and Artzi (2023), in the order of TASKS.
_PUBLISHED = {
    "published: C3+BERT": (68.72, 27.84, 68.17, 0.06),
    "published: C3+BERT, stop forcing": (76.54, 29.55, 74.41, 18.16),
    "published: the best of six agents": (81.48, 65.51, 77.85, 30.06),
}


def _percent(runs: list[Seed], query: str = "steps > 0") -> list[float]:
    return [100 * run.rows().query(query).success.mean() for run in runs]


def accuracy(data: PathLike = DATA) -> pd.DataFrame:
    """Test accuracy in percent, as the mean over seeds, beside the published figures."""
    table: dict[str, Any] = {k: dict(zip(TASKS, v, strict=True)) for k, v in _PUBLISHED.items()}
    for (task, variant), runs in recorded(LilGym(), data).items():
        table.setdefault(variant, {})[task] = np.mean(_percent(runs))
    for task in TASKS:
        if storage.exists(
            file := as_path(data) / "lilgym" / "stop-at-once" / f"{task.lower()}.csv"
        ):
            rows = load_results(file, ["success"])
            table.setdefault("stop at once", {})[task] = 100 * rows.success.mean()
    rows = [{"Agent": name, **scores} for name, scores in table.items()]
    starts = [
        "published" if name in _PUBLISHED else "" if name == "stop at once" else "generated"
        for name in table
    ]
    return pd.DataFrame(rows, columns=["Agent", *TASKS]).assign(
        **{"FlipIt training starts": starts}
    )


def details(data: PathLike = DATA) -> pd.DataFrame:
    """Each seed, the 95% interval of their mean, sentences that are not in train, and the cost."""
    rows = []
    for (task, variant), runs in recorded(LilGym(), data).items():
        scores = _percent(runs)
        low, high = interval([score / 100 for score in scores], len(runs[0].rows()))
        row = {"Task": task, "Agent": variant, "Test": np.mean(scores), "Low": 100 * low}
        row |= {"High": 100 * high, "Each seed": each_seed(scores)}
        row["New sentences"] = np.mean(_percent(runs, "new_sentence"))
        row["Dev"] = 100 * np.mean([run.curve.validation_success.max() for run in runs])
        rows.append(row | cost(runs))
    return pd.DataFrame(rows)


def by_kind(data: PathLike = DATA) -> pd.DataFrame:
    """Our agent's test accuracy for each kind of statement."""
    rows = []
    for (task, variant), runs in recorded(LilGym(), data).items():
        for kind in KINDS if variant == OURS else ():
            if count := len(runs[0].rows().query(of_kind := f"kind == {kind!r}")):
                scores = _percent(runs, of_kind)
                low, high = interval([score / 100 for score in scores], count)
                row = {"Task": task, "Kind": kind, "Examples": str(count), "Test": np.mean(scores)}
                row |= {"Low": 100 * low, "High": 100 * high}
                new = np.mean(_percent(runs, f"{of_kind} and new_sentence"))
                rows.append(row | {"New sentences": new})
    return pd.DataFrame(rows)


@mpl.rc_context(style.PRINT)
def plot_learning(data: PathLike = DATA, width: float = style.TEXT) -> Picture:
    """Dev accuracy against steps, as the mean in the range of the seeds."""
    runs = recorded(LilGym(), data)
    panels = dict(zip(TASKS, style.panels(len(TASKS), width, 1.9, 1.5, sharey=True), strict=True))
    looks = style.looks(list(dict.fromkeys(variant for _, variant in runs)))
    for (task, variant), seeds in runs.items():
        lines = [(run.curve.steps, run.curve.validation_success) for run in seeds]
        style.draw_seeds(panels[task], lines, variant, **looks[variant])
    for task, axes in panels.items():
        axes.set(title=task, xlabel="environment steps", xlim=(0, None), ylim=(0, 1))
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    panels[TASKS[0]].set_ylabel("dev accuracy")
    legend_below(figure := panels[TASKS[0]].figure)
    return figure


def figures(request: Request) -> Iterator[Output]:
    return task_figures(LilGym(), request, plot_learning, accuracy, details, by_kind)
