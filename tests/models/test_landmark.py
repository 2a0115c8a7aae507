import math

import pandas as pd
import pytest
import torch

import sgnutils
from sgnutils.display.network import output_shapes
from sgnutils.files import DATA
from sgnutils.models.attention import Landmark, Spotlight, split_landmark
from sgnutils.studies.extended import _rules, by_word
from sgnutils.task.episodes import as_episode
from sgnutils.training.room_agent import RoomAgent, reworded

EXTENDED = sgnutils.preset("hindsight-extended")


def tokens(*texts):
    sentences = (sgnutils.parse(text, grammar="extended") for text in texts)
    return torch.tensor([sentence.tokens(EXTENDED.vocabulary) for sentence in sentences])


def texts(rows):
    return [" ".join(EXTENDED.vocabulary[token] for token in row if token) for row in rows]


def test_a_landmark_becomes_a_plain_sentence():
    said = "leftmost red box", "red box closest to the blue cone", "thing farthest from the ball"
    heads, rows, landmarks = split_landmark(tokens(*said))
    assert texts(heads) == [
        "go to the leftmost red box",
        "go to the red box closest to",
        "go to the object farthest from",
    ]
    assert rows.tolist() == [1, 2]
    assert torch.equal(landmarks, tokens("blue cone", "ball"))


def test_scores_follow_the_distance_on_the_floor():
    # Three columns of a square view of 60 degrees, at depths of 1, 2 and 1. The first is found.
    landmark, side = Landmark(1, 3, 1, (60, 60)), math.tan(math.radians(30)) * 2 / 3
    weights = {"depth.weight": [[8.0]], "depth.bias": [0.0], "relation.bias": [0.0, 0.0]}
    weights["relation.weight"] = [[1.0], [0.0]]
    landmark.load_state_dict({name: torch.tensor(value) for name, value in weights.items()})
    columns, found = torch.tensor([[[0.0], [1.0], [0.0]]]), torch.tensor([[1.0, 0.0, 0.0]])
    scores = landmark(columns, found, torch.ones(1, 1))[0] / 8
    assert (scores - scores[0]).tolist() == pytest.approx(
        [0, math.hypot(1, side), 2 * side], abs=0.011
    )


def test_only_a_sentence_with_a_landmark_gets_a_second_pass():
    policy = RoomAgent(EXTENDED.replace(device="cpu")).policy
    said = tokens("red box", "box closest to the cone")
    maps = torch.rand(2, *policy.maps_shape)
    added = policy.from_landmark(maps, said, policy.read_sentence(said), torch.zeros(2, 10))
    assert added.any(dim=1).tolist() == [False, True]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"grammar": "paper"}, "no landmarks"),
        ({"spotlight": False, "panorama": False}, "landmark_attention needs spotlight"),
    ],
)
def test_it_is_refused_where_it_would_do_nothing(change, cause):
    with pytest.raises(ValueError, match=cause):
        EXTENDED.replace(**change)


def test_with_film_the_sentence_can_reverse_the_order_of_the_columns():
    spotlight = Spotlight(1, 2, 1, film=True)
    with torch.no_grad():
        for weight in spotlight.parameters():
            weight.zero_()
        for weight in spotlight.mix.weight, spotlight._scale.weight, spotlight.rate.weight:
            weight.fill_(1)
        spotlight.context.bias.fill_(3)
    columns, words = torch.tensor([[[1.0], [2.0]]] * 2), torch.tensor([[0.0], [-2.0]])
    assert (spotlight(columns, words)[2] / 4).tolist() == [[4, 5, 0], [2, 1, 0]]
    with pytest.raises(ValueError, match="spotlight_film needs spotlight"):
        sgnutils.preset("paper-easy-dense", spotlight_film=True)


def test_the_diagram_has_its_ten_words_and_free_text_is_refused():
    agent = RoomAgent(EXTENDED.replace(device="cpu"))
    assert output_shapes(agent.policy, 72, 96)["words"] == (10,)
    with pytest.raises(ValueError, match="paper's grammar"):
        reworded(agent, str)


def test_the_two_rules_by_hand(room):
    episode = as_episode(room)  # the tall blue box is the nearer of two
    said = "tallest box", "shortest box", "red box"
    assert _rules([episode.with_instruction(text) for text in said]).values.tolist() == [
        ["tallest", True, 0.5],
        ["shortest", False, 0.5],
        ["plain", True, 1.0],
    ]


def test_the_table_groups_the_recorded_rows_by_their_words():
    seeds = sgnutils.load_runs(DATA / "runs/hindsight-extended")
    rows = pd.concat(run.rows for run in seeds)
    table = by_word().set_index("Instructions").Success / 100
    related = rows.instruction.str.contains("closest to the|farthest from the")
    assert table["with a landmark"] == pytest.approx(rows.success[related].mean())
    assert table["leftmost"] == pytest.approx(rows.success[rows.word == "leftmost"].mean())
    assert table["all"] == pytest.approx(rows.success.mean())
