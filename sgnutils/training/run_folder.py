"""A run's folder: its lock, its files, and resuming from them."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import filelock
import pandas as pd

from sgnutils.files import write_atomically, write_json
from sgnutils.training.checkpoints import load_checkpoint, save_checkpoint
from sgnutils.training.learner import Learner
from sgnutils.training.settings import Settings

FORMAT_VERSION = 1
_FREE_ON_RESUME = {"device", "threads"}

Row = dict[str, float]


def differences(settings: Settings, others: Settings) -> dict[str, Any]:
    """Those of the first settings that make it another run than the second."""
    return {
        name: value
        for name, value in settings.to_dict().items()
        if value != getattr(others, name) and name not in _FREE_ON_RESUME
    }


def finished(folder: Path) -> bool:
    if not (folder / "last.pt").exists():
        return False
    last = load_checkpoint(folder / "last.pt")
    return last["learner"]["steps"] >= last["settings"].total_steps


def save(learner: Learner, curve: list[Row], folder: Path) -> None:
    """last.pt goes last: after a crash before it, the stage is run again and rewrites the rest."""
    settings, policy = learner.settings, learner.agent.policy
    if curve[-1]["validation_success"] >= max(row["validation_success"] for row in curve):
        save_checkpoint(folder / "best.pt", settings, policy, curve=curve)
    write_json(folder / "run.json", {"version": FORMAT_VERSION, "settings": settings.to_dict()})
    table = pd.DataFrame(curve).to_csv(index=False, float_format="%.6g")
    write_atomically(folder / "curve.csv", table.encode())
    save_checkpoint(folder / "last.pt", settings, policy, curve=curve, learner=learner.state_dict())


def keep_an_agent(learner: Learner, folder: Path) -> None:
    """Before the first validation, the weights as they stand are the best that there are."""
    if not (folder / "best.pt").exists():
        save_checkpoint(folder / "best.pt", learner.settings, learner.agent.policy, curve=[])


def resume(learner: Learner, folder: Path) -> list[Row]:
    """Load the folder's last checkpoint, if it has one, and return its curve."""
    saved = next((path for path in (folder / "last.pt", folder / "best.pt") if path.exists()), None)
    if saved is None:
        return []
    checkpoint = load_checkpoint(saved)
    if old := differences(checkpoint["settings"], learner.settings):
        changed = [f"{name}={value!r}" for name, value in old.items()]
        raise ValueError(
            f"{folder} holds a run with other settings ({', '.join(changed)}): "
            "train into another folder, or delete this one"
        )
    if "learner" not in checkpoint:
        if "curve" in checkpoint and len(checkpoint["curve"]) <= 1:  # stopped in its first stage
            return []
        raise ValueError(f"{folder} holds an agent but no last.pt: train into another folder")
    try:
        learner.agent.policy.load_state_dict(checkpoint["policy"])
    except RuntimeError as error:  # such as after a change to the word-vector file
        raise ValueError(f"{saved}: its weights do not fit its settings") from error
    learner.load_state_dict(checkpoint["learner"])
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
    with lock:
        yield
