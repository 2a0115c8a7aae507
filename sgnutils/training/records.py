"""Reading finished runs of any task, and tabulating them."""

import contextlib
import functools
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from sgnutils import parts, registry, storage
from sgnutils.checked import warn
from sgnutils.files import PathLike, as_path, digest
from sgnutils.rl.reuse import TEST_ROWS, differences
from sgnutils.rl.run_folder import finished, read_curve, read_record
from sgnutils.task.episodes import FROZEN_SETS, load_test_sets
from sgnutils.training.agent import (
    Agent,
    recorded_settings,
    require_same_run,
)
from sgnutils.training.evaluate import load_results, save_results
from sgnutils.training.presets import PRESETS, preset

_CACHED = r"[0-9a-f]{16}(-[0-9a-f]{12})?"  # the name of a folder in a cache


@dataclass(frozen=True, eq=False)
class Run:
    name: str  # shared by the seeds of one experiment
    folder: Path
    settings: Any
    curve: pd.DataFrame
    rows: pd.DataFrame  # one for each test episode
    tested_on: str  # a name for those episodes
    recorded: bool = False  # in a data folder, under the name of its experiment

    @property
    def core_minutes(self) -> float:
        return self.curve.cpu_seconds.iloc[-1] / 60

    @property
    def miniworld_rows(self) -> pd.DataFrame | None:
        path = self.folder / "test-miniworld.csv"
        return saved_rows(path, self.settings) if storage.exists(path) else None


def load_runs(*folders: PathLike) -> list[Run]:
    """The runs in or below these folders, named by their paths.

    Folders seed-0, seed-1, ... side by side are the seeds of one experiment. The runs in a cache
    are grouped by their settings, and named by those.
    A run with no saved test rows plays its test episodes now, which takes some seconds.
    One that has not finished is left out, with a warning.
    """
    found: dict[Path, Path] = {}
    for root in map(as_path, folders):
        if not (files := storage.find(root, "run.json")):
            raise FileNotFoundError(f"there is no run in or below {root}: it lacks a run.json")
        found |= {file.resolve(): file.parent for file in files}
    for file, folder in list(found.items()):
        if (last := folder / "last.pt").exists() and not finished(folder):
            require_same_run(recorded_settings(last), last, recorded_settings(file), file)
            if len(found) == 1:
                raise ValueError(f"the run in {folder} has not finished: train it to its end")
            warn(f"The run in {folder} has not finished, and is left out.")
            del found[file]
    cached = _names_in_caches([f for f in found.values() if re.fullmatch(_CACHED, f.name)])
    runs: list[Run] = []
    for folder in found.values():
        group = folder.parent if re.fullmatch(r"seed-\d+", folder.name) else folder
        name = cached.get(folder, group.as_posix())
        try:
            run = load_run(folder, f"./{name}" if name in PRESETS else name)
        except parts.CodeMissing:  # its test rows are saved as it ends
            untested = f"The run in {folder} was stopped before its test, which needs your own code"
            if len(found) == 1:
                raise ValueError(f"{untested}: train it again with resume=True") from None
            warn(f"{untested}. It is left out until you train it again with resume=True.")
            continue
        _check_against_siblings(run, [other for other in runs if other.name == run.name])
        runs.append(run)
    return runs


def _nearest_preset(settings: Any) -> str:
    """The preset from which these settings most likely came."""
    presets = registry.task(settings.task_name).presets
    return min(presets, key=lambda name: len(differences(settings, presets[name])))


def _names_in_caches(folders: list[Path]) -> dict[Path, str]:
    """Each run's nearest preset, and those of its changes that not all of these runs share."""
    words, code = {}, {}
    for folder in folders:
        settings = recorded_settings(folder / "run.json").replace(seed=0)
        changes = differences(settings, preset(nearest := _nearest_preset(settings)))
        numbered = (f"{name}={value}" for name, value in changes.items())
        words[folder] = [nearest, *(re.sub(r"@[0-9a-f]{12}\b", "", word) for word in numbered)]
        code[folder] = digest([folder.name.partition("-")[2], parts.own_parts(settings)])[:6]
    names, codes = {}, defaultdict(set)
    for folder, (nearest, *changed) in words.items():
        own = [word for word in changed if not all(word in other for other in words.values())]
        names[folder] = " ".join([f"{folder.parent.as_posix()}: {nearest}", *own])
        codes[names[folder]].add(code[folder])
    return {
        f: f"{name} code={code[f]}" if len(codes[name]) > 1 else name for f, name in names.items()
    }


