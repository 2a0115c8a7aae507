"""Does building in filter-then-compare close the gap? Part 3 of docs/study.md.

Its agents also learn the control sentence of part 2. Rates are in percent.
"""

import functools
import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path
from random import Random
from typing import Any

from sgnutils.files import DATA, write_atomically, write_json
from sgnutils.studies.jobs import Job, json_job, trained
from sgnutils.task.episodes import Episode, load_episodes
from sgnutils.task.free_text import FreeText
from sgnutils.task.generator import SENTENCES_BY_KIND, is_roomy, random_episode, room_for
from sgnutils.task.grammar import KINDS, SUPERLATIVES, Instruction
from sgnutils.task.room import SHAPES
from sgnutils.task.settings import task_settings
from sgnutils.training.agent import load_agent
from sgnutils.training.play import play
from sgnutils.training.presets import preset
from sgnutils.training.settings import Settings

PAPERS_HARD = task_settings(difficulty="hard", margin=0)
_UNLESS, _CYAN = ("unless", "something", "is", "cyan"), (0.0, 1.0, 1.0)
_OBJECTS = preset("objects-quick", reward="sparse", gamma=0.999, total_steps=1_500_000)
AGENTS = {
    "hindsight": preset("hindsight-hard-sparse", total_steps=2_400_000),
    "one score": _OBJECTS.replace(comparison="one_score"),
    "object-centric": _OBJECTS,
}
_TRAINING_ROOMS, _VALIDATION_ROOMS, _CHECKPOINTS = 60_000, 900, 6


def control_episode(rng: Random) -> Episode:
    """A sentence that needs a search of the whole room, and no comparison."""
    room = random_episode(PAPERS_HARD, rng, "plain")
    things, target = list(room.objects), room.target
    if rng.random() < 0.5:
        target = rng.choice([i for i in range(len(things)) if i != room.target])
        things[target] = replace(things[target], color=_CYAN)
    sentence = FreeText(words=(*str(room.instruction).split(), *_UNLESS))
    return Episode(sentence, room.agent, tuple(things), target)


def kept_apart(seed: int) -> dict[str, str]:
    """For each superlative, the shape that it never meets in the training of this seed."""
    return {word: SHAPES[(i + seed) % len(SHAPES)] for i, word in enumerate(SUPERLATIVES)}


def _is_new(sentence: Instruction, seed: int) -> bool:
    return (sentence.superlative, sentence.shape) in kept_apart(seed).items()


def training_rooms(seed: int, count: int, split: str = "training") -> list[Episode]:
    rng = Random(f"remedy {split} {seed}")
    known = [each for each in SENTENCES_BY_KIND["superlative"] if not _is_new(each, seed)]
    kinds: list[Callable[[], Episode]] = [
        lambda: room_for(rng.choice(known), PAPERS_HARD, rng),
        lambda: random_episode(PAPERS_HARD, rng, "plain"),
        lambda: control_episode(rng),
    ]
    return [kinds[i % len(kinds)]() for i in range(count)]


def settings_for(agent: str, seed: int) -> Settings:
    return AGENTS[agent].replace(
        seed=seed,
        words=_UNLESS,
        episodes=training_rooms(seed, _TRAINING_ROOMS),
        validation=training_rooms(seed, _VALIDATION_ROOMS, "validation"),
        validation_episodes=_VALIDATION_ROOMS,
        checkpoint_steps=AGENTS[agent].total_steps // _CHECKPOINTS,
    )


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


FOLDER, _FORMAT_VERSION = "remedy", 1


def _probe(folder: Path, steps: int) -> None:
    """One digit an episode: 1 for a win."""
    agent = load_agent(folder / "last.pt")
    wins = {
        name: "".join(str(int(attempt.outcome == "success")) for attempt in play(agent, rooms))
        for name, rooms in probe_rooms().items()
    }
    write_json(folder / f"probes-{steps}.json", wins)


def _stem(agent: str, seed: int) -> str:
    return f"{FOLDER}/{agent.replace(' ', '-')}/seed-{seed}"


def checkpoint(agent: str, seed: int, data: Path = DATA) -> Path:
    """The one that did best on validation."""
    return data / f"{_stem(agent, seed)}.pt"


def _record(name: str, seed: int, data: Path) -> dict[str, Any]:
    agent = trained(settings_for(name, seed), _probe)
    write_atomically(checkpoint(name, seed, data), (agent.folder / "best.pt").read_bytes())
    curve = agent.curve.filter(regex="steps|validation|cpu_seconds").round(4).to_dict("list")
    wins = [json.loads((agent.folder / f"probes-{n}.json").read_bytes()) for n in curve["steps"]]
    facts = {"version": _FORMAT_VERSION, "agent": name, "settings": agent.settings.to_dict()}
    return facts | {"curve": curve, "wins": wins}


def jobs(seeds: Sequence[int]) -> Iterator[Job]:
    for name, seed in product(AGENTS, seeds):
        stem = _stem(name, seed)
        yield json_job(stem.rpartition("/")[0], f"{stem}.json", partial(_record, name, seed))
