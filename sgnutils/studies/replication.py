"""The presets' recorded runs, beside each other and the paper's results. Rates are in percent."""

import heapq
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from math import atan2, degrees
from pathlib import Path
from typing import Any

import matplotlib as mpl
import numpy as np
import pandas as pd

from sgnutils import migrations, parts, storage
from sgnutils.display import style
from sgnutils.display.figures import Request
from sgnutils.display.network import plot_network
from sgnutils.display.outputs import Output
from sgnutils.display.replays import watch
from sgnutils.display.rooms import show_rooms
from sgnutils.display.style import Picture, legend_below, literal, name_rows
from sgnutils.display.tables import Captioned, each_seed, with_interval
from sgnutils.files import DATA, PathLike, as_path
from sgnutils.intervals import interval
from sgnutils.studies.records import best_on_validation, trained_on_gpu
from sgnutils.task.episodes import Episode, load_episodes
from sgnutils.task.expert import plan
from sgnutils.task.grammar import KINDS
from sgnutils.task.settings import TaskSettings
from sgnutils.task.world import ACTIONS
from sgnutils.training import splits
from sgnutils.training.agent import load_agent
from sgnutils.training.evaluate import load_results, summarize
from sgnutils.training.presets import PRESETS, preset
from sgnutils.training.records import Run, load_run, saved_rows

Baseline = Callable[[Episode, TaskSettings, np.random.Generator], Iterable[int]]


def _way_to(thing: int, episode: Episode, settings: TaskSettings) -> list[int]:
    return plan(replace(episode, target=thing), settings)


def _nearest(episode: Episode) -> int:
    return int(np.argmin([thing.distance_to(episode.agent) for thing in episode.objects]))


BASELINES: dict[str, Baseline] = {
    "random-actions": lambda _, task, rng: rng.integers(len(ACTIONS), size=task.max_steps),
    "random-object": lambda e, task, rng: _way_to(int(rng.integers(len(e.objects))), e, task),
    "nearest-object": lambda e, task, _: _way_to(_nearest(e), e, task),
    "expert": lambda e, task, _: plan(e, task),
}


REPORTED = "reported in the paper"
# George, Krantz and Valencia's own numbers: steps, navigation error and success.
PAPER_TABLE_2 = {
    "Easy-dense": {"superlative": (73.38, 4.04, 22.7), "plain": (76.85, 4.17, 23.3)},
    "Hard-dense": {"superlative": (83.90, 6.75, 13.8), "plain": (68.09, 6.87, 15.0)},
    "Easy-sparse": {"superlative": (78.18, 7.41, 6.5), "plain": (75.54, 7.69, 7.0)},
}

EXPERIMENTS = {name: settings for name, settings in PRESETS.items() if name != "quick"}
# The paper's network at its own size, in each of the paper's modes.
FULL_SIZE = {
    "Easy-dense": "paper-224",
    "Hard-dense": "paper-224-hard",
    "Easy-sparse": "paper-224-sparse",
}
# By the margin that a Hard agent trained with: its rows in the other kind of room.
OTHER_MARGIN = {1.0: "test-no-margin.csv", 0.0: "test-with-margin.csv"}

PAPERS_NETWORK, _QUICK = "paper's network", "hindsight, quick"
_OBJECTS, _OBJECTS_QUICK = "object-centric", "object-centric, quick"
_RECIPES = (
    PAPERS_NETWORK,
    "small network",
    "hindsight",
    _OBJECTS,
    "supervised",
    _QUICK,
    _OBJECTS_QUICK,
)
_FULL_LENGTH = {_OBJECTS_QUICK: _OBJECTS, _QUICK: "hindsight"}
_LABELS = {
    "objects-quick": _OBJECTS_QUICK,
    "hindsight-quick": _QUICK,
    **dict.fromkeys(FULL_SIZE.values(), PAPERS_NETWORK),
}
_PREFIXES = {
    "objects-": _OBJECTS,
    "hindsight-": "hindsight",
    "paper-": "small network",
    "": "supervised",
}
NO_MARGIN = "Hard-dense, no margin"
_KEYS = ["Mode", "Instructions", "Agent"]
_RESERVED = {*_RECIPES, *_KEYS, "tuned", REPORTED, *(name.replace("-", " ") for name in BASELINES)}

Row = dict[str, Any]


