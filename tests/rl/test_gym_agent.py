"""What can be done with an outside task's run, and what its default network can read."""

import gymnasium as gym
import numpy as np
import pandas as pd
import pytest
import torch
from gymnasium import spaces

import sgnutils
from sgnutils import cli, rl
from sgnutils.display.figures import Request, _own_runs
from sgnutils.display.outputs import save_outputs
from sgnutils.rl.checkpoints import read_checkpoint
from sgnutils.rl.learner import Learner

BRIEF = rl.PPOSettings(
    total_steps=64,
    num_envs=4,
    rollout_steps=8,
    epochs=1,
    validation_episodes=2,
    checkpoint_steps=32,
)


class Shown(gym.Env):
    """Three steps of random observations, which pay 1 each."""

    action_space = spaces.Discrete(2)

    def __init__(self, space):
        self.observation_space = space

    def reset(self, *, seed=None, options=None):
        self.left = 3
        return self.observation_space.sample(), {}

    def step(self, action):
        self.left -= 1
        return self.observation_space.sample(), 1.0, False, not self.left, {}


class Lamp(gym.Env):
    """Is the lamp in the picture of the colour that the text names?"""

    action_space = spaces.Discrete(2)
    observation_space = spaces.Dict(
        picture=spaces.Box(0, 255, (20, 24, 3), np.uint8), text=spaces.Text(30)
    )

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        shown, said = self.np_random.integers(2, size=2)
        self.same, picture = shown == said, np.zeros((20, 24, 3), np.uint8)
        picture[4:16, 4:16, shown] = 255
        self.view = {"picture": picture, "text": f"Is it {['red', 'green'][said]}?"}
        return self.view, {}

    def step(self, action):
        return self.view, float(action == self.same), True, False, {}


def test_the_default_network_joins_a_picture_with_a_text(tmp_path):
    settings = BRIEF.replace(total_steps=2500, num_envs=8, checkpoint_steps=2500, epochs=2)
    rl.train(rl.GymTask(Lamp), settings.replace(learning_rate=3e-3), tmp_path, progress=False)
    with pytest.raises(ValueError, match=r"load_agent\(folder, env="):
        sgnutils.load_agent(tmp_path)
    agent, env = sgnutils.load_agent(tmp_path, env=Lamp, greedy=True), Lamp()
    for seed in range(12):
        agent.reset()
        assert agent.act(env.reset(seed=seed)[0]) == env.same


@pytest.mark.parametrize(
    "space",
    [
        spaces.Box(0, 255, (4, 30, 30), np.uint8),
        spaces.Box(0, 255, (9, 40), np.uint8),
        spaces.Box(0, 1, (2, 6, 6, 3)),
        spaces.Box(-1, 1, ()),
        spaces.Text(8, min_length=0),
        spaces.Discrete(3, start=-1),
        spaces.Tuple([spaces.Discrete(3), spaces.MultiBinary(2)]),
        spaces.Dict(a=spaces.Dict(b=spaces.Discrete(2)), c=spaces.MultiDiscrete([2, 5])),
    ],
    ids=lambda space: f"{type(space).__name__}{space.shape}",
)
def test_each_kind_of_observation_trains_and_loads(space, tmp_path):
    rl.train(rl.GymTask(Shown, space=space, memory=True), BRIEF, tmp_path, progress=False)
    agent = sgnutils.load_agent(tmp_path, env=Shown, space=space)
    assert agent.act(space.sample()) in (0, 1)
    rows = sgnutils.evaluate(agent, 2)
    assert rows[["reward", "steps", "outcome"]].values.tolist() == [[3, 3, "truncated"]] * 2


def test_what_cannot_be_read_or_made_is_named():
    with pytest.raises(ValueError, match="no network can read Sequence"):
        Learner(rl.GymTask(Shown, space=spaces.Sequence(spaces.Discrete(2))), BRIEF)
    with pytest.raises(ValueError, match="Nowhere-v0 cannot be made"):
        Learner(rl.GymTask("Nowhere-v0"), BRIEF)


@pytest.mark.parametrize(
    "settings", [BRIEF, rl.DQNSettings(total_steps=64, validation_episodes=2)], ids=["PPO", "DQN"]
)
def test_an_agent_acts_alone_as_it_does_when_evaluated(settings, tmp_path):
    memory = isinstance(settings, rl.PPOSettings)
    task = rl.GymTask("CartPole-v1", max_episode_steps=12, memory=memory, greedy=True)
    rl.train(task, settings, tmp_path, progress=False)
    agent, lengths = sgnutils.load_agent(tmp_path), []
    for seed in range(6):
        env, over, steps = agent.make_env(), [], 0
        observation = env.reset(seed=seed)[0]
        agent.reset()
        while not any(over):
            observation, _, *over, _ = env.step(agent.act(observation))
            steps += 1
        lengths.append(steps)
    assert sgnutils.evaluate(tmp_path, range(6)).reward.tolist() == lengths
    assert env.spec.max_episode_steps == 12
    assert np.mean(lengths[:2]) == agent.curve.validation_return.max()


def test_ppo_samples_its_actions_in_proportion(tmp_path):
    rl.train(rl.GymTask("CartPole-v1"), BRIEF, tmp_path, progress=False)
    agent = sgnutils.load_agent(tmp_path)
    agent.policy.actor.weight.data.zero_()
    agent.policy.actor.bias.data = torch.tensor([0.2, 0.8]).log()
    assert np.mean([agent.act(np.zeros(4)) for _ in range(600)]) == pytest.approx(0.8, abs=0.05)


def test_runs_reach_the_figures_and_the_command_line(tmp_path, capsys):
    for seed in (0, 1):
        task, folder = rl.GymTask("MountainCar-v0", max_episode_steps=7), f"car/seed-{seed}"
        rl.train(task, BRIEF.replace(seed=seed), tmp_path / folder, progress=False)
    own = rl.GymTask(Shown, space=spaces.Discrete(2))
    rl.train(own, BRIEF, tmp_path / "own", progress=False)
    save_outputs(_own_runs(Request(runs=sgnutils.load_runs(tmp_path))), tmp_path / "out")
    table = pd.read_csv(tmp_path / "out/own_runs_gym.csv")[["Seeds", "Validation", "Test"]]
    np.testing.assert_equal(table.values, [[2, -7, -7], [1, 3, np.nan]])
    cli.main(["evaluate", str(tmp_path / "car/seed-0"), "--episodes", "3"])
    assert "-7.000" in capsys.readouterr().out


def test_a_run_of_the_flat_network_of_release_0_1_goes_on(tmp_path):
    def task():
        return rl.GymTask(Shown, space=spaces.Box(0, 255, (20, 20, 3), np.uint8))

    (old := task()).resuming({"gym": {"flat": True}})
    rl.train(old, BRIEF, tmp_path, progress=False)
    for path in tmp_path.glob("*.pt"):
        stored = read_checkpoint(path)
        torch.save({key: stored[key] for key in stored.keys() - {"gym", "origin"}}, path)
    model = rl.train(task(), BRIEF, tmp_path, resume=True, progress=False)
    assert model.for_actions[0].in_features == 1200


def test_a_checkpoint_cannot_have_a_module_imported(tmp_path):
    rl.train(rl.GymTask("CartPole-v1"), BRIEF, tmp_path, progress=False)
    checkpoint = read_checkpoint(best := tmp_path / "best.pt")
    checkpoint["gym"]["given"]["env"] = "this:CartPole-v1"
    torch.save(checkpoint, best)
    with pytest.raises(ValueError, match="import that first"):
        sgnutils.load_agent(best)
