"""Retrain and rescore all that the tables and figures are made from.

python -m benchmarks.reproduce [PART ...] [--seeds 0 1 2] [--record]
"""

import importlib.util
from collections.abc import Sequence
from types import ModuleType

import torch
import tyro

from benchmarks.jobs import (
    ablations,
    choices,
    comparing,
    observers,
    repairs,
    replication,
    toys,
    twins,
)
from benchmarks.jobs.common import Job
from benchmarks.records import destination
from sgnutils import storage
from sgnutils.checked import suggestion
from sgnutils.files import DataUnavailable
from sgnutils.models.pretrained import PretrainedUnavailable
from sgnutils.rl.learner import keep_freed_memory

_STUDIES = [toys, replication, repairs, twins, comparing, observers, choices, ablations]
_MOST_SEEDS = 10  # that any shipped experiment has


def all_jobs(seeds: Sequence[int]) -> list[Job]:
    studies: list[ModuleType] = [*_STUDIES]
    if importlib.util.find_spec("sgnrelated"):
        studies.append(importlib.import_module("related.benchmarks.reproduce"))
    return [job for study in studies for job in study.jobs(seeds)]


def _done(job: Job, record: bool) -> bool:
    return storage.exists(destination(record, job.shipped) / job.result)


def _of(part: str, jobs: list[Job]) -> list[Job]:
    return [job for job in jobs if part in (job.part, job.part.partition("/")[0])]


def wanted(parts: Sequence[str], seeds: Sequence[int]) -> dict[str, list[Job]]:
    """By part. Without seeds, they are those that data/ has, or else seed 0."""
    recorded = [
        job for job in all_jobs(range(_MOST_SEEDS)) if storage.exists(job.shipped / job.result)
    ]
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
        parts: presets, ablation sets, "toys", "comparing", "words", "shapes", "observers",
            "choices", "baselines", "similarities", "learning-order" or "repairs". With
            sgnrelated installed, also "doom", "house", "lilgym", "text_game", "room-glove" or
            "alfred-words". The default is all, except that
            with no GPU the three paper-224 presets run only if they are named.
        seeds: one run for each. The default is the seeds that are recorded in data/, or else 0.
        record: add to the shipped data/ instead, in its packed form.
        replace: also make the results that are there already.
        estimate_only: print the cost, and stop.
    """
    queue = []
    for part, jobs in wanted(parts, seeds).items():
        left = [job for job in jobs if replace or not _done(job, record)]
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
        data = destination(record, job.shipped)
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
