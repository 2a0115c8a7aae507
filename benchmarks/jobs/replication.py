"""The presets' runs, and the baselines."""

import io
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import torch

from benchmarks.jobs.common import Job, rows_job, ship_if_best, training_job
from sgnutils.files import write_atomically
from sgnutils.rl.checkpoints import read_checkpoint
from sgnutils.studies.replication import (
    BASELINES,
    EXPERIMENTS,
    FULL_SIZE,
    OTHER_MARGIN,
    Baseline,
    best_checkpoint,
)
from sgnutils.task.episodes import Episode, load_test_sets
from sgnutils.task.render import RENDERERS
from sgnutils.task.render.reference import OpenGLUnavailable
from sgnutils.task.settings import TaskSettings, task_settings
from sgnutils.training import splits
from sgnutils.training.agent import load_agent
from sgnutils.training.evaluate import evaluate, save_results, score
from sgnutils.training.play import Attempt, play_out_rooms
from sgnutils.training.records import run_mark
from sgnutils.training.room_agent import RoomAgent


def evaluate_baseline(
    baseline: Baseline, episodes: Sequence[Episode], settings: TaskSettings, seed: int = 0
) -> pd.DataFrame:
    """The same rows as `evaluate` gives for an agent."""
    rng = np.random.default_rng(seed)
    attempts = (_attempt(e, baseline(e, settings, rng), settings) for e in episodes)
    return score(episodes, attempts, settings)


def _attempt(episode: Episode, actions: Iterable[int], settings: TaskSettings) -> Attempt:
    left = iter(actions)
    (attempt,) = play_out_rooms([episode], settings, lambda *_: next(left, None))
    # To stop short is never to arrive.
    return replace(attempt, outcome=attempt.outcome.replace("running", "timeout"))


def _baseline_rows(name: str, rooms: str) -> pd.DataFrame:
    settings = task_settings(difficulty=rooms.partition("-")[0])
    return evaluate_baseline(BASELINES[name], load_test_sets(rooms), settings)


def device_for(name: str) -> str:
    return "auto" if name in FULL_SIZE.values() else "cpu"


def as_shipped(name: str, agent: RoomAgent) -> RoomAgent:
    """The paper's network is shipped, and so is scored, with its weights in half precision."""
    if name not in FULL_SIZE.values() or agent.folder is None:
        return agent
    checkpoint, file = read_checkpoint(agent.folder / "best.pt"), io.BytesIO()
    halved = {key: weight.half() for key, weight in checkpoint["policy"].items()}
    torch.save(checkpoint | {"policy": halved}, file)
    write_atomically(agent.folder / "half/best.pt", file.getvalue())
    return load_agent(agent.folder / "half", device=agent.settings.device)


def _test(name: str, agent: RoomAgent, data: Path, out: Path) -> None:
    agent = as_shipped(name, agent)
    for renderer in RENDERERS:
        try:
            rows = evaluate(agent, splits.test(agent.settings), renderer=renderer)
        except OpenGLUnavailable as error:
            print(f"Left out: the score under Miniworld. {error}")
            continue
        if not splits.frozen_rooms(agent.settings):  # there is no set to check these rows against
            rows = rows.assign(run=run_mark(agent.settings, len(rows)))
        save_results(rows, out / f"test-{renderer}.csv")
    if agent.settings.difficulty == "hard":
        other = splits.test(agent.settings.replace(margin=1 - agent.settings.margin))
        save_results(evaluate(agent, other), out / OTHER_MARGIN[agent.settings.margin])
    ship_if_best(agent, out, best_checkpoint(name, data))


def jobs(seeds: Sequence[int]) -> Iterator[Job]:
    for rooms, name in product(("easy", "medium", "hard", "hard-margin0"), BASELINES):
        yield rows_job(
            "baselines", f"baselines/{rooms}-{name}.csv", partial(_baseline_rows, name, rooms)
        )
    for (name, settings), seed in product(EXPERIMENTS.items(), seeds):
        seeded, test = settings.replace(seed=seed), partial(_test, name)
        yield training_job(name, f"runs/{name}", seeded, test, device_for(name))
