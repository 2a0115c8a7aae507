from collections import Counter

import numpy as np
import pytest
import torch
from conftest import learner_for

import sgnutils
from sgnutils.rl.muon import Muon, orthogonalized
from sgnutils.task.envs import SGNVectorEnv
from sgnutils.training.presets import PRESETS
from sgnutils.training.supervised import Labeler

SWITCHED_OFF = {
    "crop_top": 0,
    "film": False,
    "spotlight": False,
    "odometry": False,
    "shortcut": False,
    "optimizer": "adam",
    "warmup_share": 0,
    "imitation_weight": 0,
    "perception_weight": 0,
    "goal_weight": 0,
    "wrong_object_penalty": 0,
}


@pytest.mark.parametrize("name", [name for name in PRESETS if name.startswith("paper-")])
def test_the_papers_method_has_no_supervised_ingredient(name):
    assert sgnutils.preset(name).replace(**SWITCHED_OFF) == sgnutils.preset(name)
    assert not sgnutils.preset(name).needs_labels and not sgnutils.preset(name).greedy


@pytest.mark.parametrize("switch", SWITCHED_OFF)
def test_each_ingredient_can_be_switched_off_and_matters(tiny, switch):
    def actor_after_training(settings):
        learner = learner_for(settings)
        list(learner.stage())
        return learner.model.actor.weight

    on = tiny.replace(
        difficulty="hard",
        step_length=2,
        max_steps=20,
        total_steps=128,
        wrong_object_penalty=5,
        imitation_weight=0.1,
    )
    assert not torch.equal(
        actor_after_training(on), actor_after_training(on.replace(**{switch: SWITCHED_OFF[switch]}))
    )


@pytest.mark.parametrize("term", ["imitation_loss", "perception_loss", "goal_loss"])
def test_each_loss_falls_when_it_alone_is_learned(tiny, term):
    none = dict(warmup_share=0, imitation_weight=0, perception_weight=0, goal_weight=0)
    alone = none | {term.replace("loss", "weight"): 10, "value_weight": 0, "entropy_weight": 0}
    learner = learner_for(
        tiny.replace(**alone, difficulty="hard", total_steps=2560, checkpoint_steps=2560)
    )
    losses = [log[term] for log in learner.stage()]
    assert 0 < np.mean(losses[-8:]) < 0.85 * np.mean(losses[:2])


def test_the_penalty_is_taken_off_the_reward(room):
    room["instruction"], room["agent"]["x"] = "red box", 6.5
    envs = SGNVectorEnv(1, episodes=[room], reward="sparse", wrong_object_penalty=5)
    envs.reset()
    assert envs.step([2])[1].tolist() == [-5.01]


def test_muon_steps_against_the_gradient():
    weight = torch.zeros(16, 16, requires_grad=True)
    weight.grad = torch.eye(16)
    Muon([weight], lr=0.1).step()
    assert (weight.diagonal() < -0.05).all()


@pytest.mark.parametrize("difficulty", ["easy", "hard"])
def test_the_teacher_nearly_always_arrives(difficulty):
    envs = SGNVectorEnv(64, difficulty=difficulty, autoreset_mode="SameStep")
    envs.reset(seed=0)
    label, outcomes = Labeler(envs, 20), Counter()
    for _ in range(200):
        if info := envs.step(label()["action"])[4]:
            outcomes.update(info["final_info"]["outcome"][info["_final_info"]])
    assert outcomes["success"] > 0.98 * outcomes.total() > 400


def test_labels_of_a_known_room(room):
    envs = SGNVectorEnv(1)
    envs.reset(options={"episode": room})
    labels = {name: value[0] for name, value in Labeler(envs, 20)().items()}
    # The blue box fills pixel columns 36 to 43, and the red one 22 to 27.
    assert labels["color"].tolist() == [6] * 5 + [0, 0, 6, 6, 2, 2] + [6] * 9
    assert np.flatnonzero(labels["focus"]).tolist() == [9, 10]
    assert np.flatnonzero(labels["candidate"]).tolist() == [5, 6, 9, 10]
    assert labels["action"] == 2
    assert labels["goal"][:2] == pytest.approx([0, 2])  # straight ahead


def test_muon_evens_out_singular_values():
    torch.manual_seed(0)
    left, right = torch.linalg.qr(torch.randn(40, 16))[0], torch.linalg.qr(torch.randn(16, 16))[0]
    result = orthogonalized(left * torch.linspace(1, 10, 16) @ right)
    diagonal = (left.T @ result @ right.T).diagonal()
    assert diagonal.min() > 0.6 and diagonal.max() < 1.25
