"""Other ways to say each instruction. No agent trains on them.

The words are model-labelled, and were fixed before any agent was tested on them.
"""

from random import Random

from sgnutils.task.grammar import Instruction

OPENING = "go to the"
OTHER_WORDS = {
    OPENING: ("head for the", "walk over to the", "find the", "make your way to the"),
    "closest": ("nearest", "most nearby"),
    "farthest": ("furthest", "most distant"),
    "tallest": ("highest", "loftiest"),
    "shortest": ("lowest", "least tall"),
    "red": ("crimson", "scarlet"),
    "green": ("emerald", "lime"),
    "blue": ("azure", "navy"),
    "yellow": ("golden", "lemon"),
    "purple": ("violet", "lavender"),
    "gray": ("grey", "ashen"),
    "ball": ("sphere", "orb"),
    "box": ("cube", "crate"),
    "barrel": ("cylinder", "drum"),
    "cone": ("pylon", "conical shape"),
    "object": ("thing", "item"),
}
SLOTS = ("opening", "superlative", "color", "noun")
ORIGINAL = "original"
# Each wording, with the slots that it rewrites.
WORDINGS = {ORIGINAL: (), **{f"new {slot}": (slot,) for slot in SLOTS}, "all new": SLOTS}
# These also rebuild the sentence, so that its adjectives follow the noun.
_REPHRASED = {"new phrasing": (), "new words and phrasing": SLOTS}
_PHRASINGS = (
    ("look for a {noun}{after}, and stop there", " which happens to be "),
    ("{noun}{after}: that is where you should end up", ", "),
)


def slots_of(instruction: Instruction) -> dict[str, str]:
    """The words of the slots that an instruction fills."""
    words = OPENING, instruction.superlative, instruction.color, instruction.shape or "object"
    return {slot: word for slot, word in zip(SLOTS, words, strict=True) if word}


def paraphrase(instruction: Instruction, wording: str) -> str:
    """Always the same text for the same instruction."""
    slots = slots_of(instruction)
    for slot in slots.keys() & (WORDINGS | _REPHRASED)[wording]:
        slots[slot] = Random(f"{slot} of {instruction}").choice(OTHER_WORDS[slots[slot]])
    if wording in _REPHRASED:
        return _fill(slots, *Random(f"phrasing of {instruction}").choice(_PHRASINGS))
    return " ".join(slots.values())


def _fill(slots: dict[str, str], form: str, link: str) -> str:
    """The adjectives go `before` the noun, or `after` it and the link."""
    adjectives = [slots[slot] for slot in ("superlative", "color") if slot in slots]
    after = link + " and ".join(reversed(adjectives)) if adjectives else ""
    return " ".join(form.format(**slots, before=" ".join(adjectives), after=after).split())
