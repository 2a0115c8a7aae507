"""An ablation in one call: train what is missing, score it, and tabulate."""

import dataclasses
import re
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import pandas as pd

from sgnutils import registry
from sgnutils.display.ablations import plot_ablation
from sgnutils.display.style import Picture
from sgnutils.files import PathLike, as_path
from sgnutils.rl.muon import WEIGHT_DECAY
from sgnutils.rl.reuse import differences
from sgnutils.rl.run import tensorboard_log
from sgnutils.rl.run_folder import read_curve
from sgnutils.rl.torch_state import torch_borrowed
from sgnutils.training.differences import differences as against_base
from sgnutils.training.presets import preset
from sgnutils.training.records import load_run, tabulate
from sgnutils.training.sweep import sweep
from sgnutils.training.train import with_sources

BASE = "base"


class Ablation(NamedTuple):
    table: pd.DataFrame  # one row for each variant and seed
    plot: Picture

    @property
    def differences(self) -> pd.DataFrame:
        """Each variant minus the base, with 95% limits and the probability of improvement."""
        return against_base(self.table)


def ablate(
    base: Any,
    changes: Mapping[str, Mapping[str, Any]],
    seeds: Iterable[int] = (0, 1, 2),
    *,
    cache: PathLike = "runs/ablations",
    resume: bool = False,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: bool = True,
    episodes: Any = None,
    validation: Any = None,
    test: Any = None,
    tensorboard: bool = False,
) -> Ablation:
    """Compare a preset with named changes to it, such as {"no memory": {"memory": "none"}}.

    Runs are kept in `cache`, and only missing ones are trained: on `workers` processes (by
    default one a core), or on the Dask cluster at `scheduler`. A run that depends on your own
    code, or that other code began, is trained again, unless `resume` is set.
    `episodes`, `validation` and `test` are as in `train`, and hold for every variant that has
    none of its own. `tensorboard` writes each run's curve into cache/tensorboard.
    """
    base = preset(base) if isinstance(base, str) else base
    base = with_sources(base, episodes=episodes, validation=validation, test=test)
    registry.task(base.task_name).source.require_as_on_disk()
    if not isinstance(seeds, Iterable) or not (listed := list(seeds)):
        raise ValueError(f"seeds must list at least one seed, as (0, 1, 2) does, not {seeds!r}")
    listed = list(dict.fromkeys(base.replace(seed=seed).seed for seed in listed))
    if base.seed and base.seed not in listed:
        raise ValueError(f"the base's seed={base.seed} would be ignored: list it among the seeds")
    variants = _variants(base, changes)
    runs = [(name, own.replace(seed=seed)) for name, own in variants.items() for seed in listed]
    jobs = [(f"{name}, seed {settings.seed}", settings) for name, settings in runs]
    logs = [
        tensorboard_log(as_path(cache) / "tensorboard" / re.sub(r"[^\w =,-]", "_", name))
        for name, _ in jobs
        if tensorboard
    ]
    folders = sweep(jobs, cache, workers, scheduler, progress, resume)
    for log, folder in zip(logs, folders, strict=False):
        log(read_curve(folder).to_dict("records"))  # type: ignore[arg-type]
    loaded = [  # a file does not hold the own parts, which may be needed to work out chance
        dataclasses.replace(load_run(folder, name), settings=settings)
        for folder, (name, settings) in zip(folders, runs, strict=True)
    ]
    table = tabulate(loaded)
    return Ablation(table, plot_ablation(table))


def _variants(base: Any, changes: Mapping[str, Mapping[str, Any]]) -> dict[str, Any]:
    """All are checked before any is trained."""
    variants = {BASE: _tried(base)}
    for name, change in changes.items():
        if not isinstance(change, Mapping):
            raise ValueError(f"each change needs a name: {{'my change': {{{name!r}: {change!r}}}}}")
        try:
            if str(name) in variants or "seed" in change:
                raise ValueError(f"the names {list(variants)} and the setting 'seed' are taken")
            if not differences(changed := base.with_changes(**change), base):
                raise ValueError("it leaves the base as it is, or changes only the hardware")
            variants[str(name)] = _tried(changed)
            registry.task(base.task_name).require_winnable(changed, base)
        except ValueError as error:
            raise ValueError(f"change {name!r}: {error}") from None
    if len({getattr(each, "optimizer", "") == "muon" for each in variants.values()}) > 1:
        print(
            f"Only the runs with optimizer='muon' have a weight decay, of {WEIGHT_DECAY}. To "
            "compare without it, pass optimizer=functools.partial(rl.Muon, weight_decay=0)."
        )
    return variants


def _tried(settings: Any) -> Any:
    with torch_borrowed(1):
        registry.task(settings.task_name).try_out(settings)
    return settings
