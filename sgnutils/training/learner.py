"""A policy with all that it needs to go on learning."""

from collections import Counter
from collections.abc import Iterator
from functools import partial
from random import Random
from typing import Any

import numpy as np
import torch

from sgnutils.task.envs import SGNVectorEnv
from sgnutils.task.generator import training_episode
from sgnutils.training import ppo
from sgnutils.training.agent import Agent
from sgnutils.training.auxiliary import AuxiliaryLosses
from sgnutils.training.labels import Labeler
from sgnutils.training.muon import Muon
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
        label = Labeler(self.envs, policy.fused_shape[2]) if settings.needs_labels else dict
        collector = Collector(self.envs, policy, settings, seed, label)
        self.outcomes = collector.outcomes
        checkpoint = (self.steps // settings.checkpoint_steps + 1) * settings.checkpoint_steps
        while self.steps < min(checkpoint, settings.total_steps):
            yield self._learn_from(collector.collect())

    def _learn_from(self, rollout: Rollout) -> dict[str, float]:
        settings, policy = self.settings, self.agent.policy
        progress = self.steps / settings.total_steps
        for group in self.optimizer.param_groups:
            group["lr"] = settings.learning_rate * min(1, 2 * (1 - progress))
        warming_up = progress < settings.warmup_share
        imitation, policy_weight = (1.0, 0.0) if warming_up else (settings.imitation_weight, 1.0)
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
