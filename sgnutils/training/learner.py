"""A policy with all that it needs to go on learning."""

from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from random import Random
from typing import Any

import numpy as np
import torch

from sgnutils.models.resnet import ResNetEncoder
from sgnutils.task.envs import SGNVectorEnv
from sgnutils.task.generator import training_episode
from sgnutils.training import ppo
from sgnutils.training.agent import Agent
from sgnutils.training.auxiliary import AuxiliaryLosses
from sgnutils.training.demonstrations import Demonstrator
from sgnutils.training.labels import Labeler
from sgnutils.training.muon import Muon
from sgnutils.training.pretraining import pretrain_on_shapes
from sgnutils.training.rollout import Collector, Rollout
from sgnutils.training.settings import Settings

_OPTIMIZERS: dict[str, Any] = {"adam": partial(torch.optim.Adam, foreach=True), "muon": Muon}


class Learner:
    def __init__(self, settings: Settings) -> None:
        self.settings, self.steps = settings, 0
        torch.manual_seed(settings.seed)
        self.agent = Agent(settings)
        self.auxiliary = AuxiliaryLosses(self.agent.policy, settings).to(self.agent.device)
        parameters = [*self.agent.policy.parameters(), *self.auxiliary.parameters()]
        self.optimizer = _OPTIMIZERS[settings.optimizer](parameters, lr=settings.learning_rate)
        rng = Random(2**32 + settings.seed)  # set apart from the small seeds of the frozen sets
        fixed = [training_episode(settings, rng) for _ in range(settings.train_episodes)]
        self.envs = SGNVectorEnv(
            settings.num_envs, episodes=fixed or None, autoreset_mode="SameStep", **settings.task()
        )
        self.outcomes: Counter[str] = Counter()

    def stage(self) -> Iterator[dict[str, float]]:
        """Train up to the next checkpoint, yielding the log of each update.

        A stage starts new episodes from a seed of its own. So it depends on the weights and the
        optimiser alone, and a resumed run equals an uninterrupted one.
        """
        settings, policy = self.settings, self.agent.policy
        entropy = np.random.SeedSequence([settings.seed, self.steps])
        seed = entropy.generate_state(1, np.uint64).item()
        torch.manual_seed(seed)
        if self.steps == 0:
            self._pretrain()
        collector = Collector(self.envs, policy, settings, seed, self._labeler())
        self.outcomes = collector.outcomes
        checkpoint = (self.steps // settings.checkpoint_steps + 1) * settings.checkpoint_steps
        while self.steps < min(checkpoint, settings.total_steps):
            yield self._learn_from(collector.collect())

    def _pretrain(self) -> None:
        vision = self.agent.policy.vision
        if isinstance(vision, ResNetEncoder):
            vision.load_imagenet()
        if self.settings.toy_pretraining:
            pretrain_on_shapes(vision, self.settings, self.agent.device)

    def _labeler(self) -> Callable[[], dict[str, np.ndarray]]:
        columns = self.agent.policy.fused_shape[2]
        facts = Labeler(self.envs, columns) if self.settings.needs_labels else dict
        walks = Demonstrator(self.envs.world) if self.settings.demonstrations else dict
        return lambda: facts() | walks()

    def _learn_from(self, rollout: Rollout) -> dict[str, float]:
        settings, policy = self.settings, self.agent.policy
        progress = self.steps / settings.total_steps
        for group in self.optimizer.param_groups:
            group["lr"] = settings.learning_rate * min(1, 2 * (1 - progress))
        if settings.demonstrations:
            settings = settings.replace(value_weight=0, entropy_weight=0)
        imitating = settings.demonstrations or progress < settings.warmup_share
        imitation, policy_weight = (1.0, 0.0) if imitating else (settings.imitation_weight, 1.0)
        extra = partial(self.auxiliary, imitation_weight=imitation) if rollout.labels else None
        log = ppo.update(policy, self.optimizer, rollout, settings, extra, policy_weight)
        self.steps += rollout.action.numel()
        return log

    def state_dict(self) -> dict[str, Any]:
        return {
            "steps": self.steps,
            "auxiliary": self.auxiliary.state_dict(),
            "optimizer": self.optimizer.state_dict(),
        }

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.steps = state["steps"]
        self.auxiliary.load_state_dict(state["auxiliary"])
        self.optimizer.load_state_dict(state["optimizer"])
