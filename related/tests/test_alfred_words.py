import json

import pytest

from sgnrelated.house import alfred_words


@pytest.mark.parametrize(
    ("step", "word"),
    [
        ("Take the left-most jug.", "leftmost"),
        ("Take the jug that's furthest to the right", "rightmost"),
        ("Take the closest jug to the oven", "closest to"),
        ("Take the jug nearest the oven", "closest to"),
        ("Take the jug closest to you on the stool", "closest"),
        ("Take the jug farthest away from the oven", "farthest from"),
        ("Put it on the lowest rack", "another"),
        ("Put it in the chest on the left", None),
    ],
)
def test_the_word_rule(step, word):
    assert alfred_words.superlative_in(step) == word


def test_only_handling_steps_are_counted():
    plan = [{"discrete_action": {"action": name}} for name in ("GotoLocation", "PickupObject")]
    steps = [["go to the nearest stool", f"take the {word} jug"] for word in ("biggest", "red")]
    writers = {"anns": [{"high_descs": each} for each in steps]}
    record = {"plan": {"high_pddl": plan}, "turk_annotations": writers}
    counts = alfred_words.count([json.dumps(record).encode()]).set_index("word").steps
    assert counts[counts > 0].to_dict() == {"largest": 1, "none": 1}
