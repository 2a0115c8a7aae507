"""The toy data sets' runs."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import product
from pathlib import Path

from benchmarks.jobs.common import Job, json_job, shipped_minutes
from sgnutils.studies.toys import (
    TOY_PRESETS,
    VARIANTS,
    ToyRecord,
    ToySettings,
    examine,
    toy_record,
    train_toy,
)


def _record(settings: ToySettings, _: Path) -> ToyRecord:
    model, curve = train_toy(settings)
    return toy_record(settings, curve, examine(model, settings))


def jobs(seeds: Sequence[int]) -> Iterator[Job]:
    for (dataset, base), (name, changes) in product(TOY_PRESETS.items(), VARIANTS.items()):
        stem = f"{dataset}-{name.replace(', ', '-').lower()}-seed"
        minutes = shipped_minutes("toys", f"{stem}-*.json", lambda r: r["curve"]["cpu_seconds"][-1])
        for seed in seeds:
            work = partial(_record, base.replace(seed=seed, **changes))
            yield json_job("toys", f"toys/{stem}-{seed}.json", work, minutes)
