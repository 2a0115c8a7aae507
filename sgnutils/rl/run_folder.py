"""A run's folder: its lock, its files, and resuming from them."""

import contextlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import filelock
import pandas as pd

from sgnutils import migrations
from sgnutils.checked import warn
from sgnutils.files import PathLike, as_path, write_atomically, write_json
from sgnutils.rl import reuse
from sgnutils.rl.checkpoints import load_weights, read_checkpoint, save_checkpoint
from sgnutils.rl.learner import Learner
from sgnutils.storage import read_json, read_table

FORMAT_VERSION = 1

Row = dict[str, float]


class FolderInUse(ValueError):
    pass


def score_column(row: Iterable[Any]) -> str:
    """The name of the column that picks best.pt."""
    return next(name for name in row if name.startswith("validation"))


class RunFolder:
    """Where a learner saves its run. Use it while the folder is `locked`."""

    def __init__(self, path: Path, learner: Learner) -> None:
        self.path, self._learner = path, learner
        self.fingerprint = reuse.fingerprint_of(learner.task, learner.settings)
        self._header = {"task": reuse.task_name(learner.task), "origin": self.fingerprint.digest}
        self._header |= learner.task.description()
        self.overruled = ""  # why the stored run would not have been reused, but for resume=True

    def save(self, curve: list[Row]) -> None:
        """last.pt goes last: after a crash before it, the repeated stage rewrites the rest."""
        (self.path / reuse.TEST_ROWS).unlink(missing_ok=True)  # they are of an earlier agent
        score = score_column(curve[-1])
        if curve[-1][score] >= max(row[score] for row in curve):
            self._save("best.pt", curve)
        self._write_readable(self._learner.settings.to_dict(), curve)
        self._save("last.pt", curve, learner=self._learner.state_dict())

    def keep_an_agent(self) -> None:
        """Before the first validation, the weights as they stand are the best that there are."""
        if not (self.path / "best.pt").exists():
            self._save("best.pt", [])

    def load(self, resume: bool) -> list[Row]:
        """Give the learner the folder's last checkpoint, if it has one, and return its curve."""
        last, best = self.path / "last.pt", self.path / "best.pt"
        saved = {path: self._read(path) for path in (last, best) if path.exists()}
        if not saved:
            for name in (name for name in reuse.TAKEN if (self.path / name).exists()):
                raise ValueError(
                    f"{self.path} holds a {name} but no checkpoint: train into another folder"
                )
            return []
        checkpoint = saved.get(last) or saved[best]
        objection = self.fingerprint.reason_not_to_reuse(checkpoint)
        if last not in saved:
            # It was stopped before its first validation, or this very run was while it saved that.
            if "curve" in checkpoint and len(checkpoint["curve"]) <= (resume or not objection):
                return []
            raise ValueError(
                f"{self.path} holds an agent but no last.pt: train into another folder"
            )
        if "learner" not in checkpoint or best not in saved:
            fault = f"{last} holds no optimiser" if best in saved else f"{best} is missing"
            raise ValueError(f"{fault}: put the run's own file back, or train into another folder")
        if objection and not resume:
            raise ValueError(
                f"the run in {self.path} {objection}. To train afresh, name a new folder. "
                "To go on with it as it is, pass resume=True (or --resume)."
            )
        if objection:
            self._header["origin"], self.overruled = reuse.UNKNOWN, objection
        load_weights(self._learner.model, checkpoint, last)
        self._learner.load_state_dict(checkpoint["learner"])
        self._write_readable(checkpoint["settings"], checkpoint["curve"])
        return checkpoint["curve"]

    def _read(self, path: Path) -> dict[str, Any]:
        checkpoint = read_checkpoint(path)
        if old := reuse.mismatches(checkpoint, path, self._learner.task, self._learner.settings):
            changed = ", ".join(f"{name}={value!r}" for name, value in old.items())
            raise ValueError(
                f"{path} is from a run with other settings ({changed}): "
                f"train into another folder, or delete {path.parent}"
            )
        return checkpoint

    def _save(self, name: str, curve: list[Row], **more: Any) -> None:
        settings, model = self._learner.settings, self._learner.model
        save_checkpoint(self.path / name, settings, model, curve=curve, **more, **self._header)

    def _write_readable(self, settings: dict[str, Any], curve: list[Row]) -> None:
        """These two repeat what last.pt holds, so they can always be written again."""
        record = {"version": FORMAT_VERSION, "settings": settings} | self._header
        table = pd.DataFrame(curve).to_csv(index=False, float_format="%.6g")
        try:
            write_json(self.path / "run.json", record)
            write_atomically(self.path / "curve.csv", table.encode())
        except PermissionError as error:  # Windows, while a spreadsheet holds the file open
            warn(f"{self.path} has a file that is out of date ({error}). Close it, and train again")


def finished(folder: Path) -> bool:
    if not (folder / "last.pt").exists():
        return False
    last = read_checkpoint(folder / "last.pt")
    return "learner" in last and last["learner"]["steps"] >= last["settings"]["total_steps"]


def read_record(path: Path) -> dict[str, Any]:
    """A run.json."""
    return migrations.upgraded(read_json(path, FORMAT_VERSION))


def read_curve(folder: PathLike) -> pd.DataFrame:
    """A run's learning curve: from last.pt if there is one, since no spreadsheet changes that."""
    last, path = as_path(folder) / "last.pt", as_path(folder) / "curve.csv"
    if last.exists() and (curve := read_checkpoint(last).get("curve")):
        return pd.DataFrame(curve)
    rows = read_table(path, {"steps", "cpu_seconds"})
    if not any(name.startswith("validation") for name in rows):
        raise ValueError(f"{path} lacks the column 'validation_success'")
    for name in rows.select_dtypes(exclude="number"):
        raise ValueError(f"{path}: the column {name!r} must hold only numbers")
    return rows


@contextlib.contextmanager
def locked(folder: Path) -> Iterator[None]:
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = filelock.FileLock(folder / ".lock").acquire(blocking=False)
    except filelock.Timeout:
        raise FolderInUse(
            f"another run is writing into {folder}: train into another folder"
        ) from None
    except (OSError, NotImplementedError) as error:
        raise OSError(
            f"{folder} cannot be locked, as on some network shares ({error}): "
            "train into a folder on a local disk"
        ) from None
    with lock:
        yield
