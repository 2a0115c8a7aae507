"""Superlative learning in semantic goal navigation.

Importing this package registers the environments, and loads neither torch nor OpenGL.
"""

import importlib
import itertools
import sys
from typing import TYPE_CHECKING, Any

import gymnasium

from sgnutils._moved import Aliases
from sgnutils.task.episode_files import load_episodes, save_episodes
from sgnutils.task.generator import generate_episodes
from sgnutils.task.parser import parse

if TYPE_CHECKING:
    from sgnutils.analysis.evaluation import evaluate, summarize
    from sgnutils.analysis.figures import export_ablation
    from sgnutils.analysis.results.ablations import ablate
    from sgnutils.training.agent import load_agent
    from sgnutils.training.presets import preset
    from sgnutils.training.run import train

__version__ = "0.1.0"
__all__ = [
    "ablate",
    "evaluate",
    "export_ablation",
    "generate_episodes",
    "load_agent",
    "load_episodes",
    "parse",
    "preset",
    "save_episodes",
    "summarize",
    "train",
]

_LOADED_ON_USE = {
    "ablate": "analysis.results.ablations",
    "evaluate": "analysis.evaluation",
    "export_ablation": "analysis.figures",
    "summarize": "analysis.evaluation",
    "load_agent": "training.agent",
    "preset": "training.presets",
    "train": "training.run",
}


def __getattr__(name: str) -> Any:
    if name not in _LOADED_ON_USE:
        raise AttributeError(f"module 'sgnutils' has no attribute {name!r}")
    return getattr(importlib.import_module(f"sgnutils.{_LOADED_ON_USE[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]


sys.meta_path.append(Aliases())  # type: ignore[arg-type]

for _difficulty in ("easy", "medium", "hard"):
    gymnasium.register(
        f"SGN-{_difficulty.title()}-v0",
        entry_point="sgnutils.task.envs:SGNEnv",
        vector_entry_point="sgnutils.task.envs:SGNVectorEnv",
        kwargs={"difficulty": _difficulty},
    )

for _look, _start in itertools.product(("Tower", "Scatter"), ("Scratch", "FlipIt")):
    gymnasium.register(
        f"LilGym-{_look}{_start}-v0",
        entry_point="sgnutils.related.lilgym._envs:LilGymEnv",
        vector_entry_point="sgnutils.related.lilgym._envs:LilGymVectorEnv",
        kwargs={"look": _look.lower(), "start": _start.lower()},
    )

gymnasium.register("House-v0", entry_point="sgnutils.related.house._envs:HouseEnv")

for _world in ("home", "fantasy"):
    gymnasium.register(
        f"MUD-{_world.title()}-v0",
        entry_point="sgnutils.related.text_game._envs:TextGameEnv",
        vector_entry_point="sgnutils.related.text_game._envs:TextGameVectorEnv",
        kwargs={"world": _world},
    )
