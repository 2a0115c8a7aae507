"""The list of the shipped agents, which `sgn agents` prints."""

import pandas as pd

from sgnutils import registry
from sgnutils.studies.replication import shipped_run
from sgnutils.task.grammar import KINDS
from sgnutils.training.recipes import recipe_of
from sgnutils.training.room_task import rooms_of

_READING_ORDER = ("paper-224", "hindsight", "objects", "paper", "")  # how their names begin


def shipped_agents() -> pd.DataFrame:
    """Each agent of the room, with its test success in percent in the task that it trained in."""
    names = sorted(registry.task("room").shipped())
    names.sort(key=lambda name: [*map(name.startswith, _READING_ORDER)].index(True))
    rows = []
    for name in names:
        run = shipped_run(name)
        success = 100 * run.rows.groupby("kind").success.mean()
        rows.append(
            (name, recipe_of(run.settings).kind, rooms_of(run.settings), *success[[*KINDS]])
        )
    return pd.DataFrame(rows, columns=["Agent", "Kind", "Task", *map(str.title, KINDS)])
