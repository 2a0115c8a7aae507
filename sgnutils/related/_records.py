"""The recorded runs of a related task, and the parts of their tables and plots."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import matplotlib as mpl
import pandas as pd

from sgnutils.analysis import figures
from sgnutils.analysis.display import _print
from sgnutils.analysis.display.style import Picture, legend_below
from sgnutils.analysis.display.table_files import save_table
from sgnutils.analysis.evaluation import load_results
from sgnutils.analysis.results.records import read_curve
from sgnutils.files import PathLike, _path
from sgnutils.training.agent import load_agent


class Run(NamedTuple):
    folder: Path
    curve: pd.DataFrame

    def rows(self, split: str = "test") -> pd.DataFrame:
        return load_results(self.folder / f"{split}.csv", ("success", "steps", "reward"))


def recorded(task: Any, data: PathLike) -> dict[tuple[str, str], list[Run]]:
    """The seeds of each experiment that has any, by group and variant."""
    found = {
        (each.group, each.variant): [
            Run(file.parent, read_curve(file.parent))
            for file in sorted((_path(data) / task.name / "runs" / each.path).glob("*/run.json"))
        ]
        for each in task.experiments
    }
    if not any(found.values()):
        raise FileNotFoundError(f"{data} holds no runs of {task.name}")
    return {key: runs for key, runs in found.items() if runs}


def save(results: Any, out: Path, data: Path, width: float) -> None:
    """The tables and the figure of a task's `results` module."""
    for table in results._TABLES:
        if not (rows := table(data)).empty:
            save_table(rows, out, table.__name__)
    figures.save_figure(results.plot_learning(data, width), out, "learning")


def cost(runs: Sequence[Run]) -> dict[str, Any]:
    last = pd.DataFrame([run.curve.iloc[-1] for run in runs]).mean()
    steps, minutes = last.steps / 1e6, last.cpu_seconds / 60
    return {"Seeds": str(len(runs)), "Million steps": steps, "Core-minutes": minutes}


@mpl.rc_context(_print.PRINT)
def ablation(task: Any, names: list[str], folders: list[Path]) -> tuple[pd.DataFrame, Picture]:
    rows = []
    for name, folder in zip(names, folders, strict=True):
        agent, curve = load_agent(folder), read_curve(folder)
        test = task.evaluate(agent)[["success", "reward"]].mean()
        row = {"variant": name, "seed": agent.settings.seed}
        row |= {"validation": curve.validation_success.max(), **test, "steps": curve.steps.iloc[-1]}
        rows.append(row | {"core_minutes": curve.cpu_seconds.iloc[-1] / 60, "folder": str(folder)})
    table, figure = pd.DataFrame(rows), _print.sheet(_print.TEXT, 2.6)
    pair = figure.subplots(1, 2, sharey=True)
    for name, look in _print.looks(list(dict.fromkeys(names))).items():
        curves = [read_curve(folder) for folder in table.folder[table.variant == name]]
        _print.draw_learning(pair, curves, name, **look)
    _print.finish_learning(pair, None)
    pair[0].set_ylabel("validation success")
    legend_below(figure)
    return table, figure
