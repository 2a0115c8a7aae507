"""The ablation switches, and parts of a user's own."""

from collections import Counter
from random import Random

import cloudpickle
import gymnasium as gym
import pytest
import torch
from conftest import CELL, learner_for, run_cell
from torch import nn

import sgnutils
from sgnutils.models.encoders import ImageEncoder
from sgnutils.models.fusion import Concatenation, FiLM
from sgnutils.models.memory import LSTMMemory, NoMemory
from sgnutils.task.generator import training_episode


class Pooled(nn.Module):
    def __init__(self, settings, height, width):
        super().__init__()
        self.layers = nn.Sequential(nn.AvgPool2d(6), nn.Conv2d(3, 5, 1), nn.BatchNorm2d(5))

    def forward(self, images, sentence):
        return self.layers(images.permute(0, 3, 1, 2) / 255)


@pytest.mark.parametrize(
    "change",
    [
        {"fusion": "concat"},
        {"fusion": "film"},
        {"fusion": run_cell(CELL)},
        {"encoder": Pooled},
        {"memory": "lstm"},
        {"memory": "none"},
        {"coordconv": True},
    ],
    ids=str,
)
def test_each_switch_trains_with_a_first_ratio_of_one(tiny, change):
    learner = learner_for(tiny.replace(minibatches=1, **change))
    assert [log["kl"] for log in learner.stage()] == pytest.approx([0, 0], abs=1e-7)


def test_an_own_part_must_be_passed_again(quickly_tested, tmp_path):
    sgnutils.train(quickly_tested.replace(encoder=Pooled, total_steps=64), tmp_path, progress=False)
    with pytest.raises(ValueError, match=r"load_agent\(folder, encoder=Pooled\)"):
        sgnutils.load_agent(tmp_path)
    assert isinstance(sgnutils.load_agent(tmp_path, encoder=Pooled).policy.vision, Pooled)


def test_an_own_reward(room):
    env = gym.make("SGN-Easy-v0", reward=lambda step: 2 * step.progress - step.distance)
    env.reset(options={"episode": room})
    assert env.step(2)[1] == 2 * 0.5 - 6.5
    env = gym.make("SGN-Easy-v0", reward=lambda step: 1.0)
    env.reset(seed=0)
    with pytest.raises(ValueError, match="one number for each"):
        env.step(2)


def test_exposure_by_sentence(tiny):
    rng, settings = Random(0), tiny.replace(exposure="sentence")
    kinds = Counter(training_episode(settings, rng).instruction.kind for _ in range(2000))
    assert kinds["plain"] / 2000 == pytest.approx(34 / 174, abs=0.03)


def test_concatenation_and_film():
    maps, sentence = torch.tensor([[[[1.0, -2.0]]]]), torch.tensor([[3.0]])
    assert Concatenation(1, 1)(maps, sentence).tolist() == [[[[1, -2]], [[3, 3]]]]
    film = FiLM(1, 1)
    film.load_state_dict({"weight": torch.tensor([[1.0], [2.0]]), "bias": torch.zeros(2)})
    assert film(maps, sentence).tolist() == [[[[4 * 1 + 6, 0]]]]


def test_the_lstm_is_torchs_and_no_memory_has_none():
    steps, ours, theirs = torch.randn(3, 2, 4), LSTMMemory(4, 5), nn.LSTM(4, 5)
    theirs.load_state_dict({f"{name}_l0": weight for name, weight in ours.state_dict().items()})
    memory = torch.zeros(2, 10)
    for now in steps:
        memory = ours(now, memory)
    assert torch.allclose(memory[:, :5], theirs(steps)[0][-1], atol=1e-6)
    blank = NoMemory(4, 5)
    assert torch.equal(blank(steps[0], torch.ones(2, 5)), blank(steps[0], torch.zeros(2, 5)))


@pytest.mark.parametrize("coordconv", [False, True])
def test_only_coordconv_tells_apart_the_columns_of_a_blank_image(coordconv):
    encoder = ImageEncoder(sgnutils.preset("paper-easy-dense", coordconv=coordconv), 60, 80)
    maps = encoder(torch.zeros(1, 60, 80, 3, dtype=torch.uint8), None)
    assert torch.allclose(maps[..., 3], maps[..., 15], atol=1e-4) != coordconv


def test_settings_hold_the_part_and_only_a_file_gets_a_label(tiny, room):
    def bonus(size):
        return lambda step: step.progress + size

    mine = tiny.replace(reward=(reward := bonus(1)), test=[room])
    assert mine.reward is reward and mine.task()["reward"] is reward
    labels = [tiny.replace(reward=each).to_dict()["reward"] for each in map(bonus, (1, 1, 2))]
    assert mine.to_dict()["reward"] == labels[0] == labels[1] != labels[2]
    assert cloudpickle.loads(cloudpickle.dumps(mine)).to_dict() == mine.to_dict()
    assert labels[0].startswith("lambda@") and len(repr(mine)) < len(repr(tiny)) + 200
