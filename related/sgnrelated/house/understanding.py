"""A strict grammar for typed goals, in which every word has a part. All else is refused."""

import functools
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import lark

from sgnrelated import DATA
from sgnrelated.house.expert import preposition
from sgnrelated.house.generator import plural
from sgnrelated.house.goals import LOOK, PLACE, STACK, TREATMENTS, TWO, Goal
from sgnrelated.house.kinds import KINDS, can
from sgnutils.checked import suggestion

_GRAMMAR = """
start: PLEASE* (looking | placing) (AND? PLEASE)?
looking: LOOK item BY ARTICLE? NOUN
placing: (PUT | TAKE) item places
       | (TAKE | TREAT | SLICE) item (AND+ (TREAT | SLICE) IT)* AND+ (PUT | TAKE) IT places
item: thing (WITH thing within?)?
thing: ARTICLE? TWO? (TREAT | SLICE)* ((SLICE | SLICES) OF)? (NOUN | NOUNS) (SLICE | SLICES)?
within: WHERE IT
places: (WHERE ARTICLE? NOUN) ~ 1..2
"""
_LONGEST_PHRASE, _MOST_LETTERS = 4, 300
_TASK_OF = {treatment: task_type for task_type, treatment in TREATMENTS.items()}


class _Word(NamedTuple):
    text: str
    part: str
    meaning: str


@functools.cache
def _lexicon() -> dict[str, _Word]:
    lines = (DATA / "house" / "words.txt").read_text("utf-8").splitlines()
    listed = [line.split(": ") for line in lines if line and not line.startswith("#")]
    listed += [[f"NOUN {kind}", kind] for kind in KINDS if not kind.endswith(" slice")]
    words = [_Word(",", "AND", "")]
    for head, phrases in listed:
        part, _, meaning = head.partition(" ")
        for phrase in phrases.split(", "):
            words.append(_Word(phrase, part, meaning))
            if part == "NOUN":
                words.append(_Word(plural(phrase), "NOUNS", meaning))
    return {word.text: word for word in words}


def _words(text: str) -> Iterator[_Word]:
    """Each is the longest phrase that is known."""
    left, known = re.findall(r"[\w'’-]+|\S", text.lower().strip(" \t\n.!?\"'“”‘’")), _lexicon()
    while left:
        starts = (" ".join(left[:count]) for count in range(_LONGEST_PHRASE, 0, -1))
        if not (phrase := next((start for start in starts if start in known), "")):
            longer = [repr(kind) for kind in KINDS if left[0] in kind.split()]
            hint = (
                f"did you mean {' or '.join(longer)}?"
                if longer
                else suggestion(left[0], known, " ", 0.85)
            )
            raise ValueError(
                f"the house does not know {left[0]!r}" + (f" ({hint})" if hint.strip() else "")
            )
        yield known[phrase]
        del left[: len(phrase.split())]


class _Lexer(lark.lexer.Lexer):
    def __init__(self, _: Any) -> None:
        """The words come with their parts already."""

    def lex(self, words: Any) -> Iterator[lark.Token]:  # type: ignore[override]
        return (lark.Token(word.part, word) for word in words)


@functools.cache
def _parser() -> lark.Lark:
    parts = " ".join({word.part for word in _lexicon().values()})
    return lark.Lark(f"{_GRAMMAR}%declare {parts}", lexer=_Lexer)


def _said(tree: Any, *parts: str) -> list[_Word]:
    return [token.value for token in tree.scan_values(lambda token: token.type in parts)]


def _checked(where: _Word, kind: str) -> str:
    if where.meaning not in ("to", right := preposition(kind)):
        raise ValueError(f"things go {right} the {kind}, and not {where.text!r} it")
    return kind


def _goal(tree: Any) -> Goal:
    (task,), (item,) = (
        tree.find_pred(lambda t: t.data in ("looking", "placing")),
        tree.find_data("item"),
    )
    *outer, thing = (child for child in item.children if getattr(child, "data", "") == "thing")
    (noun,), slicing = _said(thing, "NOUN", "NOUNS"), _said(task, "SLICE", "SLICES")
    goal = Goal(PLACE, noun.meaning, sliced=bool(slicing))
    asked = {_TASK_OF[word.meaning]: word for word in _said(task, "TREAT")}
    if twos := _said(task, "TWO"):
        asked[TWO] = twos[0]
    if (many := _said(task, "NOUNS", "SLICES")) and TWO not in asked:
        raise ValueError(f"{many[0].text!r} does not say how many: a goal is for one, or for two")
    if slicing and (
        TWO in asked and slicing[-1].part != "SLICES" or outer and slicing != _said(thing, "SLICE")
    ):
        raise ValueError(
            f"{slicing[0].text!r} does not say which slices: say 'a slice of', or 'two slices of'"
        )
    carriers = [_said(each, "NOUN", "NOUNS")[0] for each in outer]
    for within in item.find_data("within"):
        _checked(_said(within, "WHERE")[0], carriers[0].meaning)

    if task.data == "looking":
        asked[LOOK], goal = (
            _said(task, "LOOK")[0],
            goal._replace(lamp=_said(task, "NOUN")[-1].meaning),
        )
    else:
        verb, wheres = _said(task, "PUT", "TAKE")[-1], _said(task.children[-1], "WHERE")
        if verb.part == "TAKE" and not wheres[0].text.endswith("to"):
            raise ValueError(
                f"{verb.text!r} with {wheres[0].text!r} may say where it is now: use 'put'"
            )
        *inner, last = places = _said(task.children[-1], "NOUN")
        *_, receptacle = (
            _checked(where, place.meaning) for where, place in zip(wheres, places, strict=True)
        )
        if can(receptacle, "carry"):
            raise ValueError(
                f"it does not say where the {last.text!r} must end, such as on the table"
            )
        carriers, goal = carriers + inner, goal._replace(receptacle=receptacle)
    if carriers:
        asked[STACK], goal = carriers[0], goal._replace(carrier=carriers[0].meaning)
    if len(words := [*asked.values(), *carriers[1:]]) > 1:
        raise ValueError(f"no type of task has both {words[0].text!r} and {words[1].text!r}")
    (goal := goal._replace(task_type=next(iter(asked), PLACE))).check()
    return goal


def understand(text: str) -> Goal:
    """The goal of a sentence. A ValueError names the words that were not understood."""
    if not isinstance(text, str) or len(text) > _MOST_LETTERS:
        raise ValueError(f"a goal is a text of at most {_MOST_LETTERS} letters")
    try:
        return _goal(_parser().parse(list(_words(text))))  # type: ignore[arg-type]
    except lark.UnexpectedToken as error:
        fault = f"{error.token.value.text!r} has no part at its place in a goal"
    except lark.UnexpectedEOF:
        fault = "it needs a verb, an object, and a place or a lamp"
    except ValueError as error:
        fault = str(error)
    raise ValueError(f"'{text:.80}' was not understood: {fault}")
