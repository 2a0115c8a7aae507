"""Playing the matched pairs, and the files that hold how each episode ended.

A set of pairs is stored as one letter an episode: the superlative's, then the plain one's.
"""

import functools
import tempfile
from itertools import product
from pathlib import Path
from typing import Any

import pandas as pd

from sgnutils.files import DATA, PathLike, _path, read_json
from sgnutils.task._factorial import FORMS, draw_pairs
from sgnutils.task.episode import Episode
from sgnutils.training._ladder import RUNGS
from sgnutils.training.agent import Agent, load_agent
from sgnutils.training.play import play
from sgnutils.training.run import train
from sgnutils.training.settings import Settings

FOLDER, FORMAT_VERSION = "pairs", 1
SHIPPED = tuple(
    f"{recipe}{rooms}-dense"
    for rooms in ("easy", "hard")
    for recipe in ("paper-", "hindsight-", "")
)
ENDINGS = {"t": "target", "r": "rival", "o": "other", "-": "none"}
FILTERED = tuple(form for form in FORMS if FORMS[form])
_PAIRS, _PAIRS_IN_TRAINING = 400, 192


@functools.cache
def _episodes(difficulty: str, form: str, margin: int, count: int) -> tuple[Episode, ...]:
    return tuple(draw_pairs(difficulty, form, margin, count))


def _played(agent: Agent, form: str, margin: int, count: int) -> dict[str, Any]:
    episodes, letters = _episodes(agent.settings.difficulty, form, margin, count), ""
    for place, attempt in enumerate(play(agent, episodes)):
        asked = episodes[place - place % 2]  # a plain episode has its partner's rivals
        target, *rivals = asked.instruction.candidates(asked.objects, asked.agent)
        letters += {target: "t", -1: "-", **dict.fromkeys(rivals, "r")}.get(attempt.touched, "o")
    chance = sum(1 / len(episode.objects) for episode in episodes) / len(episodes)
    return {"form": form, "margin": margin, "chance": round(chance, 4), "endings": letters}


def record(name: str, agent: Agent, count: int = _PAIRS) -> dict[str, Any]:
    sets = [_played(agent, form, margin, count) for form, margin in product(FORMS, (1, 0))]
    settings = agent.settings.to_dict()
    return {"version": FORMAT_VERSION, "agent": name, "settings": settings, "best": sets}


def train_and_record(name: str, settings: Settings, count: int = _PAIRS) -> dict[str, Any]:
    """The rungs of the ladder also play at every checkpoint."""
    along, curves = list[dict[str, Any]](), list[pd.DataFrame]()

    def checkpointed(curve: pd.DataFrame) -> None:
        curves.append(curve.filter(regex="steps|validation|cpu_seconds").round(4))
        if name in RUNGS:
            latest, pairs = load_agent(Path(folder, "last.pt")), min(count, _PAIRS_IN_TRAINING)
            steps = {"steps": int(curve.steps.iloc[-1])}
            along.extend(steps | _played(latest, form, 1, pairs) for form in FILTERED)

    with tempfile.TemporaryDirectory() as folder:
        best = train(settings, folder, progress=False, on_checkpoint=checkpointed)
    return record(name, best, count) | {"curve": curves[-1].to_dict("list"), "in_training": along}


def rows_of(records: list[dict[str, Any]], part: str) -> pd.DataFrame:
    tables = []
    for each in records:
        for played in each.get(part, ()):
            endings = [ENDINGS[letter] for letter in played["endings"]]
            facts = {"agent": each["agent"], "seed": each["settings"]["seed"]}
            facts |= {key: played[key] for key in played if key != "endings"}
            sides = {"superlative": endings[::2], "plain": endings[1::2]}
            tables.append(pd.DataFrame(facts | {"pair": range(len(endings) // 2)} | sides))
    return pd.concat(tables, ignore_index=True)


def recorded(data: PathLike = DATA) -> list[dict[str, Any]]:
    if not (files := sorted((_path(data) / FOLDER).glob("*/*.json"))):
        raise FileNotFoundError(f"there are no matched pairs in {_path(data) / FOLDER}")
    return [read_json(file, FORMAT_VERSION) for file in files]
