"""The settings of any run, and those of PPO and DQN. The defaults suit CartPole."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

from sgnutils.checked import Checked, bounded, part
from sgnutils.parts import Choice


@dataclass(frozen=True, kw_only=True)
class RunSettings(Checked):
    task_name: ClassVar[str] = "gym"  # a task with settings of its own has another

    seed: int = bounded(0, 0, 2**32 - 1)
    """Seeds the weights, the environments and the actions."""
    total_steps: int = bounded(1_000_000, 1, 10**11)
    """Environment steps to train for, rounded up to whole rollouts."""
    num_envs: int = bounded(16, 1, 16_384)
    """Environments that run side by side."""
    optimizer: Choice = part("adam", "muon")
    """adam; or muon, which orthogonalises hidden matrices' updates, and adds a weight decay."""
    learning_rate: float = bounded(1e-3, 0, 1)
    """Constant for the first half of the run, then falling to zero."""
    max_grad_norm: float = bounded(1.0, 1e-6, 1e6)
    """Gradients are scaled down to this length."""
    gamma: float = bounded(0.98, 0, 1)
    """The discount."""
    reward_scale: float = bounded(0.1, 0, 1000)
    """Multiplies rewards, so that values stay near 1."""
    checkpoint_steps: int = bounded(20_000, 1, 10**11)
    """Steps between validations. Each one saves a checkpoint."""
    validation_episodes: int = bounded(20, 1, 1000)
    """Episodes that are played at each validation."""
    device: str = "auto"
    """A torch device. auto is cuda where there is a GPU, and cpu otherwise."""
    threads: int = bounded(1, 1, 1024)
    """CPU threads for torch while it trains."""


@dataclass(frozen=True, kw_only=True)
class PPOSettings(RunSettings):
    """The settings of Proximal Policy Optimization, beside those that every run has."""

    rollout_steps: int = bounded(32, 1, 4096)
    """Steps in each environment between updates, and the reach of backpropagation through time."""
    minibatches: int = bounded(2, 1, 16_384)
    """Gradient steps an epoch. Each takes whole environments."""
    epochs: int = bounded(8, 1, 100)
    """Passes over each rollout."""
    gae_lambda: float = bounded(0.9, 0, 1)
    """GAE's trade between bias (0) and variance (1)."""
    clip_range: float = bounded(0.2, 0, 1)
    """PPO's epsilon."""
    value_weight: float = bounded(0.5, 0, 1000)
    """Weight of the critic's loss."""
    entropy_weight: float = bounded(0.003, 0, 1000)
    """Weight of the entropy bonus, which keeps the policy exploring."""
    overlap: bool = False
    """A second core collects the next rollout during each update, with the weights before it."""

    def problems(self) -> Iterator[str]:
        yield from super().problems()
        if self.minibatches > self.num_envs:
            yield (
                f"minibatches ({self.minibatches}) cannot exceed num_envs ({self.num_envs}): "
                "a minibatch takes whole environments"
            )


@dataclass(frozen=True, kw_only=True)
class DQNSettings(RunSettings):
    """The settings of deep Q-learning, beside those that every run has."""

    num_envs: int = bounded(32, 1, 16_384)
    learning_rate: float = bounded(0.01, 0, 1)
    gamma: float = bounded(0.99, 0, 1)
    checkpoint_steps: int = bounded(8_000, 1, 10**11)
    rollout_steps: int = bounded(1, 1, 4096)
    """Steps in each environment between rounds of updates."""
    updates: int = bounded(1, 1, 10_000)
    """Gradient steps a round."""
    batch_size: int = bounded(256, 1, 65_536)
    """Replayed steps in a gradient step."""
    replay_steps: int = bounded(100_000, 1, 10**8)
    """The replay memory keeps this many of the latest steps."""
    priority: float = bounded(0.25, 0, 1)
    """The share of a batch that is drawn from the steps with a positive reward."""
    target_steps: int = bounded(500, 1, 10**11)
    """Environment steps between copies of the network into the target network."""
    exploration: float = bounded(0.3, 1e-6, 1)
    """The share of the run over which epsilon, the chance of a random action, falls from 1."""
    final_epsilon: float = bounded(0.2, 0, 1)
    """Epsilon from then on."""

    def problems(self) -> Iterator[str]:
        yield from super().problems()
        if self.replay_steps < self.num_envs:
            yield f"replay_steps must be at least num_envs ({self.num_envs})"
