"""A training run: stages of learning, each followed by a validation and a checkpoint."""

import contextlib
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import pandas as pd
import torch
from tqdm import tqdm

from sgnutils.files import PathLike
from sgnutils.task.episode import Episode
from sgnutils.task.episode_files import load_episodes
from sgnutils.task.grammar import WITHHELD
from sgnutils.task.world import OUTCOMES
from sgnutils.training import run_folder
from sgnutils.training.agent import Agent, load_agent
from sgnutils.training.learner import Learner
from sgnutils.training.play import play
from sgnutils.training.run_folder import Row
from sgnutils.training.settings import Settings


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
    folder, total = Path(out), settings.total_steps
    validation = _validation_set(settings)
    with _torch_borrowed(settings.threads), contextlib.ExitStack() as stack:
        learner = Learner(settings)  # first, so that bad settings leave no folder behind
        stack.enter_context(run_folder.locked(folder))
        curve = run_folder.resume(learner, folder)
        bar = tqdm(
            total=total, initial=min(learner.steps, total), unit_scale=True, disable=not progress
        )
        stack.enter_context(bar)
        while learner.steps < total:
            try:
                curve.append(_stage(learner, validation, curve, bar))
                run_folder.save(learner, curve, folder)
                bar.set_postfix_str(f"validation {curve[-1]['validation_success']:.1%}")
                if on_checkpoint:
                    on_checkpoint(pd.DataFrame(curve))
            except FloatingPointError as error:
                raise FloatingPointError(
                    f"training stopped at step {learner.steps}: {error}. "
                    f"The checkpoints in {folder} are untouched; try a lower learning_rate."
                ) from None
            except KeyboardInterrupt as interrupt:
                run_folder.keep_an_agent(learner, folder)
                interrupt.add_note(
                    f"load_agent({str(folder)!r}) gives the best agent so far, "
                    "and the same call to train() resumes."
                )
                raise
    return load_agent(folder, device=settings.device)


def _validation_set(settings: Settings) -> list[Episode]:
    """A withheld sentence has no say in the choice of a checkpoint either."""
    episodes = load_episodes(f"{settings.difficulty}-validation")
    allowed = [e for e in episodes if not (settings.withhold and e.instruction in WITHHELD)]
    return allowed[: settings.validation_episodes]


def _stage(learner: Learner, validation: list[Episode], curve: list[Row], bar: tqdm) -> Row:
    """Train up to the next checkpoint, validate, and return the new row of the curve."""
    wall, cpu = time.perf_counter(), time.process_time()
    logs = []
    for log in learner.stage():
        logs.append(log)
        bar.update(min(learner.steps, bar.total) - bar.n)
    won = pd.Series([attempt.outcome == "success" for attempt in play(learner.agent, validation)])
    before = curve[-1] if curve else {"seconds": 0.0, "cpu_seconds": 0.0}
    episodes = learner.outcomes.total()
    row = {
        "steps": learner.steps,
        "episodes": episodes,
        "seconds": before["seconds"] + time.perf_counter() - wall,
        "cpu_seconds": before["cpu_seconds"] + time.process_time() - cpu,
        "validation_success": float(won.mean()),
    }
    for kind in ("superlative", "plain"):
        of_kind = [episode.instruction.kind == kind for episode in validation]
        row[f"validation_{kind}"] = float(won[of_kind].mean())
    for name in OUTCOMES[1:]:
        row[f"train_{name}"] = learner.outcomes[name] / (episodes or float("nan"))
    return row | pd.DataFrame(logs).mean().to_dict()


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
