import gymnasium as gym
import numpy as np
import pytest
import torch

from sgnutils import rl
from sgnutils.rl import dqn


class Table(torch.nn.Module):
    """Two verbs and three objects, whatever it sees."""

    def __init__(self, verbs, objects):
        super().__init__()
        self.verbs = torch.nn.Parameter(torch.tensor(verbs))
        self.objects = torch.nn.Parameter(torch.tensor(objects))

    def blank_memory(self, n):
        return torch.zeros(n, 0)

    def forward(self, observation, first, memory):
        self.heads = [head.expand(len(first), 1, -1) for head in (self.verbs, self.objects)]
        self.logits = dqn.combined(self.heads)
        return self


MASK = np.array([[1, 1, 0, 1, 1, 0]])  # the third object is not there


@pytest.mark.parametrize("terminated, target", [(False, 0.1 + 0.5 * (1 + 2) / 2), (True, 0.1)])
def test_both_heads_learn_one_target_from_the_allowed_objects(terminated, target):
    model, older = Table([0.0, 0.5], [9.0, 0.0, 0.0]), Table([1.0, 0.0], [0.0, 2.0, 50.0])
    batch = {"now.action_mask": MASK, "next.action_mask": MASK, "action": np.array([3])}
    batch |= {"reward": np.array([0.1]), "terminated": np.array([terminated])}
    dqn.loss(model, older, batch, gamma=0.5).backward()
    assert model.verbs.grad.tolist() == pytest.approx([0, (0.5 - target) / 2])
    assert model.objects.grad.tolist() == [1 / 2, 0, 0]  # its error is clipped to 1
    assert older.verbs.grad is None


def test_neither_the_best_nor_a_random_action_is_a_masked_one():
    model, rng = Table([0.0, 1.0], [0.0, 2.0, 50.0]), np.random.default_rng(0)
    observation = {"action_mask": torch.tensor(MASK).expand(800, 1, 6)}
    assert set(dqn.choose(model, observation, 0, rng)) == {4}
    shares = np.bincount(dqn.choose(model, observation, 0.4, rng), minlength=6) / 800
    assert shares.tolist() == pytest.approx([0.04, 0.16, 0, 0.16, 0.64, 0], abs=0.04)


def test_replay_forgets_the_oldest_steps_and_favours_rewarded_ones():
    replay, rng = dqn.Replay(100), np.random.default_rng(0)
    for steps in np.arange(120).reshape(-1, 30):
        replay.add({"step": steps, "reward": np.isin(steps, [5, 50]) - 0.1})
    drawn = replay.sample(20_000, 0.25, rng)["step"]
    assert set(drawn) == set(range(20, 120))
    assert (drawn == 50).mean() == pytest.approx(0.25 + 0.75 / 100, abs=0.01)


def test_a_time_out_is_stored_with_its_last_observation():
    task = rl.GymTask("CartPole-v1", max_episode_steps=3)
    learner = dqn.DQNLearner(task, rl.DQNSettings(num_envs=1, total_steps=4, device="cpu"))
    list(learner.stage())
    steps = learner.replay.steps
    position, speed = steps["now.observation"][2, :2]
    assert steps["next.observation"][2, 0] == pytest.approx(position + 0.02 * speed)
    assert not steps["terminated"].any()


def test_a_resumed_run_equals_an_unbroken_one(tmp_path):
    def interrupt(curve):
        if len(curve) == 2:
            raise KeyboardInterrupt

    task = rl.GymTask("CartPole-v1", max_episode_steps=20)
    settings = rl.DQNSettings(
        total_steps=480, checkpoint_steps=160, replay_steps=200, target_steps=100
    )
    rl.train(task, settings, tmp_path / "whole", progress=False)
    with pytest.raises(KeyboardInterrupt):
        rl.train(task, settings, tmp_path / "broken", progress=False, on_checkpoint=interrupt)
    rl.train(task, settings, tmp_path / "broken", progress=False)
    one, other = (torch.load(tmp_path / name / "last.pt")["policy"] for name in ("whole", "broken"))
    assert all(one[name].equal(other[name]) for name in one)


def test_it_solves_cartpole(tmp_path):
    class Solved(Exception):
        pass

    def stop_once_solved(curve):
        if curve.validation_return.max() >= gym.spec("CartPole-v1").reward_threshold:
            raise Solved

    options = {"progress": False, "on_checkpoint": stop_once_solved}
    with pytest.raises(Solved):
        for seed in (0, 1):  # DQN is chaotic, and processors round differently
            settings = rl.DQNSettings(total_steps=200_000, seed=seed)
            rl.train(rl.GymTask("CartPole-v1"), settings, tmp_path / str(seed), **options)
