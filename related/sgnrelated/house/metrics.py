"""CHALET's two metrics, which compare a run with a demonstration."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.sparse import csgraph

from sgnrelated.house.rules import House, Interaction

_SAME_PLACE = 1.0  # metres


def navigation_error(run: House, demonstration: House) -> float:
    """Metres from where one agent stands to where the other does, in straight lines by the doors.

    It is infinite if no doors lead there.
    """
    layout, ends = demonstration.layout, (run.pose[:2], demonstration.pose[:2])
    if layout.room_at(*ends[0]) == layout.room_at(*ends[1]):
        return math.dist(*ends)
    stops = [(end, {layout.room_at(*end)}) for end in ends]
    stops += [(door.middle, set(door.rooms)) for door in layout.doors]
    lines = [[math.dist(a, b) if near & far else math.inf for b, far in stops] for a, near in stops]
    return float(csgraph.dijkstra(csgraph.csgraph_from_dense(lines, np.inf), indices=0)[1])


def manipulation_f1(run: Sequence[Interaction], demonstration: Sequence[Interaction]) -> float:
    """Interactions are paired one to one, as many as possible, in any order."""
    if not run or not demonstration:
        return float(not run and not demonstration)
    same = np.array(
        [
            [a[:3] == b[:3] and math.dist(a.place, b.place) <= _SAME_PLACE for b in demonstration]
            for a in run
        ]
    )
    matches = same[linear_sum_assignment(same, maximize=True)].sum()
    return float(2 * matches / (len(run) + len(demonstration)))
