"""Named comparisons: each is a base and changes to it, as `ablate` takes them."""

from dataclasses import dataclass
from typing import Any

from sgnutils.rl.run_folder import differences
from sgnutils.training.presets import preset
from sgnutils.training.settings import Settings


@dataclass(frozen=True)
class AblationSet:
    base_name: str
    base: Settings
    changes: dict[str, dict[str, Any]]
    minutes: float  # the rough cost of one run, on one core

    def variants(self) -> dict[str, Settings]:
        changed = {name: self.base.replace(**change) for name, change in self.changes.items()}
        return {self.base_name: self.base} | changed


def _steps(total: int, checkpoints: int = 10) -> dict[str, int]:
    return {"total_steps": total, "checkpoint_steps": total // checkpoints}


_PAPER = preset("paper-easy-dense", **_steps(1_400_000))
_TWO_D = preset(
    "paper-easy-dense", channels=(16, 16, 64), kernels=((4, 4), (3, 3), (5, 3)), strides=(4, 1, 2)
)
_HARD = preset("hard-dense", **_steps(1_100_000))
_QUICK = preset("quick", **_steps(1_000_000))
# The quick preset's sizes and optimiser, with none of its labels or additions to the network.
_SMALL = preset(
    "paper-easy-dense",
    **_steps(1_000_000),
    obs_width=48,
    obs_height=36,
    channels=(16, 32, 32),
    word_size=16,
    sentence_size=32,
    dense_size=64,
    memory_size=64,
    num_envs=256,
    optimizer="muon",
    learning_rate=4e-3,
    validation_episodes=500,
)

_SUSPECTS: dict[str, dict[str, Any]] = {
    "low entropy weight": {"entropy_weight": 0.01},
    "0.15 m steps": {"step_length": 0.15, "max_steps": 130},  # the limit allows as many metres
    "3000 episodes": {"train_episodes": 3000},
    "exposure by sentence": {"exposure": "sentence"},
}
_ALL_SUSPECTS = {name: value for change in _SUSPECTS.values() for name, value in change.items()}
# Nearly as many episodes as the base gets, and the same discount for each metre.
_FAIR_STEPS = _SUSPECTS["0.15 m steps"] | _steps(4_550_000)
_FAIR_STEPS["gamma"] = round(_PAPER.gamma ** (0.15 / _PAPER.step_length), 4)
_INGREDIENTS = (
    "warmup_share imitation_weight perception_weight goal_weight wrong_object_penalty "
    "spotlight film odometry shortcut crop_top greedy"
)
_REMOVED = {f"no {name}": {name: getattr(Settings(), name)} for name in _INGREDIENTS.split()}
# The recipe's learning rate was chosen for Muon, so Adam gets its own usual one too.
_ADAM = {
    f"Adam at {rate}": {"optimizer": "adam", "learning_rate": rate}
    for rate in (_HARD.learning_rate, 1e-3)
}
_IMITATION = {"demonstrations": True, "greedy": True}
_ALFRED = {"architecture": "alfred"}
_HINDSIGHT = preset("hindsight-quick", **_steps(600_000, checkpoints=4))
# Its learning rate, 0.002, is twice that of the paper's method, with hindsight and without.
_PAPERS_NETWORK = preset("paper-easy-dense", **_steps(600_000, checkpoints=4), learning_rate=2e-3)
_AS_THE_PAPERS = differences(_PAPERS_NETWORK.replace(validation_episodes=500), _HINDSIGHT)

ABLATION_SETS = {
    "hindsight": AblationSet(
        "both losses",
        _HINDSIGHT,
        {
            "location loss only": {"word_weight": 0},
            "word loss only": {"location_weight": 0},
            "neither loss": {"location_weight": 0, "word_weight": 0},
            "paper's network, both": _AS_THE_PAPERS | {"location_weight": 1, "word_weight": 1},
            "paper's network, neither": _AS_THE_PAPERS,
        },
        2,
    ),
    "suspects": AblationSet(
        "paper's method",
        _PAPER,
        _SUSPECTS | {"all four": _ALL_SUSPECTS, "0.15 m, equal episodes": _FAIR_STEPS},
        8,
    ),
    # The paper's own check that its agent could learn at all.
    "one-object": AblationSet(
        "one object", _PAPER.replace(object_count=(1, 1), **_steps(300_000, checkpoints=5)), {}, 2
    ),
    "network": AblationSet(
        "gating",
        _PAPER,
        {
            "concatenation": {"fusion": "concat"},
            "FiLM": {"fusion": "film"},
            "CoordConv": {"coordconv": True},
        },
        8,
    ),
    # Shapes are learned late if at all, so these are as long as the preset that they vary.
    "2d-encoders": AblationSet(
        "2D throughout",
        _TWO_D,
        {"2D, then full height": {"kernels": ((4, 4), (3, 3), (0, 3)), "strides": (4, 1, 1)}},
        44,
    ),
    # These two get fewer steps, for the same time. The ResNet makes even validation costly.
    "pretraining": AblationSet(
        "from scratch",
        _PAPER,
        {
            "ResNet-18": {"encoder": "resnet18", **_steps(50_000, checkpoints=2)},
            "toy shapes": {"toy_pretraining": 50_000, **_steps(1_200_000)},
        },
        8,
    ),
    # Odometry is a memory too, so it is off throughout.
    "memory": AblationSet(
        "GRU",
        _HARD.replace(odometry=False),
        {"LSTM": {"memory": "lstm"}, "no memory": {"memory": "none"}},
        8,
    ),
    "ingredients": AblationSet("supervised", _HARD, _REMOVED | _ADAM, 8),
    "withheld": AblationSet("all sentences", _QUICK, {"a fifth withheld": {"withhold": True}}, 2),
    "language": AblationSet(
        "GRU from scratch",
        _QUICK,
        {
            "bag of words": {"language": "bag"},
            "word vectors": {"language": "vectors"},
            "sentence encoder": {"language": "sentence"},
        },
        2,
    ),
    "wordings": AblationSet(
        "one wording",
        _QUICK.replace(language="sentence"),
        {
            "varied wordings": {"wordings": 48},
            "word states, one wording": {"language": "states"},
            "word states, varied wordings": {"language": "states", "wordings": 48},
        },
        4,
    ),
    "alfred": AblationSet(
        "Gated-Attention, PPO",
        _SMALL,
        {
            "Gated-Attention, imitation": _IMITATION,
            "ALFRED, PPO": _ALFRED,
            "ALFRED, imitation": _ALFRED | _IMITATION,
            "ALFRED, imitation, progress": _ALFRED | _IMITATION | {"progress_weight": 1.0},
        },
        3,
    ),
}
