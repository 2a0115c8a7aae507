import re

import gymnasium as gym
import pytest
from conftest import ROOT

from related.benchmarks.reproduce import typed_rows
from sgnrelated.house import Goal, results, understand
from sgnrelated.house.generator import numbered_task
from sgnrelated.house.goals import CLEAN, COOL, LOOK, PLACE, STACK, TWO
from sgnrelated.house.understanding import left_out


@pytest.fixture
def manuals_house(tmp_path):
    text = re.search(r"(?s)```yaml\n(.*?)```", (ROOT / "related/docs/house.md").read_text("utf-8"))[
        1
    ]
    (file := tmp_path / "mine.yaml").write_text(text)
    return gym.make("House-v0", house=file, pictures=False).unwrapped


@pytest.mark.parametrize(
    ("typed", "goal"),
    [
        ("Put a chilled tomatoe in the trash can.", Goal(COOL, "tomato", "garbage can")),
        ("place soap in the tub", Goal(PLACE, "soap bar", "bathtub")),
        ("move two salt shakers from the sink to a shelf", Goal(TWO, "salt shaker", "shelf")),
        (
            "rinse a slice of apple, then put it in the fridge",
            Goal(CLEAN, "apple", "fridge", sliced=True),
        ),
        ("put a box with keys in it on the couch", Goal(STACK, "key chain", "sofa", "box")),
        ("read a book by the floor lamp", Goal(LOOK, "book", lamp="floor lamp")),
    ],
)
def test_a_goal_is_what_was_typed(typed, goal):
    assert understand(typed) == goal


@pytest.mark.parametrize(
    ("typed", "word"),
    [
        ("put a banana on the table", "'banana'"),
        ("take the apple out of the fridge", "'fridge'"),
        ("put three books on the sofa", "'three'"),
        ("tell me a joke", "'joke'"),
        ("do not put the apple in the sink", "'not'"),
        ("put two cold apples on the table", "'two'"),
        ("put an apple and a pen on the desk", "'(apple|pen)'"),
        ("put a book under the bed", "'bed'"),
        ("put a pilow on the bed", "did you mean 'pillow'"),
        ("turn off the lamp while holding a book", "'off'"),
    ],
)
def test_a_refusal_names_the_words_and_a_goal_that_fits(manuals_house, typed, word):
    with pytest.raises(ValueError, match=f"not understood: .*{word}") as refusal:
        manuals_house.reset(options={"task": typed})
    example = str(refusal.value).split("'")[-2]
    manuals_house.reset(seed=0, options={"task": example})
    assert manuals_house.task.reading == example


def test_what_only_describes_is_listed():
    assert left_out("put a red apple on the counter next to the toaster") == ["red", "toaster"]


def test_our_own_sentences_are_understood():
    for task in (numbered_task("dev", number) for number in range(14)):
        assert understand(task.sentence) == understand(task.reading) == task.goal


def test_the_shares_are_as_recorded(alfred_data):
    rows, table = typed_rows(), results.typed_goals()
    assert (100 * rows.taken / rows.sentences).tolist() == pytest.approx(
        table.Taken.tolist(), abs=0.5
    )
    assert table.Taken[0] <= 10 and table.Taken[1:].min() >= 90


def test_the_manuals_house_always_resets(manuals_house):
    types = {manuals_house.reset(seed=s) and manuals_house.task.goal.task_type for s in range(8)}
    assert len(types) > 1
