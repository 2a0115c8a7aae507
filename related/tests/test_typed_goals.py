import re
from itertools import product

import gymnasium as gym
import pytest
from conftest import ROOT

import sgnutils
from related.benchmarks.reproduce import typed_rows
from sgnrelated.house import Goal, results, understand
from sgnrelated.house.generator import Task, numbered_task
from sgnrelated.house.goals import CLEAN, COOL, HEAT, LOOK, PLACE, STACK, TWO
from sgnrelated.house.kinds import KINDS, can

CARRIED = [kind for kind in KINDS if can(kind, "carry") and not kind.endswith(" slice")]
PLACES = [kind for kind in KINDS if KINDS[kind].takes and kind not in CARRIED]


@pytest.fixture
def manuals_house(tmp_path):
    manual = (ROOT / "related/docs/house.md").read_text("utf-8")
    (file := tmp_path / "mine.yaml").write_text(re.search(r"(?s)```yaml\n(.*?)```", manual)[1])
    return gym.make("House-v0", house=file, pictures=False).unwrapped


@pytest.mark.parametrize(
    ("typed", "goal"),
    [
        ("Put a chilled tomato in the trash can.", Goal(COOL, "tomato", "garbage can")),
        ("place soap in the tub", Goal(PLACE, "soap bar", "bathtub")),
        ("Could you put an apple on the table?", Goal(PLACE, "apple", "dining table")),
        ("move two salt shakers to a shelf, please", Goal(TWO, "salt shaker", "shelf")),
        ("put two slices of bread on the counter", Goal(TWO, "bread", "counter", sliced=True)),
        ("cook an egg and put it on the table", Goal(HEAT, "egg", "dining table")),
        (
            "rinse a slice of apple, then put it in the fridge",
            Goal(CLEAN, "apple", "fridge", sliced=True),
        ),
        ("put a box with keys in it on the couch", Goal(STACK, "key chain", "sofa", "box")),
        ("put a pen in a mug on the desk", Goal(STACK, "pen", "desk", "mug")),
        ("read a book by the floor lamp", Goal(LOOK, "book", lamp="floor lamp")),
    ],
)
def test_a_goal_is_what_was_typed(typed, goal):
    assert understand(typed) == goal


def test_every_type_goes_to_every_place_under_its_own_name():
    for thing, place in product(CARRIED, PLACES):
        where = "in" if can(place, "hollow") else "on"
        assert understand(f"put a {thing} {where} the {place}") == Goal(PLACE, thing, place)


def test_the_reading_of_every_kind_of_goal_is_read_back():
    for thing, sliced in product(CARRIED, (False, True)):
        goals = [Goal(kind, thing, "sink") for kind in (TWO, CLEAN, HEAT, COOL)]
        goals += [Goal(LOOK, thing, lamp="desk lamp"), Goal(STACK, thing, "shelf", "plate")]
        for goal in (goal._replace(sliced=sliced) for goal in goals):
            reading = Task(goal, *[None] * 5).reading
            try:
                goal.check()
            except ValueError:
                pytest.raises(ValueError, understand, reading)
            else:
                assert understand(reading) == goal
    for task in (numbered_task("dev", number) for number in range(7)):
        assert understand(task.sentence) == task.goal


@pytest.mark.parametrize(
    ("typed", "named"),
    [
        ("put a banana on the table", "'banana'"),
        ("take the apple out of the fridge", "'out'"),
        ("get the apple in the fridge", "'get' with 'in'"),
        ("put three books on the sofa", "'three'"),
        ("put books on the sofa", "'books'"),
        ("do not put the apple in the sink", "'do'"),
        ("put two cold apples on the table", "'cold' and 'two'"),
        ("put a hot clean potato on the table", "'hot' and 'clean'"),
        ("put an apple and a pen on the desk", "'and'"),
        ("put an apple on the table and put a pen on the desk", "'put'"),
        ("put an apple on the table, open the fridge", "'open'"),
        ("put a dirty plate in the sink", "'dirty'"),
        ("put a red apple on the table", "'red'"),
        ("fry an egg and put it on the table", "'fry'"),
        ("put an apple on top of the fridge", "in the fridge, and not 'on top of'"),
        ("put a hot book on the desk", "cannot heat a book"),
        ("put a sliced book on the desk", "cannot slice a book"),
        ("slice two apples and put them in the sink", "'slice'"),
        ("put a cup with a cup in it on the table", "cup"),
        ("put an apple in the bowl", "'bowl'"),
        ("put an apple on the counter on the table", "counter"),
        ("put a book under the bed", "'under'"),
        ("put a pilow on the bed", "did you mean 'pillow'"),
        ("put a bottle on the bed", "'wine bottle' or 'glass bottle'"),
        ("put an apple", "a place"),
        ("", "a verb"),
    ],
)
def test_all_else_is_refused_by_name(typed, named):
    with pytest.raises(ValueError, match=f"not understood: .*{named}"):
        understand(typed)


def test_a_refusal_offers_a_goal_that_fits(manuals_house):
    with pytest.raises(ValueError, match="'joke'|'tell'") as refusal:
        manuals_house.reset(options={"task": "tell me a joke"})
    example = str(refusal.value).split("'")[-2]
    manuals_house.reset(seed=0, options={"task": example})
    assert manuals_house.task.reading == example


@pytest.mark.parametrize("task", ["put a salt shaker on the table", Goal(PLACE, "vase", "shelf")])
def test_the_agent_follows_the_goal_that_was_given(task):
    agent = sgnutils.load_agent("house-modular")
    env = agent.make_env().unwrapped
    agent.act(env.reset(seed=0, options={"task": task})[0])
    assert agent.goal == env.task.goal and agent.goal.thing in ("salt shaker", "vase")


def test_the_shares_are_as_recorded(alfred_data):
    rows, table = typed_rows(), results.typed_goals()
    assert (100 * rows.taken / rows.sentences).tolist() == pytest.approx(table.Taken.tolist())
    assert table.Taken[0] == 0  # the impossible goals


def test_the_manuals_house_always_resets(manuals_house):
    types = {manuals_house.reset(seed=s) and manuals_house.task.goal.task_type for s in range(8)}
    assert len(types) > 1
