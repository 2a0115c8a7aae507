"""Scoring an agent: one row an episode, and a summary of such rows."""

import contextlib
import itertools
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_bool_dtype

from sgnutils import storage
from sgnutils.files import PathLike, as_path, check_version, write_atomically
from sgnutils.intervals import mean_return, wilson
from sgnutils.task.episodes import Episode, EpisodeLike, as_episode, load_episodes
from sgnutils.task.expert import plan
from sgnutils.task.generator import START_X
from sgnutils.task.grammar import FREE, KINDS
from sgnutils.task.render import make_renderer
from sgnutils.task.settings import TaskSettings
from sgnutils.task.world import ACTIONS, OUTCOMES, World
from sgnutils.training.agent import Agent, load_agent
from sgnutils.training.play import Attempt, play_out_rooms, rooms_at_once

FORMAT_VERSION = 1
SUMMARIZED = ("kind", "outcome", "success", "steps", "nav_error", "path_weighted_success")
_MEANS = ("steps", "reward", "nav_error", "path_weighted_success")
# Every other column that is asked for holds numbers.
_TEXT = re.compile("instruction|kind|word|outcome|wording|probe|space|slot|means|other|example")
_TRUE = ("true", "1", "1.0")
_ONE_OF = {"kind": (*KINDS, FREE), "outcome": OUTCOMES}


def evaluate(
    agent: Any,
    episodes: Any = None,
    *,
    renderer: str = "fast",
    seed: int = 0,
    settings: TaskSettings | None = None,
) -> pd.DataFrame:
    """Play each episode once, and return one row for each.

    `agent` is one of ours, its name or its folder; or anything with `reset()` and
    `act(observation)`; or a Stable-Baselines3 model. The last two play under `settings`. By
    default those are of the room that it trained in, if it knows that, or else of each episode's.
    `episodes` is a file, the name of a frozen set, or a list of episodes or their dictionaries.
    An agent of ours plays its own test episodes by default.
    `seed` matters only to an agent of ours that samples its actions.
    For an agent of a related task, `episodes` names a split, such as "test".
    For that of a GymTask, it may also be a number of episodes, or their seeds.
    """
    if agent is None:
        raise ValueError("there is no agent to evaluate: did its training finish?")
    agent = load_agent(agent) if isinstance(agent, str | os.PathLike) else agent
    if isinstance(agent, Agent):
        if settings:
            raise ValueError("settings is for agents from elsewhere: ours play under their own")
        episodes = agent.task.test_episodes(agent.settings) if episodes is None else episodes
        return agent.task.evaluate(agent, episodes, renderer, seed)
    known = settings or _own_settings(agent)
    listed = listed_episodes(episodes, known)
    moves = [known or _usual_settings(episode) for episode in listed]
    parts = []
    for settings, group in itertools.groupby(zip(moves, listed, strict=True), lambda pair: pair[0]):
        rooms = [episode for _, episode in group]
        parts.append(score(rooms, _play_one_by_one(agent, rooms, settings, renderer), settings))
    return pd.concat(parts, ignore_index=True).assign(episode=range(len(listed)))


def _own_settings(agent: Any) -> TaskSettings | None:
    """Those that an agent carries, or those of the room of a Stable-Baselines3 model."""
    settings = getattr(agent, "settings", None)
    if settings is None and (envs := getattr(agent, "get_env", lambda: None)()):
        with contextlib.suppress(AttributeError):
            settings = envs.get_attr("unwrapped")[0].settings
    return settings if isinstance(settings, TaskSettings) else None


def _usual_settings(episode: Episode) -> TaskSettings:
    faces_the_room = (episode.agent.x, episode.agent.heading) == (START_X, 0)
    return TaskSettings(difficulty="easy" if faces_the_room else "hard")


def listed_episodes(
    episodes: PathLike | Iterable[EpisodeLike], settings: TaskSettings | None = None
) -> list[Episode]:
    if isinstance(episodes, str | os.PathLike):
        return load_episodes(episodes, settings=settings)
    listed = [as_episode(each, settings) for each in (() if episodes is None else episodes)]
    if not listed:
        raise ValueError("there are no episodes to evaluate")
    return listed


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
        yield from play_out_rooms([episode], settings, choose)


def summarize(results: pd.DataFrame, by: str | list[str] = "kind") -> pd.DataFrame:
    """For each group of rows, the mean of every measure that the rows have.

    `low` and `high` are the 95% limits of the first one: success, or else the return.
    """
    if not {"success", "reward"} & set(results):
        raise ValueError("these are no rows from evaluate(): they lack a success and a reward")
    results = results.reset_index(drop=results.index.names == [None])
    measures = results.filter(["success", "reward"]).iloc[:, :1].copy()
    if "outcome" in results:
        endings = OUTCOMES[2:] if results.outcome.isin(OUTCOMES).all() else results.outcome.unique()
        for ending in sorted(set(endings) - {"success"}, reverse=True):
            measures[ending] = results.outcome == ending
    for name in (name for name in _MEANS if name in results):
        measures[name] = results[name]
    grouped = results.groupby(by)[list(results)]
    return grouped.apply(lambda rows: _summary(measures.loc[rows.index])).astype({"episodes": int})


