"""The settings of the house's two agents, and their presets."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

from sgnrelated.task import Experiment
from sgnutils.checked import Checked, bounded


@dataclass(frozen=True, kw_only=True)
class HouseSettings(Checked):
    task_name: ClassVar[str] = "house"

    seed: int = bounded(0, 0, 2**32 - 1)
    """Seeds the weights and the order of the examples."""
    total_steps: int = bounded(1_200_000, 1, 10**11)
    """Examples to train on, with repeats: steps of demonstrations, or the parser's sentences."""
    checkpoint_steps: int = bounded(300_000, 1, 10**11)
    """Examples between validations. Each one saves a checkpoint."""
    batch_size: int = bounded(16, 1, 1024)
    """Demonstrations, or sentences, in a gradient step."""
    learning_rate: float = bounded(3e-3, 0, 1)
    """Constant for the first half of the run, then falling to zero."""
    weight_decay: float = bounded(0.1, 0, 10)
    """AdamW's."""
    device: str = "auto"
    """A torch device. auto is cuda where there is a GPU, and cpu otherwise."""
    threads: int = bounded(1, 1, 1024)
    """CPU threads for torch while it trains."""

    @classmethod
    def restored(cls, saved: Mapping[str, Any], path: object) -> Any:
        own = ModularSettings if "members" in saved else Seq2SeqSettings
        return own.restored(saved, path) if cls is HouseSettings else super().restored(saved, path)


@dataclass(frozen=True, kw_only=True)
class Seq2SeqSettings(HouseSettings):
    demonstrations: int = bounded(1400, 1, 100_000)
    """Training tasks. The pictures of each take about 0.35 MB on disk."""
    rollout_steps: int = bounded(32, 1, 1000)
    """Steps of each demonstration in a gradient step: the reach of backpropagation."""
    language: Literal["steps", "goal", "none"] = "steps"
    """What it reads: the goal and the steps, the goal only, or nothing."""
    vision: bool = True
    """Without it, every picture is black."""
    monitor_weight: float = bounded(0.1, 0, 100)
    """Weight of each of the two progress monitors' losses."""
    validation_episodes: int = bounded(14, 1, 140)
    """Tasks of the dev split for each validation."""


@dataclass(frozen=True, kw_only=True)
class ModularSettings(HouseSettings):
    """Only its parser is trained."""

    total_steps: int = bounded(210_000, 1, 10**11)
    checkpoint_steps: int = bounded(42_000, 1, 10**11)
    batch_size: int = bounded(128, 1, 1024)
    learning_rate: float = bounded(4e-3, 0, 1)
    reader: Literal["gru", "minilm"] = "gru"
    """gru learns from scratch. minilm fine-tunes that transformer, at a learning rate near 2e-4."""
    members: int = bounded(5, 1, 100)
    """Networks whose predictions are averaged."""
    dropout: float = bounded(0.35, 0, 0.9)
    """On the word vectors, and before the heads."""
    joint_share: float = bounded(0.85, 0, 1)
    """The share of the loss that compares whole training tasks. The rest judges each field."""
    known_bonus: float = bounded(4.0, 0, 100)
    """Added to the log-probability of a task that is among the training tasks. Not in the house."""
    hold_out: bool = False
    """Keep the validation sentences out of training. Set it to compare settings."""


_EXTENDED = Seq2SeqSettings(
    demonstrations=8000,
    total_steps=21_000_000,
    checkpoint_steps=1_500_000,
    learning_rate=2e-3,
    validation_episodes=42,
)
_MINILM = ModularSettings(
    reader="minilm",
    members=1,
    dropout=0.1,
    batch_size=64,
    learning_rate=2e-4,
    total_steps=76_000,
    checkpoint_steps=19_000,
    hold_out=True,
)
PRESETS = {
    "house-modular": ModularSettings(),
    "house-seq2seq": Seq2SeqSettings(),
    "house-seq2seq-extended": _EXTENDED,
}
_SEQ2SEQ: dict[str, dict[str, Any]] = {
    "no language": {"language": "none", "monitor_weight": 0},
    "no vision": {"vision": False, "monitor_weight": 0},
    "goal only": {"language": "goal", "monitor_weight": 0},
    "Seq2Seq": {"monitor_weight": 0},
    "Seq2Seq, progress monitors": {},
}
HELD_OUT_GRU, HELD_OUT_MINILM = "a tenth held out", "fine-tuned MiniLM, a tenth held out"
EXPERIMENTS = [
    *(
        Experiment(
            "imitation", name, Seq2SeqSettings(**changes), "" if changes else "house-seq2seq"
        )
        for name, changes in _SEQ2SEQ.items()
    ),
    Experiment("imitation", "Seq2Seq, extended", _EXTENDED, "house-seq2seq-extended"),
    Experiment("modular", "all of train", ModularSettings(), "house-modular"),
    Experiment("modular", HELD_OUT_GRU, ModularSettings(hold_out=True)),
    Experiment("modular", HELD_OUT_MINILM, _MINILM),
]
