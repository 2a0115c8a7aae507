import numpy as np
import pytest
import torch

import sgnutils
from sgnutils.models.odometer import READINGS, Odometer, WithOdometry, decode_pose
from sgnutils.models.paper import GatedAttention, InstructionEncoder
from sgnutils.models.policy import Policy
from sgnutils.models.settings import ModelSettings
from sgnutils.task.envs import SGNVectorEnv
from sgnutils.task.settings import TaskSettings


def random_inputs(first, height=60, width=80):
    first = torch.tensor(first)
    image = torch.randint(256, (*first.shape, height, width, 3), dtype=torch.uint8)
    words, odometry = torch.randint(1, 19, (*first.shape, 6)), torch.rand(*first.shape, READINGS)
    return {"image": image, "instruction": words, "odometry": odometry}, first


def test_paper_224_has_the_papers_size():
    policy = sgnutils.load_agent("paper-224").policy
    convs = 128 * (3 * 64 + 1) + 64 * (128 * 16 + 1) + 64 * (64 * 16 + 1)
    language = 19 * 32 + 3 * 256 * (32 + 256 + 2) + 64 * 257
    rest = 128 * (64 * 12 * 12 + 1) + 2 * 128 + 3 * 128 * (128 + 128 + 2) + 4 * 129
    assert sum(weight.numel() for weight in policy.parameters()) == convs + language + rest
    assert round(convs + language + rest, -5) == 1_700_000


def test_the_gate_scales_each_map():
    gate = GatedAttention(1, 2)
    gate.linear.weight.data, gate.linear.bias.data = (
        torch.tensor([[0.0], [np.log(3)]]).float(),
        torch.zeros(2),
    )
    gated = gate(torch.full((1, 2, 1, 2), 8.0), torch.ones(1, 1))
    assert gated.flatten().tolist() == pytest.approx([4, 4, 6, 6])


def test_the_sentence_is_read_at_its_true_length():
    encoder = InstructionEncoder(ModelSettings())
    short, long = [1, 2, 3, 15], [1, 2, 3, 6, 8, 15]
    rows = encoder(torch.tensor([short + [0, 0], short + [0, 0], long, short + [0, 0]]))
    for row, words in zip(rows, (short, short, long, short), strict=True):
        assert torch.allclose(
            row, encoder.gru(encoder.embedding(torch.tensor(words)))[1][0], atol=1e-6
        )


@pytest.mark.parametrize("name", ["easy-dense", "paper-easy-dense"])
def test_memory_lasts_through_an_episode_and_no_longer(name):
    torch.manual_seed(0)
    policy = Policy(sgnutils.preset(name), 60, 80)
    inputs = random_inputs([[False, False, True, False]])
    blank = policy(*inputs, policy.blank_memory(1)).value[0]
    loaded = policy(*inputs, torch.ones_like(policy.blank_memory(1))).value[0]
    fresh = policy(
        {k: part[:, 2:] for k, part in inputs[0].items()}, inputs[1][:, 2:], policy.blank_memory(1)
    ).value[0]
    assert (blank[:2] != loaded[:2]).all()
    assert torch.equal(blank[2:], loaded[2:]) and torch.allclose(blank[2:], fresh, atol=1e-5)


@pytest.mark.parametrize("name", ["easy-dense", "paper-easy-dense", "paper-224"])
@pytest.mark.parametrize(("height", "width"), [(48, 64), (57, 91)])
def test_any_image_size(name, height, width):
    policy = Policy(sgnutils.preset(name), height, width)
    outputs = policy(*random_inputs([[True] * 3] * 2, height, width), policy.blank_memory(2))
    assert outputs.logits.shape == (2, 3, 3) and outputs.value.shape == (2, 3)


def test_an_image_too_small_for_the_kernels():
    with pytest.raises(ValueError, match="16x16 image is too small"):
        Policy(sgnutils.preset("paper-224"), 16, 16)


def test_the_odometer_finds_the_way_home():
    odometer = Odometer(TaskSettings(step_length=1, turn_angle=90), 1)
    for action in [2, 2, 2, 0, 2, 2, 2, 2]:  # 3 m ahead, a left turn, then 4 m
        odometer.record(np.array([action]))
    sine, cosine, *home = odometer.read()[0, -5:]
    assert [sine, cosine, *(4 * np.array(home))] == pytest.approx([1, 0, -4, 3, 5], abs=1e-6)
    odometer.reset(np.array([True]))
    assert odometer.read()[0].tolist() == [0, 0, 0, 0, 0, 0, 1, 0, 0, 0]


@pytest.mark.parametrize("width", [32, 80])
def test_the_odometer_knows_where_the_agent_is_even_after_walls(width):
    size = {"obs_width": width, "obs_height": width * 3 // 4}
    rooms = SGNVectorEnv(16, autoreset_mode="SameStep", difficulty="hard", **size)
    envs, rng = WithOdometry(rooms, rooms.world.settings), np.random.default_rng(0)
    envs.reset(seed=0)
    start, blocked = rooms.world.pose[:, :2].copy(), 0
    for _ in range(200):
        before, actions = rooms.world.pose[:, :2].copy(), rng.choice(3, 16, p=[0.25, 0.05, 0.7])
        seen, _, touched, late, _ = envs.step(actions)
        now = rooms.world.pose[:, :2]
        start[touched | late] = now[touched | late]
        blocked += ((actions == 2) & (now == before).all(axis=1)).sum()
        away = abs(decode_pose(seen["odometry"])[0])
        assert away == pytest.approx(np.linalg.norm(now - start, axis=1), abs=1e-3)
    assert blocked > 100


def test_images_give_the_same_maps_in_pieces_as_at_once():
    vision = Policy(sgnutils.preset("quick"), 36, 48).vision
    images, sentences = torch.randint(256, (7, 36, 48, 3), dtype=torch.uint8), torch.randn(7, 32)
    whole, vision.at_once = vision(images, sentences), 3
    assert torch.allclose(vision(images, sentences), whole, atol=1e-4)
