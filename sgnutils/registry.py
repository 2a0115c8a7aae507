"""The tasks and the studies, by name. Each is imported only when it is asked for.

Another package adds its own through the entry points sgnutils.tasks, sgnutils.environments and
sgnutils.projects.
"""

import functools
import pkgutil
from importlib import metadata
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, NoReturn

import gymnasium

from sgnutils.files import DATA

if TYPE_CHECKING:
    from sgnutils.training.agent import AgentTask

_TASKS = {
    "room": "sgnutils.training.room_task:RoomTask",
    "gym": "sgnutils.training.gym_runs:GymRuns",
}
_STUDIES = (
    "toys replication paper_tables paper_figures learning_order repairs twins saliency comparing "
    "interventions real_gap constancy choices ablations language extended"
)
# These are known only so that a message can say what to install.
_RELATED_TASKS = ("doom", "house", "lilgym", "mud", "text_game")
_RELATED_IDS = (
    "Doom-Easy Doom-Medium Doom-Hard House MUD-Home MUD-Fantasy "
    "LilGym-TowerScratch LilGym-TowerFlipIt LilGym-ScatterScratch LilGym-ScatterFlipIt"
)


class Project(NamedTuple):
    """Some studies, and the folder of their shipped records."""

    data: Path
    studies: tuple[str, ...]  # modules, each of which offers figures(request)


@functools.cache
def _entry_points() -> Any:
    return metadata.entry_points()


def _added(kind: str) -> Any:
    return _entry_points().select(group=f"sgnutils.{kind}")


def _not_installed(name: str, **_: Any) -> NoReturn:
    raise ValueError(
        f"{name} belongs to the related papers' tasks, which are installed apart: in a checkout "
        'of this project, run pip install "./related[doom]"'
    )


def register_environments() -> None:
    for difficulty in ("easy", "medium", "hard"):
        gymnasium.register(
            f"SGN-{difficulty.title()}-v0",
            entry_point="sgnutils.task.envs:SGNEnv",
            vector_entry_point="sgnutils.task.envs:SGNVectorEnv",
            kwargs={"difficulty": difficulty},
        )
    for entry in _added("environments"):
        entry.load()()
    for name in (f"{stem}-v0" for stem in _RELATED_IDS.split()):
        if name not in gymnasium.registry:
            gymnasium.register(name, functools.partial(_not_installed, name))


def is_installed(name: str) -> bool:
    """False only for the name of a related task whose package is missing."""
    return name not in _RELATED_TASKS or name in _added("tasks").names


def task_of_run(name: str) -> "AgentTask":
    """By the name in a run's files. That of a GymTask's run is its environment's."""
    return task(name if name in (*_TASKS, *_added("tasks").names, *_RELATED_TASKS) else "gym")


def task(name: str) -> "AgentTask":
    if name in _TASKS:
        return pkgutil.resolve_name(_TASKS[name])()
    if not is_installed(name):
        _not_installed(repr(name))
    return _added("tasks")[name].load()()


def task_of(preset: object) -> "AgentTask":
    """The task to which the name of a preset or of a shipped agent belongs."""
    first_word, hyphen, _ = str(preset).partition("-")
    return task(
        first_word if hyphen and first_word in (*_added("tasks").names, *_RELATED_TASKS) else "room"
    )


def added_tasks() -> list["AgentTask"]:
    """Those of other packages. A task may be listed under several names."""
    return [kind() for kind in dict.fromkeys(entry.load() for entry in _added("tasks"))]


def projects() -> list[Project]:
    ours = Project(DATA, tuple(f"sgnutils.studies.{name}" for name in _STUDIES.split()))
    return [ours, *(entry.load() for entry in _added("projects"))]
