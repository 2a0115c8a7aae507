"""Instructions: their words, their tokens and their executable meaning.

The extended grammar's words are scoring functions, as a user's own superlatives are.
"""

import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Self

from sgnutils import parts
from sgnutils.task.room import COLORS, SHAPES, Pose, Thing

Score = Callable[[Thing, Pose], float]


class OwnWord(str):
    """The function's name, which carries the function with it."""

    function: Score

    def __new__(cls, function: Score) -> Self:
        word = super().__new__(cls, parts.name_of(function).lower())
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
EXTENDED_WORDS = {str(word): word for word in (*SIDES, *SIZES, *RELATIONS)}
_EXTENDED_TOKENS = (*map(str, (*SIDES, *SIZES)), "from")


def is_among(word: str | None, words: tuple[OwnWord, ...] = tuple(EXTENDED_WORDS.values())) -> bool:
    """By meaning: beside the paper's grammar, a user's own word may have the same name."""
    return isinstance(word, OwnWord) and any(word.function is other.function for other in words)


SUPERLATIVES = ("closest", "farthest", "tallest", "shortest")
VOCABULARY = ("<pad>", "go", "to", "the", *SUPERLATIVES, *COLORS, *SHAPES, "object")
KINDS = ("superlative", "plain")
FREE = "free"  # the kind of a sentence that the grammar cannot read
MAX_WORDS = 6
_TIE = 1e-6  # metres
GRAMMARS = {"paper": VOCABULARY, "extended": (*VOCABULARY, *_EXTENDED_TOKENS)}
_MAX_EXTENDED_WORDS, _MAX_FREE_WORDS = 10, 20
LISTED = "<words>"  # in a vocabulary, it stands before those of the setting `words`


def sentence_length(vocabulary: Sequence[str]) -> int:
    """How many tokens an observation has, padding included."""
    if LISTED in vocabulary:
        return _MAX_FREE_WORDS
    return _MAX_EXTENDED_WORDS if _is_extended(vocabulary) else MAX_WORDS


def _is_extended(vocabulary: Sequence[str]) -> bool:
    return tuple(vocabulary[: len(GRAMMARS["extended"])]) == GRAMMARS["extended"]


