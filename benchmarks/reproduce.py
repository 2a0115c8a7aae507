"""Retrain and rescore all that the tables and figures are made from.

python -m benchmarks.reproduce [PART ...] [--seeds 0 1 2] [--record]
"""

from collections.abc import Sequence

import torch
import tyro

from benchmarks.jobs import (
    ablations,
    causes,
    choices,
    comparing,
    remedy,
    repairs,
    replication,
    toys,
    twins,
)
from benchmarks.jobs.common import Job
from benchmarks.records import destination
from related.benchmarks import reproduce as related
from sgnutils import storage
from sgnutils.checked import suggestion
from sgnutils.files import DATA, DataUnavailable
from sgnutils.models.pretrained import PretrainedUnavailable
from sgnutils.rl.learner import keep_freed_memory

_STUDIES = [
    toys,
    replication,
    repairs,
    twins,
    comparing,
    remedy,
    causes,
    choices,
    ablations,
    related,
]
_MOST_SEEDS = 10  # that any shipped experiment has


def all_jobs(seeds: Sequence[int]) -> list[Job]:
    return [job for study in _STUDIES for job in study.jobs(seeds)]


def _of(part: str, jobs: list[Job]) -> list[Job]:
    return [job for job in jobs if part in (job.part, job.part.partition("/")[0])]


def wanted(parts: Sequence[str], seeds: Sequence[int]) -> dict[str, list[Job]]:
    """By part. Without seeds, they are those that data/ has, or else seed 0."""
    recorded = [job for job in all_jobs(range(_MOST_SEEDS)) if storage.exists(DATA / job.result)]
    asked, found = all_jobs(seeds or [0]), {}
    for part in parts or dict.fromkeys(job.part.partition("/")[0] for job in recorded):
        if not _of(part, asked):
            known = dict.fromkeys(
                n for job in asked for n in (job.part.partition("/")[0], job.part)
            )
            raise SystemExit(f"unknown part {part!r}: {suggestion(part, known)}")
        found[part] = _of(part, asked) if seeds else _of(part, recorded) or _of(part, asked)
    return found


def _minutes(jobs: list[Job]) -> float:
    return sum({job.run or job.result: job.minutes for job in jobs if job.minutes}.values())


def main(
    parts: tuple[str, ...] = (),
    /,
    seeds: tuple[int, ...] = (),
    record: bool = False,
    replace: bool = False,
    estimate_only: bool = False,
) -> None:
    """Results go to runs/data/. Finished jobs are skipped, and an interrupted agent resumes.

    Args:
        parts: presets, ablation sets, "toys", "comparing", "shapes", "remedy", "causes",
            "choices", "baselines", "similarities", "alfred-words", "lilgym", "text_game",
            "room-glove", "house", "learning-order" or "repairs". The default is all, except
            that with no GPU the three paper-224 presets run only if they are named.
        seeds: one run for each. The default is the seeds that are recorded in data/, or else 0.
        record: add to the shipped data/ instead, in its packed form.
        replace: also make the results that are there already.
        estimate_only: print the cost, and stop.
    """
    data, queue = destination(record), []
    for part, jobs in wanted(parts, seeds).items():
        left = [job for job in jobs if replace or not storage.exists(data / job.result)]
        if not torch.cuda.is_available() and any(job.device != "cpu" for job in left):
            if not parts:
                print(f"{part:22} left out: it takes days with no GPU. Name it to run it.")
                continue
            print(f"{part} takes days with no GPU. The minutes below are those of a GPU.")
        print(f"{part:22} {len(left):3} to do, {_minutes(left):4.0f} minutes")
        queue += left
    print(f"Estimated cost: {_minutes(queue) / 60:.1f} hours of training on one core, as recorded.")
    torch.set_num_threads(1)
    for job in [] if estimate_only else queue:
        print(data / job.result, flush=True)
        try:
            job.work(data, data / job.result)
        except (PretrainedUnavailable, DataUnavailable) as error:
            print(f"Left out. {error}")
        if record and (study := data / job.result.partition("/")[0]).is_dir():
            storage.pack(study)


if __name__ == "__main__":
    keep_freed_memory()
    tyro.cli(main)
