from random import Random

import pandas as pd
import pytest

import sgnutils
from sgnutils import Episode, Instruction, Pose, TaskSettings, Thing
from sgnutils.studies import causes
from sgnutils.training.play import Attempt

FORWARD = [2] * 4


def room(met, target_at=(5, 8)):
    """Walking straight on meets the second object."""
    things = Thing("box", "red", 1.5, *target_at), Thing(*met)
    return Episode(Instruction("tallest", "red"), Pose(1, 5), things, 0)


@pytest.mark.parametrize(
    ("episode", "outcome", "seen", "cause"),
    [
        (room(("box", "red", 1.0, 3.5, 5)), "success", False, "won"),
        (room(("box", "red", 1.0, 3.5, 5)), "wrong_object", False, "never seen"),
        (room(("box", "red", 1.0, 3.5, 5)), "timeout", True, "time-out"),
        (room(("box", "red", 1.25, 3.5, 5)), "wrong_object", True, "clear rival"),
        (room(("box", "red", 1.26, 3.5, 5)), "wrong_object", True, "near-tie"),
        (room(("box", "blue", 1.4, 3.5, 5)), "wrong_object", True, "filter misread"),
        (room(("box", "red", 1.0, 3.5, 5.6), (8, 5)), "wrong_object", True, "collision"),
    ],
)
def test_each_cause(episode, outcome, seen, cause):
    attempt = Attempt(outcome, FORWARD, 0.0, 1)
    assert causes.ending(episode, attempt, seen, TaskSettings()) == cause


def test_the_ideal_observer_is_limited_by_pixels_alone():
    rng, rooms = Random(0), causes.rooms_for("superlative")
    assert all(causes.ideal_choice(e, rng, rows=100_000) == e.target for e in rooms)
    # At 6 m a row is 10 cm, so both tops lie on the horizon's.
    things = Thing("box", "red", 1.52, 7, 5), Thing("box", "red", 1.48, 1 + 4.8, 5 + 3.6)
    tie = Episode(Instruction("tallest"), Pose(1, 5), things, 0)
    assert {causes.ideal_choice(tie, rng) for _ in range(20)} == {0, 1}


def test_the_shares_add_up_to_the_gap():
    ended = {
        "superlative": ["won"] * 5 + ["never seen"] * 3 + ["near-tie"] * 2,
        "plain": ["won"] * 8 + ["never seen", "time-out"],
    }
    rows = pd.DataFrame(
        {"agent": "a", "seed": 0, "kind": kind, "room": number, "ending": ending}
        for kind in ended
        for number, ending in enumerate(ended[kind])
    )
    (row,) = causes.gaps(rows).to_dict("records")
    assert (row["Success"], row["Plain"], row["Gap"]) == (50, 80, 30)
    assert [row[cause] for cause in causes.CAUSES] == [20, 20, 0, 0, 0, -10]


def test_the_records_are_of_the_shipped_agents():
    played = causes.play_endings(sgnutils.load_agent("objects-hard-sparse"), rooms=40)
    recorded = causes.recorded_endings().query(
        "agent == 'object-centric, Hard-sparse' and room < 40"
    )
    assert (played.ending.to_numpy() == recorded.ending.to_numpy()).mean() > 0.97
