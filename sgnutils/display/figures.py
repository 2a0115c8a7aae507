"""`sgn figures`: every study's tables and figures, rebuilt from records with no training."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from sgnutils import registry, storage
from sgnutils.display import style
from sgnutils.display.ablations import ablation_table, plot_ablation
from sgnutils.display.replays import Replay
from sgnutils.display.style import Picture
from sgnutils.display.tables import Captioned, save_table
from sgnutils.files import DATA, PathLike, as_path, write_atomically
from sgnutils.training.records import Run, load_runs, tabulate

Output = tuple[str, Picture | pd.DataFrame | Captioned | Replay]  # with the name of its files


class Request(NamedTuple):
    """What a study's `figures` is asked for. It yields those that `data` has the records of."""

    data: Path = DATA
    width: float = style.TEXT
    runs: Sequence[Run] = ()  # the user's own
    network: PathLike | None = None  # the agent whose network Figure 3 shows

    def runs_of(self, task: str) -> list[Run]:
        return [run for run in self.runs if run.settings.task_name == task]

    def has(self, folder: str, pattern: str = "*.json") -> bool:
        return bool(storage.find(self.data / folder, pattern))


def make_figures(
    out: PathLike,
    data: PathLike = DATA,
    own_runs: Sequence[PathLike] = (),
    width: float | str = "text",
    network: PathLike | None = None,
) -> None:
    """Write into the folder `out`. `own_runs` are run folders to show beside those in `data`.

    `width` is "column", "text" or inches. `network` is the run that Figure 3 shows.
    """
    request = Request(as_path(data), style.inches(width), load_runs(*own_runs), network)
    if not request.has("."):
        raise FileNotFoundError(f"{data} holds no records: make reproduce writes such a folder")
    items = [item for study in registry.studies() for item in study.figures(request)]
    for name, item in [*items, *_own_runs(request)]:  # only now, so that an error writes nothing
        if isinstance(item, Picture):
            style.save_figure(item, as_path(out), name)
        elif isinstance(item, Replay):
            write_atomically(as_path(out) / f"{name}.gif", item.gif())
        else:
            save_table(item, as_path(out), name)


def _own_runs(request: Request) -> Iterator[Output]:
    for task in registry.TASKS:
        if runs := request.runs_of(task):
            yield f"own_runs_{task}", ablation_table(table := tabulate(runs))
            yield f"own_runs_{task}", plot_ablation(table, request.width)
