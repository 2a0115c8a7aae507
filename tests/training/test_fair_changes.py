"""A change to a run changes what it says, and leaves a task that can be learned."""

import pytest
import torch
from conftest import interrupt, learner_for, weights
from torch import nn

import sgnutils
from sgnutils import migrations, rl
from sgnutils.rl import learner
from sgnutils.rl.muon import output_weights

FEW = dict(num_envs=64, obs_width=16, obs_height=12, step_length=2, validation_episodes=2)


def stage(name, reward, steps=4096, **changes):
    own = FEW | dict(total_steps=steps, reward=reward) | changes
    list((learner := learner_for(sgnutils.preset(name, **own))).stage())
    return learner


def test_a_wrong_object_is_no_win_though_its_cost_varies():
    near_miss = stage("hindsight-quick", lambda s: 10 * s.success - s.wrong_object * s.distance)
    assert 0 <= near_miss.extra.hindsight._wins.threshold < 10


@pytest.mark.parametrize("name", ["hindsight-quick", "objects-easy-sparse"])
@pytest.mark.parametrize(
    "reward",
    [lambda s: 10 * s.success + s.wrong_object * s.distance, lambda s: s.wrong_object - 0.01],
    ids=["a prize that varies", "a prize for losing"],
)
def test_a_reward_that_would_be_misread_is_refused_early(name, reward):
    with pytest.raises(ValueError, match="was wrong about"):
        stage(name, reward, steps=8192)


def test_a_reward_that_tells_nothing_is_refused(patch):
    patch("sgnutils.training.object_centric._PATIENCE", 20)
    with pytest.raises(ValueError, match="neither locates the target nor"):
        stage("objects-easy-sparse", lambda step: 0 * step.progress)


@pytest.mark.parametrize("change", [{"step_length": 0.1}, {"step_length": 0.1, "max_steps": 50}])
def test_a_variant_that_cannot_be_won_is_refused(change, tmp_path):
    with pytest.raises(ValueError, match="'short'.* wins only 0%.*raise max_steps"):
        sgnutils.ablate("quick", {"short": change}, cache=tmp_path)


def test_so_is_a_run_whose_limit_was_not_chosen(tmp_path):
    with pytest.raises(ValueError, match="raise max_steps"):
        sgnutils.train(sgnutils.preset("quick", difficulty="hard", step_length=0.05), tmp_path)
    learner_for(sgnutils.preset("quick", step_length=0.1, max_steps=200))


def test_the_crop_counts_once():
    layers = dict(obs_width=96, obs_height=96, kernels=((8, 8), (4, 4), (4, 4)), strides=(4, 2, 2))
    network = learner_for(sgnutils.preset("paper-easy-dense", crop_top=1 / 3, **layers)).model
    assert network.fused_shape == (64, 2, 4)  # 64 rows become 15, 6 and 2


class Extracting(nn.Module):
    def __init__(self, settings, observation_space, action_space):
        super().__init__()
        self.extractor = nn.Sequential(nn.Linear(4, 16), nn.Linear(16, 16))
        self.actor = nn.Sequential(nn.Linear(16, 16), nn.Linear(16, 2))

    def blank_memory(self, n):
        return torch.zeros(n, 0)

    def forward(self, observation, first, memory):
        logits = self.actor(self.extractor(observation["observation"]))
        return rl.Outputs(logits, logits.sum(dim=2), memory)


POLE = rl.PPOSettings(total_steps=256, checkpoint_steps=128, num_envs=4, validation_episodes=2)


def test_muon_leaves_only_the_actors_last_layer_to_adam(tmp_path, patch):
    task, settings = rl.GymTask("CartPole-v1", model=Extracting), POLE.replace(optimizer="muon")
    now = learner.Learner(task, settings)
    hidden = now.model.extractor[1].weight, now.model.actor[0].weight
    assert set(now.optimizer.param_groups[1]["params"]) == set(hidden)

    patch(learner, "output_weights", migrations.adams_share)  # as release 0.2.0 trained it
    rl.train(task, settings, tmp_path / "whole")
    with pytest.raises(KeyboardInterrupt):
        rl.train(task, settings, tmp_path / "cut", on_checkpoint=interrupt)
    patch(learner, "output_weights", output_weights)
    rl.train(task, settings, tmp_path / "cut", resume=True)
    assert weights(tmp_path / "cut/last.pt").equal(weights(tmp_path / "whole/last.pt"))


@pytest.mark.parametrize("change", [{"is_slippery": True}, {"map_name": "8x8"}, {"greedy": True}])
def test_a_run_with_other_arguments_is_not_resumed(change, tmp_path):
    rl.train(rl.GymTask("FrozenLake-v1", is_slippery=False), POLE, tmp_path)
    record = (tmp_path / "run.json").read_text()
    with pytest.raises(ValueError, match=f"other settings .{min(change)}="):
        other = rl.GymTask("FrozenLake-v1", **{"is_slippery": False} | change)
        rl.train(other, POLE, tmp_path, resume=True)
    assert (tmp_path / "run.json").read_text() == record


@pytest.mark.parametrize("name", ["hindsight-quick", "objects-quick"])
def test_a_notebooks_torch_settings_change_nothing(name, room, tmp_path):
    settings = sgnutils.preset(name, **FEW | dict(num_envs=8, total_steps=64, max_steps=6))
    usual = sgnutils.evaluate(sgnutils.train(settings, tmp_path / "usual"), [room])
    torch.set_default_dtype(torch.float64)
    try:
        with torch.inference_mode():
            sgnutils.train(settings, tmp_path / "odd")
            assert sgnutils.evaluate(tmp_path / "odd", [room]).equals(usual)
            assert torch.get_default_dtype() == torch.float64 and not torch.is_grad_enabled()
    finally:
        torch.set_default_dtype(torch.float32)
    assert weights(tmp_path / "odd/last.pt").equal(weights(tmp_path / "usual/last.pt"))
