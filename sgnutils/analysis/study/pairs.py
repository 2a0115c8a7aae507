"""The preregistered measures on the matched pairs, in percent. See docs/study.md."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from sgnutils.analysis.results.tables import _plain_name
from sgnutils.analysis.study import _pair_records
from sgnutils.analysis.study._pair_records import FILTERED, SHIPPED
from sgnutils.checked import _number
from sgnutils.files import DATA, PathLike
from sgnutils.task._factorial import FORMS, HELD_OUT, draw_pairs, words_of
from sgnutils.task.episode import Episode
from sgnutils.training._ladder import RUNGS
from sgnutils.training.agent import Agent

_LEVELS, _RESAMPLES = (40, 70, 90), 2000
_SIDES = ("superlative", "plain")


def example_pair(form: str, difficulty: str = "easy", number: int = 0) -> list[Episode]:
    """The superlative episode and the plain one."""
    return list(draw_pairs(difficulty, form, 1, number + 1))[-2:]


def recorded_pairs(data: PathLike = DATA, in_training: bool = False) -> pd.DataFrame:
    """One row a pair. Each side ends at the "target", the "rival", an "other" object or "none".

    `in_training` gives those that the ladder played at each checkpoint.
    """
    part = "in_training" if in_training else "best"
    return _pair_records.rows_of(_pair_records.recorded(data), part)


def play_pairs(agent: Agent, name: str = "mine", count: int = 400) -> pd.DataFrame:
    """As `recorded_pairs`, for an agent of your own: `count` pairs of each form and margin."""
    count = _number("count", count, int, 2, 10_000)
    return _pair_records.rows_of([_pair_records.record(name, agent, count)], "best")


def _grid(rows: pd.DataFrame, values: Any) -> pd.DataFrame:
    """[seed, pair]. The sets of rooms are independent, so those with one number act as a unit."""
    return (100 * values.astype(float)).groupby([rows.seed, rows.pair]).mean().unstack()


def _success(rows: pd.DataFrame, side: str) -> pd.DataFrame:
    return _grid(rows, rows[side] == "target")


def _gap(rows: pd.DataFrame) -> pd.DataFrame:
    return _success(rows, "plain") - _success(rows, "superlative")


def _estimate(grid: pd.DataFrame, name: str = "Gap") -> dict[str, float]:
    """The mean, with a 95% bootstrap interval that draws the seeds and the pairs anew."""
    values = grid.dropna().to_numpy()  # a difference keeps the seeds that both sides have
    values = np.repeat(values, 2, axis=0) if len(values) == 1 else values  # scipy needs two

    def mean(seeds: np.ndarray, pairs: np.ndarray, axis: int) -> np.ndarray:
        return np.take_along_axis(values.T[pairs].mean(axis=-2), seeds, -1).mean(axis=-1)

    low, high = stats.bootstrap(
        [np.arange(size) for size in values.shape],
        mean,
        n_resamples=_RESAMPLES,
        method="percentile",
        random_state=0,
    ).confidence_interval
    return {name: values.mean(), "Low": low, "High": high}


def _title(agent: str) -> str:
    return (
        _plain_name(agent) if agent in SHIPPED else f"ladder, {agent}" if agent in RUNGS else agent
    )


def _agents(rows: pd.DataFrame) -> Iterator[tuple[dict[str, str], pd.DataFrame]]:
    """The rungs, the shipped agents and a reader's own, without the blind or the held-out."""
    present = dict(list(rows.groupby("agent")))
    own = [name for name in present if name not in ("held out", "no language", "no vision")]
    for name in dict.fromkeys([*RUNGS, "equal exposure", *SHIPPED, *own]):
        if (played := present.get(name)) is not None:
            yield {"Agent": _title(str(name)), "Seeds": str(played.seed.nunique())}, played


def _rates(rows: pd.DataFrame) -> dict[str, float]:
    return {side.capitalize(): 100 * (rows[side] == "target").mean() for side in _SIDES}


