"""The first-frame test: any function of a picture and a sentence names one numbered object."""

import math
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from PIL import Image, ImageDraw
from scipy.optimize import isotonic_regression

from sgnutils.checked import checked_number
from sgnutils.files import PathLike
from sgnutils.task.episodes import Episode, EpisodeLike
from sgnutils.task.grammar import Instruction
from sgnutils.task.render.fast import FastRenderer
from sgnutils.task.room import focal_length
from sgnutils.task.settings import TaskSettings
from sgnutils.task.world import World, direction
from sgnutils.training.evaluate import listed_episodes

WIDTH, HEIGHT, _STRIP = 480, 360, 48  # pixels: of the view, and of the numbers below it
_DIGIT = 32  # pixels, with a space

Choose = Callable[[np.ndarray, str], Any]


def _columns(trial: Episode) -> list[float]:
    """Where the middle of each object shows in the first view."""
    (ahead_x, ahead_z), columns = direction(trial.agent.heading), []
    for i, thing in enumerate(trial.objects):
        x, z = thing.x - trial.agent.x, thing.z - trial.agent.z
        ahead, right = x * ahead_x + z * ahead_z, z * ahead_x - x * ahead_z
        columns.append(WIDTH / 2 + focal_length(HEIGHT) * right / ahead if ahead > 0 else math.inf)
        if not 0 <= columns[-1] <= WIDTH:
            raise ValueError(
                f"a trial needs every object in its first view, unlike objects[{i}] "
                f"of '{trial.instruction}'"
            )
    return columns


def _spread_out(columns: list[float]) -> np.ndarray:
    """The nearest places, in the same order, at which the numbers stand clear of each other."""
    if len(columns) > 9:
        raise ValueError(f"a trial has at most nine objects, not {len(columns)}")
    spacing = _DIGIT * np.arange(len(columns))
    starts = isotonic_regression(columns - spacing).x
    return starts.clip(_DIGIT / 2, WIDTH - _DIGIT / 2 - spacing[-1]) + spacing


def numbered(trial: Episode) -> np.ndarray:
    """The first view, above a strip with each object's number: [row, column, RGB]."""
    world = World.of(TaskSettings(), [replace(trial, instruction=Instruction())])
    picture = Image.new("RGB", (WIDTH, HEIGHT + _STRIP), "white")
    picture.paste(Image.fromarray(FastRenderer(WIDTH, HEIGHT).render(world, np.arange(1))[0][0]))
    for number, column in enumerate(_spread_out(sorted(_columns(trial))), start=1):
        place = column, HEIGHT + _STRIP / 2
        ImageDraw.Draw(picture).text(place, str(number), "black", anchor="mm", font_size=40)
    return np.array(picture)


def judged(trials: list[Episode], answers: Iterable[Any]) -> pd.DataFrame:
    """One row a trial."""
    rows = []
    for index, (trial, answer) in enumerate(zip(trials, answers, strict=True)):
        columns, sentence = _columns(trial), trial.instruction
        chosen = checked_number(f"the answer to '{sentence}'", answer, int, 1, len(columns))
        target = 1 + sorted(columns).index(columns[trial.target])
        facts = {"episode": index, "instruction": str(sentence), "kind": sentence.kind}
        facts |= {"word": sentence.word, "chosen": chosen, "target": target}
        rows.append(facts | {"success": chosen == target})
    return pd.DataFrame(rows)


def evaluate_choices(
    choose: Choose, trials: PathLike | Iterable[EpisodeLike] = "choices-test"
) -> pd.DataFrame:
    """Ask `choose(image, sentence)` for the number of the object that is meant, in each trial.

    Objects are numbered from 1, left to right, and the image is an array [408, 480, 3] of bytes.
    Choose prompts on "choices-validation". `trials` may also be episodes of your own.
    """
    if not callable(choose):
        raise TypeError(f"evaluate_choices takes a function(image, sentence), not {choose!r:.80}")
    listed = listed_episodes(trials)
    return judged(listed, (choose(numbered(each), str(each.instruction)) for each in listed))
