"""The planner: a worker that knows the whole house, and says what it does."""

import math
import random
from typing import Any, NamedTuple

import numpy as np

from sgnrelated.house.goals import APPLIANCES, Goal
from sgnrelated.house.kinds import NOBODY, box_of, can
from sgnrelated.house.rays import Pose
from sgnrelated.house.routes import CELLS, SIZES, cell_of
from sgnrelated.house.rules import BODY, MOVES, House
from sgnrelated.house.worker import Skill, Stuck, Worker

NEAR = 3  # steps. A shorter walk is no sub-goal, and to end closer than this is to arrive.
_MARGIN = 0.2  # metres between the winner of a superlative and its nearest rival


class SubGoal(NamedTuple):
    verb: str
    kind: str  # the type of object that it is about
    sentence: str
    start: int  # its actions are demonstration[start:end]
    end: int
    thing: int  # the number of that object


def steps_apart(one: Pose, other: Pose) -> int:
    return int(np.abs(np.subtract(cell_of(one), cell_of(other))).sum())


def open_floor(house: House) -> np.ndarray:
    free, line = np.zeros((CELLS, CELLS), bool), np.arange(CELLS) * SIZES.move
    for (west, east), (north, south) in house.layout.rooms.values():
        free[np.ix_((line >= west) & (line <= east), (line >= north) & (line <= south))] = True
    for box in house.obstacles():
        free[np.ix_(*((line > box[a] - BODY) & (line < box[a + 3] + BODY) for a in (0, 2)))] = False
    return free


def superlative(house: House, number: int) -> str:
    """Such as "closest to the sink", if that tells an object from the room's others of its type."""

    def room(n: int) -> str:
        return house.layout.room_at(*house.things[n].place[::2])

    here = {n: thing for n, thing in house.things.items() if room(n) == room(number)}
    kinds, own = [thing.kind for thing in here.values()], here.pop(number)
    rivals, leads = [t for t in here.values() if t.kind == own.kind], {"": _MARGIN}
    for n, mark in here.items() if rivals else ():
        if not mark.place[1] and n not in house.holders(number) and kinds.count(mark.kind) == 1:
            mine, *theirs = (math.dist(t.place[::2], mark.place[::2]) for t in (own, *rivals))
            if min(theirs) - mine > _MARGIN:  # the nearer the landmark, the more natural
                leads[f"closest to the {mark.kind}"] = 1 + 1 / (1 + mine)
            leads[f"farthest from the {mark.kind}"] = min(mine - max(theirs), 1.4)
    return max(leads, key=lambda words: round(leads[words], 6))


class Expert(Worker):
    def __init__(self, house: House, rng: random.Random) -> None:
        super().__init__()
        self.house, self._rng, self._free = house, rng, open_floor(house)
        self.actions: list[str] = []
        self.sub_goals: list[SubGoal] = []
        self._poses = [house.pose]

    pose: Any = property(lambda self: self.house.pose)
    hand_is_full: Any = property(lambda self: self.house.holding != NOBODY)

    def demonstrate(self, goal: Goal) -> None:
        for action in self.carry_out(goal):
            self.house.act(action)
            self.actions.append(action)
            self._poses.append(self.pose)
        if sum(part.end - part.start for part in self.sub_goals) < len(self.actions):
            raise Stuck  # a failed attempt is no part of a demonstration

    def free(self) -> np.ndarray:
        return self._free

    def box(self, thing: int) -> np.ndarray:
        return box_of(self.house.things[thing])

    def works(self, pose: Pose, thing: int, putting: bool) -> bool:
        if (aimed := self.house.aimed(pose)[0] == thing) and putting:
            landed = self.house.dropped(pose).get(self.house.holding)
            return landed is not None and landed.parent == thing
        return aimed

    def locate(self, kind: str, beside: int = NOBODY) -> Skill:
        things = self.house.things
        fit = [n for n in self.house.find(kind) if beside in (NOBODY, things[n].parent)]
        if not (fit := [n for n in fit if n not in self.spent]):
            raise Stuck
        if can(kind, "carry"):  # any of them, so that the sentence must say which
            found = self._rng.choice(fit)
            for holder in self.house.holders(found):
                if can(things[holder].kind, "open"):
                    yield from self.do("open", holder)
            return found
        return min(fit, key=lambda n: math.dist(things[n].place, self.pose.eye))

    def do(self, verb: str, thing: int) -> Skill:
        start, kind = len(self.actions), self.house.things[thing].kind
        sentence, walk = self._sentence(verb, thing), self._walk_sentence(thing)
        yield from super().do(verb, thing)
        taken = self.actions[start:]
        before = taken[: taken.index("interact")] if "interact" in taken else taken
        walked = (k + 1 for k, a in enumerate(before) if a in (*MOVES, "look-left", "look-right"))
        arrival = start + max(walked, default=0)
        if verb != "goto" and steps_apart(self._poses[start], self._poses[arrival]) >= NEAR:
            way = self._turn(before) + walk
            self.sub_goals.append(SubGoal("goto", kind, way, start, arrival, thing))
            start = arrival
        if taken:
            end = len(self.actions)
            self.sub_goals.append(SubGoal(verb, kind, sentence or walk, start, end, thing))

    def _walk_sentence(self, number: int) -> str:
        things = self.house.things
        fixed = (
            n for n in (number, *self.house.holders(number)) if not can(things[n].kind, "carry")
        )
        place = things[next(fixed, number)]
        return f"go to the {place.kind} in the {self.house.layout.room_at(*place.place[::2])}"

    @staticmethod
    def _turn(actions: list[str]) -> str:
        before = actions[: actions.index("move-forward")] if "move-forward" in actions else []
        left = (before.count("look-left") - before.count("look-right")) * SIZES.turn
        way = "around" if abs(left) > 135 else "left" if left > 0 else "right"
        return f"turn {way} and " if abs(left) > 45 else ""

    def _sentence(self, verb: str, number: int) -> str:
        kind, things = self.house.things[number].kind, self.house.things
        held = things[self.house.holding].kind if self.hand_is_full else ""
        which = f"the {kind} {superlative(self.house, number)}".strip()
        source = "".join(f" from the {things[n].kind}" for n in self.house.holders(number)[:1])
        sentences = {
            "pickup": f"pick up {which}" + source * which.endswith(f"the {kind}"),
            "put": f"put the {held} {preposition(kind)} {which}",
            "open": f"open {which}",
            "slice": f"slice {which}",
            "toggle": f"turn on {which}",
        }
        return f"{verb} the {held} in the {kind}" if verb in APPLIANCES else sentences.get(verb, "")


def preposition(kind: str) -> str:
    return "in" if can(kind, "hollow") or (can(kind, "carry") and kind != "plate") else "on"
