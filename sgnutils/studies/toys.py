"""The paper's first experiment: a plain CNN finds the tallest line and the largest shape."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any, Literal

import matplotlib as mpl
import numpy as np
import pandas as pd
import torch
from matplotlib.ticker import PercentFormatter
from torch import Tensor, nn
from torch.nn import functional as F

from sgnutils.checked import Checked, bounded
from sgnutils.display import style
from sgnutils.display.figures import Request
from sgnutils.display.outputs import Output
from sgnutils.display.style import Picture, legend_below
from sgnutils.display.tables import Captioned
from sgnutils.files import DATA, PathLike, as_path
from sgnutils.intervals import first_reached
from sgnutils.models.encoders import coordinates
from sgnutils.rl.torch_state import torch_defaults, with_gradients
from sgnutils.studies.records import records_in
from sgnutils.studies.replication import REPORTED
from sgnutils.task.toys import ITEMS, TOYS, Shapes, Toy, margins


def with_coordinates(maps: Tensor) -> Tensor:
    grid = coordinates(maps).permute(1, 2, 0).expand(len(maps), -1, -1, -1)
    return torch.cat([maps.permute(0, 2, 3, 1), grid], dim=3).permute(0, 3, 1, 2)


class ToyCNN(nn.Module):
    """uint8 images [N, side, side, depth] -> a score for each of the four places [N, 4]."""

    def __init__(self, side: int, depth: int, coordconv: bool = False) -> None:
        super().__init__()
        self.coordconv = coordconv
        depth += 2 * coordconv
        layers: list[nn.Module] = []
        if side > 100:  # a large image is first cut into patches of 4 x 4
            layers += [nn.Conv2d(depth, 16, 4, stride=4), nn.ReLU()]
            side, depth = side // 4, 16
        for channels in (16, 32, 32):
            layers += [nn.Conv2d(depth, channels, 3, stride=2, padding=1), nn.ReLU()]
            side, depth = (side + 1) // 2, channels
        layers += [nn.Flatten(), nn.Linear(depth * side**2, 64), nn.ReLU(), nn.Linear(64, ITEMS)]
        self.layers = nn.Sequential(*layers)
        for layer in layers[:-1]:
            if isinstance(layer, nn.Conv2d | nn.Linear):
                nn.init.kaiming_normal_(layer.weight, nonlinearity="relu")

    def forward(self, images: Tensor) -> Tensor:
        maps = images.float().div_(255).permute(0, 3, 1, 2)
        return self.layers(with_coordinates(maps) if self.coordconv else maps)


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
@torch_defaults()
def predict(model: ToyCNN, data: Toy) -> np.ndarray:
    """The place, 0 to 3 from the left, that the model picks in each image."""
    batches = np.array_split(np.arange(len(data.size)), len(data.size) // 64 + 1)
    return np.concatenate([model(torch.from_numpy(data.images(b))).argmax(dim=1) for b in batches])


@with_gradients()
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


FORMAT_VERSION = 1
WIDEST_MARGIN = 8  # pixels; wider margins are counted with this one
VARIANTS: dict[str, dict[str, Any]] = {
    "superlative": {},
    "superlative, CoordConv": {"coordconv": True},
    "control": {"question": "control"},
}

ToyRecord = dict[str, Any]


def toy_record(settings: ToySettings, curve: pd.DataFrame, rows: pd.DataFrame) -> ToyRecord:
    """`curve` comes from train_toy(), and `rows` from examine()."""
    margin = np.floor(rows.margin).clip(upper=WIDEST_MARGIN).astype(int)
    counts = rows.correct.groupby(margin).agg(images="size", correct="sum").reset_index()
    record = {
        "version": FORMAT_VERSION,
        "settings": settings.to_dict(),
        "curve": curve.round(5).to_dict("list"),
        "by_margin": counts.to_dict("list"),
    }
    if "largest_area" in rows and settings.question == "superlative":
        split = rows[rows.largest_area != rows.answer]
        record["where_radius_and_area_disagree"] = {
            "images": len(split),
            "radius": int(split.correct.sum()),
            "area": int((split.pick == split.largest_area).sum()),
        }
    return record


def variant(record: ToyRecord) -> str:
    settings = record["settings"]
    return f"{settings['question']}, CoordConv" if settings["coordconv"] else settings["question"]


def recorded_toys(data: PathLike = DATA) -> list[ToyRecord]:
    return records_in(as_path(data) / "toys", "*.json", FORMAT_VERSION)


def records_of(records: Sequence[ToyRecord], dataset: str, name: str) -> list[ToyRecord]:
    return [r for r in records if (r["settings"]["dataset"], variant(r)) == (dataset, name)]


def accuracy_on_test(record: ToyRecord) -> float:
    return 100 * sum(record["by_margin"]["correct"]) / sum(record["by_margin"]["images"])


@mpl.rc_context(style.PRINT)
def plot_toys(each: int = 2, width: float = style.TEXT) -> Picture:
    """Examples of both sets, with the right answer marked."""
    grid = style.panels(2 * each, width, 2.1, least=1.5)
    for panels, (name, toy) in zip((grid[:each], grid[each:]), TOYS.items(), strict=True):
        data = toy.generate(each, np.random.default_rng(0))
        for axes, image, size in zip(panels, data.images(np.arange(each)), data.size, strict=True):
            axes.imshow(image, cmap="gray", extent=(-0.5, ITEMS - 0.5, 0, ITEMS))
            answer = "tallest" if name == "lines" else "largest"
            labels = [f"{i}\n{answer}" if i == size.argmax() else f"{i}" for i in range(ITEMS)]
            axes.set_xticks(range(ITEMS), labels)
            axes.set(title=f"{name.title()}, {len(image)} × {len(image)}", yticks=[])
            axes.set_xlabel("place")
    return grid[0].figure


@mpl.rc_context(style.PRINT)
def plot_margins(records: Sequence[ToyRecord], width: float = style.TEXT) -> Picture:
    """Test accuracy against the winner's margin: the mean of the seeds, and their range."""
    grid = style.panels(len(TOYS), width, 1.7, least=3, sharey=True)
    for axes, dataset in zip(grid, TOYS, strict=True):
        for name, look in style.looks(list(VARIANTS)).items():
            counts = [pd.DataFrame(r["by_margin"]) for r in records_of(records, dataset, name)]
            if lines := [(count.margin, count.correct / count.images) for count in counts]:
                style.draw_seeds(axes, lines, name, **look)
        axes.set(
            title=f"{dataset.title()} (chance is 25%)",
            xlabel="margin over the runner-up (whole pixels)",
        )
        axes.set_ylabel("test accuracy")
        axes.set_xticks(
            range(1, WIDEST_MARGIN + 1), [*range(1, WIDEST_MARGIN), f"{WIDEST_MARGIN}+"]
        )
        axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        axes.locator_params("y", nbins=5, steps=[1, 2, 5, 10])
    legend_below(figure := grid[0].figure)
    return figure


