import re

import gymnasium as gym
import numpy as np
import pandas as pd
import pytest
import torch
from gymnasium.utils.env_checker import check_env
from scipy import stats

import sgnutils
from sgnrelated import DATA
from sgnrelated.text_game import results
from sgnrelated.text_game.task import TextGame
from sgnrelated.text_game.worlds import load_world, words
from sgnutils.rl import dqn
from sgnutils.rl.rollout import one_step

HOME = (DATA / "text_game/worlds/home.yaml").read_text("utf-8")


class Player:
    def __init__(self, name, room=None, quest=None, falls=False, **arguments):
        self.env = gym.make(f"MUD-{name}-v0", **arguments).unwrapped
        self.seen, _ = self.env.reset(seed=0, options={"quest": quest})
        self.env.game.room = room or self.env.game.room
        self.env.game.rng.random = lambda: 0.049 if falls else 0.051

    def __call__(self, *commands):
        rewards = []
        for command in commands:
            self.seen, reward, *self.ends, self.info = self.env.step(self.env.action(command))
            rewards.append(reward)
        return pytest.approx(rewards)

    def listed(self):
        objects = self.env.game.world.objects
        return {
            name for name, shown in zip(objects, self.seen["action_mask"], strict=False) if shown
        }


def test_home_pays_as_the_original_did():
    play = Player("Home", "living room", "hungry")
    tried = play("go north", "eat apple", "watch tv", "watch east", "go east", " Go  SOUTH.")
    assert tried == [-0.1, -0.1, -0.01, -0.01, -0.01, -0.01]
    assert re.search(r"You are not .+ now but you are hungry now\.$", play.seen["text"])
    assert play("eat apple") == [1] and play.ends == [True, False]
    assert play.info["outcome"] == "success" and len(play.seen["action_mask"]) == 40
    play = Player("Home", "garden")
    play(*["go north"] * 20)
    assert play.ends == [False, True] and play.info["outcome"] == "timeout"
    with pytest.raises(gym.error.ResetNeeded):
        play("go north")


def test_the_bridge_takes_six_commands_and_pays_once():
    play = Player("Fantasy")
    assert play("go bridge", *["go east"] * 5) == [-0.01] * 5 + [5]
    assert play("go bridge", "go east", "stab here") == [-0.01, -0.01, -1.01]
    assert play.ends == [False, False] and len(play.seen["action_mask"]) == 222
    play(*["stab here"] * 241)
    assert play.ends == [False, True] and play.info["outcome"] == "success"


def test_a_fall_leads_back_to_the_cliff():
    play = Player("Fantasy", falls=True)
    assert play("go east") == [-0.5] and play.listed() == {"here", "hole into cliff"}
    play("go hole into cliff", "go climb the chain")
    assert play.env.game.room == "cliff"


def test_the_path_is_hidden_until_the_trees_are_climbed():
    play = Player("Fantasy")
    at_first = {"here", "old well", "wooden sign", "gnarled old trees", "bridge", "east"}
    assert play.listed() == at_first
    assert play("go north", "climb gnarled old trees") == [-1.01, -0.02]
    assert play.listed() == at_first | {"north", "northern path"}


@pytest.mark.parametrize("name, low, high", [("Home", 17, 24), ("Fantasy", 60, 72)])
def test_texts_vary_and_the_batch_matches_the_single_game(name, low, high):
    check_env(gym.make(f"MUD-{name}-v0").unwrapped, skip_render_check=True)
    batch, single = gym.make_vec(f"MUD-{name}-v0", 2), gym.make(f"MUD-{name}-v0")
    seen, one, texts = batch.reset(seed=4)[0], single.reset(seed=5)[0], []
    batch.action_space.seed(0)
    for _ in range(600):
        texts.append(one["text"])
        assert seen["text"][1] == one["text"]
        seen = batch.step(actions := batch.action_space.sample())[0]
        one, _, terminated, truncated, _ = single.step(actions[1])
        one = single.reset()[0] if terminated or truncated else one
    assert len(set(texts)) > 30 and low < np.mean([len(words(text)) for text in texts]) < high


def test_rewording_brings_words_that_training_never_shows():
    text = Player("Home", quest="hungry", reworded=True).seen["text"]
    assert (
        text.endswith("you are starving now.") and "starving" not in load_world("home").vocabulary
    )


