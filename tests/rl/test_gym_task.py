"""The learner on tasks other than the room."""

import gymnasium as gym
import numpy as np
import pandas as pd
import pytest
import torch
from conftest import interrupt
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from torch import nn

from sgnutils import rl
from sgnutils.rl.learner import Learner

SHORT = rl.PPOSettings(
    total_steps=768, checkpoint_steps=256, num_envs=4, epochs=2, validation_episodes=2
)


def curve_of(task, settings, folder, **more):
    rl.train(task, settings, folder, progress=False, **more)
    return pd.read_csv(folder / "curve.csv")


def test_cartpole_is_solved_with_the_default_settings(tmp_path):
    curve = curve_of(rl.GymTask("CartPole-v1"), rl.PPOSettings(total_steps=100_000), tmp_path)
    assert curve.validation_return.max() >= 450


def test_a_resumed_run_equals_an_uninterrupted_one_and_no_other_task_takes_its_folder(tmp_path):

    task = rl.GymTask("CartPole-v1")
    with pytest.raises(KeyboardInterrupt):
        curve_of(task, SHORT, tmp_path / "cut", on_checkpoint=interrupt, tensorboard=True)
    cut = curve_of(task, SHORT, tmp_path / "cut", tensorboard=True)
    whole = curve_of(task, SHORT, tmp_path / "whole")
    assert cut.value_loss.tolist() == whole.value_loss.tolist()
    logged = EventAccumulator(str(tmp_path / "cut/tensorboard")).Reload().Scalars("entropy")
    assert {e.step: e.value for e in logged} == pytest.approx(
        dict(cut[["steps", "entropy"]].values)
    )
    with pytest.raises(ValueError, match="task='CartPole-v1"):
        curve_of(rl.GymTask("Acrobot-v1"), SHORT, tmp_path / "cut")


class Doors(gym.Env):
    """A sign names one of 20 doors, and then goes blank for `wait` steps. Half are locked."""

    action_space = gym.spaces.Discrete(20)
    observation_space = gym.spaces.Dict(
        sign=gym.spaces.Discrete(3), action_mask=gym.spaces.MultiBinary(20)
    )

    def __init__(self, wait=0):
        self.wait = wait

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.sign, self.left = int(self.np_random.integers(1, 3)), self.wait
        return self.view(self.sign), {}

    def step(self, action):
        assert action % 2 == 0
        self.left -= 1
        return (
            self.view(0),
            float(self.left < 0 and action == 6 * self.sign),
            self.left < 0,
            False,
            {},
        )

    def view(self, sign):
        return {"sign": sign, "action_mask": np.arange(1, 21, dtype=np.int8) % 2}


class Recurrent(nn.Module):
    def __init__(self, settings, observation_space, action_space):
        super().__init__()
        self.embedding, self.cell = nn.Embedding(3, 16), nn.GRUCell(16, 16)
        self.actor, self.critic = nn.Linear(16, action_space.n), nn.Linear(16, 1)

    def blank_memory(self, n):
        return torch.zeros(n, 16)

    def forward(self, observation, first, memory):
        states = []
        for t, sign in enumerate(observation["sign"].T):
            states.append(memory := self.cell(self.embedding(sign), memory * ~first[:, t, None]))
        state = torch.stack(states, 1)
        return rl.Outputs(self.actor(state), self.critic(state)[..., 0], memory)


@pytest.mark.parametrize(
    "arguments",
    [{}, {"model": Recurrent, "wait": 1}, {"memory": True, "wait": 1}],
    ids=["dense", "own GRU", "default GRU"],
)
def test_masked_actions_are_never_taken_and_the_right_one_is_learned(arguments, tmp_path):
    settings = rl.PPOSettings(
        total_steps=8000, rollout_steps=8, epochs=3, learning_rate=0.01, entropy_weight=0.4
    )
    curve = curve_of(rl.GymTask(Doors, greedy=True, **arguments), settings, tmp_path)
    assert curve.validation_return.iloc[-1] == 1 and curve.entropy.max() < np.log(10)


def test_muon_leaves_a_large_action_head_to_adam():
    learner = Learner(rl.GymTask(Doors), SHORT.replace(optimizer="muon"))
    shapes = [[*weight.shape] for weight in learner.optimizer.param_groups[1]["params"]]
    assert [20, 64] not in shapes and [64, 64] in shapes


def test_an_extra_loss_is_minimised_and_logged_by_name(tmp_path):
    def push_left(outputs, batch):
        return -outputs.logits.log_softmax(dim=2)[..., 0].mean()

    task = rl.GymTask("CartPole-v1", extra_loss=push_left)
    losses = curve_of(task, SHORT.replace(learning_rate=0.01), tmp_path).push_left
    assert losses.iloc[-1] < 0.2 * np.log(2)


def test_continuous_actions_are_refused(tmp_path):
    with pytest.raises(ValueError, match="must be Discrete"):
        curve_of(rl.GymTask("Pendulum-v1"), SHORT, tmp_path / "run")
    assert not (tmp_path / "run").exists()