# George, Krantz and Valencia's own numbers: accuracy, and epochs to 95%.
PAPER_TABLE_1 = {"lines": (99.9, 1), "shapes": (95.0, 5)}
_CAPTION = (
    "Test accuracy on the toy data sets, in percent, as the mean over seeds, and the first epoch "
    "above 95% on validation. The control asks a question with no superlative."
)


def table1(records: Sequence[ToyRecord]) -> pd.DataFrame:
    """Test accuracy on the toy sets, and the first epoch above 95% on validation."""
    rows = []
    for dataset, (accuracy, epochs) in PAPER_TABLE_1.items():
        rows.append((dataset.title(), REPORTED, accuracy, "", str(epochs)))
        for name in VARIANTS:
            if own := records_of(records, dataset, name):
                scores = [accuracy_on_test(record) for record in own]
                listed = " / ".join(f"{score:.2f}" for score in scores)
                converged = convergence(own)
                if len(own) <= 3:  # few enough to list
                    converged = " / ".join(convergence([record]) for record in own)
                rows.append((dataset.title(), name, fmean(scores), listed, converged))
    columns = ["Data set", "Model", "Accuracy", "Each seed", "Epochs to 95%"]
    return pd.DataFrame(rows, columns=columns)


def convergence(seeds: Sequence[ToyRecord]) -> str:
    """The epochs that they took to pass 95% on validation, from the fewest to the most."""
    each = [_epochs_to_95(record["curve"]["accuracy"]) for record in seeds]
    each.sort(key=lambda text: (len(text), text))
    return " to ".join(dict.fromkeys([each[0], each[-1]]))


def _epochs_to_95(accuracies: list[float]) -> str:
    epoch = first_reached(range(1, len(accuracies) + 1), np.array(accuracies) > 0.95, level=1)
    return f"over {len(accuracies)}" if np.isnan(epoch) else f"{epoch:.0f}"


def figures(request: Request) -> Iterator[Output]:
    yield "figure1", plot_toys(width=request.width)
    if request.has("toys"):
        table = table1(records := recorded_toys(request.data))
        yield "table1", Captioned(table, table.drop(columns="Each seed"), _CAPTION)
        yield "toy_margins", plot_margins(records, request.width)
