from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import sgnutils
from sgnutils.analysis.results.records import shipped_run
from sgnutils.analysis.study import shortcuts
from sgnutils.analysis.study.gates_and_saliency import example_episodes, gates_by_word, reliance
from sgnutils.analysis.study.probing import (
    error,
    facts,
    first_masks,
    play_probes,
    probe_set,
    without_language,
    without_vision,
)
from sgnutils.analysis.study.tables import both_twins, matched_gaps, paired_reach, steps_to
from sgnutils.files import DATA
from sgnutils.task.episode import Episode
from sgnutils.training.agent import Agent
from sgnutils.training.play import play


def test_errors_are_sorted_by_the_first_word_that_they_break():
    # Red box 0.75, blue ball, green cone, red box 1.5.
    box, tallest = example_episodes(["tallest red box", "tallest box"])
    assert [error(box, touched) for touched in (3, 0, 1, -1)] == [
        "",
        "wrong rank",
        "wrong colour",
        "never arrived",
    ]
    assert error(tallest, 2) == "wrong shape"


def test_an_attempt_names_what_it_touched(room):
    agent = Agent(sgnutils.preset("easy-dense"))
    agent.policy.actor.bias.data[2] = 100  # straight on
    starts = [{"x": 1.0, "z": z, "heading": 0.0} for z in (2.0, 4.0, 8.0)]
    episodes = [Episode.from_dict(room | {"agent": start}) for start in starts]
    assert [attempt.touched for attempt in play(agent, episodes)] == [0, 1, -1]


def test_a_missing_input_cannot_sway_the_agent():
    agent, episodes = sgnutils.load_agent("easy-dense"), example_episodes()
    assert len({a.touched for a in play(agent, episodes)}) == 4
    assert len({a.touched for a in play(agent, episodes, handicap=without_language)}) == 1
    twins = probe_set("easy", "twins")[:2]
    one, other = (a.actions for a in play(agent, twins, handicap=without_vision))
    assert all(a == b for a, b in zip(one, other, strict=False))


def test_shortcuts_in_a_known_room():
    tallest, shortest = example_episodes(["tallest object", "shortest red box"])
    assert [shortcuts.ignore_superlative(e) for e in (tallest, shortest)] == [1 / 4, 1 / 2]
    # Heights are 0.75, 1.25, 2 and 1.5.
    chances = [shortcuts.pass_threshold(tallest, metres) for metres in (1.0, 1.8, 2.5)]
    assert chances == [1 / 3, 1, 1 / 4]
    assert shortcuts.best_thresholds([tallest, shortest]) == {
        None: 0,
        "tallest": 1.75,
        "shortest": -1.125,
    }
    # The 2 m cone covers 1.4 square metres; the 1.5 m box, over 1.57.
    assert [shortcuts.count_pixels(e) for e in (tallest, shortest)] == [0, 1]


def test_no_threshold_decides_both_twins():
    twins = probe_set("hard", "twins")[:40]
    for pair in zip(twins[::2], twins[1::2], strict=True):
        for threshold in np.arange(-12, 12, 0.125):
            assert np.prod([shortcuts.pass_threshold(twin, threshold) for twin in pair]) <= 0.5


def test_a_thing_behind_the_agent_is_not_in_the_first_view():
    ahead = example_episodes(["cone"])[0]
    masks = first_masks([ahead, replace(ahead, agent=replace(ahead.agent, heading=180.0))])
    assert [set(np.unique(mask)) for mask in masks] == [{-1, 0, 1, 2, 3}, {-1}]
    assert facts("easy").in_first_view.all() and not facts("hard").in_first_view.all()


def pairs_with(seed, plain_only, superlative_only, pairs=1000):
    lost = {"superlative": range(plain_only), "plain": range(pairs - superlative_only, pairs)}
    rows = [(pair, kind, pair not in lost[kind]) for pair in range(pairs) for kind in lost]
    table = pd.DataFrame(rows, columns=["pair", "kind", "success"])
    return table.assign(run="mine", seed=seed, probe="matched", inputs="both")


def test_the_gap_of_one_agent():
    # 1.96 * sqrt(30.5 + 10.5 - 20 ** 2 / 1002) / 1002
    assert paired_reach(30, 10, 1000) == pytest.approx(0.012464, abs=1e-6)
    gap = matched_gaps(pairs_with(0, 30, 10)).iloc[0]
    assert gap["Superlative":"High"].tolist() == pytest.approx(
        [97, 99, 2, 0.7536, 3.2464], abs=1e-4
    )


def test_seeds_that_disagree_widen_the_gap():
    results = pd.concat(pairs_with(seed, lost, 0) for seed, lost in enumerate((0, 50, 100)))
    gap = matched_gaps(results).iloc[0]
    # 4.303 * 5 / sqrt(3) = 12.42
    assert gap["Gap":].tolist() == pytest.approx([5, -7.42, 17.42, "0.0 / 5.0 / 10.0"], abs=1e-3)


def test_twins_count_only_together():
    rows = pd.DataFrame({"pair": [0, 0, 1, 1, 2, 2, 3, 3], "success": [1, 1, 1, 0, 0, 1, 0, 0]})
    assert both_twins(rows.assign(probe="twins", seed=0, quality="height")).height[0] == 0.25


def test_steps_to_a_level():
    curve = pd.DataFrame({"steps": [100, 200, 300, 400], "validation_plain": [0.4, 0.8, 0.5, 0.9]})
    steps = [steps_to(curve, "plain", level) for level in (0.3, 0.7, 0.9, 0.95)]
    assert steps == pytest.approx([100, 175, 400, np.nan], nan_ok=True)


def test_the_agent_relies_on_the_object_that_is_named():
    agent, episodes = sgnutils.load_agent("easy-dense"), example_episodes(["blue object", "cone"])
    for episode, mask in zip(episodes, first_masks(episodes), strict=True):
        _, heat = reliance(agent, episode)
        assert np.argmax([heat[mask == thing].mean() for thing in range(4)]) == episode.target
        assert heat[:10].max() < 1e-3  # the ceiling


def test_gates_that_ignore_the_sentence_show_no_word():
    agent = Agent(sgnutils.preset("easy-dense"))
    agent.policy.gate.linear.weight.data[1:] = 0
    shifts = gates_by_word(agent).abs()
    assert shifts[0].max() > 1e-4 > shifts.drop(columns=0).max(axis=None)


@pytest.mark.parametrize(
    "name", sorted({file.parts[-3] for file in DATA.glob("runs/*/*/probes.csv")})
)
def test_shipped_agents_match_their_recorded_probes(name):
    rows = play_probes(sgnutils.load_agent(name), pairs=10)
    recorded = pd.read_csv(shipped_run(name).folder / "probes.csv")
    both = rows.merge(recorded, on=["probe", "inputs", "episode"])
    assert len(both) == 120 and (both.touched_x == both.touched_y).mean() >= 0.95