@pytest.mark.parametrize(
    "old, new, cause",
    [
        ("{to: kitchen}", "{to: kitchn}", "no room 'kitchn': did you mean 'kitchen'"),
        ("watch tv:", "wach tv:", "did you mean 'watch tv'"),
        ("watch south:", "watch east:", "given twice"),
        ("{wins: bored}", "{win: bored}", "did you mean 'wins'"),
        ("step limit: 20", "step limit: many", "whole number"),
        ("version: 1", "version: 2", "upgrade sgnutils"),
        ("ends on win: yes", "ends on win: maybe", "no answer 'maybe'"),
        ("- The grass is wet,", "- The grass: wet,", "quotes"),
        ("      go east: {to: garden}", "\tgo east: {to: garden}", "cannot start any token"),
        ("sofa: couch", "sofa: bed", "no text has"),
        ("A sofa", "A \x07sofa", "special characters"),
    ],
)
def test_a_bad_world_names_its_line(tmp_path, old, new, cause):
    (path := tmp_path / "world.yaml").write_text(HOME.replace(old, new, 1))
    line = HOME[: HOME.index(old)].count("\n") + 1
    with pytest.raises(ValueError, match=f"line {line}\\b.*{cause}"):
        gym.make("MUD-Home-v0", world=path)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_world_pasted_and_saved_on_windows_plays_the_same(tmp_path, encoding):
    (path := tmp_path / "world.yaml").write_text(
        HOME.replace(": ", ":\xa0"), encoding, newline="\r\n"
    )
    assert vars(load_world(path))["rooms"] == load_world("home").rooms


def test_the_manuals_world_plays(tmp_path):
    manual = (DATA.parent / "docs/text_game.md").read_text("utf-8")
    (path := tmp_path / "porch.yaml").write_text(re.search(r"(?s)```yaml\n(.*?)```", manual)[1])
    assert Player("Home", world=path)("go in", "open door", "go in") == [-0.1, -0.01, 1]


def test_only_word_order_tells_two_quests_apart():
    texts = (
        "you are not hungry now but you are bored now",
        "you are not bored now but you are hungry now",
    )
    for network, tells in {"bow": False, "bi": True, "lstm": True}.items():
        model = TextGame().network(settings := sgnutils.preset(f"mud-home-{network}"))
        torch.nn.init.normal_(model.vectors)
        batch = TextGame().read({"text": texts, "action_mask": np.ones((2, 40))}, settings, model)
        one, other = dqn._outputs(model, one_step(batch, "cpu")).logits
        assert torch.allclose(one, other, atol=1e-5) != tells


def test_vectors_come_from_a_file_and_the_control_deals_them_out_again(tmp_path):
    known, rng = [*load_world("home").vocabulary, "starving"], np.random.default_rng(0)
    vectors = dict(zip(known, rng.normal(3, 9, (len(known), 4)), strict=True))
    vectors["starving"] = vectors["hungry"]
    lines = [f"{word} {' '.join(map(str, vector))}" for word, vector in vectors.items()]
    (path := tmp_path / "vectors.txt").write_text("\n".join(lines))
    settings = sgnutils.preset("mud-home-lstm", word_vectors=path, word_size=4)
    real, control = (
        TextGame().network(settings),
        TextGame().network(settings.replace(shuffled=True)),
    )
    rows = [real.ids[word] for word in known]
    assert real.vectors[real.ids["starving"]].equal(real.vectors[real.ids["hungry"]])
    assert real.vectors[rows[:-1]].square().mean().item() == pytest.approx(0.25)
    assert sorted(real.vectors[rows].tolist()) == sorted(control.vectors[rows].tolist())
    assert not real.vectors[rows].equal(control.vectors[rows])
    with pytest.raises(ValueError, match="vectors of 4: set word_size"):
        TextGame().network(settings.replace(word_size=5))
    with pytest.raises(ValueError, match="no effect"):
        settings.replace(network="bow")


@pytest.mark.parametrize("name, least", [("mud-home-lstm", 0.99), ("mud-fantasy-lstm", 0.9)])
def test_a_shipped_agent_finishes_its_quests(name, least):
    agent, won = sgnutils.load_agent(name), []
    env = agent.make_env(split="test")
    for seed in range(20 if name == "mud-home-lstm" else 10):
        observation, info = env.reset(seed=seed)
        agent.reset()
        while "outcome" not in info:
            observation, *_, info = env.step(agent.act(observation))
        won.append(info["outcome"] == "success")
    assert np.mean(won) >= least


def test_a_bag_of_words_does_not():
    assert sgnutils.evaluate("mud-home-bow", "test").success.mean() < 0.8


def test_a_difference_has_welchs_interval():
    a, b = pd.Series([1.0, 2.0, 4.0]), pd.Series([0.0, 0.5, 0.6, 0.1])
    expected = stats.ttest_ind(a, b, equal_var=False).confidence_interval()
    assert results._difference(a, b) == pytest.approx((7 / 3 - 0.3, *expected))
