"""Agents in the study's fixed episodes: playing them now, or reading how they were played.

A design is a table with a row for each episode, which is in its column `episode`.
"""

from collections.abc import Iterable
from typing import Any

import pandas as pd

from sgnutils.display import style
from sgnutils.files import DATA, PathLike, as_path
from sgnutils.studies.records import records_in
from sgnutils.studies.replication import plain_name
from sgnutils.studies.varied_rooms import plain_twin
from sgnutils.task.episodes import Episode
from sgnutils.training.agent import load_agent
from sgnutils.training.play import play

FOLDER, FORMAT_VERSION = "observers", 1
SHIPPED = (
    "paper-224-hard",
    "hindsight-hard-dense",
    "hindsight-hard-sparse",
    "objects-hard-dense",
    "objects-hard-sparse",
)


def with_twins(rooms: dict[int, Episode], **labels: object) -> pd.DataFrame:
    """The design of some numbered rooms, each followed by its plain twin."""
    return pd.DataFrame(
        labels | {"room": number, "kind": episode.instruction.kind, "episode": episode}
        for number, room in rooms.items()
        for episode in (room, plain_twin(room))
    )


def _judged(design: pd.DataFrame, agent: str, touched: Iterable[int]) -> pd.DataFrame:
    rows = design.assign(agent=plain_name(agent), touched=list(touched))
    return rows.assign(success=rows.touched == [episode.target for episode in rows.episode])


def played(agent: PathLike, design: pd.DataFrame) -> pd.DataFrame:
    """Adds what a shipped agent, or that of a run folder, touched in each episode (-1: nothing)."""
    episodes = list(dict.fromkeys(design.episode))
    attempts = dict(zip(episodes, play(load_agent(agent), episodes), strict=True))
    return _judged(design, str(agent), (attempts[each].touched for each in design.episode))


def recorded(name: str, design: pd.DataFrame, data: PathLike = DATA) -> pd.DataFrame:
    """The same rows, for each shipped agent."""
    records = records_in(as_path(data) / FOLDER, f"{name}-*.json", FORMAT_VERSION)
    touched = {record["agent"]: record["touched"] for record in records}
    tables = (_judged(design, agent, touched[agent]) for agent in SHIPPED if agent in touched)
    return pd.concat(tables, ignore_index=True)


def looks(agents: Iterable[str]) -> dict[str, dict[str, Any]]:
    """A recipe keeps its colour. An agent of the sparse reward is dashed and hollow."""
    sparse = {"linestyle": "--", "mfc": "white"}
    return {
        name: look
        | {"linestyle": "-", "lw": 1, "marker": "o", "ms": 3}
        | (sparse if name.endswith("sparse") else {})
        for name, look in style.looks(list(agents)).items()
    }
