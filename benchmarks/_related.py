"""The runs of the related tasks, for `reproduce`."""

from collections.abc import Callable
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import sgnutils
from benchmarks.alfred_words import count
from benchmarks.records import list_checksums
from sgnutils import _wing
from sgnutils.analysis.evaluation import save_results
from sgnutils.analysis.results.records import read_curve
from sgnutils.files import write_atomically
from sgnutils.related.house import _annotations, _scoring, _tasks
from sgnutils.related.lilgym import _settings

# "lilgym/tower-scratch/items" is one experiment of "lilgym".
EXPERIMENTS = {
    f"{task.name}/{e.path}": (task, e) for task in _wing.tasks() for e in task.experiments
}
TASKS = tuple(task.name for task in _wing.tasks())
LILGYM_TASKS = tuple(name.lower() for name in _settings.TASKS)


def result_of(name: str, seed: int) -> Path:
    task, experiment = EXPERIMENTS[name]
    return Path(task.name, "runs", experiment.path, f"seed-{seed}", "run.json")


def record(name: str, seed: int, trained: Callable[[Any, Path, Path], Any], result: Path) -> None:
    task, experiment = EXPERIMENTS[name]
    folder, out, data = (
        Path("runs", "reproduce", name, f"seed-{seed}"),
        result.parent,
        result.parents[5],
    )
    agent = trained(experiment.settings.replace(seed=seed, device="cpu"), folder, out)
    for split in task.tested_on(agent.settings):
        save_results(sgnutils.evaluate(agent, split), out / f"{split}.csv")
    list_checksums(data)  # the curves may replace older ones
    curves = {
        file.parent: read_curve(file.parent) for file in sorted(out.parent.glob("*/curve.csv"))
    }
    best = max(curves, key=lambda run: curves[run].filter(like="validation").iloc[:, 0].max())
    if experiment.ships and best == out:
        shipped = data / task.name / "agents" / f"{experiment.ships}.pt"
        write_atomically(shipped, (folder / "best.pt").read_bytes())
    write_atomically(result, (folder / "run.json").read_bytes())


def house_script(name: str, split: str, result: Path) -> None:
    save_results(_scoring.play_script(name, split, _tasks.TASK_COUNTS[split]), result)


def alfred_words(result: Path) -> None:
    _annotations.annotations("train")  # which says what to fetch, if it is missing
    trials = _annotations.trials(_annotations.data_folder())
    save_results(
        count(content for name, content in trials if name.split("/")[-4] == "train"), result
    )


def stop_at_once(task: str, result: Path) -> None:
    stopper = SimpleNamespace(
        settings=sgnutils.preset(f"lilgym-{task}"), _act=lambda seen: 0 * seen["target"]
    )
    save_results(_wing.task("lilgym").play(stopper, "test"), result)
