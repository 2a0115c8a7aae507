"""`sgn figures`: every study's tables and figures, rebuilt from records with no training."""

import importlib
import itertools
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from sgnutils import registry, storage
from sgnutils.display import style
from sgnutils.display.ablations import ablation_table, plot_ablation
from sgnutils.display.outputs import Output, figures_folder, save_outputs
from sgnutils.display.returns import plot_returns, returns_table
from sgnutils.files import DATA, PathLike, as_path
from sgnutils.training.records import Run, load_runs, tabulate


class Request(NamedTuple):
    """What a study's `figures` is asked for. It yields those that `data` has the records of."""

    data: Path = DATA
    width: float = style.TEXT
    runs: Sequence[Run] = ()  # the user's own
    network: PathLike | None = None  # the agent whose network figure3.png shows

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

    `width` is "column", "text" or inches. `network` is the run that figure3.png shows.
    """
    request = Request(as_path(data), style.inches(width), load_runs(*own_runs), network)
    if not request.has("."):
        raise FileNotFoundError(f"{data} holds no records: make reproduce writes such a folder")
    out, by_folder = as_path(out), defaultdict[Path, list[Iterator[Output]]](list)
    in_the_checkout = out.resolve() == figures_folder(DATA)
    for project in registry.projects():
        asked = request._replace(data=project.data) if request.data == DATA else request
        has_its_own = in_the_checkout and figures_folder(project.data).is_dir()
        by_folder[figures_folder(project.data) if has_its_own else out] += [
            importlib.import_module(study).figures(asked) for study in project.studies
        ]
    next(iter(by_folder.values())).append(_own_runs(request))
    for folder, studies in by_folder.items():
        save_outputs(itertools.chain.from_iterable(studies), folder)


def _own_runs(request: Request) -> Iterator[Output]:
    for task in dict.fromkeys(run.settings.task_name for run in request.runs):
        name, runs, width = f"own_runs_{task}", request.runs_of(task), request.width
        if registry.task(task).measure == "success":
            yield name, ablation_table(table := tabulate(runs), width)
            yield name, plot_ablation(table, width)
        else:
            yield name, returns_table(runs, width)
            yield name, plot_returns(runs, width)
