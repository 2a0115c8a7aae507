"""The object-centric recipe, piece by piece and as a whole."""

import cmath
import math
from collections import Counter
from random import Random
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from conftest import Sealed, interrupt, learner_for, weights

import sgnutils
from sgnutils.display.rooms import first_views
from sgnutils.models.detector import Camera, Detector, cut_glimpses, peaks
from sgnutils.models.object_list import ObjectList
from sgnutils.models.objects import Controller
from sgnutils.models.reader import best_that_fits, one_score
from sgnutils.task.episodes import Episode
from sgnutils.task.rewards import dense, sparse
from sgnutils.training import object_centric, room_task, splits
from sgnutils.training.locating import Walk, Wins, by_reward
from sgnutils.training.object_centric import FrameBuffer
from sgnutils.training.room_agent import RoomAgent

CAMERA = Camera(96, 72, 36 / math.tan(math.radians(30)), 1.5)
SMALL = dict(num_envs=16, obs_width=32, obs_height=24, step_length=1, max_steps=20, device="cpu")
SMALL |= dict(total_steps=2048, checkpoint_steps=1024, validation_episodes=4, reader_steps=1)


@pytest.fixture
def small(patch, room):
    """With small batches, and a detector that finds things at once, so that every part learns."""
    patch(object_centric, "_FRAME_BATCH", 8)
    patch(object_centric, "_EPISODE_BATCH", 1)
    slowly = dict(detector_steps=1, perception_rate=0.002)
    return sgnutils.preset("objects-quick", **SMALL, **slowly, detector=Eager, test=[room])


class Eager(Detector):
    def forward(self, floor_rows):
        return super().forward(floor_rows) + torch.tensor([3.0, 0, 0, 0])[:, None, None]


def walk_to(target, turns, pay):
    """Each turn in degrees, and then a step of 0.5 m. `pay` gets the distances before and after."""
    position, heading, rows = 0j, 1 + 0j, []
    for turn in turns:
        for step, angle in ((0, turn), (0.5, 0)):
            after = position + step * heading
            rows.append((position, heading, pay(abs(target - position), abs(target - after))))
            position, heading = after, heading * cmath.exp(1j * math.radians(angle))
    return Walk(*map(np.array, zip(*rows, strict=True)))


@pytest.mark.parametrize(("cost", "rate"), [(-0.01, 1), (-7, 300), (0, 1e-4)])
def test_the_reward_gives_the_place_away_whatever_its_size(cost, rate):
    rng = Random(0)
    for _ in range(30):
        target, turns = complex(rng.uniform(-8, 8), rng.uniform(-8, 8)), [30, -60, 90, 30, -30, 60]
        walk = walk_to(target, turns, lambda before, after: cost + rate * (before - after))
        walk.reward[-1] += 10  # a prize on the last step changes nothing
        assert by_reward(walk) == pytest.approx(target, abs=1e-4)


@pytest.mark.parametrize(
    ("turns", "pay"),
    [
        ([0] * 8, lambda before, after: before - after),  # left and right cannot be told apart
        ([30, -60] * 4, lambda before, after: -0.01),
        ([30, -60] * 4, lambda before, after: -after),
        ([30, -60] * 4, lambda before, after: before**2 - after**2),
        ([30, -60] * 4, lambda before, after: np.sign(before - after)),
    ],
)
def test_no_place_comes_of_a_straight_walk_or_of_another_reward(turns, pay):
    assert by_reward(walk_to(5 + 2j, turns, pay)) is None


@pytest.mark.parametrize(
    ("ordinary", "losses", "wins"),
    [
        ([-0.51, 0.49], [-0.2, 0.4], [10.1, 10.49]),
        ([-0.001], [-0.001], [0.002]),
        ([0], [-1], [0]),
        ([0], [0], [0.1, 0.9]),  # a win that pays less the later it comes
        ([0], [1], [10]),
        ([-0.5, 0.5], [], [10.2, 10.4]),  # a room with one object
    ],
)
def test_wins_are_told_from_losses_with_no_fixed_size(ordinary, losses, wins):
    (judge := Wins()).note(np.array(ordinary), np.array([]))
    assert judge.threshold is None
    judge.note(np.array([]), np.array(losses + wins))
    assert max(losses, default=-np.inf) < judge.threshold < min(wins)


def test_one_score_is_a_softmax_with_a_place_for_none():
    chance = one_score(torch.tensor([[1, 0.5, 0]]), torch.tensor([[2.0, 2, 9]]).log())
    assert chance[0].tolist() == pytest.approx([2 / 4, 1 / 4, 0])


