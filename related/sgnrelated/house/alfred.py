"""The goal sentences that people wrote for ALFRED, each with the task that it describes."""

import functools
import json
import os
import re
import tarfile
import zlib
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from sgnutils.checked import not_among
from sgnutils.files import DataUnavailable

SPLITS = ("train", "held_out", "valid_seen", "valid_unseen")
_ANSWERED = re.compile(r"(^|/)(train|valid_seen|valid_unseen)/[^/]+/[^/]+/traj_data\.json$")
_FETCH = (
    "run `git clone https://github.com/askforalfred/alfred FOLDER/alfred`, "
    "and set the environment variable SGN_DATA to FOLDER"
)


def annotations(split: str) -> pd.DataFrame:
    """One row a sentence. `held_out` is a tenth of ALFRED's train split, and `train` the rest."""
    if split not in SPLITS:
        raise not_among("split", split, SPLITS)
    table = _read(folder := data_folder())
    if (rows := table[table.split == split]).empty:
        raise DataUnavailable(f"{folder} has no {split} sentences of ALFRED: {_FETCH}")
    return rows.drop(columns="split").reset_index(drop=True)


def data_folder() -> Path:
    if not (folder := os.environ.get("SGN_DATA")):
        raise DataUnavailable(f"ALFRED's sentences are not here: {_FETCH}")
    return Path(folder).expanduser() / "alfred"


def trials(folder: Path) -> Iterator[tuple[str, bytes]]:
    """The path and the content of each traj_data.json. The test splits have no answers."""
    files = sorted(folder.glob("**/json_2.1.0/*/*/*/traj_data.json"))
    if unpacked := [file for file in files if _ANSWERED.search(file.as_posix())]:
        yield from ((file.as_posix(), file.read_bytes()) for file in unpacked)
    elif (packed := folder / "json_2.1.0.tar.xz").is_file():
        with tarfile.open(packed) as archive:
            for member in archive:
                if _ANSWERED.search(member.name) and (file := archive.extractfile(member)):
                    yield member.name, file.read()


@functools.cache
def _read(folder: Path) -> pd.DataFrame:
    rows, name = {}, "its archive"
    try:
        for name, content in trials(folder):
            split, task, trial, _ = name.split("/")[-4:]
            part = (
                "held_out" if split == "train" and zlib.crc32(trial.encode()) % 10 == 0 else split
            )
            record = json.loads(content)
            goal = {"task_type": record["task_type"], **record["pddl_params"]}
            for place, writer in enumerate(record["turk_annotations"]["anns"]):
                rows[task, trial, place] = {"split": part, "sentence": writer["task_desc"], **goal}
    except Exception as error:  # tarfile, lzma and json each have errors of their own
        raise ValueError(f"{folder} is damaged, at {name} ({error!r:.80}): {_FETCH}") from None
    return pd.DataFrame([rows[key] for key in sorted(rows)] or {"split": []})