def recorded_runs(data: PathLike = DATA) -> list[Run]:
    """The runs of a data folder in the paper's Easy and Hard rooms, named after their presets."""
    runs = (_recorded(file.parent) for file in storage.find(as_path(data) / "runs", "run.json"))
    return sorted(
        (run for run in runs if run.settings.difficulty != "medium"), key=lambda r: r.name
    )


def _recorded(folder: Path) -> Run:
    run = load_run(folder, folder.parent.name)
    name = migrations.experiment_name(run.name, run.settings.total_steps)
    return replace(run, name=name, recorded=True)


def shipped_run(name: str) -> Run:
    """The record of a shipped agent."""
    return _recorded(best_on_validation(DATA / "runs" / name))


def best_checkpoint(name: str, data: Path) -> Path:
    """Of a preset's best seed."""
    return data / f"agents/{name}.pt"


class _Retested(Run):
    miniworld_rows = None


def _with_and_without_margin(runs: Sequence[Run]) -> list[Run]:
    """The recorded Hard agents are tested with our margins, and with none, as in the paper."""
    both = list(runs)
    for run in (run for run in runs if run.recorded):
        if storage.exists(path := run.folder / OTHER_MARGIN.get(run.settings.margin, "none")):
            settings = run.settings.replace(margin=1 - run.settings.margin)
            rows, rooms = saved_rows(path, settings), splits.tested_on(settings)
            both.append(_Retested(run.name, run.folder, settings, run.curve, rows, rooms, True))
    return both


def mode_of(run: Run) -> str:
    """A block of the comparison. Runs share one only if they are tested on the same episodes."""
    difficulty, reward = run.settings.difficulty, parts.name_of(run.settings.reward)
    other = run.tested_on.replace(f"{difficulty}-", "").replace(f"{difficulty}@", "rooms@")
    other = "no margin" if other == "margin0" else other
    mode = f"{difficulty.title()}-{reward}"
    return mode if other == difficulty else f"{mode}, {other}"


def label(run: Run) -> str:
    """What tables and figures call a run: a shipped one's recipe, or else its folder."""
    if not run.recorded:
        return f"./{run.name}" if run.name in _RESERVED else run.name
    preset = f"{run.settings.difficulty}-{run.settings.reward}"
    recipes = {prefix + preset: recipe for prefix, recipe in _PREFIXES.items()}
    return (recipes | _LABELS).get(run.name, run.name)


def plain_name(name: str) -> str:
    """A preset's recipe and mode, as in "supervised, Easy". Any other name stays."""
    names = {
        prefix + mode.lower(): f"{recipe}, {mode}"
        for prefix, recipe in _PREFIXES.items()
        for mode in (*PAPER_TABLE_2, "Hard-sparse")
    }
    names |= {full_size: f"{PAPERS_NETWORK}, {mode}" for mode, full_size in FULL_SIZE.items()}
    return names[name].removesuffix("-dense") if name in names else name


def experiments(runs: Sequence[Run], mode: str) -> dict[str, list[Run]]:
    """The seeds of each experiment in one mode, with the recipes first."""
    grouped: dict[str, list[Run]] = {name: [] for name in _RECIPES}
    for run in sorted(runs, key=lambda run: run.settings.seed):
        if mode_of(run) == mode:
            grouped.setdefault(label(run), []).append(run)
    return {name: seeds for name, seeds in grouped.items() if seeds}


def _baselines(runs: Sequence[Run], mode: str, data: PathLike) -> dict[str, pd.DataFrame]:
    """Their rows on the mode's test episodes. Rooms of a user's own have none."""
    rooms = next(
        (run.tested_on for run in runs if mode_of(run) == mode), mode.split("-")[0].lower()
    )
    paths = {name: as_path(data) / "baselines" / f"{rooms}-{name}.csv" for name in BASELINES}
    return {n.replace("-", " "): load_results(p) for n, p in paths.items() if storage.exists(p)}


