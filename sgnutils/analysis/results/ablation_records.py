"""The stored results of the named ablation sets, and their summary. Rates are in percent."""

import re
from pathlib import Path
from typing import Any

import pandas as pd

from sgnutils.analysis.evaluation import load_results
from sgnutils.analysis.results.records import read_curve
from sgnutils.analysis.results.tables import KINDS, each_seed, interval
from sgnutils.checked import suggestion
from sgnutils.files import DATA, PathLike, _path
from sgnutils.task.grammar import INSTRUCTIONS, WITHHELD
from sgnutils.task.paraphrases import ORIGINAL
from sgnutils.training.ablation_sets import ABLATION_SETS

SIMILARITIES = "similarities.csv"
_TEST_EPISODES = 2000  # where a table does not say
_FACTS = pd.DataFrame(
    [(str(i), i.kind, i in WITHHELD) for i in INSTRUCTIONS],
    columns=["instruction", "kind", "withheld"],
)


def variant_folder(name: str, variant: str) -> Path:
    """Where a variant's seeds lie, within a data folder."""
    return Path("ablations", name, re.sub(r"[^a-z0-9]+", "-", variant.lower().replace("'", "")))


def recorded_sets(data: PathLike = DATA) -> list[str]:
    return [
        name
        for name in ABLATION_SETS
        if any(Path(_path(data), "ablations", name).glob("*/*/run.json"))
    ]


def recorded_ablation(name: str, data: PathLike = DATA) -> pd.DataFrame:
    """The table that `ablate` would return, read from the records."""
    if name not in (recorded := recorded_sets(data)):
        hint = suggestion(name, recorded) if recorded else "there are none"
        raise ValueError(f"no ablation called {name!r} is recorded: {hint}")
    rows = []
    for variant in ABLATION_SETS[name].variants():
        for file in sorted((_path(data) / variant_folder(name, variant)).glob("seed-*/run.json")):
            counts = _counts(file.parent)
            counts = counts[counts.wording == ORIGINAL]
            success = success_rates(counts, ["kind"])
            seed = int(file.parent.name.removeprefix("seed-"))
            rows.append(_row(variant, seed, file.parent, success, counts.episodes.sum()))
    return pd.DataFrame(rows)


def _row(
    variant: str, seed: int, folder: Path, success: pd.Series, episodes: int
) -> dict[str, Any]:
    """One run of an ablation, live or recorded. `success` has the test rate of each kind."""
    curve = read_curve(folder)
    return {
        "variant": variant,
        "seed": seed,
        "validation": curve.validation_success.max(),
        **success.reindex(KINDS),
        "steps": curve.steps.iloc[-1],
        "core_minutes": curve.cpu_seconds.iloc[-1] / 60,
        "folder": str(folder),
        "test_episodes": episodes,
    }


def _counts(folder: Path) -> pd.DataFrame:
    columns = {"wording", "instruction", "episodes", "successes"}
    return load_results(folder / "counts.csv", columns).merge(_FACTS, on="instruction")


def recorded_counts(name: str, data: PathLike = DATA) -> pd.DataFrame:
    """Test episodes and successes, for each variant, seed, wording and instruction."""
    runs = recorded_ablation(name, data)
    return pd.concat(
        _counts(Path(folder)).assign(variant=variant, seed=seed)
        for variant, seed, folder in zip(runs.variant, runs.seed, runs.folder, strict=True)
    )


def recorded_similarities(data: PathLike = DATA) -> pd.DataFrame:
    columns = {"space", "slot", "word", "means", "other", "cosine"}
    return load_results(Path(_path(data), SIMILARITIES), columns)


def success_rates(counts: pd.DataFrame, by: list[str]) -> pd.Series:
    totals = counts.groupby(by, sort=False)[["episodes", "successes"]].sum()
    return totals.successes / totals.episodes


def summarize_ablation(table: pd.DataFrame) -> pd.DataFrame:
    """From one row a run to one row a variant, with a 95% interval for both kinds together."""
    rows = []
    for variant, seeds in table.groupby("variant", sort=False):
        both = seeds[list(KINDS)].mean(axis=1)
        episodes = seeds.test_episodes.min() if "test_episodes" in seeds else _TEST_EPISODES
        low, high = interval(both.tolist(), int(episodes))
        rows.append(
            {
                "Variant": variant,
                **{kind.capitalize(): 100 * seeds[kind].mean() for kind in KINDS},
                "Both": 100 * both.mean(),
                "Low": 100 * low,
                "High": 100 * high,
                "Each seed": each_seed(100 * both),
                "Million steps": seeds.steps.mean() / 1e6,
                "Core-minutes": seeds.core_minutes.mean(),
            }
        )
    return pd.DataFrame(rows).round(2)
