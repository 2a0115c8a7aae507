"""How each test episode of the Hard agents ended."""

import time
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

from benchmarks.jobs.common import Job, json_job
from sgnutils.files import DATA
from sgnutils.studies import remedy
from sgnutils.studies.causes import ENDINGS, FOLDER, FORMAT_VERSION, SHIPPED, endings, rooms_for
from sgnutils.studies.replication import best_checkpoint
from sgnutils.task.grammar import KINDS
from sgnutils.training.agent import load_agent


def _record(name: str, seed: int | None, data: Path) -> dict[str, Any]:
    """Of a shipped agent, or with a seed, of one of the remedy's. Retrained agents come first."""
    paths = (
        best_checkpoint(name, folder) if seed is None else remedy.checkpoint(name, seed, folder)
        for folder in (data, DATA)
    )
    started, agent = time.process_time(), load_agent(next(filter(Path.exists, paths), name))
    played = {
        kind: "".join(str(ENDINGS.index(each)) for each in endings(agent, rooms_for(kind)))
        for kind in (KINDS if seed is None else (*KINDS, "control"))
    }
    facts = {"version": FORMAT_VERSION, "agent": name, "settings": agent.settings.to_dict()}
    return facts | {"endings": played, "cpu_seconds": time.process_time() - started}


def jobs(seeds: Sequence[int]) -> Iterator[Job]:
    for name, seed in (*product(SHIPPED, [None]), *product(remedy.AGENTS, seeds)):
        part = f"{FOLDER}/{name.replace(' ', '-')}"
        result = f"{part}/{'shipped' if seed is None else f'seed-{seed}'}.json"
        yield json_job(part, result, partial(_record, name, seed))