def modes(runs: Sequence[Run]) -> list[str]:
    found = list(dict.fromkeys([*PAPER_TABLE_2, *(mode_of(run) for run in runs)]))
    families = [mode.partition(",")[0] for mode in found]
    return sorted(found, key=lambda mode: families.index(mode.partition(",")[0]))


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
    hard = NO_MARGIN if NO_MARGIN in modes(runs) else "Hard-dense"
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
    each = pd.DataFrame([summarize(rows[rows.kind == kind]).loc[kind] for rows in seeds])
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

    costs = {"Core-minutes": np.mean([run.core_minutes for run in seeds]), "GPU minutes": np.nan}
    if any(trained_on_gpu(run.folder) for run in seeds):
        minutes = np.mean([run.curve.seconds.iloc[-1] for run in seeds]) / 60
        costs = {"Core-minutes": np.nan, "GPU minutes": minutes}
    return {
        "Seeds": str(len(seeds)),
        "Each seed": each_seed(success(run.rows) for run in seeds),
        "Miniworld": np.mean([success(run.miniworld_rows) for run in seeds]),
        "Million steps": np.mean([run.curve.steps.iloc[-1] for run in seeds]) / 1e6,
    } | costs


def comparison(results: pd.DataFrame) -> Captioned:
    """A row for each agent that played a mode, with the paper's three measures for each kind."""
    shown = results[~results.Agent.isin([name.replace("-", " ") for name in BASELINES])]
    measures = {
        "Steps": shown.Steps.map("{:.1f}".format),
        "Error": shown["Nav. error (m)"].map("{:.2f}".format),
        "Success": with_interval(shown, "Success") + np.where(shown.Seeds == "1", "*", ""),
    }
    keys = ["Mode", "Agent"]
    cells = shown.assign(**measures).pivot(index=keys, columns="Instructions", values=[*measures])
    rows = pd.MultiIndex.from_frame(shown[keys].drop_duplicates())
    cells = cells.swaplevel(axis=1).loc[rows, pd.MultiIndex.from_product([KINDS, measures])]
    chance = results[results.Agent == "random object"].groupby("Mode").Success.mean()
    names = {mode: f"{mode} (chance is {rate:.0f}%)" for mode, rate in chance.items()}
    numbers = results[[*_KEYS, "Steps", "Nav. error (m)", "Success", "Low", "High", "Each seed"]]
    return Captioned(numbers, cells.rename(index=names, level=0).fillna(""), _CAPTION)


def comparison_details(results: pd.DataFrame) -> pd.DataFrame:
    rates = ["Success", "Each seed", "Miniworld", "Path-weighted", "Wrong object", "Time-out"]
    costs = ["Million steps", "Core-minutes", "GPU minutes"]
    return results.loc[results.Agent != REPORTED, [*_KEYS, *rates, *costs]]


def headline(results: pd.DataFrame, runs: Sequence[Run]) -> pd.DataFrame:
    """The README's table: success in Easy, and in the paper's own Hard rooms, with no margin."""
    success = results.set_index(["Agent", "Mode", "Instructions"]).Success
    margins = {label(r): r.settings.margin for r in runs if r.settings.difficulty == "hard"}
    shown = {
        REPORTED: (REPORTED, "dense"),
        "chance (a random object)": ("random object", "dense"),
        "the paper's network": (PAPERS_NETWORK, "dense"),
        "hindsight": ("hindsight", "dense"),
        "object-centric, sparse reward": (_OBJECTS, "sparse"),
    }
    rows = []
    for name, (agent, reward) in shown.items():
        row: Row = {"Agent": name}
        for rooms, mode in {"Easy": f"Easy-{reward}", "Hard": f"Hard-{reward}, no margin"}.items():
            row |= {f"{rooms}, {k}": success.get((agent, mode, k), np.nan) for k in KINDS}
        if agent in margins:
            row["Trained in Hard with margins"] = "yes" if margins[agent] else "no"
        rows.append(row)
    return pd.DataFrame(rows).dropna(thresh=2)


def _chance(runs: Sequence[Run], mode: str, data: PathLike) -> float | None:
    rows = _baselines(runs, mode, data).get("random object")
    return None if rows is None else rows.success.mean()


def _looks(runs: Sequence[Run]) -> dict[str, dict]:
    return style.looks(list(dict.fromkeys([*_RECIPES, *map(label, runs)])))