def _check_against_siblings(run: Run, siblings: list[Run]) -> None:
    """An average over seeds means nothing if they differ in more than the seed."""
    for sibling in siblings:
        changed = set(differences(run.settings, sibling.settings, by_name=parts.is_code))
        if _task_of(run) != _task_of(sibling):
            changed.add("its task")
        if changed != {"seed"}:
            fault = f"differs in {min(changed - {'seed'})}" if changed else "repeats a seed"
            raise ValueError(f"{run.folder} is no further seed of {run.name}: it {fault}")


def _task_of(run: Run) -> tuple[str, Any]:
    """Its name, and the arguments of a GymTask, which are no settings."""
    record = read_record(run.folder / "run.json")
    return record["task"], record.get("gym")


def load_run(folder: Path, name: str) -> Run:
    settings, curve = recorded_settings(record := folder / "run.json"), read_curve(folder)
    if (last := folder / "last.pt").exists():
        require_same_run(recorded_settings(last), last, settings, record)
    elif curve.steps.iloc[-1] < settings.total_steps:
        raise ValueError(f"{folder / 'curve.csv'} is cut short: it ends before the run does")
    task, path = registry.task(settings.task_name), folder / TEST_ROWS
    if storage.exists(path):
        rows, tested_on = saved_rows(path, settings), task.tested_on(settings)
    else:
        rows, tested_on = task.test_of_run(folder, settings)
    if "tested_on" in rows:
        tested_on = rows.pop("tested_on").iloc[0]
    return Run(name, folder, settings, curve, rows, tested_on)


def run_mark(settings: Any, rows: int) -> str:
    """A column of a run's own test rows, which shows if they are another run's, or too few."""
    return "run-" + digest([rows, sorted(differences(settings, type(settings)()).items())])


def keep_test_rows(agent: Agent) -> None:
    """Play the test episodes, and save their rows in the agent's folder, unless they are there."""
    if agent.folder and not (path := agent.folder / TEST_ROWS).exists():
        rows = agent.task.test_rows(agent)
        mark = run_mark(recorded_settings(agent.folder / "run.json"), len(rows))
        save_results(rows.assign(episode=range(len(rows)), run=mark), path)


def saved_rows(path: Path, settings: Any) -> pd.DataFrame:
    """Test rows, if they are this run's and all there."""
    task = registry.task(settings.task_name)
    rows = load_results(path, (*task.row_columns, "episode"))
    rows = rows.sort_values("episode", ignore_index=True)
    if "run" in rows:
        whole = (rows.pop("run") == run_mark(settings, len(rows))).all()
    else:  # the rows of a frozen set need no mark
        whole = list(rows.get("instruction", [""])) == _instructions(task.tested_on(settings))
    if not whole:
        raise ValueError(f"{path} is cut short, or another run's: delete it to have it made again")
    return rows


@functools.cache
def _instructions(rooms: str) -> list[str]:
    frozen = f"{rooms}-test-plain" in FROZEN_SETS
    return [str(episode.instruction) for episode in load_test_sets(rooms)] if frozen else []


def tabulate(runs: Sequence[Run]) -> pd.DataFrame:
    """An ablation's table: one row for each of these runs, which are all of one task."""
    task, rows = registry.task(runs[0].settings.task_name), []
    for run in runs:
        row = table_row(run.name, run.settings.seed, run.folder, task.scores(run.rows))
        row |= {"test_episodes": len(run.rows), "tested_on": run.tested_on}
        if "success" not in row:  # the room has a score for each kind of sentence
            row |= run.rows.kind.value_counts().add_suffix("_episodes").to_dict()
        with contextlib.suppress(parts.CodeMissing):
            row["chance"] = task.chance(run.settings)
        rows.append(row)
    return pd.DataFrame(rows)


def table_row(variant: str, seed: int, folder: Path, scores: dict[str, float]) -> dict[str, Any]:
    curve = read_curve(folder)
    return {
        "variant": variant,
        "seed": seed,
        "validation": curve.validation_success.max(),
        **scores,
        "steps": curve.steps.iloc[-1],
        "core_minutes": curve.cpu_seconds.iloc[-1] / 60,
        "folder": str(folder),
    }
