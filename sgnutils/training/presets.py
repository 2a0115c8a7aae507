"""Named settings. "paper-", "hindsight-" and "objects-" name a recipe; the rest are supervised."""

from typing import Any

from sgnutils import registry
from sgnutils.checked import suggestion
from sgnutils.task.settings import HARD
from sgnutils.training.settings import Settings

_PAPER_EASY = Settings(total_steps=7_000_000, checkpoint_steps=250_000)
_PAPER_HARD = _PAPER_EASY.replace(**HARD, gamma=0.98)
_PAPER_SPARSE = _PAPER_EASY.replace(reward="sparse", entropy_weight=0.03)
_PAPER_224 = _PAPER_EASY.replace(
    obs_width=224,
    obs_height=224,
    channels=(128, 64, 64),
    kernels=((8, 8), (4, 4), (4, 4)),
    strides=(4, 2, 2),
    sentence_size=256,
    num_envs=512,
    learning_rate=5e-4,
    entropy_weight=0.1,
    total_steps=22_000_000,
    checkpoint_steps=2_000_000,
)
_PAPER_224_HARD = _PAPER_224.replace(
    **HARD, margin=0, num_envs=1024, gamma=0.99, entropy_weight=0.05, total_steps=30_000_000
)
_SUPERVISED = Settings(
    crop_top=1 / 3,
    film=True,
    spotlight=True,
    odometry=True,
    shortcut=True,
    optimizer="muon",
    warmup_share=0.6,
    imitation_weight=0.3,
    perception_weight=1.0,
    goal_weight=1.0,
    wrong_object_penalty=5.0,
    greedy=True,
    word_size=16,
    sentence_size=32,
    num_envs=256,
    entropy_weight=0.003,
)
_EASY = _SUPERVISED.replace(
    channels=(16, 32, 32),
    dense_size=64,
    memory_size=64,
    rollout_steps=8,
    minibatches=4,
    learning_rate=8e-3,
    total_steps=2_500_000,
    checkpoint_steps=125_000,
)
_QUICK = _EASY.replace(
    obs_width=48,
    obs_height=36,
    num_envs=512,
    total_steps=1_200_000,
    checkpoint_steps=120_000,
    validation_episodes=500,
)
_HARD = _SUPERVISED.replace(
    **HARD,
    obs_width=96,
    obs_height=72,
    learning_rate=6e-3,
    gamma=0.98,
    total_steps=7_000_000,
    checkpoint_steps=250_000,
)
_HINDSIGHT: dict[str, Any] = {
    "film": False,
    "location_weight": 1.0,
    "word_weight": 1.0,
    "warmup_share": 0.0,
    "imitation_weight": 0.0,
    "perception_weight": 0.0,
    "goal_weight": 0.0,
    "wrong_object_penalty": 0.0,
    "entropy_weight": 0.06,
    "learning_rate": 0.012,
    "checkpoint_steps": 250_000,
}
_HINDSIGHT_QUICK = _QUICK.replace(**_HINDSIGHT, num_envs=256, total_steps=1_500_000)
_HINDSIGHT_EASY = _EASY.replace(**_HINDSIGHT, total_steps=3_500_000)
_HINDSIGHT_HARD = _HARD.replace(**_HINDSIGHT).replace(
    panorama=True,
    num_envs=128,
    gamma=0.99,
    learning_rate=4e-3,
    entropy_weight=0.04,
    hindsight_batch=160,
    hindsight_frames=160_000,
    total_steps=11_000_000,
    checkpoint_steps=500_000,
)
_IN_VIEW = _HINDSIGHT_HARD.replace(
    difficulty="medium",
    gamma=0.97,
    learning_rate=5e-3,
    hindsight_frames=50_000,
    checkpoint_steps=400_000,
)
_HINDSIGHT_MEDIUM = _IN_VIEW.replace(free_widths=True, total_steps=3_200_000)
_HINDSIGHT_EXTENDED = _IN_VIEW.replace(
    grammar="extended",
    landmark_attention=True,
    spotlight_film=True,
    kernels=((4, 4), (0, 1), (1, 5)),
    num_envs=256,
    word_weight=0.5,
    hindsight_batch=256,
    hindsight_frames=100_000,
    hindsight_early=1.0,
    total_steps=7_200_000,
)

