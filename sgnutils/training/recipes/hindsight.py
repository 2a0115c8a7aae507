"""The hindsight recipe: the agent also learns to see from its own past episodes."""

from typing import Any

from gymnasium.vector import VectorEnv

from sgnutils.rl.protocols import ExtraLoss
from sgnutils.training.hindsight import Hindsight
from sgnutils.training.recipes.paper import Recipe
from sgnutils.training.settings import Settings


class HindsightRecipe(Recipe):
    kind, judges_wins = "hindsight", True

    @staticmethod
    def is_needed_by(settings: Settings) -> bool:
        return settings.uses_hindsight

    def losses(self, model: Any, envs: VectorEnv) -> dict[str, ExtraLoss]:
        return super().losses(model, envs) | {"hindsight": Hindsight(model, self.settings)}

    def frames_in_a_batch(self) -> float:
        return super().frames_in_a_batch() + self.settings.hindsight_batch

    def memory_needs(self) -> dict[str, float]:
        settings = self.settings
        an_episode_each = self.rollout_frames + settings.num_envs * settings.max_steps
        kept = max(settings.hindsight_frames, an_episode_each) * self.image_bytes
        return super().memory_needs() | {"hindsight_frames, num_envs or max_steps": kept}
