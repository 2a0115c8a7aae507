"""Recording the runs of a related task, and reading them for its tables."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from sgnrelated.task import RelatedTask
from sgnutils.display.figures import Request
from sgnutils.display.outputs import Output
from sgnutils.display.style import Picture
from sgnutils.files import PathLike, as_path
from sgnutils.rl.run_folder import read_curve
from sgnutils.studies.records import seed_folders
from sgnutils.training.evaluate import load_results


class Seed(NamedTuple):
    folder: Path
    curve: pd.DataFrame

    def rows(self, split: str = "test") -> pd.DataFrame:
        return load_results(self.folder / f"{split}.csv", RelatedTask.row_columns)


def recorded(task: RelatedTask, data: PathLike) -> dict[tuple[str, str], list[Seed]]:
    """The seeds of each experiment that has any, by group and variant."""
    found = {
        (each.group, each.variant): [
            Seed(folder, read_curve(folder))
            for folder in seed_folders(as_path(data) / task.name / "runs" / each.path)
        ]
        for each in task.experiments
    }
    if not any(found.values()):
        raise FileNotFoundError(f"{data} holds no runs of {task.name}")
    return {key: runs for key, runs in found.items() if runs}


def cost(runs: Sequence[Seed]) -> dict[str, Any]:
    last = pd.DataFrame([run.curve.iloc[-1] for run in runs]).mean()
    steps, minutes = last.steps / 1e6, last.cpu_seconds / 60
    return {"Seeds": str(len(runs)), "Million steps": steps, "Core-minutes": minutes}


def task_figures(
    task: RelatedTask, request: Request, plot: Callable[..., Picture], *tables: Callable[..., Any]
) -> Iterator[Output]:
    """Each table is named after its function."""
    if request.has(f"{task.name}/runs"):
        yield f"{task.name}/learning", plot(request.data, request.width)
        for table in tables:
            if not (rows := table(request.data)).empty:
                yield f"{task.name}/{table.__name__}", rows
