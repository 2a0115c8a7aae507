import math

import numpy as np
import pytest
import torch
from conftest import Sealed, interrupt, learner_for, weights

import sgnutils
from sgnutils.models.odometer import Odometer
from sgnutils.rl.rollout import Collector
from sgnutils.task.rewards import dense
from sgnutils.training import room_task
from sgnutils.training.hindsight import column_mask, touched_place
from sgnutils.training.presets import PRESETS

SMALL = dict(num_envs=16, rollout_steps=8, minibatches=2, max_steps=10, step_length=2, device="cpu")
SMALL |= dict(total_steps=1536, checkpoint_steps=512, validation_episodes=4, hindsight_batch=4)


def trained(settings, folder, **more):
    sgnutils.train(settings, folder, progress=False, **more)
    return weights(folder / "last.pt")


@pytest.mark.parametrize("name", ["hindsight-quick", "hindsight-hard-dense", "hindsight-extended"])
def test_it_needs_nothing_of_the_simulator_and_resumes_exactly(name, tmp_path, patch):
    longer = SMALL | dict(max_steps=20, num_envs=32, total_steps=2048, checkpoint_steps=1024)
    settings = sgnutils.preset(name, **longer, test=sgnutils.generate_episodes("easy", 1))
    whole = trained(settings, tmp_path / "whole")
    assert not torch.equal(whole, trained(settings.replace(word_weight=0), tmp_path / "other"))
    patch(room_task, "SGNVectorEnv", Sealed)
    with pytest.raises(KeyboardInterrupt):
        trained(settings, tmp_path / "sealed", on_checkpoint=interrupt)
    assert torch.equal(trained(settings, tmp_path / "sealed", resume=True), whole)


@pytest.mark.parametrize("name", [name for name in PRESETS if name.startswith("hindsight-")])
def test_no_preset_has_labels_or_a_changed_reward(name):
    settings = sgnutils.preset(name)
    assert not (settings.needs_labels or settings.demonstrations or settings.wrong_object_penalty)


def test_the_place_and_its_mask_by_hand():
    settings = sgnutils.preset("hindsight-quick", step_length=1, turn_angle=90)
    odometer, readings = Odometer(settings, 1), []
    for action in [2, 2, 2, 2, 0, 2]:  # 4 m ahead, a left turn and 1 m; the object is 1 m further
        readings.append(odometer.read()[0])
        odometer.record(np.array([action]))
    place = touched_place(torch.tensor(np.array(readings)), torch.tensor(odometer.read()))
    assert place.tolist() == pytest.approx([4 + 2j, 3 + 2j, 2 + 2j, 1 + 2j, 2j, 2], abs=1e-5)
    centre = 24 - 18 / math.tan(math.radians(30)) * 2 / 4  # the pixel column of 4 + 2j
    assert column_mask(place[:1], 48, settings).argmax() == int(centre)


@pytest.mark.parametrize("target", ["blue box", "red box"])
def test_the_losses_pull_attention_to_a_win_and_push_it_from_a_loss(room, target):
    room["instruction"] = target  # walking straight on touches the blue box
    settings = sgnutils.preset("hindsight-quick", **SMALL, episodes=[room], validation=[room])
    learner = learner_for(settings)
    hindsight, forward = learner.extra.hindsight, lambda: {"forced_action": np.full(16, 2)}
    rollout = Collector(learner.envs, learner.model, settings, 0, forward).collect()
    hindsight.see(rollout, 0)
    optimizer = torch.optim.Adam([*learner.model.parameters(), *hindsight.parameters()], 0.01)
    start = {name: part[:1, :1] for name, part in rollout.observation.items()}
    for _ in range(30):
        outputs = learner.model(start, rollout.first[:1, :1], learner.model.blank_memory(1))
        optimizer.zero_grad()
        sum((terms := hindsight(outputs, {})).values()).backward()
        optimizer.step()
    on_the_blue_box = outputs.focus.softmax(dim=1)[0, 5:7].sum()
    assert on_the_blue_box > 0.9 if target == "blue box" else on_the_blue_box < 0.05
    assert terms["word_loss"] < 0.1


@pytest.mark.parametrize("fusion", ["gate", "concat", "film"])
def test_it_works_with_the_papers_network_and_any_fusion(fusion):
    own = dict(location_weight=1, word_weight=1, fusion=fusion, obs_width=24, obs_height=18)
    *_, log = learner_for(sgnutils.preset("paper-easy-dense", **SMALL, **own)).stage()
    assert log["location_loss"] > 0 and log["word_loss"] > 0


def test_a_location_loss_of_ones_own_is_the_one_that_trains():
    def constant(attention, mask, won):
        assert torch.allclose(attention.sum(dim=1), torch.ones(len(won)))
        return 7 + 0 * (attention * mask).sum()

    settings = sgnutils.preset("hindsight-quick", **SMALL, location_loss=constant)
    *_, log = learner_for(settings).stage()
    assert log["location_loss"] == pytest.approx(7)
    with pytest.raises(ValueError, match="with a gradient"):
        list(learner_for(settings.replace(location_loss=lambda *_: 1.0)).stage())
    with pytest.raises(ValueError, match="no effect"):
        sgnutils.preset("quick", location_loss=constant)


@pytest.mark.parametrize("power, ratio", [(0, 1), (1, 2), (2, 4)])
def test_early_frames_are_drawn_more_often(room, power, ratio):
    room["instruction"] = "blue box"
    given = dict(episodes=[room], validation=[room], hindsight_early=power)
    settings = sgnutils.preset("hindsight-quick", **SMALL, **given)
    learner = learner_for(settings)
    hindsight, forward = learner.extra.hindsight, lambda: {"forced_action": np.full(16, 2)}
    rollout = Collector(learner.envs, learner.model, settings, 0, forward).collect()
    hindsight.see(rollout, 0)
    second_episode = int(rollout.done[0].nonzero()[0]) + 1
    counts = hindsight._draw(50_000)[:, 0].bincount().double()
    for first in (0, second_episode):
        assert float(counts[first] / counts[first + 1]) == pytest.approx(ratio, rel=0.06)


def test_the_size_of_the_rewards_does_not_matter():
    def last_log(factor):
        own = dict(reward=lambda step: dense(step) / factor, reward_scale=factor / 8)
        return list(learner_for(sgnutils.preset("hindsight-quick", **SMALL, **own)).stage())[-1]

    assert last_log(1) == last_log(64) and last_log(1)["word_loss"] > 0
