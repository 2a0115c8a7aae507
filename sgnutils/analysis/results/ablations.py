"""An ablation in one call: train what is missing, score it, and tabulate."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import matplotlib as mpl
import pandas as pd

from sgnutils import _wing, parts
from sgnutils.analysis.display import _print
from sgnutils.analysis.display.style import Picture, legend_below, name_rows
from sgnutils.analysis.results.ablation_records import _PLAIN_NAMES, _by_kind, _chance, _row
from sgnutils.analysis.results.records import load_runs, read_curve
from sgnutils.analysis.results.tables import KINDS
from sgnutils.files import PathLike, _path
from sgnutils.rl.run import _learner, _tensorboard_log, _torch_borrowed
from sgnutils.rl.run_folder import differences
from sgnutils.training._scoring import TEST_ROWS, save_test_rows
from sgnutils.training._task import RoomTask
from sgnutils.training.agent import load_agent
from sgnutils.training.presets import preset
from sgnutils.training.settings import Settings
from sgnutils.training.sweep import sweep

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
    episodes: Any = None,
    validation: Any = None,
    test: Any = None,
    tensorboard: bool = False,
) -> Ablation:
    """Compare a preset with named changes to it, such as {"no memory": {"memory": "none"}}.

    Runs are kept in `cache` under their full settings, and only missing ones are trained: on
    `workers` processes (by default one a core), or on the Dask cluster at `scheduler`.
    `episodes`, `validation` and `test` are as in `train`, and hold for every variant that has
    none of its own. `tensorboard` writes each run's curve into cache/tensorboard.
    """
    sources = {"episodes": episodes, "validation": validation, "test": test}
    base = preset(base) if isinstance(base, str) else base
    base = base.replace(**{name: given for name, given in sources.items() if given is not None})
    if not isinstance(seeds, Iterable) or not (listed := list(seeds)):
        raise ValueError(f"seeds must list at least one seed, as (0, 1, 2) does, not {seeds!r}")
    listed = list(dict.fromkeys(base.replace(seed=seed).seed for seed in listed))
    if base.seed and base.seed not in listed:
        raise ValueError(f"the base's seed={base.seed} would be ignored: list it among the seeds")
    variants = _variants(base, changes)
    runs = [(name, own.replace(seed=seed)) for name, own in variants.items() for seed in listed]
    jobs = [(f"{name}, seed {settings.seed}", settings) for name, settings in runs]
    logs = [
        _tensorboard_log(_path(cache) / "tensorboard" / re.sub(r"[^\w =,-]", "_", name))
        for name, _ in jobs * tensorboard
    ]
    folders = sweep(jobs, cache, workers, scheduler, progress)
    for log, folder in zip(logs, folders, strict=False):
        log(read_curve(folder).to_dict("records"))  # type: ignore[arg-type]
    if related := _wing.of_settings(base):
        return Ablation(*related.ablate([name for name, _ in runs], folders))
    table = pd.DataFrame(map(_scores, (name for name, _ in runs), folders))
    return Ablation(table, plot_ablation(table))


def _variants(base: Settings, changes: Mapping[str, Mapping[str, Any]]) -> dict[str, Settings]:
    """All are checked before any is trained."""
    base = base.replace(**parts.named_in(base))  # a constant that they read may have changed since
    variants = {BASE: _tried(base)}
    for name, change in changes.items():
        if not isinstance(change, Mapping):
            raise ValueError(f"each change needs a name: {{'my change': {{{name!r}: {change!r}}}}}")
        try:
            if str(name) in variants or "seed" in change:
                raise ValueError(f"the names {list(variants)} and the setting 'seed' are taken")
            if not differences(changed := base._changed(**change), base):
                raise ValueError("it leaves the base as it is, or changes only the hardware")
            variants[str(name)] = _tried(changed)
        except ValueError as error:
            raise ValueError(f"change {name!r}: {error}") from None
    return variants


def _tried(settings: Settings) -> Settings:
    """Build all that the run needs. With an own loss, also learn from a step in two rooms."""
    with _torch_borrowed(1):
        if related := _wing.of_settings(settings):
            _learner(related, settings.replace(device="cpu"))
            return settings
        task, small = RoomTask(settings), dict(num_envs=2, minibatches=1, rollout_steps=1)
        quick = settings.replace(**small, device="cpu", train_episodes=0, toy_pretraining=0)
        learner = _learner(task, quick)
        if parts.is_own(settings.extra_loss):
            next(learner.stage())
    return settings


def _scores(variant: str, folder: Path) -> dict[str, Any]:
    if not (folder / TEST_ROWS).exists():
        save_test_rows(load_agent(folder), folder)
    (run,) = load_runs(folder)
    row = _row(
        variant, run.settings.seed, folder, run.rows.groupby("kind").success.mean(), len(run.rows)
    )
    return row | {"tested_on": run._rooms, "chance": _chance(run.settings)}


@mpl.rc_context(_print.PRINT)
def plot_ablation(table: pd.DataFrame, width: float = _print.TEXT) -> Picture:
    """Learning curves, as means in the range of their seeds, and test scores with 95% intervals.

    Of more than seven variants, the base and the six farthest from it get a curve.
    """
    table = table.assign(variant=table.variant.astype(str).replace(_PLAIN_NAMES))
    variants = dict(list(table.groupby("variant", sort=False)))
    best = table.groupby("variant", sort=False).validation.mean()
    farthest = (best - best.iloc[0]).abs().iloc[1:].nlargest(len(_print.OTHER_COLORS) - 1).index
    looks = _print.looks([name for name in variants if name in (best.index[0], *farthest)])
    chances = table.get("chance", pd.Series())
    chance = chances.iloc[0] if chances.nunique() == 1 else None  # other rooms, other chances

    rows = 0.5 + 0.22 * len(variants)
    if _print.is_narrow(width):
        figure = _print.sheet(width, 2.2 + rows + 0.08 * len(looks))
        halves: Any = figure.subfigures(2, height_ratios=[1.7, rows])
    else:
        figure = _print.sheet(width, max(rows, 1.7) + 0.5)
        halves = figure.subfigures(1, 2, width_ratios=[1.2, 1])
    curves, scores = halves[0].subplots(1, 2, sharey=True), halves[1].subplots()
    for place, (name, seeds) in enumerate(variants.items()):
        if look := looks.get(name, {}):
            _print.draw_learning(curves, list(map(read_curve, seeds.folder)), name, **look)
        for kind, score in _by_kind(seeds).items():
            color = look.get("color", "gray")
            _print.draw_score(scores, place, score, KINDS.index(kind), color=color)
    _print.finish_learning(curves, chance)
    _print.finish_scores(scores, chance)
    curves[0].set_ylabel("validation success")
    name_rows(scores, [_print.wrapped(name) for name in variants])
    legend_below(figure)
    return figure
