"""Each variant of an ablation against its base: by how much it is better, and how surely."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from sgnutils import storage
from sgnutils.checked import suggestion
from sgnutils.files import as_path
from sgnutils.rl.reuse import TEST_ROWS
from sgnutils.task.grammar import FREE, KINDS
from sgnutils.training.evaluate import load_results

ALL = "all"  # the mean of the kinds
_SCORES = (*KINDS, FREE, "success")
_FACTS = ("seed", "validation", "steps", "core_minutes", "folder", "tested_on")
_TEST_EPISODES = 2000  # where a table has no column for it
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
    table["test_episodes"] = pd.to_numeric(table.get("test_episodes", _TEST_EPISODES))
    kinds = kinds_of(table)
    for row in table.to_dict("records"):
        if pd.isna(row["variant"]) or all(pd.isna(row[kind]) for kind in kinds):
            scores = " or ".join(kinds or KINDS)
            raise ValueError(f"every row needs a variant, and its success under {scores}")
        for kind in kinds:
            if not (pd.isna(row[kind]) or 0 <= pd.to_numeric(row[kind], errors="coerce") <= 1):
                fault = f"{kind} is a share from 0 to 1, not {row[kind]!r}"
                raise ValueError(f"in the row of {row['variant']!r}, {fault}")
    numeric = {name: pd.to_numeric(table[name]) for name in (*kinds, "steps", "core_minutes")}
    return table.assign(variant=table.variant.astype(str), **numeric)


def base_of(table: pd.DataFrame, base: str | None) -> str:
    """By default, the variant named "base", or else the first."""
    names = list(table.variant.unique())
    if base is not None and base not in names:
        raise ValueError(f"no variant is named {base!r}: {suggestion(str(base), names)}")
    return base or ("base" if "base" in names else names[0])


def differences(table: pd.DataFrame, base: str | None = None) -> pd.DataFrame:
    """A row for each other variant and each kind of episode: its success minus the base's.

    `low` and `high` are 95% limits, over seeds and episodes. `probability_of_improvement` is the
    chance that one of its runs beats one of the base's, where a tie counts half.
    The base is the variant named "base", or else the first.
    """
    table = checked_table(table)
    variants = {str(name): runs for name, runs in table.groupby("variant", sort=False)}
    kinds, theirs = kinds_of(table), variants.pop(base_of(table, base))
    groups = {kind: [kind] for kind in kinds} | ({ALL: kinds} if len(kinds) > 1 else {})
    rows, their_episodes = [], _by_episode(theirs)
    for name, ours in variants.items():
        paired = _paired(_by_episode(ours), their_episodes)
        for group, among in groups.items():
            a, b = (runs[among].mean(axis=1, skipna=False).to_numpy() for runs in (ours, theirs))
            if np.isnan([*a, *b]).any():
                continue
            luck = sum(_episode_variance(ours, theirs, paired, k, len(kinds)) for k in among)
            half = np.hypot(_over_seeds(a, b), stats.norm.ppf(0.975) * luck**0.5 / len(among))
            wins = (1 + np.sign(np.round(a[:, None] - b, 12)).mean()) / 2
            gap = a.mean() - b.mean()
            rows.append((name, group, gap, *np.clip([gap - half, gap + half], -1, 1), wins))
    return pd.DataFrame(rows, columns=_COLUMNS)


def _over_seeds(a: np.ndarray, b: np.ndarray) -> float:
    """The half-width of Welch's interval. A single run shows no luck of training."""
    spreads = [(runs.var(ddof=1) / len(runs), len(runs) - 1) for runs in (a, b) if len(runs) > 1]
    if (variance := sum(spread for spread, _ in spreads)) < 1e-20:
        return 0.0
    freedom = variance**2 / sum(spread**2 / count for spread, count in spreads)
    return stats.t.ppf(0.975, freedom) * variance**0.5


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
    return (ours - theirs).reset_index()


def _episode_variance(
    ours: pd.DataFrame, theirs: pd.DataFrame, paired: pd.DataFrame | None, kind: str, kinds: int
) -> float:
    """What the choice of episodes adds. On the same episodes, most of their luck cancels."""
    if paired is not None:
        gaps = paired.success if kind == "success" else paired.success[paired.kind == kind]
        return float(gaps.var() / len(gaps))  # type: ignore[operator]
    rates = ((runs[kind].mean(), runs.test_episodes.min() / kinds) for runs in (ours, theirs))
    return sum(rate * (1 - rate) / count for rate, count in rates)
