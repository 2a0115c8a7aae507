"""Named settings. Those that start with "paper-" keep to the paper's method."""

from typing import Any

from sgnutils.checked import suggestion
from sgnutils.task.settings import HARD
from sgnutils.training.settings import Settings

_TUNED = Settings(
    crop_top=1 / 3,
    film=True,
    spotlight=True,
    odometry=True,
    shortcut=True,
    optimizer="muon",
    learning_rate=3e-3,
    warmup_share=1.0,
    perception_weight=1.0,
    goal_weight=1.0,
    entropy_weight=0.003,
    greedy=True,
)
PRESETS = {
    "easy-dense": _TUNED,
    "hard-dense": _TUNED.replace(**HARD, rollout_steps=32),
    "paper-easy-dense": Settings(),
    "quick": _TUNED,
    "paper-224": Settings(
        obs_width=224,
        obs_height=224,
        channels=(128, 64, 64),
        kernels=((8, 8), (4, 4), (4, 4)),
        strides=(4, 2, 2),
        sentence_size=256,
        train_episodes=3000,
    ),
}


def preset(name: str, **changes: Any) -> Settings:
    """The settings of a preset, with any changes: `preset("easy-dense", seed=1)`."""
    if name not in PRESETS:
        raise ValueError(f"unknown preset {name!r}: {suggestion(str(name), PRESETS)}")
    return PRESETS[name].replace(**changes)
