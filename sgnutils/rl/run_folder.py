"""A run's folder: its lock, its files, and resuming from them."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import filelock
import pandas as pd

from sgnutils._provenance import code_digest, say_other_code, warn
from sgnutils.checked import Checked
from sgnutils.files import write_atomically, write_json
from sgnutils.rl.checkpoints import _load_weights, read_checkpoint, save_checkpoint
from sgnutils.rl.learner import Learner

FORMAT_VERSION = 1
_FREE_ON_RESUME = {"device", "threads"}

Row = dict[str, float]


def differences(settings: Checked, others: Checked) -> dict[str, Any]:
    """Those of the first settings that make it another run than the second."""
    return {
        name: value
        for name, value in settings.to_dict().items()
        if value != getattr(others, name) and name not in _FREE_ON_RESUME
    }


def finished(folder: Path) -> bool:
    if not (folder / "last.pt").exists():
        return False
    last = read_checkpoint(folder / "last.pt")
    return "learner" in last and last["learner"]["steps"] >= last["settings"]["total_steps"]


def _score(row: Row) -> str:
    """The name of the column that picks best.pt."""
    return next(name for name in row if name.startswith("validation"))


def _header(learner: Learner) -> dict[str, Any]:
    name = getattr(learner.task, "name", type(learner.task).__name__)
    return {"task": name, "code": learner.code}


def save(learner: Learner, curve: list[Row], folder: Path) -> None:
    """last.pt goes last: after a crash before it, the stage is run again and rewrites the rest."""
    saved, header = (learner.settings, learner.model), _header(learner)
    score = _score(curve[-1])
    if curve[-1][score] >= max(row[score] for row in curve):
        save_checkpoint(folder / "best.pt", *saved, curve=curve, **header)
    _write_readable(learner, curve, folder)
    save_checkpoint(folder / "last.pt", *saved, curve=curve, learner=learner.state_dict(), **header)


def _write_readable(learner: Learner, curve: list[Row], folder: Path) -> None:
    """These two repeat what last.pt holds, so they can always be written again."""
    record = {"version": FORMAT_VERSION, "settings": learner.settings.to_dict()}
    table = pd.DataFrame(curve).to_csv(index=False, float_format="%.6g")
    try:
        write_json(folder / "run.json", record | _header(learner))
        write_atomically(folder / "curve.csv", table.encode())
    except PermissionError as error:  # Windows, while a spreadsheet holds the file open
        warn(f"{folder} has a file that is not up to date ({error}). Close it, and train again")


def keep_an_agent(learner: Learner, folder: Path) -> None:
    """Before the first validation, the weights as they stand are the best that there are."""
    if not (folder / "best.pt").exists():
        saved = learner.settings, learner.model
        save_checkpoint(folder / "best.pt", *saved, curve=[], **_header(learner))


def _read_own(learner: Learner, path: Path) -> dict[str, Any]:
    """A checkpoint, if it belongs to this learner's run."""
    checkpoint, settings = read_checkpoint(path), learner.settings
    if checkpoint["task"] != _header(learner)["task"]:
        old = {"task": checkpoint["task"]}
    else:
        old = differences(type(settings)._restored(checkpoint["settings"], path), settings)
    if old:
        changed = ", ".join(f"{name}={value!r}" for name, value in old.items())
        raise ValueError(
            f"{path} is from a run with other settings ({changed}): "
            f"train into another folder, or delete {path.parent}"
        )
    return checkpoint


def resume(learner: Learner, folder: Path) -> list[Row]:
    """Load the folder's last checkpoint, if it has one, and return its curve."""
    last, best = folder / "last.pt", folder / "best.pt"
    learner.code = code_digest(learner.settings)
    saved = {path: _read_own(learner, path) for path in (last, best) if path.exists()}
    if last not in saved:
        if saved and len(saved[best].get("curve", "??")) > 1:  # not stopped in its first stage
            raise ValueError(f"{folder} holds an agent but no last.pt: train into another folder")
        return []
    checkpoint = saved[last]
    if "learner" not in checkpoint or best not in saved:
        fault = f"{last} holds no optimiser" if best in saved else f"{best} is missing"
        raise ValueError(f"{fault}: put the run's own file back, or train into another folder")
    _load_weights(learner.model, checkpoint, last)
    learner.load_state_dict(checkpoint["learner"])
    if (old_code := checkpoint.get("code", "unknown")) != learner.code:
        say_other_code(folder)
        learner.code = old_code if learner.steps >= learner.settings.total_steps else "mixed"
    _write_readable(learner, checkpoint["curve"], folder)
    return checkpoint["curve"]


@contextlib.contextmanager
def locked(folder: Path) -> Iterator[None]:
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = filelock.FileLock(folder / ".lock").acquire(blocking=False)
    except filelock.Timeout:
        raise ValueError(
            f"another run is writing into {folder}: train into another folder"
        ) from None
    except (OSError, NotImplementedError) as error:
        raise OSError(
            f"{folder} cannot be locked, as on some network shares ({error}): "
            "train into a folder on a local disk"
        ) from None
    with lock:
        yield
