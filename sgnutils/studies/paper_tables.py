"""The paper's Tables 1 and 2, with its own rows and columns, each for one column of a page."""

from collections.abc import Iterator, Sequence
from itertools import product

import numpy as np
import pandas as pd

from sgnutils.display.figures import Request
from sgnutils.display.outputs import Output
from sgnutils.display.tables import Captioned
from sgnutils.studies import toys
from sgnutils.studies.replication import FULL_SIZE, NO_MARGIN, mode_of, recorded_runs
from sgnutils.training.records import Run

_SIDES = {"lines": 24, "shapes": 224}
_KINDS = {"superlative": "Superlative", "plain": "Non-Superlative"}
_MEASURES = {"Steps": "{:.2f}", "Nav Error": "{:.2f}", "Success Rate": "{:.1f}"}


def table1(records: Sequence[toys.ToyRecord]) -> Captioned:
    rows = [
        {
            "Dataset": dataset.title(),
            "Image Dimension": f"({side} × {side})",
            "Accuracy": f"{np.mean([toys.accuracy_on_test(record) for record in seeds]):.1f}",
            "Convergence": toys.convergence(seeds),
        }
        for dataset, side in _SIDES.items()
        if (seeds := toys.records_of(records, dataset, "superlative"))
    ]
    caption = (
        "Results on the toy data sets. Accuracy is in percent on a test set, as the mean over "
        "seeds. Convergence is the number of epochs that the seeds took to pass 95% on validation."
    )
    return Captioned(table := pd.DataFrame(rows), table, caption, narrow=True)


def runs_by_mode(runs: Sequence[Run]) -> dict[str, list[Run]]:
    """For each of the paper's modes, the seeds of the first experiment that was tested in it.

    In Hard, one that was tested with no margin comes first, since the paper used none.
    """
    found = {}
    for mode in FULL_SIZE:
        tests = [NO_MARGIN, mode] if mode == "Hard-dense" else [mode]
        if fitting := [run for test in tests for run in runs if mode_of(run) == test]:
            found[mode] = [run for run in fitting if run.name == fitting[0].name]
    return found


def table2(runs: Sequence[Run]) -> Captioned:
    """The means over each experiment's seeds. A mode with no run keeps its rows, left blank."""
    found = runs_by_mode(runs)
    means = {
        (mode, name): _means(found[mode], kind) if mode in found else [np.nan] * len(_MEASURES)
        for mode, (kind, name) in product(FULL_SIZE, _KINDS.items())
    }
    numbers = pd.DataFrame(means, index=[*_MEASURES]).T.rename_axis(["Mode", "Instructions"])
    printed = numbers.apply(
        lambda own: own.map(_MEASURES[str(own.name)].format, na_action="ignore")
    )
    caption = (
        "Results for superlative and non-superlative instructions, on 1,000 test episodes a row. "
        "Nav Error is in metres, and Success Rate in percent. "
    )
    caption += " ".join(_source(mode, found.get(mode, [])) for mode in FULL_SIZE)
    return Captioned(numbers.reset_index(), printed.astype(object).fillna(""), caption, narrow=True)


def _means(seeds: list[Run], kind: str) -> list[float]:
    rows = pd.concat(run.rows for run in seeds).loc[lambda rows: rows.kind == kind]
    return [rows.steps.mean(), rows.nav_error.mean(), 100 * rows.success.mean()]


def _source(mode: str, seeds: list[Run]) -> str:
    if not seeds:
        return f"{mode} has no run."
    count = "one seed" if len(seeds) == 1 else f"the mean of {len(seeds)} seeds"
    if mode_of(seeds[0]) == "Hard-dense":
        return f"{mode} is {count} of {seeds[0].name}, with margins, which make it easier."
    return f"{mode} is {count} of {seeds[0].name}."


def full_size_runs(runs: Sequence[Run]) -> list[Run]:
    return [run for run in runs if run.name in FULL_SIZE.values()]


def figures(request: Request) -> Iterator[Output]:
    if request.has("toys", "*-superlative-seed-*.json"):
        yield "paper/table1", table1(toys.recorded_toys(request.data))
    # A user's runs are never mixed with ours, which could then be taken for theirs.
    if runs := request.runs_of("room") or full_size_runs(recorded_runs(request.data)):
        yield "paper/table2", table2(runs)
