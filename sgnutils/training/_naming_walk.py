"""The naming experiment's main contrast, with hindsight agents that walk. See docs/study.md."""

import tempfile
from contextlib import suppress
from random import Random
from typing import Literal

import pandas as pd

from sgnutils.task._naming_rooms import draw_episode
from sgnutils.training.naming import _HEIGHT, _LEVEL, _WIDTH
from sgnutils.training.presets import preset
from sgnutils.training.run import train
from sgnutils.training.settings import Settings

WALKED: tuple[Literal["superlative", "band"], ...] = ("superlative", "band")


class _Learned(Exception):
    """Ends a run early."""


def walking_settings(seed: int) -> Settings:
    sizes = {"obs_width": _WIDTH, "obs_height": _HEIGHT}
    steps = {"total_steps": 1_000_000, "checkpoint_steps": 10_240}
    return preset("hindsight-quick", seed=seed, device="cpu", **sizes, **steps)


def train_walking(naming: Literal["superlative", "band"], settings: Settings) -> pd.DataFrame:
    """Train until 90% on validation rooms of this seed's own. Returns one row a checkpoint."""
    rng = Random(f"validation {settings.seed}")
    validation = [draw_episode(naming, rng) for _ in range(settings.validation_episodes)]
    curves = []

    def stop_if_learned(curve: pd.DataFrame) -> None:
        curves.append(curve)
        if curve.validation_success.iloc[-1] >= _LEVEL:
            raise _Learned

    own = settings.replace(episodes=lambda rng: draw_episode(naming, rng), validation=validation)
    with tempfile.TemporaryDirectory() as folder, suppress(_Learned):
        train(own, folder, progress=False, on_checkpoint=stop_if_learned)
    return curves[-1][["steps", "validation_success", "cpu_seconds"]]
