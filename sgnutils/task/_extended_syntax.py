"""The ways in which people word a superlative, as a declared grammar.

A rule that is named after a superlative means that superlative.
"""

import functools
import re

from lark import Lark, Tree, UnexpectedEOF, UnexpectedInput

from sgnutils.task._extended_words import WORDS
from sgnutils.task.grammar import SUPERLATIVES, Instruction
from sgnutils.task.room import COLORS, SHAPES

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
_MEANINGS = (*SUPERLATIVES, *WORDS)
KNOWN = frozenset(re.findall(r'"([a-z\']+)"', _RULES))


@functools.cache
def _parser() -> Lark:
    return Lark(_RULES, lexer="basic")


def _description(tree: Tree) -> tuple[str | None, str | None]:
    said = {word.type: str(word) for word in tree.children if not isinstance(word, Tree)}
    return said.get("COLOR"), said.get("SHAPE")


def read(words: list[str], typed: list[str]) -> Instruction:
    """`words` are all KNOWN. A refusal names the word as it was typed."""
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
    superlative = next((WORDS.get(name, name) for name in parts if name in _MEANINGS), None)
    landmark = Instruction(None, *_description(parts["landmark"])) if "landmark" in parts else None
    return Instruction(superlative, *_description(tree), landmark)
