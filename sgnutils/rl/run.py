"""A training run: stages of learning, each followed by a validation and a checkpoint."""

import contextlib
import math
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd
import torch
from tqdm import tqdm

from sgnutils.files import PathLike, as_path
from sgnutils.rl import run_folder
from sgnutils.rl.checkpoints import load_weights, read_checkpoint
from sgnutils.rl.dqn import DQNLearner
from sgnutils.rl.learner import Learner
from sgnutils.rl.protocols import Task
from sgnutils.rl.run_folder import Row
from sgnutils.rl.settings import DQNSettings, PPOSettings
from sgnutils.rl.torch_state import torch_borrowed


class Interrupted(KeyboardInterrupt):
    def _render_traceback_(self) -> list[str]:
        """All that a notebook shows of it."""
        return [str(self), *getattr(self, "__notes__", ())]


def train(
    task: Task,
    settings: PPOSettings | DQNSettings,
    out: PathLike,
    *,
    resume: bool = False,
    progress: bool = True,
    on_checkpoint: Callable[[pd.DataFrame], object] | None = None,
    tensorboard: bool = False,
) -> Any:
    """Train into the folder `out`, and return the model that did best on validation.

    The class of the settings picks the algorithm.
    Calling it again resumes an interrupted run, and returns a finished one at once. If the run
    depends on your own code, or other code began it, that takes `resume=True`.
    `on_checkpoint` is handed the learning curve so far, each time that it grows.
    `tensorboard` also writes the curve for TensorBoard, into out/tensorboard.
    """
    task = task if isinstance(task, Task) else _FourMethods(task)
    if not isinstance(settings, PPOSettings | DQNSettings) and not task.learner_type(settings):
        raise TypeError(f"train() takes settings, such as PPOSettings(), not {settings!r}")
    options: Any = {"resume": resume, "progress": progress, "tensorboard": tensorboard}
    return run_stages(task, settings, as_path(out), on_checkpoint=on_checkpoint, **options)


def run_stages(
    task: Task,
    settings: Any,
    folder: Path,
    *,
    resume: bool,
    progress: bool = False,
    on_checkpoint: Callable[[pd.DataFrame], object] | None = None,
    tensorboard: bool = False,
    announce: bool = True,
) -> Any:
    task.source.require_as_on_disk()
    total = settings.total_steps
    log = tensorboard_log(folder / "tensorboard") if tensorboard else lambda rows: None
    with torch_borrowed(settings.threads), contextlib.ExitStack() as stack:
        if (folder / "last.pt").exists():
            task.resuming(read_checkpoint(folder / "last.pt"))
        # First, so that bad settings leave no folder behind.
        learner = make_learner(task, settings)
        stack.callback(learner.close)
        stack.enter_context(run_folder.locked(folder))
        files = run_folder.RunFolder(folder, learner)
        log(curve := files.load(resume))
        if announce:
            print(_announcement(folder, learner.steps, total, files), flush=True)
        bar = tqdm(
            total=total, initial=min(learner.steps, total), unit_scale=True, disable=not progress
        )
        stack.enter_context(bar)
        while learner.steps < total:
            try:
                curve.append(row := _stage(learner, curve, bar))
                files.save(curve)
                log(curve)
                bar.set_postfix_str(f"{(score := run_folder.score_column(row))} {row[score]:.3f}")
                if on_checkpoint:
                    on_checkpoint(pd.DataFrame(curve))
            except FloatingPointError as error:
                raise FloatingPointError(
                    f"training stopped at step {learner.steps}: {error}. "
                    f"The checkpoints in {folder} are untouched; try a lower learning_rate."
                ) from None
            except KeyboardInterrupt:
                files.keep_an_agent()
                needs = ", with resume=True" if resume or files.fingerprint.own_code else ""
                raise Interrupted(
                    f"Training was interrupted. The same call resumes{needs}."
                ) from None
        load_weights(learner.model, read_checkpoint(folder / "best.pt"), folder / "best.pt")
    return learner.model


def _announcement(folder: Path, done: int, total: int, files: run_folder.RunFolder) -> str:
    """What is about to happen, and how to get the other thing."""
    own_code = files.fingerprint.own_code
    mine = f"your own code ({', '.join(own_code)})"
    if not done:
        if own_code:
            return (
                f"Starting a new run in {folder}, since {mine} may have changed. "
                "To go on with an earlier run, pass resume=True."
            )
        return f"Starting a new run in {folder}. The same call will resume or reuse it."
    if done < total:
        doing = f"Resuming the run in {folder} from step {done:,} of {total:,}."
    else:
        doing = f"Reusing the finished run in {folder}."
    if own_code:
        doing += f" Its steps so far were trained without any later edit to {mine}."
    elif files.overruled:
        doing += f" It {files.overruled}."
    other = "name a new folder"
    if files.overruled:
        other = "leave out resume=True, and name no folder or a new one"
    return f"{doing} To train afresh, {other}."


class _FourMethods(Task):
    """A task of a user's that does not inherit the defaults."""

    def __init__(self, task: Any) -> None:
        self.name = getattr(task, "name", type(task).__name__)
        self.make_envs, self.make_model = task.make_envs, task.make_model  # type: ignore[method-assign]
        self.validate, self.extra_loss = task.validate, task.extra_loss  # type: ignore[method-assign]

    def own_code(self) -> list[str]:
        return [self.name]


def make_learner(task: Task, settings: Any) -> Learner:
    usual = Learner if isinstance(settings, PPOSettings) else DQNLearner
    return (task.learner_type(settings) or usual)(task, settings)


def _stage(learner: Learner, curve: list[Row], bar: tqdm) -> Row:
    """Train up to the next checkpoint, validate, and return the new row of the curve."""

    def cpu_seconds() -> float:
        return time.process_time() + learner.task.other_seconds()

    wall, cpu = time.perf_counter(), cpu_seconds()
    logs = []
    for log in learner.stage():
        logs.append(log)
        bar.update(min(learner.steps, bar.total) - bar.n)
    with torch.no_grad():
        scores = learner.task.validate(learner.model, learner.settings)
    if not isinstance(scores, dict) or not math.isfinite(next(iter(scores.values()), math.nan)):
        raise ValueError(f"validate() must return scores by name, the first finite, not {scores}")
    before = curve[-1] if curve else {"seconds": 0.0, "cpu_seconds": 0.0}
    episodes = learner.outcomes.total()
    row = {
        "steps": learner.steps,
        "episodes": episodes,
        "seconds": before["seconds"] + time.perf_counter() - wall,
        "cpu_seconds": before["cpu_seconds"] + cpu_seconds() - cpu,
    }
    for name, score in scores.items():
        row[f"validation_{name.removeprefix('validation_')}"] = float(score)
    for name in learner.task.outcomes:
        row[f"train_{name}"] = learner.outcomes[name] / (episodes or float("nan"))
    return row | pd.DataFrame(logs).mean().to_dict()


def tensorboard_log(folder: Path) -> Callable[[list[Row]], None]:
    """A function that writes a curve as a log, in place of any earlier one."""
    try:
        from torch.utils.tensorboard import SummaryWriter
    except ImportError:
        raise ValueError("TensorBoard logs need its package: pip install tensorboard") from None

    def log(rows: list[Row]) -> None:
        for old in folder.glob("events.out.tfevents.*"):
            old.unlink()
        with SummaryWriter(folder, purge_step=0) as writer:
            for row in rows:
                for name, value in row.items():
                    writer.add_scalar(name, value, int(row["steps"]))

    return log
