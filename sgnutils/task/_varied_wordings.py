"""Many ways to say each instruction, for training. The words are model-labelled.

None of them has a new word of `paraphrases`, which is the test, or the stem of one.
"""

from random import Random

from sgnutils.task.grammar import Instruction
from sgnutils.task.paraphrases import OPENING, _fill, slots_of

_LISTS = {
    OPENING: "approach the, move to the, reach the, touch the, get to the, navigate to the, "
    "run to the, please visit the, proceed towards the, seek out the, locate the, the",
    "closest": "least far, least remote, most adjacent, most proximate, frontmost, foremost, "
    "most close, handiest",
    "farthest": "most remote, remotest, most far-off, most faraway, rearmost, hindmost, "
    "least close, most outlying",
    "tallest": "most towering, most tall, least short, most elevated, most soaring, least squat, "
    "topmost, lankiest",
    "shortest": "squattest, most squat, stubbiest, most short, least towering, flattest, "
    "dumpiest, least elevated",
    "red": "ruby, cherry, reddish, vermilion, blood-red, carmine, maroon, tomato-colored",
    "green": "jade, olive, greenish, grass-green, mint, verdant, moss-colored, chartreuse",
    "blue": "cobalt, sapphire, bluish, sky-blue, cerulean, ultramarine, denim, ocean-colored",
    "yellow": "amber, mustard, canary, yellowish, banana-colored, saffron, blond, sunny",
    "purple": "plum, lilac, mauve, amethyst, purplish, magenta, grape-colored, orchid",
    "gray": "silver, slate, charcoal, pewter, smoky, steel-colored, leaden, grayish",
    "ball": "globe, marble, round shape, bead, globule, pellet, balloon, bubble",
    "box": "block, carton, chest, case, brick, square shape, parcel, package",
    "barrel": "keg, cask, tube, can, canister, vat, tub, pillar",
    "cone": "spike, funnel, pyramid, spire, pointed shape, tapered shape, party hat, peak",
    "object": "one, piece, article, body, entity, element, target, solid",
}
SYNONYMS = {word: tuple(others.split(", ")) for word, others in _LISTS.items()}
_FORMS = (
    ("{opening} {before} {noun}", ""),
    ("{opening} {before} {noun} in this room", ""),
    ("{opening} {noun}{after}", " that is "),
    ("{opening} {noun}{after}, please", ", the one that looks "),
    ("the {before} {noun} is your goal", ""),
)
_KEPT = 0.3  # the share of slots that keep the grammar's own word


def varied(instruction: Instruction, rng: Random) -> str:
    slots = {
        slot: word if rng.random() < _KEPT else rng.choice(SYNONYMS[word])
        for slot, word in slots_of(instruction).items()
    }
    return _fill(slots, *rng.choice(_FORMS))
