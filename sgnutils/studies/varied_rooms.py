"""Rooms that differ in one thing at a time, and their plain twins. See docs/study.md.

In a base room, the first three objects are the target, its rival and the obstacle.
"""

import cmath
import math
from dataclasses import dataclass, replace
from typing import Literal

from sgnutils.checked import Checked, bounded
from sgnutils.task.episodes import Episode, load_frozen
from sgnutils.task.generator import is_roomy
from sgnutils.task.room import COLORS, Pose, Thing

TARGET, RIVAL, OBSTACLE = range(3)
CLEAR_LEAD = {"height": 0.5, "distance": 1.0}  # metres, as in every base room
LEADS = {"height": (0.01, 0.05, 0.1, 0.25, 0.5), "distance": (0.01, 0.25, 0.5, 1.0, 2.0)}
HEIGHTS = 0.5, 2.0  # metres, as in training
IN_ONE_VIEW, OPPOSITE = 40, 135  # degrees between the target and its rival
_OBSTACLE_DISTANCE = 1.85  # metres: the nearest place that leaves Hard's passage


@dataclass(frozen=True, kw_only=True)
class Condition(Checked):
    """What is changed in each base room."""

    quality: Literal["height", "distance"] = "height"
    """What the superlative compares."""
    lead: float | None = bounded(None, 0.01, 3)
    """The metres by which the target beats its rival. None keeps the base room's clear lead."""
    opposite: bool = False
    """Move the rival to the other side of the agent, who starts by facing it."""
    obstacle: float | None = bounded(None, -180, 180)
    """Bring the barrel close, this many degrees from the line to the target. 0 hides the target."""
    candidates: int = bounded(2, 2, 5)
    """How many objects have the sentence's colour."""


CHANGES = {
    "in one view": {},
    "opposite sides": {"opposite": True},
    "target hidden": {"opposite": True, "obstacle": 0},
    "four candidates": {"candidates": 4},
}
CONDITIONS = {
    (quality, change, lead): Condition(quality=quality, lead=lead, **changes)  # type: ignore[arg-type]
    for quality, clear in CLEAR_LEAD.items()
    for change, changes in CHANGES.items()
    for lead in ([clear] if changes else LEADS[quality])
}


def offset(thing: Thing, start: Pose) -> complex:
    """Where a thing is, seen from the start. Its angle grows to the left, as a heading does."""
    return complex(thing.x - start.x, start.z - thing.z)


def moved(thing: Thing, start: Pose, distance: float, bearing: float) -> Thing:
    place = cmath.rect(distance, math.radians(bearing))
    return replace(thing, x=round(start.x + place.real, 3), z=round(start.z - place.imag, 3))


def bearing_of(thing: Thing, start: Pose) -> float:
    return math.degrees(cmath.phase(offset(thing, start)))


def vary(base: Episode, condition: Condition) -> Episode | None:
    """None if the changed room would break the rules of Hard, or has too few objects."""
    start, sentence, (target, rival, obstacle, *others) = base.agent, base.instruction, base.objects
    far, rivals_far = target.distance_to(start), rival.distance_to(start)
    ahead = bearing_of(target, start)
    side = math.copysign(1, cmath.phase(offset(rival, start) / offset(target, start)))
    lead = condition.lead or CLEAR_LEAD[condition.quality]

    if condition.quality == "height":
        height = target.height + math.copysign(lead, rival.height - target.height)
        rival = replace(rival, height=round(height, 3))
    else:
        sentence = replace(sentence, superlative="closest" if far < rivals_far else "farthest")
        rivals_far = far + math.copysign(lead, rivals_far - far)
    apart = OPPOSITE if condition.opposite else IN_ONE_VIEW
    rival = moved(rival, start, rivals_far, ahead + side * apart)
    start = replace(start, heading=round(ahead + side * (apart - IN_ONE_VIEW / 2)) % 360.0)
    if condition.obstacle is not None:
        obstacle = moved(obstacle, start, _OBSTACLE_DISTANCE, ahead + side * condition.obstacle)
    more = condition.candidates - 2
    others[:more] = [replace(thing, color=target.color) for thing in others[:more]]

    things = (target, rival, obstacle, *others)
    if more > len(others) or not HEIGHTS[0] <= rival.height <= HEIGHTS[1]:
        return None
    if not is_roomy(things, start) or sentence.candidates(things, start)[0] != TARGET:
        return None
    return Episode(sentence, start, things, TARGET)


def plain_twin(episode: Episode) -> Episode:
    """The same target and the same path. The rivals get a colour that the room does not have."""
    sentence, things = episode.instruction, episode.objects
    unused = [color for color in COLORS if color not in {thing.color for thing in things}]
    spare = unused[round(100 * things[episode.target].x) % len(unused)]  # varies with the room
    rivals = sentence.candidates(things, episode.agent)[1:]
    recolored = tuple(replace(t, color=spare) if i in rivals else t for i, t in enumerate(things))
    return replace(episode, instruction=replace(sentence, superlative=None), objects=recolored)


def rooms_in(condition: Condition) -> dict[int, Episode]:
    """The frozen base rooms that allow this change, by their number."""
    varied = (vary(base, condition) for base in load_frozen("hard-base-rooms"))
    if not (rooms := {number: room for number, room in enumerate(varied) if room}):
        raise ValueError(f"no base room keeps to the heights and passages of Hard in {condition}")
    return rooms
