"""An ablation of any task, as a table and a figure. Rates are in percent."""

from typing import Any

import matplotlib as mpl
import numpy as np
import pandas as pd

from sgnutils import intervals
from sgnutils.display import style
from sgnutils.display.outputs import save_outputs
from sgnutils.display.style import Picture, legend_below, name_rows
from sgnutils.display.tables import Captioned, each_seed, with_interval
from sgnutils.files import PathLike, as_path
from sgnutils.rl.run_folder import read_curve
from sgnutils.task.grammar import FREE, KINDS
from sgnutils.training.differences import (
    ALL,
    base_of,
    checked_table,
    comparable_differences,
    episodes_of,
    kinds_of,
)

_CAPTION = "Test success in percent, as the mean over seeds with its 95% confidence interval."
_COST = " Steps and core-minutes are those of one training run."
_ONE_SEED = " With one seed, an interval covers only the choice of episodes, and not of a seed."
_OTHER_SETS = " The variants were tested on different episodes, and compare only within one set."
_DIFFERENCES = (
    " Below: each variant minus {base}, in points, with its 95% interval. "
    "P(improvement) is the probability that one of its runs beats one of {base}."
)


def _limits(seeds: pd.DataFrame, kinds: list[str]) -> tuple[float, float, float]:
    """The mean over these kinds, and its 95% limits if the episodes were counted."""
    rates = seeds[kinds].mean(axis=1, skipna=False)
    if rates.isna().any():
        return np.nan, np.nan, np.nan
    each = [intervals.episode_luck(seeds[k].mean(), episodes_of(seeds, k)) for k in kinds]
    luck = np.linalg.norm(each, axis=0) / len(kinds)
    return rates.mean(), *intervals.limits(rates.mean(), luck, intervals.student(rates), least=0)


def _by_kind(seeds: pd.DataFrame) -> dict[str, tuple[float, ...]]:
    """The mean success of each kind that was tested, and its 95% limits."""
    kinds = [kind for kind in kinds_of(seeds) if seeds[kind].notna().all()]
    return {kind: _limits(seeds, [kind]) for kind in kinds}


def _overall(kinds: list[str]) -> str:
    return {1: kinds[0].capitalize(), 2: "Both"}.get(len(kinds), "All")


def summarize_ablation(table: pd.DataFrame) -> pd.DataFrame:
    """From one row a run to one row a variant, with a 95% interval for all its test episodes."""
    rows, kinds = [], kinds_of(table := checked_table(table))
    for variant, seeds in table.groupby("variant", sort=False):
        # A run may have had no episodes of some kind. A row from elsewhere may just not say.
        tested = kinds_of(seeds) if seeds.folder.notna().all() else kinds
        overall = seeds[tested].mean(axis=1, skipna=False)
        mean, low, high = 100 * np.array(_limits(seeds, tested))
        row = {"Variant": variant, **{k.capitalize(): 100 * seeds[k].mean() for k in kinds}}
        row |= {_overall(kinds): mean, "Low": low, "High": high}
        row["Each seed"] = each_seed(100 * overall.dropna())
        if "reward" in seeds:
            row["Mean reward"] = seeds.reward.mean()
        row["Million steps"] = seeds.steps.mean() / 1e6
        rows.append(row | {"Core-minutes": seeds.core_minutes.mean()})
    return pd.DataFrame(rows)


def ablation_table(table: pd.DataFrame, width: float = style.TEXT, caption: str = "") -> Captioned:
    """The summary, and its printed form with intervals in its cells. A column omits the cost."""
    summary, narrow = summarize_ablation(table := checked_table(table)), style.is_narrow(width)
    printed, kinds = summary.drop(columns=["Low", "High", "Each seed"]), kinds_of(table)
    printed[_overall(kinds)] = with_interval(summary, _overall(kinds))
    variants = [seeds for _, seeds in table.groupby("variant", sort=False)]
    for kind in kinds if len(kinds) > 1 else ():
        name = kind.capitalize()
        scores = [_by_kind(seeds).get(kind, [np.nan] * 3) for seeds in variants]
        limits = 100 * pd.DataFrame(scores, columns=[name, "Low", "High"])
        printed[name] = with_interval(limits, name)
        summary[[f"{name} low", f"{name} high"]] = limits[["Low", "High"]]
    printed.insert(1, "Seeds", [str(len(seeds)) for seeds in variants])
    if narrow:
        wide = ["Both", "All", "Million steps", "Core-minutes"]
        printed = printed.drop(columns=wide, errors="ignore")
    caption = caption or (_CAPTION if narrow else _CAPTION + _COST)
    if min(map(len, variants)) == 1:
        caption += _ONE_SEED
    if table.tested_on.nunique() > 1:
        sets = table.groupby("variant", sort=False).tested_on.first().fillna("").tolist()
        summary["Tested on"] = sets
        printed.insert(2, "Tested on", sets)
        caption += _OTHER_SETS
    return Captioned(summary, printed, caption, narrow)


