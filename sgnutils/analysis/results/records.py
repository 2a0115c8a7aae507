"""Reading finished runs: the shipped ones under data/, or a user's own run folders."""

import functools
import re
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from sgnutils.analysis.evaluation import _SUMMARIZED, load_results, read_table
from sgnutils.files import DATA, PathLike, _path
from sgnutils.rl import run_folder
from sgnutils.rl.checkpoints import read_checkpoint
from sgnutils.task.episode_files import FROZEN_SETS, load_test_sets
from sgnutils.training import _scoring, _splits
from sgnutils.training.agent import _recorded_settings, load_agent
from sgnutils.training.checkpoints import load_checkpoint
from sgnutils.training.presets import PRESETS, _nearest
from sgnutils.training.settings import Settings

_CACHED = r"[0-9a-f]{16}(-[0-9a-f]{12})?"  # the name of a folder that `ablate` made
_NO_MARGIN_ROWS = "test-no-margin.csv"
_EXTENDED = "hindsight-extended"
_CURVE = {"steps", "cpu_seconds", "validation_success"}


@dataclass(frozen=True, eq=False)
class Run:
    name: str  # shared by the seeds of one experiment
    folder: Path
    settings: Settings
    curve: pd.DataFrame
    rows: pd.DataFrame  # one for each test episode
    miniworld_rows: pd.DataFrame | None
    recorded: bool = False  # in a data folder, under the name of its preset

    @property
    def _rooms(self) -> str:
        return _splits.tested_on(self.settings)

    @property
    def mode(self) -> str:
        """Runs share a mode only if they are tested on the same episodes."""
        difficulty, reward = self.settings.difficulty, self.settings.reward
        other = self._rooms.replace(f"{difficulty}-", "").replace(f"{difficulty}@", "rooms@")
        other = "no margin" if other == "margin0" else other
        return f"{difficulty.title()}-{reward}" + f", {other}" * (other != difficulty)

    @property
    def core_minutes(self) -> float:
        return self.curve.cpu_seconds.iloc[-1] / 60


def recorded_runs(data: PathLike = DATA) -> list[Run]:
    """The runs of a data folder in the paper's Easy and Hard rooms, named after their presets."""
    root = _path(data) / "runs"
    runs = _load([root], names_from=root)
    return [replace(run, recorded=True) for run in runs if run.settings.difficulty != "medium"]


def _extended_runs(data: PathLike = DATA) -> list[Run]:
    """The seeds on the extended grammar. They have a table of their own."""
    root = _path(data) / "runs"
    return _load([root / _EXTENDED], root)


def _without_margin(run: Run) -> Run | None:
    """A recorded Hard agent as it fared in rooms with `margin=0`, which are the paper's."""
    if not (path := run.folder / _NO_MARGIN_ROWS).exists():
        return None
    settings = run.settings.replace(margin=0)
    return replace(run, settings=settings, rows=_test_rows(path, settings), miniworld_rows=None)


def best_on_validation(experiment: Path) -> Path:
    """The folder of the seed whose checkpoint is shipped. Test scores play no part."""
    folders = sorted(file.parent for file in experiment.glob("seed-*/curve.csv"))
    return max(folders, key=lambda folder: read_curve(folder).validation_success.max())


def shipped_run(name: str) -> Run:
    """The record of a shipped agent."""
    return replace(_run(best_on_validation(DATA / "runs" / name), name), recorded=True)


def load_runs(*folders: PathLike) -> list[Run]:
    """The runs in or below these folders, named by their paths.

    Folders seed-0, seed-1, ... side by side are the seeds of one experiment. The runs in a cache
    of `ablate` are grouped by their settings, and named by those.
    A run with no saved test rows plays the test sets now, which takes some seconds.
    """
    runs = _load([_path(folder) for folder in folders])
    return [replace(run, name=f"./{run.name}") if run.name in PRESETS else run for run in runs]


