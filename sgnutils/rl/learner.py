"""A model with all that it needs to go on learning by PPO."""

import copy
import ctypes
import platform
import random
from collections import Counter
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from gymnasium.vector import VectorEnv
from torch import nn

from sgnutils import migrations, parts
from sgnutils.rl import ppo
from sgnutils.rl.muon import Muon, output_weights
from sgnutils.rl.protocols import ExtraLoss, Task
from sgnutils.rl.rollout import Collector, Rollout, as_dict, overlapped, to_tensor
from sgnutils.rl.settings import PPOSettings

_TRIM_THRESHOLD, _MMAP_THRESHOLD = -1, -3  # glibc's names for two of malloc's settings


def keep_freed_memory() -> None:
    """glibc hands large freed tensors back to the system, and each update pays to regain them.

    This holds for the whole process, so it is only for those that are our own.
    """
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(_TRIM_THRESHOLD, 2**29)
        ctypes.CDLL(None).mallopt(_MMAP_THRESHOLD, 2**25)


class Learner:
    def __init__(self, task: Task, settings: PPOSettings) -> None:
        self.task, self.settings, self.steps = task, settings, 0
        self.device = usable_device(settings.device)
        torch.manual_seed(settings.seed)
        self.envs = task.make_envs(settings, settings.num_envs)
        observations, actions = self.envs.single_observation_space, self.envs.single_action_space
        if not isinstance(actions, spaces.Discrete) or actions.start:
            raise ValueError(f"the actions must be Discrete and start at 0, not {actions}")
        model: Any = task.make_model(settings, observations, actions)
        try_model(model, self.as_seen_by(model).reset(seed=0)[0], int(actions.n))
        self.model = model.to(self.device)
        self.extra = (task.extra_loss(model, self.envs, settings) or ExtraLoss()).to(self.device)
        self.optimizer = self._optimizer()
        self.outcomes: Counter[str] = Counter()

    def as_seen_by(self, model: Any) -> VectorEnv:
        """The environments in which a model acts. A subclass may put the model's senses between."""
        return self.envs

    def trained_weights(self) -> list[nn.Parameter]:
        return [*self.model.parameters(), *self.extra.parameters()]

    def _optimizer(self) -> torch.optim.Optimizer:
        weights = list(dict.fromkeys(self.trained_weights()))
        built_in: dict[str, Any] = {
            "adam": partial(torch.optim.Adam, foreach=True),
            "muon": partial(Muon, heads=output_weights(self.model, "actor")),
        }
        make = parts.find("optimizer", self.settings.optimizer, built_in)
        with parts.expecting("the optimizer is built as optimizer(parameters, lr=...)"):
            optimizer = make(weights, lr=self.settings.learning_rate)
            if not isinstance(optimizer, torch.optim.Optimizer):
                raise TypeError(f"it gave a {type(optimizer).__name__}, and no torch optimiser")
        return optimizer

    def stage(self) -> Iterator[dict[str, float]]:
        """Train up to the next checkpoint, yielding the log of each update."""
        seed, end = self.begin_stage()
        self.extra.start(self.steps)
        acting = copy.deepcopy(self.model) if self.settings.overlap else self.model
        collector = Collector(
            self.as_seen_by(acting), acting, self.settings, seed, self.extra.notes
        )
        self.outcomes = collector.outcomes
        if self.settings.overlap:
            yield from map(self.learn_from, overlapped(collector, self.model, end - self.steps))
        else:
            while self.steps < end:
                yield self.learn_from(self.collect(collector))

    def collect(self, collector: Collector) -> Rollout:
        return collector.collect()

    def begin_stage(self) -> tuple[int, int]:
        """The stage's seed, and the step at which it ends.

        A stage starts new episodes from a seed of its own. So it depends only on what a
        checkpoint holds, and on a CPU a resumed run equals an uninterrupted one.
        """
        settings = self.settings
        entropy = np.random.SeedSequence([settings.seed, self.steps])
        torch.manual_seed(seed := entropy.generate_state(1, np.uint64).item())
        random.seed(seed)  # for a user's own parts
        np.random.seed(seed % 2**32)
        checkpoint = (self.steps // settings.checkpoint_steps + 1) * settings.checkpoint_steps
        return seed, min(checkpoint, settings.total_steps)

    def rate_share(self, steps: int) -> float:
        return min(1, 2 * (1 - steps / self.settings.total_steps))

    def set_learning_rate(self, steps: int) -> None:
        for group in self.optimizer.param_groups:
            group["lr"] = self.settings.learning_rate * self.rate_share(steps)

    def learn_from(self, rollout: Rollout, **changes: float) -> dict[str, float]:
        """One update, under these changes to the settings."""
        progress = self.steps / self.settings.total_steps
        self.set_learning_rate(self.steps)
        weights = changes | (self.extra.see(rollout, progress) or {})
        policy_weight = weights.pop("policy_weight", 1.0)
        settings = self.settings.replace(**weights) if weights else self.settings
        log = ppo.update(self.model, self.optimizer, rollout, settings, self.extra, policy_weight)
        self.steps += rollout.action.numel()
        return log

    def close(self) -> None:
        self.envs.close()

    def state_dict(self) -> dict[str, Any]:
        return {
            "steps": self.steps,
            "auxiliary": self.extra.state_dict(),
            "optimizer": self.optimizer.state_dict(),
        }

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.steps = state["steps"]
        self.extra.load_state_dict(state["auxiliary"])
        if isinstance(self.optimizer, Muon):
            earlier = migrations.adams_share(self.model, "actor")
            self.optimizer.group_as_stored(state["optimizer"], earlier)
        self.optimizer.load_state_dict(state["optimizer"])


def usable_device(name: str) -> torch.device:
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    try:
        return torch.empty(0, device=name).device
    except (AssertionError, ImportError, RuntimeError) as error:
        raise ValueError(
            f"device {name!r} cannot be used here: {str(error).splitlines()[0]}"
        ) from None


@torch.no_grad()
def try_model(model: Any, observation: Any, actions: int) -> None:
    """The model must answer in the right shapes for 2 environments over 5 steps."""
    expected = (
        "a network is a torch module with blank_memory(n) and forward(observation, first, memory), "
        "which returns Outputs(logits [B, T, actions], value [B, T], memory [B, width])"
    )
    with parts.expecting(expected):
        if not isinstance(model, nn.Module) or not list(model.parameters()):
            raise TypeError(f"{type(model).__name__} is no module with weights")
        model.eval()  # dropout or batch statistics would make PPO's first ratio differ from 1
        for module in model.modules():
            if isinstance(module, nn.RNNBase):  # cuDNN has its gradient in training mode only
                module.train().dropout = 0.0
        device, blank_memory = next(model.parameters()).device, model.blank_memory
        one = {name: to_tensor(part, device)[0] for name, part in as_dict(observation).items()}
        observation = {name: part.repeat(2, 5, *[1] * part.ndim) for name, part in one.items()}
        memory = blank_memory(2).to(device)  # type: ignore[operator]
        outputs = model(observation, torch.ones(2, 5, dtype=torch.bool, device=device), memory)
        for name, shape in dict(logits=(2, 5, actions), value=(2, 5), memory=memory.shape).items():
            if (got := getattr(outputs, name).shape) != shape:
                raise TypeError(f"its {name} had shape {list(got)} in place of {list(shape)}")
