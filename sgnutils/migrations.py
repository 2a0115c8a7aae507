"""Files of earlier releases, brought up to date as they are read. No file is rewritten.

A setting that a file lacks takes its default, which needs nothing here. One that is renamed or
deleted needs an entry in `upgraded`.
"""

from collections.abc import Mapping
from typing import Any

import pandas as pd

_TASKS_OF_0_1 = ("room", "lilgym", "text_game", "house")


def upgraded(record: dict[str, Any]) -> dict[str, Any]:
    """A checkpoint, or a run.json."""
    # At first there was only the room. Release 0.1.0 put a number after an outside task's name.
    record = record | {"task": str(record.get("task", "room")).partition("@")[0]}
    if is_of_release_0_1(record) and record["task"] not in _TASKS_OF_0_1:
        # It did not store a GymTask's arguments, and its default network read images as vectors.
        record["gym"] = {"given": {}, "own": ["env"], "flat": True}
    if isinstance(learner := record.get("learner"), dict) and record["task"] == "room":
        record["learner"] = learner | {"auxiliary": _with_prefixes(learner["auxiliary"])}
    return record


def is_of_release_0_1(record: Mapping[str, Any]) -> bool:
    """If so, the label of a list of episodes is no digest of them, and only its name can match."""
    return "origin" not in record


def _with_prefixes(losses: dict[str, Any]) -> dict[str, Any]:
    """At first the supervised heads were the only extra loss."""
    bare = ("column_head", "goal_head", "progress_head")
    return {f"supervised.{k}" if k.startswith(bare) else k: v for k, v in losses.items()}


def adams_share(model: Any, word: str) -> list[Any]:
    """Up to release 0.2.0, Muon left a weight to Adam if the word was anywhere in its name."""
    return [weight for name, weight in model.named_parameters() if word in name]


def experiment_name(folder: str, total_steps: int) -> str:
    """Release 0.1.0 marked the folders of the longer runs, and not those of the shorter."""
    if folder in ("paper-hard-dense", "paper-easy-sparse") and total_steps == 3_000_000:
        return f"{folder}-3m"
    return folder.removesuffix("-7m")


def upgraded_probes(rows: pd.DataFrame) -> pd.DataFrame:
    """Release 0.1.0 also played the twin rooms with the image or the sentence withheld."""
    if "inputs" not in rows:
        return rows
    return rows[rows.inputs == "both"].drop(columns="inputs")
