"""What the jobs share: training a run, and recording it with its cost."""

import functools
import json
from collections.abc import Callable, Iterable
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

import pandas as pd

from benchmarks.records import machine, peak_megabytes
from sgnutils import registry, storage
from sgnutils.files import DATA, DataUnavailable, write_atomically, write_json
from sgnutils.models.word_vectors import GLOVE
from sgnutils.rl import reuse
from sgnutils.rl.run_folder import read_curve
from sgnutils.studies.records import best_on_validation
from sgnutils.training.evaluate import save_results
from sgnutils.training.train import train

_CACHE = "runs/reproduce"
_TRAINED: dict[Path, Path] = {}  # for each record made since the start, the folder of its run


class Job(NamedTuple):
    """One result of `make reproduce`."""

    part: str  # what a user asks for, such as "language/bag-of-words", which "language" includes
    result: str  # a file within a data folder; written last, so that it marks the job as done
    work: Callable[[Path, Path], None]  # takes the data folder, and the result's full path
    minutes: float = 0  # of training, as in the shipped runs
    run: Any = None  # its settings; jobs with the same ones share their training
    device: str = "cpu"  # "auto" for a run that is too long for a CPU
    shipped: Path = DATA  # the data folder that ships its result


def training_job(
    part: str,
    folder: str,
    settings: Any,
    work: Callable[..., None],
    device: str = "cpu",
    shipped: Path = DATA,
) -> Job:
    """A run in FOLDER/seed-N. `work(agent, data, out)` adds its test results to that."""

    def record(data: Path, result: Path) -> None:
        agent = trained(settings, device=device)
        for name in ("curve.csv", "cost.json"):
            write_atomically(result.with_name(name), (agent.folder / name).read_bytes())
        work(agent, data, result.parent)
        write_atomically(result, (agent.folder / "run.json").read_bytes())

    result = f"{folder}/seed-{settings.seed}/run.json"
    return Job(part, result, record, _recorded_minutes(shipped / folder), settings, device, shipped)


def json_job(part: str, result: str, make: Callable[..., dict], minutes: float = 0) -> Job:
    """`make(data)` returns the record."""
    return Job(
        part,
        result,
        lambda data, path: write_json(path, make(data) | {"machine": machine()}),
        minutes,
    )


def rows_job(part: str, result: str, make: Callable[[], pd.DataFrame], shipped: Path = DATA) -> Job:
    return Job(part, result, lambda _, path: save_results(make(), path), shipped=shipped)


def trained(
    settings: Any, at_checkpoints: Callable[[Path, int], None] | None = None, device: str = "cpu"
) -> Any:
    """The agent of these settings, from the cache or trained now.

    `at_checkpoints` is handed the run's folder and its steps so far.
    """
    settings, memory = settings.replace(device=device), []
    if (vectors := getattr(settings, "word_vectors", "")) == GLOVE and not Path(vectors).exists():
        raise DataUnavailable(f"Put {GLOVE}, from nlp.stanford.edu/projects/glove, in this folder.")
    folder = reuse.cache_folder(registry.task(settings.task_name), settings, _CACHE)

    def note_cost(curve: pd.DataFrame) -> None:
        memory.append(peak_megabytes())
        cost = {"machine": machine(device), "peak_megabytes_at_checkpoints": memory}
        write_json(folder / "cost.json", cost)
        if at_checkpoints:
            at_checkpoints(folder, int(curve.steps.iloc[-1]))

    return train(settings, folder, on_checkpoint=note_cost)


def ship_if_best(agent: Any, out: Path, checkpoint: Path) -> None:
    """An earlier seed may become the best only now, if this one replaces a better record."""
    _TRAINED[out] = agent.folder
    if (best := best_on_validation(out.parent)) in _TRAINED:
        write_atomically(checkpoint, (_TRAINED[best] / "best.pt").read_bytes())


def shipped_minutes(folder: str, pattern: str, seconds: Callable[[Any], float]) -> float:
    """The mean cost of some JSON records of data/, or 0 if there are none."""
    files = storage.find(DATA / folder, pattern)
    return mean_minutes(seconds(json.loads(storage.read_bytes(file))) for file in files)


@functools.cache
def _recorded_minutes(folder: Path) -> float:
    curves = storage.find(folder, "curve.csv")
    return mean_minutes(read_curve(file.parent).cpu_seconds.iloc[-1] for file in curves)


def mean_minutes(seconds: Iterable[float]) -> float:
    return fmean([*seconds] or [0]) / 60
