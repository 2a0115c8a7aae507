import pytest
import torch
from conftest import learner_for

import sgnutils
from sgnutils.models.alfred import AlfredPolicy, attend
from sgnutils.rl.rollout import Collector
from sgnutils.training.settings import Settings


@pytest.fixture
def alfred():
    sizes = {"obs_width": 24, "obs_height": 18, "num_envs": 8, "minibatches": 2}
    steps = {"total_steps": 256, "checkpoint_steps": 128, "validation_episodes": 4}
    return sgnutils.preset(
        "paper-easy-dense", architecture="alfred", device="cpu", **sizes, **steps
    )


def test_attention_ignores_padding():
    words, real = torch.tensor([[[1.0], [5.0], [100.0]]]), torch.tensor([[True, True, False]])
    scores = torch.tensor([[3.0, 1.0, 9.0]]).log()
    assert attend(scores, words, real).item() == pytest.approx(0.75 * 1 + 0.25 * 5)


def test_words_are_read_both_ways_from_the_true_end(alfred):
    policy = AlfredPolicy(alfred, 18, 24)
    red_box, red_ball = (sgnutils.parse(words).tokens() for words in ("red box", "red ball"))
    padded = policy.read(torch.tensor([red_box, red_ball]))
    assert torch.allclose(padded[0, :5], policy.read(torch.tensor([red_box[:5]]))[0], atol=1e-6)
    forward, backward = padded[:, 0].chunk(2, dim=1)  # at "go"
    assert torch.allclose(*forward) and not torch.allclose(*backward)


def test_replaying_a_rollout_gives_its_probabilities_and_forgets_past_episodes(alfred):
    learner = learner_for(alfred.replace(max_steps=5))
    policy = learner.model
    collector = Collector(learner.envs, policy, learner.settings, seed=0)
    collector.collect()
    rollout = collector.collect()
    outputs = policy(rollout.observation, rollout.first, rollout.memory)
    replayed = outputs.logits.log_softmax(dim=2).gather(2, rollout.action[:, :, None])[:, :, 0]
    assert torch.allclose(replayed, rollout.log_prob, atol=1e-6)
    assert rollout.first[:, 4].all()  # step 20 starts the fifth episode
    blank = policy(rollout.observation, rollout.first, policy.blank_memory(8)).value
    assert torch.equal(blank[:, 4:], outputs.value[:, 4:])
    assert not torch.allclose(blank[:, 0], outputs.value[:, 0])
    other = rollout.observation | {"odometry": rollout.observation["odometry"][:, :, [1, 2, 0]]}
    assert not torch.allclose(policy(other, rollout.first, rollout.memory).value, outputs.value)


def test_the_expert_walks_and_progress_is_its_share_of_the_walk(room, alfred):
    # The box's radius is 1.5 * 0.35 * sqrt(2) = 0.74, so (7 - 0.74 - 0.4) / 0.5 gives 12 steps.
    settings = alfred.replace(demonstrations=True, num_envs=2, episodes=[room], validation=[room])
    (learner := learner_for(settings)).extra.start(0)
    collector = Collector(learner.envs, learner.model, settings, 0, learner.extra.notes)
    rollout = collector.collect()
    assert (rollout.action == 2).all() and collector.outcomes == {"success": 2}
    expected = [t / 12 for t in (*range(1, 13), 1, 2, 3, 4)]
    assert rollout.notes["label_progress"][0].tolist() == pytest.approx(expected)


def test_imitation_ignores_the_reward_and_learns_progress(alfred, tmp_path, patch):
    settings = alfred.replace(demonstrations=True, progress_weight=1)
    changes = {"dense": {}, "sparse": {"reward": "sparse"}, "no monitor": {"progress_weight": 0}}
    with pytest.raises(ValueError, match="reward has no effect with demonstrations"):
        sgnutils.train(settings.replace(reward="sparse"), tmp_path)
    patch(Settings, "require_effect", lambda _: None)
    learners = [learner_for(settings.replace(**change)) for change in changes.values()]
    dense, sparse, plain = (list(learner.stage()) and learner.model for learner in learners)
    assert torch.equal(dense.decoder.weight_hh, sparse.decoder.weight_hh)
    assert not torch.equal(dense.decoder.weight_hh, plain.decoder.weight_hh)
    assert dense.actor.bias.argmax() == 2  # the expert mostly walks forward


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"spotlight": True, "memory": "lstm"}, "'alfred' needs memory='gru', spotlight=False"),
        ({"progress_weight": 1}, "needs demonstrations=True"),
        ({"word_vectors": "glove.txt"}, "only with language='vectors'"),
        ({"encoder": "resnet18", "coordconv": True}, "'resnet18' needs coordconv=False"),
    ],
)
def test_a_switch_that_would_do_nothing_is_refused(alfred, change, cause):
    with pytest.raises(ValueError, match=cause):
        alfred.replace(**change)
