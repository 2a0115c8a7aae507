"""Shortest ways over a grid of cells one step apart, and the poses from which to aim."""

import functools
from typing import Any

import numpy as np
from scipy.sparse import csgraph, csr_array

from sgnrelated.house.kinds import HIGH, LOW
from sgnrelated.house.layout import EXTENT
from sgnrelated.house.rays import Pose
from sgnrelated.house.rules import REACH, StepSizes

SIZES = StepSizes()
CELLS, HEADINGS = round(EXTENT / SIZES.move) + 1, round(360 / SIZES.turn)
_PITCHES = np.arange(-4, 1) * SIZES.tilt
_RAYS = np.array(
    [[Pose(0, 0, h * SIZES.turn, p).axes[0] for p in _PITCHES] for h in range(HEADINGS)]
)
_WAYS = ((1, 0), (0, -1), (-1, 0), (0, 1))  # east, north, west and south
# By quarter turns to the left. A step that it cannot see costs more, so the agent mostly turns.
_MOVES = (("move-forward", 1), ("strafe-left", 2.5), ("move-back", 3), ("strafe-right", 2.5))


def cell_of(pose: Pose) -> tuple[int, int]:
    return round(pose.x / SIZES.move), round(pose.z / SIZES.move)


@functools.lru_cache(maxsize=16)
def _graph(grid: bytes, forward_only: bool) -> tuple[Any, np.ndarray, np.ndarray]:
    """A node is a free cell and a heading. The agent moves only while it faces along an axis."""
    free = np.frombuffer(grid, bool).reshape(CELLS, CELLS)
    cells, number = np.argwhere(free), np.full((CELLS + 1, CELLS + 1), -1)
    number[tuple(cells.T)] = np.arange(len(cells))
    nodes = np.arange(len(cells) * HEADINGS).reshape(-1, HEADINGS)
    edges = [(nodes.ravel(), np.roll(nodes, turn, axis=1).ravel(), 1.0) for turn in (1, -1)]
    for way, facing in ((w, f) for w, f in np.ndindex(4, 4) if w == f or not forward_only):
        beside, heading = number[tuple((cells + _WAYS[way]).T)], facing * HEADINGS // 4
        cost = _MOVES[way - facing][1]
        edges.append((nodes[beside >= 0, heading], nodes[beside[beside >= 0], heading], cost))
    starts, ends, costs = zip(*((a, b, np.full(len(a), c)) for a, b, c in edges), strict=True)
    links = np.concatenate(costs), (np.concatenate(starts), np.concatenate(ends))
    return csr_array(links, shape=(nodes.size, nodes.size)), cells, number


class Routes:
    """From one pose. `costs` is [free cells, headings], and infinite where there is no way."""

    def __init__(self, free: np.ndarray, start: Pose, forward_only: bool = False) -> None:
        graph, self.cells, self._number = _graph(free.tobytes(), forward_only)
        self.forward_only = forward_only
        costs, self._before = csgraph.dijkstra(graph, True, self._node(start), True)
        self.costs, self._start = costs.reshape(-1, HEADINGS), start

    def _node(self, pose: Pose) -> int:
        return self._number[cell_of(pose)] * HEADINGS + round(pose.heading / SIZES.turn)

    def pose(self, cell: int, heading: int, pitch: float) -> Pose:
        x, z = (self.cells[cell] * SIZES.move).tolist()
        return Pose(x, z, int(heading) * SIZES.turn, float(pitch))

    def to(self, end: Pose) -> list[tuple[str, tuple[int, int]]]:
        """The actions, each with the cell that it ends in."""
        way, node = [], self._node(end)
        while (before := self._before[node]) >= 0:
            (cell, heading), (old_cell, old) = divmod(node, HEADINGS), divmod(before, HEADINGS)
            action = "look-left" if (heading - old) % HEADINGS == 1 else "look-right"
            if cell != old_cell:
                step = _WAYS.index(tuple(self.cells[cell] - self.cells[old_cell]))
                action = _MOVES[step - heading * 4 // HEADINGS][0]
            way.append((action, tuple(self.cells[cell])))
            node = before
        return way[::-1]

    def aiming_at(self, box: np.ndarray) -> Any:
        """The poses whose middle ray meets a box within reach: first the handy and central ones."""
        middle, half = (box[LOW] + box[HIGH]) / 2, (box[HIGH] - box[LOW]) / 2 + 1e-6
        eyes = np.insert(self.cells * SIZES.move, 1, self._start.eye[1], axis=1) - middle
        gaps = np.linalg.norm((abs(eyes) - half).clip(0), axis=1)
        near = np.flatnonzero((gaps < REACH - 0.1) & np.isfinite(self.costs[:, 0]))
        starts, steps = (eyes[near] / half)[:, None, None], _RAYS / half + 1e-9
        ends = (-1 - starts) / steps, (1 - starts) / steps
        enters, leaves = np.minimum(*ends).max(axis=3), np.maximum(*ends).min(axis=3)
        cell, heading, pitch = hits = np.nonzero((enters < leaves.clip(max=REACH)) & (leaves > 0))
        aside = np.cross(starts[cell, 0, 0], step := steps[heading, pitch])
        miss = np.linalg.norm(aside, axis=1) / np.linalg.norm(step, axis=1)
        effort = (
            self.costs[near[cell], heading] + abs(_PITCHES[pitch] - self._start.pitch) / SIZES.tilt
        )
        for k in (effort + 6 * miss + 8 * enters[hits]).round(6).argsort(kind="stable")[:1000]:
            yield self.pose(near[cell[k]], heading[k], _PITCHES[pitch[k]])
