"""Whether a typed goal says what the parser has read in it, and nothing else.

The parser always guesses. Here each of its fields must be named by some word, and each word must
be accounted for. data/house/words.txt has the words.
"""

import functools
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from rapidfuzz import process
from rapidfuzz.distance import OSA

from sgnrelated import DATA
from sgnrelated.house.generator import plural
from sgnrelated.house.goals import APPLIANCES, LOOK, PLACE, TREATMENTS, TWO, Goal
from sgnrelated.house.kinds import KINDS, can
from sgnrelated.house.parser import parse_goal, words
from sgnutils.checked import suggestion

_LONGEST_PHRASE, _SURELY_MISSPELT = 4, 7  # words; letters, below which a slip is another word
_AWAY = ("garbage can", "cabinet", "drawer")  # where a thing may be put or thrown "away"
_PLACES, _VERBS = ("to", "in"), {"put", "discard", "take", "look"}
_ROLES = (*_PLACES, "beside", "with")
_CARRIED = [kind for kind in KINDS if can(kind, "carry")]
_RECEPTACLES = [kind for kind in KINDS if KINDS[kind].takes and kind not in _CARRIED]
_PLURAL, _ALWAYS_PLURAL = "plural", ("keys", "tissues")


class Phrase(NamedTuple):
    text: str
    classes: frozenset[str]  # with the types of object that it can name
    role: str = ""  # of a noun: the class of the preposition before it

    @property
    def is_noun(self) -> bool:
        return "scenery" in self.classes or not self.classes.isdisjoint(KINDS)


@functools.cache
def _lexicon() -> dict[str, frozenset[str]]:
    classes: dict[str, set[str]] = defaultdict(set)
    lines = (DATA / "house" / "words.txt").read_text("utf-8").splitlines()
    listed = [line.split(": ") for line in lines if line and not line.startswith("#")]
    for name, phrases in (*listed, *((k, k) for k in KINDS if not k.endswith(" slice"))):
        for phrase in phrases.split(", "):
            classes[phrase].add(name)
            if name in KINDS:
                classes[plural(phrase)] |= {name, _PLURAL}
    return {phrase: frozenset(own) for phrase, own in classes.items()}


def _phrases(text: str) -> Iterator[Phrase]:
    """Each is the longest that is known. An unknown word has no class."""
    left, lexicon = words(text), _lexicon()
    while left:
        starts = (" ".join(left[:count]) for count in range(_LONGEST_PHRASE, 0, -1))
        known = phrase = next((start for start in starts if start in lexicon), left[0])
        if phrase not in lexicon and len(phrase) >= _SURELY_MISSPELT:
            near = process.extractOne(phrase, list(lexicon), scorer=OSA.distance, score_cutoff=1)
            known = near[0] if near else phrase
        yield Phrase(phrase, lexicon.get(known, frozenset()))
        del left[: len(phrase.split())]


def _nouns(phrases: list[Phrase]) -> Iterator[Phrase]:
    """With their roles. In "desk drawer" or "bottle of wine", the last noun stands for both."""
    role, nothing = "", Phrase("", frozenset())
    padded = [nothing, *phrases, nothing, nothing]
    for before, phrase, after, later in zip(
        padded, padded[1:], padded[2:], padded[3:], strict=False
    ):
        is_opening = before is nothing and phrase.text == "to"  # as in "to heat an egg"
        if phrase.is_noun:
            if not (after.is_noun or (after.text == "of" and later.is_noun)):
                yield phrase._replace(role=role)
        elif is_opening or phrase.classes & _VERBS or ("and" in phrase.classes and role in _PLACES):
            role = ""
        elif "and" in before.classes and phrase.classes & {*_PLACES}:
            role = "also"  # a second place
        else:
            role = next((each for each in _ROLES if each in phrase.classes), role)


def _counted(noun: Phrase) -> bool:
    return _PLURAL in noun.classes and not noun.text.endswith(_ALWAYS_PLURAL)


def _quoted(phrases: Iterable[Phrase]) -> str:
    return ", ".join(repr(phrase.text) for phrase in phrases)


def _appliance(goal: Goal) -> str:
    return APPLIANCES.get(TREATMENTS.get(goal.task_type, ""), "")


