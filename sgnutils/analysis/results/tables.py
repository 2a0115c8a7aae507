"""The paper's tables, with our results beside its own. Rates are in percent."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from sgnutils.analysis._intervals import over_seeds, wilson
from sgnutils.analysis.evaluation import summarize
from sgnutils.analysis.results.baselines import BASELINES
from sgnutils.analysis.results.records import Run, _without_margin, recorded_baseline
from sgnutils.analysis.results.toy_records import VARIANTS, ToyRecord, variant
from sgnutils.files import DATA, PathLike, _path

KINDS = ("superlative", "plain")
REPORTED = "reported in the paper"
# George, Krantz and Valencia's own numbers: accuracy, and epochs to 95% ...
PAPER_TABLE_1 = {"lines": (99.9, 1), "shapes": (95.0, 5)}
# ... and steps, navigation error and success.
PAPER_TABLE_2 = {
    "Easy-dense": {"superlative": (73.38, 4.04, 22.7), "plain": (76.85, 4.17, 23.3)},
    "Hard-dense": {"superlative": (83.90, 6.75, 13.8), "plain": (68.09, 6.87, 15.0)},
    "Easy-sparse": {"superlative": (78.18, 7.41, 6.5), "plain": (75.54, 7.69, 7.0)},
}

_QUICK, _PAPER_3M = "hindsight, quick", "paper's method, 3M steps"
_RECIPES = ("hindsight", _QUICK, "paper's method", _PAPER_3M, "supervised")
_FULL_LENGTH = {_QUICK: "hindsight", _PAPER_3M: "paper's method"}
_LABELS = {
    "hindsight-quick": _QUICK,
    **dict.fromkeys(("paper-hard-dense", "paper-easy-sparse"), _PAPER_3M),
    **dict.fromkeys(("paper-hard-dense-7m", "paper-easy-sparse-7m"), "paper's method"),
}
_PREFIXES = {"hindsight-": "hindsight", "paper-": "paper's method", "": "supervised"}
_NO_MARGIN = "Hard-dense, no margin"
_RESERVED = {*_RECIPES, "tuned", REPORTED, *(name.replace("-", " ") for name in BASELINES)}

Row = dict[str, Any]


def table1(records: Sequence[ToyRecord]) -> pd.DataFrame:
    """Test accuracy on the toy sets, and the first epoch above 95% on validation."""
    rows = []
    for dataset, (accuracy, epochs) in PAPER_TABLE_1.items():
        rows.append((dataset.title(), REPORTED, accuracy, "", str(epochs)))
        for name in VARIANTS:
            own = [r for r in records if (r["settings"]["dataset"], variant(r)) == (dataset, name)]
            if own:
                counts = [pd.DataFrame(record["by_margin"]).sum() for record in own]
                scores = [100 * count.correct / count.images for count in counts]
                listed = " / ".join(f"{score:.2f}" for score in scores)
                epochs_each = [_epochs_to_95(record["curve"]["accuracy"]) for record in own]
                converged = " / ".join(epochs_each)
                if len(own) > 3:  # too many to list
                    first, *_, last = sorted(epochs_each, key=lambda text: (len(text), text))
                    converged = first if first == last else f"{first} to {last}"
                rows.append((dataset.title(), name, np.mean(scores), listed, converged))
    columns = ["Data set", "Model", "Accuracy", "Each seed", "Epochs to 95%"]
    return pd.DataFrame(rows, columns=columns)


def _epochs_to_95(accuracies: list[float]) -> str:
    above = (str(epoch) for epoch, accuracy in enumerate(accuracies, 1) if accuracy > 0.95)
    return next(above, f"over {len(accuracies)}")


def interval(rates: Sequence[float], episodes: int) -> tuple[float, float]:
    """95% limits for the mean of some seeds' success rates on one set of episodes."""
    mean = float(np.mean(rates))
    low, high = wilson(mean, episodes)
    low, high = over_seeds(rates, mean - low, high - mean)
    return max(low, 0.0), min(high, 1.0)


def each_seed(values: Iterable[float]) -> str:
    return " / ".join(f"{value:z.1f}" for value in values)


