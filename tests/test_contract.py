"""Gymnasium's contract. The related tasks run these same tests."""

import copy
import pickle
from functools import partial

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence

import sgnutils  # noqa: F401


@pytest.fixture
def name():
    return "SGN-Easy-v0"


@pytest.fixture
def arguments():
    return {}


def test_only_the_last_info_has_an_outcome(name, arguments):
    env = gym.make(name, **arguments)
    env.action_space.seed(0)
    for seed in range(3):
        (_, info), done = env.reset(seed=seed), False
        while not done:
            assert "outcome" not in info
            _, _, terminated, truncated, info = env.step(env.action_space.sample())
            done = terminated or truncated
        assert info["outcome"] != "running"
        with pytest.raises(gym.error.ResetNeeded):
            env.step(0)


def test_np_random_decides_the_episodes(name, arguments):
    one, other = (gym.make(name, **arguments) for _ in range(2))
    one.reset(seed=0)
    other.np_random = copy.deepcopy(one.np_random)
    first, second = ([env.reset()[0] for _ in range(3)] for env in (one, other))
    assert data_equivalence(first, second) and not data_equivalence(first[:2], first[1:])


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_goes_on_alike_or_says_why_it_cannot(name, arguments, duplicate):
    with gym.make(name, **arguments) as env:
        env.reset(seed=0)
        if name.startswith("Doom"):
            with pytest.raises(TypeError, match=r"engine is a process .* close\(\) it first"):
                duplicate(env)
            env.close()
        with duplicate(env) as twin:
            if not name.startswith("Doom"):
                assert data_equivalence(env.step(1), twin.step(1))
            assert data_equivalence(*([each.reset(), each.step(1)] for each in (env, twin)))


def test_an_action_may_be_an_array_of_one(name, arguments):
    env, results = gym.make(name, **arguments).unwrapped, []
    for action in (1, np.int32(1), np.array(1), np.array([1])):
        env.reset(seed=0)
        results.append(env.step(action))
    assert all(data_equivalence(results[0], each) for each in results)
    for action in (-1, env.action_space.n, 1.5, [0, 1], None):
        env.reset(seed=0)
        with pytest.raises(ValueError, match="action"):
            env.step(action)


@pytest.mark.parametrize("mode", ["NextStep", "SameStep", "Disabled"])
def test_a_batch_plays_as_gymnasiums_own_does(name, arguments, mode):
    if not gym.spec(name).vector_entry_point:
        pytest.skip("its batch is Gymnasium's own")
    (render_mode,) = gym.make(name, **arguments).metadata["render_modes"]
    make = partial(gym.make_vec, name, 3, render_mode=render_mode, max_episode_steps=4, **arguments)
    ours = make(autoreset_mode=mode)
    theirs = make(vectorization_mode="sync", vector_kwargs={"autoreset_mode": mode})
    same = partial(np.testing.assert_equal, err_msg=mode)
    same(ours.reset(seed=3), theirs.reset(seed=3))
    ours.action_space.seed(0)
    for _ in range(14):
        actions = ours.action_space.sample()
        (*got, info), (*wanted, their_info) = ours.step(actions), theirs.step(actions)
        same((got, ours.render()), (wanted, theirs.render()))
        assert set(info) - set(their_info) <= {"outcome", "_outcome"}  # TimeLimit gives none
        assert set(their_info) <= set(info)
        ending, done = info.get("final_info", info), got[2] | got[3]
        assert not done.any() or [each is not None for each in ending["outcome"]] == done.tolist()
        if mode == "Disabled" and done.any():
            same(*(envs.reset(options={"reset_mask": done.copy()}) for envs in (ours, theirs)))


def test_worker_processes_deliver_the_same_observations(name, arguments):
    sync, workers = (gym.make_vec(name, 2, mode, **arguments) for mode in ("sync", "async"))
    try:
        for seed in (0, 2):
            assert data_equivalence(workers.reset(seed=seed)[0], sync.reset(seed=seed)[0])
            assert data_equivalence(workers.step([1, 2])[0], sync.step([1, 2])[0])
    finally:
        workers.close()
