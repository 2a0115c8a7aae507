"""Sentences that the grammar cannot read. Only an episode's `target` says what one means."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from sgnutils.checked import abbreviated, suggestion
from sgnutils.task.grammar import FREE, LISTED, VOCABULARY, Instruction, sentence_length
from sgnutils.task.parser import bare_words
from sgnutils.task.room import Pose, Thing

_WORD = re.compile(r"[^\W_]+(['.][^\W_]+)*")


def checked_words(name: str, given: Any) -> tuple[str, ...]:
    if not isinstance(given, tuple | list) or not all(isinstance(each, str) for each in given):
        raise ValueError(f"{name} lists words, as ('second', 'darkest'), not {abbreviated(given)}")
    words = [word for each in given for word in bare_words(each) or [each]]
    for word in words:
        if not _WORD.fullmatch(word):
            raise ValueError(f"{name} cannot have {word!r}: a word is made of letters and digits")
    return tuple(dict.fromkeys(words))


@dataclass(frozen=True, slots=True)
class FreeText(Instruction):
    words: tuple[str, ...] = ()

    def _words(self) -> list[str]:
        return list(self.words)

    @property
    def new_words(self) -> list[str]:
        return [word for word in dict.fromkeys(self.words) if word not in VOCABULARY]

    @property
    def kind(self) -> str:
        return FREE

    @property
    def word(self) -> str:
        return " ".join(self.new_words) or FREE

    def require_known(self, known: Iterable[str]) -> None:
        known = set(known)
        for word in (word for word in self.words if word not in known):
            hint = suggestion(word, sorted(known), "check its spelling.")
            raise ValueError(
                f"unknown word {word!r} in '{self}': {hint} A new word must be listed in the "
                "setting words"
            )
        if len(self.words) > (most := sentence_length([LISTED])):
            raise ValueError(f"a sentence has at most {most} words, and '{self}' has more")

    def tokens(self, vocabulary: Sequence[str] = VOCABULARY) -> list[int]:
        self.require_known(word for word in vocabulary if not word.startswith("<"))
        if LISTED not in vocabulary:
            raise ValueError(f"the grammar cannot read '{self}', so it needs the setting words")
        return self._padded(vocabulary)

    def candidates(self, things: Sequence[Thing], start: Pose) -> list[int]:
        """Which things it compares is not known."""
        return []
