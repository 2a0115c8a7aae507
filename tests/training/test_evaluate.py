import math

import pytest
import torch

import sgnutils
from sgnutils.files import DATA
from sgnutils.studies.replication import shipped_run
from sgnutils.training import splits
from sgnutils.training.evaluate import path_weighted
from sgnutils.training.room_agent import RoomAgent

SHIPPED = sorted(file.stem for file in (DATA / "agents").glob("*.pt"))


def test_rows_of_an_agent_that_walks_straight_on(room):
    agent = RoomAgent(sgnutils.preset("easy-dense", greedy=True))
    agent.policy.actor.bias.data[2] = 100
    away = room | {"agent": {"x": 1.0, "z": 4.0, "heading": 180.0}}
    rows = sgnutils.evaluate(agent, [room, room | {"instruction": "go to the red box"}, away])
    reach = 0.4 + 1.5 * 0.35 * math.sqrt(2)
    assert rows.outcome.tolist() == ["success", "wrong_object", "timeout"]
    assert rows.steps.tolist() == [12, 12, 40]
    assert rows.nav_error.tolist() == pytest.approx([reach, math.hypot(reach, 2), 7.5])
    assert rows.path_weighted_success.tolist() == [1, 0, 0]

    summary = sgnutils.summarize(rows).loc["superlative"]
    assert summary[["episodes", "success", "timeout", "steps"]].tolist() == [2, 0.5, 0.5, 26]
    assert summary[["low", "high"]].tolist() == pytest.approx([0.0945, 0.9055], abs=1e-4)


def test_path_weighted_success():
    assert [
        path_weighted(True, 20, 15),
        path_weighted(True, 14, 15),
        path_weighted(False, 9, 9),
    ] == [0.75, 1, 0]


def test_sampled_attempts_depend_on_the_seed_but_not_on_each_other():
    torch.manual_seed(0)
    agent, episodes = (
        RoomAgent(sgnutils.preset("paper-easy-dense")),
        sgnutils.generate_episodes("easy", 8),
    )
    errors = sgnutils.evaluate(agent, episodes).nav_error.tolist()
    assert sgnutils.evaluate(agent, episodes[5:]).nav_error.tolist() == errors[5:]
    assert sgnutils.evaluate(agent, episodes, seed=1).nav_error.tolist() != errors


@pytest.mark.parametrize("name", ["easy-dense", "hard-dense"])
def test_acting_step_by_step_matches_evaluate(name):
    agent = sgnutils.load_agent(name)
    env, episodes = agent.make_env(), sgnutils.generate_episodes(agent.settings.difficulty, 10)
    for episode, row in zip(episodes, sgnutils.evaluate(agent, episodes).itertuples(), strict=True):
        (observation, info), steps = env.reset(options={"episode": episode}), 0
        agent.reset()
        while "outcome" not in info:
            observation, _, _, _, info = env.step(agent.act(observation))
            steps += 1
        assert (info["outcome"], steps) == (row.outcome, row.steps)


@pytest.mark.parametrize("renderer", ["fast", "miniworld"])
@pytest.mark.parametrize("name", SHIPPED)
def test_shipped_agents_match_their_records(request, name, renderer):
    if renderer == "miniworld":
        request.getfixturevalue("opengl")
    agent = sgnutils.load_agent(name)
    run = shipped_run(name)
    assert agent.settings == run.settings.replace(device="cpu")
    recorded = (run.rows if renderer == "fast" else run.miniworld_rows)[::25].reset_index()
    episodes = splits.test(run.settings)[::25]
    rows = sgnutils.evaluate(agent, episodes, renderer=renderer)
    # Another processor or OpenGL driver may tip a close decision.
    assert (rows.outcome == recorded.outcome).mean() >= 0.95
    assert (rows.steps == recorded.steps).mean() >= (0.95 if renderer == "fast" else 0.7)


def test_each_lost_episode_gets_the_first_reason_that_applies(room):
    agent = RoomAgent(sgnutils.preset("easy-dense", greedy=True))
    agent.policy.actor.bias.data[2] = 100  # straight on, into the tall blue box
    rooms = [room | {"instruction": words} for words in ("tallest box", "shortest box", "red box")]
    rooms += [room | {"agent": {"x": 1.0, "z": z, "heading": h}} for z, h in ((7, 0), (4, 180))]
    rows = sgnutils.evaluate(agent, rooms)
    assert rows.reason.tolist() == ["", "rival", "other object", "timeout", "unseen"]
    assert rows.touched.tolist() == [1, 1, 1, -1, -1]
    assert rows.target_seen.tolist() == [True] * 4 + [False]
    assert sgnutils.summarize(rows, by="reason").episodes.tolist() == [1] * 5
