"""The stored result of a toy run: its settings, its curve, and counts of its test answers."""

from typing import Any

import numpy as np
import pandas as pd

from sgnutils.files import DATA, PathLike, _path, read_json
from sgnutils.training.toys import ToySettings

FORMAT_VERSION = 1
WIDEST_MARGIN = 8  # pixels; wider margins are counted with this one
VARIANTS: dict[str, dict[str, Any]] = {
    "superlative": {},
    "superlative, CoordConv": {"coordconv": True},
    "control": {"question": "control"},
}

ToyRecord = dict[str, Any]


def toy_record(settings: ToySettings, curve: pd.DataFrame, rows: pd.DataFrame) -> ToyRecord:
    """`curve` comes from train_toy(), and `rows` from examine()."""
    margin = np.floor(rows.margin).clip(upper=WIDEST_MARGIN).astype(int)
    counts = rows.correct.groupby(margin).agg(images="size", correct="sum").reset_index()
    record = {
        "version": FORMAT_VERSION,
        "settings": settings.to_dict(),
        "curve": curve.round(5).to_dict("list"),
        "by_margin": counts.to_dict("list"),
    }
    if "largest_area" in rows and settings.question == "superlative":
        split = rows[rows.largest_area != rows.answer]
        record["where_radius_and_area_disagree"] = {
            "images": len(split),
            "radius": int(split.correct.sum()),
            "area": int((split.pick == split.largest_area).sum()),
        }
    return record


def variant(record: ToyRecord) -> str:
    settings = record["settings"]
    return settings["question"] + ", CoordConv" * settings["coordconv"]


def recorded_toys(data: PathLike = DATA) -> list[ToyRecord]:
    files = sorted((_path(data) / "toys").glob("*.json"))
    if not files:
        raise FileNotFoundError(f"there are no toy results in {_path(data) / 'toys'}")
    return [read_json(file, FORMAT_VERSION) for file in files]
