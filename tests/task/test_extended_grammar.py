import math
from collections import Counter

import gymnasium as gym
import numpy as np
import pytest
import torch
from conftest import learner_for

import sgnutils
from sgnutils import load_episodes, parse
from sgnutils.display.replays import load_replays, replay, save_replays
from sgnutils.task.episodes import Episode
from sgnutils.task.generator import sentence_pools
from sgnutils.task.grammar import INSTRUCTIONS, VOCABULARY
from sgnutils.task.settings import task_settings

EXTENDED = task_settings(difficulty="medium", grammar="extended")
TINY = dict(num_envs=16, minibatches=2, total_steps=256, checkpoint_steps=256, device="cpu")
TINY |= dict(validation_episodes=20, difficulty="medium", grammar="extended")


def room(words, heading=0):
    """Seen from above, z runs down: at heading 0, a small z is on the agent's left."""
    objects = [
        dict(shape="box", color="red", height=2.0, width=0.5, x=8, z=1),  # 0.5 cubic metres
        dict(shape="box", color="blue", height=0.6, width=1.2, x=4, z=4),  # 0.86
        dict(shape="box", color="blue", height=1.0, width=0.6, x=6, z=9),  # 0.36
        dict(shape="cone", color="red", height=2.0, width=1.2, x=8, z=7),  # 0.75
        dict(shape="ball", color="green", height=1.2, x=8.5, z=3),  # 0.90
    ]
    start = dict(x=1, z=5, heading=heading)
    return Episode.from_dict(dict(instruction=f"go to the {words}", agent=start, objects=objects))


@pytest.mark.parametrize(
    ("words", "target"),
    [
        ("leftmost box", 0),
        ("leftmost blue box", 1),
        ("rightmost object", 2),
        ("largest box", 1),
        ("largest object", 4),
        ("largest red object", 3),
        ("smallest object", 2),
        ("box closest to the cone", 2),
        ("box closest to the green object", 0),
        ("blue box farthest from the ball", 2),
        ("object closest to the cone", 2),  # and not the cone itself
        ("box closest to the red box", 1),
    ],
)
def test_meanings_by_hand(words, target):
    assert room(words).target == target


def test_sides_turn_with_the_start_and_margins_are_in_metres():
    assert room("leftmost box", heading=90).target == 1  # looking towards -z, left is -x
    for words, margin in {
        "leftmost box": 3,
        "largest box": 0.864 ** (1 / 3) - 0.5 ** (1 / 3),
        "box closest to the cone": 5 - math.sqrt(8),
    }.items():
        episode = room(words)
        assert episode.instruction.margin(episode.objects, episode.agent) == pytest.approx(margin)


@pytest.mark.parametrize(("landmark", "count"), [("blue box", 2), ("barrel", 0)])
def test_a_landmark_must_be_unique(landmark, count):
    with pytest.raises(ValueError, match=f"exactly one {landmark}, and this room has {count}"):
        room(f"object closest to the {landmark}")


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("the right most green box", "rightmost green box"),
        ("The left-most cube.", "leftmost box"),
        ("the box that’s furthest to the left", "leftmost box"),
        ("walk to the furthest box to your right, please", "rightmost box"),
        ("the grey sphere on the far right side", "rightmost gray ball"),
        ("the box, nearest to the cone", "box closest to the cone"),
        ("the box nearest the red cone", "box closest to the red cone"),
        ("the nearest red one to a ball", "red object closest to the ball"),
        ("the box furthest away from the ball", "box farthest from the ball"),
        ("the box nearest you", "closest box"),
        ("the box, the one farthest away from you", "farthest box"),
        ("the biggest ball in the room", "largest ball"),
        ("the cone which is the smallest", "smallest cone"),
    ],
)
def test_it_reads_what_people_type(text, meant):
    assert str(parse(text, grammar="extended")) == f"go to the {meant}"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("the second leftmost box", "unknown word 'second'"),
        ("the box closest to the sink", "unknown word 'sink'"),
        ("the leftmots box", "did you mean 'leftmost'"),
        ("the big box", "did you mean 'largest'"),
        ("not the leftmost box", "'not' is a negation"),
        ("the box on the left", "'left' leaves the phrase unfinished"),
        ("the farthest box on the left", "'on' is out of place"),
        ("the leftmost box nearest the cone", "'nearest' is out of place"),
        ("the box closest to the highest cone", "'highest' is out of place"),
        ("the box that is the closest red one", "'red' is out of place"),
        ("the box closest to the thing", "'thing' fits everything"),
        ("the red blue box", "'blue' is a second color"),
        ("", "names no object"),
    ],
)
def test_it_refuses_the_rest_by_name(text, cause):
    with pytest.raises(ValueError, match=cause):
        parse(text, grammar="extended")


