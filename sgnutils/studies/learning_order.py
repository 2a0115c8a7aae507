"""What the paper's network learns when, and a version of it that shows the same on a CPU."""

from collections.abc import Iterator

import matplotlib as mpl
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter

from sgnutils.display import style
from sgnutils.display.figures import Request
from sgnutils.display.outputs import Output
from sgnutils.display.style import Picture, legend_below
from sgnutils.files import DATA, PathLike, as_path
from sgnutils.rl.run_folder import read_curve
from sgnutils.studies.ablations import read_counts, success_rates
from sgnutils.studies.records import seed_folders, trained_on_gpu
from sgnutils.studies.replication import FULL_SIZE, PAPER_TABLE_2
from sgnutils.task.grammar import KINDS
from sgnutils.training.presets import preset

# Square kernels can follow an outline, unlike the small network's, and Muon learns faster.
CPU_VERSION = preset(
    "paper-easy-dense",
    obs_width=96,
    obs_height=96,
    crop_top=0.25,
    channels=(32, 64, 64),
    kernels=((8, 8), (4, 4), (4, 4)),
    strides=(4, 2, 2),
    optimizer="muon",
    learning_rate=4e-3,
    num_envs=256,
    minibatches=4,
    total_steps=6_000_000,
)
FOLDER = "ablations/learning-order"
_LOOKS = {
    "color_alone": ("a colour alone", style.PALETTE[2], "-."),
    "shape_alone": ("a shape alone", style.PALETTE[4], ":"),
    "plain": ("plain", style.ORANGE, "--"),
    "superlative": ("superlative", style.BLUE, "-"),
}

Curves = list[pd.DataFrame]  # one for each seed


def recorded_curves(name: str, data: PathLike = DATA) -> Curves:
    """Those of a preset, or of "CPU version"."""
    folder = FOLDER if name == "CPU version" else f"runs/{name}"
    return [read_curve(seed) for seed in seed_folders(as_path(data) / folder)]


def _draw(axes: Axes, curves: Curves, *sentences: str) -> None:
    for column in sentences:
        name, color, dashes = _LOOKS[column]
        lines = [(curve.steps / 1e6, curve[f"validation_{column}"]) for curve in curves]
        style.draw_seeds(axes, lines, name, color=color, linestyle=dashes)
    axes.set(xlim=(0, None), ylim=(0, 1.02))
    axes.xaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    axes.yaxis.set_major_formatter(PercentFormatter(1))


def _titled(name: str, curves: Curves) -> str:
    return f"{name} ({len(curves)} seeds)" if len(curves) > 1 else f"{name} (one seed)"


@mpl.rc_context(style.PRINT)
def plot_answer(data: PathLike = DATA, width: float = style.TEXT) -> Picture:
    """The paper's network as it learns in Easy and in Hard, above the paper's reported level."""
    grid = style.panels(2, width, 2.1, least=3, sharey=True)
    for axes, rooms in zip(grid, ("Easy", "Hard"), strict=True):
        curves = recorded_curves(FULL_SIZE[mode := f"{rooms}-dense"], data)
        _draw(axes, curves, "plain", "superlative")
        low, high = sorted(success / 100 for *_, success in PAPER_TABLE_2[mode].values())
        axes.axhspan(low, high, color="gray")
        axes.annotate(
            "reported in the paper, for both kinds",
            (1, high),
            (-2, 2),
            xycoords=("axes fraction", "data"),
            textcoords="offset points",
            ha="right",
            va="bottom",
            size=7,
        )
        axes.set(title=_titled(f"{rooms} rooms", curves), xlabel="millions of training steps")
    for axes in grid if style.is_narrow(width) else grid[:1]:
        axes.set_ylabel("validation success")
    legend_below(figure := grid[0].figure)
    return figure


@mpl.rc_context(style.PRINT)
def plot_order(runs: dict[str, Curves], width: float = style.TEXT) -> Picture:
    """For each experiment: success by what a sentence names, and the gap between the two kinds."""
    if narrow := style.is_narrow(width):
        figure = style.sheet(width, 2.7 * len(runs) + 0.4)
        rows = figure.subplots(2 * len(runs), height_ratios=[2, 1.2] * len(runs))
        grid = rows.reshape(-1, 2)
    else:
        figure = style.sheet(width, 3.4)
        grid = figure.subplots(2, len(runs), sharey="row", squeeze=False, height_ratios=[2, 1.2]).T
    for place, (name, curves) in enumerate(runs.items()):
        above, below = grid[place]
        below.sharex(above)
        gaps = [
            (c.steps / 1e6, 100 * (c.validation_plain - c.validation_superlative)) for c in curves
        ]
        style.draw_seeds(below, gaps, "gap: plain minus superlative", color="black")
        _draw(above, curves, "color_alone", "shape_alone", "superlative")
        below.axhline(0, color="gray", lw=0.6)
        above.set_title(style.literal(_titled(name, curves)))
        below.set_xlabel("millions of training steps")
        if narrow or not place:
            above.set_ylabel("validation success")
            below.set_ylabel("gap (points)")
    legend_below(figure)
    return figure


def cpu_version_scores(data: PathLike = DATA) -> pd.DataFrame:
    """Each seed's test success in percent, and what its training cost."""
    rows = []
    for folder in seed_folders(as_path(data) / FOLDER):
        success, last = (
            100 * success_rates(read_counts(folder), ["kind"]),
            read_curve(folder).iloc[-1],
        )
        on_gpu = trained_on_gpu(folder)
        rows.append(
            {
                "Seed": folder.name.removeprefix("seed-"),
                **{kind.title(): success[kind] for kind in KINDS},
                "Trained on": "a GPU" if on_gpu else "one CPU core",
                "Minutes": (last.seconds if on_gpu else last.cpu_seconds) / 60,
            }
        )
    return pd.DataFrame(rows)


def figures(request: Request) -> Iterator[Output]:
    data, width = request.data, request.width
    if all(recorded_curves(FULL_SIZE[f"{rooms}-dense"], data) for rooms in ("Easy", "Hard")):
        yield "answer", plot_answer(data, width)
    names = {"The paper's network": FULL_SIZE["Easy-dense"], "CPU version": "CPU version"}
    if runs := {title: c for title, name in names.items() if (c := recorded_curves(name, data))}:
        yield "learning_order", plot_order(runs, width)
    if "CPU version" in runs:
        yield "learning_order", cpu_version_scores(data)