# It trains in the paper's own Hard rooms, which have no margin.
OBJECT_CENTRIC = Settings(
    **HARD,
    architecture="objects",
    margin=0,
    landmarks=False,
    obs_width=96,
    obs_height=72,
    num_envs=192,
    minibatches=4,
    epochs=3,
    optimizer="muon",
    learning_rate=3e-3,
    reward_scale=1.0,
    gamma=0.9997,
    gae_lambda=0.9,
    value_weight=1.0,
    entropy_weight=0.025,
    entropy_fade=0.75,
    greedy=True,
    validation_episodes=500,
)
_OBJECTS_QUICK = OBJECT_CENTRIC.replace(
    num_envs=96,
    minibatches=2,
    epochs=2,
    detector_steps=2,
    reader_steps=6,
    perception_rate=0.01,
    gamma_warmup=100_000,
    entropy_weight=0.035,
    entropy_fade=0.9,
    total_steps=650_000,
    checkpoint_steps=650_000,  # a checkpoint empties the buffers, and this run needs every episode
)
_OBJECTS_HARD = OBJECT_CENTRIC.replace(
    num_envs=256,
    epochs=2,
    reader_steps=9,
    perception_rate=4e-3,
    learning_rate=2e-3,
    gamma_warmup=1_000_000,
    entropy_weight=0.03,
    total_steps=9_000_000,
    checkpoint_steps=1_000_000,
    validation_episodes=1000,
)
_OBJECTS_EASY = OBJECT_CENTRIC.replace(
    difficulty="easy",
    margin=1,
    num_envs=128,
    detector_steps=2,
    gamma=0.98,
    entropy_weight=0.08,
    total_steps=1_200_000,
    checkpoint_steps=300_000,
    validation_episodes=1000,
)

PRESETS = {
    "objects-quick": _OBJECTS_QUICK,
    "objects-easy-dense": _OBJECTS_EASY,
    "objects-easy-sparse": _OBJECTS_EASY.replace(reward="sparse", total_steps=1_500_000),
    "objects-hard-dense": _OBJECTS_HARD,
    "objects-hard-sparse": _OBJECTS_HARD.replace(
        reward="sparse", gamma=0.999, gamma_warmup=2_000_000
    ),
    "hindsight-quick": _HINDSIGHT_QUICK,
    "hindsight-easy-dense": _HINDSIGHT_EASY,
    "hindsight-easy-sparse": _HINDSIGHT_EASY.replace(reward="sparse"),
    "hindsight-hard-dense": _HINDSIGHT_HARD,
    "hindsight-hard-sparse": _HINDSIGHT_HARD.replace(reward="sparse"),
    "hindsight-medium": _HINDSIGHT_MEDIUM,
    "hindsight-extended": _HINDSIGHT_EXTENDED,
    "quick": _QUICK,
    "easy-dense": _EASY,
    "hard-dense": _HARD,
    "easy-sparse": _EASY.replace(reward="sparse"),
    "paper-easy-dense": _PAPER_EASY,
    "paper-hard-dense": _PAPER_HARD,
    "paper-easy-sparse": _PAPER_SPARSE,
    "paper-224": _PAPER_224,
    "paper-224-hard": _PAPER_224_HARD,
    "paper-224-sparse": _PAPER_224.replace(reward="sparse", entropy_weight=0.05),
}
PRESETS = {name: settings.as_base() for name, settings in PRESETS.items()}


def preset(name: str, **changes: Any) -> Any:
    """The settings of any task's preset, with any changes: `preset("easy-dense", seed=1)`."""
    if name not in (presets := registry.task_of(name).presets):
        raise ValueError(f"unknown preset {name!r}: {suggestion(str(name), presets)}")
    return presets[name].with_changes(**changes)
