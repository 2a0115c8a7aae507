"""The short runs that are compared at equal success on plain sentences."""

import json
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import product
from pathlib import Path
from random import Random
from typing import Any

from benchmarks.jobs.common import Job, json_job, shipped_minutes, trained
from sgnutils.files import write_atomically, write_json
from sgnutils.studies.remedy import (
    AGENTS,
    FORMAT_VERSION,
    PAPERS_HARD,
    UNLESS,
    checkpoint,
    control_episode,
    is_new,
    probe_rooms,
    record_name,
)
from sgnutils.task.episodes import Episode
from sgnutils.task.generator import SENTENCES_BY_KIND, random_episode, room_for
from sgnutils.training.agent import load_agent
from sgnutils.training.play import play
from sgnutils.training.settings import Settings

_TRAINING_ROOMS, _VALIDATION_ROOMS, _CHECKPOINTS = 60_000, 900, 6


def training_rooms(seed: int, count: int, split: str = "training") -> list[Episode]:
    rng = Random(f"remedy {split} {seed}")
    known = [each for each in SENTENCES_BY_KIND["superlative"] if not is_new(each, seed)]
    kinds: list[Callable[[], Episode]] = [
        lambda: room_for(rng.choice(known), PAPERS_HARD, rng),
        lambda: random_episode(PAPERS_HARD, rng, "plain"),
        lambda: control_episode(rng),
    ]
    return [kinds[i % len(kinds)]() for i in range(count)]


def settings_for(agent: str, seed: int) -> Settings:
    return AGENTS[agent].replace(
        seed=seed,
        words=UNLESS,
        episodes=training_rooms(seed, _TRAINING_ROOMS),
        validation=training_rooms(seed, _VALIDATION_ROOMS, "validation"),
        validation_episodes=_VALIDATION_ROOMS,
        checkpoint_steps=AGENTS[agent].total_steps // _CHECKPOINTS,
    )


def _probe(folder: Path, steps: int) -> None:
    """One digit an episode: 1 for a win."""
    agent = load_agent(folder / "last.pt")
    wins = {
        name: "".join(str(int(attempt.outcome == "success")) for attempt in play(agent, rooms))
        for name, rooms in probe_rooms().items()
    }
    write_json(folder / f"probes-{steps}.json", wins)


def _record(name: str, seed: int, data: Path) -> dict[str, Any]:
    agent = trained(settings_for(name, seed), _probe)
    write_atomically(checkpoint(name, seed, data), (agent.folder / "best.pt").read_bytes())
    curve = agent.curve.filter(regex="steps|validation|cpu_seconds").round(4).to_dict("list")
    wins = [json.loads((agent.folder / f"probes-{n}.json").read_bytes()) for n in curve["steps"]]
    facts = {"version": FORMAT_VERSION, "agent": name, "settings": agent.settings.to_dict()}
    return facts | {"curve": curve, "wins": wins}


def jobs(seeds: Sequence[int]) -> Iterator[Job]:
    for name, seed in product(AGENTS, seeds):
        part = (stem := record_name(name, seed)).rpartition("/")[0]
        minutes = shipped_minutes(part, "*.json", lambda run: run["curve"]["cpu_seconds"][-1])
        yield json_job(part, f"{stem}.json", partial(_record, name, seed), minutes)