def _summary(measures: pd.DataFrame) -> pd.Series:
    means, score = measures.mean().to_dict(), measures.iloc[:, 0]
    if score.name == "success":
        low, high = wilson(score.mean(), len(score))
    else:
        _, low, high = mean_return([score])
    first = {"episodes": len(score), score.name: score.mean(), "low": low, "high": high}
    return pd.Series(first | means)


def load_results(path: PathLike, columns: Iterable[str] = SUMMARIZED) -> pd.DataFrame:
    """Saved rows. They must have these columns, with values that make sense."""
    needed = {"version", *columns}
    rows = storage.read_table(as_path(path), needed)
    for name in sorted(needed):
        if _TEXT.fullmatch(name):
            wrong = ~rows[name].isin(_ONE_OF.get(name) or rows[name])
        elif name == "success":
            wrong = ~rows[name].astype(str).str.lower().isin([*_TRUE, "false", "0", "0.0"])
        else:
            wrong = ~np.isfinite(pd.to_numeric(rows[name], errors="coerce"))
        if wrong.any():
            row = int(wrong.argmax())
            raise ValueError(f"{path}, row {row + 1}: {name} cannot be {rows[name][row]!s:.40}")
    if "success" in needed and not is_bool_dtype(rows.success):
        rows["success"] = rows.success.astype(str).str.lower().isin(_TRUE)
    if "reason" in rows:  # a success has none
        rows["reason"] = rows.reason.fillna("").astype(str)
    check_version(rows.pop("version").max(), FORMAT_VERSION, path)
    return rows


def score(
    episodes: Iterable[Episode], attempts: Iterable[Attempt], settings: TaskSettings
) -> pd.DataFrame:
    episodes, attempts = list(episodes), list(attempts)
    rows: list[dict[str, Any]] = []
    for episode, attempt, seen in zip(
        episodes, attempts, _target_seen(episodes, attempts, settings), strict=True
    ):
        success, steps = attempt.outcome == "success", len(attempt.actions)
        expert_steps = len(plan(episode, settings))
        rows.append(
            {
                "episode": len(rows),
                "instruction": str(episode.instruction),
                "kind": episode.instruction.kind,
                "word": episode.instruction.word,
                "outcome": attempt.outcome,
                "success": success,
                "steps": steps,
                "expert_steps": expert_steps,
                "nav_error": attempt.nav_error,
                "path_weighted_success": path_weighted(success, steps, expert_steps),
                "touched": attempt.touched,
                "target_seen": seen,
                "reason": reason(episode, attempt, seen),
            }
        )
    return pd.DataFrame(rows)


def _target_seen(
    episodes: list[Episode], attempts: list[Attempt], settings: TaskSettings
) -> Iterator[bool]:
    """Whether the target had a pixel in any image on which the agent acted."""
    painter, size = make_renderer("fast", settings), rooms_at_once(settings)
    for start in range(0, len(episodes), size):
        world = World.of(settings, episodes[start : start + size])
        walks = [attempt.actions for attempt in attempts[start : start + size]]
        seen, step = np.zeros(len(walks), bool), 0
        while len(rooms := np.flatnonzero(~seen & [len(walk) > step for walk in walks])):
            masks: Any = painter.render(world, rooms)[1]
            seen[rooms] = (masks == world.target[rooms, None, None]).any(axis=(1, 2))
            world.advance(rooms, np.array([walks[room][step] for room in rooms]))
            step += 1
        yield from seen.tolist()


def reason(episode: Episode, attempt: Attempt, target_seen: bool) -> str:
    """Why an episode was lost: the first reason that applies, or "" for a success."""
    if attempt.outcome == "success":
        return ""
    if not target_seen:
        return "unseen"
    if attempt.outcome == "timeout":
        return "timeout"
    rivals = episode.instruction.candidates(episode.objects, episode.agent)
    return "rival" if attempt.touched in rivals else "other object"


def path_weighted(success: bool, steps: int, expert_steps: int) -> float:
    """Success, discounted for a longer way than the expert's, if the expert found one."""
    return success * (expert_steps / max(expert_steps, steps) if expert_steps else 1.0)


def save_results(results: pd.DataFrame, path: PathLike) -> None:
    """Write the rows of `evaluate` as a CSV file, which `load_results` reads."""
    table = results.assign(version=FORMAT_VERSION)
    write_atomically(path, table.to_csv(index=False, float_format="%.3f").encode())
