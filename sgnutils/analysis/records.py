"""Reading finished runs: the shipped ones under data/, or a user's own run folders."""

import re
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from sgnutils.analysis.evaluation import evaluate, load_results, read_table
from sgnutils.files import DATA, PathLike, read_json
from sgnutils.task.episode_files import load_test_sets
from sgnutils.training import run_folder
from sgnutils.training.settings import Settings


@dataclass(frozen=True, eq=False)
class Run:
    name: str  # shared by the seeds of one experiment
    folder: Path
    settings: Settings
    curve: pd.DataFrame
    rows: pd.DataFrame  # one for each test episode
    miniworld_rows: pd.DataFrame | None

    @property
    def mode(self) -> str:
        return f"{self.settings.difficulty.title()}-{self.settings.reward}"

    @property
    def core_minutes(self) -> float:
        return self.curve.cpu_seconds.iloc[-1] / 60


def recorded_runs(data: PathLike = DATA) -> list[Run]:
    """The runs of a data folder, each named after its preset."""
    root = Path(data) / "runs"
    return _load([root], names_from=root)


def best_on_validation(experiment: Path) -> Path:
    """The folder of the seed whose checkpoint is shipped. Test scores play no part."""
    curves = sorted(experiment.glob("seed-*/curve.csv"))
    return max(curves, key=lambda file: pd.read_csv(file).validation_success.max()).parent


def shipped_run(name: str) -> Run:
    """The record of a shipped agent."""
    return _run(best_on_validation(DATA / "runs" / name), name)


def load_runs(*folders: PathLike) -> list[Run]:
    """The runs in or below these folders, named by their paths.

    Folders seed-0, seed-1, ... side by side are the seeds of one experiment.
    A run with no saved test rows plays the test sets now, which takes some seconds.
    """
    return _load([Path(folder) for folder in folders])


def _load(roots: list[Path], names_from: Path | None = None) -> list[Run]:
    folders: dict[Path, Path] = {}
    for root in roots:
        if not (files := sorted(root.rglob("run.json"))):
            raise FileNotFoundError(f"there is no run in or below {root}: it lacks a run.json")
        folders |= {file.resolve(): file.parent for file in files}
    runs: list[Run] = []
    for folder in folders.values():
        group = folder.parent if re.fullmatch(r"seed-\d+", folder.name) else folder
        run = _run(folder, (group.relative_to(names_from) if names_from else group).as_posix())
        _check_against_siblings(run, [other for other in runs if other.name == run.name], folder)
        runs.append(run)
    return runs


def _run(folder: Path, name: str) -> Run:
    saved = read_json(folder / "run.json", run_folder.FORMAT_VERSION)["settings"]
    try:
        settings = Settings().replace(**saved)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{folder / 'run.json'}: {error}") from None
    curve = read_curve(folder)
    fast, miniworld = folder / "test-fast.csv", folder / "test-miniworld.csv"
    if fast.exists():
        rows = load_results(fast)
    else:
        rows = evaluate(folder, load_test_sets(settings.difficulty))
    miniworld_rows = load_results(miniworld) if miniworld.exists() else None
    return Run(name, folder, settings, curve, rows, miniworld_rows)


def read_curve(folder: PathLike) -> pd.DataFrame:
    return read_table(Path(folder, "curve.csv"), {"steps", "cpu_seconds", "validation_success"})


def _check_against_siblings(run: Run, siblings: list[Run], folder: Path) -> None:
    """An average over seeds means nothing if they differ in more than the seed."""
    for sibling in siblings:
        changed = set(run_folder.differences(run.settings, sibling.settings))
        if changed != {"seed"}:
            fault = f"differs in {min(changed - {'seed'})}" if changed else "repeats a seed"
            raise ValueError(f"{folder} is no further seed of {run.name}: it {fault}")


def recorded_baseline(name: str, difficulty: str, data: PathLike = DATA) -> pd.DataFrame:
    return load_results(Path(data) / "baselines" / f"{difficulty}-{name}.csv")
