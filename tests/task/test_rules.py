"""Motion, contact, reward and the expert, against values worked out by hand."""

import math

import gymnasium as gym
import pytest

from sgnutils.task.episodes import Episode
from sgnutils.task.expert import plan
from sgnutils.task.settings import TaskSettings

LEFT, RIGHT, FORWARD = 0, 1, 2
GAP = 7 - 0.4 - 1.5 * 0.35 * math.sqrt(2)  # 5.858 m from the agent to the blue box


def run(room, actions, **settings):
    env = gym.make("SGN-Easy-v0", **settings)
    env.reset(options={"episode": room})
    steps = [env.step(action) for action in actions]
    return [step[1] for step in steps], steps[-1][2:]


def test_dense_reward(room):
    rewards, end = run(room, [FORWARD] * 12)
    assert rewards == pytest.approx([0.49] * 11 + [GAP - 5.5 - 0.01 + 10])
    assert end == (True, False, {"outcome": "success"})


def test_sparse_reward(room):
    assert run(room, [FORWARD] * 12, reward="sparse")[0] == pytest.approx([-0.01] * 11 + [9.99])


@pytest.mark.parametrize("penalty", [0, 5])
def test_wrong_object(room, penalty):
    room["instruction"] = "go to the red box"
    rewards, end = run(room, [FORWARD] * 12, reward="sparse", wrong_object_penalty=penalty)
    assert rewards[-1] == pytest.approx(-0.01 - penalty)
    assert end == (True, False, {"outcome": "wrong_object"})


def test_the_limit_truncates_but_contact_comes_first(room):
    assert run(room, [LEFT] * 3, max_steps=3)[1] == (False, True, {"outcome": "timeout"})
    assert run(room, [FORWARD] * 12, max_steps=12)[1] == (True, False, {"outcome": "success"})


def test_left_turns_towards_smaller_z(room):
    room["instruction"] = "go to the red box"
    rewards, _ = run(room, [LEFT, FORWARD], turn_angle=90)
    assert rewards == pytest.approx([-0.01, math.hypot(7, 2) - math.hypot(7, 1.5) - 0.01])


def test_walls_stop_the_agent(room):
    room["agent"]["heading"] = 180
    assert run(room, [FORWARD] * 3)[0] == pytest.approx([-0.51, -0.01, -0.01])


def test_a_long_step_cannot_jump_over_an_object(room):
    room["objects"].append({"shape": "cone", "color": "red", "height": 0.5, "x": 2.0, "z": 4.0})
    assert run(room, [FORWARD], step_length=2)[1][2] == {"outcome": "wrong_object"}


def test_the_expert_takes_the_shortest_way(room):
    assert plan(Episode.from_dict(room), TaskSettings()) == [FORWARD] * 12
    room["agent"]["heading"] = 90
    assert plan(Episode.from_dict(room), TaskSettings(turn_angle=90)) == [RIGHT] + [FORWARD] * 12


def test_the_expert_gives_up_on_a_walled_in_agent(room):
    room["agent"] = {"x": 0.45, "z": 0.45, "heading": 0}
    room["objects"].append({"shape": "ball", "color": "red", "height": 2.0, "x": 1.6, "z": 1.6})
    assert plan(Episode.from_dict(room), TaskSettings()) == []
