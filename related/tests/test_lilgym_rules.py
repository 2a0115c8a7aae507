import gzip
import random

import gymnasium as gym
import numpy as np
import pytest

from sgnrelated import lilgym
from sgnrelated.lilgym import Example, Item, compile_program
from sgnrelated.lilgym.data import flipped
from sgnrelated.lilgym.pictures import EMPTY, edited, full_size, observed, random_box

IDS = [
    f"LilGym-{look}{start}-v0" for look in ("Tower", "Scatter") for start in ("Scratch", "FlipIt")
]
TWO_BLUE = Example("There are 2 blue blocks", "count(filter_obj(all_items, is_blue)) == 2")
BLUE_LEFT, REMOVE_LEFT = 3, 10


def add(column, row, shape=1, color=0, size=1):
    return 1 + 27 * (5 * column + row) + 9 * shape + 3 * color + size


def remove(column, row):
    return 2566 + 5 * column + row


def square(x, y, size=20, color="yellow"):
    return Item(x, y, size, "square", color)


def left(*items):
    return (items, (), ())


def play(actions, **arguments):
    env = gym.make("LilGym-TowerScratch-v0", **arguments)
    env.reset(options={"example": TWO_BLUE})
    return [(*step[1:4], step[4].get("outcome")) for step in map(env.step, actions)]


def test_the_interpreter_gives_every_published_label(lilgym_data):
    examples = [
        example
        for look in ("tower", "scatter")
        for split in ("dev", "test")
        for example in lilgym.examples(look, "flipit", split).values()
    ]
    assert len(examples) == 2963
    assert all(compile_program(e.program)(e.start) != e.target for e in examples)


@pytest.mark.parametrize("look, true_when_empty", [("tower", 13), ("scatter", 4)])
def test_every_program_runs(lilgym_data, look, true_when_empty):
    rng = random.Random(0)
    pictures = [
        EMPTY,
        *(tuple(random_box(look, rng) for _ in range(3)) for _ in range(5)),
    ]
    for example in lilgym.examples(look, "scratch", "train").values():
        assert {type(compile_program(example.program)(p)) for p in pictures} == {bool}
    tested = lilgym.examples(look, "scratch", "test").values()
    assert sum(compile_program(e.program)(EMPTY) for e in tested) == true_when_empty


@pytest.mark.parametrize(
    "program, named",
    [
        ("open('x')", "'open'"),
        ("all_items.__class__", "'__class__'"),
        ("all_items.append(1)", "'append'"),
        ("[x for x in all_items]", "ListComp"),
        ("2 ** 64 > 1", "Pow"),
        ("'a' == 'a'", "Constant"),
        ("min(all_items, default=1)", "'default'"),
        ("exist(filter_color(all_items, Color.RED))", "Color"),
        ("(lambda f: f(f))(lambda f: f(f))", "Call"),
        ("cuont(all_items) == 1", "did you mean 'count'"),
        ("count(all_items", "one expression"),
        ("not " * 2000 + "1", "5,000 characters"),
    ],
)
def test_a_program_outside_the_whitelist_is_refused_by_name(program, named):
    with pytest.raises(ValueError, match=named):
        compile_program(program)


@pytest.mark.parametrize(
    "program, holds",
    [
        ("count(all_boxes) == 3", True),  # two of them are empty, and still distinct
        ("All(all_boxes[1], is_blue)", False),
        ("count(query_color(all_items)) == 1 < len(all_items) < 3", True),
        ("is_touching_corner(all_items[0], side=Side.BOTTOM)", True),
        ("is_touching_wall(all_items[1])", False),
        ("is_closely_touching_wall(all_items[1], Side.BOTTOM)", True),
        ("exist(get_touching(all_items[0]))", False),
        ("exist(get_closely_touching(all_items[0]))", True),
        ("exist(all_boxes[2]) and is_blue(unique(all_items))", False),
    ],
)
def test_meanings_worked_by_hand(program, holds):
    assert compile_program(program)(left(square(0, 80), square(23, 77))) is holds


@pytest.mark.parametrize("program", ["is_blue(unique(all_items))", "count(all_items)", "AND(1, 1)"])
def test_a_program_that_fails_is_named(program):
    with pytest.raises(ValueError, match="the program"):
        compile_program(program)(EMPTY)


def test_towers_grow_from_the_floor_to_four_blocks():
    picture = EMPTY
    for action in (4, 5, 6, 4):
        picture = edited(picture, action, "tower")
    assert [(item.y, item.color) for item in picture[1]] == [
        (80, "yellow"),
        (59, "black"),
        (38, "blue"),
        (17, "yellow"),
    ]
    assert edited(picture, 4, "tower") is None and edited(picture, 10, "tower") is None
    assert edited(picture, 11, "tower") == ((), picture[1][:3], ())


