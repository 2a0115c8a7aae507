"""ALFRED's seven types of task: the goal conditions of each, and a plan."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from sgnrelated.house.kinds import KINDS, can
from sgnrelated.house.rules import REACH, House
from sgnutils.checked import not_among

TASK_TYPES = PLACE, TWO, LOOK, CLEAN, HEAT, COOL, STACK = (
    "pick_and_place_simple",
    "pick_two_obj_and_place",
    "look_at_obj_in_light",
    "pick_clean_then_place_in_recep",
    "pick_heat_then_place_in_recep",
    "pick_cool_then_place_in_recep",
    "pick_and_place_with_movable_recep",
)
TREATMENTS = {CLEAN: "clean", HEAT: "heat", COOL: "cool"}
APPLIANCES = {"clean": "sink", "heat": "microwave", "cool": "fridge"}
# ALFRED's names are ours without the spaces, except for these.
_OUR_NAMES = {name.replace(" ", ""): name for name in KINDS} | {
    "": "",
    "countertop": "counter",
    "sinkbasin": "sink",
    "bathtubbasin": "bathtub",
    "stoveburner": "stove",
}
_TARGETS = ("object_target", "parent_target", "mrecep_target", "toggle_target")


class Goal(NamedTuple):
    task_type: str
    thing: str
    receptacle: str = ""  # where it must end
    carrier: str = ""  # what it is carried in
    lamp: str = ""
    sliced: bool = False

    @classmethod
    def of(cls, fields: Mapping[str, Any]) -> "Goal":
        """From ALFRED's fields, as `parse_goal` gives them."""
        names = [fields[key] for key in _TARGETS]
        if unknown := [name for name in names if name.lower() not in _OUR_NAMES]:
            raise ValueError(f"this goal needs a {unknown[0]}, and the houses have none")
        thing, receptacle, carrier, lamp = (_OUR_NAMES[name.lower()] for name in names)
        return cls(fields["task_type"], thing, receptacle, carrier, lamp, fields["object_sliced"])

    @property
    def target(self) -> str:
        """The type of object that counts."""
        return f"{self.thing} slice" if self.sliced else self.thing

    def check(self) -> None:
        if self.task_type not in TASK_TYPES:
            raise not_among("task_type", self.task_type, TASK_TYPES)
        looks, stacks = self.task_type == LOOK, self.task_type == STACK
        needs = {"thing": "carry"} | ({"lamp": "light"} if looks else {})
        needs |= ({} if looks else {"receptacle": ""}) | ({"carrier": "carry"} if stacks else {})
        for field in ("thing", "receptacle", "carrier", "lamp"):
            if (kind := getattr(self, field)) and field not in needs:
                raise ValueError(f"a goal of the type {self.task_type} has no {field}")
            fit = (k for k in KINDS if can(k, needs.get(field, "")) or field == "receptacle")
            known = tuple(k for k in fit if KINDS[k].takes or field in ("thing", "lamp"))
            if field in needs and kind not in known:
                raise not_among(f"this goal's {field}", kind, known)
        for ability in (TREATMENTS.get(self.task_type), "slice" if self.sliced else None):
            if ability and not can(self.thing, ability):
                raise ValueError(f"the house cannot {ability} a {self.thing}")
        if self.thing == self.carrier:
            raise ValueError(f"one {self.thing} cannot carry another")


def conditions(goal: Goal, house: House) -> list[bool]:
    """Which of the goal's conditions hold. Any object of the right type will do."""

    def inside(numbers: list[int], kind: str) -> set[int]:
        return {n for n in numbers if kind in (house.things[h].kind for h in house.places(n))}

    things = house.find(goal.target)
    placed = inside(things, goal.receptacle)
    met: list[Any] = [placed]
    if goal.task_type == TWO:
        counts = [sum(n in house.places(t) for t in things) for n in house.find(goal.receptacle)]
        met.append(max(counts, default=0) > 1)
    elif goal.task_type == LOOK:
        depth, seen = house.sense(33, 25)
        lamps = (n for n in house.find(goal.lamp) if house.things[n].on)
        met = [house.holding in things, any(n in seen[depth <= REACH] for n in lamps)]
    elif goal.task_type == STACK:
        carriers = house.find(goal.carrier)
        filled = {n for n in carriers if set(things) & set(house.contents(n))}
        met = [filled, delivered := inside(carriers, goal.receptacle), filled & delivered]
    elif mark := TREATMENTS.get(goal.task_type):
        treated = {n for n in things if mark in house.things[n].marks}
        met += [treated, treated & placed]
    slices = [len(things) > count for count in range(1 + (goal.task_type == TWO))]
    return [*map(bool, met), *(slices if goal.sliced else [])]


def plan(goal: Goal) -> list[tuple[str, str]]:
    """Steps of a verb and a type. A full hand can only drop, so doors and lamps come first."""
    steps = []
    if goal.sliced:
        steps += [("find", goal.thing), ("pickup", "knife"), ("slice", goal.thing)]
        steps += [("put", "counter")]
    fetch = [("pickup", goal.target)]
    if goal.task_type == LOOK:
        return [*steps, ("toggle", goal.lamp), *fetch, ("goto", goal.lamp)]
    if goal.task_type == STACK:
        fetch = [("find", goal.carrier), *fetch, ("put", goal.carrier), ("pickup", goal.carrier)]
    if treatment := TREATMENTS.get(goal.task_type):
        fetch += [(treatment, APPLIANCES[treatment])]
    fetch += [("put", goal.receptacle)]
    steps += [("open", kind) for kind in dict.fromkeys(k for _, k in fetch) if can(kind, "open")]
    return steps + fetch * (1 + (goal.task_type == TWO))
