"""A training run and its folder: progress, validation, checkpoints and resuming."""

import contextlib
import json
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import filelock
import pandas as pd
import torch
from tqdm import tqdm

from sgnutils.files import PathLike, write_atomically
from sgnutils.task.episode import Episode
from sgnutils.task.episode_files import load_episodes
from sgnutils.task.world import OUTCOMES
from sgnutils.training.agent import Agent, load_agent
from sgnutils.training.checkpoints import load_checkpoint, save_checkpoint
from sgnutils.training.learner import Learner
from sgnutils.training.play import play
from sgnutils.training.settings import Settings

FOLDER_VERSION = 1
_FREE_ON_RESUME = {"device", "threads"}

Row = dict[str, float]


def train(
    settings: Settings,
    out: PathLike,
    *,
    progress: bool = True,
    on_checkpoint: Callable[[pd.DataFrame], object] | None = None,
) -> Agent:
    """Train into the folder `out`, and return the agent that did best on the validation set.

    Calling it again resumes an interrupted run, and returns a finished one at once.
    `on_checkpoint` is handed the learning curve so far, each time that it grows.
    """
    if not isinstance(settings, Settings):
        raise TypeError(f"train() takes settings, such as preset('quick'), not {settings!r}")
    folder = Path(out)
    with _torch_borrowed(settings.threads):
        learner = Learner(settings)
        validation = load_episodes(f"{settings.difficulty}-validation")[
            : settings.validation_episodes
        ]
        with _locked(folder):
            curve = _resume(learner, folder)
            with tqdm(
                total=settings.total_steps,
                initial=min(learner.steps, settings.total_steps),
                unit=" steps",
                unit_scale=True,
                disable=not progress,
            ) as bar:
                while learner.steps < settings.total_steps:
                    try:
                        curve.append(_stage(learner, validation, curve, bar))
                    except FloatingPointError as error:
                        raise FloatingPointError(
                            f"training stopped at step {learner.steps}: {error}. The checkpoints in "
                            f"{folder} are untouched; try a lower learning_rate."
                        ) from None
                    _save(learner, curve, folder)
                    bar.set_postfix_str(f"validation {curve[-1]['validation_success']:.1%}")
                    if on_checkpoint:
                        on_checkpoint(pd.DataFrame(curve))
    return load_agent(folder, device=settings.device)


def _stage(learner: Learner, validation: list[Episode], curve: list[Row], bar: tqdm) -> Row:
    """Train up to the next checkpoint, validate, and return the new row of the curve."""
    wall, cpu = time.perf_counter(), time.process_time()
    logs = []
    for log in learner.stage():
        logs.append(log)
        bar.update(min(learner.steps, bar.total) - bar.n)
    played = pd.DataFrame(
        {"kind": episode.instruction.kind, "success": attempt.outcome == "success"}
        for episode, attempt in zip(validation, play(learner.agent, validation), strict=True)
    )
    before = curve[-1] if curve else {"seconds": 0.0, "cpu_seconds": 0.0}
    episodes = learner.outcomes.total()
    measured = {
        "seconds": before["seconds"] + time.perf_counter() - wall,
        "cpu_seconds": before["cpu_seconds"] + time.process_time() - cpu,
        "validation_success": played.success.mean(),
        **{
            f"validation_{kind}": played.success[played.kind == kind].mean()
            for kind in ("superlative", "plain")
        },
        **{
            f"train_{name}": learner.outcomes[name] / (episodes or float("nan"))
            for name in OUTCOMES[1:]
        },
        **pd.DataFrame(logs).mean().to_dict(),
    }
    return {"steps": learner.steps, "episodes": episodes} | {
        name: float(value) for name, value in measured.items()
    }


def _save(learner: Learner, curve: list[Row], folder: Path) -> None:
    """last.pt goes last: after a crash before it, the stage is run again and rewrites the rest."""
    settings, policy = learner.settings, learner.agent.policy
    if curve[-1]["validation_success"] >= max(row["validation_success"] for row in curve):
        save_checkpoint(folder / "best.pt", settings, policy, curve=curve)
    about = {"version": FOLDER_VERSION, "settings": settings.to_dict()}
    write_atomically(folder / "run.json", (json.dumps(about, indent=1) + "\n").encode())
    write_atomically(
        folder / "curve.csv", pd.DataFrame(curve).to_csv(index=False, float_format="%.6g").encode()
    )
    save_checkpoint(folder / "last.pt", settings, policy, curve=curve, learner=learner.state_dict())


def _resume(learner: Learner, folder: Path) -> list[Row]:
    """Load the folder's last checkpoint, if it has one, and return its curve."""
    saved = next((path for path in (folder / "last.pt", folder / "best.pt") if path.exists()), None)
    if saved is None:
        return []
    checkpoint = load_checkpoint(saved)
    old, new = checkpoint["settings"].to_dict(), learner.settings.to_dict()
    if changed := [
        f"{name}={old[name]!r}"
        for name in new
        if old[name] != new[name] and name not in _FREE_ON_RESUME
    ]:
        raise ValueError(
            f"{folder} holds a run with other settings ({', '.join(changed)}): train into another folder, or delete this one"
        )
    if "learner" not in checkpoint:
        if len(checkpoint.get("curve", ())) == 1:  # stopped while saving its first stage
            return []
        raise ValueError(
            f"{folder} holds a trained agent but no last.pt to resume from: train into another folder"
        )
    learner.agent.policy.load_state_dict(checkpoint["policy"])
    learner.load_state_dict(checkpoint["learner"])
    return checkpoint["curve"]


@contextlib.contextmanager
def _locked(folder: Path) -> Iterator[None]:
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = filelock.FileLock(folder / ".lock").acquire(blocking=False)
    except filelock.Timeout:
        raise ValueError(
            f"another run is writing into {folder}: train into another folder"
        ) from None
    with lock:
        yield


@contextlib.contextmanager
def _torch_borrowed(threads: int) -> Iterator[None]:
    """Hand torch's thread count and random state back as they were."""
    before = torch.get_num_threads()
    torch.set_num_threads(threads)
    try:
        with torch.random.fork_rng(devices=[]):
            yield
    finally:
        torch.set_num_threads(before)