@mpl.rc_context(style.PRINT)
def plot_learning(runs: Sequence[Run], data: PathLike = DATA, width: float = style.TEXT) -> Picture:
    """Validation success against steps and minutes: the mean of the seeds, and their range.

    The runs that were recorded on a GPU are left out, since their minutes do not compare.
    """
    runs = _with_and_without_margin([run for run in runs if not trained_on_gpu(run.folder)])
    # A recorded run with no margin shares its mode's panel, though its rooms are harder.
    runs = [run for run in runs if run.settings.margin or not run.recorded]
    shown, looks = modes(runs), _looks(runs)
    if down := style.is_narrow(width) or len(shown) > 4:
        figure = style.sheet(width, 1.55 * len(shown) + 0.6)
        grid = figure.subplots(len(shown), 2, sharey=True)
    else:
        figure = style.sheet(width, 3.6)
        grid = figure.subplots(2, len(shown), sharey=True).T
    for mode, pair in zip(shown, grid, strict=True):
        for name, seeds in (found := experiments(runs, mode)).items():
            if _FULL_LENGTH.get(name) not in found:  # or it would lie under that curve
                style.draw_learning(pair, [run.curve for run in seeds], name, **looks[name])
        style.finish_learning(pair, _chance(runs, mode, data))
        pair[0].set_title(literal(style.wrapped(mode, 22)))
    for axes in grid[:, 0] if down else grid[0]:
        axes.set_ylabel("validation success")
    legend_below(figure)
    return figure


@mpl.rc_context(style.PRINT)
def plot_success(runs: Sequence[Run], data: PathLike = DATA, width: float = style.TEXT) -> Picture:
    """The comparison's success rates, with their 95% confidence intervals."""
    table, looks = results(runs, data), _looks(runs)
    names = [name for name in (REPORTED, *looks) if name in set(table.Agent)]
    blocks, runs = table.groupby("Mode", sort=False), _with_and_without_margin(runs)
    least = 1.5 + 1.5 * style.is_narrow(width)
    grid = style.panels(len(blocks), width, 0.55 + 0.22 * len(names), least, sharey=True)
    for axes, (mode, rows) in zip(grid, blocks, strict=True):
        for _, row in rows[rows.Agent.isin(names)].iterrows():
            score = row[["Success", "Low", "High"]].astype(float).fillna(row.Success) / 100
            color = looks.get(row.Agent, {"color": "gray"})["color"]
            side = KINDS.index(row.Instructions)
            style.draw_score(axes, names.index(row.Agent), score.tolist(), side, color=color)
        style.finish_scores(axes, _chance(runs, str(mode), data))
        axes.set_title(literal(style.wrapped(str(mode), 22)))
    name_rows(grid[0], [style.wrapped(name) for name in names])
    legend_below(figure := grid[0].figure)
    return figure


_CAPTION = (
    "Results on 1,000 test episodes of each kind. Steps is the mean length of an episode, and "
    "Error the mean final distance to the target in metres. Success is in percent, as the mean "
    "over seeds with its 95% confidence interval. A star marks a single seed, whose interval "
    "covers only the choice of episodes. Chance is a perfect walk to a random object. The paper's "
    "own numbers come from its own rooms, step length and step limit."
)


def _colors_ahead(episode: Episode) -> int:
    start = episode.agent
    bearings = {t: degrees(atan2(start.z - t.z, t.x - start.x)) for t in episode.objects}
    return len({t.color for t, at in bearings.items() if (at - start.heading + 35) % 360 < 70})


def _showcase() -> Episode:
    """A Hard test room with the README's sentence, however the agent fares in it."""
    rooms = load_episodes("hard-test-superlative")
    asked = [room for room in rooms if str(room.instruction) == "go to the tallest red box"]
    return max(asked, key=_colors_ahead)


def _example_rooms(difficulty: str) -> list[Episode]:
    """Two test rooms with many colours in their first view. No agent has a say in the choice."""
    return heapq.nlargest(2, load_episodes(f"{difficulty}-test-superlative"), key=_colors_ahead)


def plot_rooms(width: float = style.TEXT) -> Picture:
    """Two Easy and two Hard rooms, with their maps."""
    rooms = _example_rooms("easy") + _example_rooms("hard")
    return show_rooms(rooms, ["Easy"] * 2 + ["Hard"] * 2, width)


def figures(request: Request) -> Iterator[Output]:
    data, width = request.data, request.width
    yield "figure2", plot_rooms(width)
    yield "figure3", plot_network(request.network or preset("paper-224"), width)
    yield "agent", watch(load_agent(best_checkpoint("objects-hard-dense", DATA)), _showcase())
    if runs := recorded_runs(data) + request.runs_of("room"):
        table = results(runs, data)
        yield "comparison", comparison(table)
        yield "comparison_details", comparison_details(table)
        yield "headline", headline(table, [run for run in runs if run.recorded])
        yield "learning_curves", plot_learning(runs, data, width)
        yield "success", plot_success(runs, data, width)
