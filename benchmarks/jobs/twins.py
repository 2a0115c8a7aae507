"""The shipped agents in the twin rooms."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import product
from pathlib import Path

from benchmarks.jobs.common import Job, trained
from benchmarks.jobs.replication import as_shipped, device_for
from sgnutils.studies.replication import EXPERIMENTS, FULL_SIZE
from sgnutils.studies.twins import play_probes
from sgnutils.training.evaluate import save_results
from sgnutils.training.settings import Settings

_PROBED = (
    *("easy-dense", "hard-dense", "easy-sparse", "hindsight-easy-dense", "hindsight-hard-dense"),
    *("paper-easy-dense", *FULL_SIZE.values()),
)


def _probe(name: str, settings: Settings, _: Path, result: Path) -> None:
    save_results(play_probes(as_shipped(name, trained(settings, device=device_for(name)))), result)


def jobs(seeds: Sequence[int]) -> Iterator[Job]:
    for name, seed in product(_PROBED, seeds):
        settings, result = (
            EXPERIMENTS[name].replace(seed=seed),
            f"runs/{name}/seed-{seed}/probes.csv",
        )
        yield Job(name, result, partial(_probe, name, settings), 0, settings, device_for(name))
