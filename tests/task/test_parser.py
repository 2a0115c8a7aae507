import random

import pytest

from sgnutils import parse
from sgnutils.task.grammar import INSTRUCTIONS


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("  Go to the  TALLEST grey box. ", "tallest gray box"),
        ("“Walk towards the nearest cube!”", "closest box"),
        ("'go to the red ball'.", "red ball"),
        ('go to the "red" ball?!', "red ball"),
        ("\ufeffgo\tto\u00a0the\nred ball…", "red ball"),
        ("ｒｅｄ ball", "red ball"),
        ("red, tallest cone", "tallest red cone"),
        ("Could you please head for the furthest violet sphere, please", "farthest purple ball"),
        ("approach the highest one", "tallest object"),
        ("find a green cylinder in the room", "green barrel"),
        ("the box that’s closest to you", "closest box"),
        ("move to the blue thing farthest away from me", "farthest blue object"),
        ("the most distant cone", "farthest cone"),
        ("go to the nearest red box to me", "closest red box"),
    ],
)
def test_sentences_as_people_type_them(text, meant):
    assert str(parse(text)) == f"go to the {meant}"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("go to the talest box", "'talest'.*'tallest'"),
        ("og to the red box", "unknown word 'og'"),
        ("wlak to the red box", "'wlak'.*'walk'"),
        ("go to teh red box", "'teh'.*'the'"),
        ("go to the red boxes", "'boxes'.*'box'"),
        ("go to the orange box", "color 'orange': choose from red"),
        ("go to the red blue box", "'blue' is a second color, after 'red'"),
        ("go to the blue-green box", "'green' is a second color"),
        ("go to the tallest nearest box", "'nearest' is a second superlative"),
        ("go to the box ball", "'ball' is a second noun"),
        ("go to the biggest box", "'biggest'.*'tallest'"),
        ("go to the far box", "'far'.*'farthest'"),
        ("go to the second tallest box", "'second'"),
        ("Don’t go to the red box", "don't.* is a negation"),
        ("go to the non-red box", "'non' is a negation"),
        ("go to the box that is not red", "'not' is a negation"),
        ("move away from the red box", "'away' is a negation"),
        ("go to the box next to the ball", "'next' places"),
        ("go to the box closest to the ball", "'to' places"),
        ("go to the box farthest from the wall", "'from' places"),
        ("go to the left box", "'left' places"),
        ("go to the red box. Then stop", "'box.'"),
        ("go to the red", "lacks a noun"),
        ("go to the object", "fits everything"),
        ("go to the <pad> box", "unknown word"),
        ("", "names no object"),
        ("go to the", "names no object"),
        ("box " * 1000, "at most 1000"),
        (None, "must be text"),
    ],
)
def test_refusals_name_the_word_and_a_way_out(text, cause):
    with pytest.raises(ValueError, match=cause):
        parse(text)


def test_no_way_of_typing_changes_the_meaning():
    rng = random.Random(0)
    for instruction in INSTRUCTIONS * 5:
        *adjectives, noun = str(instruction).split()[3:]
        rng.shuffle(adjectives)
        opening = rng.choice(["", "the", "go to the", "please walk over to the", "reach the"])
        text = rng.choice([" ", "  ", "\t"]).join([opening, *adjectives, noun])
        text = "".join(rng.choice([letter, letter.upper()]) for letter in text)
        assert parse(rng.choice(["{}", "{}.", '"{}!"', " '{}' "]).format(text)) == instruction


def test_no_word_that_matters_is_ever_dropped():
    rng = random.Random(1)
    intruders = ["not", "avoid", "behind", "second", "least", "or", "then", "pink", "big", "3"]
    for instruction in INSTRUCTIONS * 5:
        words, intruder = str(instruction).split(), rng.choice(intruders)
        words.insert(rng.randint(0, len(words)), intruder)
        with pytest.raises(ValueError, match=f"'{intruder}'"):
            parse(" ".join(words))