@pytest.mark.parametrize(
    "before, action, after",
    [
        (EMPTY, add(15, 4, 2, 2, 0), ((), (), (Item(20, 80, 10, "triangle", "blue"),))),
        (EMPTY, add(5, 0), None),  # a bar
        (EMPTY, add(4, 0, size=2), None),  # it would stick out
        (left(square(19, 19)), add(0, 0), None),  # an overlap of one pixel
        (left(square(20, 0)), add(0, 0), left(square(20, 0), square(0, 0))),
        (left(square(24, 0)), add(0, 0), left(square(24, 0), square(4, 0))),  # it snaps
        (left(square(25, 0)), add(0, 0), left(square(25, 0), square(0, 0))),
        # The bounding squares overlap, but the triangle is 8.5 pixels from the square's corner.
        (
            left(square(19, -8, 10)),
            add(0, 0, shape=2),
            left(square(19, -8, 10), Item(0, 0, 20, "triangle", "yellow")),
        ),
        (left(square(0, 0, 10), square(11, 0)), remove(0, 0), left(square(0, 0, 10))),
        (left(square(0, 0, 10), square(10, 10, 10)), remove(0, 0), left(square(10, 10, 10))),
        (left(square(20, 0)), remove(0, 0), None),
        (left(Item(17, 17, 30, "circle", "blue")), remove(0, 0), None),
    ],
)
def test_scatter_edits_worked_by_hand(before, action, after):
    assert edited(before, action, "scatter") == after


def test_the_observation_is_the_picture_halved():
    rng = random.Random(1)
    picture = (
        *(random_box("scatter", rng) for _ in range(2)),
        (square(-3, 1, 20, "blue"),),
    )
    full = full_size(picture)
    assert full.shape == (100, 380, 3)
    assert full[[0, 0, 1, 21], [120, 290, 277, 290]].tolist() == [
        [128, 128, 128],
        [211, 211, 211],
        [15, 131, 255],
        [211, 211, 211],
    ]
    halved = full.reshape(50, 2, 190, 2, 3).mean(axis=(1, 3)).astype(np.uint8)
    assert (observed(picture, np.empty_like(halved)) == halved).all()


def test_rewards_and_endings(lilgym_data):
    edit = (-0.1, False, False, None)
    assert play([BLUE_LEFT, BLUE_LEFT, 0]) == [edit, edit, (1, True, False, "success")]
    assert play([0]) == [(-1, True, False, "wrong_stop")]
    assert play([REMOVE_LEFT]) == [(-1, False, True, "invalid")]
    ten = [BLUE_LEFT, REMOVE_LEFT] * 4 + [BLUE_LEFT] * 2
    assert play([*ten, 0]) == [edit] * 10 + [(1, True, False, "success")]
    assert play([*ten, BLUE_LEFT])[-1] == (-0.1, False, True, "timeout")
    assert play([BLUE_LEFT] * 3, stop_forcing=True)[-1] == (1, True, False, "success")
    with pytest.raises(ValueError, match="training only"):
        play([], stop_forcing=True, split="test")


@pytest.mark.parametrize("name", IDS)
def test_the_batch_plays_as_single_environments_do(lilgym_data, name):
    batch, single = gym.make_vec(name, 2, split="dev"), gym.make(name, split="dev")
    seen, one = batch.reset(seed=4)[0], single.reset(seed=5)[0]
    batch.action_space.seed(0)
    for _ in range(30):
        assert (seen["image"][1] == one["image"]).all() and seen["sentence"][1] == one["sentence"]
        seen, rewards, *_ = batch.step(actions := batch.action_space.sample())
        one, reward, terminated, truncated, _ = single.step(actions[1])
        assert reward == rewards[1] and one in single.observation_space
        one = single.reset()[0] if terminated or truncated else one


def test_an_example_is_chosen_by_its_id(lilgym_data):
    env = gym.make("LilGym-TowerFlipIt-v0", split="dev")
    key, example = list(lilgym.examples("tower", "flipit", "dev").items())[7]
    observation, info = env.reset(options={"example": key})
    assert (observation["sentence"], observation["target"]) == (example.sentence, example.target)
    assert info == {"example": key} and env.step(0)[4]["outcome"] == "wrong_stop"
    with pytest.raises(ValueError, match="no example 'nine'"):
        env.reset(options={"example": "nine"})
    with pytest.raises(ValueError, match="'exmaple'"):
        env.reset(options={"exmaple": key})


def test_generated_starts_miss_their_target_and_are_balanced():
    rng = random.Random(0)
    drawn = [flipped(TWO_BLUE, "tower", rng) for _ in range(400)]
    blues = [sum(item.color == "blue" for box in e.start for item in box) for e in drawn]
    assert all((count == 2) != e.target for count, e in zip(blues, drawn, strict=True))
    assert 170 < sum(e.target for e in drawn) < 230


def test_missing_or_altered_data_is_named(tmp_path, monkeypatch):
    monkeypatch.setenv("SGN_DATA", str(tmp_path))
    with pytest.raises(lilgym.DataUnavailable, match="tower_scratch_dev.json is missing"):
        lilgym.examples("tower", "scratch", "dev")
    (tmp_path / "lilgym").mkdir()
    (tmp_path / "lilgym/tower_scratch_dev.json.gz").write_bytes(gzip.compress(b"{}"))
    with pytest.raises(ValueError, match="not the published file"):
        lilgym.examples("tower", "scratch", "dev")
