"""models/paper.py is the network that the presets run, and a copy of it is no ablation."""

import runpy
import shutil

import pytest
import torch
from conftest import learner_for

import sgnutils
from sgnutils.models import paper
from sgnutils.models.policy import Policy
from sgnutils.training.presets import PRESETS
from sgnutils.training.room_agent import make_network


def with_switches_off(settings, *spaces):
    return Policy(settings, settings.obs_height, settings.obs_width)


def assert_same_weights(one, other):
    torch.testing.assert_close(one.model.state_dict(), other.model.state_dict(), rtol=0, atol=0)


def test_the_paper_presets_run_it_and_no_others_do():
    for name, settings in PRESETS.items():
        assert (type(make_network(settings)) is paper.PaperNetwork) == name.startswith("paper-")


@pytest.mark.parametrize("change", [{"memory": "lstm"}, {"crop_top": 0.2}, {"location_weight": 1}])
def test_a_switch_is_never_ignored(change):
    assert type(make_network(sgnutils.preset("paper-easy-dense", **change))) is Policy


@pytest.mark.parametrize("name", ["paper-224", "paper-hard-dense"])
def test_a_copy_starts_from_the_same_weights_and_makes_the_same_update(name, tmp_path):
    copy = runpy.run_path(shutil.copy(paper.__file__, tmp_path))["PaperNetwork"]
    # 18 frames are more than the large network's convolutions take at once.
    short = dict(num_envs=3, minibatches=1, rollout_steps=6, total_steps=18, max_steps=4)
    settings = sgnutils.preset(name, **short, seed=3, device="cpu")
    preset, *others = (
        learner_for(settings.replace(architecture=network))
        for network in ("gated", copy, with_switches_off)
    )
    before = preset.model.dense.weight.clone()
    for other in others:
        assert_same_weights(preset, other)
    log = list(preset.stage())
    assert not preset.model.dense.weight.equal(before)
    for other in others:
        assert list(other.stage()) == log
        assert_same_weights(preset, other)


def test_the_first_convolution_sees_centred_and_scaled_pixels():
    vision = paper.Convolutions(sgnutils.preset("paper-easy-dense"))
    images = torch.randint(256, (2, 60, 80, 3), dtype=torch.uint8)
    maps = (images.permute(0, 3, 1, 2) - 110.0) / 64
    for conv in vision.convs:
        maps = conv(maps).relu()
    torch.testing.assert_close(vision(images), maps, atol=1e-4, rtol=0)


def test_the_papers_network_reads_free_text():
    agent, episodes = sgnutils.load_agent("paper-easy-dense"), sgnutils.generate_episodes("easy", 8)
    shouted = sgnutils.reworded(agent, lambda sentence: f"{sentence}!".upper())
    assert sgnutils.evaluate(shouted, episodes).equals(sgnutils.evaluate(agent, episodes))