def test_the_best_that_fits_by_hand():
    fits, score = torch.tensor([[1.0, 1, 0.5, 0]]), torch.tensor([[0.0, 30, 60, 90]])
    assert best_that_fits(fits, score)[0].tolist() == pytest.approx([0, 0.5, 0.5, 0], abs=1e-3)


@pytest.mark.parametrize("depth", [3.5, 7.0])
def test_a_glimpse_shows_true_height_at_any_depth(depth, room):
    ball = {"shape": "ball", "color": "red", "height": 1.35, "x": 1 + depth, "z": 3.5}
    episode = Episode.from_dict(room | {"instruction": "ball", "objects": [ball]})
    image = first_views([episode], sgnutils.preset("objects-quick"))
    (glimpse,) = cut_glimpses(
        image, np.array([0]), np.array([depth + 0.5j]), CAMERA.focal, 1.5, CAMERA.window
    )
    rows, columns = (glimpse[..., 0] > 2 * glimpse[..., 1].astype(int) + 20).nonzero()
    # A row is 2.7 / 32 m, from 2.2 m down: the top lies at row 10.1, and the floor at 26.1.
    assert [rows.min(), rows.max(), columns.mean()] == pytest.approx([10, 26, 7.5], abs=1.6)


def test_a_mirrored_frame_has_its_place_mirrored_too():
    """A white stripe on the left of each frame stands for an object 4 m ahead and 1 m left."""
    frames, steps = np.zeros((3, 40, 96, 3), np.uint8), np.arange(3)
    frames[:, :, 30] = 255
    walk, buffer = Walk(np.zeros(3), np.ones(3, complex), np.zeros(3)), FrameBuffer(CAMERA)
    buffer.add(SimpleNamespace(walk=walk, frames=frames, frame_steps=steps), 4 + 1j, exact=True)
    for images, places, _ in buffer.batches(3, np.random.default_rng(0)):
        stripes = images[:, 0, :, 0].argmax(axis=1)
        assert Counter(zip(stripes, places, strict=True)) == {(30, 4 + 1j): 64, (65, 4 - 1j): 64}


def test_the_reader_reads_every_object_and_in_time_every_glimpse():
    owner, rng = np.array([0, 0, 0, 1, 10, 10, 12, 12, 12]), np.random.default_rng(0)
    draws = [object_centric._some_of_each(owner, rng) for _ in range(20)]
    for read in draws:
        assert sorted(owner[read]) == [0, 0, 1, 10, 10, 12, 12] and len(set(read)) == 7
    assert set(np.concatenate(draws)) == set(range(9))


def test_neighbouring_columns_make_one_find():
    rate, depth, slope = (
        [1e-4, 0.3, 0.1, 1e-4, 0.2, 0.01],
        [4, 4, 4.4, 4, 8, 2],
        [0.5, 0.3, 0.2, 0, -0.3, -0.5],
    )
    owner, place, _ = peaks(np.array([[np.log(rate)], [depth], [slope], [[0.1] * 6]], np.float32))
    assert owner.tolist() == [0, 0]
    assert place.tolist() == pytest.approx([4.1 + 4.1 * 0.275j, 8 - 2.4j], abs=0.01)


def test_the_list_merges_sightings_and_drops_what_is_not_there():
    objects, read = ObjectList(1, CAMERA), np.ones((1, 2, 3))

    def see(position, *ahead, error=0.1, score=1.0):
        count, pose = len(ahead), (np.array([position + 0j]), np.ones(1, complex))
        finds = (
            np.array(ahead, complex),
            np.full(count, error),
            read.repeat(count, 0) * [[score], [1]],
        )
        return objects.update(*pose, np.zeros(count, int), *finds).tolist()

    assert see(0, 6, 6 + 3j, error=0.2) == [0, 1] and see(1, 5.5, score=3) == [0]
    assert objects.place[0, 0] == pytest.approx(6.4)  # weights of 25 and 100
    assert objects.readings[0, 0] == pytest.approx([2, 2, 2])
    see(0, 6.4), see(0, 6.4)
    assert objects.there[0].tolist() == [True] + [False] * 9


