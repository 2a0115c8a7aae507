import pytest

from sgnutils import parse
from sgnutils.task.grammar import INSTRUCTIONS, VOCABULARY
from sgnutils.task.room import Pose, Thing

START = Pose(1, 1)
THINGS = [  # 5, 3, 8 and 6 metres from the start
    Thing("box", "red", 1.0, 4, 5),
    Thing("box", "blue", 2.0, 4, 1),
    Thing("ball", "red", 0.5, 1, 9),
    Thing("box", "red", 1.5, 7, 1),
]


def test_size_of_the_grammar():
    assert len({str(instruction) for instruction in INSTRUCTIONS}) == 174
    assert sum(instruction.kind == "plain" for instruction in INSTRUCTIONS) == 34


def test_every_sentence_survives_text_and_tokens():
    for instruction in INSTRUCTIONS:
        assert parse(str(instruction)) == instruction
        assert len(instruction.tokens()) == 6
        assert " ".join(VOCABULARY[t] for t in instruction.tokens() if t) == str(instruction)


@pytest.mark.parametrize(
    ("words", "meant"),
    [
        ("tallest object", 1),
        ("tallest red object", 3),
        ("shortest box", 0),
        ("shortest object", 2),
        ("closest object", 1),
        ("closest red box", 0),
        ("farthest box", 3),
        ("farthest object", 2),
        ("ball", 2),
        ("blue object", 1),
    ],
)
def test_meaning(words, meant):
    assert parse(f"go to the {words}").resolve(THINGS, START) == meant


@pytest.mark.parametrize(("words", "cause"), [("cone", "no object"), ("red box", "0 and 3 tie")])
def test_sentences_without_one_meaning(words, cause):
    with pytest.raises(ValueError, match=cause):
        parse(f"go to the {words}").resolve(THINGS, START)
