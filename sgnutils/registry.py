"""The tasks and the studies, by name.

As with Gymnasium's entry points, each is imported only when it is asked for. So the library
depends on none of the studies or related tasks.
"""

import importlib
import pkgutil
from types import ModuleType
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from sgnutils.training.agent import AgentTask


class Entry(NamedTuple):
    prefix: str  # of the task's presets and shipped agents
    task: str


TASKS = {
    "room": Entry("", "sgnutils.training.room_task:RoomTask"),
    "lilgym": Entry("lilgym-", "sgnutils.related.lilgym.task:LilGym"),
    "text_game": Entry("mud-", "sgnutils.related.text_game.task:TextGame"),
    "house": Entry("house-", "sgnutils.related.house.task:HouseTask"),
    "doom": Entry("doom-", "sgnutils.related.doom.task:Doom"),
}
# Each module offers figures(request).
STUDIES = (
    "studies.toys",
    "studies.replication",
    "studies.paper_tables",
    "studies.paper_figures",
    "studies.learning_order",
    "studies.repairs",
    "studies.twins",
    "studies.saliency",
    "studies.comparing",
    "studies.remedy",
    "studies.causes",
    "studies.choices",
    "studies.ablations",
    "studies.language",
    "studies.extended",
    "related.lilgym.results",
    "related.text_game.results",
    "related.house.results",
    "related.doom.results",
)


def task(name: str) -> "AgentTask":
    return pkgutil.resolve_name(TASKS[name].task)()


def task_of(preset: object) -> "AgentTask":
    """The task to which the name of a preset or of a shipped agent belongs."""
    fitting = (name for name, entry in TASKS.items() if str(preset).startswith(entry.prefix))
    return task(max(fitting, key=lambda name: len(TASKS[name].prefix)))


def studies() -> list[ModuleType]:
    return [importlib.import_module(f"sgnutils.{name}") for name in STUDIES]
