from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import sgnutils
from sgnutils import storage
from sgnutils.display.rooms import first_masks
from sgnutils.files import DATA
from sgnutils.intervals import first_reached
from sgnutils.studies.replication import best_checkpoint, shipped_run
from sgnutils.studies.saliency import example_episodes
from sgnutils.studies.twins import (
    best_thresholds,
    both_twins,
    count_pixels,
    ignore_superlative,
    pass_threshold,
    play_probes,
    probe_set,
)
from sgnutils.task.episodes import Episode
from sgnutils.training.evaluate import load_results
from sgnutils.training.play import play
from sgnutils.training.room_agent import RoomAgent


def test_an_attempt_names_what_it_touched(room):
    agent = RoomAgent(sgnutils.preset("easy-dense"))
    agent.policy.actor.bias.data[2] = 100  # straight on
    starts = [{"x": 1.0, "z": z, "heading": 0.0} for z in (2.0, 4.0, 8.0)]
    episodes = [Episode.from_dict(room | {"agent": start}) for start in starts]
    assert [attempt.touched for attempt in play(agent, episodes)] == [0, 1, -1]


def test_shortcuts_in_a_known_room():
    tallest, shortest = example_episodes(["tallest object", "shortest red box"])
    assert [ignore_superlative(e) for e in (tallest, shortest)] == [1 / 4, 1 / 2]
    # Heights are 0.75, 1.25, 2 and 1.5.
    chances = [pass_threshold(tallest, metres) for metres in (1.0, 1.8, 2.5)]
    assert chances == [1 / 3, 1, 1 / 4]
    assert best_thresholds([tallest, shortest]) == {
        None: 0,
        "tallest": 1.75,
        "shortest": -1.125,
    }
    # The 2 m cone covers 1.4 square metres; the 1.5 m box, over 1.57.
    assert [count_pixels(e) for e in (tallest, shortest)] == [0, 1]


def test_no_threshold_decides_both_twins():
    twins = probe_set("hard", "twins")[:40]
    for pair in zip(twins[::2], twins[1::2], strict=True):
        for threshold in np.arange(-12, 12, 0.125):
            assert np.prod([pass_threshold(twin, threshold) for twin in pair]) <= 0.5


def test_a_thing_behind_the_agent_is_not_in_the_first_view():
    ahead = example_episodes(["cone"])[0]
    masks = first_masks([ahead, replace(ahead, agent=replace(ahead.agent, heading=180.0))])
    assert [set(np.unique(mask)) for mask in masks] == [{-1, 0, 1, 2, 3}, {-1}]


def test_twins_count_only_together():
    rows = pd.DataFrame({"pair": [0, 0, 1, 1, 2, 2, 3, 3], "success": [1, 1, 1, 0, 0, 1, 0, 0]})
    assert both_twins(rows.assign(probe="twins", seed=0, quality="height")).height[0] == 0.25


def test_steps_to_a_level():
    curve = pd.DataFrame({"steps": [100, 200, 300, 400], "validation_plain": [0.4, 0.8, 0.5, 0.9]})
    steps = [
        first_reached(curve.steps, curve.validation_plain, level, between=True)
        for level in (0.3, 0.7, 0.9, 0.95)
    ]
    assert steps == pytest.approx([100, 175, 400, np.nan], nan_ok=True)


@pytest.mark.parametrize(
    "name", sorted({f.parts[-3] for f in storage.find(DATA / "runs", "probes.csv")})
)
def test_shipped_agents_match_their_recorded_probes(name):
    rows = play_probes(sgnutils.load_agent(best_checkpoint(name, DATA)), pairs=10)
    recorded = load_results(shipped_run(name).folder / "probes.csv", ["touched"])
    both = rows.merge(recorded, on=["probe", "episode"])
    assert len(both) == 40 and (both.touched_x == both.touched_y).mean() >= 0.95
