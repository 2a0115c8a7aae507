"""From a sentence as people type it to an instruction, or to a refusal that names the word."""

import re
import unicodedata
from functools import partial
from typing import NoReturn

from PIL.ImageColor import colormap
from rapidfuzz.distance import OSA

from sgnutils.task import _own_words
from sgnutils.task.grammar import SUPERLATIVES, Instruction
from sgnutils.task.room import COLORS, SHAPES

MAX_CHARACTERS = 1000
SYNONYMS = {
    "closest": ("nearest",),
    "farthest": ("furthest", "remotest"),
    "tallest": ("highest",),
    "shortest": ("lowest",),
    "gray": ("grey",),
    "purple": ("violet",),
    "ball": ("sphere",),
    "box": ("cube", "block", "crate"),
    "barrel": ("cylinder", "drum"),
    "object": ("thing", "item", "one", "shape"),
}
_STANDARD = {other: word for word, others in SYNONYMS.items() for other in others}
_SLOTS = {"superlative": SUPERLATIVES, "color": COLORS, "noun": (*SHAPES, "object")}
_SLOT_OF = {word: slot for slot, words in _SLOTS.items() for word in words}

_GOING = (
    "go walk move head navigate run drive proceed travel come get approach reach find visit "
    "touch tap hit"
)
_OPENING = re.compile(
    rf"(please |now |(can|could|would) you )*"
    rf"(({'|'.join(_GOING.split())}|make your way|goto) )?(over |up )?"
    r"((to|toward|towards|for) )?((the|a|an) )?"
)
# Longer ways to say what one word says, or nothing. Distance is from the agent anyway.
_PHRASES = {
    r"\bmost distant ": "farthest ",
    r"\b(farthest|furthest) away ": r"\1 ",
    r"\b(closest|nearest) ((?:\w+ ){0,2})to (?:me|you) ": r"\1 \2",
    r"\b(farthest|furthest) ((?:\w+ ){0,2})from (?:me|you|here) ": r"\1 \2",
    r"(?<=\w )(that is|that's|which is) (the )?(?=\w)": "",
    r"(?<=\w )(in the room )?(please )?$": "",
}
_NEGATIONS = "not no non never neither nor dont don't isn't except but avoid without other away"
_RELATIONS = "next beside near behind front between left right by of from to than above below under"
_COMPARISONS = {
    "closest": "close closer nearer nearby",
    "farthest": "far farther further distant",
    "tallest": "tall taller high higher big bigger biggest large larger largest",
    "shortest": "short shorter low lower small smaller smallest little tiny",
}
_WORDS = (
    "the form is 'go to the "
    + " ".join(f"[{' | '.join(words)}]" for words in _SLOTS.values())
    + "'"
)
_QUOTES = "\"'`“”„‘«»"


def standard_spelling(word: str) -> str:
    word = word.strip().lower()
    return _STANDARD.get(word, word)


def parse(text: str) -> Instruction:
    """Read an instruction, such as "Walk to the nearest grey cube!".

    What the grammar cannot express raises a ValueError, with the word at fault and a suggestion.
    """
    if not isinstance(text, str):
        raise ValueError(f"an instruction must be text, not {text!r}")
    if len(text) > MAX_CHARACTERS:
        raise ValueError(f"an instruction has at most {MAX_CHARACTERS} characters, not {len(text)}")
    words = _content_words(text)
    if not words:
        raise ValueError("the instruction names no object: try 'go to the tallest red box'")
    _refuse_negations_and_relations(words)
    said: dict[str, str] = {}
    slots = _SLOT_OF | dict.fromkeys(_own_words.known, "superlative")
    for word in words:
        slot = slots.get(standard_spelling(word)) or _refuse_unknown(word, word != words[-1])
        if standard_spelling(said.setdefault(slot, word)) != standard_spelling(word):
            raise ValueError(f"{word!r} is a second {slot}, after {said[slot]!r}: keep one of them")
    if "noun" not in said:
        raise ValueError(f"{words[-1]!r} lacks a noun: add {', '.join(SHAPES)} or object")
    superlative, color, noun = (standard_spelling(said.get(slot, "")) or None for slot in _SLOTS)
    superlative = _own_words.known.get(superlative or "", superlative)
    instruction = Instruction(superlative, color, None if noun == "object" else noun)
    if instruction == Instruction():
        raise ValueError(f"{said['noun']!r} fits everything: add a superlative, color or shape")
    return instruction


def _content_words(text: str) -> list[str]:
    """The words that are left once "please go to the" and the like are taken off."""
    text = unicodedata.normalize("NFKC", text).lower().replace("’", "'")
    text = "".join(letter for letter in text if unicodedata.category(letter) != "Cf")  # invisible
    text = re.sub(r"\W+(thanks|thank you|please)( a lot| very much)?\W*$", "", text)
    text = re.sub(rf"(?<=\w)-(?=\w)|,|[\s.!?;:。{_QUOTES}]+$", " ", text)
    words = (word.strip(_QUOTES) for word in text.split())
    text = _OPENING.sub("", "".join(f"{word} " for word in words if word), count=1)
    for own in _own_words.known:
        text = re.sub(rf"\b{own.replace('_', ' ')} ", f"{own} ", text)
    for phrase, shorter in _PHRASES.items():
        text = re.sub(phrase, shorter, text)
    return text.split()


def _refuse_negations_and_relations(words: list[str]) -> None:
    if negation := next((word for word in words if word in _NEGATIONS.split()), None):
        raise ValueError(f"{negation!r} is a negation: say what to go to, as in 'the red box'")
    described = False  # until then, "to" follows a verb that we do not know, and that is the fault
    for word in words:
        described |= standard_spelling(word) in _SLOT_OF
        if word in _RELATIONS.split() and (described or word != "to"):
            raise ValueError(
                f"{word!r} places the object in relation to something else: "
                "describe the object alone, as in 'the closest red box'"
            )


def _is_slip(word: str, meant: str) -> bool:
    """One edit away. With another first letter it is more likely another word, as "wall" is."""
    same_start = word[0] == meant[0] or sorted(word) == sorted(meant) or len(meant) > 5
    return word == f"{meant}es" or same_start and OSA.distance(word, meant) <= 1


def _refuse_unknown(word: str, may_be_a_verb: bool) -> NoReturn:
    for superlative, others in _COMPARISONS.items():
        if word in others.split():
            raise ValueError(
                f"{word!r} is not one of the superlatives: did you mean {superlative!r}?"
            )
    if word in colormap:
        raise ValueError(f"unknown color {word!r}: choose from {', '.join(COLORS)}")
    if word in (*_GOING.split(), "to", "the"):
        raise ValueError(f"{word!r} is out of place: the form is 'go to the tallest red box'")
    known = [*_SLOT_OF, *_STANDARD, *_own_words.known, *_GOING.split() * may_be_a_verb, "to", "the"]
    # Only a slip of the fingers gets a suggestion: another word that looks alike would mislead.
    slips = [other for other in known if _is_slip(word, other)]
    hint = f"did you mean {min(slips, key=partial(OSA.distance, word))!r}?" if slips else _WORDS
    raise ValueError(f"unknown word {word!r}: {hint}")
