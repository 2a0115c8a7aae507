"""The frozen probe sets, checked from their words and numbers without the grammar's code."""

import math
from collections import Counter

import pytest

from sgnutils import load_episodes

each_difficulty = pytest.mark.parametrize("difficulty", ["easy", "hard"])


def pairs(name):
    episodes = load_episodes(name)
    return list(zip(episodes[::2], episodes[1::2], strict=True))


def fitting(episode):
    """The candidates, each with what the sentence asks to be greatest."""
    *adjectives, noun = str(episode.instruction).split()[3:]
    word = adjectives.pop(0) if adjectives and adjectives[0].endswith("est") else None
    found = {}
    for index, thing in enumerate(episode.objects):
        if noun in ("object", thing.shape) and adjectives in ([], [thing.color]):
            way = math.dist((thing.x, thing.z), (episode.agent.x, episode.agent.z))
            found[index] = {
                "tallest": thing.height,
                "shortest": -thing.height,
                "farthest": way,
                "closest": -way,
            }.get(word)
    return word, found


@each_difficulty
def test_a_matched_pair_differs_in_nothing_but_its_sentence(difficulty):
    words = Counter()
    for one, other in pairs(f"{difficulty}-matched"):
        assert (one.agent, one.objects, one.target) == (other.agent, other.objects, other.target)
        assert fitting(other) == (None, {one.target: None})
        word, found = fitting(one)
        lead = found.pop(one.target) - max(found.values())
        distance_lead = 0.2 if difficulty == "easy" else 0.5
        assert lead >= (0.25 if word in ("tallest", "shortest") else distance_lead) - 1e-9
        words[word] += 1
    assert list(words.values()) == [250] * 4


@each_difficulty
def test_an_unchanged_object_wins_one_twin_and_loses_the_other(difficulty):
    for wins, loses in pairs(f"{difficulty}-twins"):
        assert (wins.instruction, wins.agent) == (loses.instruction, loses.agent)
        steady, rival = wins.target, loses.target
        (word, before), (_, after) = fitting(wins), fitting(loses)
        assert set(before) == set(after) == {steady, rival} and steady != rival
        assert wins.objects[steady] == loses.objects[steady]
        leads = [before[steady] - before[rival], after[rival] - after[steady]]
        if word in ("tallest", "shortest"):
            assert leads == pytest.approx([0.5, 0.5])
        elif difficulty == "hard":
            assert leads == pytest.approx([1, 1], abs=0.01)
        else:
            assert min(leads) >= 0.2


@each_difficulty
def test_twins_keep_the_rules_of_their_rooms(difficulty):
    for episode in load_episodes(f"{difficulty}-twins"):
        things = episode.objects
        assert all(0.5 <= thing.height <= 2 for thing in things)
        if difficulty == "easy":
            assert sorted((t.x, t.z) for t in things) == [(8, z) for z in (1.85, 3.95, 6.05, 8.15)]
            assert all(thing.height % 0.25 == 0 for thing in things)
        else:
            gaps = [
                a.distance_to(b) - a.radius - b.radius for a in things for b in things if a != b
            ]
            assert min(gaps) >= 1.2
