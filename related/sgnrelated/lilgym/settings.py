"""The settings of a lilGym run, and its presets."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

from sgnrelated.task import Experiment
from sgnutils.checked import bounded
from sgnutils.rl.settings import PPOSettings


@dataclass(frozen=True, kw_only=True)
class LilGymSettings(PPOSettings):
    task_name: ClassVar[str] = "lilgym"

    look: Literal["tower", "scatter"] = "tower"
    """The kind of picture."""
    start: Literal["scratch", "flipit"] = "scratch"
    """scratch starts from an empty picture. flipit reverses the truth value of a given one."""
    network: Literal["items", "c3-bert"] = "items"
    """items reasons over the items that it finds in the picture. c3-bert is the paper's."""
    stop_forcing: bool = True
    """In training, any action becomes a stop once the picture meets the target."""
    judge_weight: float = bounded(1.0, 0, 1000)
    """Weight of a loss that teaches the stop action whether stopping was, or would be, paid."""
    renaming: bool = False
    """Tell the network which words name colours and shapes, and number those by first mention."""
    blind: bool = False
    """Hide the sentence from the agent."""
    width: int = bounded(128, 16, 2048)
    """Of the hidden layers of the items network."""

    def problems(self) -> Iterator[str]:
        yield from super().problems()
        if self.network == "c3-bert" and (self.renaming or self.width != LilGymSettings.width):
            yield "renaming and width have no effect on network='c3-bert'"
        if self.blind and self.renaming:
            yield "renaming reads the sentence, so a blind agent needs renaming=False"


TASKS = ("Tower-Scratch", "Tower-FlipIt", "Scatter-Scratch", "Scatter-FlipIt")
OURS = "item network, renaming, stop forcing"
_BASE = LilGymSettings(
    rollout_steps=8,
    epochs=2,
    gamma=0.9,  # at which wandering for ever costs as much as a wrong stop, and no more
    gae_lambda=0.8,
    reward_scale=1.0,
    validation_episodes=1000,  # all of dev
)
_ITEMS = _BASE.replace(
    renaming=True, optimizer="muon", learning_rate=3e-3, num_envs=128, checkpoint_steps=50_000
)
_C3_BERT = _BASE.replace(
    network="c3-bert",
    judge_weight=0,
    learning_rate=3e-4,
    num_envs=64,
    minibatches=4,
    checkpoint_steps=50_000,
)
# A blind judge is never sure enough to stop, so this agent learns its stops from PPO alone.
_BLIND: dict[str, Any] = {
    "blind": True,
    "renaming": False,
    "stop_forcing": False,
    "judge_weight": 0,
    "entropy_weight": 0.05,
    "total_steps": 100_000,
}
_STEPS = dict(zip(TASKS, (450_000, 550_000, 650_000, 450_000), strict=True))
_ENTROPY = dict(zip(TASKS, (0.15, 0.1, 0.05, 0.05), strict=True))
_C3_STEPS = dict(zip(TASKS, (600_000, 800_000, 2_000_000, 800_000), strict=True))
_C3_ENTROPY = dict(zip(TASKS, (0.02, 0.003, 0.01, 0.003), strict=True))

PRESETS: dict[str, LilGymSettings] = {}
EXPERIMENTS: list[Experiment] = []
for _group in TASKS:
    _name = f"lilgym-{_group.lower()}"
    _which = dict(zip(("look", "start"), _group.lower().split("-"), strict=True))
    _ours = _ITEMS.replace(**_which, total_steps=_STEPS[_group], entropy_weight=_ENTROPY[_group])
    _paper = _C3_BERT.replace(
        **_which, total_steps=_C3_STEPS[_group], entropy_weight=_C3_ENTROPY[_group]
    )
    PRESETS |= {_name: _ours, f"{_name}-c3-bert": _paper}
    EXPERIMENTS += [
        Experiment(_group, OURS, _ours, ships=_name),
        Experiment(_group, "sentence-blind", _ours.replace(**_BLIND)),
        Experiment(_group, "C3+BERT, stop forcing", _paper),
        Experiment(_group, "C3+BERT", _paper.replace(stop_forcing=False)),
    ]
