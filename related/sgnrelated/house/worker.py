"""Carrying out a plan with the nine actions. A subclass says what the worker knows.

Each skill is a generator: it yields an action, and goes on once that has been taken.
"""

import abc
from collections.abc import Callable, Generator
from typing import Any

import numpy as np

from sgnrelated.house.goals import APPLIANCES, Goal, plan
from sgnrelated.house.kinds import NOBODY
from sgnrelated.house.rays import Pose
from sgnrelated.house.routes import SIZES, Routes
from sgnrelated.house.rules import WALKING_PITCH

Skill = Generator[str, None, Any]
_TRIES = 12
_SWITCHES = {"clean": "faucet", "heat": "dial"}


class Stuck(Exception):
    pass


class Worker(abc.ABC):
    pose: Pose
    hand_is_full: bool
    walking_pitch = WALKING_PITCH

    def __init__(self) -> None:
        self.chosen: dict[str, int] = {}  # by type
        self.spent: set[int] = set()  # objects that are delivered, or out of reach
        self.opened: set[int] = set()
        self.carrying, self.doing = NOBODY, ""

    @abc.abstractmethod
    def free(self) -> np.ndarray:
        """The cells in which it can stand, as far as it knows."""

    @abc.abstractmethod
    def box(self, thing: int) -> np.ndarray: ...

    @abc.abstractmethod
    def works(self, pose: Pose, thing: int, putting: bool) -> bool:
        """Whether to interact from this pose would reach the object, or put something on it."""

    @abc.abstractmethod
    def locate(self, kind: str, beside: int = NOBODY) -> Skill:
        """Returns an object of this type, with nothing closed around it."""

    def moved(self, thing: int) -> None:  # noqa: B027
        """Told when its own action is about to show an object elsewhere, or no more."""

    def carry_out(self, goal: Goal) -> Skill:
        for verb, kind in plan(goal):
            self.doing = f"{verb} {kind}"
            while True:
                if self.chosen.get(kind, NOBODY) in (NOBODY, *self.spent):
                    self.chosen[kind] = yield from self.locate(kind)
                full, carried = self.hand_is_full, self.carrying
                try:
                    yield from self.do(verb, self.chosen[kind])
                    break
                except Stuck:  # another object of the type may do
                    if self.hand_is_full != full:
                        raise
                    self.spent.add(self.chosen[kind])
            if (verb, kind) == ("put", goal.receptacle):
                self.spent.add(carried)

    def do(self, verb: str, thing: int) -> Skill:
        if verb == "open" and thing not in self.opened:
            yield from self.pull(thing, "look-down")
        elif verb == "goto":
            yield from self.aim(thing)
        elif verb == "put":
            yield from self.put(thing)
        elif verb in ("pickup", "slice", "toggle"):
            yield from self.aim(thing)
            if verb != "toggle":
                self.moved(thing)
            self.carrying = thing if verb == "pickup" else self.carrying
            yield "interact"
        elif verb in APPLIANCES:
            yield from self.put(thing)
            if verb != "clean":
                yield from self.pull(thing, "look-up")
            if verb != "cool":
                yield from self.aim((yield from self.locate(_SWITCHES[verb], thing)))
                yield from ("interact", "interact")  # on, and off again
            if verb != "clean":
                yield from self.pull(thing, "look-down")
            yield from Worker.do(self, "pickup", self.carrying)

    def put(self, host: int) -> Skill:
        tried: set[Pose] = set()
        while self.hand_is_full:
            yield from self.aim(host, tried)
            tried.add(self.pose)
            yield "interact"
            if not self.hand_is_full and not (yield from self.landed(host)):
                yield from Worker.do(self, "pickup", self.carrying)

    def landed(self, host: int) -> Skill:
        """Returns whether what it has just dropped is where it meant to put it."""
        yield from ()
        return True

    def pull(self, container: int, action: str) -> Skill:
        yield from self.aim(container)
        yield from ("interact", *[action] * round(1 / SIZES.pull))
        self.moved(container)
        self.opened.add(container)
        yield "interact"

    def aim(self, thing: int, missed: set[Pose] | None = None) -> Skill:
        """To put something down, it is given the poses from which it has `missed` so far."""
        tried, putting = set(missed or ()), missed is not None
        for _ in range(_TRIES - 2 * len(tried)):
            if self.pose not in tried and self.works(self.pose, thing, putting):
                return
            tried.add(self.pose)
            routes = Routes(self.free(), self.pose)
            poses = (pose for pose in routes.aiming_at(self.box(thing)) if pose not in tried)
            if end := next((pose for pose in poses if self.works(pose, thing, putting)), None):
                yield from self.walk(routes, end)
            elif not (yield from self.look_again(thing, routes, tried)):
                break
        raise Stuck

    def look_again(self, thing: int, routes: Routes, tried: set[Pose]) -> Skill:
        """Returns whether it has learned more about an object that it saw no way to reach."""
        yield from ()

    def walk(self, routes: Routes, end: Pose, enough: Callable[[], Any] = bool) -> Skill:
        """It stops early if it has seen enough, and finds a new way if this one is barred."""
        way = routes.to(end)
        if len(way) > 8:
            yield from self.tilt(self.walking_pitch)
        while way and not enough():
            free = self.free()
            if not all(free[cell] for _, cell in way):
                way = (
                    Routes(free, self.pose, routes.forward_only).to(end) if free[way[-1][1]] else []
                )
                continue
            action, cell = way.pop(0)
            before = self.pose
            yield action
            if self.pose == before:
                self.bumped(cell)
                way.insert(0, (action, cell))
        if self.pose[:3] == end[:3]:
            yield from self.tilt(end.pitch)

    def bumped(self, cell: tuple[int, int]) -> None:
        raise Stuck

    def tilt(self, pitch: float) -> Skill:
        steps = round((pitch - self.pose.pitch) / SIZES.tilt)
        yield from ["look-up" if steps > 0 else "look-down"] * abs(steps)
