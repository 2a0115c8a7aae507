"""Each model's answers in the first-frame test."""

import time
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks.jobs.common import Job, json_job
from sgnutils.studies.choices import CHOOSERS, FOLDER, FORMAT_VERSION
from sgnutils.training.choices import evaluate_choices


def _record(name: str, _: Path) -> dict[str, Any]:
    """The test is taken once, with the prompt that does best on validation."""
    started, prompts = time.process_time(), CHOOSERS[name]()
    tried = {p: evaluate_choices(prompts[p], "choices-validation").success.mean() for p in prompts}
    best = max(tried, key=tried.__getitem__)
    answers = "".join(map(str, evaluate_choices(prompts[best]).chosen))
    results = {
        "validation": tried,
        "answers": answers,
        "cpu_seconds": time.process_time() - started,
    }
    return {"version": FORMAT_VERSION, "settings": {"chooser": name, "prompt": best}} | results


def jobs(seeds: Sequence[int]) -> Iterator[Job]:
    for name in CHOOSERS:
        yield json_job(f"{FOLDER}/{name}", f"{FOLDER}/{name}.json", partial(_record, name))
