"""Deep Q-learning (Mnih et al., 2015), as text games use it. Read it from top to bottom.

A model's `logits` are read as Q-values. A model that also returns `heads`, such as one for verbs
and one for objects, has an action for each combination, and every head learns the same target.
"""

import copy
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import huber_loss

from sgnutils.rl.learner import Learner
from sgnutils.rl.ppo import gradient_step
from sgnutils.rl.protocols import ExtraLoss, HeadedOutputs, Task, Tensors
from sgnutils.rl.rollout import as_dict, mask_logits, one_step, outcomes_of, start_envs, to_tensor


def head_sums(*heads: Tensor) -> Tensor:
    """For each choice of one entry from every head, their sum. The last head varies fastest."""
    total = heads[0]
    for head in heads[1:]:
        total = (total[..., None] + head[..., None, :]).flatten(-2)
    return total


def combined(heads: Sequence[Tensor]) -> Tensor:
    """An action's value is the mean of its parts' values. The last part varies fastest."""
    return head_sums(*heads) / len(heads)


def _outputs(model: Any, observation: Tensors) -> Any:
    """A model's call takes first steps and a memory, though DQN's models have none."""
    part = next(iter(observation.values()))
    first = torch.ones(len(part), 1, dtype=torch.bool, device=part.device)
    return model(observation, first, model.blank_memory(len(part)).to(part.device))


def _heads(outputs: Any) -> Sequence[Tensor]:
    return outputs.heads if isinstance(outputs, HeadedOutputs) else [outputs.logits]


@torch.no_grad()
def choose(model: Any, observation: Tensors, epsilon: float, rng: np.random.Generator) -> Any:
    """The best allowed action, each part of which is random with probability epsilon.

    If all parts were random together, an object that is seldom the best would be tried mostly with
    wrong verbs. Its value would stay low, and the agent would keep its first habits.
    """
    heads = []
    for head in _heads(_outputs(model, observation)):
        explore = to_tensor(rng.random((len(head), 1, 1)) < epsilon, head.device)
        heads.append(torch.where(explore, to_tensor(rng.random(head.shape), head.device), head))
    return mask_logits(combined(heads), observation)[:, 0].argmax(dim=1).cpu().numpy()


class Replay:
    """The latest steps. An observation's parts are stored as "now.NAME" and "next.NAME"."""

    def __init__(self, capacity: int) -> None:
        self.capacity, self.added = capacity, 0
        self.steps: dict[str, np.ndarray] = {}

    def add(self, steps: dict[str, np.ndarray]) -> None:
        places = (self.added + np.arange(len(steps["reward"]))) % self.capacity
        for name, part in steps.items():
            if name not in self.steps:
                self.steps[name] = np.zeros((self.capacity, *part.shape[1:]), part.dtype)
            self.steps[name][places] = part
        self.added += len(places)

    def sample(self, size: int, priority: float, rng: np.random.Generator) -> dict[str, np.ndarray]:
        """With probability `priority`, a step is drawn from those with a positive reward."""
        places = rng.integers(min(self.added, self.capacity), size=size)
        if priority and len(rewarded := np.flatnonzero(self.steps["reward"] > 0)):
            places = np.where(rng.random(size) < priority, rng.choice(rewarded, size), places)
        return {name: part[places] for name, part in self.steps.items()}


def loss(model: Any, target_model: Any, batch: dict[str, np.ndarray], gamma: float) -> Tensor:
    """Huber's loss, which clips each TD error to 1 in the gradient."""
    device = next(model.parameters()).device
    now, following = (
        one_step({k.removeprefix(at): v for k, v in batch.items() if k.startswith(at)}, device)
        for at in ("now.", "next.")
    )
    action, reward, terminated = (
        to_tensor(batch[name], device)[:, None] for name in ("action", "reward", "terminated")
    )
    with torch.no_grad():
        best = mask_logits(_outputs(target_model, following).logits, following).amax(dim=2)
        target = reward + gamma * best * ~terminated
    heads = _heads(_outputs(model, now))
    parts = torch.unravel_index(action, [head.shape[2] for head in heads])
    taken = [head[:, 0].gather(1, part) for head, part in zip(heads, parts, strict=True)]
    return torch.stack([huber_loss(value, target) for value in taken]).mean()


class DQNLearner(Learner):
    settings: Any  # DQNSettings

    def __init__(self, task: Task, settings: Any) -> None:
        super().__init__(task, settings)
        if type(self.extra) is not ExtraLoss or self.model.blank_memory(1).numel():
            raise ValueError("DQN takes no extra loss, and no model with a memory: PPO does")
        self.target_model, self.replay = copy.deepcopy(self.model), Replay(settings.replay_steps)

    def stage(self) -> Iterator[dict[str, float]]:
        settings, (seed, end) = self.settings, self.begin_stage()
        rng, self.outcomes = np.random.default_rng(seed), Counter()
        observation = start_envs(self.envs, seed)
        while self.steps < end:
            explored = min(self.steps / (settings.exploration * settings.total_steps), 1)
            epsilon = 1 - explored * (1 - settings.final_epsilon)
            for _ in range(settings.rollout_steps):
                observation = self._play(observation, epsilon, rng)
            before, self.steps = self.steps, self.steps + settings.rollout_steps * settings.num_envs
            if before // settings.target_steps < self.steps // settings.target_steps:
                self.target_model.load_state_dict(self.model.state_dict())
            self.set_learning_rate(before)
            errors = [self._update(rng) for _ in range(settings.updates)]
            yield {"td_loss": float(np.mean(errors)), "epsilon": epsilon}

    def _play(self, observation: Any, epsilon: float, rng: np.random.Generator) -> Any:
        action = choose(self.model, one_step(observation, self.device), epsilon, rng)
        following, reward, terminated, truncated, info = self.envs.step(action)
        steps = {f"now.{name}": part for name, part in as_dict(observation).items()}
        steps |= {f"next.{name}": part.copy() for name, part in as_dict(following).items()}
        for env in np.flatnonzero(truncated & ~terminated):  # `following` begins a new episode
            for name, part in as_dict(info["final_obs"][env]).items():
                steps[f"next.{name}"][env] = part
        reward = reward * self.settings.reward_scale
        self.replay.add(steps | {"action": action, "reward": reward, "terminated": terminated})
        self.outcomes.update(outcomes_of(terminated | truncated, info))
        return following

    def _update(self, rng: np.random.Generator) -> float:
        batch = self.replay.sample(self.settings.batch_size, self.settings.priority, rng)
        error = loss(self.model, self.target_model, batch, self.settings.gamma)
        gradient_step(error, self.optimizer, self.settings.max_grad_norm)
        return error.item()

    def state_dict(self) -> dict[str, Any]:
        stored = {k: torch.from_numpy(v[: self.steps]) for k, v in self.replay.steps.items()}
        return super().state_dict() | {"target": self.target_model.state_dict(), "replay": stored}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        super().load_state_dict(state)
        self.target_model.load_state_dict(state["target"])
        self.replay.add({name: part.numpy() for name, part in state["replay"].items()})
        self.replay.added = self.steps