def label(run: Run) -> str:
    """What tables and figures call a run: a shipped one's recipe, or else its folder."""
    if not run.recorded:
        return f"./{run.name}" if run.name in _RESERVED else run.name
    preset = f"{run.settings.difficulty}-{run.settings.reward}"
    recipes = {prefix + preset: recipe for prefix, recipe in _PREFIXES.items()}
    return (recipes | _LABELS).get(run.name, run.name)


def _plain_name(preset: str) -> str:
    """A preset's recipe and mode, as in "supervised, Easy". Any other name stays."""
    names = {
        prefix + mode.lower(): f"{recipe}, {mode.removesuffix('-dense')}"
        for prefix, recipe in _PREFIXES.items()
        for mode in (*PAPER_TABLE_2, "Hard-sparse")
    }
    return names.get(preset, preset)


def experiments(runs: Sequence[Run], mode: str) -> dict[str, list[Run]]:
    """The seeds of each experiment in one mode, with the recipes first."""
    grouped: dict[str, list[Run]] = {name: [] for name in _RECIPES}
    for run in sorted(runs, key=lambda run: run.settings.seed):
        if run.mode == mode:
            grouped.setdefault(label(run), []).append(run)
    return {name: seeds for name, seeds in grouped.items() if seeds}


def _baselines(runs: Sequence[Run], mode: str, data: PathLike) -> dict[str, pd.DataFrame]:
    """Their rows on the mode's test episodes. Rooms of a user's own have none."""
    rooms = next((run._rooms for run in runs if run.mode == mode), mode.split("-")[0].lower())
    if not any(_path(data).glob(f"baselines/{rooms}-expert.csv")) and mode not in PAPER_TABLE_2:
        return {}
    return {name.replace("-", " "): recorded_baseline(name, rooms, data) for name in BASELINES}


def modes(runs: Sequence[Run]) -> list[str]:
    found = list(dict.fromkeys([*PAPER_TABLE_2, *(run.mode for run in runs)]))
    families = [mode.partition(",")[0] for mode in found]
    return sorted(found, key=lambda mode: families.index(mode.partition(",")[0]))


def _with_and_without_margin(runs: Sequence[Run]) -> list[Run]:
    return [*runs, *filter(None, map(_without_margin, runs))]


def results(runs: Sequence[Run], data: PathLike = DATA) -> pd.DataFrame:
    """Every measure, for each mode, kind of instruction and agent. `data` holds the baselines."""
    runs = _with_and_without_margin(runs)
    rows = [
        {"Mode": mode, "Instructions": kind} | row
        for mode in modes(runs)
        for kind in KINDS
        for row in _agents(runs, mode, kind, data)
    ]
    return pd.DataFrame(rows)


def _agents(runs: Sequence[Run], mode: str, kind: str, data: PathLike) -> Iterator[Row]:
    # The paper's Hard rooms have no margin, so its row stands there if any of ours do.
    hard = _NO_MARGIN if _NO_MARGIN in modes(runs) else "Hard-dense"
    reported = {hard if name == "Hard-dense" else name: row for name, row in PAPER_TABLE_2.items()}
    if mode in reported:
        steps, error, success = reported[mode][kind]
        yield {"Agent": REPORTED, "Steps": steps, "Nav. error (m)": error, "Success": success}
    for name, seeds in experiments(runs, mode).items():
        if (seeds[0].rows.kind == kind).any():
            yield (
                {"Agent": name}
                | _scores([run.rows for run in seeds], kind)
                | _of_seeds(seeds, kind)
            )
    for name, rows in _baselines(runs, mode, data).items():
        yield {"Agent": name} | _scores([rows], kind)


def _scores(seeds: list[pd.DataFrame], kind: str) -> Row:
    each = pd.DataFrame([summarize(rows).loc[kind] for rows in seeds])
    mean, (low, high) = each.mean(), interval(each.success.tolist(), int(each.episodes.min()))
    return {
        "Steps": mean.steps,
        "Nav. error (m)": mean.nav_error,
        "Success": 100 * mean.success,
        "Low": 100 * low,
        "High": 100 * high,
        "Path-weighted": 100 * mean.path_weighted_success,
        "Wrong object": 100 * mean.wrong_object,
        "Time-out": 100 * mean.timeout,
    }


