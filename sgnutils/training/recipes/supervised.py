"""The supervised recipe: the agent also learns from the simulator's labels, or from a teacher."""

from typing import Any

from gymnasium.vector import VectorEnv

from sgnutils.rl.protocols import ExtraLoss
from sgnutils.training.hindsight import Hindsight
from sgnutils.training.recipes.hindsight import HindsightRecipe
from sgnutils.training.recipes.paper import Recipe
from sgnutils.training.settings import Settings
from sgnutils.training.supervised import LabelLosses


class SupervisedRecipe(Recipe):
    """It may use hindsight as well."""

    kind = "supervised"

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self.judges_wins = settings.uses_hindsight

    @staticmethod
    def is_needed_by(settings: Settings) -> bool:
        return settings.needs_labels or settings.demonstrations

    def losses(self, model: Any, envs: VectorEnv) -> dict[str, ExtraLoss]:
        losses: dict[str, ExtraLoss] = {"supervised": LabelLosses(model, envs, self.settings)}
        if self.settings.uses_hindsight:
            losses["hindsight"] = Hindsight(model, self.settings)
        return losses

    def memory_needs(self) -> dict[str, float]:
        if self.settings.uses_hindsight:
            return HindsightRecipe(self.settings).memory_needs()
        return super().memory_needs()
