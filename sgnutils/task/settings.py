"""The settings of the task."""

from dataclasses import dataclass
from typing import Any, Literal

from sgnutils.checked import Checked, bounded, part


@dataclass(frozen=True, kw_only=True)
class TaskSettings(Checked):
    difficulty: Literal["easy", "hard"] = "easy"
    """Four objects on a line ahead, or four to six anywhere."""
    reward: str = part("dense", "sparse")
    """dense or sparse: the paper's equation 3, with or without its progress term."""
    exposure: Literal["group", "sentence"] = "group"
    """What is drawn equally often: superlative and plain, as in the paper, or each sentence."""
    withhold: bool = False
    """Never draw a fixed fifth of the instructions. Every word still occurs."""
    wrong_object_penalty: float = bounded(0.0, 0, 1000)
    """Taken off the reward for touching another object. 0 in the paper's method."""
    step_length: float = bounded(0.5, 0.05, 2)
    """Metres moved by `forward`."""
    turn_angle: float = bounded(15.0, 1, 90)
    """Degrees turned by `left` and `right`."""
    max_steps: int = bounded(40, 1, 10_000)
    """The step limit of an episode."""
    obs_width: int = bounded(80, 8, 1024)
    """Image width in pixels."""
    obs_height: int = bounded(60, 8, 1024)
    """Image height in pixels."""


HARD: dict[str, Any] = {"difficulty": "hard", "turn_angle": 30.0, "max_steps": 80}


def task_settings(**changes: Any) -> TaskSettings:
    """The defaults of a difficulty, with changes."""
    defaults = HARD if changes.get("difficulty") == "hard" else {}
    return TaskSettings().replace(**defaults | changes)
