"""Does building in filter-then-compare close the gap? Part 3 of docs/study.md.

Its agents also learn the control sentence of part 2. Rates are in percent.
"""

import functools
import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path
from random import Random
from typing import Any

import matplotlib as mpl
import numpy as np
import pandas as pd

from sgnutils.display import style
from sgnutils.display.figures import Request
from sgnutils.display.outputs import Output
from sgnutils.display.style import Picture, legend_below
from sgnutils.files import DATA, PathLike, as_path
from sgnutils.intervals import Mean, first_reached
from sgnutils.studies.records import records_in
from sgnutils.task.episodes import Episode, chance_level, load_episodes
from sgnutils.task.free_text import FreeText
from sgnutils.task.generator import SENTENCES_BY_KIND, is_roomy, random_episode, room_for
from sgnutils.task.grammar import KINDS, SUPERLATIVES, Instruction
from sgnutils.task.room import SHAPES
from sgnutils.task.settings import task_settings
from sgnutils.training.presets import preset

PAPERS_HARD = task_settings(difficulty="hard", margin=0)
UNLESS, _CYAN = ("unless", "something", "is", "cyan"), (0.0, 1.0, 1.0)
_OBJECTS = preset("objects-quick", reward="sparse", gamma=0.999, total_steps=1_500_000)
AGENTS = {
    "hindsight": preset("hindsight-hard-sparse", total_steps=2_400_000),
    "one score": _OBJECTS.replace(comparison="one_score"),
    "object-centric": _OBJECTS,
}


def control_episode(rng: Random) -> Episode:
    """A sentence that needs a search of the whole room, and no comparison."""
    room = random_episode(PAPERS_HARD, rng, "plain")
    things, target = list(room.objects), room.target
    if rng.random() < 0.5:
        target = rng.choice([i for i in range(len(things)) if i != room.target])
        things[target] = replace(things[target], color=_CYAN)
    sentence = FreeText(words=(*str(room.instruction).split(), *UNLESS))
    return Episode(sentence, room.agent, tuple(things), target)


def kept_apart(seed: int) -> dict[str, str]:
    """For each superlative, the shape that it never meets in the training of this seed."""
    return {word: SHAPES[(i + seed) % len(SHAPES)] for i, word in enumerate(SUPERLATIVES)}


def is_new(sentence: Instruction, seed: int) -> bool:
    return (sentence.superlative, sentence.shape) in kept_apart(seed).items()


_NEW_HEIGHTS = {"taller": (200, 270), "shorter": (20, 50)}  # centimetres
_LEAST_LEAD = 0.05  # metres
_USUAL_ROOMS, _OTHER_ROOMS, _ROOMS_A_PAIR = 400, 200, 25


def _with_new_heights(kind: str, centimetres: tuple[int, int], rng: Random) -> Episode:
    sentence = rng.choice([s for s in SENTENCES_BY_KIND[kind] if s.by_height or kind == "plain"])
    while True:
        room = room_for(sentence, PAPERS_HARD, rng)
        things, start = list(room.objects), room.agent
        for i in sentence.candidates(things, start):
            things[i] = replace(things[i], height=rng.randint(*centimetres) / 100)
        if is_roomy(things, start) and sentence.margin(things, start) >= _LEAST_LEAD - 1e-9:
            return Episode(sentence, start, tuple(things), sentence.resolve(things, start))


def _needing_both(sentence: Instruction, rng: Random) -> Episode:
    """A room in which an object of another shape beats the target."""
    while True:
        room = room_for(sentence, PAPERS_HARD, rng)
        if replace(sentence, shape=None).candidates(room.objects, room.agent)[0] != room.target:
            return room


@functools.cache
def probe_rooms() -> dict[str, list[Episode]]:
    """By condition and kind, as in "taller, plain"."""
    rng, rooms, eight = Random("remedy"), {}, PAPERS_HARD.replace(object_count=(8, 8))
    for kind in KINDS:
        rooms[f"as trained, {kind}"] = load_episodes(f"hard-margin0-test-{kind}")[:_USUAL_ROOMS]
        draw = {
            name: partial(_with_new_heights, kind, cm, rng) for name, cm in _NEW_HEIGHTS.items()
        }
        draw["eight objects"] = partial(random_episode, eight, rng, kind)
        rooms |= {f"{name}, {kind}": [draw[name]() for _ in range(_OTHER_ROOMS)] for name in draw}
    pairs = product(SUPERLATIVES, SHAPES, range(_ROOMS_A_PAIR))
    rooms["pairs, superlative"] = [
        _needing_both(Instruction(word, shape=shape), rng) for word, shape, _ in pairs
    ]
    return rooms


FOLDER, FORMAT_VERSION = "remedy", 1


def record_name(agent: str, seed: int) -> str:
    return f"{FOLDER}/{agent.replace(' ', '-')}/seed-{seed}"


def checkpoint(agent: str, seed: int, data: Path = DATA) -> Path:
    """The one that did best on validation."""
    return data / f"{record_name(agent, seed)}.pt"


