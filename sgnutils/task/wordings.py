"""Other ways to say each instruction: paraphrases to test on, and varied wordings to train on.

All are model-labelled. The paraphrases were fixed before any agent was tested on them, and no
varied wording has one of their new words, or the stem of one.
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
REPHRASED = {"new phrasing": (), "new words and phrasing": SLOTS}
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
    for slot in slots.keys() & (WORDINGS | REPHRASED)[wording]:
        slots[slot] = Random(f"{slot} of {instruction}").choice(OTHER_WORDS[slots[slot]])
    if wording in REPHRASED:
        return fill_form(slots, *Random(f"phrasing of {instruction}").choice(_PHRASINGS))
    return " ".join(slots.values())


def fill_form(slots: dict[str, str], form: str, link: str) -> str:
    """The adjectives go `before` the noun, or `after` it and the link."""
    adjectives = [slots[slot] for slot in ("superlative", "color") if slot in slots]
    after = link + " and ".join(reversed(adjectives)) if adjectives else ""
    return " ".join(form.format(**slots, before=" ".join(adjectives), after=after).split())


_LISTS = {
    OPENING: "approach the, move to the, reach the, touch the, get to the, navigate to the, "
    "run to the, please visit the, proceed towards the, seek out the, locate the, the",
    "closest": "least far, least remote, most adjacent, most proximate, frontmost, foremost, most "
    "close, handiest, least faraway, most immediate, most proximal, least removed, least "
    "outlying, most neighboring, most accessible, most within reach, least far-off, most "
    "close-by, most up-front, most at hand",
    "farthest": "most remote, remotest, most far-off, most faraway, rearmost, hindmost, least "
    "close, most outlying, most removed, most distal, least adjacent, least proximate, most "
    "far-flung, backmost, outermost, most out of reach, least accessible, most far, least "
    "immediate, farthermost",
    "tallest": "most towering, most tall, least short, most elevated, most soaring, least squat, "
    "topmost, lankiest, uppermost, most upright, most raised, least stubby, least flat, most "
    "statuesque, most mountainous, most sky-scraping, most lanky, least stunted, most upreaching, "
    "least dumpy",
    "shortest": "squattest, most squat, stubbiest, most short, least towering, flattest, "
    "dumpiest, least elevated, most stunted, most flat, least raised, stumpiest, most "
    "ground-hugging, least soaring, most dwarfish, most squashed, least lanky, most sunken, "
    "bottommost, most stubby",
    "red": "ruby, cherry, reddish, vermilion, blood-red, carmine, maroon, tomato-colored, garnet, "
    "burgundy, ruddy, cardinal, strawberry, rose-red, fiery, wine-colored, cranberry, claret, "
    "rouge, raspberry, fire-engine, cerise, sanguine, bright red",
    "green": "jade, olive, greenish, grass-green, mint, verdant, moss-colored, chartreuse, leafy, "
    "forest-colored, viridian, sage, shamrock, avocado, pistachio, fern, malachite, pea-colored, "
    "grassy, pine, celadon, spinach-colored, mossy, dark green",
    "blue": "cobalt, sapphire, bluish, sky-blue, cerulean, ultramarine, denim, ocean-colored, "
    "cyan, aqua, turquoise, lapis, cornflower, royal blue, sky-colored, marine, blueberry, "
    "indigo, powder-blue, aquamarine, sea-colored, bluebell, prussian, deep blue",
    "yellow": "amber, mustard, canary, yellowish, banana-colored, saffron, blond, sunny, "
    "butter-colored, daffodil, honey, ochre, sunflower, flaxen, straw-colored, buttercup, "
    "dandelion, maize, citrine, sulfur, primrose, yolk-colored, brassy, pale yellow",
    "purple": "plum, lilac, mauve, amethyst, purplish, magenta, grape-colored, orchid, eggplant, "
    "aubergine, mulberry, fuchsia, wisteria, heather, heliotrope, iris, periwinkle, pansy, "
    "tyrian, damson, puce, thistle, hyacinth, deep purple",
    "gray": "silver, slate, charcoal, pewter, smoky, steel-colored, leaden, grayish, graphite, "
    "gunmetal, silvery, cement-colored, granite, dusty, drab, foggy, stone-colored, colorless, "
    "sooty, iron, cloudy, grizzled, dove-colored, light gray",
    "ball": "globe, marble, round shape, bead, globule, pellet, balloon, bubble, basketball, "
    "football, pearl, planet, circle, round one, rounded shape, moon, baseball, beach ball, "
    "melon, globular shape, circular shape, bauble, egg",
    "box": "block, carton, chest, case, brick, square shape, parcel, package, trunk, cabinet, "
    "square, rectangle, rectangular shape, dice, casket, coffer, boxy shape, slab, suitcase, "
    "cupboard, locker, bale, blocky shape, hexahedron",
    "barrel": "keg, cask, tube, can, canister, vat, tub, pillar, tank, pipe, column, jar, tin, "
    "roll, bucket, silo, tubular shape, log, spool, hogshead, pail, urn, roller, churn",
    "cone": "spike, funnel, pyramid, spire, pointed shape, tapered shape, party hat, peak, "
    "triangle, triangular shape, steeple, tepee, pointy one, wedge, horn, pinnacle, traffic "
    "marker, witch's hat, volcano, arrowhead, dunce cap, thorn, taper, pyramidal shape",
    "object": "one, piece, article, body, entity, element, target, solid, shape, figure, form, "
    "artifact, unit, gadget, prop, model, structure, specimen, widget",
}
VARIED_WORDS = {word: tuple(others.split(", ")) for word, others in _LISTS.items()}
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
        slot: word if rng.random() < _KEPT else rng.choice(VARIED_WORDS[word])
        for slot, word in slots_of(instruction).items()
    }
    return fill_form(slots, *rng.choice(_FORMS))