def test_every_kind_of_sentence_reads_back_as_itself():
    for sentence in [*INSTRUCTIONS, *sentence_pools(EXTENDED, False)["superlative"][::7]]:
        assert parse(str(sentence), grammar="extended") == sentence


def test_the_papers_grammar_points_to_the_extended_one():
    with pytest.raises(ValueError, match="grammar='extended', it means 'go to the largest ball'"):
        parse("the biggest ball")
    with pytest.raises(ValueError, match="with grammar='extended'"):
        gym.make("SGN-Medium-v0").reset(options={"episode": room("box closest to the cone")})
    assert room("cone").with_instruction("the biggest box", grammar="extended").target == 1


def test_a_users_word_of_the_same_name_keeps_its_own_meaning():
    def leftmost(thing, start):
        return thing.z

    saved = room("leftmost box").to_dict()
    mine = task_settings(superlatives=(leftmost,))
    assert room("cone").with_instruction("leftmost box", settings=mine).target == 2
    assert Episode.from_dict(saved, mine).target == 0
    with pytest.raises(ValueError, match="has 'leftmost' already"):
        EXTENDED.replace(superlatives=(leftmost,))


def test_the_papers_words_keep_their_ids():
    env = gym.make("SGN-Medium-v0", grammar="extended")
    observation, _ = env.reset(options={"episode": room("blue box farthest from the green ball")})
    said = " ".join(EXTENDED.vocabulary[token] for token in observation["instruction"])
    assert said == "go to the blue box farthest from the green ball"
    assert EXTENDED.vocabulary[: len(VOCABULARY)] == VOCABULARY
    assert observation in env.observation_space


def test_the_frozen_rooms_are_fair():
    episodes = load_episodes("medium-extended-test-superlative")
    counts, shortcut = Counter(e.instruction.superlative for e in episodes), Counter()
    for episode in episodes:
        word, things, start = episode.instruction.superlative, episode.objects, episode.agent
        rivals = episode.instruction.candidates(things, start)
        assert len(rivals) >= 2
        measure = {
            "closest_to": lambda t, start=start: -t.distance_to(start),
            "farthest_from": lambda t, start=start: t.distance_to(start),
            "largest": lambda t: t.height,
            "leftmost": lambda t, start=start: (start.z - t.z) / (t.x - start.x),  # in the image
        }.get(word, lambda t: 0)
        shortcut[word] += rivals[np.argmax([measure(things[i]) for i in rivals])] == episode.target
    assert len(counts) == 10 and min(counts.values()) > 75
    share = {word: shortcut[word] / counts[word] for word in counts}
    assert max(share["closest_to"], share["farthest_from"]) < 0.5 and share["largest"] < 0.7
    assert share["leftmost"] == 1


def test_in_twins_only_the_rival_changes_and_then_wins():
    twins = load_episodes("medium-extended-twins")
    for wins, loses in zip(twins[::2], twins[1::2], strict=True):
        changed = [i for i, thing in enumerate(wins.objects) if thing != loses.objects[i]]
        assert changed == [loses.target] != [wins.target]
        assert (wins.instruction, wins.agent) == (loses.instruction, loses.agent)


def test_a_replay_keeps_its_sentence(tmp_path):
    played = replay(room("box closest to the cone"), [2, 0], EXTENDED)
    save_replays([played], tmp_path / "walk.jsonl")
    assert load_replays(tmp_path / "walk.jsonl")[0].episode == played.episode


@pytest.mark.parametrize("name", ["hindsight-quick", "quick"])
def test_a_run_trains_and_is_tested_on_it(name, tmp_path):
    sgnutils.train(sgnutils.preset(name, **TINY), tmp_path, progress=False)
    rows = sgnutils.evaluate(sgnutils.load_agent(tmp_path), [room("box closest to the cone")])
    assert rows.word.tolist() == ["closest_to"]


def test_the_word_loss_does_not_take_the_landmarks_words_for_the_targets():
    hindsight = learner_for(sgnutils.preset("hindsight-quick", **TINY)).extra.hindsight
    maps, place = torch.rand(1, 32, 1, 12), torch.tensor([3 + 0j])
    losses = [
        hindsight._word_loss(maps, place, torch.tensor([sentence.tokens(EXTENDED.vocabulary)]))
        for sentence in (parse("box"), room("box closest to the red cone").instruction)
    ]
    assert losses[0] == losses[1] > 0


@pytest.mark.parametrize(
    ("change", "cause"),
    [({"difficulty": "hard"}, "first view"), ({"language": "sentence"}, "needs language='gru'")],
)
def test_settings_that_cannot_have_it_are_refused(change, cause):
    with pytest.raises(ValueError, match=cause):
        sgnutils.preset("hindsight-quick", **{"grammar": "extended"} | change)