def recorded_runs(data: PathLike = DATA) -> dict[str, list[dict[str, Any]]]:
    """Each agent's records, by seed."""
    records = records_in(as_path(data) / FOLDER, "seed-*.json", FORMAT_VERSION)
    runs = {name: [each for each in records if each["agent"] == name] for name in AGENTS}
    return {name: seeds for name, seeds in runs.items() if seeds}


CONDITIONS = ("as trained", *_NEW_HEIGHTS, "eight objects", "known pairs", "new pairs")
Runs = dict[str, list[dict[str, Any]]]


def _rooms_of(condition: str, kind: str) -> str:
    if condition.endswith("pairs"):
        condition = "as trained" if kind == "plain" else "pairs"
    return f"{condition}, {kind}"


def wins(run: dict[str, Any], condition: str, kind: str) -> np.ndarray:
    """[checkpoint, room]: 100 for a win, and NaN for a room that does not count for this seed."""
    rooms, seed = _rooms_of(condition, kind), run["settings"]["seed"]
    wants_new = (condition, kind) == ("new pairs", "superlative")
    counts = [is_new(each.instruction, seed) == wants_new for each in probe_rooms()[rooms]]
    return np.where(counts, [[100 * int(won) for won in at[rooms]] for at in run["wins"]], np.nan)


def common_level(runs: Runs) -> int:
    """The highest multiple of 5% that every run reaches on its plain validation rooms."""
    least = min(max(run["curve"]["validation_plain"]) for seeds in runs.values() for run in seeds)
    return 5 * int(20 * least + 1e-9)


def _success(seeds: list[dict[str, Any]], condition: str, kind: str, level: int | None) -> Mean:
    """Where plain validation success reaches the level, or else at the end."""
    grid = []
    for run in seeds:
        won, plain = wins(run, condition, kind), run["curve"]["validation_plain"]
        at = first_reached(range(len(won)), plain, level / 100, between=True) if level else -1
        grid.append((1 - at % 1) * won[math.floor(at)] + at % 1 * won[math.ceil(at)])
    return Mean.of(grid, _rooms_of(condition, kind))


def _gap(seeds: list[dict[str, Any]], condition: str, level: int | None) -> Mean:
    superlative, plain = (_success(seeds, condition, kind, level) for kind in KINDS)
    return plain - superlative


def _moments(runs: Runs) -> dict[str, int | None]:
    return {f"{(level := common_level(runs))}% plain": level, "the end": None}


def gaps(runs: Runs) -> pd.DataFrame:
    table = []
    for (moment, level), condition, name in product(_moments(runs).items(), CONDITIONS, runs):
        rooms = probe_rooms()[_rooms_of(condition, "superlative")]
        row: dict[str, Any] = {"At": moment, "Condition": condition, "Agent": name}
        row |= {"Seeds": str(len(runs[name])), "Chance": 100 * chance_level(rooms)}
        row |= {kind.title(): _success(runs[name], condition, kind, level).value for kind in KINDS}
        table.append(row | _gap(runs[name], condition, level).cells("Gap"))
    return pd.DataFrame(table)


def contrasts(runs: Runs) -> pd.DataFrame:
    """Hypotheses 8 to 11, as differences of two gaps."""
    table = []
    for moment, level in _moments(runs).items():
        gap = {key: _gap(runs[key[0]], key[1], level) for key in product(runs, CONDITIONS)}
        found = {
            (f"object-centric minus {other}", each): gap["object-centric", each] - gap[other, each]
            for other, each in gap
            if other != "object-centric"
        }
        for name in runs:
            found["new minus known pairs", name] = gap[name, "new pairs"] - gap[name, "known pairs"]
        table += [
            {"At": moment, "Contrast": contrast, "For": case} | points.cells("Points")
            for (contrast, case), points in found.items()
        ]
    return pd.DataFrame(table)


@mpl.rc_context(style.PRINT)
def plot_remedy(runs: Runs, width: float = style.TEXT) -> Picture:
    """Success on superlatives against that on plain sentences. A line is a run's checkpoints."""
    least = 1.55 + 0.5 * (not style.is_narrow(width))
    panels = style.panels(len(CONDITIONS), width, 1.8, least, sharex=True, sharey=True)
    looks = style.looks(list(runs))
    for axes, condition in zip(panels, CONDITIONS, strict=True):
        axes.plot([0, 100], [0, 100], color="gray", lw=1, label="no gap")
        for name, seeds in runs.items():
            for run in seeds:
                y, x = (np.nanmean(wins(run, condition, kind), axis=1) for kind in KINDS)
                axes.plot(x, y, marker=".", ms=3, lw=0.8, label=name, **looks[name])
        rooms = probe_rooms()[_rooms_of(condition, "superlative")]
        axes.axhline(100 * chance_level(rooms), **style.CHANCE)
        axes.set(title=condition, xlim=(0, 100), ylim=(0, 100))
        axes.set(xlabel="plain success (%)", ylabel="superlative success (%)")
        axes.label_outer()
    legend_below(panels[0].figure)
    return panels[0].figure


def figures(request: Request) -> Iterator[Output]:
    if request.has(FOLDER):
        yield "remedy", plot_remedy(runs := recorded_runs(request.data), request.width)
        yield "remedy", gaps(runs)
        if "object-centric" in runs:
            yield "remedy_contrasts", contrasts(runs)
