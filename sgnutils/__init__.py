"""Superlative learning in semantic goal navigation.

Importing this package registers the environments, and loads neither torch nor OpenGL.
"""

import importlib
from typing import TYPE_CHECKING, Any

from sgnutils import registry
from sgnutils.task.episodes import Episode, load_episodes, load_test_sets, save_episodes
from sgnutils.task.generator import generate_episodes
from sgnutils.task.grammar import INSTRUCTIONS, KINDS, SUPERLATIVES, VOCABULARY, Instruction
from sgnutils.task.parser import parse
from sgnutils.task.room import COLORS, SHAPES, Pose, Thing
from sgnutils.task.settings import TaskSettings

if TYPE_CHECKING:
    from sgnutils.display.ablations import export_ablation
    from sgnutils.display.replays import load_replays, replay, save_replays, watch
    from sgnutils.exercises import Case, Checker, Trials
    from sgnutils.models.pretrained import PretrainedUnavailable
    from sgnutils.rl.run_folder import read_curve
    from sgnutils.task.render.reference import OpenGLUnavailable
    from sgnutils.training.ablate import ablate
    from sgnutils.training.agent import load_agent
    from sgnutils.training.choices import evaluate_choices
    from sgnutils.training.differences import differences
    from sgnutils.training.evaluate import evaluate, load_results, save_results, summarize
    from sgnutils.training.play import play
    from sgnutils.training.presets import preset
    from sgnutils.training.records import load_runs
    from sgnutils.training.room_agent import reworded
    from sgnutils.training.settings import Settings
    from sgnutils.training.train import train

__version__ = "0.3.0"
__all__ = [
    "COLORS",
    "Case",
    "Checker",
    "Episode",
    "INSTRUCTIONS",
    "Instruction",
    "KINDS",
    "OpenGLUnavailable",
    "Pose",
    "PretrainedUnavailable",
    "SHAPES",
    "SUPERLATIVES",
    "Settings",
    "TaskSettings",
    "Thing",
    "Trials",
    "VOCABULARY",
    "ablate",
    "differences",
    "evaluate",
    "evaluate_choices",
    "export_ablation",
    "generate_episodes",
    "load_agent",
    "load_episodes",
    "load_replays",
    "load_results",
    "load_runs",
    "load_test_sets",
    "parse",
    "play",
    "preset",
    "read_curve",
    "replay",
    "reworded",
    "save_episodes",
    "save_replays",
    "save_results",
    "summarize",
    "train",
    "watch",
]

_LOADED_ON_USE = {
    "display.ablations": ("export_ablation",),
    "display.replays": ("load_replays", "replay", "save_replays", "watch"),
    "exercises": ("Case", "Checker", "Trials"),
    "models.pretrained": ("PretrainedUnavailable",),
    "rl.run_folder": ("read_curve",),
    "task.render.reference": ("OpenGLUnavailable",),
    "training.ablate": ("ablate",),
    "training.agent": ("load_agent",),
    "training.choices": ("evaluate_choices",),
    "training.differences": ("differences",),
    "training.evaluate": ("evaluate", "load_results", "save_results", "summarize"),
    "training.play": ("play",),
    "training.presets": ("preset",),
    "training.records": ("load_runs",),
    "training.room_agent": ("reworded",),
    "training.settings": ("Settings",),
    "training.train": ("train",),
}


def __getattr__(name: str) -> Any:
    for module, names in _LOADED_ON_USE.items():
        if name in names:
            return getattr(importlib.import_module(f"sgnutils.{module}"), name)
    raise AttributeError(f"module 'sgnutils' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]


registry.register_environments()
