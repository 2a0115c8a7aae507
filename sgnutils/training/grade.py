"""Grading the assignment of docs/teaching.md: train the student's agent, and test it."""

import runpy
import tempfile
from collections.abc import Mapping
from dataclasses import fields
from pathlib import Path

import pandas as pd

from sgnutils.task.generator import generate_episodes
from sgnutils.task.grammar import KINDS
from sgnutils.task.settings import TaskSettings
from sgnutils.training.evaluate import score
from sgnutils.training.play import play
from sgnutils.training.presets import preset
from sgnutils.training.settings import Settings
from sgnutils.training.train import train

START = preset(
    "hindsight-quick",
    location_weight=0,
    word_weight=0,
    total_steps=600_000,
    checkpoint_steps=150_000,
)
PASS_MARK = 0.65
EPISODES = 500  # of each kind
_BUDGET = "seed total_steps episodes validation test"
_ANSWERS = (
    "location_weight word_weight warmup_share imitation_weight perception_weight goal_weight "
    "demonstrations toy_pretraining"
)
_FIXED = {*(field.name for field in fields(TaskSettings)), *_BUDGET.split(), *_ANSWERS.split()}


def submitted(file: Path, seed: int) -> Settings:
    """Run the student's file, and apply its CHANGES if they keep to the rules."""
    try:
        changes = runpy.run_path(str(file)).get("CHANGES")
    except (Exception, SystemExit) as error:
        raise ValueError(f"{file} does not run: {type(error).__name__}: {error}") from None
    if not isinstance(changes, Mapping):
        raise ValueError(f"{file} must define CHANGES, a dict of settings")
    if broken := sorted(_FIXED & set(changes)):
        raise ValueError(f"the assignment does not let {file} change {', '.join(broken)}")
    settings = START.with_changes(**changes, seed=seed)
    if settings.num_envs * settings.rollout_steps > START.total_steps // 10:
        raise ValueError("num_envs * rollout_steps may be a tenth of the budget of steps at most")
    return settings


def grade(file: Path, seed: int) -> bool:
    """Print the scores and the verdict. The seed decides the training run and the test rooms."""
    settings = submitted(file, seed)
    with tempfile.TemporaryDirectory() as folder:
        agent = train(settings, folder)
    # Set apart from the seeds of the frozen sets, which students can tune on.
    rooms = [
        room
        for offset, kind in enumerate(KINDS, 2)
        for room in generate_episodes("easy", EPISODES, seed=offset * 2**32 + seed, kind=kind)
    ]
    rows: pd.DataFrame = score(rooms, play(agent, rooms), settings)
    for kind, rate in rows.groupby("kind").success.mean().items():
        print(f"{kind} instructions: {rate:.1%}")
    passed = bool(rows.success.mean() >= PASS_MARK)
    verdict = "PASS" if passed else "FAIL"
    print(f"{verdict}: {rows.success.mean():.1%} in all, and the pass mark is {PASS_MARK:.0%}")
    return passed


def passes(file: Path, seed: int) -> bool:
    """As `grade`. A submission that ends the program itself, with whatever status, has failed."""
    try:
        return grade(file, seed)
    except SystemExit:
        raise ValueError(f"{file} called exit() before it had been tested") from None