@dataclass(frozen=True, slots=True)
class Instruction:
    """ "go to the [superlative] [color] shape"; a slot that is None says nothing.

    With a landmark, it is "go to the [color] shape closest to the [color] shape".
    """

    superlative: str | None = None
    color: str | None = None
    shape: str | None = None
    landmark: "Instruction | None" = None

    def __str__(self) -> str:
        return " ".join(self._words()).replace("_", " ")

    def _words(self) -> list[str]:
        words = "go", "to", "the", self.superlative, self.color, self.shape or "object"
        if self.landmark:
            relation = str(self.superlative).split("_")
            return [*self._plain()._words(), *relation, *self.landmark._words()[2:]]
        return [word for word in words if word]

    def _plain(self) -> "Instruction":
        return Instruction(None, self.color, self.shape)

    @property
    def grammar(self) -> str:
        return "extended" if is_among(self.superlative) else "paper"

    @property
    def kind(self) -> str:
        return "superlative" if self.superlative else "plain"

    @property
    def word(self) -> str:
        """What result rows group it by."""
        return self.superlative or "plain"

    @property
    def by_height(self) -> bool:
        return self.superlative in ("tallest", "shortest")

    def tokens(self, vocabulary: Sequence[str] = VOCABULARY) -> list[int]:
        """Indices into the vocabulary, padded with zeros."""
        if self.grammar == "extended" and not _is_extended(vocabulary):
            raise ValueError(f"'{self}' needs an environment or agent with grammar='extended'")
        if self.superlative and not self.landmark and self.superlative not in vocabulary:
            raise ValueError(f"'{self}' needs {self.superlative} among the settings' superlatives")
        return self._padded(vocabulary)

    def _padded(self, vocabulary: Sequence[str]) -> list[int]:
        tokens = [vocabulary.index(word) for word in self._words()]
        return tokens + [0] * (sentence_length(vocabulary) - len(tokens))

    def describes(self, color: object, shape: str) -> bool:
        return self.color in (None, color) and self.shape in (None, shape)

    def score(self, thing: Thing, start: Pose) -> float:
        """What the superlative asks to be greatest, in metres from the start or the landmark."""
        match self.superlative:
            case OwnWord() as word:
                return word.score(thing, start)
            case "tallest":
                return thing.height
            case "shortest":
                return -thing.height
            case "farthest":
                return thing.distance_to(start)
            case "closest":
                return -thing.distance_to(start)
        return 0.0

    def _landmarks(self, things: Sequence[Thing], start: Pose) -> list[int]:
        return self.landmark.candidates(things, start) if self.landmark else []

    def origin(self, things: Sequence[Thing], start: Pose) -> Pose:
        """Where `score` measures from."""
        if not self.landmark:
            return start
        if len(found := self._landmarks(things, start)) != 1:
            name = str(self.landmark).removeprefix("go to the ")
            raise ValueError(f"'{self}' needs exactly one {name}, and this room has {len(found)}")
        return Pose(things[found[0]].x, things[found[0]].z)

    def candidates(self, things: Sequence[Thing], start: Pose) -> list[int]:
        """Indices of the things of the right colour and shape, best first. A landmark is none."""
        fitting = [i for i, thing in enumerate(things) if self.describes(thing.color, thing.shape)]
        if not self.superlative:
            return fitting
        origin, landmarks = self.origin(things, start), self._landmarks(things, start)
        fitting = [i for i in fitting if i not in landmarks]
        return sorted(fitting, key=lambda i: -self.score(things[i], origin))

    def margin(self, things: Sequence[Thing], start: Pose) -> float:
        """The winner's margin over the runner-up, in metres; infinite without a runner-up."""
        origin = self.origin(things, start)
        scores = [self.score(things[i], origin) for i in self.candidates(things, start)[:2]]
        return scores[0] - scores[1] if len(scores) == 2 else float("inf")

    def resolve(self, things: Sequence[Thing], start: Pose) -> int:
        """The index of the one thing that is meant."""
        candidates = self.candidates(things, start)
        if not candidates:
            present = ", ".join(dict.fromkeys(f"a {t.color} {t.shape}" for t in things))
            raise ValueError(f"no object in this room matches '{self}': it has {present}")
        if self.margin(things, start) < _TIE:
            first, second = candidates[:2]
            raise ValueError(
                f"'{self}' is ambiguous in this room: objects {first} and {second} tie "
                f"(a {things[first].color} {things[first].shape} and "
                f"a {things[second].color} {things[second].shape}). "
                f"Try {self._tiebreak(things, start, candidates[:2])}"
            )
        return candidates[0]

    def _tiebreak(self, things: Sequence[Thing], start: Pose, tied: list[int]) -> str:
        """The nearest sentence that means just one of two tied things."""
        changes = [{slot: getattr(things[i], slot)} for i in tied for slot in ("color", "shape")]
        for change in changes + [{"superlative": word, "landmark": None} for word in SUPERLATIVES]:
            other = replace(self, **change)
            if other.margin(things, start) >= _TIE and other.candidates(things, start)[0] in tied:
                return f"'{other}'"
        return "other words"


_SLOTS = (*SUPERLATIVES, None), (*COLORS, None), (*SHAPES, None)
INSTRUCTIONS = tuple(Instruction(*slots) for slots in itertools.product(*_SLOTS) if any(slots))
# Diagonals through the table of sentences: one noun for each pair of superlative and colour.
WITHHELD = frozenset(
    Instruction(*slots)
    for slots in itertools.product(*_SLOTS)
    if sum(words.index(word) for words, word in zip(_SLOTS, slots, strict=True)) % 5 == 0
)
