"""Many runs in one picture, as means over their seeds."""

from collections.abc import Sequence

import matplotlib as mpl

from sgnutils.analysis.display import _print
from sgnutils.analysis.display.style import Picture, legend_below, literal, name_rows
from sgnutils.analysis.results import tables
from sgnutils.analysis.results.records import Run
from sgnutils.analysis.results.tables import KINDS, REPORTED, experiments, label
from sgnutils.files import DATA, PathLike


def _chance(runs: Sequence[Run], mode: str, data: PathLike) -> float | None:
    rows = tables._baselines(runs, mode, data).get("random object")
    return None if rows is None else rows.success.mean()


def _looks(runs: Sequence[Run]) -> dict[str, dict]:
    names = list(dict.fromkeys([*tables._RECIPES, *map(label, runs)]))
    # There are few kinds of dashes, so the curve that is seldom drawn chooses last.
    looks = _print.looks(sorted(names, key=lambda name: name == tables._PAPER_3M))
    return {name: looks[name] for name in names}


@mpl.rc_context(_print.PRINT)
def plot_learning(
    runs: Sequence[Run], data: PathLike = DATA, width: float = _print.TEXT
) -> Picture:
    """Validation success against steps and minutes: the mean of the seeds, and their range."""
    modes, looks = tables.modes(runs), _looks(runs)
    if down := _print.is_narrow(width) or len(modes) > 4:
        figure = _print.sheet(width, 1.55 * len(modes) + 0.6)
        grid = figure.subplots(len(modes), 2, sharey=True)
    else:
        figure = _print.sheet(width, 3.6)
        grid = figure.subplots(2, len(modes), sharey=True).T
    for mode, pair in zip(modes, grid, strict=True):
        for name, seeds in (found := experiments(runs, mode)).items():
            if tables._FULL_LENGTH.get(name) not in found:  # or it would lie under that curve
                _print.draw_learning(pair, [run.curve for run in seeds], name, **looks[name])
        _print.finish_learning(pair, _chance(runs, mode, data))
        pair[0].set_title(literal(_print.wrapped(mode, 22)))
    for axes in grid[:, 0] if down else grid[0]:
        axes.set_ylabel("validation success")
    legend_below(figure)
    return figure


@mpl.rc_context(_print.PRINT)
def plot_success(runs: Sequence[Run], data: PathLike = DATA, width: float = _print.TEXT) -> Picture:
    """Table 2's success rates, with their 95% confidence intervals."""
    results, looks = tables.results(runs, data), _looks(runs)
    names = [name for name in (REPORTED, *looks) if name in set(results.Agent)]
    modes, runs = results.groupby("Mode", sort=False), tables._with_and_without_margin(runs)
    least = 1.5 + 1.5 * _print.is_narrow(width)
    grid = _print.panels(len(modes), width, 0.55 + 0.22 * len(names), least, sharey=True)
    for axes, (mode, rows) in zip(grid, modes, strict=True):
        for _, row in rows[rows.Agent.isin(names)].iterrows():
            score = row[["Success", "Low", "High"]].astype(float).fillna(row.Success) / 100
            color = looks.get(row.Agent, {"color": "gray"})["color"]
            side = KINDS.index(row.Instructions)
            _print.draw_score(axes, names.index(row.Agent), score.tolist(), side, color=color)
        _print.finish_scores(axes, _chance(runs, str(mode), data))
        axes.set_title(literal(_print.wrapped(str(mode), 22)))
    name_rows(grid[0], [_print.wrapped(name) for name in names])
    legend_below(figure := grid[0].figure)
    return figure
