"""PPO for a network that sees the room: what comes before its first step, and each rollout."""

from collections.abc import Iterator

from sgnutils.models.encoders import ResNetEncoder
from sgnutils.rl.learner import Learner
from sgnutils.rl.rollout import Collector, Rollout
from sgnutils.training.pretraining import pretrain_on_shapes
from sgnutils.training.rewording import reword
from sgnutils.training.settings import Settings


class RoomLearner(Learner):
    settings: Settings

    def begin_stage(self) -> tuple[int, int]:
        seed, end = super().begin_stage()
        if self.steps == 0 and isinstance(getattr(self.model, "vision", None), ResNetEncoder):
            self.model.vision.load_imagenet()
        if self.steps == 0 and self.settings.toy_pretraining:
            pretrain_on_shapes(self.model.vision, self.settings, self.device)
        return seed, end

    def collect(self, collector: Collector) -> Rollout:
        if self.settings.wordings > 1:  # one lasts a whole rollout and its update, as PPO needs
            reword(self.model.language, self.settings.wordings)
        return super().collect(collector)

    def stage(self) -> Iterator[dict[str, float]]:
        yield from super().stage()
        if self.settings.wordings > 1:  # validation uses the grammar's own wording
            self.model.language.reworded_vectors = None
