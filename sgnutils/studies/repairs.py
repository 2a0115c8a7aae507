"""Why might the paper's own agent never have learned? A set-up that fails, repaired bit by bit.

Every run has the small network. Rates are in percent.
"""

from collections.abc import Iterator
from itertools import product, repeat
from pathlib import Path
from typing import Any

import matplotlib as mpl
import numpy as np
import pandas as pd

from sgnutils import storage
from sgnutils.display import style
from sgnutils.display.figures import Request
from sgnutils.display.outputs import Output
from sgnutils.display.style import Picture, legend_below, name_rows
from sgnutils.display.tables import each_seed
from sgnutils.files import DATA, PathLike, as_path
from sgnutils.rl.run_folder import read_curve
from sgnutils.studies.ablations import SHORT_RUN, read_counts, variant_folder
from sgnutils.studies.records import seed_folders
from sgnutils.studies.replication import BASELINES, PAPER_TABLE_2, REPORTED, Baseline
from sgnutils.task.episodes import chance_level
from sgnutils.task.world import FORWARD, LEFT
from sgnutils.training import splits
from sgnutils.training.evaluate import load_results

# For each step length, a step limit that allows about 20 m.
STEP_LIMITS = {0.15: 130, 0.5: 40, 1.0: 20}
ENTROPY_WEIGHTS = LOW_ENTROPY, OUR_ENTROPY = 0.01, SHORT_RUN.entropy_weight


def _step(metres: float) -> dict[str, Any]:
    return {"step_length": metres, "max_steps": STEP_LIMITS[metres]}


FAILING = SHORT_RUN.replace(
    entropy_weight=LOW_ENTROPY, **_step(0.15), train_episodes=3000, exposure="sentence"
)
REPAIRS = {
    "no repair": FAILING,
    "new rooms": FAILING.replace(train_episodes=0),
    "more plain sentences": FAILING.replace(exposure="group"),
    "longer steps": FAILING.replace(**_step(0.5)),
    "more exploration": FAILING.replace(entropy_weight=OUR_ENTROPY),
    "five times the training": FAILING.replace(total_steps=7_000_000, checkpoint_steps=700_000),
    "longer steps, more exploration": FAILING.replace(**_step(0.5), entropy_weight=OUR_ENTROPY),
    "our set-up": SHORT_RUN,
    "our set-up, with the ResNet": SHORT_RUN.replace(encoder="resnet18"),
}
SWEEP = {
    (weight, metres): FAILING.replace(entropy_weight=weight, **_step(metres))
    for weight, metres in product(ENTROPY_WEIGHTS, STEP_LIMITS)
}
FAILING_BY_MODE = {
    "Easy-dense": FAILING,
    "Hard-dense": FAILING.replace(difficulty="hard", margin=0, max_steps=260, gamma=0.98),
    "Easy-sparse": FAILING.replace(reward="sparse"),
}
RULES: dict[str, Baseline] = {
    "only walks forward": lambda *_: repeat(FORWARD),
    "acts at random": BASELINES["random-actions"],
    "only turns": lambda *_: repeat(LEFT),
}

# By their settings, so that a run that several of these have in common is recorded once.
_NAMES = {settings: f"entropy {w}, step {m}" for (w, m), settings in SWEEP.items()}
_NAMES |= {settings: name for name, settings in (FAILING_BY_MODE | REPAIRS).items()}
FOLDERS = {settings: variant_folder("repairs", name) for settings, name in _NAMES.items()}
FOLDERS[SHORT_RUN] = variant_folder("suspects", "paper's method")


def rule_file(rule: str, mode: str) -> str:
    return f"{variant_folder('repairs', f'{mode} {rule}')}.csv"


def recorded_seeds(settings: Any, data: PathLike = DATA) -> pd.DataFrame:
    """A row for each seed, with its means over the test episodes of both kinds."""
    rows = []
    for folder in seed_folders(as_path(data) / FOLDERS[settings]):
        totals = read_counts(folder).sum(numeric_only=True)
        means = totals.reindex(["successes", "steps", "nav_error"]) / totals.episodes
        rows.append((100 * means.successes, means.steps, means.nav_error, _last_entropy(folder)))
    return pd.DataFrame(rows, columns=["Success", "Steps", "Nav. error (m)", "Last entropy"])


