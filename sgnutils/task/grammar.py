"""The 174 instructions: their words, their tokens and their executable meaning."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

from sgnutils.checked import suggestion
from sgnutils.task.room import COLORS, SHAPES, Pose, Thing

SUPERLATIVES = ("closest", "farthest", "tallest", "shortest")
VOCABULARY = ("<pad>", "go", "to", "the", *SUPERLATIVES, *COLORS, *SHAPES, "object")
MAX_WORDS = 6
_TOKEN = {word: token for token, word in enumerate(VOCABULARY)}
_TIE = 1e-6  # metres


@dataclass(frozen=True, slots=True)
class Instruction:
    """ "go to the [superlative] [color] shape"; a slot that is None says nothing."""

    superlative: str | None = None
    color: str | None = None
    shape: str | None = None

    def __str__(self) -> str:
        words = ("go to the", self.superlative, self.color, self.shape or "object")
        return " ".join(word for word in words if word)

    @property
    def kind(self) -> str:
        return "superlative" if self.superlative else "plain"

    @property
    def by_height(self) -> bool:
        return self.superlative in ("tallest", "shortest")

    def tokens(self) -> list[int]:
        """Indices into VOCABULARY, padded with zeros."""
        tokens = [_TOKEN[word] for word in str(self).split()]
        return tokens + [0] * (MAX_WORDS - len(tokens))

    def describes(self, color: str, shape: str) -> bool:
        return self.color in (None, color) and self.shape in (None, shape)

    def score(self, thing: Thing, start: Pose) -> float:
        """What the superlative asks to be greatest, in metres."""
        match self.superlative:
            case "tallest":
                return thing.height
            case "shortest":
                return -thing.height
            case "farthest":
                return thing.distance_to(start)
            case "closest":
                return -thing.distance_to(start)
        return 0.0

    def candidates(self, things: Sequence[Thing], start: Pose) -> list[int]:
        """Indices of the things of the right colour and shape, best first."""
        fitting = [i for i, thing in enumerate(things) if self.describes(thing.color, thing.shape)]
        return sorted(fitting, key=lambda i: -self.score(things[i], start))

    def margin(self, things: Sequence[Thing], start: Pose) -> float:
        """The winner's lead over the runner-up, in metres; infinite without a runner-up."""
        scores = [self.score(things[i], start) for i in self.candidates(things, start)[:2]]
        return scores[0] - scores[1] if len(scores) == 2 else float("inf")

    def resolve(self, things: Sequence[Thing], start: Pose) -> int:
        """The index of the one thing that is meant."""
        candidates = self.candidates(things, start)
        if not candidates:
            raise ValueError(f"no object in this room matches '{self}'")
        if self.margin(things, start) < _TIE:
            first, second = candidates[:2]
            raise ValueError(
                f"'{self}' is ambiguous in this room: objects {first} and {second} tie"
            )
        return candidates[0]


INSTRUCTIONS = tuple(
    Instruction(*slots)
    for slots in itertools.product((*SUPERLATIVES, None), (*COLORS, None), (*SHAPES, None))
    if any(slots)
)


def standard_spelling(word: str) -> str:
    word = word.strip().lower()
    return "gray" if word == "grey" else word


def parse(text: str) -> Instruction:
    """Read a sentence of the grammar, in any case and spacing. ValueError names what is wrong."""
    if not isinstance(text, str):
        raise ValueError(f"an instruction must be text, not {text!r}")
    words = [standard_spelling(word) for word in text.strip().rstrip(".!").split()]
    for word in words:
        if word not in VOCABULARY[1:]:
            raise ValueError(f"unknown word {word!r}: {suggestion(word, VOCABULARY[1:])}")
    if words[:3] != ["go", "to", "the"]:
        raise ValueError(f"an instruction starts with 'go to the', unlike {text!r}")
    rest = words[3:]
    superlative = rest.pop(0) if rest and rest[0] in SUPERLATIVES else None
    color = rest.pop(0) if rest and rest[0] in COLORS else None
    noun = rest.pop(0) if rest and rest[0] in (*SHAPES, "object") else None
    if rest:
        raise ValueError(
            f"{rest[0]!r} is out of place in {text!r}: the form is "
            "'go to the [superlative] [color] shape', with one word of each"
        )
    if noun is None:
        raise ValueError(f"{text!r} lacks a noun: end it with {', '.join(SHAPES)} or object")
    instruction = Instruction(superlative, color, None if noun == "object" else noun)
    if instruction == Instruction():
        raise ValueError("'go to the object' fits everything: add a superlative, color or shape")
    return instruction
