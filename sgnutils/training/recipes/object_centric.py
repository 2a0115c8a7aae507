"""The object-centric recipe: its learner trains the detector and the reader beside PPO."""

from typing import Any

from gymnasium.vector import VectorEnv

from sgnutils.rl.protocols import ExtraLoss
from sgnutils.training.object_centric import KEPT_FRAMES, ObjectLearner
from sgnutils.training.recipes.paper import Recipe
from sgnutils.training.settings import Settings

_STEP_BYTES = 40  # of a position, a heading and a reward


class ObjectCentricRecipe(Recipe):
    kind, learner_type, judges_wins = "object-centric", ObjectLearner, True

    @staticmethod
    def is_needed_by(settings: Settings) -> bool:
        return settings.architecture == "objects"

    def with_senses(self, envs: VectorEnv) -> VectorEnv:
        """Its learner adds those, since they are networks that it trains."""
        return envs

    def losses(self, model: Any, envs: VectorEnv) -> dict[str, ExtraLoss]:
        return {}

    def memory_needs(self) -> dict[str, float]:
        walks = self.settings.num_envs * self.settings.max_steps * _STEP_BYTES
        return {"obs_width or obs_height": KEPT_FRAMES * self.image_bytes / 2, "max_steps": walks}
