"""Finding and reading the records of a data folder."""

import json
from pathlib import Path
from typing import Any

from sgnutils import storage
from sgnutils.rl.run_folder import read_curve, score_column


def trained_on_gpu(folder: Path) -> bool:
    """Whether a record's cost is that of a GPU, whose minutes do not compare with a CPU's."""
    cost = folder / "cost.json"
    return storage.exists(cost) and "gpu" in json.loads(storage.read_bytes(cost))["machine"]


def seed_folders(experiment: Path) -> list[Path]:
    return [file.parent for file in storage.find(experiment, "seed-*/run.json")]


def best_on_validation(experiment: Path) -> Path:
    """The folder of the seed whose checkpoint is shipped. Test scores play no part."""

    def best_score(folder: Path) -> float:
        curve = read_curve(folder)
        return curve[score_column(curve)].max()

    return max((file.parent for file in storage.find(experiment, "curve.csv")), key=best_score)


def records_in(folder: Path, pattern: str, version: int) -> list[dict[str, Any]]:
    if not (files := storage.find(folder, pattern)):
        raise FileNotFoundError(f"there is no record {pattern} in {folder}")
    return [storage.read_json(file, version) for file in files]
