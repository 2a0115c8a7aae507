"""A user's own superlative: one function, score(thing, start), whose greatest value wins."""

import math
from collections.abc import Callable
from typing import Self

from sgnutils import parts
from sgnutils.task.room import Pose, Thing

Score = Callable[[Thing, Pose], float]


class OwnWord(str):
    """The function's name, which carries the function with it."""

    function: Score

    def __new__(cls, function: Score) -> Self:
        word = super().__new__(cls, parts._name(function).lower())
        word.function = function
        return word

    def __reduce__(self) -> tuple:
        return OwnWord, (self.function,)

    def score(self, thing: Thing, start: Pose) -> float:
        try:
            score = float(self.function(thing, start))
            if not math.isfinite(score):
                raise TypeError(f"it returned {score}")
        except (AttributeError, TypeError) as error:
            raise ValueError(
                f"a superlative is called as {self}(thing, start), and returns one finite number. "
                f"But: {error}"
            ) from error
        return score


# The latest meaning of each word that some settings have named. The parser reads these too.
known: dict[str, OwnWord] = {}
