"""Collecting the next rollout during each update."""

import copy
import time

import pandas as pd
import pytest
import torch
from conftest import interrupt

import sgnutils
from sgnutils import rl
from sgnutils.rl.learner import Learner
from sgnutils.rl.rollout import Collector, overlapped
from sgnutils.training.hindsight import Hindsight

SMALL = dict(num_envs=16, minibatches=2, max_steps=10, step_length=2, hindsight_batch=4)
SMALL |= dict(total_steps=1500, checkpoint_steps=500, validation_episodes=4, device="cpu")


def test_a_rollout_is_played_with_the_weights_of_one_update_before():
    settings = rl.PPOSettings(num_envs=2, rollout_steps=3, device="cpu")
    learner = Learner(rl.GymTask("CartPole-v1"), settings)
    critic, values = learner.model.critic, []
    torch.nn.init.zeros_(critic.weight), torch.nn.init.zeros_(critic.bias)
    collector = Collector(learner.envs, copy.deepcopy(learner.model), settings, seed=0)
    for rollout in overlapped(collector, learner.model, steps=25):
        values.append(rollout.value.unique().tolist())
        critic.bias.data += 1  # so that a value counts the updates
    assert values == [[0], [0], [1], [2], [3]]


@pytest.mark.filterwarnings("ignore:.*other code")
@pytest.mark.parametrize("slow", [(Collector, "_step"), (Hindsight, "forward")])
def test_neither_a_slow_thread_nor_an_interrupt_changes_the_run(slow, tmp_path, patch):

    def curve(folder, **more):
        sgnutils.train(settings, tmp_path / folder, progress=False, **more)
        return pd.read_csv(tmp_path / folder / "curve.csv").drop(columns=["seconds", "cpu_seconds"])

    settings = sgnutils.preset(
        "hindsight-quick", overlap=True, **SMALL, test=sgnutils.generate_episodes("easy", 1)
    )
    whole, method = curve("whole"), getattr(*slow)
    assert whole.steps.tolist() == [512, 1024, 1536]
    assert whole.location_loss.notna().all()
    patch(*slow, lambda *given: time.sleep(0.01) or method(*given))
    with pytest.raises(KeyboardInterrupt):
        curve("cut", on_checkpoint=interrupt)
    pd.testing.assert_frame_equal(curve("cut", resume=True), whole)


def test_it_is_refused_with_varied_wordings():
    with pytest.raises(ValueError, match="overlap.* needs wordings=1"):
        sgnutils.preset("quick", language="sentence", wordings=2, overlap=True)