def test_a_step_into_a_wall_is_not_counted(room):
    agent = RoomAgent(sgnutils.preset("objects-quick"))
    agent.policy.controller.actor.bias.data[2] = 100
    env = agent.make_env()
    observation, _ = env.reset(
        options={"episode": room | {"agent": {"x": 1, "z": 4, "heading": 180}}}
    )
    actions = []
    for _ in range(3):
        actions.append(agent.act(observation))
        observation, *_ = env.step(actions[-1])
    assert agent.tracker.position[0] == 0.5 and actions[:2] == [2, 2] and actions[2] != 2


def trained(settings, folder, **more):
    sgnutils.train(settings, folder, progress=False, **more)
    return weights(folder / "last.pt")


@pytest.mark.parametrize("change", [{}, {"reward": "sparse"}, {"overlap": True}], ids=str)
def test_it_needs_nothing_of_the_simulator_and_resumes_exactly(small, change, tmp_path, patch):
    whole = trained(settings := small.replace(**change), tmp_path / "whole")
    last = sgnutils.read_curve(tmp_path / "whole").iloc[-1]
    assert last.detector_loss > 0 and last.reader_loss > 0
    assert (last.located_by_reward > 0) == (settings.reward == "dense")
    patch(room_task, "SGNVectorEnv", Sealed)
    with pytest.raises(KeyboardInterrupt):
        trained(settings, tmp_path / "sealed", on_checkpoint=interrupt)
    assert trained(settings, tmp_path / "sealed", resume=True).equal(whole)


@pytest.mark.parametrize("reward", [dense, sparse])
def test_the_size_of_the_rewards_does_not_matter(small, reward, tmp_path):
    usual, tiny = (small.replace(reward=lambda step, k=k: reward(step) / k) for k in (1, 1024))
    assert trained(usual, tmp_path / "usual").equal(trained(tiny, tmp_path / "tiny"))


def most_central(thing, start):
    return -abs(thing.z - start.z)


class Halved(Controller):
    def forward(self, description):
        return super().forward(description / 2)


@pytest.mark.parametrize(
    "change",
    [
        {"locator": "touch"},
        {"locator": lambda walk: 3 + 1j},
        {"object_list": "in_view"},
        {"glimpse": False},
        {"comparison": lambda fits, score: fits * score.softmax(dim=1)},
        {"controller": Halved},
        {"reward": lambda step: 5 * step.success - step.distance / 100},
        {"difficulty": "medium", "free_widths": True},
        {"difficulty": "medium", "grammar": "extended"},
        {"superlatives": ("tallest", most_central)},
    ],
    ids=lambda change: max(change),
)
def test_each_piece_and_each_kind_of_room_trains_and_matters(small, change):
    def after_a_stage(settings):
        learner = learner_for(settings)
        assert np.isfinite([v for log in learner.stage() for v in log.values()]).all()
        return learner.model.controller.actor.weight

    assert not after_a_stage(small.replace(**change)).equal(after_a_stage(small))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (
            {"difficulty": "medium", "grammar": "extended", "landmarks": True},
            "cannot use a landmark",
        ),
        ({"memory": "lstm", "spotlight": True}, "needs memory='gru', spotlight=False"),
        ({"warmup_share": 0.5}, "needs warmup_share=0"),
        ({"architecture": "gated"}, "other than objects needs"),
        ({"comparison": lambda fits, score: fits[0]}, "a probability for each object"),
        ({"reader": torch.nn.Identity}, r"reader\(glimpses, where, tokens\)"),
        ({"detector": torch.nn.Identity}, "four numbers for each column"),
    ],
)
def test_what_it_cannot_do_is_refused(change, cause):
    with pytest.raises(ValueError, match=cause):
        learner_for(sgnutils.preset("objects-quick", **SMALL, **change))


def test_a_sentence_with_a_landmark_is_refused():
    agent = RoomAgent(sgnutils.preset("objects-quick", difficulty="medium", grammar="extended"))
    words = {e.instruction.superlative for e in splits.validation(agent.settings)}
    assert {"leftmost", "largest"} < words and not {"closest_to", "farthest_from"} & words
    with pytest.raises(ValueError, match="has a landmark"):
        sgnutils.evaluate(agent, "medium-extended-validation")


def test_the_list_of_the_shipped_agent_lies_on_the_objects():
    episode = sgnutils.load_episodes("hard-validation")[0]
    x, z, chance = sgnutils.watch(sgnutils.load_agent("objects-quick"), episode).beliefs[-1].T
    target = episode.objects[episode.target]
    assert math.dist((x[chance.argmax()], z[chance.argmax()]), (target.x, target.z)) < 0.4
