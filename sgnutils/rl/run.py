"""A training run: stages of learning, each followed by a validation and a checkpoint."""

import contextlib
import math
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import pandas as pd
import torch
from tqdm import tqdm

from sgnutils.files import PathLike, _path
from sgnutils.rl import run_folder
from sgnutils.rl.checkpoints import _load_weights, read_checkpoint
from sgnutils.rl.dqn import DQNLearner
from sgnutils.rl.learner import Learner
from sgnutils.rl.protocols import Task
from sgnutils.rl.run_folder import Row
from sgnutils.rl.settings import DQNSettings, PPOSettings


def train(
    task: Task,
    settings: PPOSettings | DQNSettings,
    out: PathLike,
    *,
    progress: bool = True,
    on_checkpoint: Callable[[pd.DataFrame], object] | None = None,
    tensorboard: bool = False,
) -> Any:
    """Train into the folder `out`, and return the model that did best on validation.

    The class of the settings picks the algorithm.
    Calling it again resumes an interrupted run, and returns a finished one at once.
    `on_checkpoint` is handed the learning curve so far, each time that it grows.
    `tensorboard` also writes the curve for TensorBoard, into out/tensorboard.
    """
    if not isinstance(settings, PPOSettings | DQNSettings) and not hasattr(task, "_learner"):
        raise TypeError(f"train() takes settings, such as PPOSettings(), not {settings!r}")
    folder, total = _path(out), settings.total_steps
    log = _tensorboard_log(folder / "tensorboard") if tensorboard else lambda rows: None
    with _torch_borrowed(settings.threads), contextlib.ExitStack() as stack:
        # First, so that bad settings leave no folder behind.
        learner = _learner(task, settings)
        stack.callback(learner._close)
        stack.enter_context(run_folder.locked(folder))
        log(curve := run_folder.resume(learner, folder))
        bar = tqdm(
            total=total, initial=min(learner.steps, total), unit_scale=True, disable=not progress
        )
        stack.enter_context(bar)
        while learner.steps < total:
            try:
                curve.append(row := _stage(learner, curve, bar))
                run_folder.save(learner, curve, folder)
                log(curve)
                bar.set_postfix_str(f"{(score := run_folder._score(row))} {row[score]:.3f}")
                if on_checkpoint:
                    on_checkpoint(pd.DataFrame(curve))
            except FloatingPointError as error:
                raise FloatingPointError(
                    f"training stopped at step {learner.steps}: {error}. "
                    f"The checkpoints in {folder} are untouched; try a lower learning_rate."
                ) from None
            except KeyboardInterrupt as interrupt:
                run_folder.keep_an_agent(learner, folder)
                interrupt.add_note("The same call to train() resumes.")
                raise
        _load_weights(learner.model, read_checkpoint(folder / "best.pt"), folder / "best.pt")
    return learner.model


def _learner(task: Task, settings: PPOSettings | DQNSettings) -> Learner:
    usual: Any = Learner if isinstance(settings, PPOSettings) else DQNLearner
    return getattr(task, "_learner", usual)(task, settings)


def _stage(learner: Learner, curve: list[Row], bar: tqdm) -> Row:
    """Train up to the next checkpoint, validate, and return the new row of the curve."""
    wall, cpu = time.perf_counter(), time.process_time()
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
        "cpu_seconds": before["cpu_seconds"] + time.process_time() - cpu,
    }
    for name, score in scores.items():
        row[f"validation_{name.removeprefix('validation_')}"] = float(score)
    for name in getattr(learner.task, "outcomes", ()):
        row[f"train_{name}"] = learner.outcomes[name] / (episodes or float("nan"))
    return row | pd.DataFrame(logs).mean().to_dict()


def _tensorboard_log(folder: Path) -> Callable[[list[Row]], None]:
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


@contextlib.contextmanager
def _torch_borrowed(threads: int) -> Iterator[None]:
    """Hand torch's thread count, rounding and random state back as they were."""
    before, flushed = torch.get_num_threads(), torch.tensor(1e-40).item() == 0
    torch.set_num_threads(threads)
    # The momentum of an idle unit decays to numbers so tiny that some processors crawl on them.
    torch.set_flush_denormal(True)
    try:
        with torch.random.fork_rng(devices=range(torch.cuda.device_count()), device_type="cuda"):
            yield
    finally:
        torch.set_num_threads(before)
        torch.set_flush_denormal(flushed)
