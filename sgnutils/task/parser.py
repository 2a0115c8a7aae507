"""From a sentence as people type it to an instruction, or to a refusal that names the word."""

import functools
import re
import unicodedata
from collections.abc import Iterable, Mapping
from functools import partial
from typing import TYPE_CHECKING, NoReturn

from lark import Lark, Tree, UnexpectedEOF, UnexpectedInput
from PIL.ImageColor import colormap
from rapidfuzz.distance import OSA

from sgnutils.checked import suggestion
from sgnutils.task.grammar import EXTENDED_WORDS, GRAMMARS, INSTRUCTIONS, SUPERLATIVES, Instruction
from sgnutils.task.room import COLORS, SHAPES

if TYPE_CHECKING:
    from sgnutils.task.settings import TaskSettings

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
_EXTENDED_COMPARISONS = {
    "largest": "big bigger large larger",
    "smallest": "small smaller little tiny",
}
_EXTENDED_FORMS = (
    ". The extended grammar adds leftmost, rightmost, largest, smallest, "
    "'closest to the cone' and 'farthest from the cone'"
)
_QUOTES = "\"'`“”„‘«»"


_AS_WRITTEN = {str(instruction): instruction for instruction in INSTRUCTIONS}


def standard_spelling(word: str) -> str:
    word = word.strip().lower()
    return _STANDARD.get(word, word)


def parse(
    text: str, grammar: str | None = None, *, settings: "TaskSettings | None" = None
) -> Instruction:
    """Read an instruction, such as "Walk to the nearest grey cube!".

    The "extended" grammar also has sides, sizes and landmarks: "the box nearest the red cone".
    `settings` bring your own superlatives, and their grammar unless you name another.
    What the grammar cannot express raises a ValueError, with the word at fault and a suggestion.
    """
    if not isinstance(text, str):
        raise ValueError(f"an instruction must be text, not {text!r}")
    if len(text) > MAX_CHARACTERS:
        raise ValueError(f"an instruction has at most {MAX_CHARACTERS} characters, not {len(text)}")
    if settings is not None and not hasattr(settings, "own_words"):
        raise ValueError(
            f"settings must be those of a room, as a preset's are, not {settings!r:.80}"
        )
    own = settings.own_words if settings else {}
    if grammar is None:
        grammar = settings.grammar if settings else "paper"
    if not isinstance(grammar, str) or grammar not in GRAMMARS:
        raise ValueError(f"unknown grammar {grammar!r}: {suggestion(str(grammar), GRAMMARS)}")
    if text in _AS_WRITTEN and not own:  # as every line of an episode file is
        return _AS_WRITTEN[text]
    if grammar == "extended":
        return _parse_extended(text, own)
    try:
        return _parse_slots(text, own)
    except ValueError as refusal:
        try:
            meant = _parse_extended(text, own)
        except ValueError:
            raise refusal from None
        raise NeedsExtended(f"{refusal} (with grammar='extended', it means '{meant}')") from None


class NeedsExtended(ValueError):
    """Only the extended grammar reads this text."""


def _parse_extended(text: str, own: Mapping[str, str]) -> Instruction:
    own = {name: w for name, w in own.items() if name not in EXTENDED_WORDS}
    try:
        return _parse_slots(text, own)
    except ValueError:
        typed = _typed_words(text).removesuffix(" in the room ").split()
        words = list(map(standard_spelling, typed))
        if all(word in _SLOT_OF or word in own for word in words):
            raise  # the paper's form, whose refusals are the more exact
    for word, standard in zip(typed, words, strict=True):
        if standard not in _SYNTAX_WORDS:
            _refuse_negations([word])
            _refuse_unknown_word(word, word != typed[-1], own, extended=True)
    instruction = _read_extended(words, typed)
    if Instruction() in (instruction, instruction.landmark):
        raise ValueError(f"{typed[-1]!r} fits everything: add a color or a shape")
    return instruction


def _parse_slots(text: str, own: Mapping[str, str]) -> Instruction:
    """The paper's form, in which each word fills one slot."""
    words = _content_words(text, own)
    if not words:
        raise ValueError("the instruction names no object: try 'go to the tallest red box'")
    _refuse_negations(words)
    _refuse_relations(words)
    said: dict[str, str] = {}
    slots = _SLOT_OF | dict.fromkeys(own, "superlative")
    for word in words:
        slot = slots.get(standard_spelling(word)) or _refuse_unknown_word(
            word, word != words[-1], own
        )
        if standard_spelling(said.setdefault(slot, word)) != standard_spelling(word):
            raise ValueError(f"{word!r} is a second {slot}, after {said[slot]!r}: keep one of them")
    if "noun" not in said:
        raise ValueError(f"{words[-1]!r} lacks a noun: add {', '.join(SHAPES)} or object")
    superlative, color, noun = (standard_spelling(said.get(slot, "")) or None for slot in _SLOTS)
    superlative = own.get(superlative or "", superlative)
    instruction = Instruction(superlative, color, None if noun == "object" else noun)
    if instruction == Instruction():
        raise ValueError(f"{said['noun']!r} fits everything: add a superlative, color or shape")
    return instruction


def bare_words(text: str) -> list[str]:
    """In lower case, without quotes, commas, hyphens or the mark that ends the sentence."""
    text = unicodedata.normalize("NFKC", text).lower().replace("’", "'")
    text = "".join(letter for letter in text if unicodedata.category(letter) != "Cf")  # invisible
    text = re.sub(rf"(?<=\w)-(?=\w)|,|[\s.!?;:。{_QUOTES}]+$", " ", text)
    return [bare for word in text.split() if (bare := word.strip(_QUOTES))]


