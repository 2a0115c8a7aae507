"""The words that the extended grammar adds. Each is a scoring function, as a user's own word is."""

import math

from sgnutils.task._own_words import OwnWord
from sgnutils.task.room import Pose, Thing

_SHARE_OF_A_CYLINDER = {"ball": 2 / 3, "box": 2 / math.pi, "barrel": 1, "cone": 1 / 3}


def leftmost(thing: Thing, start: Pose) -> float:
    """Metres to the left of the line along which the agent first looks."""
    heading = math.radians(start.heading)
    return (start.x - thing.x) * math.sin(heading) + (start.z - thing.z) * math.cos(heading)


def rightmost(thing: Thing, start: Pose) -> float:
    return -leftmost(thing, start)


def largest(thing: Thing, start: Pose) -> float:
    """The side of a cube of the same volume, so that margins are in metres here too."""
    return math.cbrt(_SHARE_OF_A_CYLINDER[thing.shape] * math.pi * thing.radius**2 * thing.height)


def smallest(thing: Thing, start: Pose) -> float:
    return -largest(thing, start)


def closest_to(thing: Thing, landmark: Pose) -> float:
    return -thing.distance_to(landmark)


def farthest_from(thing: Thing, landmark: Pose) -> float:
    return thing.distance_to(landmark)


SIDES = OwnWord(leftmost), OwnWord(rightmost)
SIZES = OwnWord(largest), OwnWord(smallest)
RELATIONS = OwnWord(closest_to), OwnWord(farthest_from)
WORDS = {str(word): word for word in (*SIDES, *SIZES, *RELATIONS)}
TOKENS = (*map(str, (*SIDES, *SIZES)), "from")


def is_among(word: str | None, words: tuple[OwnWord, ...] = tuple(WORDS.values())) -> bool:
    """By meaning: beside the paper's grammar, a user's own word may have the same name."""
    return isinstance(word, OwnWord) and any(word.function is other.function for other in words)
