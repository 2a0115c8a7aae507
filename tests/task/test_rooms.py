"""The settings of a room: margins, counts, widths and Medium."""

import dataclasses
import math
from random import Random

import gymnasium as gym
import numpy as np
import pytest

import sgnutils
from sgnutils.display.rooms import first_masks, first_views
from sgnutils.task.episodes import Episode
from sgnutils.task.generator import _scatter_in_view
from sgnutils.task.settings import TaskSettings


def margins(episodes):
    return [e.instruction.margin(e.objects, e.agent) for e in episodes if e.instruction.by_height]


@pytest.mark.parametrize(("margin", "least"), [(0, 0.02), (1, 0.25), (2, 0.5)])
def test_the_margin_scales(margin, least):
    episodes = sgnutils.generate_episodes("hard", 300, kind="superlative", margin=margin)
    assert least - 1e-9 <= min(margins(episodes)) < least + 0.03


@pytest.mark.parametrize(
    ("difficulty", "count"),
    [("hard", (8, 8)), ("medium", (2, 5)), ("easy", (1, 1)), ("easy", (1, 2))],
)
def test_the_object_count_holds_and_every_superlative_has_a_rival(difficulty, count):
    episodes = sgnutils.generate_episodes(difficulty, 60, object_count=count)
    assert {len(e.objects) for e in episodes} == set(range(count[0], count[1] + 1))
    for e in episodes:
        rivals = len(e.instruction.candidates(e.objects, e.agent)) - 1
        assert (rivals > 0) == (e.instruction.kind == "superlative")


def test_free_widths_say_nothing_of_height_and_are_stored(tmp_path):
    episodes = sgnutils.generate_episodes("medium", 150, free_widths=True)
    sizes = np.array([(t.height, t.width) for e in episodes for t in e.objects])
    assert abs(np.corrcoef(sizes.T)[0, 1]) < 0.12
    sgnutils.save_episodes(episodes, tmp_path / "rooms.jsonl")
    assert sgnutils.load_episodes(tmp_path / "rooms.jsonl") == episodes


@pytest.mark.parametrize("shape", ["ball", "box", "barrel", "cone"])
@pytest.mark.parametrize(("height", "width"), [(2.0, 0.5), (0.6, 1.4)])
def test_both_renderers_draw_a_width(shape, height, width, opengl):
    thing = {"shape": shape, "color": "red", "height": height, "width": width, "x": 6, "z": 5}
    start = {"x": 1, "z": 5, "heading": 0}
    episode = Episode.from_dict({"instruction": shape, "agent": start, "objects": [thing]})
    settings = TaskSettings(obs_width=320, obs_height=240)
    fast, real = (
        first_views([episode], settings, name)[0].astype(int) for name in ("fast", "miniworld")
    )
    red, really_red = (view[..., 0] - view[..., 1] > 50 for view in (fast, real))
    distance = 5 - width / 2 * (shape == "box")
    pixels = width / distance * 120 / math.tan(math.radians(30))
    assert red.any(axis=0).sum() == pytest.approx(pixels, abs=2.5)
    assert (red ^ really_red).sum() < 0.08 * red.sum()
    assert np.abs(fast - real)[red & really_red].mean() < 6


def test_in_medium_everything_is_in_the_first_view_and_at_most_half_hidden():
    for episode in sgnutils.load_episodes("medium-validation")[:300]:
        alone = [dataclasses.replace(episode, objects=(thing,)) for thing in episode.objects]
        together, *each = first_masks([episode, *alone])
        assert 4 <= len(each) <= 6
        for index, mask in enumerate(each):
            assert (together == index).sum() >= 0.5 * (mask == 0).sum() > 0


def test_the_most_crowded_medium_rooms_are_found_and_keep_their_large_objects():
    rng, settings = Random(0), TaskSettings(difficulty="medium")
    layouts = [_scatter_in_view([("box", "red")] * 6, settings, rng) for _ in range(100)]
    heights = [thing.height for layout in layouts if layout for thing in layout[1]]
    assert len(heights) > 6 * 20 and np.mean(heights) > 1.0  # uniform heights average 1.25


def test_a_difficulty_brings_its_moves_unless_they_were_chosen():
    def moves(settings):
        return settings.turn_angle, settings.max_steps

    assert moves(sgnutils.preset("quick", difficulty="hard")) == (30, 80)
    assert moves(TaskSettings(difficulty="hard")) == (30, 80)
    assert moves(sgnutils.preset("hard-dense", difficulty="medium")) == (15, 40)
    assert moves(sgnutils.preset("quick", difficulty="hard", turn_angle=15)) == (15, 80)
    assert moves(sgnutils.preset("quick", max_steps=9).replace(difficulty="hard")) == (30, 9)
    assert moves(
        sgnutils.load_agent("easy-dense").make_env(difficulty="hard").unwrapped.settings
    ) == (30, 80)


@pytest.mark.parametrize(
    ("name", "room", "cause"),
    [
        ("Easy", {"object_count": (5, 5)}, "cannot exceed 4"),
        ("Hard", {"object_count": (6, 4)}, "fewest first"),
        ("Medium", {"object_count": (12, 12)}, "lower object_count or margin"),
    ],
)
def test_an_impossible_room_is_refused(name, room, cause):
    with pytest.raises(ValueError, match=cause):
        gym.make(f"SGN-{name}-v0", **room).reset(seed=0)