def _load(roots: list[Path], names_from: Path | None = None) -> list[Run]:
    folders: dict[Path, Path] = {}
    for root in roots:
        if not (files := sorted(root.rglob("run.json"))):
            raise FileNotFoundError(f"there is no run in or below {root}: it lacks a run.json")
        folders |= {file.resolve(): file.parent for file in files}
    cached = _names_in_caches([f for f in folders.values() if re.fullmatch(_CACHED, f.name)])
    runs: list[Run] = []
    for folder in folders.values():
        group = folder.parent if re.fullmatch(r"seed-\d+", folder.name) else folder
        name = (group.relative_to(names_from) if names_from else group).as_posix()
        run = _run(folder, cached.get(folder, name))
        _check_against_siblings(run, [other for other in runs if other.name == run.name], folder)
        runs.append(run)
    return runs


def _names_in_caches(folders: list[Path]) -> dict[Path, str]:
    """Each run's nearest preset, and those of its changes that not all of these runs share."""
    words = {}
    for folder in folders:
        settings = _recorded_settings(folder / "run.json").replace(seed=0)
        changes = run_folder.differences(settings, PRESETS[nearest := _nearest(settings)])
        other_code = [f"code={code}" for code in folder.name.split("-")[1:]]
        words[folder] = [nearest, *(f"{k}={v}" for k, v in changes.items()), *other_code]
    names = {}
    for folder, (preset, *changed) in words.items():
        own = [word for word in changed if not all(word in other for other in words.values())]
        names[folder] = " ".join([f"{folder.parent.as_posix()}: {preset}", *own])
    return names


def _run(folder: Path, name: str) -> Run:
    settings, curve = _recorded_settings(folder / "run.json"), read_curve(folder)
    if (last := folder / "last.pt").exists():
        if run_folder.differences(load_checkpoint(last)["settings"], settings):
            raise ValueError(f"{last} and {folder / 'run.json'} are from different runs")
    elif curve.steps.iloc[-1] < settings.total_steps:
        raise ValueError(f"{folder / 'curve.csv'} is cut short: it ends before the run does")
    fast, miniworld = folder / _scoring.TEST_ROWS, folder / "test-miniworld.csv"
    rows = _test_rows(fast, settings) if fast.exists() else _scoring.test_rows(load_agent(folder))
    miniworld_rows = _test_rows(miniworld, settings) if miniworld.exists() else None
    return Run(name, folder, settings, curve, rows, miniworld_rows)


def _test_rows(path: Path, settings: Settings) -> pd.DataFrame:
    """Saved rows, if they are this run's and all there."""
    rows, rooms = (
        load_results(path, (*_SUMMARIZED, "episode", "instruction")),
        _splits.tested_on(settings),
    )
    rows = rows.sort_values("episode", ignore_index=True)
    if "run" in rows:
        whole = (rows.pop("run") == _scoring.run_mark(settings, len(rows))).all()
    else:  # as the first release saved them
        whole = rows.instruction.tolist() == _instructions(rooms)
    if not whole:
        raise ValueError(f"{path} is cut short, or another run's: delete it to have it made again")
    return rows


@functools.cache
def _instructions(rooms: str) -> list[str]:
    frozen = f"{rooms}-test-plain" in FROZEN_SETS
    return [str(episode.instruction) for episode in load_test_sets(rooms)] if frozen else []


def read_curve(folder: PathLike) -> pd.DataFrame:
    """From last.pt where there is one, which a spreadsheet cannot have changed."""
    if (last := _path(folder) / "last.pt").exists() and (
        curve := read_checkpoint(last).get("curve")
    ):
        return pd.DataFrame(curve)
    rows = read_table(path := _path(folder) / "curve.csv", _CURVE)
    for name in rows.select_dtypes(exclude="number"):
        raise ValueError(f"{path}: the column {name!r} must hold only numbers")
    return rows


def _check_against_siblings(run: Run, siblings: list[Run], folder: Path) -> None:
    """An average over seeds means nothing if they differ in more than the seed."""
    for sibling in siblings:
        changed = set(run_folder.differences(run.settings, sibling.settings))
        if changed != {"seed"}:
            fault = f"differs in {min(changed - {'seed'})}" if changed else "repeats a seed"
            raise ValueError(f"{folder} is no further seed of {run.name}: it {fault}")


def recorded_baseline(name: str, difficulty: str, data: PathLike = DATA) -> pd.DataFrame:
    return load_results(_path(data) / "baselines" / f"{difficulty}-{name}.csv")
