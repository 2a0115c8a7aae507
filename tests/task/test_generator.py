import math
import re
from collections import Counter

import numpy as np
import pytest

from benchmarks.jobs.base_rooms import base_rooms
from benchmarks.jobs.frozen_sets import draw_trials, extended_twins, matched_pairs, twin_rooms
from sgnutils import generate_episodes, load_episodes
from sgnutils.task import generator
from sgnutils.task.episodes import FROZEN_SETS, Episode
from sgnutils.task.expert import plan
from sgnutils.task.settings import task_settings
from sgnutils.task.world import OUTCOMES, World


@pytest.fixture(scope="module", params=["easy", "hard"])
def sample(request):
    return request.param, generate_episodes(request.param, 4000, seed=7)


def test_each_sentence_has_one_clear_meaning(sample):
    """Worked out from the words alone, without the grammar's own code."""
    for episode in sample[1]:
        words = str(episode.instruction).split()
        named = set(words) - {
            "go",
            "to",
            "the",
            "object",
            "closest",
            "farthest",
            "tallest",
            "shortest",
        }
        fitting = [thing for thing in episode.objects if named <= {thing.color, thing.shape}]
        if words[3].endswith("est"):
            start = episode.agent.x, episode.agent.z
            by_height = words[3] in ("tallest", "shortest")
            sizes = {t: t.height if by_height else math.dist((t.x, t.z), start) for t in fitting}
            fitting.sort(key=sizes.get, reverse=words[3] in ("tallest", "farthest"))
            assert abs(sizes[fitting[0]] - sizes[fitting[1]]) >= 0.2
        else:
            assert len(fitting) == 1
        assert episode.objects[episode.target] == fitting[0]


def test_groups_are_even_and_all_sentences_occur(sample):
    assert np.mean([e.instruction.kind == "plain" for e in sample[1]]) == pytest.approx(
        0.5, abs=0.03
    )
    assert len({e.instruction for e in sample[1]}) == 174


def test_distractors_often_share_a_word(sample):
    shared = [
        (thing.color == e.instruction.color) != (thing.shape == e.instruction.shape)
        for e in sample[1]
        if e.instruction.color and e.instruction.shape
        for thing in e.objects
        if not e.instruction.describes(thing.color, thing.shape)
    ]
    assert 0.6 < np.mean(shared) < 0.9


def test_generated_episodes_pass_the_readers_checks(sample):
    assert all(Episode.from_dict(episode.to_dict()) == episode for episode in sample[1])


def test_the_expert_solves_every_episode(sample):
    difficulty, episodes = sample
    settings = task_settings(difficulty=difficulty)
    for episode in episodes:
        world = World.of(settings, [episode])
        outcomes = [world.step(np.array([0]), np.array([a]))[1][0] for a in plan(episode, settings)]
        assert [OUTCOMES[o] for o in outcomes] == ["running"] * (len(outcomes) - 1) + ["success"]


def test_easy_rooms():
    episodes = generate_episodes("easy", 2000)
    half_view = math.atan(math.tan(math.radians(30)) * 4 / 3)
    for episode in episodes:
        assert [thing.x - episode.agent.x for thing in episode.objects] == [7.0] * 4
        assert all(abs(t.z - episode.agent.z) < 7 * math.tan(half_view) for t in episode.objects)
    assert {t.height for e in episodes for t in e.objects} == {0.5, 0.75, 1, 1.25, 1.5, 1.75, 2}
    places = Counter(e.target for e in episodes if e.instruction.kind == "plain")
    assert max(places.values()) < 1.25 * min(places.values())


def test_hard_rooms():
    episodes = generate_episodes("hard", 1500)
    counts = Counter(len(episode.objects) for episode in episodes)
    assert set(counts) == {4, 5, 6} and min(counts.values()) > 440
    heights = [thing.height for episode in episodes for thing in episode.objects]
    assert np.quantile(heights, [0, 0.25, 0.5, 0.75, 1]) == pytest.approx(
        [0.5, 0.875, 1.25, 1.625, 2], abs=0.05
    )


def test_retries_are_bounded(patch):
    patch(generator, "PASSAGE", 20)
    with pytest.raises(RuntimeError, match="found no hard room"):
        generate_episodes("hard", 1)


# By the kind of room: its first seed, and its settings.
FROZEN_ROOMS = {
    "easy": (101, {}),
    "hard": (201, {}),
    "hard-margin0": (301, {"margin": 0}),
    "medium": (401, {}),
    "medium-extended": (501, {"grammar": "extended"}),
}


CHOICES = {"choices-validation": (16, 601), "choices-test": (104, 602)}  # pairs, and seed


def drawn_again(name):
    if name == "hard-base-rooms":
        return base_rooms(3, seed=0)  # only its start, since it is slow to draw
    if name in CHOICES:
        return draw_trials(*CHOICES[name])
    rooms, part = re.fullmatch(r"(.*?)-(validation|test-\w+|matched|twins)", name).groups()
    (seed, settings), difficulty = FROZEN_ROOMS[rooms], rooms.partition("-")[0]
    if name == "medium-extended-twins":
        return extended_twins(60, seed=seed + 3)  # only its start, since it is slow to draw
    seed += ["validation", "test-superlative", "test-plain", "matched", "twins"].index(part)
    if part in ("matched", "twins"):
        return (matched_pairs if part == "matched" else twin_rooms)(difficulty, 1000, seed=seed)
    kind = part.partition("-")[2] or None
    return generate_episodes(difficulty, 1000, seed=seed, kind=kind, **settings)


@pytest.mark.parametrize("name", FROZEN_SETS)
def test_frozen_sets_come_from_their_seeds(name):
    drawn = drawn_again(name)
    assert load_episodes(name)[: len(drawn)] == drawn
    paired = 1200 if "extended" in name else 2000
    single = 4 * CHOICES[name][0] if name in CHOICES else 300 if "base" in name else 1000
    assert len(load_episodes(name)) == (paired if name.endswith(("matched", "twins")) else single)


def test_frozen_sets_share_no_episode():
    assert len({episode for name in FROZEN_SETS for episode in load_episodes(name)}) == 24_980
