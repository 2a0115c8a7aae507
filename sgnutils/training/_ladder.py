"""One network under more and less supervision, and its controls. See docs/study.md."""

from typing import Any

import torch
from torch import Tensor, nn

from sgnutils.models.encoders import ImageEncoder
from sgnutils.task._factorial import from_pairs, without_held_out
from sgnutils.training.presets import preset
from sgnutils.training.settings import Settings


class NoLanguage(nn.Module):
    """One learned vector stands for every sentence."""

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self.sentence = nn.Parameter(torch.zeros(1, settings.sentence_size))

    def forward(self, tokens: Tensor) -> Tensor:
        return self.sentence.expand(len(tokens), -1)


class NoVision(ImageEncoder):
    """Every picture is gray."""

    def forward(self, images: Tensor, sentence: Tensor) -> Tensor:
        gray = super().forward(torch.full_like(images[:1], 128), sentence[:1])
        return gray.expand(len(images), -1, -1, -1)


_NO_HINDSIGHT = {"location_weight": 0, "word_weight": 0}
RUNGS = ("reward", "hindsight", "labels")
CHANGES: dict[str, dict[str, Any]] = {
    "reward": _NO_HINDSIGHT,
    "hindsight": {},
    "labels": _NO_HINDSIGHT | {"perception_weight": 1, "goal_weight": 1},
    "held out": {"episodes": without_held_out},
    "equal exposure": {"episodes": from_pairs, "validation": "easy-validation"},
    "no language": {"language": NoLanguage},
    "no vision": {"encoder": NoVision},
}


def ladder_settings(name: str, seed: int) -> Settings:
    steps = {"total_steps": 1_000_000, "checkpoint_steps": 50_000}
    return preset("hindsight-quick", seed=seed, device="cpu", **steps, **CHANGES[name])
