"""Learn two words from reward alone, as a choice on the first frame. See docs/study.md."""

import time
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
import torch
from torch.nn import functional as F

from sgnutils.checked import Checked, bounded
from sgnutils.models._chooser import Chooser
from sgnutils.task._naming_rooms import WORDS, draw_rooms, first_frames

_WIDTH, _HEIGHT = 64, 48
_BLOCK, _BATCH, _LEVEL = 1024, 64, 0.9


@dataclass(frozen=True, kw_only=True)
class NamingSettings(Checked):
    naming: Literal["superlative", "band", "exact height", "colour"] = "superlative"
    network: Literal["gate", "FiLM", "column attention", "self-attention"] = "gate"
    seed: int = bounded(0, 0, 2**32 - 1)
    """Seeds the weights, the rooms and the choices."""
    blocks: int = bounded(200, 1, 10**5)
    """The most blocks of 1,024 episodes that a run may take."""
    learning_rate: float = bounded(2e-3, 0, 1)
    encoder: Literal["cnn", "resnet18"] = "cnn"
    """resnet18 is frozen up to its second stage. As many weights learn as with cnn."""


def train_naming(settings: NamingSettings) -> pd.DataFrame:
    """Train until each word has been 90% right in some block. Returns one row a block.

    Every room is new, and each guess is scored before the network learns from it.
    """
    started, rng = time.process_time(), np.random.default_rng(settings.seed)
    choices = torch.Generator().manual_seed(settings.seed)
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(settings.seed)
        model = Chooser(settings.network, _HEIGHT, _WIDTH, settings.encoder == "resnet18")
    optimizer = torch.optim.Adam(model.parameters(), settings.learning_rate, fused=True)
    words, learned = torch.arange(_BATCH) % 2, torch.zeros(2, dtype=torch.bool)
    curve: list[list[float]] = []
    while len(curve) < settings.blocks and not learned.all():
        right = torch.zeros(2)
        for _ in range(_BLOCK // _BATCH):
            rooms, meant = draw_rooms(settings.naming, rng, _BATCH)
            target = torch.from_numpy(meant)[torch.arange(_BATCH), words]
            images = torch.from_numpy(first_frames(rooms, _WIDTH, _HEIGHT))
            chances = model(images, words).softmax(dim=1)
            right += (chances.argmax(dim=1) == target).view(-1, 2).sum(dim=0)

            # Hindsight's location loss: raise the chance of a choice that won, or else lower it.
            chosen = torch.multinomial(chances, 1, generator=choices)
            won = chosen == target[:, None]
            optimizer.zero_grad()
            F.binary_cross_entropy(chances.gather(1, chosen), won.float()).backward()
            optimizer.step()
        accuracy = right / (_BLOCK // 2)
        learned |= accuracy >= _LEVEL
        curve.append([(len(curve) + 1) * _BLOCK, *accuracy.tolist(), time.process_time() - started])
    return pd.DataFrame(curve, columns=["episodes", *WORDS[settings.naming], "cpu_seconds"])