def _typed_words(text: str) -> str:
    """What is left once "please go to the" and the like are taken off. A space ends each word."""
    text = " ".join(bare_words(text))
    text = re.sub(r"\W+(thanks|thank you|please)( a lot| very much)?\W*$", "", text)
    return _OPENING.sub("", "".join(f"{word} " for word in text.split()), count=1)


def _content_words(text: str, own_words: Iterable[str]) -> list[str]:
    text = _typed_words(text)
    for own in own_words:
        text = re.sub(rf"\b{own.replace('_', ' ')} ", f"{own} ", text)
    for phrase, shorter in _PHRASES.items():
        text = re.sub(phrase, shorter, text)
    return text.split()


def _refuse_negations(words: list[str]) -> None:
    if negation := next((word for word in words if word in _NEGATIONS.split()), None):
        raise ValueError(f"{negation!r} is a negation: say what to go to, as in 'the red box'")


def _refuse_relations(words: list[str]) -> None:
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


def _refuse_unknown_word(
    word: str, may_be_a_verb: bool, own_words: Iterable[str], extended: bool = False
) -> NoReturn:
    for superlative, others in ((_EXTENDED_COMPARISONS if extended else {}) | _COMPARISONS).items():
        if word in others.split():
            raise ValueError(
                f"{word!r} is not one of the superlatives: did you mean {superlative!r}?"
            )
    if word in colormap:
        raise ValueError(f"unknown color {word!r}: choose from {', '.join(COLORS)}")
    if word in (*_GOING.split(), "to", "the"):
        raise ValueError(f"{word!r} is out of place: the form is 'go to the tallest red box'")
    verbs = _GOING.split() if may_be_a_verb else []
    known = [*_SLOT_OF, *_STANDARD, *own_words, *verbs, "to", "the"]
    known += sorted(_SYNTAX_WORDS) if extended else []
    # Only a slip of the fingers gets a suggestion: another word that looks alike would mislead.
    slips = [other for other in known if _is_slip(word, other)]
    form = _WORDS + _EXTENDED_FORMS if extended else _WORDS
    hint = f"did you mean {min(slips, key=partial(OSA.distance, word))!r}?" if slips else form
    raise ValueError(f"unknown word {word!r}: {hint}")


# The extended grammar's wordings. A rule that is named after a superlative means that one.
_RULES = f"""
start: _before? _head | COLOR _before _noun | _head _link? ("the" "object"?)? _after | _split
_noun: SHAPE | "object"
_head: COLOR? _noun
_link: (("that" | "which") ("is" | "are") | "that's") _placed? | _placed
_placed: "located" | "sitting" | "standing"

_before: "very"? (closest | farthest | tallest | shortest | largest | smallest)
       | "very"? (leftmost | rightmost)
_after: _before
      | closest "to"? _us | farthest "away"? ("from" | "to") _us
      | closest_to ("to" _a? | _a) landmark | farthest_from "away"? ("from" | "to") _a? landmark
      | _towards "very"? (leftmost | rightmost)
_split: closest _head "to" _us | farthest _head "away"? "from" _us | farthest _head "away"
      | closest_to _head "to" _a? landmark | farthest_from _head "away"? "from" _a? landmark
      | "farthest" _head "to" _our side
landmark: COLOR? _noun
_a: "the" | "a"
_us: "you" | "me" | "us" | "here" | "yourself" | "where" "you" "are"

closest: "closest"
farthest: ("farthest" | "most" "distant") ("away" | "back")?
closest_to: "closest"
farthest_from: "farthest" | "most" "distant"
tallest: "tallest"
shortest: "shortest"
largest: "largest" | "biggest"
smallest: "smallest" | "tiniest" | "littlest"
leftmost: "leftmost" | "left" "most" | _extreme "left" _edge?
rightmost: "rightmost" | "right" "most" | _extreme "right" _edge?

_extreme: "far" | "extreme" | ("farthest" "over"? | "most" | "all" "the" "way") _towards?
        | "closest" "to" _our
_towards: ("to" | "on" | "at" | "towards") _our?
_our: "the" | "your" | "my"
_edge: "hand"? ("side" | "end")
side: "left" _edge? -> leftmost | "right" _edge? -> rightmost

COLOR: {" | ".join(f'"{color}"' for color in COLORS)}
SHAPE: {" | ".join(f'"{shape}"' for shape in SHAPES)}
%ignore " "
"""
_MEANINGS = (*SUPERLATIVES, *EXTENDED_WORDS)
_SYNTAX_WORDS = frozenset(re.findall(r'"([a-z\']+)"', _RULES))


@functools.cache
def _parser() -> Lark:
    return Lark(_RULES, lexer="basic")


def _description(tree: Tree) -> tuple[str | None, str | None]:
    said = {word.type: str(word) for word in tree.children if not isinstance(word, Tree)}
    return said.get("COLOR"), said.get("SHAPE")


def _read_extended(words: list[str], typed: list[str]) -> Instruction:
    """`words` are all _SYNTAX_WORDS. A refusal names the word as it was typed."""
    text = " ".join(words)
    try:
        tree = _parser().parse(text)
    except UnexpectedInput as error:
        stops = isinstance(error, UnexpectedEOF)
        word = typed[-1 if stops else text[: error.pos_in_stream].count(" ")]
        raise ValueError(
            f"{word!r} {'leaves the phrase unfinished' if stops else 'is out of place'}: use one "
            "superlative, as in 'the leftmost red box' or 'the box closest to the red cone'"
        ) from None
    parts = {str(part.data): part for part in tree.children if isinstance(part, Tree)}
    superlative = next(
        (EXTENDED_WORDS.get(name, name) for name in parts if name in _MEANINGS), None
    )
    landmark = Instruction(None, *_description(parts["landmark"])) if "landmark" in parts else None
    return Instruction(superlative, *_description(tree), landmark)
