"""A worker that knows only what it has seen, from the depth and segmentation of its own view."""

from typing import Any

import numpy as np
from scipy import ndimage

from sgnrelated.house.kinds import HIGH, KINDS, LOW, NOBODY, TYPES, can
from sgnrelated.house.layout import DOOR_HEIGHT, EXTENT
from sgnrelated.house.rays import Pose, rays
from sgnrelated.house.routes import CELLS, HEADINGS, SIZES, Routes, cell_of
from sgnrelated.house.rules import BODY, REACH
from sgnrelated.house.worker import Skill, Stuck, Worker

_VOXEL, _SIGHT = 0.04, 4.0  # metres. Small objects may be missed beyond _SIGHT.
_ALONG = np.arange(0.1, REACH, _VOXEL / 2)[:, None]
_CARRIED = np.array([can(kind, "carry") for kind in TYPES] + [False])


def _voxels(points: np.ndarray) -> Any:
    return tuple((points / _VOXEL + 0.125).astype(int).T)  # so that no round number is on an edge


class Searcher(Worker):
    walking_pitch = -30.0  # low enough to see what it could walk into

    def __init__(self) -> None:
        super().__init__()
        self.blocked, self.looked, self.visited = np.zeros((3, CELLS, CELLS), bool)
        self.kinds: dict[int, str] = {}
        self._boxes: dict[int, np.ndarray] = {}
        # For each voxel, 0 if nothing was seen there, or else the object's number plus 2.
        side = round((EXTENT + 2 * REACH) / _VOXEL)
        self._seen = np.zeros((side, round(4 / _VOXEL), side), np.int16)
        self._level = np.zeros(self._seen.shape, bool)
        self._inspected: set[int] = set()
        self._turned, self._carried = False, ""
        self._caution = 1.0  # the share of its width for which a dropped object is given space

    def see(self, view: dict[str, Any]) -> None:
        self.pose, self.hand_is_full = Pose(*view["pose"].tolist()), view["hand"] == 1
        self.visited[cell_of(self.pose)] = True
        if view["hand"] == 2:  # a door is on the move
            return
        depth, things, types = view["depth"], view["objects"], view["types"]
        points = self.pose.eye + depth[..., None] * rays(self.pose, *depth.shape[::-1])
        flat = abs(np.diff(points[..., 1], axis=0)) < 1e-4
        level = np.pad(flat, ((0, 1), (0, 0))) | np.pad(flat, ((1, 0), (0, 0)))
        middle = depth.shape[0] // 2, depth.shape[1] // 2
        self._ahead = (
            things[middle] if depth[middle] <= REACH else NOBODY,
            points[middle],
            level[middle],
        )

        low = points[..., 1] < DOOR_HEIGHT - 0.05
        points, depth, things, types, level = (
            a[low] for a in (points, depth, things, types, level)
        )
        cells = points[:, ::2] / SIZES.move
        self.looked[tuple(cells[depth < _SIGHT].round().astype(int).T)] = True
        solid, reach = cells[(points[:, 1] > 0.03) & ~_CARRIED[types]], (BODY - 0.004) / SIZES.move
        sides = np.ceil(solid - reach).astype(int), np.floor(solid + reach).astype(int)
        for one, other in np.ndindex(2, 2):
            self.blocked[sides[one][:, 0], sides[other][:, 1]] = True
        self._seen[at := _voxels(points)] = things + 2
        self._level[at] = level

        order = things.argsort(kind="stable")
        numbers, firsts = np.unique(things[order], return_index=True)
        lows, highs = (end.reduceat(points[order], firsts) for end in (np.minimum, np.maximum))
        for number, first, least, most in zip(numbers.tolist(), firsts, lows, highs, strict=True):
            if number != NOBODY:
                self.kinds[number] = TYPES[types[order[first]]]
                box = self._boxes.setdefault(number, np.concatenate([least, most]))
                box[LOW], box[HIGH] = np.minimum(box[LOW], least), np.maximum(box[HIGH], most)

    def moved(self, thing: int) -> None:
        corners = _voxels(self._boxes[thing].reshape(2, 3))
        around = self._seen[tuple(slice(low, high + 1) for low, high in corners)]
        around[around == thing + 2] = 0
        if can(self.kinds[thing], "carry"):
            del self._boxes[thing]
            self._carried, self._caution = self.kinds.pop(thing), 1.0

    def landed(self, host: int) -> Skill:
        if self.carrying not in self._boxes:
            yield from self.tilt(-60)
        if self.carrying not in self._boxes:  # hidden by a rim, perhaps
            return True
        box, around = self.box(self.carrying), self.box(host)
        middle = (box[LOW] + box[HIGH]) / 2
        within = (middle > around[LOW] - 0.03).all() and (middle[::2] < around[3:6:2] + 0.03).all()
        return (
            within
            and box[1] > 0.25
            and not (can(self.kinds[host], "hollow") and box[1] > around[4] - 0.04)
        )

    def bumped(self, cell: tuple[int, int]) -> None:
        self.blocked[cell], self.visited[cell] = True, False

    def free(self) -> np.ndarray:
        """A cell that it has not seen counts as free, if it is near one that it has."""
        return ndimage.maximum_filter(self.looked | self.visited, 5) & ~self.blocked | self.visited

    def box(self, thing: int) -> np.ndarray:
        if thing not in self._boxes:
            raise Stuck
        return self._boxes[thing] + np.repeat([-0.01, 0.01], 3)

    def works(self, pose: Pose, thing: int, putting: bool) -> bool:
        box = self.box(thing)
        if pose == self.pose:
            met, point, level = self._ahead
        else:
            points = pose.eye + _ALONG * pose.axes[0]
            seen = self._seen[at := _voxels(points)]
            if can(self.kinds[thing], "carry"):  # of a small thing, only a few points are known
                seen[((points > box[LOW]) & (points < box[HIGH])).all(axis=1) & (seen == 0)] = (
                    thing + 2
                )
            first = (seen > 0).argmax()
            met, point, level = seen[first] - 2, points[first], self._level[at][first]
        if met != thing or not putting or can(self.kinds[thing], "carry"):
            return met == thing
        x, y, z = _voxels(point)
        size = np.ptp(KINDS[self._carried].solids[:, :6].reshape(-1, 3), axis=0)
        wide = round((size[0] + size[2]) / 4 / _VOXEL * self._caution)
        above = self._seen[
            max(x - wide, 0) : x + wide + 1, y + 1 : y + 4, max(z - wide, 0) : z + wide + 1
        ]
        inner = (point[::2] > box[0:3:2] + 0.08).all() and (point[::2] < box[3:6:2] - 0.08).all()
        on_top = can(self.kinds[thing], "hollow") and point[1] > box[4] - 0.08
        return not on_top and (level and inner and not above.any() or self._caution < 0.2 and inner)

    def look_again(self, thing: int, routes: Routes, tried: set[Pose]) -> Skill:
        while not any(routes.aiming_at(self.box(thing))) and (yield from self._explore(bool)):
            routes = Routes(self.free(), self.pose)  # it saw the object before it knew a way there
        poses = routes.aiming_at(self.box(thing))
        self._caution *= 0.6
        new = (p for p in poses if all(abs(p.x - q.x) + abs(p.z - q.z) > 0.3 for q in tried))
        if end := next(new, None):
            yield from self.walk(routes, end)
            tried.add(end)
        return end is not None

    def locate(self, kind: str, beside: int = NOBODY) -> Skill:
        def distance(n: int) -> float:
            other = self.pose.eye if beside == NOBODY else self.box(beside).reshape(2, 3).mean(0)
            return float(np.linalg.norm(self.box(n).reshape(2, 3).mean(0) - other))

        def found() -> list[int]:
            fit = (n for n, seen in self.kinds.items() if seen == kind and n not in self.spent)
            return [n for n in fit if beside == NOBODY or distance(n) < 1]

        if not self._turned:  # once, to see the floor around its feet
            self._turned = True
            yield from self.tilt(-45)
            yield from ["look-left"] * (HEADINGS - 3)
        while not found():
            if beside != NOBODY:
                if not (
                    yield from self.look_again(beside, Routes(self.free(), self.pose), {self.pose})
                ):
                    raise Stuck
            elif not (yield from self._explore(found)):
                hides = (n for n, seen in self.kinds.items() if kind in KINDS[seen].takes)
                left = [
                    n for n in hides if n not in self._inspected and not can(self.kinds[n], "carry")
                ]
                if not left:
                    raise Stuck
                yield from self._inspect(min(left, key=distance))
        return min(found(), key=distance)

    def _explore(self, found: Any) -> Skill:
        """Towards the nearest patch of floor that it has not seen. Returns whether there is one."""
        routes = Routes(free := self.free(), self.pose, forward_only=True)
        unseen = free & ~self.looked & ~self.visited
        patches = ndimage.binary_opening(unseen, np.ones((2, 2)))
        costs = np.where(patches[tuple(routes.cells.T)][:, None], routes.costs, np.inf)
        if np.isinf(costs.min()):
            return False
        end = routes.pose(*divmod(int(costs.argmin()), HEADINGS), self.walking_pitch)
        yield from self.tilt(self.walking_pitch)
        yield from self.walk(routes, end, lambda: self.looked[cell_of(end)] or found())
        self.looked[cell_of(end)] |= not found()
        return True

    def _inspect(self, thing: int) -> Skill:
        """Open it, or look at it from close by."""
        self._inspected.add(thing)
        try:
            opens = can(self.kinds[thing], "open") and not self.hand_is_full
            yield from self.do("open" if opens else "goto", thing)
            yield from self.look_again(thing, Routes(self.free(), self.pose), {self.pose})
        except Stuck:
            return
