import gymnasium as gym
import numpy as np
import pytest
import torch

import sgnutils
from sgnutils.models.odometer import WithOdometry
from sgnutils.models.policy import Policy
from sgnutils.rl import ppo
from sgnutils.rl.rollout import Collector, one_step
from sgnutils.task.envs import SGNVectorEnv
from sgnutils.training.room_agent import RoomAgent
from sgnutils.training.settings import Settings


@pytest.mark.parametrize(
    ("ended", "next_value", "expected"),
    [
        # TD errors: 1 + 0.5 * 4 - 2 = 1, then 0.5 * next_value - 4, then 2 + 0.5 * 8 - 2 = 4.
        (False, 2, [1 + 0.25 * -2, -3 + 0.25 * 4, 4]),
        (True, 0, [1 + 0.25 * -4, -4, 4]),  # touched an object: nothing follows
        (True, 6, [1 + 0.25 * -1, -1, 4]),  # timed out: the last view was still worth 6
    ],
)
def test_gae_by_hand(ended, next_value, expected):
    advantage = ppo.advantages(
        reward=torch.tensor([[1.0, 0, 2]]),
        value=torch.tensor([[2.0, 4, 2]]),
        next_value=torch.tensor([[4.0, next_value, 8]]),
        ended=torch.tensor([[False, ended, False]]),
        gamma=0.5,
        gae_lambda=0.5,
    )
    assert advantage[0].tolist() == expected


@pytest.mark.parametrize(
    ("ratio", "advantage", "loss"), [(1.5, 2, -2.4), (0.5, 2, -1), (1.5, -2, 3), (0.5, -2, 1.6)]
)
def test_clipped_loss_by_hand(ratio, advantage, loss):
    assert ppo.clipped_loss(torch.tensor(ratio), torch.tensor(advantage), 0.2) == pytest.approx(
        loss
    )


def collector_for(settings, **arguments):
    torch.manual_seed(0)
    policy = Policy(settings, settings.obs_height, settings.obs_width)
    policy.actor.weight.data *= 100  # so that actions depend on what is seen and remembered
    envs = SGNVectorEnv(
        settings.num_envs, autoreset_mode="SameStep", **settings.task(), **arguments
    )
    return Collector(WithOdometry(envs, settings), policy, settings, seed=0)


@pytest.mark.parametrize("name", ["hard-dense", "paper-easy-dense"])
def test_the_first_ratio_is_one(name):
    settings = sgnutils.preset(
        name, num_envs=6, rollout_steps=8, minibatches=1, max_steps=5, clip_range=1e-4
    )
    collector = collector_for(settings)
    collector.collect()
    rollout = collector.collect()  # starts mid-episode, and holds episode ends
    assert rollout.memory.any() and rollout.done[:, :-1].any()
    optimizer = torch.optim.SGD(collector.model.parameters(), lr=0.1)
    assert ppo.update(collector.model, optimizer, rollout, settings)["clip_fraction"] == 0
    assert ppo.update(collector.model, optimizer, rollout, settings)["clip_fraction"] > 0.5


@pytest.mark.parametrize("term", ["policy", "value", "entropy"])
def test_each_term_pulls_the_right_way(term):
    weights = {f"{name}_weight": float(name == term) for name in ("value", "entropy")}
    settings = Settings(num_envs=8, rollout_steps=8, minibatches=1, **weights)
    collector = collector_for(settings)
    rollout, policy = collector.collect(), collector.model
    steps = rollout.reward, rollout.value, rollout.next_value, rollout.done
    advantage = ppo.advantages(*steps, settings.gamma, settings.gae_lambda)

    def gain():
        outputs = policy(rollout.observation, rollout.first, rollout.memory)
        choice = torch.distributions.Categorical(logits=outputs.logits)
        return {
            "policy": choice.log_prob(rollout.action) * (advantage - advantage.mean()),
            "value": -(outputs.value - advantage - rollout.value).square(),
            "entropy": choice.entropy(),
        }[term].mean()

    before, optimizer = gain(), torch.optim.SGD(policy.parameters(), lr=1e-3)
    ppo.update(policy, optimizer, rollout, settings, policy_weight=float(term == "policy"))
    assert gain() > before


def test_a_timeout_is_valued_from_the_final_view_and_memory(room):
    settings = sgnutils.preset(
        "easy-dense", num_envs=1, minibatches=1, rollout_steps=4, max_steps=3, device="cpu"
    )
    collector = collector_for(settings, episodes=[room])
    rollout = collector.collect()

    agent = RoomAgent(settings)
    env, memory, odometer = agent.make_env(), agent.policy.blank_memory(1), agent._odometer
    views = [env.reset(options={"episode": room})[0]]
    views += [env.step(action)[0] for action in rollout.action[0, :3].tolist()]
    for view, action in zip(views, rollout.action[0].numpy(), strict=True):
        batch = {key: value[None] for key, value in view.items()}
        inputs = one_step(batch | {"odometry": odometer.read()}, "cpu")
        outputs = collector.model(inputs, torch.tensor([[False]]), memory)
        memory = outputs.memory
        odometer.record(action[None])
    assert rollout.done[0].tolist() == [False, False, True, False]
    assert rollout.next_value[0, 2].item() == pytest.approx(outputs.value.item(), abs=1e-5)
    assert rollout.value[0, 3] == rollout.value[0, 0]  # the same room again, with a blank memory


def test_nothing_follows_a_touch(room):
    room["agent"]["x"] = 6.8
    rollout = collector_for(Settings(num_envs=8, rollout_steps=8), episodes=[room]).collect()
    assert rollout.done.any() and not rollout.next_value[rollout.done].any()


class Riddle(gym.Env):
    """A light is on or off, then hidden. One word asks for its state, one for the opposite.

    Without either memory or language, the best score is one half.
    """

    observation_space = gym.spaces.Dict(
        image=gym.spaces.Box(0, 255, (8, 8, 3), np.uint8),
        instruction=gym.spaces.MultiDiscrete([19]),
    )
    action_space = gym.spaces.Discrete(3)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.light, self.word = self.np_random.integers(2, size=2)
        self.steps = 0
        return self.view(255 * self.light), {}

    def step(self, action):
        self.steps += 1
        if self.steps < 3:
            return self.view(128), 0.0, False, False, {}
        won = action == self.light ^ self.word
        return (
            self.view(128),
            float(won),
            True,
            False,
            {"outcome": "success" if won else "wrong_object"},
        )

    def view(self, level):
        return {
            "image": np.full((8, 8, 3), level, np.uint8),
            "instruction": np.array([1 + self.word]),
        }


def test_ppo_learns_a_task_that_needs_memory_and_language():
    settings = Settings(
        channels=(8, 16, 16),
        sentence_size=16,
        dense_size=32,
        memory_size=32,
        num_envs=32,
        rollout_steps=6,
        minibatches=2,
        reward_scale=1,
        entropy_weight=0.15,
    )
    torch.manual_seed(0)
    policy = Policy(settings, 8, 8)
    optimizer = torch.optim.Adam(policy.parameters(), lr=5e-3)
    envs = gym.vector.SyncVectorEnv([Riddle] * 32, autoreset_mode="SameStep")
    collector = Collector(WithOdometry(envs, settings), policy, settings, 0)
    scores = []
    for _ in range(150):
        rollout = collector.collect()
        scores.append(rollout.reward[rollout.done].mean().item())
        ppo.update(policy, optimizer, rollout, settings)
    assert np.mean(scores[:3]) < 0.6 and np.mean(scores[-10:]) > 0.95
