"""The house's tables and figure, from recorded runs. None compares with ALFRED's scores."""

from collections.abc import Iterator
from typing import Any

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.ticker import EngFormatter, PercentFormatter

from sgnrelated import DATA
from sgnrelated.house.goals import TASK_TYPES
from sgnrelated.house.parser import FIELDS
from sgnrelated.house.settings import EXPERIMENTS, HELD_OUT_GRU, HELD_OUT_MINILM
from sgnrelated.house.task import HouseTask
from sgnrelated.results import cost, recorded, task_figures
from sgnutils import storage
from sgnutils.display import style
from sgnutils.display.figures import Request
from sgnutils.display.outputs import Output
from sgnutils.display.style import Picture, legend_below
from sgnutils.files import PathLike, as_path
from sgnutils.intervals import interval, wilson
from sgnutils.training.evaluate import load_results

SPLITS, SCRIPTS = ("seen", "unseen"), ("do nothing", "planner")
_MODULAR = "modular (reads depth, segmentation and pose)"
_FIVE = ("Type", "Object", "Receptacle", "Carrier", "Sliced", "All five")
# The accuracy of the predictions that FILM's authors released (Min et al., 2022).
FILM = {
    "valid_seen": (94.9, 92.4, 92.6, 96.2, 98.7, 81.5),
    "valid_unseen": (95.5, 90.3, 94.8, 96.1, 99.5, 80.4),
}


def script_file(name: str, split: str) -> str:
    return f"house/scripts/{name.replace(' ', '-')}-{split}.csv"


def _episodes(data: PathLike, split: str) -> dict[str, list[pd.DataFrame]]:
    """By agent, each seed's rows."""
    files = {name: as_path(data) / script_file(name, split) for name in SCRIPTS}
    found = {
        n: [load_results(file, ["success"])] for n, file in files.items() if storage.exists(file)
    }
    for (group, variant), runs in recorded(HouseTask(), data).items():
        if split in HouseTask().recorded_splits(
            next(e.settings for e in EXPERIMENTS if e.variant == variant)
        ):
            name = _MODULAR if group == "modular" and split in SPLITS else variant
            found[name] = [run.rows(split) for run in runs]
    return found


def _weighted(score: Any, rows: pd.DataFrame) -> float:
    """Each episode's score shrinks if it took longer than the planner. Long tasks weigh more."""
    best = rows.expert_steps
    return 100 * np.average(score * best / np.maximum(best, rows.steps), weights=best)


def _success(seeds: list[pd.DataFrame]) -> dict[str, float]:
    low, high = interval(rates := [rows.success.mean() for rows in seeds], len(seeds[0]))
    return {"Success": 100 * np.mean(rates), "Low": 100 * low, "High": 100 * high}


def scores(data: PathLike = DATA) -> pd.DataFrame:
    """ALFRED's four metrics and CHALET's two. Rates are in percent."""
    table = []
    for split in SPLITS:
        for name, seeds in _episodes(data, split).items():
            rows = pd.concat(seeds)
            row = {"Houses": split, "Agent": name, "Seeds": str(len(seeds)), **_success(seeds)}
            row["Weighted"] = _weighted(rows.success, rows)
            row["Conditions"] = 100 * rows.conditions_met.sum() / rows.conditions.sum()
            row["Weighted conditions"] = _weighted(rows.conditions_met / rows.conditions, rows)
            row["Nav. error (m)"] = rows.navigation_error.mean()
            table.append(row | {"Manipulation F1": 100 * rows.manipulation_f1.mean()})
    return pd.DataFrame(table)


def sub_goals(data: PathLike = DATA) -> pd.DataFrame:
    """Success in percent on each kind of sub-goal, and the mean of those figures."""
    table = []
    for split in SPLITS:
        for name, seeds in _episodes(data, f"{split}-sub-goals").items():
            kinds = pd.concat(seeds).groupby("kind")
            rates = 100 * kinds.success.mean().rename(str.capitalize)
            weighted = np.mean([_weighted(rows.success, rows) for _, rows in kinds])
            table.append(
                {
                    "Houses": split,
                    "Agent": name,
                    **rates,
                    "Mean": rates.mean(),
                    "Weighted mean": weighted,
                }
            )
    return pd.DataFrame(table)


