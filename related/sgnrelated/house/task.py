"""The house as a related task: how its agents are trained and scored."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import pandas as pd
import torch

from sgnrelated import DATA
from sgnrelated.house import alfred, scoring
from sgnrelated.house.agents import Imitator, Modular
from sgnrelated.house.alfred import annotations
from sgnrelated.house.generator import TASK_COUNTS
from sgnrelated.house.parser import Parser
from sgnrelated.house.seq2seq import Seq2Seq
from sgnrelated.house.settings import EXPERIMENTS, PRESETS, HouseSettings, ModularSettings
from sgnrelated.task import RelatedTask
from sgnutils.rl.learner import Learner, usable_device
from sgnutils.rl.ppo import gradient_step
from sgnutils.rl.protocols import ExtraLoss

_TESTS, _SENTENCES = ("seen", "unseen"), alfred.SPLITS[1:]
_SUB_GOALS = tuple(f"{split}-sub-goals" for split in _TESTS)
_SENSORS = {"sensors": True, "pictures": False, "width": 81, "height": 61}


class Supervised(Learner):
    """Learns from the model's own `lessons()`, and needs no environment."""

    settings: Any

    def __init__(self, task: Any, settings: HouseSettings) -> None:
        self.task, self.settings, self.steps = task, settings, 0
        self.extra, self.outcomes = ExtraLoss(), Counter()
        torch.manual_seed(settings.seed)
        self.model = task.network(settings).to(usable_device(settings.device))
        self.optimizer = torch.optim.AdamW(
            self.model.parameters(), weight_decay=settings.weight_decay, fused=True
        )

    def stage(self) -> Iterator[dict[str, float]]:
        _, end = self.begin_stage()
        lessons = self.model.train().lessons()
        while self.steps < end:
            self.set_learning_rate(self.steps)
            terms, count = next(lessons)
            gradient_step(torch.stack([*terms.values()]).sum(), self.optimizer, max_grad_norm=5.0)
            self.steps += count
            yield {name: term.item() for name, term in terms.items()}
        self.model.eval()

    def close(self) -> None:
        """It has no environments."""


class HouseTask(RelatedTask):
    name, settings_type, presets, experiments = "house", HouseSettings, PRESETS, EXPERIMENTS
    splits = (*TASK_COUNTS, "test", *_SUB_GOALS, *_SENTENCES)
    agents_folder = "house/agents"

    def kind(self, settings: Any) -> str:
        return "modular" if isinstance(settings, ModularSettings) else "imitation"

    def learner_type(self, settings: Any) -> Any:
        return Supervised

    def inputs(self, settings: Any) -> list[Any]:
        if isinstance(settings, ModularSettings):
            return [annotations(split).to_csv() for split in ("train", "held_out")]
        return sorted((DATA / "house").rglob("*.yaml"))

    def recorded_splits(self, settings: Any) -> tuple[str, ...]:
        if not isinstance(settings, ModularSettings):
            return _TESTS + _SUB_GOALS
        return _SENTENCES[:1] if settings.hold_out else _TESTS + _SENTENCES[1:]

    def environment(self, settings: Any, split: str) -> tuple[str, dict[str, Any]]:
        own = _SENSORS if isinstance(settings, ModularSettings) else {}
        return "House-v0", {"split": "unseen" if split == "test" else split, **own}

    def network(self, settings: Any, saved: Any = None) -> Any:
        return (Parser if isinstance(settings, ModularSettings) else Seq2Seq)(
            settings, saved
        ).eval()

    def agent(self, settings: Any, network: Any) -> Any:
        return (Modular if isinstance(settings, ModularSettings) else Imitator)(settings, network)

    def validate(self, model: Any, settings: Any) -> dict[str, float]:
        if isinstance(settings, ModularSettings):
            return {"success": model.scored("held_out").success.mean()}
        rows = self.play(self.agent(settings, model), "dev", settings.validation_episodes)
        return {"accuracy": model.accuracy(), "success": rows.success.mean()}

    def play(self, agent: Any, split: str, count: int = TASK_COUNTS["dev"]) -> pd.DataFrame:
        """The first `count` tasks, which are all that a split has but for train."""
        agent, modular = self.agent(agent.settings, agent.policy), isinstance(agent, Modular)
        if split in (_SUB_GOALS if modular else _SENTENCES):
            raise ValueError(
                f"the split {split!r} is for house-{'seq2seq' if modular else 'modular'}"
            )
        if split in _SENTENCES:
            return agent.policy.scored(split)
        if split in _SUB_GOALS:
            return scoring.play_sub_goals(agent, split.partition("-")[0])
        games = scoring.started(count, **self.environment(agent.settings, split)[1])
        if not modular:
            agent.reset_batch(count)
            return scoring.play(games, agent.act_in)
        rows = []
        for game in games:  # one at a time, since its map is large
            agent.reset()
            row = scoring.play([game], lambda _, views: map(agent.act, views))
            rows.append(row.assign(understood=agent.goal == game.task.goal))
        return pd.concat(rows, ignore_index=True)
