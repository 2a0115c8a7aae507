"""The settings of a Doom run, and its presets."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar, Literal

from sgnrelated.doom.envs import MAX_STEPS
from sgnrelated.doom.rooms import VOCABULARY
from sgnrelated.task import Experiment
from sgnutils.checked import Rule
from sgnutils.models.settings import ModelSettings
from sgnutils.rl.settings import PPOSettings


@dataclass(frozen=True, kw_only=True)
class DoomSettings(ModelSettings, PPOSettings):
    task_name: ClassVar[str] = "doom"
    max_steps: ClassVar[int] = MAX_STEPS
    greedy: ClassVar[bool] = True  # the task scores the likeliest action

    difficulty: Literal["easy", "medium", "hard"] = "hard"
    """Five objects on a line ahead; at any depth ahead; or anywhere, as is the agent."""

    rules = (Rule(("odometry", "landmark_attention"), "Doom", lambda _: True),)

    @property
    def vocabulary(self) -> tuple[str, ...]:
        return VOCABULARY

    def problems(self) -> Iterator[str]:
        yield from super().problems()
        choices = {
            "architecture": ("gated", "objects"),
            "language": ("gru", "bag"),
            "encoder": ("cnn",),
        }
        for name, allowed in choices.items():
            if getattr(self, name) not in allowed:
                yield f"in Doom, {name} is {' or '.join(allowed)}"


_BASE = DoomSettings(num_envs=64, minibatches=4, reward_scale=1.0, validation_episodes=550)
PRESETS = {
    "doom-objects": _BASE.replace(
        architecture="objects",
        locator="touch",
        epochs=3,
        optimizer="muon",
        learning_rate=3e-3,
        perception_rate=5e-3,
        gamma=0.99,
        gamma_warmup=600_000,
        value_weight=1.0,
        entropy_weight=0.025,
        entropy_fade=0.75,
        total_steps=2_400_000,
        checkpoint_steps=300_000,
    ),
    "doom-gated": _BASE.replace(
        kernels=((8, 8), (0, 1), (1, 3)),
        strides=(8, 1, 1),
        rollout_steps=16,
        epochs=1,
        gamma=0.95,
        learning_rate=2e-4,  # with the rate and entropy of paper-easy-sparse, it learns nothing
        entropy_weight=0.005,
        total_steps=1_900_000,  # which take about as long
        checkpoint_steps=190_000,
    ),
}
EXPERIMENTS = [
    Experiment("Hard", "object-centric", PRESETS["doom-objects"], ships="doom-objects"),
    Experiment("Hard", "Gated-Attention", PRESETS["doom-gated"], ships="doom-gated"),
]
