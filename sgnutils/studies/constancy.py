"""Size constancy: two barrels at different distances. See docs/study.md. Rates are in percent."""

from collections.abc import Iterator
from itertools import product
from random import Random

import pandas as pd

from sgnutils.display.figures import Request
from sgnutils.display.outputs import Output
from sgnutils.intervals import interval
from sgnutils.studies import observers
from sgnutils.studies.varied_rooms import HEIGHTS, moved
from sgnutils.task.episodes import Episode
from sgnutils.task.grammar import Instruction
from sgnutils.task.room import COLORS, SHAPES, Pose, Thing

NAME = "constancy"
PAIRS = {"low": (1.0, 0.75), "high": (2.0, 1.75)}  # metres; the eye is at 1.5
RATIOS = (0.43, 0.65, 1.0, 1.5, 2.3)  # the taller barrel's distance over the shorter one's
_START, _MIDDLE, _ARC = Pose(1.0, 5.0), 5.4, 6.6  # the barrels' mean distance, and the others'


def room(number: int, heights: tuple[float, float], ratio: float) -> Episode:
    """Four objects in view. Their colours and order, and the other two, come from the number."""
    rng = Random(number)
    bearings, (color, *others) = rng.sample([-30, -10, 10, 30], 4), rng.sample(COLORS, 3)
    things = [Thing("barrel", color, height, 0, 0) for height in heights]
    things += [Thing(rng.choice(SHAPES), other, rng.uniform(*HEIGHTS), 0, 0) for other in others]
    places = zip(
        things, (_MIDDLE * ratio**0.5, _MIDDLE / ratio**0.5, _ARC, _ARC), bearings, strict=True
    )
    placed = tuple(moved(thing, _START, far, bearing) for thing, far, bearing in places)
    return Episode(Instruction("tallest", color), _START, placed, 0)


def design(rooms: int = 80) -> pd.DataFrame:
    tables = (
        observers.with_twins(
            {n: room(n, PAIRS[pair], ratio) for n in range(rooms)}, pair=pair, ratio=ratio
        )
        for pair, ratio in product(PAIRS, RATIOS)
    )
    return pd.concat(tables, ignore_index=True)


def scores(rows: pd.DataFrame) -> pd.DataFrame:
    table = []
    for (agent, pair, ratio), own in rows.groupby(["agent", "pair", "ratio"], sort=False):
        superlative, plain = (own.success[own.kind == kind] for kind in ("superlative", "plain"))
        low, high = interval([superlative.mean()], len(superlative))
        rates = {"Superlative": superlative.mean(), "Low": low, "High": high, "Plain": plain.mean()}
        row = {"Agent": agent, "Pair": pair, "Ratio": ratio}
        table.append(row | {name: 100 * rate for name, rate in rates.items()})
    return pd.DataFrame(table)


def figures(request: Request) -> Iterator[Output]:
    if request.has(observers.FOLDER, f"{NAME}-*.json"):
        yield NAME, scores(observers.recorded(NAME, design(), request.data))
