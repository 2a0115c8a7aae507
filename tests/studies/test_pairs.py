import hashlib
import json
import math
import re
from collections import Counter
from random import Random

import numpy as np
import pytest
import torch

import sgnutils
from sgnutils.models.odometer import READINGS
from sgnutils.models.policy import Policy
from sgnutils.studies import pairs
from sgnutils.studies.pairs import (
    CHANGES,
    FORMS,
    HELD_OUT,
    draw_pairs,
    ladder_settings,
    without_held_out,
)
from sgnutils.training.settings import Settings


def best(episode, **looks):
    """The objects with these looks, with the winner first."""
    word, start = episode.instruction.superlative, episode.agent

    def score(index):
        thing = episode.objects[index]
        far = math.hypot(thing.x - start.x, thing.z - start.z)
        return dict(tallest=-thing.height, shortest=thing.height, closest=far, farthest=-far)[word]

    fit = [i for i, t in enumerate(episode.objects) if looks.items() <= vars_of(t).items()]
    return sorted(fit, key=score) if word else fit


def vars_of(thing):
    return {"color": thing.color, "shape": thing.shape}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(("difficulty", "margin"), [("easy", 0), ("hard", 1)])
def test_a_pair_shares_its_layout_and_needs_every_word(form, difficulty, margin):
    episodes = list(draw_pairs(difficulty, form, margin, 8))
    for one, plain in zip(episodes[::2], episodes[1::2], strict=True):
        assert (one.agent, one.target) == (plain.agent, plain.target)
        layouts = ([(t.x, t.z, t.height) for t in e.objects] for e in (one, plain))
        assert next(layouts) == next(layouts)
        looks = {name: getattr(one.instruction, name) for name in FORMS[form]}
        winner, *rivals = best(one, **looks)
        changed = [i for i, thing in enumerate(one.objects) if thing != plain.objects[i]]
        assert winner == one.target and changed == (rivals if looks else [])
        said = {name: word for name, word in vars_of(plain.instruction).items() if word}
        assert best(plain, **said) == [winner] and (said == looks or form == "no filter")
        for name in looks:
            rest = {key: word for key, word in looks.items() if key != name}
            assert best(one, **rest)[0] != winner and len(best(plain, **rest)) > 1


def test_the_pairs_never_change():
    rooms = [e.to_dict() for d in ("easy", "hard") for f in FORMS for e in draw_pairs(d, f, 1, 4)]
    assert hashlib.sha256(repr(rooms).encode()).hexdigest()[:12] == "55ab6dfddea2"


def test_held_out_words_never_meet_and_all_others_do():
    rng = Random(0)
    sentences = [without_held_out(rng).instruction for _ in range(1000)]
    met = {(s.superlative, s.shape) for s in sentences if s.superlative and s.shape}
    assert len(met) == 12 and not met & set(HELD_OUT.items())
    assert 450 < Counter(s.kind for s in sentences)["plain"] < 550


@pytest.mark.parametrize(
    ("name", "unused"), [("hindsight", []), ("no language", [1]), ("no vision", [0])]
)
def test_the_controls_lack_their_inputs(name, unused):
    policy = Policy(ladder_settings(name, 0), 36, 48)
    tokens = [sgnutils.parse(f"go to the {words}").tokens() for words in ("box", "red cone")]

    def logits(picture, sentence):
        image = torch.full((1, 1, 36, 48, 3), 200 * picture, dtype=torch.uint8)
        seen = {"image": image, "instruction": torch.tensor([[tokens[sentence]]])}
        seen["odometry"] = torch.zeros(1, 1, READINGS)
        return policy(seen, torch.ones(1, 1, dtype=bool), policy.blank_memory(1)).logits

    assert [k for k in (0, 1) if logits(0, 0).equal(logits(1 - k, k))] == unused


def table(*plays):
    """From (agent, seed, the letters of each pair, further facts)."""
    records = [
        {
            "agent": agent,
            "settings": {"seed": seed},
            "best": [{"form": "shape", "margin": 1, "chance": 0.25, "endings": letters} | facts],
        }
        for agent, seed, letters, facts in plays
    ]
    return pairs.rows_of(records, "best")


