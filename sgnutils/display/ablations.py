"""An ablation of any task, as a table and a figure. Rates are in percent."""

from typing import Any

import matplotlib as mpl
import numpy as np
import pandas as pd

from sgnutils.display import style
from sgnutils.display.outputs import save_outputs
from sgnutils.display.style import Picture, legend_below, name_rows
from sgnutils.display.tables import Captioned, each_seed, with_interval
from sgnutils.files import PathLike, as_path
from sgnutils.intervals import interval
from sgnutils.rl.run_folder import read_curve
from sgnutils.task.grammar import KINDS

_CAPTION = "Test success in percent, as the mean over seeds with its 95% confidence interval."
_COST = " Steps and core-minutes are those of one training run."
_TEST_EPISODES = 2000  # where a table does not say


def _kinds(table: pd.DataFrame) -> tuple[str, ...]:
    """The columns of test success: the room has one for each kind of instruction."""
    return ("success",) if "success" in table else KINDS


def _episodes(seeds: pd.DataFrame) -> int:
    return int(seeds.test_episodes.min()) if "test_episodes" in seeds else _TEST_EPISODES


def _by_kind(seeds: pd.DataFrame) -> dict[str, tuple[float, ...]]:
    """The mean success of each kind that was tested, and its 95% limits."""
    kinds = [kind for kind in _kinds(seeds) if seeds[kind].notna().all()]
    each = max(_episodes(seeds) // max(len(kinds), 1), 1)
    return {kind: (seeds[kind].mean(), *interval(seeds[kind].tolist(), each)) for kind in kinds}


def summarize_ablation(table: pd.DataFrame) -> pd.DataFrame:
    """From one row a run to one row a variant, with a 95% interval for all its test episodes."""
    rows, kinds = [], list(_kinds(table))
    for variant, seeds in table.groupby("variant", sort=False):
        overall = seeds[kinds].mean(axis=1)
        low, high = interval(overall.tolist(), _episodes(seeds))
        row = {"Variant": variant, **{k.capitalize(): 100 * seeds[k].mean() for k in kinds}}
        if len(kinds) > 1:
            row["Both"] = 100 * overall.mean()
        row |= {"Low": 100 * low, "High": 100 * high, "Each seed": each_seed(100 * overall)}
        if "reward" in seeds:
            row["Mean reward"] = seeds.reward.mean()
        row["Million steps"] = seeds.steps.mean() / 1e6
        rows.append(row | {"Core-minutes": seeds.core_minutes.mean()})
    return pd.DataFrame(rows)


def ablation_table(table: pd.DataFrame, width: float = style.TEXT, caption: str = "") -> Captioned:
    """The summary, and its printed form with intervals in its cells. A column omits the cost."""
    summary, narrow = summarize_ablation(table), style.is_narrow(width)
    printed = summary.drop(columns=["Low", "High", "Each seed"])
    variants = [seeds for _, seeds in table.groupby("variant", sort=False)]
    for kind in _kinds(table):
        scores = 100 * np.array([_by_kind(seeds).get(kind, [np.nan] * 3) for seeds in variants])
        printed[kind.capitalize()] = [
            "" if np.isnan(s[0]) else "{:.1f} [{:.1f}, {:.1f}]".format(*s) for s in scores
        ]
        if "Both" in summary:
            summary[[f"{kind.capitalize()} {end}" for end in ("low", "high")]] = scores[:, 1:]
    if "Both" in summary:
        printed["Both"] = with_interval(summary, "Both")
    printed.insert(1, "Seeds", [str(len(seeds)) for seeds in variants])
    if narrow:
        printed = printed.drop(columns=["Both", "Million steps", "Core-minutes"], errors="ignore")
    return Captioned(summary, printed, caption or _CAPTION + _COST * (not narrow), narrow)


@mpl.rc_context(style.PRINT)
def plot_ablation(table: pd.DataFrame, width: float = style.TEXT) -> Picture:
    """Learning curves, as means in the range of their seeds, and test scores with 95% intervals.

    Of more than seven variants, the base and the six farthest from it get a curve.
    """
    table = table.assign(variant=table.variant.astype(str))
    variants = dict(list(table.groupby("variant", sort=False)))
    best = table.groupby("variant", sort=False).validation.mean()
    farthest = (best - best.iloc[0]).abs().iloc[1:].nlargest(len(style.OTHER_COLORS) - 1).index
    looks = style.looks([name for name in variants if name in (best.index[0], *farthest)])
    chances = table.get("chance", pd.Series())
    chance = chances.iloc[0] if chances.nunique() == 1 else None  # other rooms, other chances

    names = [style.wrapped(name) for name in variants]
    lines = max(name.count("\n") + 1 for name in names)
    rows = 0.5 + max(0.22, 0.13 * lines * (lines > 2)) * len(variants)
    legend = 0.13 * lines * (lines > 2) * len(looks)  # more room, for long names
    if style.is_narrow(width):
        figure = style.sheet(width, 2.2 + rows + 0.08 * len(looks) + legend)
        halves: Any = figure.subfigures(2, height_ratios=[1.7, rows])
    else:
        figure = style.sheet(width, max(rows, 1.7) + 0.5 + legend)
        halves = figure.subfigures(1, 2, width_ratios=[1.2, 1])
    curves, scores = halves[0].subplots(1, 2, sharey=True), halves[1].subplots()
    for place, (name, seeds) in enumerate(variants.items()):
        if look := looks.get(name, {}):
            style.draw_learning(curves, list(map(read_curve, seeds.folder)), name, **look)
        for kind, score in _by_kind(seeds).items():
            color = look.get("color", "gray")
            side = KINDS.index(kind) if kind in KINDS else None
            style.draw_score(scores, place, score, side, color=color)
    style.finish_learning(curves, chance)
    style.finish_scores(scores, chance, by_kind=_kinds(table) == KINDS)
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
) -> Picture:
    """Write what `ablate` returned, or its table, into the folder `out`, ready for a paper.

    The figure goes to NAME.pdf and NAME.png, and is returned. `width` is "column", "text" or
    inches. The table, with its caption, goes to NAME.tex and NAME.md; its numbers to NAME.csv.
    """
    table = ablation[0] if isinstance(ablation, tuple) else ablation
    columns: Any = getattr(table, "columns", ())
    needed = {"variant", "validation", *_kinds(columns), "steps", "core_minutes", "folder"}
    if missing := sorted(needed - set(columns)):
        raise ValueError(f"this is no table from ablate(): it lacks the column {missing[0]!r}")
    if table.empty:
        raise ValueError("the ablation's table has no rows")
    figure = plot_ablation(table, inches := style.inches(width))
    save_outputs([(name, ablation_table(table, inches, caption)), (name, figure)], as_path(out))
    return figure
