import subprocess
import sys

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence

IDS = ["SGN-Easy-v0", "SGN-Hard-v0"]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", IDS)
def test_gymnasium_accepts_it(name):
    check_env(gym.make(name).unwrapped)


@pytest.mark.parametrize("name", IDS)
def test_gymnasium_accepts_it_under_miniworld(opengl, name):
    check_env(gym.make(name, renderer="miniworld").unwrapped)


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
@pytest.mark.parametrize("name", IDS)
def test_the_batch_matches_sync_vector_env(name, mode):
    native = gym.make_vec(name, num_envs=5, max_steps=25, autoreset_mode=mode)
    sync = gym.vector.SyncVectorEnv([lambda: gym.make(name, max_steps=25)] * 5, autoreset_mode=mode)
    assert data_equivalence(native.reset(seed=3), sync.reset(seed=3), exact=True)
    outcomes = set()
    for actions in np.random.default_rng(0).choice(3, (400, 5), p=[0.1, 0.1, 0.8]):
        ours = native.step(actions)
        assert data_equivalence(ours, sync.step(actions), exact=True)
        outcomes.update(ours[4].get("final_info", ours[4]).get("outcome", []))
    assert outcomes == {None, "success", "wrong_object", "timeout"}


def test_an_episode_replays_exactly():
    env = gym.make("SGN-Hard-v0")
    first = [env.reset(seed=5), env.step(0), env.step(2)]
    episode = env.unwrapped.episode.to_dict()
    env.reset(seed=6)
    again = [env.reset(options={"episode": episode}), env.step(0), env.step(2)]
    assert data_equivalence(first, again, exact=True)


def test_observations_are_never_shared():
    env = gym.make("SGN-Easy-v0")
    first, second = env.reset(seed=0)[0], env.step(0)[0]
    assert not any(np.shares_memory(first[key], second[key]) for key in first)


def test_a_fixed_pool(room):
    env = gym.make("SGN-Easy-v0", episodes=[room])
    env.reset()
    assert env.unwrapped.episode.to_dict()["objects"] == room["objects"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"obs_widht": 9}, "did you mean 'obs_width'"),
        ({"renderer": "mini world"}, "did you mean 'miniworld'"),
        ({"step_length": float("nan")}, "step_length must be a number"),
        ({"max_steps": 2.5}, "whole number"),
        ({"reward": "Dense"}, "did you mean 'dense'"),
    ],
)
def test_bad_settings(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        gym.make("SGN-Easy-v0", **arguments)


def test_bad_steps():
    env = gym.make("SGN-Easy-v0", max_steps=1).unwrapped
    env.reset()
    for action in (3, -1, 0.5):
        with pytest.raises(ValueError, match="an action is"):
            env.step(action)
    env.step(0)
    with pytest.raises(gym.error.ResetNeeded):
        env.step(0)


def test_the_task_needs_neither_torch_nor_opengl():
    program = (
        "import sys, gymnasium, sgnutils; gymnasium.make('SGN-Easy-v0').reset();"
        "assert not {'torch', 'pyglet', 'miniworld'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program], check=True)