def modular_by_type(data: PathLike = DATA) -> pd.DataFrame:
    """In percent: how often it read the goal rightly, and succeeded. Both splits together."""
    if not (
        seeds := [rows for split in SPLITS for rows in _episodes(data, split).get(_MODULAR, [])]
    ):
        return pd.DataFrame()
    every, table = pd.concat(seeds), []
    for kind in (*TASK_TYPES, "all"):
        rows = every[(every.kind == kind) | (kind == "all")]
        row = {
            "Task type": kind,
            "Episodes": str(len(rows)),
            "Understood": 100 * rows.understood.mean(),
        }
        row["Success"] = 100 * rows.success.mean()
        row["Success if understood"] = 100 * rows.success[rows.understood].mean()
        table.append(
            row | {"Steps": rows.steps.mean(), "Planner's steps": rows.expert_steps.mean()}
        )
    return pd.DataFrame(table)


def parsing(data: PathLike = DATA) -> pd.DataFrame:
    """The percentage of ALFRED's goal sentences in which each field is read rightly."""
    table: list[dict[str, Any]] = []
    for split in ("held_out", *FILM):
        for name, seeds in _episodes(data, split).items():
            right = 100 * pd.concat(seeds)[[*FIELDS[:5], "success"]].mean()
            row = {
                "Sentences": split,
                "Parser": f"ours, {name}",
                **dict(zip(_FIVE, right, strict=True)),
            }
            table.append(row | {key: _success(seeds)[key] for key in ("Low", "High")})
        if split in FILM:
            film = dict(zip(_FIVE, FILM[split], strict=True))
            table.append({"Sentences": split, "Parser": "FILM's released predictions", **film})
    return pd.DataFrame(table)


def parsers_compared(data: PathLike = DATA) -> pd.DataFrame:
    """The held-out sentences, counted by which parser reads all five fields rightly."""
    parsers = _episodes(data, "held_out")
    gru, minilm = (
        parsers[name][0].success.map({True: "right", False: "wrong"})
        for name in (HELD_OUT_GRU, HELD_OUT_MINILM)
    )
    return pd.crosstab(gru.rename("GRUs"), minilm.rename("MiniLM"))


TYPED = "house/typed-goals.csv"


def typed_goals(data: PathLike = DATA) -> pd.DataFrame:
    """The percentage of typed goals that are taken, and not refused."""
    if not storage.exists(file := as_path(data) / TYPED):
        return pd.DataFrame()
    return pd.DataFrame(
        {
            "Goals": row.goals,
            "Sentences": str(row.sentences),
            "Taken": 100 * row.taken / row.sentences,
        }
        | dict(
            zip(
                ("Low", "High"),
                100 * np.array(wilson(row.taken / row.sentences, row.sentences)),
                strict=True,
            )
        )
        for _, row in load_results(file, ["sentences", "taken"]).iterrows()
    )


def costs(data: PathLike = DATA) -> pd.DataFrame:
    """Of training. The parser's steps are sentences."""
    found = recorded(HouseTask(), data).items()
    return pd.DataFrame({"Run": ", ".join(key), **cost(runs)} for key, runs in found)


@mpl.rc_context(style.PRINT)
def plot_learning(data: PathLike = DATA, width: float = style.TEXT) -> Picture:
    """How often each imitator predicts the planner's next action, on dev tasks."""
    runs = {k[1]: seeds for k, seeds in recorded(HouseTask(), data).items() if k[0] == "imitation"}
    axes = (figure := style.sheet(width, 2.6)).subplots()
    for name, look in style.looks(list(runs)).items():
        lines = [(run.curve.steps, run.curve.validation_accuracy) for run in runs[name]]
        style.draw_seeds(axes, lines, name, **look)
    axes.set(xlabel="steps of demonstrations", ylabel="next action right", xscale="log")
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    legend_below(figure)
    return figure


def figures(request: Request) -> Iterator[Output]:
    return task_figures(
        HouseTask(),
        request,
        plot_learning,
        scores,
        sub_goals,
        modular_by_type,
        parsing,
        typed_goals,
        costs,
    )
