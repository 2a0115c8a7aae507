"""Result rows: one for each episode that was played."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pandas as pd

from sgnutils.files import PathLike, write_atomically
from sgnutils.fingerprint import fingerprint
from sgnutils.rl.run_folder import differences
from sgnutils.task.episode import Episode
from sgnutils.task.expert import plan
from sgnutils.task.settings import TaskSettings
from sgnutils.training import _splits
from sgnutils.training.agent import Agent
from sgnutils.training.play import Attempt, play
from sgnutils.training.settings import Settings

FORMAT_VERSION = 1
TEST_ROWS = "test-fast.csv"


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


def save_results(results: pd.DataFrame, path: PathLike) -> None:
    table = results.assign(version=FORMAT_VERSION)
    write_atomically(path, table.to_csv(index=False, float_format="%.3f").encode())


def run_mark(settings: Settings, rows: int) -> str:
    """A column of a run's own test rows, which shows if they are another run's, or too few."""
    return "run-" + fingerprint([rows, sorted(differences(settings, Settings()).items())])


def test_rows(agent: Agent) -> pd.DataFrame:
    episodes = _splits.test(agent.settings)
    return score(episodes, play(agent, episodes), agent.settings)


def save_test_rows(agent: Agent, folder: Path) -> None:
    rows = test_rows(agent)
    save_results(rows.assign(run=run_mark(agent.settings, len(rows))), folder / TEST_ROWS)
