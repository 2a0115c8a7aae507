"""Playing the probe sets, and joining each outcome to the facts of its episode."""

import functools
from collections.abc import Callable, Sequence
from typing import cast

import numpy as np
import pandas as pd

from sgnutils import parts
from sgnutils.analysis.evaluation import load_results
from sgnutils.analysis.results.records import Run
from sgnutils.task.episode import Episode
from sgnutils.task.episode_files import FROZEN_SETS, load_episodes
from sgnutils.task.grammar import Instruction
from sgnutils.task.probes import made_for
from sgnutils.task.render import make_renderer
from sgnutils.task.settings import TaskSettings
from sgnutils.task.world import World
from sgnutils.training.agent import Agent, load_agent
from sgnutils.training.play import Observation, play

PROBES = ("matched", "twins")
INTACT = "both"
ERRORS = ("wrong colour", "wrong shape", "wrong rank", "never arrived")
# An agent that lacks an input is far from its usual score, so fewer pairs will do.
HANDICAPPED_PAIRS = 200
_GRAY = 128


def without_language(seen: Observation) -> Observation:
    """Every sentence becomes "go to the object"."""
    return seen | {"instruction": np.tile(Instruction().tokens(), (len(seen["image"]), 1))}


def without_vision(seen: Observation) -> Observation:
    return seen | {"image": np.full_like(seen["image"], _GRAY)}


INPUTS: dict[str, Callable[[Observation], Observation]] = {
    INTACT: dict,
    "no language": without_language,
    "no vision": without_vision,
}


@functools.cache
def probe_set(difficulty: str, probe: str) -> tuple[Episode, ...]:
    return tuple(load_episodes(f"{difficulty}-{probe}"))


def play_probes(agent: Agent, pairs: int = 1000) -> pd.DataFrame:
    """One row for each episode of the first pairs of each probe set, under each of INPUTS."""
    rows = []
    for inputs, handicap in INPUTS.items():
        count = 2 * (pairs if inputs == INTACT else min(pairs, HANDICAPPED_PAIRS))
        for probe in PROBES:
            episodes = probe_set(agent.settings.difficulty, probe)[:count]
            attempts = play(agent, episodes, handicap=handicap)
            rows += [(probe, inputs, i, attempt.touched) for i, attempt in enumerate(attempts)]
    return pd.DataFrame(rows, columns=["probe", "inputs", "episode", "touched"])


def probe_results(runs: Sequence[Run]) -> pd.DataFrame:
    """Every probe episode of every run. A run with no saved rows plays the probes now."""
    tables = []
    for run in runs:
        if (rows := _saved_or_played(run)) is not None:
            facts = with_facts(rows, run.settings.difficulty)
            tables.append(facts.assign(run=run.name, seed=run.settings.seed))
    if not tables:
        raise ValueError("none of these runs can play the probe sets")
    return pd.concat(tables, ignore_index=True)


def _saved_or_played(run: Run) -> pd.DataFrame | None:
    """None for a run that has no probe rows, or whose network needs code that is not here."""
    if (path := run.folder / "probes.csv").exists():
        rows = load_results(path, {"probe", "inputs", "episode", "touched"})
        sizes = rows.groupby(["inputs", "probe"]).episode.agg(["size", "max"])
        whole = (
            len(sizes) == len(INPUTS) * len(PROBES)
            and sizes["size"].groupby("inputs").nunique().max() == 1
        )
        known = rows.probe.isin(PROBES) & rows.touched.between(-1, 5) & (rows.episode < 2000)
        if not whole or not known.all() or (sizes["size"] != sizes["max"] + 1).any():
            raise ValueError(f"{path} has rows missing or damaged: delete it to play them again")
        return rows.astype({"episode": int, "touched": int})
    if run.recorded:  # the study does not cover it
        return None
    try:
        if f"{run.settings.difficulty}-matched" in FROZEN_SETS and run.settings.grammar == "paper":
            return play_probes(load_agent(run.folder))
    except parts._CodeMissing:
        pass
    print(
        f"{run.name} is left out of the probes: "
        "they need Easy or Hard, the paper's grammar, and its network's code."
    )
    return None


def with_facts(rows: pd.DataFrame, difficulty: str) -> pd.DataFrame:
    """Rows from `play_probes`, with each episode's facts, its success and its kind of error."""
    episodes = {probe: probe_set(difficulty, probe) for probe in PROBES}
    played = zip(rows.probe, rows.episode, rows.touched, strict=True)
    errors = [error(episodes[probe][index], touched) for probe, index, touched in played]
    judged = rows.assign(error=errors, success=[not found for found in errors])
    return judged.merge(facts(difficulty), on=["probe", "episode"])


def error(episode: Episode, touched: int) -> str:
    """One of ERRORS, or "" for a success. An object that is wrong twice is a wrong colour."""
    if touched == episode.target:
        return ""
    if touched < 0:
        return "never arrived"
    thing, asked = episode.objects[touched], episode.instruction
    if asked.color not in (None, thing.color):
        return "wrong colour"
    return "wrong shape" if asked.shape not in (None, thing.shape) else "wrong rank"


@functools.cache
def facts(difficulty: str) -> pd.DataFrame:
    """What there is to know about each probe episode before it is played.

    A matched pair's plain episode takes the word, margin, candidates and view of its partner,
    so that any grouping compares the same rooms.
    """
    rows = []
    for probe in PROBES:
        episodes = probe_set(difficulty, probe)
        masks = first_masks(episodes)
        for index, episode in enumerate(episodes):
            pair = index // 2
            asked = episodes[2 * pair] if probe == "matched" else episode
            candidates = asked.instruction.candidates(asked.objects, asked.agent)
            lengths = {len(str(e.instruction).split()) for e in episodes[2 * pair : 2 * pair + 2]}
            rows.append(
                {
                    "difficulty": difficulty,
                    "probe": probe,
                    "episode": index,
                    "pair": pair,
                    "kind": episode.instruction.kind,
                    "word": asked.instruction.superlative,
                    "quality": "height" if asked.instruction.by_height else "distance",
                    "margin": round(asked.instruction.margin(asked.objects, asked.agent), 3),
                    "candidates": len(candidates),
                    "in_first_view": all(thing in masks[index] for thing in candidates),
                    "made_for": made_for(pair) if probe == "matched" else "superlative",
                    "equal_length": len(lengths) == 1,
                }
            )
    return pd.DataFrame(rows)


def first_masks(episodes: Sequence[Episode]) -> np.ndarray:
    """Which object each pixel of the first view shows, at the default image size."""
    settings = TaskSettings()
    world = World.of(settings, list(episodes))
    _, masks = make_renderer("fast", settings).render(world, np.arange(len(episodes)))
    return cast(np.ndarray, masks)
