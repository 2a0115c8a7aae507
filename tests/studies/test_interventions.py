import math
from dataclasses import replace

import pandas as pd
import pytest

import sgnutils
from benchmarks.jobs import observers as recording
from sgnutils import Episode, Instruction, Pose, Thing
from sgnutils.studies import constancy, interventions, observers, real_gap
from sgnutils.studies.replication import shipped_run
from sgnutils.studies.varied_rooms import CONDITIONS, Condition, plain_twin, rooms_in


def angle(room, one, other):
    """Between two objects, seen from the start, by the law of cosines."""
    a, b = (room.objects[i].distance_to(room.agent) for i in (one, other))
    across = room.objects[one].distance_to(room.objects[other])
    return math.degrees(math.acos((a**2 + b**2 - across**2) / (2 * a * b)))


@pytest.mark.parametrize("key", CONDITIONS, ids=str)
def test_a_condition_changes_only_what_it_names(key):
    (quality, change, lead), bases = key, sgnutils.load_episodes("hard-base-rooms")
    rooms = rooms_in(CONDITIONS[key])
    assert len(rooms) == (200 if change == "four candidates" else 300)
    hidden = real_gap.hidden_shares(list(rooms.values()))
    assert set(hidden) == {1 if change == "target hidden" else 0}
    for number, room in rooms.items():
        sentence, things, start, base = room.instruction, room.objects, room.agent, bases[number]
        assert Episode.from_dict(room.to_dict()) == room
        assert sentence.by_height == (quality == "height")
        assert sentence.margin(things, start) == pytest.approx(lead, abs=0.002)
        assert len(sentence.candidates(things, start)) == (4 if change == "four candidates" else 2)
        apart = 135 if change in ("opposite sides", "target hidden") else 40
        assert angle(room, 0, 1) == pytest.approx(apart, abs=0.1)
        assert things[0] == base.objects[0] and (start.x, start.z) == (base.agent.x, base.agent.z)
        assert change == "target hidden" or things[2] == base.objects[2]
        assert change == "four candidates" or things[3:] == base.objects[3:]

        twin = plain_twin(room)
        assert twin.instruction.kind == "plain" and twin.agent == start
        assert twin.instruction.candidates(twin.objects, start) == [twin.target] == [0]
        in_gray = [[replace(t, color="gray") for t in each] for each in (things, twin.objects)]
        assert in_gray[0] == in_gray[1]


def test_the_base_rooms_are_balanced():
    rooms = rooms_in(Condition(quality="distance")).values()
    kinds = pd.Series(
        (len(e.objects), e.instruction.superlative, e.objects[0].height > e.objects[1].height)
        for e in rooms
    )
    assert kinds.value_counts().tolist() == [25] * 12


def test_a_condition_that_makes_no_sense_is_refused():
    with pytest.raises(ValueError, match="did you mean 'height'"):
        Condition(quality="heigth")
    with pytest.raises(ValueError, match="no base room"):
        rooms_in(Condition(lead=1.6))  # heights are from 0.5 to 2 m


def test_scores_and_contrasts_of_an_agent_that_fails_by_rule():
    rows = interventions.design().assign(agent="mine")
    fooled = (rows.change == "target hidden") & (rows.kind != "plain") & (rows.room % 4 > 0)
    rows = rows.assign(touched=1 * fooled, success=~fooled)
    table = interventions.scores(rows)
    assert table.Gap.tolist() == table["At a rival"].tolist() == [0, 0, 0, 0, 0, 0, 75, 0] * 2
    assert (table.Low < table.Gap).all() and (table.Gap < table.High).all()
    assert interventions.contrasts(rows).Points.tolist() == [0, 0, 75, 0, 0, 75, 0]


def two_boxes(*heights, behind=False):
    places = [(8, 5), (4, 5) if behind else (8, 8)]
    things = tuple(Thing("box", "red", h, *at) for h, at in zip(heights, places, strict=True))
    return Episode(Instruction("shortest", "red"), Pose(1, 5, 90), things, 0)


def test_a_threshold_and_a_hidden_target_by_hand():
    # Below 1.1 m, both boxes pass in the first room, and only the target in the second.
    assert interventions.threshold_score([two_boxes(0.5, 0.9), two_boxes(1.0, 1.2)]) == 75
    assert real_gap.hidden_shares([two_boxes(1, 2), two_boxes(1, 2, behind=True)]).tolist() == [
        0,
        1,
    ]


def test_the_split_covers_the_test_and_agrees_with_the_recorded_run():
    rows = observers.recorded(real_gap.NAME, real_gap.design())
    table = real_gap.split(rows).query("Agent == 'object-centric, Hard-sparse'").set_index("Rooms")
    counts = table.Episodes.astype(int)
    assert counts["all"] == counts[["target hidden", "small lead", "neither"]].sum() == 1000
    assert counts.iloc[4:].sum() == 3 * counts["neither"]
    scored = 100 * shipped_run("objects-hard-sparse").rows.groupby("kind").success.mean()
    assert table.Gap["all"] == pytest.approx(scored.plain - scored.superlative, abs=0.3)


@pytest.mark.parametrize("study", [interventions, constancy])
def test_the_records_are_of_this_code(study, tmp_path, monkeypatch):
    recorded = observers.recorded(study.NAME, design := study.design())
    monkeypatch.setattr(study, "design", lambda: design[::131])
    (job,) = (
        job for job in recording.jobs([]) if f"{study.NAME}-objects-hard-sparse" in job.result
    )
    job.work(tmp_path, tmp_path / job.result)
    again = observers.recorded(study.NAME, design[::131], tmp_path)
    before = recorded[recorded.agent == "object-centric, Hard-sparse"][::131]
    assert (again.touched.to_numpy() != before.touched).sum() <= 1  # processors round differently
