import random

import numpy as np
import pytest
import torch
from conftest import learner_for

import sgnutils
from sgnrelated import DATA
from sgnrelated.lilgym import Item, results
from sgnrelated.lilgym.networks import C3Bert, repertoire
from sgnrelated.lilgym.pictures import (
    COLORS,
    EMPTY,
    PALETTE,
    SHAPES,
    describe,
    observed,
    random_box,
)
from sgnrelated.lilgym.reading import find_items
from sgnrelated.lilgym.task import LilGym
from sgnutils.rl.rollout import Collector, one_step
from sgnutils.training.evaluate import load_results

NAMES = [
    f"lilgym-{look}-{start}" for look in ("tower", "scatter") for start in ("scratch", "flipit")
]


def seen(picture, sentence):
    image = observed(picture, np.empty((50, 190, 3), np.uint8))
    return {"image": image[None], "sentence": (sentence,), "target": np.array([1])}


def test_the_items_are_found_in_the_pixels():
    rng, right, total = random.Random(0), 0, 0
    for _ in range(100):
        picture = tuple(random_box("scatter", rng) for _ in range(3))
        found = find_items(seen(picture, "")["image"], PALETTE)[0].tolist()
        for box, rows in zip(picture, found, strict=True):
            items = {
                Item(x, y, size, SHAPES[shape], COLORS[color])
                for x, y, size, shape, color in rows
                if size
            }
            right, total = right + len(items & set(box)), total + max(len(box), len(items))
    assert right > 0.99 * total


def test_renaming_gives_swapped_colours_and_shapes_the_swapped_answer(lilgym_data):
    settings = sgnutils.preset("lilgym-scatter-scratch")
    network, actions = LilGym().network(settings), repertoire("items", "scatter")

    def chances(color, shape):
        picture = ((Item(40, 40, 20, shape, color),), (), ())
        inputs = LilGym().read(seen(picture, f"there are 2 {color} {shape}s"), settings)
        logits = network(one_step(inputs, "cpu"), torch.ones(1, 1), None).logits[0, 0]
        assert logits.exp().sum().item() == pytest.approx(1)
        return {describe(a, "scatter"): logits[i].item() for i, a in enumerate(actions)}

    one, other = chances("blue", "triangle"), chances("black", "circle")
    assert one["stop"] == other["stop"]
    assert one["add big blue triangle at (7, 2)"] == other["add big black circle at (7, 2)"]
    assert one["add big blue triangle at (7, 2)"] != other["add big blue triangle at (7, 2)"]
    assert [name for name in one if "remove" in name and one[name] > -20] == ["remove at (2, 2)"]


@pytest.mark.parametrize("look, actions", [("tower", 13), ("scatter", 2661)])
def test_the_papers_network_has_a_softmax_for_each_part(look, actions):
    inputs = {
        "image": torch.zeros(1, 50, 190, 3, dtype=torch.uint8),
        "sentence": torch.zeros(1, 768),
        "target": torch.tensor([0]),
    }
    network = C3Bert(look)
    torch.nn.init.zeros_(network.actor.weight), torch.nn.init.zeros_(network.actor.bias)
    chances, places = network.judge(inputs)[0][0].exp(), 3 if look == "tower" else 95
    adds = actions - 1 - places
    expected = [1 / 3] + [1 / 3 / adds] * adds + [1 / 3 / places] * places
    assert chances.tolist() == pytest.approx(expected, rel=1e-4)


def test_the_picture_reaches_the_last_layer_of_a_new_c3_bert():
    torch.manual_seed(0)
    rng = random.Random(0)
    pictures = [tuple(random_box("tower", rng) for _ in range(3)) for _ in range(16)]
    images = torch.from_numpy(
        np.stack([observed(p, np.empty((50, 190, 3), "B")) for p in pictures])
    )
    features = C3Bert("tower").vision(images.permute(0, 3, 1, 2) / 255)
    assert features.std(dim=0).mean() > (images / 255).std(dim=0).mean() / 2


def test_a_forced_stop_is_learned_as_a_stop(lilgym_data):
    settings = sgnutils.preset("lilgym-tower-scratch", num_envs=32, device="cpu")
    learner = learner_for(settings)
    rollout = Collector(learner.envs, learner.model, settings, 0).collect()
    paid, chosen = rollout.reward > 0, rollout.action.clone()
    assert (chosen[paid] != 0).any()
    learner.extra.see(rollout, 0)
    assert not rollout.action[paid].any() and (rollout.action[~paid] == chosen[~paid]).all()
    logits = learner.model(rollout.observation, rollout.first, rollout.memory).logits
    assert torch.allclose(rollout.log_prob[paid], logits[paid][:, 0], atol=1e-5)


def test_a_blind_agent_reads_nothing_of_the_sentence(lilgym_data):
    blind = sgnutils.preset("lilgym-tower-scratch", blind=True, renaming=False)
    one, other = (LilGym().read(seen(EMPTY, s), blind) for s in ("a blue block", "no tower"))
    assert all((one[name] == other[name]).all() for name in one)
    with pytest.raises(ValueError, match="renaming=False"):
        blind.replace(renaming=True)


@pytest.mark.parametrize("name", NAMES)
def test_a_shipped_agent_repeats_its_record_one_example_at_a_time(lilgym_data, name):
    agent = sgnutils.load_agent(name)
    path = next(each.path for each in LilGym().experiments if each.ships == name)
    record = load_results(
        DATA / "lilgym/runs" / path / f"seed-{agent.settings.seed}/test.csv", ["example"]
    )
    assert (sgnutils.evaluate(agent, "test").outcome == record.outcome).mean() > 0.99
    env = agent.make_env(split="test")
    for row in record.head(15).itertuples():
        observation, info = env.reset(options={"example": row.example})
        agent.reset()
        while "outcome" not in info:
            observation, *_, info = env.step(agent.act(observation))
        assert info["outcome"] == row.outcome


def test_the_table_needs_no_outside_data(tmp_path, monkeypatch):
    monkeypatch.setenv("SGN_DATA", str(tmp_path))
    table = results.accuracy().set_index("Agent")
    assert table.loc["stop at once"].tolist()[:4] == pytest.approx([1300 / 324, 0, 400 / 155, 0])