def _as_typed(guess: Goal, phrases: list[Phrase]) -> Goal:
    """The parser has learned what ALFRED's writers leave unsaid. Here only the words count."""
    nouns, said = list(_nouns(phrases)), set().union(*(each.classes for each in phrases))

    def named(kind: str, fitting: list[str], roles: tuple[str, ...]) -> str:
        own = [noun for noun in nouns if noun.role in roles]
        others = (k for n in own for k in (n.text, *fitting) if k in n.classes and k in fitting)
        return kind if any(kind in noun.classes for noun in own) else next(others, kind)

    goal = guess._replace(thing=named(guess.thing, _CARRIED, ("", "with")), sliced="slice" in said)
    if goal.task_type == LOOK:
        return goal
    goal = goal._replace(receptacle=named(goal.receptacle, _RECEPTACLES, _PLACES))
    if goal.carrier in said:
        return goal
    types = [task_type for task_type, word in TREATMENTS.items() if word in said]
    if "two" in said or any(_counted(noun) for noun in nouns if goal.thing in noun.classes):
        types.append(TWO)
    if _appliance(goal) in said - {goal.receptacle}:  # as in "to the microwave, and then to"
        types.append(goal.task_type)
    return goal._replace(task_type=[*types, PLACE][0], carrier="")


def _unnamed(phrases: list[Phrase], goal: Goal) -> Iterator[str]:
    """The parts of the goal that no word asks for."""
    nouns, said = list(_nouns(phrases)), set().union(*(each.classes for each in phrases))
    texts, looks = {phrase.text for phrase in phrases}, goal.task_type == LOOK

    def is_named(kind: str, *roles: str) -> bool:
        return any(kind in noun.classes and noun.role in roles for noun in nouns)

    if not is_named(goal.thing, "", "with"):
        objects = _quoted(noun for noun in nouns if not noun.role)
        yield f"{objects} cannot be carried" if objects else "it names nothing to carry"
    has_place = (
        (goal.lamp in said if looks else is_named(goal.receptacle, *_PLACES))
        or (goal.receptacle == "coffee machine" and "under" in texts)
        or (goal.receptacle == "garbage can" and "discard" in said)
        or (goal.receptacle in _AWAY and "away" in texts)
    )
    if not has_place:
        places = _quoted(noun for noun in nouns if noun.role)
        yield "it names no furniture to put it in or on" + (
            f", but only {places}" if places else ""
        )
    if not said & ({"look", "take"} if looks else {"put", "discard", "to", "slice", *APPLIANCES}):
        yield "it does not ask to put something somewhere, or to look at it by a lamp"


def _unused(phrases: list[Phrase], goal: Goal) -> Iterator[Phrase]:
    """The words that ask for something which the goal lacks."""
    looks, treatment = goal.task_type == LOOK, TREATMENTS.get(goal.task_type)
    lacking = {*APPLIANCES} - {treatment} | {
        "" if looks else "look",
        "" if goal.sliced else "slice",
    }
    for phrase in phrases:
        is_extra_count = "two" in phrase.classes and not (goal.carrier and phrase.text == "both")
        if (
            phrase.classes & lacking
            or (looks and phrase.text == "off")
            or (is_extra_count and goal.task_type != TWO)
        ):
            yield phrase
    used, arrived = {*goal, _appliance(goal), "knife" if goal.sliced else ""}, False
    for noun in _nouns(phrases):
        arrived |= goal.receptacle in noun.classes and noun.role in _PLACES
        is_fixed = not noun.classes - {_PLURAL} <= {*_CARRIED}
        locating = ("beside", *(_PLACES if is_fixed else ()), *(("with", "in") if arrived else ()))
        if not noun.classes & used and noun.role not in locating:
            yield noun
        if (
            goal.thing in noun.classes
            and noun.role in ("", "with")
            and _counted(noun)
            and goal.task_type != TWO
        ):
            yield noun


def _faults(phrases: list[Phrase], goal: Goal) -> Iterator[str]:
    yield from _unnamed(phrases, goal)
    if unused := _quoted(_unused(phrases, goal)):
        yield f"{unused} does not fit with the rest in any one type of task"


def understand(text: str) -> Goal:
    """The goal of a sentence. A ValueError names the words that were not understood."""
    fields, phrases = parse_goal(text, prior=False), list(_phrases(text))
    if unknown := [phrase.text for phrase in phrases if not phrase.classes]:
        hint = suggestion(unknown[0], _lexicon(), " ", cutoff=0.85).strip()
        fault = f"the house does not know {', '.join(map(repr, unknown))}"
        if hint:
            fault += f" ({hint})"
    elif not (fault := next(_faults(phrases, goal := _as_typed(Goal.of(fields), phrases)), "")):
        return goal
    raise ValueError(f"'{text:.80}' was not understood: {fault}")


def left_out(text: str) -> list[str]:
    """The words of an understood sentence that only describe, such as colours and landmarks."""
    goal = understand(text)
    phrases, used = list(_phrases(text)), {*goal, _appliance(goal)}
    landmarks = {noun.text for noun in _nouns(phrases) if not noun.classes & used}
    return [each.text for each in phrases if "looks" in each.classes or each.text in landmarks]
