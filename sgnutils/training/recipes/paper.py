"""The paper's method: PPO on the reward alone. The other recipes add to it."""

import math
from typing import Any

from gymnasium.vector import VectorEnv

from sgnutils.models.encoders import layer_sizes
from sgnutils.models.odometer import WithOdometry
from sgnutils.rl.learner import Learner
from sgnutils.rl.protocols import ExtraLoss
from sgnutils.training.presets import PRESETS
from sgnutils.training.room_learner import RoomLearner
from sgnutils.training.settings import Settings
from sgnutils.training.supervised import LabelHeads

_SIZES = ("obs_width", "obs_height", "channels", "kernels")
_FLOAT = 4  # bytes
_PER_WEIGHT = 3 * _FLOAT  # the weight, its gradient and the optimiser's average


class Recipe:
    learner_type: type[Learner] = RoomLearner
    judges_wins = False  # whether it works out from the reward which episodes it has won

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.image_bytes = 3 * settings.obs_width * settings.obs_height
        self.rollout_frames = settings.num_envs * settings.rollout_steps

    @staticmethod
    def is_needed_by(settings: Settings) -> bool:
        return True

    @property
    def kind(self) -> str:
        """What a reader is told of such an agent."""
        settings, full_size = self.settings, PRESETS["paper-224"]
        if not settings.runs_papers_network or settings.extra_loss != "none":
            return "PPO"
        is_full_size = all(getattr(settings, size) == getattr(full_size, size) for size in _SIZES)
        return "the paper's network" if is_full_size else "the small network"

    def reads_frames_on_the_cpu(self) -> bool:
        """Another recipe, or a user's own loss, may need the pixels or their masks as arrays."""
        return type(self) is not Recipe or self.settings.extra_loss != "none"

    def with_senses(self, envs: VectorEnv) -> VectorEnv:
        """The rooms, with what the agent works out for itself added to each observation."""
        return WithOdometry(envs, self.settings)

    def losses(self, model: Any, envs: VectorEnv) -> dict[str, ExtraLoss]:
        """Those beside PPO's. Their names and their order are part of a checkpoint."""
        # These heads stay unused here, but stored optimiser states count on them.
        return {"supervised": LabelHeads(model, self.settings)}

    def frames_in_a_batch(self) -> float:
        return self.rollout_frames / self.settings.minibatches

    def memory_needs(self) -> dict[str, float]:
        """The least bytes that a run takes, by the settings that decide them."""
        settings, weights, features = self.settings, 0, 0
        if settings.encoder == "cnn" and settings.architecture in ("gated", "alfred"):
            layers = layer_sizes(settings, settings.obs_height, settings.obs_width)
            weights = sum(depth * maps * math.prod(size) for (depth, maps, size, *_), _ in layers)
            weights += 0 if settings.spotlight else layers[-1][1] * settings.dense_size
            features = sum(size for _, size in layers)
        features += settings.dense_size + 4 * settings.memory_size
        rollout, batch = self.rollout_frames * self.image_bytes, self.frames_in_a_batch()
        return {
            "num_envs, rollout_steps, obs_width or obs_height": rollout,
            "channels, kernels, dense_size, obs_width or obs_height": weights * _PER_WEIGHT,
            "num_envs, rollout_steps or channels, or raise minibatches": batch * features * _FLOAT,
        }
