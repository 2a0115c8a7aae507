"""An ablation in one call: train what is missing, score it, and tabulate."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import matplotlib as mpl
import pandas as pd
import torch
from matplotlib.ticker import EngFormatter, PercentFormatter

from sgnutils import parts
from sgnutils.analysis.evaluation import evaluate, save_results
from sgnutils.analysis.records import load_runs
from sgnutils.analysis.style import PALETTE, STYLE, Picture, legend_below, literal, name_rows
from sgnutils.analysis.tables import KINDS
from sgnutils.files import PathLike
from sgnutils.task.episode_files import load_test_sets
from sgnutils.training.agent import Agent
from sgnutils.training.presets import preset
from sgnutils.training.settings import Settings
from sgnutils.training.sweep import cache_folder, sweep

BASE = "base"


class Ablation(NamedTuple):
    table: pd.DataFrame  # one row for each variant and seed
    plot: Picture


def ablate(
    base: str | Settings,
    changes: Mapping[str, Mapping[str, Any]],
    seeds: Iterable[int] = (0, 1, 2),
    *,
    cache: PathLike = "runs/ablations",
    workers: int | None = None,
    scheduler: str | None = None,
    progress: bool = True,
) -> Ablation:
    """Compare a preset with named changes to it, such as {"no memory": {"memory": "none"}}.

    Runs are kept in `cache` under their full settings, and only missing ones are trained: on
    `workers` processes (by default one a core), or on the Dask cluster at `scheduler`.
    """
    variants = _variants(preset(base) if isinstance(base, str) else base, changes)
    if not isinstance(seeds, Iterable) or not (listed := list(dict.fromkeys(seeds))):
        raise ValueError(f"seeds must list at least one seed, as (0, 1, 2) does, not {seeds!r}")
    runs = [(name, own.replace(seed=seed)) for name, own in variants.items() for seed in listed]
    jobs = [(f"{name}, seed {settings.seed}", settings) for name, settings in runs]
    sweep(jobs, cache, workers, scheduler, progress)
    table = pd.DataFrame(
        {"variant": name} | _scores(settings, cache_folder(settings, cache))
        for name, settings in runs
    )
    return Ablation(table, plot_ablation(table))


def _variants(base: Settings, changes: Mapping[str, Mapping[str, Any]]) -> dict[str, Settings]:
    """All are checked before any is trained."""
    base = base.replace(**parts.named_in(base))  # a constant that they read may have changed since
    variants = {BASE: base}
    for name, change in changes.items():
        if not isinstance(change, Mapping):
            raise ValueError(f"each change needs a name: {{'my change': {{{name!r}: {change!r}}}}}")
        try:
            if name == BASE or "seed" in change:
                raise ValueError(f"the name {BASE!r} and the setting 'seed' are taken")
            variants[str(name)] = base.replace(**change)
            if variants[str(name)] == base:
                raise ValueError("it leaves the base as it is")
            with torch.random.fork_rng(devices=[]):
                Agent(variants[str(name)].replace(device="cpu"))
        except ValueError as error:
            raise ValueError(f"change {name!r}: {error}") from None
    return variants


def _scores(settings: Settings, folder: Path) -> dict[str, Any]:
    if not (folder / "test-fast.csv").exists():
        rows = evaluate(folder, load_test_sets(settings.difficulty))
        save_results(rows, folder / "test-fast.csv")
    (run,) = load_runs(folder)
    success = run.rows.groupby("kind").success.mean()
    return {
        "seed": settings.seed,
        "validation": run.curve.validation_success.max(),
        **{kind: success[kind] for kind in KINDS},
        "steps": run.curve.steps.iloc[-1],
        "core_minutes": run.core_minutes,
        "folder": str(folder),
    }


@mpl.rc_context(STYLE)
def plot_ablation(table: pd.DataFrame) -> Picture:
    """Learning curves and test scores, with every seed visible."""
    variants = table.groupby("variant", sort=False)
    figure = Picture(figsize=(9, max(3.2, 1.4 + 0.4 * len(variants))))
    curves, scores = figure.subplots(1, 2)
    for place, (name, seeds) in enumerate(variants):
        color, dashes = PALETTE[place % len(PALETTE)], ("-", "--", "-.")[place % 3]
        for folder in seeds.folder:
            curve = pd.read_csv(Path(folder) / "curve.csv")
            line = curve.steps, curve.validation_success, dashes
            curves.plot(*line, color=color, marker=".", linewidth=1.2, label=literal(str(name)))
        for side, kind in enumerate(KINDS):
            heights = [place + 0.24 * side - 0.12] * len(seeds)
            fill = "none" if side else color
            scores.plot(seeds[kind], heights, "os"[side], color=color, mfc=fill, clip_on=False)
    curves.set(xlabel="steps", ylabel="validation success", xlim=(0, None), ylim=(0, 1.02))
    curves.xaxis.set_major_formatter(EngFormatter(sep=""))
    curves.yaxis.set_major_formatter(PercentFormatter(1))
    scores.set(xlabel="test success (● superlative, □ plain)", xlim=(0, 1))
    scores.xaxis.set_major_formatter(PercentFormatter(1))
    name_rows(scores, table.variant.unique().tolist())
    legend_below(figure)
    return figure
