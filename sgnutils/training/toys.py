"""Supervised training on the toy data sets."""

import time
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
import torch
from torch.nn import functional as F

from sgnutils.checked import Checked, bounded
from sgnutils.models.toy_cnn import ToyCNN
from sgnutils.task.toys import TOYS, Shapes, Toy, margins

SPLITS = ("train", "validation", "test")


@dataclass(frozen=True, kw_only=True)
class ToySettings(Checked):
    dataset: Literal["lines", "shapes"] = "lines"
    question: Literal["superlative", "control"] = "superlative"
    coordconv: bool = False
    seed: int = bounded(0, 0, 2**32 - 1)
    """Seeds the weights and the order of the images. The images are the same for every seed."""
    train_images: int = bounded(50_000, 1, 10**7)
    validation_images: int = bounded(2000, 1, 10**7)
    test_images: int = bounded(10_000, 1, 10**7)
    epochs: int = bounded(6, 1, 10_000)
    batch_size: int = bounded(64, 1, 4096)
    learning_rate: float = bounded(2e-3, 0, 1)
    """Falls in a straight line to zero."""

    def data(self, split: str) -> Toy:
        rng = np.random.default_rng(SPLITS.index(split))
        return TOYS[self.dataset].generate(getattr(self, f"{split}_images"), rng)

    def answers(self, data: Toy) -> np.ndarray:
        return data.size.argmax(axis=1) if self.question == "superlative" else data.control


TOY_PRESETS = {
    "lines": ToySettings(),
    "shapes": ToySettings(
        dataset="shapes", train_images=10_000, test_images=5000, epochs=4, batch_size=32
    ),
}


@torch.no_grad()
def predict(model: ToyCNN, data: Toy) -> np.ndarray:
    """The place, 0 to 3 from the left, that the model picks in each image."""
    batches = np.array_split(np.arange(len(data.size)), len(data.size) // 64 + 1)
    return np.concatenate([model(torch.from_numpy(data.images(b))).argmax(dim=1) for b in batches])


def train_toy(settings: ToySettings) -> tuple[ToyCNN, pd.DataFrame]:
    """The model after the last epoch, and its validation scores after each."""
    started, rng = time.process_time(), np.random.default_rng(settings.seed)
    train, validation = settings.data("train"), settings.data("validation")
    _, side, _, depth = train.images(np.arange(1)).shape
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(settings.seed)
        model = ToyCNN(side, depth, settings.coordconv)
    answers = torch.from_numpy(settings.answers(train)).long()
    batches = max(1, settings.train_images // settings.batch_size)
    optimizer = torch.optim.Adam(model.parameters(), settings.learning_rate, foreach=True)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0, settings.epochs * batches)
    curve = []
    for epoch in range(1, settings.epochs + 1):
        for batch in np.array_split(rng.permutation(settings.train_images), batches):
            loss = F.cross_entropy(model(torch.from_numpy(train.images(batch))), answers[batch])
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            schedule.step()
        accuracy = (predict(model, validation) == settings.answers(validation)).mean()
        seconds = time.process_time() - started
        curve.append({"epoch": epoch, "accuracy": accuracy, "cpu_seconds": seconds})
    return model, pd.DataFrame(curve)


def examine(model: ToyCNN, settings: ToySettings, split: str = "test") -> pd.DataFrame:
    """One row an image: the model's pick, the right answer and the winner's margin."""
    data = settings.data(split)
    rows = pd.DataFrame({"pick": predict(model, data), "answer": settings.answers(data)})
    rows = rows.assign(correct=rows.pick == rows.answer, margin=margins(data.size))
    return rows.assign(largest_area=data.area.argmax(axis=1)) if isinstance(data, Shapes) else rows
