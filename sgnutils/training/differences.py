"""Each variant of an ablation against its base: by how much it is better, and how surely."""

from typing import Any

import numpy as np
import pandas as pd

from sgnutils import intervals, storage
from sgnutils.checked import suggestion, warn
from sgnutils.files import as_path
from sgnutils.rl.reuse import TEST_ROWS
from sgnutils.task.grammar import FREE, KINDS
from sgnutils.training.evaluate import load_results

ALL = "all"  # the mean of the kinds
_SCORES = (*KINDS, FREE, "success")
_FACTS = ("seed", "validation", "steps", "core_minutes", "folder", "tested_on", "test_episodes")
_COLUMNS = ("variant", "kind", "difference", "low", "high", "probability_of_improvement")


def kinds_of(table: pd.DataFrame) -> list[str]:
    """Its columns of test success: the room has one for each kind of instruction."""
    return [kind for kind in _SCORES if kind in table and table[kind].notna().any()]


def checked_table(table: Any) -> pd.DataFrame:
    """With every column of `ablate`'s. A row from elsewhere needs only a variant and a score."""
    if not isinstance(table, pd.DataFrame) or "variant" not in table:
        raise ValueError("this is no table from ablate(): it lacks the column 'variant'")
    if table.empty:
        raise ValueError("the ablation's table has no rows")
    table = table.reset_index(drop=True)
    table = table.assign(**{name: np.nan for name in _FACTS if name not in table})
    kinds = kinds_of(table)
    for row in table.to_dict("records"):
        if pd.isna(row["variant"]) or all(pd.isna(row[kind]) for kind in kinds):
            scores = " or ".join(kinds or KINDS)
            raise ValueError(f"every row needs a variant, and its success under {scores}")
        for kind in kinds:
            if not (pd.isna(row[kind]) or 0 <= pd.to_numeric(row[kind], errors="coerce") <= 1):
                fault = f"{kind} is a share from 0 to 1, not {row[kind]!r}"
                raise ValueError(f"in the row of {row['variant']!r}, {fault}")
    counts = [name for name in table if name.endswith("_episodes")]
    numeric = {n: pd.to_numeric(table[n]) for n in (*kinds, *counts, "steps", "core_minutes")}
    return _each_run_once(table.assign(variant=table.variant.astype(str), **numeric))


def _each_run_once(table: pd.DataFrame) -> pd.DataFrame:
    """Two tables that are joined may both have the base. A variant's runs must be comparable."""
    places = table.folder.map(lambda folder: as_path(folder).resolve(), na_action="ignore")
    repeated = table.assign(folder=places).duplicated(["variant", "folder"]) & places.notna()
    table = table[~repeated].reset_index(drop=True)
    for variant, runs in table.groupby("variant", sort=False):
        for seed in runs.seed[runs.seed.duplicated()].dropna():
            raise ValueError(f"{variant!r} has seed {seed} twice: drop one, or rename its variant")
        if len(sets := runs.tested_on.dropna().unique()) > 1:
            raise ValueError(
                f"the runs of {variant!r} were tested on different episodes, {sets[0]} and "
                f"{sets[1]}, and cannot be averaged"
            )
    return table


def episodes_of(runs: pd.DataFrame, kind: str) -> float:
    """How many of a kind a variant was tested on, or NaN. A bare total is shared out evenly."""
    evenly = runs.test_episodes / runs[kinds_of(runs)].notna().sum(axis=1)
    return runs.get(f"{kind}_episodes", evenly).fillna(evenly).min(skipna=False)


def tested_elsewhere(table: pd.DataFrame, base: str) -> list[str]:
    """The variants that played other episodes than the base, as far as the table says."""
    sets = table.groupby("variant", sort=False).tested_on.first().dropna()
    return [str(name) for name in sets.index if sets[name] != sets.get(base, sets[name])]


def base_of(table: pd.DataFrame, base: str | None) -> str:
    """By default, the variant named "base", or else the first."""
    names = list(table.variant.unique())
    if base is not None and base not in names:
        raise ValueError(f"no variant is named {base!r}: {suggestion(str(base), names)}")
    return base or ("base" if "base" in names else names[0])


def differences(table: pd.DataFrame, base: str | None = None) -> pd.DataFrame:
    """A row for each other variant and each kind of episode: its success minus the base's.

    `low` and `high` are 95% limits, over seeds and episodes, if the episodes were counted.
    `probability_of_improvement` is the chance that one of its runs beats one of the base's, where
    a tie counts half. The base is the variant named "base", or else the first. A variant that was
    tested on other episodes is left out, with a warning.
    """
    base = base_of(table := checked_table(table), base)
    for name in tested_elsewhere(table, base):
        warn(
            f"{name!r} was tested on other episodes than {base!r}, so their scores cannot be "
            "subtracted. To compare them, give ablate one test=."
        )
    return comparable_differences(table, base)


def comparable_differences(table: pd.DataFrame, base: str) -> pd.DataFrame:
    kept = table[~table.variant.isin(tested_elsewhere(table, base))]
    variants = {str(name): runs for name, runs in kept.groupby("variant", sort=False)}
    kinds, theirs = kinds_of(kept), variants.pop(base)
    groups = {kind: [kind] for kind in kinds} | ({ALL: kinds} if len(kinds) > 1 else {})
    rows, their_episodes = [], _by_episode(theirs)
    for name, ours in variants.items():
        paired = _paired(_by_episode(ours), their_episodes)
        for group, among in groups.items():
            a, b = (runs[among].mean(axis=1, skipna=False).to_numpy() for runs in (ours, theirs))
            if np.isnan([*a, *b]).any():
                continue
            each = [_episode_luck(ours, theirs, paired, kind) for kind in among]
            luck, gap = np.linalg.norm(each, axis=0) / len(among), a.mean() - b.mean()
            wins = (1 + np.sign(np.round(a[:, None] - b, 12)).mean()) / 2
            rows.append(
                (name, group, gap, *intervals.limits(gap, luck, intervals.welch(a, b)), wins)
            )
    return pd.DataFrame(rows, columns=_COLUMNS)


def _by_episode(runs: pd.DataFrame) -> pd.DataFrame | None:
    """Each test episode's success, as the mean over these runs, if all have their rows."""
    paths = [as_path(folder) / TEST_ROWS for folder in runs.folder.dropna()]
    if len(paths) < len(runs) or not all(map(storage.exists, paths)):
        return None
    rows = pd.concat(load_results(path, ("episode", "success")) for path in paths)
    rows = rows.assign(kind=rows.get("kind", ""), tested_on=runs.tested_on.iloc[0])
    return rows.groupby(["tested_on", "episode", "kind"])[["success"]].mean()


def _paired(ours: pd.DataFrame | None, theirs: pd.DataFrame | None) -> pd.DataFrame | None:
    if ours is None or theirs is None or ours.empty or not ours.index.equals(theirs.index):
        return None
    return ours.assign(theirs=theirs.success).reset_index()


def _episode_luck(
    ours: pd.DataFrame, theirs: pd.DataFrame, paired: pd.DataFrame | None, kind: str
) -> np.ndarray:
    counts, correlation = [episodes_of(runs, kind) for runs in (ours, theirs)], 0.0
    if paired is not None:
        rows = paired if kind == "success" else paired[paired.kind == kind]
        counts, correlation = [len(rows)] * 2, intervals.correlation_of(rows.success, rows.theirs)
    our_luck = intervals.episode_luck(ours[kind].mean(), counts[0])
    their_luck = intervals.episode_luck(theirs[kind].mean(), counts[1])
    return intervals.luck_of_a_difference(our_luck, their_luck, correlation)
