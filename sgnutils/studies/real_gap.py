"""Hard's frozen test, split by what the experiment varies. See docs/study.md."""

import cmath
import functools
import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from sgnutils.display.figures import Request
from sgnutils.display.outputs import Output
from sgnutils.display.rooms import first_masks
from sgnutils.intervals import Gap
from sgnutils.studies import observers
from sgnutils.studies.varied_rooms import CLEAR_LEAD, bearing_of, offset
from sgnutils.task.episodes import Episode, load_test_sets
from sgnutils.task.grammar import KINDS

NAME = "test"
_ONE_VIEW = 60  # degrees, as the paper's network sees
_NEITHER = "not hidden and not small_lead"
GROUPS = {
    "all": "room >= 0",
    "target hidden": "hidden",
    "small lead": "not hidden and small_lead",
    "neither": _NEITHER,
    "neither, in one view": f"{_NEITHER} and not apart",
    "neither, apart": f"{_NEITHER} and apart",
    "neither, two candidates": f"{_NEITHER} and candidates == 2",
    "neither, more candidates": f"{_NEITHER} and candidates > 2",
    "neither, height": f"{_NEITHER} and quality == 'height'",
    "neither, distance": f"{_NEITHER} and quality == 'distance'",
}


def hidden_shares(episodes: Sequence[Episode]) -> np.ndarray:
    """How much of each target the other objects cover, when the agent faces it from the start."""
    facing = [
        replace(e, agent=replace(e.agent, heading=bearing_of(e.objects[e.target], e.agent)))
        for e in episodes
    ]
    alone = [replace(e, objects=(e.objects[e.target],), target=0) for e in facing]
    seen, whole = (
        (first_masks(rooms) == np.array([e.target for e in rooms])[:, None, None]).sum(axis=(1, 2))
        for rooms in (facing, alone)
    )
    return 1 - np.divide(seen, whole, out=np.ones(len(seen)), where=whole > 0)


def _properties(episode: Episode) -> dict[str, object]:
    sentence, things, start = episode.instruction, episode.objects, episode.agent
    places = [offset(things[i], start) for i in sentence.candidates(things, start)]
    quality = "height" if sentence.by_height else "distance"
    return {
        "kind": sentence.kind,
        "quality": quality,
        "candidates": len(places),
        "small_lead": sentence.margin(things, start) < CLEAR_LEAD[quality] - 1e-9,
        "apart": abs(cmath.phase(places[0] / places[:2][-1])) > math.radians(_ONE_VIEW),
    }


@functools.cache
def design() -> pd.DataFrame:
    episodes = load_test_sets("hard-margin0")
    facts = pd.DataFrame(map(_properties, episodes))
    return facts.assign(room=facts.index, episode=episodes, hidden=hidden_shares(episodes) > 0.5)


def split(rows: pd.DataFrame) -> pd.DataFrame:
    """In percent. A group is set against the plain episodes that are hidden if its own are."""
    table = []
    for agent, own in rows.groupby("agent", sort=False):
        superlatives, plain = (own[own.kind == kind] for kind in KINDS)
        for name, rule in GROUPS.items():
            group = superlatives.query(rule)
            alike = plain[plain.hidden.isin(group.hidden)]
            row = {"Agent": agent, "Rooms": name, "Episodes": str(len(group))}
            table.append(row | Gap.of(alike.success, group.success, paired=False).cells())
    return pd.DataFrame(table)


def figures(request: Request) -> Iterator[Output]:
    if request.has(observers.FOLDER, f"{NAME}-*.json"):
        yield "real_gap", split(observers.recorded(NAME, design(), request.data))
