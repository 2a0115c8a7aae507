"""The settings of the task."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Literal, Self

from sgnutils import parts
from sgnutils.checked import Checked, abbreviated, bounded, checked_part, part
from sgnutils.parts import Choice
from sgnutils.task.free_text import checked_words
from sgnutils.task.grammar import (
    EXTENDED_WORDS,
    GRAMMARS,
    LISTED,
    SUPERLATIVES,
    VOCABULARY,
    OwnWord,
)
from sgnutils.task.parser import standard_spelling

HARD: dict[str, Any] = {"difficulty": "hard", "turn_angle": 30.0, "max_steps": 80}
_NAME = re.compile(r"[^\W_]+(_[^\W_]+)*")
GENERATOR_ONLY = ("exposure", "withhold", "margin", "object_count", "free_widths")
_MOVES = ("turn_angle", "max_steps")  # whose defaults go with the difficulty


class _UnsetFloat(float):
    """A default, told apart from the same number when a user gives it."""


class _UnsetInt(int):
    pass


def _superlatives(name: str, value: Any) -> tuple[Choice, ...]:
    if not isinstance(value, tuple | list):
        raise ValueError(
            f"{name} lists words and functions, as ('tallest', mine), not {abbreviated(value)}"
        )
    given = tuple(checked_part(name, each, SUPERLATIVES) for each in value)
    words = [_word(each) for each in given]
    for each, word in zip(given, words, strict=True):
        is_new = word != "lambda" and standard_spelling(word) not in VOCABULARY
        if words.count(word) > 1 or not (each in SUPERLATIVES or is_new and _NAME.fullmatch(word)):
            raise ValueError(
                f"{name} cannot have {word!r}: each comes once, and a function's name is its word, "
                "which must be new, as most_central is"
            )
    return given


def _word(superlative: Choice) -> str:
    return parts.name_of(superlative).lower()


@dataclass(frozen=True, kw_only=True)
class TaskSettings(Checked):
    """The settings of the environment alone: its rooms, sentences, reward, body and camera."""

    difficulty: Literal["easy", "medium", "hard"] = "easy"
    """Four objects on a line ahead; four to six in the first view; or four to six anywhere."""
    reward: Choice = part("dense", "sparse")
    """dense or sparse: the paper's equation 3, with or without its progress term."""
    superlatives: tuple[Choice, ...] = field(
        default=SUPERLATIVES, metadata={"convert": _superlatives}
    )
    """The superlatives that instructions use."""
    words: tuple[str, ...] = field(default=(), metadata={"convert": checked_words})
    """The new words in your own episodes, whose sentences the grammar need not be able to read."""
    grammar: Literal["paper", "extended"] = "paper"
    """extended adds leftmost, rightmost, largest, smallest, and distances from a landmark."""
    landmarks: bool = True
    """With the extended grammar: False leaves out the sentences that have a landmark."""
    margin: float = bounded(1.0, 0, 5)
    """Scales the least margin of a winner over its rival. 0 redraws only ties within 1 cm."""
    object_count: tuple[int, int] | None = bounded(None, 1, 12)
    """The fewest and the most objects in a room. None is the difficulty's own."""
    free_widths: bool = False
    """Draw each object's width apart from its height."""
    exposure: Literal["group", "sentence"] = "group"
    """What is drawn equally often: superlative and plain, as in the paper, or each sentence."""
    withhold: bool = False
    """Never draw a fixed fifth of the instructions. Every word still occurs."""
    wrong_object_penalty: float = bounded(0.0, 0, 1000)
    """Taken off the reward for touching another object. 0 in the paper's method."""
    step_length: float = bounded(0.5, 0.05, 2)
    """Metres moved by `forward`."""
    turn_angle: float = bounded(_UnsetFloat(15.0), 1, 90)
    """Degrees turned by `left` and `right`. Hard's default is 30."""
    max_steps: int = bounded(_UnsetInt(40), 1, 10_000)
    """The step limit of an episode. Hard's default is 80."""
    obs_width: int = bounded(80, 8, 1024)
    """Image width in pixels."""
    obs_height: int = bounded(60, 8, 1024)
    """Image height in pixels."""

    def __post_init__(self) -> None:
        for name in _MOVES:
            if self.difficulty == "hard" and type(getattr(self, name)) in (_UnsetFloat, _UnsetInt):
                object.__setattr__(self, name, HARD[name])
        super().__post_init__()

    def problems(self) -> Iterator[str]:
        yield from super().problems()
        fewest, most = self.object_count or (4, 4)
        if fewest > most:
            yield f"object_count gives the fewest first, unlike {self.object_count}"
        if self.difficulty == "easy" and most > 4:
            yield "object_count cannot exceed 4 on Easy's line: use difficulty='medium'"
        if self.grammar == "extended":
            if self.difficulty == "hard":
                yield (
                    "grammar='extended' needs every object in the first view, "
                    "or its sides mean nothing: use difficulty='medium'"
                )
            for word in set(map(_word, self.superlatives)) & {*EXTENDED_WORDS, "from"}:
                yield f"the extended grammar has {word!r} already: rename your own"

    def replace(self, **changes: Any) -> Self:
        """A copy with some settings changed. A new difficulty brings its own turn and step limit,
        unless they are given too or had been changed before."""
        usual = TaskSettings(difficulty=self.difficulty) if "difficulty" in changes else None
        for name in _MOVES:
            if usual and getattr(self, name) == getattr(usual, name):
                changes.setdefault(name, getattr(TaskSettings, name))
        return super().replace(**changes)

    @property
    def own_words(self) -> dict[str, OwnWord]:
        """The user's superlatives whose code these settings hold."""
        return {_word(each): OwnWord(each) for each in self.superlatives if callable(each)}

    @property
    def vocabulary(self) -> tuple[str, ...]:
        """Own words come after the paper's, whose token ids therefore never change."""
        own = map(_word, filter(parts.is_own, self.superlatives))
        listed = (LISTED, *self.words) if self.words else ()
        return tuple(dict.fromkeys((*GRAMMARS[self.grammar], *own, *listed)))


def task_settings(**changes: Any) -> TaskSettings:
    """The defaults of a difficulty, with changes."""
    return TaskSettings().replace(**changes)
