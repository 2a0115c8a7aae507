"""Scoring an agent: one row an episode, and a summary of such rows."""

import io
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_bool_dtype

from sgnutils import _wing
from sgnutils.analysis._intervals import wilson
from sgnutils.files import PathLike, _checked_bytes, check_version
from sgnutils.task.episode import Episode, EpisodeLike, as_episode
from sgnutils.task.episode_files import load_episodes
from sgnutils.task.render import make_renderer
from sgnutils.task.settings import TaskSettings
from sgnutils.task.world import ACTIONS, OUTCOMES, World
from sgnutils.training._scoring import FORMAT_VERSION, path_weighted, save_results, score
from sgnutils.training.agent import Agent, load_agent
from sgnutils.training.play import Attempt, _attempts, play

__all__ = [
    "FORMAT_VERSION",
    "evaluate",
    "load_results",
    "path_weighted",
    "read_table",
    "save_results",
    "score",
    "summarize",
]

_SUMMARIZED = ("kind", "outcome", "success", "steps", "nav_error", "path_weighted_success")
# Every other column that is asked for holds numbers.
_TEXT = re.compile(
    "instruction|kind|word|outcome|wording|probe|inputs|space|slot|means|other|example"
)
_ONE_OF = {"kind": ("superlative", "plain"), "outcome": OUTCOMES}


def evaluate(
    agent: Any,
    episodes: PathLike | Iterable[EpisodeLike],
    *,
    renderer: str = "fast",
    seed: int = 0,
    settings: TaskSettings | None = None,
) -> pd.DataFrame:
    """Play each episode once, and return one row for each.

    `agent` is one of ours, its name or its folder; or anything with `reset()` and
    `act(observation)`; or a Stable-Baselines3 model. The last two play under `settings`, by
    default those of Hard if an episode starts as only Hard's do, and otherwise those of Easy.
    `episodes` is a file, the name of a frozen set, or a list of episodes or their dictionaries.
    `seed` matters only to an agent of ours that samples its actions.
    For an agent of a related task, `episodes` names a split, such as "test".
    """
    agent = load_agent(agent) if isinstance(agent, str | os.PathLike) else agent
    if related := _wing.of_settings(getattr(agent, "settings", None)):
        if (renderer, seed, settings) != ("fast", 0, None):
            raise ValueError("renderer, seed and settings are for agents in the room")
        return related.evaluate(agent, episodes)
    if isinstance(episodes, str | os.PathLike):
        episodes = load_episodes(episodes)
    listed = [as_episode(episode) for episode in episodes]
    if not listed:
        raise ValueError("there are no episodes to evaluate")
    if isinstance(agent, Agent):
        if settings:
            raise ValueError("settings is for agents from elsewhere: ours play under their own")
        return score(listed, play(agent, listed, renderer, seed), agent.settings)
    settings = settings or getattr(agent, "settings", None)
    if not isinstance(settings, TaskSettings):
        hard = any((episode.agent.x, episode.agent.heading) != (1, 0) for episode in listed)
        settings = TaskSettings(difficulty="hard" if hard else "easy")
    return score(listed, _play_one_by_one(agent, listed, settings, renderer), settings)


def _play_one_by_one(
    agent: Any, episodes: Sequence[Episode], settings: TaskSettings, renderer: str
) -> Iterator[Attempt]:
    acts = hasattr(agent, "reset") and hasattr(agent, "act")
    if not acts and not hasattr(agent, "predict"):
        raise ValueError(f"an agent needs reset() and act(observation), unlike {agent!r:.80}")
    painter, state = make_renderer(renderer, settings), None

    def choose(world: World, room: np.ndarray) -> np.ndarray:
        nonlocal state
        observation = {
            "image": painter.render(world, room)[0][0],
            "instruction": world.tokens[0].copy(),
        }
        if acts:
            action = agent.act(observation)
        else:
            action, state = agent.predict(observation, state)
        if np.size(action) != 1 or np.asarray(action).item() not in range(len(ACTIONS)):
            raise ValueError(f"an action is 0 (left), 1 (right) or 2 (forward), not {action!r:.80}")
        return np.ravel(action)

    for episode in episodes:
        state = None
        if acts:
            agent.reset()
        yield from _attempts([episode], settings, choose)


def summarize(results: pd.DataFrame, by: str | list[str] = "kind") -> pd.DataFrame:
    """Means for each group of rows, with Wilson's 95% interval around the success rate."""
    return results.groupby(by)[results.columns].apply(_summary).astype({"episodes": int})


def _summary(rows: Any) -> pd.Series:
    low, high = wilson(rows.success.mean(), len(rows))
    summary = {"episodes": len(rows), "success": rows.success.mean(), "low": low, "high": high}
    if "nav_error" not in rows and "reward" in rows:  # a related task's
        return pd.Series(summary | {"steps": rows.steps.mean(), "reward": rows.reward.mean()})
    return pd.Series(
        {
            **summary,
            "wrong_object": (rows.outcome == "wrong_object").mean(),
            "timeout": (rows.outcome == "timeout").mean(),
            "steps": rows.steps.mean(),
            "nav_error": rows.nav_error.mean(),
            "path_weighted_success": rows.path_weighted_success.mean(),
        }
    )


def load_results(path: PathLike, columns: Iterable[str] = _SUMMARIZED) -> pd.DataFrame:
    rows = read_table(path, {"version", *columns})
    check_version(rows.pop("version").max(), FORMAT_VERSION, path)
    return rows


def read_table(path: PathLike, needed: set[str]) -> pd.DataFrame:
    content = _checked_bytes(path)
    try:
        rows = pd.read_csv(io.BytesIO(content), keep_default_na=False, na_values=[""])
    except ValueError as error:
        raise ValueError(f"{path} is not a table: {str(error).strip()}") from None
    if missing := needed - set(rows):
        raise ValueError(f"{path} lacks the column {min(missing)!r}, or has no commas between them")
    rows = rows.dropna(how="all").reset_index(drop=True)
    if rows.empty or rows[list(needed)].isna().any(axis=None):
        raise ValueError(f"{path} is cut short: it has no rows, or empty cells")
    for name in sorted(needed):
        if _TEXT.fullmatch(name):
            wrong = ~rows[name].isin(_ONE_OF.get(name) or rows[name])
        elif name == "success":
            wrong = ~rows[name].astype(str).str.lower().isin(
                ["true", "false", "1", "0", "1.0", "0.0"]
            )
        else:
            wrong = ~np.isfinite(pd.to_numeric(rows[name], errors="coerce"))
        if wrong.any():
            row = int(wrong.argmax())
            raise ValueError(f"{path}, row {row + 1}: {name} cannot be {rows[name][row]!s:.40}")
    if "success" in needed and not is_bool_dtype(rows.success):
        rows["success"] = rows.success.astype(str).str.lower().isin(["true", "1", "1.0"])
    return rows
