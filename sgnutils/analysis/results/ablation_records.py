"""The stored results of the named ablation sets, and their summary. Rates are in percent."""

import re
from pathlib import Path
from statistics import fmean
from typing import Any

import pandas as pd

from sgnutils.analysis.evaluation import load_results
from sgnutils.analysis.results.records import read_curve
from sgnutils.analysis.results.tables import KINDS, _with_interval, each_seed, interval
from sgnutils.checked import suggestion
from sgnutils.files import DATA, PathLike, _path
from sgnutils.task.grammar import INSTRUCTIONS, WITHHELD
from sgnutils.task.paraphrases import ORIGINAL
from sgnutils.training import _splits
from sgnutils.training.ablation_sets import ABLATION_SETS
from sgnutils.training.settings import Settings

SIMILARITIES = "similarities.csv"
_TEST_EPISODES = 2000  # where a table does not say
_CHANCES: dict[str, float] = {}
_PLAIN_NAMES = {
    "no warmup_share": "no DAgger warm-up",
    "no imitation_weight": "no imitation loss",
    "no perception_weight": "no perception loss",
    "no goal_weight": "no goal loss",
    "no wrong_object_penalty": "no wrong-object penalty",
    "no spotlight": "no column attention",
    "no film": "no FiLM",
    "no shortcut": "no memory bypass",
    "no crop_top": "no cropping",
    "no greedy": "sampled actions",
}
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
    for variant, settings in ABLATION_SETS[name].variants().items():
        for file in sorted((_path(data) / variant_folder(name, variant)).glob("seed-*/run.json")):
            counts = _counts(file.parent)
            counts = counts[counts.wording == ORIGINAL]
            success = success_rates(counts, ["kind"])
            seed = int(file.parent.name.removeprefix("seed-"))
            row = _row(variant, seed, file.parent, success, counts.episodes.sum())
            rows.append(row | {"chance": _chance(settings)})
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


def _chance(settings: Settings) -> float:
    """The success of a perfect walk to a random object, in the run's test rooms."""
    if (rooms := _splits.tested_on(settings)) not in _CHANCES:
        _CHANCES[rooms] = fmean(1 / len(episode.objects) for episode in _splits.test(settings))
    return _CHANCES[rooms]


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


def _episodes(seeds: pd.DataFrame) -> int:
    return int(seeds.test_episodes.min()) if "test_episodes" in seeds else _TEST_EPISODES


def _by_kind(seeds: pd.DataFrame) -> dict[str, tuple[float, ...]]:
    """The mean success of each kind that was tested, and its 95% limits."""
    kinds = [kind for kind in KINDS if seeds[kind].notna().all()]
    each = max(_episodes(seeds) // max(len(kinds), 1), 1)
    return {kind: (seeds[kind].mean(), *interval(seeds[kind].tolist(), each)) for kind in kinds}


def _printed(table: pd.DataFrame) -> pd.DataFrame:
    """The summary with its intervals in its cells."""
    summary, cell = summarize_ablation(table), "{:.1f} [{:.1f}, {:.1f}]".format
    variants = [seeds for _, seeds in table.groupby("variant", sort=False)]
    for kind in KINDS:
        scores = (_by_kind(seeds).get(kind) for seeds in variants)
        summary[kind.capitalize()] = [cell(*(100 * x for x in s)) if s else "" for s in scores]
    summary["Both"] = _with_interval(summary, "Both")
    summary.insert(1, "Seeds", [str(len(seeds)) for seeds in variants])
    return summary.drop(columns=["Low", "High", "Each seed"])


def summarize_ablation(table: pd.DataFrame) -> pd.DataFrame:
    """From one row a run to one row a variant, with a 95% interval for both kinds together."""
    rows = []
    for variant, seeds in table.groupby("variant", sort=False):
        both = seeds[list(KINDS)].mean(axis=1)
        low, high = interval(both.tolist(), _episodes(seeds))
        rows.append(
            {
                "Variant": _PLAIN_NAMES.get(str(variant), variant),
                **{kind.capitalize(): 100 * seeds[kind].mean() for kind in KINDS},
                "Both": 100 * both.mean(),
                "Low": 100 * low,
                "High": 100 * high,
                "Each seed": each_seed(100 * both),
                "Million steps": seeds.steps.mean() / 1e6,
                "Core-minutes": seeds.core_minutes.mean(),
            }
        )
    return pd.DataFrame(rows)
