"""Many ways to say each instruction, for training. The words are model-labelled.

None of them has a new word of `paraphrases`, which is the test, or the stem of one.
"""

from random import Random

from sgnutils.task.grammar import Instruction
from sgnutils.task.paraphrases import OPENING, _fill, slots_of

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