def _of_seeds(seeds: list[Run], kind: str) -> Row:
    def success(rows: pd.DataFrame | None) -> float:
        return np.nan if rows is None else 100 * rows.success[rows.kind == kind].mean()

    return {
        "Each seed": each_seed(success(run.rows) for run in seeds),
        "Miniworld": np.mean([success(run.miniworld_rows) for run in seeds]),
        "Million steps": np.mean([run.curve.steps.iloc[-1] for run in seeds]) / 1e6,
        "Core-minutes": np.mean([run.core_minutes for run in seeds]),
    }


_KEYS = ["Mode", "Instructions", "Agent"]


def table2(results: pd.DataFrame) -> pd.DataFrame:
    return results[[*_KEYS, "Steps", "Nav. error (m)", "Success", "Low", "High", "Each seed"]]


def _with_interval(rows: pd.DataFrame, column: str) -> pd.Series:
    """Cells such as "98.0 [96.9, 98.7]"."""
    limits = [f" [{low:.1f}, {high:.1f}]" for low, high in zip(rows.Low, rows.High, strict=True)]
    return rows[column].map("{:.1f}".format) + np.where(rows.Low.isna(), "", limits)


def _outlasted(results: pd.DataFrame) -> pd.Series:
    """Whether each row is of a short run whose recipe also has a full-length one in that mode."""
    present = pd.MultiIndex.from_frame(results[["Mode", "Agent"]])
    longer = pd.MultiIndex.from_arrays([results.Mode, results.Agent.map(_FULL_LENGTH)])
    return pd.Series(longer.isin(present), results.index)


def _printed_table2(results: pd.DataFrame) -> pd.DataFrame:
    """The paper's shape: a row for each mode and kind, and its three measures for each agent."""
    baselines = [name.replace("-", " ") for name in BASELINES]
    shown = results[~results.Agent.isin(baselines) & ~_outlasted(results)]
    one_seed = shown["Each seed"].str.fullmatch(r"[\d.]+", na=False)
    measures = {
        "Steps": shown.Steps.map("{:.1f}".format),
        "Error": shown["Nav. error (m)"].map("{:.2f}".format),
        "Success": _with_interval(shown, "Success") + np.where(one_seed, "*", ""),
    }
    cells = shown.assign(**measures).pivot(index=_KEYS[:2], columns="Agent", values=list(measures))
    agents = dict.fromkeys([REPORTED, *shown.Agent])
    order = pd.MultiIndex.from_frame(shown[_KEYS[:2]].drop_duplicates())
    cells = cells.swaplevel(axis=1).loc[order, pd.MultiIndex.from_product([agents, measures])]
    chance = results[results.Agent == "random object"].groupby("Mode").Success.mean()
    names = {mode: f"{mode} (chance is {rate:.0f}%)" for mode, rate in chance.items()}
    return cells.rename(index=names, level=0).fillna("")


def table2_details(results: pd.DataFrame) -> pd.DataFrame:
    rates = ["Success", "Each seed", "Miniworld", "Path-weighted", "Wrong object", "Time-out"]
    return results.loc[results.Agent != REPORTED, [*_KEYS, *rates, "Million steps", "Core-minutes"]]


def headline(results: pd.DataFrame) -> pd.DataFrame:
    """Success alone, as superlative / plain."""
    left_out = results.Agent.isin(["random actions", "nearest object", "expert"])
    # Labels point the way whatever the reward is, so that cell would say nothing of sparse reward.
    left_out |= (results.Agent == "supervised") & (results.Mode == "Easy-sparse")
    left_out |= results.Mode == "Hard-sparse, no margin"
    left_out |= (results.Agent == _PAPER_3M) & _outlasted(results)
    shown = results[~left_out].assign(Success=lambda rows: rows.Success.map("{:.1f}".format))
    pairs = shown.groupby(["Agent", "Mode"], sort=False).Success.agg(" / ".join).unstack()
    return pairs.loc[shown.Agent.unique(), shown.Mode.unique()].reset_index()
