"""Generated tasks: a goal, a furnished house in which it can be met, and a demonstration."""

import contextlib
import functools
import operator
import random
import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from sgnrelated.house.expert import Expert, SubGoal, open_floor, preposition
from sgnrelated.house.goals import LOOK, STACK, TASK_TYPES, TREATMENTS, TWO, Goal, conditions
from sgnrelated.house.kinds import KINDS, can
from sgnrelated.house.layout import SEEN, UNSEEN, Layout, load_layout
from sgnrelated.house.routes import SIZES
from sgnrelated.house.rules import House
from sgnrelated.house.worker import Stuck
from sgnutils.checked import checked_number, not_among

TASK_COUNTS = {"train": 100_000, "dev": 140, "seen": 140, "unseen": 140}
_SLICED, _TRIES = 0.4, 30  # the share of goals about food that ask for a slice
_ADJECTIVES = {"clean": ("clean", "washed"), "heat": ("hot", "heated"), "cool": ("cold", "chilled")}
_PORTIONS = {
    "bread": "loaf of bread",
    "lettuce": "head of lettuce",
    "toilet paper": "roll of toilet paper",
}


class Task(NamedTuple):
    goal: Goal
    sentence: str
    start: House
    demonstration: list[str]
    sub_goals: list[SubGoal]
    end: House  # as the demonstration leaves it

    @property
    def reading(self) -> str:
        """The goal against which success is judged, in plain English."""
        return _sentence(self.goal, operator.itemgetter(0))

    @property
    def steps(self) -> str:
        return " ".join(f"{sub_goal.sentence}." for sub_goal in self.sub_goals)


@functools.lru_cache(maxsize=512)
def numbered_task(split: str, number: int) -> Task:
    """Always the same one. The seven types take turns. Copy its houses before you act in them."""
    if split not in TASK_COUNTS:
        raise not_among("split", split, tuple(TASK_COUNTS))
    number = checked_number("task", number, int, 0, TASK_COUNTS[split] - 1)
    names, rng = UNSEEN if split == "unseen" else SEEN, random.Random(f"{split} {number}")
    return generate(TASK_TYPES[number % len(TASK_TYPES)], list(map(load_layout, names)), rng)


def generate(wanted: str | Goal, layouts: list[Layout], rng: random.Random) -> Task:
    """A task of this type, or with this goal. What the planner cannot do is drawn again."""
    if isinstance(wanted, Goal):
        wanted.check()
        for kind in filter(None, (wanted.receptacle, wanted.lamp)):
            if not (layouts := [layout for layout in layouts if _bare(layout).find(kind)]):
                raise ValueError(f"the house has no {kind}")
    for _ in range(_TRIES):
        with contextlib.suppress(Stuck):
            house = _bare(rng.choice(layouts)).copy()
            goal = wanted if isinstance(wanted, Goal) else _goal(wanted, house, rng)
            _scatter(house, goal, rng)
            (expert := Expert(house.copy(), rng)).demonstrate(goal)
            if all(conditions(goal, expert.house)):
                sentence = _sentence(goal, rng.choice)
                return Task(goal, sentence, house, expert.actions, expert.sub_goals, expert.house)
    what = (
        f"do a task of the type {wanted}"
        if isinstance(wanted, str)
        else _sentence(wanted, operator.itemgetter(0))
    )
    raise ValueError(f"the planner could not {what}: an object is missing, or does not fit")


def first_possible(types: Sequence[str], layouts: list[Layout], rng: random.Random) -> Task:
    """A task of the first type that these houses have the furniture for."""
    for task_type in types:
        with contextlib.suppress(ValueError):
            return generate(task_type, layouts, rng)
    raise ValueError("no task fits this house: it needs two types of furniture to put things on")


@functools.lru_cache(maxsize=32)
def _bare(layout: Layout) -> House:
    house = House(layout)
    for number, thing in house.things.items():
        if can(thing.kind, "carry") and number in house.things:
            house.remove(number)
    return house


def _goal(task_type: str, house: House, rng: random.Random) -> Goal:
    present = sorted({thing.kind for thing in house.things.values()})
    ability, looks = TREATMENTS.get(task_type, "carry"), task_type == LOOK
    usual = [(k, place) for place in present for k in KINDS[place].takes if can(k, ability)]
    usual = [(k, place) for k, place in usual if KINDS[k].takes or task_type != STACK]
    if not usual or (looks and not (lamps := [kind for kind in present if can(kind, "light")])):
        raise Stuck
    thing, place = rng.choice(usual)
    if looks:
        return Goal(LOOK, thing, lamp=rng.choice(lamps))
    thing, carrier = (rng.choice(KINDS[thing].takes), thing) if task_type == STACK else (thing, "")
    return Goal(
        task_type, thing, place, carrier, "", can(thing, "slice") and rng.random() < _SLICED
    )


def _scatter(house: House, goal: Goal, rng: random.Random) -> None:
    """Objects go where they are usually found, and none meets a goal condition yet."""
    hosts = {n: thing.kind for n, thing in house.things.items() if KINDS[thing.kind].takes}

    def place(kind: str, host: int) -> bool:
        if kind not in (goal.thing, goal.carrier) or hosts[host] != goal.receptacle:
            surface = rng.randrange(len(KINDS[hosts[host]].surfaces))
            with contextlib.suppress(ValueError):
                return house.add(kind, host, (rng.random(), rng.random()), surface=surface) >= 0
        return False

    needed = [goal.thing] * rng.randint(1 + (goal.task_type == TWO), 3)
    for kind in filter(None, [*needed, goal.carrier, "knife" if goal.sliced else ""]):
        homes = [n for n in hosts if kind in KINDS[hosts[n]].takes]
        if not any(place(kind, rng.choice(homes or list(hosts))) for _ in range(20)):
            raise Stuck
    for host, kind in hosts.items():
        for _ in range(1 + round(2 * KINDS[kind].surfaces[:, 3].sum())):
            place(rng.choice(KINDS[kind].takes), host)
    x, z = rng.choice(np.argwhere(open_floor(house)).tolist())
    house.stand(x * SIZES.move, z * SIZES.move, 90 * rng.randrange(4))


def plural(noun: str) -> str:
    head, of, rest = noun.partition(" of ")
    ending = "es" if head.endswith(("to", "x", "ch", "sh", "ss")) else "s"
    return re.sub("fe?$", "ve", head) + ending + of + rest


def _sentence(goal: Goal, choice: Callable[[Sequence[str]], str]) -> str:
    def a(noun: str) -> str:
        return f"{'an' if noun[0] in 'aeiou' else 'a'} {noun}"

    noun = _PORTIONS.get(goal.target, goal.target)
    if goal.task_type == LOOK:
        verb, light = choice(["look at", "examine"]), choice(["under", "by the light of"])
        return f"{verb} {a(noun)} {light} the {goal.lamp}"
    what = a(choice([noun, f"slice of {goal.thing}"]) if goal.sliced else noun)
    if goal.task_type == TWO:
        what = f"two {plural(noun)}"
    elif goal.task_type == STACK:
        what = f"{a(goal.carrier)} with {what} {preposition(goal.carrier)} it"
    elif treatment := TREATMENTS.get(goal.task_type):
        what = a(f"{choice(_ADJECTIVES[treatment])} {what.partition(' ')[2]}")
    where = f"{preposition(goal.receptacle)} the {goal.receptacle}"
    return f"{choice(['put', 'place'])} {what} {where}"
