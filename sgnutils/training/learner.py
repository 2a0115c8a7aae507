"""A policy with all that it needs to go on learning."""

import functools
import math
from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch

from sgnutils.task.envs import SGNVectorEnv
from sgnutils.task.generator import generate_episodes
from sgnutils.training import ppo
from sgnutils.training.agent import Agent
from sgnutils.training.auxiliary import AuxiliaryLosses
from sgnutils.training.labels import Labeler
from sgnutils.training.muon import Muon
from sgnutils.training.rollout import Collector
from sgnutils.training.settings import Settings


class Learner:
    def __init__(self, settings: Settings) -> None:
        self.settings, self.steps = settings, 0
        torch.manual_seed(settings.seed)
        self.agent = Agent(settings)
        self.auxiliary = AuxiliaryLosses(self.agent.policy, settings).to(self.agent.device)
        parameters = [*self.agent.policy.parameters(), *self.auxiliary.parameters()]
        optimizer = (
            Muon
            if settings.optimizer == "muon"
            else functools.partial(torch.optim.Adam, foreach=True)
        )
        self.optimizer = optimizer(parameters, lr=settings.learning_rate)
        # The stream is set apart from the small seeds of the frozen sets.
        fixed = generate_episodes(
            settings.difficulty, settings.train_episodes, seed=2**32 + settings.seed
        )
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
        seed = int(
            np.random.SeedSequence([settings.seed, self.steps]).generate_state(1, np.uint64)[0]
        )
        torch.manual_seed(seed)
        label = Labeler(self.envs, policy.vision.shape[2]) if settings.needs_labels else dict
        collector = Collector(self.envs, policy, settings, seed, label)
        self.outcomes = collector.outcomes
        batch = settings.num_envs * settings.rollout_steps
        stop = min(
            (self.steps // settings.checkpoint_steps + 1) * settings.checkpoint_steps,
            settings.total_steps,
        )
        for _ in range(math.ceil((stop - self.steps) / batch)):
            progress = self.steps / settings.total_steps
            for group in self.optimizer.param_groups:
                group["lr"] = settings.learning_rate * min(1, 2 * (1 - progress))
            warming_up = progress < settings.warmup_share
            imitation = 1.0 if warming_up else settings.imitation_weight
            extra_loss = (
                functools.partial(self.auxiliary, imitation_weight=imitation)
                if settings.needs_labels
                else None
            )
            log = ppo.update(
                policy,
                self.optimizer,
                collector.collect(),
                settings,
                extra_loss,
                0.0 if warming_up else settings.ppo_weight,
            )
            self.steps += batch
            yield log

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
