"""Free text, any colour, words that tie, and hindsight for a network of one's own."""

import json
import re
from random import Random

import gymnasium as gym
import numpy as np
import pandas as pd
import pytest
import torch
from conftest import learner_for
from torch import nn

import sgnutils
from sgnutils import Episode, TaskSettings, rl
from sgnutils.display import plot_curve, show_rooms
from sgnutils.display.rooms import first_masks, first_views
from sgnutils.task.generator import sentence_pools
from sgnutils.training.records import tabulate
from sgnutils.training.settings_files import parse_changes

WORDS = ("a", "taller", "than")
SHORT = dict(total_steps=64, num_envs=8, max_steps=4, validation_episodes=4)


@pytest.fixture
def free(room):
    room["objects"][0]["color"] = [0.6, 0.3, 0.0]
    return room | {"instruction": "Go to a box taller than the cone.", "target": 1}


def test_free_text_reaches_the_agent_word_for_word(free):
    env = gym.make("SGN-Easy-v0", words=WORDS, episodes=[free])
    tokens = env.reset(seed=0)[0]["instruction"]
    said = " ".join(env.unwrapped.settings.vocabulary[token] for token in tokens if token)
    assert said == "go to a box taller than the cone"
    while "outcome" not in (info := env.step(2)[4]):
        pass
    assert info["outcome"] == "success"


@pytest.mark.parametrize("preset", ["quick", "hindsight-quick", "objects-quick"])
def test_it_is_trained_scored_and_tabulated(preset, free, room, tmp_path):
    settings = sgnutils.preset(preset, words=WORDS, test=[free, room], **SHORT)
    agent = sgnutils.train(settings, tmp_path / "run", episodes=lambda rng: free, progress=False)
    rows = sgnutils.evaluate(agent)
    assert rows[["kind", "word"]].values.tolist() == [
        ["free", "a taller than"],
        ["superlative", "tallest"],
    ]
    assert np.isfinite(agent.curve.value_loss).all()
    assert "validation, free" in plot_curve(agent.curve).axes[0].get_legend_handles_labels()[1]
    sgnutils.export_ablation(tabulate(sgnutils.load_runs(tmp_path)), tmp_path)
    assert pd.read_csv(tmp_path / "ablation.csv").Free[0] == 100 * rows.success[0]


def test_its_files_open_where_no_settings_have_listed_the_words(free, tmp_path):
    settings = TaskSettings(words=WORDS)
    episode = Episode.from_dict(free, settings)
    sgnutils.save_episodes([free], tmp_path / "rooms.jsonl", settings=settings)
    sgnutils.save_replays([sgnutils.replay(episode, [2, 0], settings)], tmp_path / "walks.jsonl")
    assert sgnutils.load_episodes(tmp_path / "rooms.jsonl") == [episode]
    (walk,) = sgnutils.load_replays(tmp_path / "walks.jsonl")
    assert walk.episode == episode and episode.objects[0].color == (0.6, 0.3, 0)
    assert "taller" in walk.strip().get_suptitle() + show_rooms([episode]).axes[0].get_title()


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        ({"instruction": "go to a box wider than the cone"}, "unknown word 'wider'"),
        ({"instruction": "go to a box taller than > the cone"}, "unknown word '>'"),
        ({"instruction": "a taller box " * 7}, "at most 20 words"),
        ({"instruction": "go to the shortest box"}, "means object 0"),
        ({"target": None}, "needs a target"),
        ({"target": 2}, "objects are 0 to 1"),
    ],
)
def test_a_bad_sentence_or_target_is_named(free, change, fault):
    with pytest.raises(ValueError, match=fault):
        gym.make("SGN-Easy-v0", words=WORDS, episodes=[free | change])


def test_an_agent_refuses_words_that_only_other_settings_list(free):
    with pytest.raises(ValueError, match="unknown word 'a'"):
        sgnutils.evaluate("easy-dense", [Episode.from_dict(free, TaskSettings(words=WORDS))])


def test_a_word_of_the_extended_grammar_can_be_listed_and_keeps_its_meaning(room):
    largest = room | {"instruction": "go to the largest box", "target": 1}
    gym.make("SGN-Easy-v0", words=["largest"], episodes=[largest]).reset()
    with pytest.raises(ValueError, match="means object 1"):
        Episode.from_dict(largest | {"target": 0})


def test_the_setting_is_read_as_typed_and_never_ignored():
    assert TaskSettings(**parse_changes("words=Second, darkest")).words == ("second", "darkest")
    for wrong in ("second", ["$x$"], [""], [2]):
        with pytest.raises(ValueError, match="^words"):
            TaskSettings(words=wrong)
    with pytest.raises(ValueError, match="words has no effect"):
        learner_for(sgnutils.preset("quick", words=WORDS))


@pytest.mark.parametrize("renderer", ["fast", "miniworld"])
@pytest.mark.parametrize("shape", sgnutils.SHAPES)
def test_any_colour_is_drawn(room, shape, renderer, request):
    if renderer == "miniworld":
        request.getfixturevalue("opengl")
    thing = room["objects"][1] | {"shape": shape, "color": [0.6, 0.3, 0.1], "x": 4.0}
    episodes = [Episode.from_dict(room | {"instruction": shape, "objects": [thing]})]
    pixels = first_views(episodes, TaskSettings(), renderer)[first_masks(episodes) == 0]
    red, green, blue = np.median(pixels, axis=0)
    assert (red / green, green / blue) == pytest.approx((2, 3), rel=0.06)
    assert 0.65 * 153 - 1 <= red <= 1.35 * 153  # between ambient light alone, and full light


