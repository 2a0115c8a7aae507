"""Scoring an agent: one row an episode, and a summary of such rows."""

import os
from collections.abc import Iterable
from typing import Any

import pandas as pd
from scipy.stats import binomtest

from sgnutils.files import PathLike, check_version, write_atomically
from sgnutils.task.episode import Episode, EpisodeLike, as_episode
from sgnutils.task.episode_files import load_episodes
from sgnutils.task.expert import plan
from sgnutils.task.settings import TaskSettings
from sgnutils.training.agent import Agent, load_agent
from sgnutils.training.play import Attempt, play

FORMAT_VERSION = 1
_SUMMARIZED = ("kind", "outcome", "success", "steps", "nav_error", "path_weighted_success")


def evaluate(
    agent: Agent | PathLike,
    episodes: PathLike | Iterable[EpisodeLike],
    *,
    renderer: str = "fast",
    seed: int = 0,
) -> pd.DataFrame:
    """Play each episode once, and return one row for each.

    `episodes` is a file, the name of a frozen set, or a list of episodes or their dictionaries.
    `seed` matters only to an agent that samples its actions.
    """
    agent = agent if isinstance(agent, Agent) else load_agent(agent)
    if isinstance(episodes, str | os.PathLike):
        episodes = load_episodes(episodes)
    listed = [as_episode(episode) for episode in episodes]
    if not listed:
        raise ValueError("there are no episodes to evaluate")
    return score(listed, play(agent, listed, renderer, seed), agent.settings)


def score(
    episodes: Iterable[Episode], attempts: Iterable[Attempt], settings: TaskSettings
) -> pd.DataFrame:
    rows: list[dict[str, Any]] = []
    for episode, attempt in zip(episodes, attempts, strict=True):
        success, steps = attempt.outcome == "success", len(attempt.actions)
        expert_steps = len(plan(episode, settings))
        rows.append(
            {
                "episode": len(rows),
                "instruction": str(episode.instruction),
                "kind": episode.instruction.kind,
                "word": episode.instruction.superlative or "plain",
                "outcome": attempt.outcome,
                "success": success,
                "steps": steps,
                "expert_steps": expert_steps,
                "nav_error": attempt.nav_error,
                "path_weighted_success": path_weighted(success, steps, expert_steps),
            }
        )
    return pd.DataFrame(rows)


def path_weighted(success: bool, steps: int, expert_steps: int) -> float:
    """Success, discounted for a longer way than the expert's, if the expert found one."""
    return success * (expert_steps / max(expert_steps, steps) if expert_steps else 1.0)


def summarize(results: pd.DataFrame, by: str | list[str] = "kind") -> pd.DataFrame:
    """Means for each group of rows, with Wilson's 95% interval around the success rate."""
    return results.groupby(by)[results.columns].apply(_summary).astype({"episodes": int})


def _summary(rows: Any) -> pd.Series:
    interval = binomtest(int(rows.success.sum()), len(rows)).proportion_ci(method="wilson")
    return pd.Series(
        {
            "episodes": len(rows),
            "success": rows.success.mean(),
            "low": interval.low,
            "high": interval.high,
            "wrong_object": (rows.outcome == "wrong_object").mean(),
            "timeout": (rows.outcome == "timeout").mean(),
            "steps": rows.steps.mean(),
            "nav_error": rows.nav_error.mean(),
            "path_weighted_success": rows.path_weighted_success.mean(),
        }
    )


def save_results(results: pd.DataFrame, path: PathLike) -> None:
    table = results.assign(version=FORMAT_VERSION)
    write_atomically(path, table.to_csv(index=False, float_format="%.3f").encode())


def load_results(path: PathLike, columns: Iterable[str] = _SUMMARIZED) -> pd.DataFrame:
    rows = read_table(path, {"version", *columns})
    check_version(rows.pop("version").max(), FORMAT_VERSION, path)
    return rows


def read_table(path: PathLike, needed: set[str]) -> pd.DataFrame:
    try:
        rows = pd.read_csv(path)
    except ValueError as error:
        raise ValueError(f"{path} is not a table: {error}") from None
    if missing := needed - set(rows):
        raise ValueError(f"{path} lacks the column {min(missing)!r}")
    if rows.empty or rows[list(needed)].isna().any(axis=None):
        raise ValueError(f"{path} is cut short: it has no rows, or empty cells")
    return rows
