"""The room, as the learner sees it: environments, a network, validation and the extra losses."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from gymnasium import Space
from gymnasium.vector import VectorEnv

from sgnutils import parts, rl
from sgnutils.models.odometer import _WithOdometry
from sgnutils.models.resnet import ResNetEncoder
from sgnutils.rl._own_loss import OwnLoss
from sgnutils.rl.protocols import Tensors
from sgnutils.rl.rollout import Rollout
from sgnutils.task.envs import SGNVectorEnv
from sgnutils.task.world import OUTCOMES
from sgnutils.training import _splits
from sgnutils.training._footprint import refuse_if_too_large
from sgnutils.training._wordings import Rewording
from sgnutils.training.agent import Agent, _make_network
from sgnutils.training.auxiliary import AuxiliaryLosses
from sgnutils.training.demonstrations import Demonstrator
from sgnutils.training.hindsight import Hindsight
from sgnutils.training.labels import Labeler
from sgnutils.training.play import play
from sgnutils.training.pretraining import pretrain_on_shapes
from sgnutils.training.settings import Settings


class RoomTask:
    name, outcomes = "room", OUTCOMES[1:]

    def __init__(self, settings: Settings) -> None:
        refuse_if_too_large(settings)
        self._validation = _splits.validation(settings)
        for episode in self._validation:  # now, and not after the first stage
            episode.instruction.tokens(settings.vocabulary)

    def make_envs(self, settings: Settings, n: int) -> VectorEnv:
        episodes = _splits.training(settings)
        envs = SGNVectorEnv(n, episodes=episodes, autoreset_mode="SameStep", **settings.task())
        return _WithOdometry(envs, settings)

    def make_model(self, settings: Settings, observation_space: Space, action_space: Space) -> Any:
        return _make_network(settings)

    def validate(self, model: Any, settings: Settings) -> dict[str, float]:
        if settings.wordings > 1:  # back to the grammar's own, until the next stage
            model.language._reworded = None
        attempts = play(Agent._of(settings, model), self._validation)
        won = pd.Series([attempt.outcome == "success" for attempt in attempts])
        groups = [[e.instruction.kind for e in self._validation]]
        by_kind = won.groupby(groups).mean().reindex(["superlative", "plain"])
        scores = {"validation_success": won.mean(), **by_kind.add_prefix("validation_")}
        if settings.grammar == "extended":
            words = pd.Series([e.instruction.superlative for e in self._validation], dtype=str)
            scores |= {f"validation_{word}": own.mean() for word, own in won.groupby(words)}
        return scores

    def extra_loss(self, model: Any, envs: VectorEnv, settings: Settings) -> rl.ExtraLoss:
        return _Recipe(model, envs, settings)


class _Recipe(rl.ExtraLoss):
    """All that the settings add to PPO: pretraining, labels, hindsight and a user's own loss."""

    def __init__(self, model: Any, envs: VectorEnv, settings: Settings) -> None:
        super().__init__()
        self._given, self._settings = (model, envs.unwrapped), settings  # a tuple: no submodule
        self._labelers: list[Callable[[], dict[str, np.ndarray]]] = []
        self._imitation_weight = 0.0
        self._reword: Rewording | None = None
        # Its heads come first and are built even if unused: stored optimiser states count on it.
        self.supervised = AuxiliaryLosses(model, settings)
        self.hindsight, self.own = rl.ExtraLoss(), rl.ExtraLoss()
        if settings.location_weight or settings.word_weight:
            self.hindsight = Hindsight(model, settings)
        if settings.extra_loss != "none":
            loss = parts.find("extra_loss", settings.extra_loss, {})
            self.own = OwnLoss(loss, model, envs, settings)

    def load_state_dict(self, state_dict: Any, *options: Any, **named: Any) -> Any:
        """The first release stored the supervised heads alone, with no prefix."""
        bare = ("column_head", "goal_head", "progress_head")
        state = {"supervised." * key.startswith(bare) + key: v for key, v in state_dict.items()}
        return super().load_state_dict(state, *options, **named)

    def start(self, steps: int) -> None:
        (model, rooms), settings = self._given, self._settings
        if steps == 0 and isinstance(getattr(model, "vision", None), ResNetEncoder):
            model.vision.load_imagenet()
        if steps == 0 and settings.toy_pretraining:
            pretrain_on_shapes(model.vision, settings, next(model.parameters()).device)
        self._labelers = []
        if settings.needs_labels:
            self._labelers.append(Labeler(rooms, getattr(model, "fused_shape", [1])[-1]))  # type: ignore[arg-type]
        if settings.demonstrations:
            self._labelers.append(Demonstrator(rooms.world))  # type: ignore[attr-defined]
        if settings.wordings > 1:
            self._reword = Rewording(model.language, settings)
        self.hindsight.start(steps)
        self.own.start(steps)

    def notes(self) -> dict[str, np.ndarray]:
        if self._reword:
            self._reword()
        notes = {f"label_{k}": v for labeler in self._labelers for k, v in labeler().items()}
        if self._settings.demonstrations:
            notes["forced_action"] = notes["label_action"]
        return notes | self.own.notes()

    def see(self, rollout: Rollout, progress: float) -> dict[str, float]:
        settings, weights = self._settings, {}
        self._imitation_weight = settings.imitation_weight
        if settings.demonstrations or progress < settings.warmup_share:
            self._imitation_weight, weights["policy_weight"] = 1.0, 0.0
        if settings.demonstrations:
            weights |= {"value_weight": 0.0, "entropy_weight": 0.0}
        self.hindsight.see(rollout, progress)
        return weights | (self.own.see(rollout, progress) or {})

    def forward(self, outputs: Any, batch: Tensors) -> Tensors:
        labels = {k.removeprefix("label_"): v for k, v in batch.items() if k.startswith("label_")}
        terms = (
            self.supervised._terms(outputs, labels, self._imitation_weight)
            if self._labelers
            else {}
        )
        terms |= self.hindsight(outputs, batch)
        own = self.own(outputs, batch)
        return terms | {f"extra_{name}" if name in terms else name: own[name] for name in own}
