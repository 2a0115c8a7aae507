"""Every setting of a run, in one flat dataclass. The defaults are the paper's method."""

from dataclasses import dataclass, fields
from typing import Any, Literal

from sgnutils.checked import bounded
from sgnutils.models.settings import ModelSettings
from sgnutils.task.settings import TaskSettings


@dataclass(frozen=True, kw_only=True)
class Settings(ModelSettings, TaskSettings):
    seed: int = bounded(0, 0, 2**32 - 1)
    """Seeds the weights, the rooms and the actions."""
    total_steps: int = bounded(1_000_000, 1, 10**11)
    """Environment steps to train for, rounded up to whole rollouts."""
    train_episodes: int = bounded(0, 0, 10**6)
    """Train on this many fixed episodes (the paper used 3,000). 0 makes each one new."""
    num_envs: int = bounded(128, 1, 16_384)
    """Rooms that run side by side."""
    rollout_steps: int = bounded(16, 1, 4096)
    """Steps in each room between updates, and the reach of backpropagation through time."""
    minibatches: int = bounded(8, 1, 16_384)
    """Gradient steps an epoch. Each takes whole rooms."""
    epochs: int = bounded(1, 1, 100)
    """Passes over each rollout."""
    optimizer: Literal["adam", "muon"] = "adam"
    """Tuned: muon orthogonalises the updates of the hidden weight matrices."""
    learning_rate: float = bounded(1e-3, 0, 1)
    """Constant for the first half of the run, then falling to zero."""
    max_grad_norm: float = bounded(1.0, 1e-6, 1e6)
    """Gradients are scaled down to this length."""
    gamma: float = bounded(0.95, 0, 1)
    """The discount."""
    gae_lambda: float = bounded(0.9, 0, 1)
    """GAE's trade between bias (0) and variance (1)."""
    clip_range: float = bounded(0.2, 0, 1)
    """PPO's epsilon."""
    reward_scale: float = bounded(0.1, 0, 1000)
    """Multiplies rewards, so that values stay near 1."""
    value_weight: float = bounded(0.5, 0, 1000)
    """Weight of the critic's loss."""
    entropy_weight: float = bounded(0.05, 0, 1000)
    """Weight of the bonus for keeping options open."""
    warmup_share: float = bounded(0.0, 0, 1)
    """Tuned: the first share of the run imitates the teacher, in place of PPO's clipped loss."""
    imitation_weight: float = bounded(0.0, 0, 1000)
    """Tuned: weight of imitation beside PPO, after the warm-up."""
    perception_weight: float = bounded(0.0, 0, 1000)
    """Tuned: weight of naming and measuring the object in each image column."""
    goal_weight: float = bounded(0.0, 0, 1000)
    """Tuned: weight of locating the target from memory."""
    demonstrations: bool = False
    """The expert walks and the agent learns its actions, with no PPO and no reward."""
    progress_weight: float = bounded(0.0, 0, 1000)
    """Weight of ALFRED's progress monitor, which guesses t/T. It needs demonstrations."""
    toy_pretraining: int = bounded(0, 0, 10**7)
    """Toy Shapes images that the image encoder learns from, before the first step."""
    greedy: bool = False
    """When evaluated, take the likeliest action. The paper samples."""
    checkpoint_steps: int = bounded(100_000, 1, 10**11)
    """Steps between validations. Each one saves a checkpoint."""
    validation_episodes: int = bounded(1000, 1, 1000)
    """How much of the frozen validation set is played."""
    device: str = "auto"
    """A torch device. auto is cuda where there is a GPU, and cpu otherwise."""
    threads: int = bounded(1, 1, 1024)
    """CPU threads for torch while it trains."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.minibatches > self.num_envs:
            raise ValueError(
                f"minibatches ({self.minibatches}) cannot exceed num_envs ({self.num_envs}): "
                "a minibatch takes whole rooms"
            )
        if self.progress_weight and not self.demonstrations:
            raise ValueError("progress_weight needs demonstrations=True: T is the expert's steps")

    @property
    def needs_labels(self) -> bool:
        return any(
            (self.warmup_share, self.imitation_weight, self.perception_weight, self.goal_weight)
        )

    def task(self) -> dict[str, Any]:
        """The arguments of the environment."""
        return {field.name: getattr(self, field.name) for field in fields(TaskSettings)}
