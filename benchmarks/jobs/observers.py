"""The shipped Hard agents in the superlative study's episodes."""

import time
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import product
from pathlib import Path
from types import ModuleType
from typing import Any

from benchmarks.jobs.common import Job, json_job
from sgnutils.studies import constancy, interventions, real_gap
from sgnutils.studies.observers import FOLDER, FORMAT_VERSION, SHIPPED, played
from sgnutils.studies.replication import best_checkpoint
from sgnutils.training.agent import load_agent


def _record(study: ModuleType, name: str, data: Path) -> dict[str, Any]:
    """An agent that was retrained into `data` comes first."""
    agent = path if (path := best_checkpoint(name, data)).exists() else name
    started, touched = time.process_time(), played(agent, study.design()).touched.tolist()
    facts = {
        "version": FORMAT_VERSION,
        "agent": name,
        "settings": load_agent(agent).settings.to_dict(),
    }
    return facts | {"touched": touched, "cpu_seconds": time.process_time() - started}


def jobs(_: Sequence[int]) -> Iterator[Job]:
    for study, name in product((interventions, real_gap, constancy), SHIPPED):
        result = f"{FOLDER}/{study.NAME}-{name}.json"
        yield json_job(f"{FOLDER}/{study.NAME}", result, partial(_record, study, name))