def gaps(rows: pd.DataFrame) -> pd.DataFrame:
    """Plain minus superlative success, for each agent, form and margin."""
    table = []
    for labels, played in _agents(rows):
        for (form, margin), own in played.groupby(["form", "margin"], sort=False):
            cell = {"Form": form, "Margin": "ours" if margin else "none"}
            chance = {"Chance": 100 * own.chance.mean()}
            table.append(labels | cell | chance | _rates(own) | _estimate(_gap(own)))
    return pd.DataFrame(table)


def contrasts(rows: pd.DataFrame) -> pd.DataFrame:
    """Hypotheses 5 to 7, and the gap with a filter split by where the lost episodes end."""
    table = []
    for labels, own in _agents(rows):
        filtered = own[own.form.isin(FILTERED)]
        grids = {
            "the gap": _gap(own),
            "no margin minus ours": _gap(own[own.margin == 0]) - _gap(own[own.margin == 1]),
            "filter minus no filter": _gap(filtered) - _gap(own[~own.form.isin(FILTERED)]),
        }
        for end, words in {"rival": "the rival", "other": "another object", "none": "none"}.items():
            lost = [_grid(filtered, filtered[side] == end) for side in _SIDES]
            grids[f"with a filter, ending at {words}"] = lost[0] - lost[1]
        table += [labels | {"Contrast": k} | _estimate(v, "Points") for k, v in grids.items()]
    return pd.DataFrame(table)


def _gap_at(rows: pd.DataFrame, level: float) -> pd.DataFrame | None:
    """Where plain success first reaches the level, between two checkpoints. All seeds must."""
    seeds = []
    for _, run in rows.groupby("seed"):
        plain = 100 * (run.plain == "target").groupby(run.steps).mean()
        if not len(reached := np.flatnonzero(plain >= level)):
            return None
        around = plain.iloc[[max(reached[0] - 1, 0), reached[0]]]
        share = np.interp(level, around, [0, 1])
        before, after = (_gap(run[run.steps == steps]) for steps in around.index)
        seeds.append(before + share * (after - before))
    return pd.concat(seeds)


def ladder(in_training: pd.DataFrame) -> pd.DataFrame:
    """Hypothesis 8: each rung's gap at equal plain success, and how the rungs differ."""
    table, rungs = [], dict(list(in_training.groupby("agent")))
    for level in _LEVELS:
        found = {name: _gap_at(rungs[name], level) for name in RUNGS if name in rungs}
        grids = {name: grid for name, grid in found.items() if grid is not None}
        grids |= {f"{b} minus {a}": grids[b] - grids[a] for a, b in pairwise(grids)}
        table += [{"Plain": f"{level}%", "Rung": k} | _estimate(v) for k, v in grids.items()]
    return pd.DataFrame(table)


def controls(rows: pd.DataFrame) -> pd.DataFrame:
    """Success on all the pairs, for the rungs and for the controls."""
    table = []
    for name in (*RUNGS, "equal exposure", "no language", "no vision"):
        if len(own := rows[rows.agent == name]):
            labels = {"Agent": name, "Seeds": str(own.seed.nunique())}
            chance = {"Chance": 100 * own.chance.mean()}
            table.append(labels | chance | _rates(own) | _estimate(_gap(own)))
    return pd.DataFrame(table)


def held_out(rows: pd.DataFrame) -> pd.DataFrame:
    """Hypothesis 9: what the agents lose on a superlative and a shape that never met."""
    rows = rows[rows.form.map(lambda form: "shape" in FORMS[form])]
    never, usual = (
        _success(rows[rows.agent == n], "superlative") for n in ("held out", "hindsight")
    )
    words = [words_of(pair) for pair in never.columns]
    groups = {" ".join(pair): [w == pair for w in words] for pair in HELD_OUT.items()}
    groups["all four"] = [w in HELD_OUT.items() for w in words]
    groups["the other twelve"] = [w not in HELD_OUT.items() for w in words]
    table = []
    for name, chosen in groups.items():
        one, other = never.loc[:, chosen], usual.loc[:, chosen]
        rates = {"Trained on all": other.mean(axis=None), "Four held out": one.mean(axis=None)}
        table.append({"Words": name} | rates | _estimate(one - other, "Difference"))
    return pd.DataFrame(table)