def _with_differences(shown: Captioned, table: pd.DataFrame, base: str) -> Captioned:
    """The differences join the numbers, and are printed below the scores."""
    kinds, gaps = kinds_of(table), comparable_differences(table, base).set_index("variant")
    if gaps.empty:
        return shown
    numbers, below = shown.numbers.set_index("Variant"), pd.DataFrame(index=gaps.index.unique())
    overall = ALL if len(kinds) > 1 else kinds[0]
    for kind in dict.fromkeys([*kinds, overall]):
        own = gaps[gaps.kind == kind]
        points = 100 * own[["difference", "low", "high"]].rename(columns=str.capitalize)
        name = "Difference" if kind == overall else f"{kind.capitalize()} difference"
        numbers[[name, f"{name} low", f"{name} high"]] = points
        if kind == overall or not shown.narrow:
            below[name] = with_interval(points, "Difference", sign="+")
    wins = own.probability_of_improvement
    numbers["Probability of improvement"] = below["P(improvement)"] = wins
    below = below.rename_axis("Variant").reset_index()
    return shown._replace(numbers=numbers.reset_index(), below=below)


@mpl.rc_context(style.PRINT)
def plot_ablation(table: pd.DataFrame, width: float = style.TEXT) -> Picture:
    """Learning curves, as means in the range of their seeds, and test scores with 95% intervals.

    Of more than seven variants, the base and the six farthest from it get a curve.
    """
    table = checked_table(table)
    variants = dict(list(table.groupby("variant", sort=False)))
    best = table.dropna(subset="folder").groupby("variant", sort=False).validation.mean()
    away = (best - best.iloc[:1].sum()).abs().iloc[1:].astype(float)
    drawn = *best.index[:1], *away.nlargest(len(style.OTHER_COLORS) - 1).index
    looks = style.looks([name for name in variants if name in drawn])
    chances = table.get("chance", pd.Series()).dropna()
    chance = chances.iloc[0] if chances.nunique() == 1 else None  # other rooms, other chances

    names = [style.wrapped(name) for name in variants]
    lines = max(name.count("\n") + 1 for name in names)
    for_a_name = 0.13 * lines if lines > 2 else 0  # inches; only long ones need more room
    rows, legend = 0.5 + max(0.22, for_a_name) * len(variants), for_a_name * len(looks)
    if style.is_narrow(width):
        figure = style.sheet(width, 2.2 + rows + 0.08 * len(looks) + legend)
        halves: Any = figure.subfigures(2, height_ratios=[1.7, rows])
    else:
        figure = style.sheet(width, max(rows, 1.7) + 0.5 + legend)
        halves = figure.subfigures(1, 2, width_ratios=[1.2, 1])
    curves, scores = halves[0].subplots(1, 2, sharey=True), halves[1].subplots()
    for place, (name, seeds) in enumerate(variants.items()):
        if look := looks.get(name, {}):
            style.draw_learning(curves, list(map(read_curve, seeds.folder.dropna())), name, **look)
        for kind, score in _by_kind(seeds).items():
            color = look.get("color", "gray")
            side = KINDS.index(kind) if kind in KINDS else None
            marker = {"marker": "D"} if kind == FREE else {}
            style.draw_score(scores, place, score, side, color=color, **marker)
    style.finish_learning(curves, chance)
    by_kind = bool({*kinds_of(table)} & {*KINDS})
    style.finish_scores(scores, chance, by_kind)
    if by_kind and FREE in kinds_of(table):
        scores.plot([], [], "kD", ms=3.5, label="free text")
    curves[0].set_ylabel("validation success")
    name_rows(scores, names)
    legend_below(figure)
    return figure


def export_ablation(
    ablation: tuple[pd.DataFrame, Picture] | pd.DataFrame,
    out: PathLike,
    *,
    name: str = "ablation",
    width: float | str = "text",
    caption: str = "",
    base: str | None = None,
) -> Picture:
    """Write what `ablate` returned, or its table, into the folder `out`, ready for a paper.

    The figure goes to NAME.pdf and NAME.png, and is returned. `width` is "column", "text" or
    inches. The table, with its caption, goes to NAME.tex and NAME.md; its numbers to NAME.csv.
    It also compares each variant with `base`, as `differences` does.
    """
    table = checked_table(ablation[0] if isinstance(ablation, tuple) else ablation)
    figure = plot_ablation(table, inches := style.inches(width))
    base = base_of(table, base)
    shown = _with_differences(ablation_table(table, inches, caption), table, base)
    if shown.below is not None and not caption:
        shown = shown._replace(caption=shown.caption + _DIFFERENCES.format(base=base))
    save_outputs([(name, shown), (name, figure)], as_path(out))
    return figure
