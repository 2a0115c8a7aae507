"""Tables on whether agents compare, and whether superlatives are harder. Rates are in percent."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import stats

from sgnutils.analysis._intervals import over_seeds
from sgnutils.analysis.results.records import Run
from sgnutils.analysis.results.tables import KINDS, Row, each_seed
from sgnutils.analysis.study.probing import ERRORS, INTACT
from sgnutils.analysis.study.shortcuts import shortcut_results

LEVELS = (50, 70, 90)


def matched(results: pd.DataFrame) -> pd.DataFrame:
    """The matched pairs among `probe_results`, as the agents played them with both inputs."""
    return results[(results.probe == "matched") & (results.inputs == INTACT)]


def paired_reach(plain_only: int, superlative_only: int, pairs: int) -> float:
    """Half the width of the 95% interval of a paired gap, from the pairs that disagree.

    Half a pair joins each of the four outcomes, so that the width is never 0.
    """
    plain, superlative, total = plain_only + 0.5, superlative_only + 0.5, pairs + 2
    spread = np.sqrt(plain + superlative - (plain - superlative) ** 2 / total) / total
    return float(stats.norm.ppf(0.975) * spread)


def _gap(rows: pd.DataFrame) -> Row:
    """Plain minus superlative. As in Table 2, the wider of two intervals stands."""
    wins = rows.pivot(index=["seed", "pair"], columns="kind", values="success").astype(int)
    seeds = (wins.plain - wins.superlative).groupby("seed")
    gaps = seeds.mean()
    half_width = np.mean([paired_reach(sum(d > 0), sum(d < 0), len(d)) for _, d in seeds])
    low, high = over_seeds(gaps.tolist(), float(half_width), float(half_width))
    return {
        "Superlative": 100 * wins.superlative.mean(),
        "Plain": 100 * wins.plain.mean(),
        "Gap": 100 * gaps.mean(),
        "Low": max(100 * low, -100),
        "High": min(100 * high, 100),
        "Each seed": each_seed(100 * gaps),
    }


def matched_gaps(results: pd.DataFrame, by: str | None = None) -> pd.DataFrame:
    """How much better plain sentences fare in the same rooms; `by` is a column to split on."""
    keys = ["run", by] if by else ["run"]
    titles = [key.replace("_", " ").capitalize() for key in keys]
    groups = matched(results).groupby(keys)
    rows = [dict(zip(titles, map(str, key), strict=True)) | _gap(group) for key, group in groups]
    return pd.DataFrame(rows)


def steps_to(curve: pd.DataFrame, kind: str, level: float) -> float:
    """When validation success first reached a level, between checkpoints; NaN if it never did."""
    success, steps = curve[f"validation_{kind}"].to_numpy(float), curve.steps.to_numpy()
    reached = np.flatnonzero(success >= level)
    if not len(reached):
        return np.nan
    around = slice(max(reached[0] - 1, 0), reached[0] + 1)
    return float(np.interp(level, success[around], steps[around]))


def millions_to(curves: Sequence[pd.DataFrame], kind: str, percent: float) -> str:
    steps = [steps_to(curve, kind, percent / 100) for curve in curves]
    return " / ".join("never" if np.isnan(count) else f"{count / 1e6:.2f}" for count in steps)


def learning_speed(runs: Sequence[Run]) -> pd.DataFrame:
    """Millions of steps until each kind reached each level, for each seed."""
    rows = []
    for name in sorted({run.name for run in runs}):
        for level in LEVELS:
            row = {"Run": name, "Level": f"{level}%"}
            for kind in KINDS:
                curves = [run.curve for run in runs if run.name == name]
                row[f"{kind.capitalize()} (million steps)"] = millions_to(curves, kind, level)
            rows.append(row)
    return pd.DataFrame(rows)


def with_shortcuts(results: pd.DataFrame) -> pd.DataFrame:
    """The agents' rows and then the rules', each under a name in the column `agent`."""
    played = results.sort_values(["run", "inputs"], kind="stable")
    intact = played.inputs == INTACT
    played = played.assign(
        agent=played.run.where(intact, played.run + ", " + played.inputs),
        source=np.where(intact, "agent", "agent without an input"),
    )
    rules = pd.concat(map(shortcut_results, results.difficulty.unique()))
    rules = rules.assign(agent=rules.run, source="rule", seed=0)
    return pd.concat([played.astype({"success": float}), rules], ignore_index=True)


def both_twins(rows: pd.DataFrame) -> pd.DataFrame:
    """The share of pairs with both twins solved: one row a seed, one column a quality."""
    pairs = rows[rows.probe == "twins"].groupby(["seed", "quality", "pair"]).success.prod()
    return pairs.groupby(["seed", "quality"]).mean().unstack()


def twins_and_shortcuts(results: pd.DataFrame) -> pd.DataFrame:
    """Success on the matched superlatives, and how often both twins are solved."""
    table = []
    for difficulty, group in with_shortcuts(results).groupby("difficulty"):
        for agent, rows in group.groupby("agent", sort=False):
            superlatives = rows[(rows.probe == "matched") & (rows.kind == "superlative")]
            row = {"Rooms": str(difficulty).title(), "Agent": agent}
            row["Superlatives"] = 100 * superlatives.success.mean()
            for quality, seeds in (100 * both_twins(rows)[["height", "distance"]]).items():
                row[f"{str(quality).title()} twins"] = seeds.mean()
                row[f"Each seed ({quality})"] = each_seed(seeds) if len(seeds) > 1 else ""
            table.append(row)
    return pd.DataFrame(table)


def error_kinds(results: pd.DataFrame) -> pd.DataFrame:
    """The share of matched episodes that is lost in each way."""
    rows = matched(results)
    shares = pd.crosstab([rows.run, rows.kind], rows.error, normalize="index")
    table = 100 * shares.reindex(columns=ERRORS, fill_value=0.0).rename_axis(columns=None)
    return table.reset_index().rename(columns=str.capitalize)