def _last_entropy(folder: Path) -> float:
    return read_curve(folder).entropy.iloc[-1]


def _recorded(named: dict[Any, Any], data: PathLike) -> dict[Any, pd.DataFrame]:
    """The seeds of those settings that have a record."""
    found = {name: recorded_seeds(settings, data) for name, settings in named.items()}
    return {name: seeds for name, seeds in found.items() if len(seeds)}


def _row(seeds: pd.DataFrame) -> dict[str, Any]:
    return {"Success": np.nan, "Each seed": each_seed(seeds.Success)} | seeds.mean().to_dict()


def scores(data: PathLike = DATA) -> pd.DataFrame:
    """Each repair, and the rest of the sweep, with the paper's three measures."""
    listed = REPAIRS | {_NAMES[s]: s for s in SWEEP.values() if s not in REPAIRS.values()}
    return pd.DataFrame({"Set-up": n} | _row(seeds) for n, seeds in _recorded(listed, data).items())


def beside_the_paper(data: PathLike = DATA) -> pd.DataFrame:
    """How the paper's agents ended, how ours that fail do, and how three fixed rules do."""
    rows, measures = [], ["Steps", "Nav. error (m)", "Success"]
    for mode, settings in FAILING_BY_MODE.items():
        ends = {REPORTED: np.mean([*PAPER_TABLE_2[mode].values()], axis=0)}
        agents = {"no repair": settings}
        if settings == FAILING:
            agents |= {name: REPAIRS[name] for name in ("longer steps", "more exploration")}
        for name, seeds in _recorded(agents, data).items():
            ends[f"ours, {name}"] = seeds[measures].mean()
        for rule in RULES:
            if storage.exists(path := as_path(data) / rule_file(rule, mode)):
                played = load_results(path)
                means = played.steps.mean(), played.nav_error.mean(), 100 * played.success.mean()
                ends[f"a rule that {rule}"] = means
        rows += [(mode, name, *means) for name, means in ends.items()]
    return pd.DataFrame(rows, columns=["Mode", "Agent", *measures])


@mpl.rc_context(style.PRINT)
def plot_repairs(data: PathLike = DATA, width: float = style.TEXT) -> Picture:
    """Test success in Easy rooms after each repair, and at each step length. A dot is a seed."""
    narrow = style.is_narrow(width)
    figure = style.sheet(width, 5.6 if narrow else 2.4)
    grid: Any = (
        {"nrows": 2, "height_ratios": [3, 2]} if narrow else {"ncols": 2, "width_ratios": [3, 2]}
    )
    halves: Any = figure.subfigures(**grid)
    repairs, sweep = (half.subplots() for half in halves)
    chance = 100 * chance_level(splits.test(FAILING))

    found = _recorded(REPAIRS, data)
    for place, seeds in enumerate(found.values()):
        repairs.barh(place, seeds.Success.mean(), color="silver")
        repairs.plot(seeds.Success, [place] * len(seeds), "k.", ms=4, label="one seed")
    name_rows(repairs, [style.wrapped(name, 22 if narrow else 32) for name in found])
    repairs.axvline(chance, **style.CHANCE)
    repairs.set(title="Repairs", xlabel="test success (%)", xlim=(0, None))

    for weight, look in zip(ENTROPY_WEIGHTS, ("s--", "o-"), strict=True):
        color = style.BLUE if weight == OUR_ENTROPY else style.ORANGE
        found = _recorded({metres: SWEEP[weight, metres] for metres in STEP_LIMITS}, data)
        means = [seeds.Success.mean() for seeds in found.values()]
        sweep.plot([*found], means, look, ms=3, color=color, label=f"entropy weight {weight}")
        for metres, seeds in found.items():
            sweep.plot([metres] * len(seeds), seeds.Success, ".", ms=3, color=color, alpha=0.5)
    sweep.axhline(chance, **style.CHANCE)
    sweep.set(title="The step length", xlabel="metres a step", ylabel="test success (%)")
    sweep.set(xticks=[*STEP_LIMITS], ylim=(0, None))
    legend_below(figure)
    return figure


def figures(request: Request) -> Iterator[Output]:
    if request.has("ablations/repairs", "run.json"):
        yield "repairs", plot_repairs(request.data, request.width)
        yield "repairs", scores(request.data)
        yield "failing_agents", beside_the_paper(request.data)