def test_an_interval_allows_for_the_rooms_and_for_the_seeds():
    same = pairs.gaps(table(*(("mine", s, "rt" * 20 + "tt" * 80, {}) for s in range(5)))).iloc[0]
    assert same[["Superlative", "Plain", "Gap"]].tolist() == [80, 100, 20]
    assert [same.Low, same.High] == pytest.approx([12, 28], abs=1.1)  # 1.96 * sqrt(0.16 / 100)
    apart = pairs.gaps(table(("mine", 0, "rt" * 50, {}), ("mine", 1, "tt" * 50, {}))).iloc[0]
    assert apart[["Gap", "Low", "High"]].tolist() == [50, 0, 100]


def test_contrasts_worked_by_hand():
    rows = table(
        ("mine", 0, "tttttttt", {"form": "no filter"}),
        ("mine", 0, "rttttttt", {"form": "no filter", "margin": 0}),
        ("mine", 0, "rtott-tt", {}),
        ("mine", 0, "rtrtottt", {"margin": 0}),
    )  # The gaps are 0, 25, 25 and 75.
    assert pairs.contrasts(rows).Points.tolist() == [31.25, 37.5, 37.5, 37.5, 25, -12.5]


def test_the_ladder_compares_at_equal_plain_success():
    rows = table(
        ("hindsight", 0, "tt" * 2 + "oo" * 8, {"steps": 1}),  # plain 20, and no gap
        ("hindsight", 0, "tt" * 2 + "rt" * 6 + "oo" * 2, {"steps": 2}),  # plain 80, gap 60
        ("reward", 0, "rt" * 4 + "oo" * 6, {"steps": 1}),
    )
    found = pairs.ladder(rows).set_index(["Plain", "Rung"]).Gap
    assert found.to_dict() == pytest.approx(
        {
            ("40%", "reward"): 40,
            ("40%", "hindsight"): 20,
            ("40%", "hindsight minus reward"): -20,
            ("70%", "hindsight"): 50,
        }
    )


def test_held_out_words_are_told_from_the_others():
    said = [e.instruction for e in draw_pairs("easy", "shape", 1, 32)][::2]
    letters = "".join("ot" if str(s) == "go to the tallest cone" else "tt" for s in said)
    rows = table(("held out", 0, letters, {}), ("hindsight", 0, "tt" * 32, {}))
    found = pairs.held_out(rows).set_index("Words").Difference
    assert found[found != 0].to_dict() == {"tallest cone": -100, "all four": -25}


def test_a_shipped_agent_plays_as_recorded():
    name = "hindsight-easy-dense"
    played = pairs.play_pairs(sgnutils.load_agent(name), name, count=16)
    recorded = pairs.recorded_pairs().query("agent == @name and pair < 16")
    sides = ["superlative", "plain"]
    assert np.mean(played[sides].values == recorded[sides].values) > 0.98  # processors differ


def test_the_ladder_is_recorded_with_its_settings():
    records = [each for each in pairs.recorded() if each["agent"] in CHANGES]
    assert {each["agent"] for each in records} == set(CHANGES)
    for each in records:
        wanted = ladder_settings(each["agent"], each["settings"]["seed"]).to_dict()
        stored = Settings().to_dict() | each["settings"]  # a newer setting counts as its default
        stored, wanted = (re.sub(r"@\w+", "", json.dumps(s)) for s in (stored, wanted))
        assert json.loads(stored) == json.loads(wanted)  # but for the numbers of own parts


def test_a_rung_plays_at_each_checkpoint(tiny):
    record = pairs.train_and_record("labels", tiny, count=1)
    rows = pairs.rows_of([record], "in_training")
    assert rows.groupby("steps").size().to_dict() == {128: 3, 256: 3, 384: 3}
    assert set(rows.plain) == {"none"}  # six steps reach no object