@pytest.mark.parametrize("color", [[255, 128, 0], [0.5, 0.5], [0, 0, None], [0, 0, np.nan]])
def test_a_bad_colour_is_named(room, color):
    room["objects"][0]["color"] = color
    with pytest.raises(ValueError, match=re.escape("objects[0].color is a word, or red")):
        Episode.from_dict(room)


def test_a_triple_that_has_a_word_fits_that_word(room):
    room["objects"][1]["color"] = [1, 0, 0]
    with pytest.raises(ValueError, match="ambiguous"):
        Episode.from_dict(room | {"instruction": "go to the red box"})


def darkest(thing, start):
    return -sum(thing.rgb)


@pytest.mark.parametrize("difficulty", ["easy", "medium", "hard"])
def test_sentences_that_always_tie_are_left_out(difficulty):
    pools = sentence_pools(TaskSettings(difficulty=difficulty, superlatives=[darkest]), False)
    assert {str(i).split()[4] for i in pools["superlative"]} == {*sgnutils.SHAPES, "object"}
    for room in sgnutils.generate_episodes(
        difficulty, 40, kind="superlative", superlatives=[darkest]
    ):
        fitting = [t for t in room.objects if room.instruction.shape in (None, t.shape)]
        first, second = sorted(sum(thing.rgb) for thing in fitting)[:2]
        assert sum(room.objects[room.target].rgb) == first <= second - 0.25


def test_a_word_that_ties_everywhere_is_named():
    def deepest(thing, start):
        return thing.x

    with pytest.raises(ValueError, match="deepest scores all objects alike in easy"):
        sgnutils.generate_episodes("easy", 1, superlatives=[deepest])


class Bright(nn.Module):
    """It walks straight on. Its attention has one weight, for how blue a column is."""

    def __init__(self, settings, observation_space, action_space):
        super().__init__()
        self.blue = nn.Parameter(torch.zeros(()))

    def blank_memory(self, n):
        return torch.zeros(n, 0)

    def forward(self, observation, first, memory):
        image = observation["image"] / 255
        attention = (self.blue * (image[..., 2] - image[..., 0]).sum(dim=2)).softmax(dim=2)
        logits = torch.tensor([0, 0, 50.0]).expand(*first.shape, 3)
        return rl.AttentionOutputs(logits, 0 * self.blue.expand(first.shape), memory, attention)


def test_hindsight_trains_the_attention_of_an_own_network(room):
    def episode(rng: Random):
        ahead, aside = rng.sample(["red", "blue"], 2)
        things = [t | {"color": c} for t, c in zip(room["objects"], (aside, ahead), strict=True)]
        return room | {"instruction": "go to the blue box", "objects": things}

    few = dict(num_envs=8, hindsight_batch=8, total_steps=1024, validation_episodes=2)
    learner = learner_for(
        sgnutils.preset("hindsight-quick", architecture=Bright, episodes=episode, **few)
    )
    losses = [log["location_loss"] for log in learner.stage() if "location_loss" in log]
    assert learner.model.blue > 0.1 and np.mean(losses[-3:]) < np.mean(losses[:3])


@pytest.mark.parametrize(
    ("spoil", "fault"),
    [
        (lambda out: rl.Outputs(*out[:3]), "no attribute 'attention'"),
        (lambda out: out._replace(attention=out.attention + 1), "take a softmax"),
        (lambda out: out._replace(attention=out.attention[:, 0]), "its shape was"),
        (lambda out: out._replace(attention=out.attention.detach()), "no gradient"),
    ],
)
def test_attention_that_hindsight_cannot_use_is_refused_at_once(spoil, fault):
    class Spoiled(Bright):
        def forward(self, *inputs):
            return spoil(super().forward(*inputs))

    with pytest.raises(ValueError, match=fault):
        learner_for(sgnutils.preset("hindsight-quick", architecture=Spoiled))


def test_the_edge_of_a_thin_ball_takes_no_other_colour(room):
    ball = {"shape": "ball", "height": 2.0, "width": 0.41, "x": 7.58, "z": 0.58}
    room |= {"instruction": "ball", "agent": {"x": 1, "z": 4.95, "heading": 0}}
    episodes = [
        Episode.from_dict(room | {"objects": [ball | {"color": color}]})
        for color in ("red", "green", "blue", [0, 0, 0])
    ]
    *views, black = first_views(episodes, TaskSettings(obs_width=96, obs_height=72))
    for hue, view in enumerate(views):
        assert (np.delete(view, hue, axis=2) == np.delete(black, hue, axis=2)).all()
        assert (view != black).any()


def scoring(sign):
    def most_central(thing, start):
        return sign * abs(thing.z - start.z)

    return TaskSettings(superlatives=(most_central,))


def test_a_sentence_means_what_the_settings_that_are_passed_say(room, free, tmp_path):
    room |= {"instruction": "go to the most central box"}
    (file := tmp_path / "rooms.jsonl").write_text(json.dumps(room))
    near, far, _ = scoring(-1), scoring(1), TaskSettings(words=WORDS)
    assert [sgnutils.load_episodes(file, settings=s)[0].target for s in (near, far)] == [1, 0]
    env = gym.make("SGN-Easy-v0", superlatives=near.superlatives)
    env.reset(options={"episode": room})
    assert (episode := env.unwrapped.episode).target == 1
    assert episode.with_instruction("the most central object").target == 1
    assert sgnutils.parse("the most central cube", settings=far).superlative == "most_central"
    with pytest.raises(ValueError, match="'most'"):
        sgnutils.parse("the most central cube")
    for record in (room, free):
        with pytest.raises(ValueError, match="settings="):
            Episode.from_dict(record)
