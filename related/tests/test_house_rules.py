import math
import random
import subprocess
import sys

import numpy as np
import pytest
from scipy import ndimage

from sgnrelated.house import House, Interaction, manipulation_f1, navigation_error
from sgnrelated.house.expert import open_floor
from sgnrelated.house.kinds import KINDS, box_of, can
from sgnrelated.house.layout import SEEN, UNSEEN, load_layout
from sgnrelated.house.rules import ACTIONS

from .conftest import FLAT

COUNTER, FRIDGE, SINK, FAUCET, DRAWER = range(5)


def aim(house, x, y, z, away=1.0):
    """From the south, straight at a point."""
    house.stand(x, z + away, 90, -math.degrees(math.atan2(1.5 - y, away)))


def touch(house, number, away=1.0):
    aim(house, *box_of(house.things[number]).reshape(2, 3).mean(axis=0), away)
    return house.act("interact")


def pull(house, number, action):
    x, y, z = house.things[number].place
    aim(house, x - 0.3, y + 0.3, z, 1.3)
    assert all(map(house.act, ["interact", *[action] * 4, "interact"]))


def test_moves_and_step_sizes(flat):
    house = House(flat, move=0.5, turn=90, tilt=5)
    ends = [(2.5, 2, 0, -15), (2, 2, 0, -15), (2, 2.5, 0, -15), (2, 2, 0, -15), (2, 2, 90, -15)]
    ends += [(2, 2, 0, -15), (2, 2, 0, -10), (2, 2, 0, -15)]
    for action, end in zip(ACTIONS[:8], ends, strict=True):
        assert house.act(action) and house.pose == end
    with pytest.raises(ValueError, match="did you mean 'move-back'"):
        house.act("move-bak")
    with pytest.raises(ValueError, match="move must be a number from 0.01 to 2"):
        House(flat, move=0)


def test_walls_and_furniture_block_and_doors_do_not(flat):
    house = House(flat, move=2)
    for pose, passes in {(5, 3.5, 0): False, (5, 2, 0): True, (1, 2.5, 90): False}.items():
        house.stand(*pose)
        assert house.act("move-forward") is passes and (house.pose[:2] != pose[:2]) is passes


@pytest.mark.parametrize(("away", "reached"), [(1.95, True), (2.1, False)])
def test_the_reach_is_two_metres(flat, away, reached):
    house = House(flat)
    house.stand(2.5, 0.86 + away, 90, 0)  # the door's face is at z = 0.5 + 0.36
    assert house.sense()[0].item() == pytest.approx(away)
    assert house.act("interact") is reached


def test_dropped_things_rest_on_what_is_below(flat):
    house = House(flat)
    apple = house.add("apple", COUNTER, (0.5, 0.5))
    assert house.things[apple].place == (1, 0.9, 0.5) and touch(house, apple)
    house.stand(2, 3, 270, 0)
    assert not house.act("interact") and house.holding == apple  # a wall is 0.9 m ahead
    house.stand(2, 2, 0, 0)
    assert house.act("interact") and house.things[apple][1:4] == ((3.5, 0, 2), 0, -1)
    assert touch(house, apple)
    aim(house, 1.4, 0.9, 0.6)
    assert house.act("interact") and house.holders(apple) == [COUNTER]
    assert house.things[apple].place == pytest.approx((1.4, 0.9, 0.6), abs=1e-4)


def test_containers_open_by_degrees_hide_and_nest(flat):
    house = House(flat)
    plate = house.add("plate", FRIDGE, (0.5, 0.5))
    egg = house.add("egg", COUNTER)
    house.stand(2.5, 2, 90, -15)
    assert plate not in house.sense(41, 31)[1] and house.act("interact")
    for action, opened in [("look-down", 0.25), ("look-down", 0.5), ("look-up", 0.25)]:
        assert house.act(action) and house.things[FRIDGE].opened == opened
    assert [house.act("look-down") for _ in range(4)] == [True, True, True, False]
    assert house.pose.pitch == -15 and plate in house.sense(41, 31)[1]
    assert [each.verb for each in house.interactions] == ["open", "close", "open"]
    assert touch(house, egg) and touch(house, plate) and house.holders(egg) == [plate, FRIDGE]
    pull(house, FRIDGE, "look-up")
    assert house.things[egg].marks == {"cool"} and egg not in house.sense(41, 31)[1]
    pull(house, FRIDGE, "look-down")
    aim(house, 2.62, 0.99, 0.54)
    assert house.act("interact") and house.holding == plate
    aim(house, 1, 0.9, 0.5)
    assert house.act("interact") and house.holders(egg) == [plate, COUNTER]
    assert house.things[egg].place == pytest.approx((1, 0.95, 0.5), abs=1e-4)


def test_a_drawer_carries_its_contents(flat):
    house = House(flat)
    pen = house.add("pen", DRAWER, (0.5, 0.5))
    pull(house, DRAWER, "look-down")
    assert house.things[pen].place == (4.5, 0.6, 0.94)  # 0.5 + 0.06 + 0.38


def test_washing_slicing_and_heating(flat):
    house = House(flat)
    microwave = house.add("microwave", COUNTER, (0, 0.5))
    potato, dial = house.add("potato", microwave), microwave + 1
    tomato, knife = house.add("tomato", SINK, (0, 0.2)), house.add("knife", COUNTER, (1, 1))
    pull(house, microwave, "look-down")
    assert touch(house, dial) and not house.things[potato].marks  # the door is open
    pull(house, microwave, "look-up")
    assert house.things[potato].marks == {"heat"} and not house.things[tomato].marks
    assert touch(house, FAUCET) and touch(house, knife) and touch(house, tomato, 0.7)
    slices = [house.things[n] for n in house.find("tomato slice")]
    assert [(s.parent, s.marks) for s in slices] == [(SINK, {"clean"})] * 2
    assert house.holding == knife and not house.find("tomato")


def test_editing_a_running_house(flat):
    house = House(flat)
    bowl = house.add("bowl", COUNTER, (0, 0), "east")
    assert house.things[bowl].place == (0.39, 0.9, 0.36)  # 0.14 m in from the surface's corner
    before = house.state()
    for call, cause in {
        lambda: house.add("mug", COUNTER, (0, 0)): "no space",
        lambda: house.add("aple", COUNTER): "did you mean 'apple'",
        lambda: house.add("apple", FAUCET): "has no surface",
        lambda: house.add("apple", 99): "no object with the number 99",
        lambda: house.add("apple", COUNTER, (2, 0)): "from 0 to 1",
        lambda: house.add("bed", COUNTER): "no space",
        lambda: house.replace(bowl, "sofa"): "no space",
        lambda: house.remove([bowl]): "no object",
        lambda: house.stand(1, 0.5): "not open floor",
    }.items():
        with pytest.raises(ValueError, match=cause):
            call()
        assert house.state() == before
    mug = house.replace(bowl, "mug")
    assert house.things[mug][:4] == ("mug", (0.39, 0.9, 0.36), 1, COUNTER)
    house.remove(COUNTER)
    assert list(house.things) == [FRIDGE, SINK, FAUCET, DRAWER]
    house.stand(1, 0.5)


def test_random_play_loses_nothing_and_leaves_nothing_in_the_air():
    house, rng = House("alder"), random.Random(0)
    cells, count = (np.argwhere(open_floor(house)) / 4).tolist(), len(house.things)
    for _ in range(3000):
        house.stand(*rng.choice(cells), rng.uniform(0, 360), rng.uniform(-60, 0))
        for action in ("interact", "look-down", "look-down"):
            house.act(action)
    verbs = [each.verb for each in house.interactions]
    assert verbs.count("place") > 20 and len(house.things) == count + verbs.count("slice")
    for number, thing in house.things.items():
        if can(thing.kind, "carry") and number not in house._carried():
            assert house.layout.room_at(*thing.place[::2])
            assert np.isclose(house.solids[:, 4], thing.place[1], atol=1e-5).any()


def test_the_ten_houses():
    assert len(SEEN) == 8 and len(UNSEEN) == 2 and len(KINDS) > 40
    for house in map(House, SEEN + UNSEEN):
        assert 4 <= len(house.layout.rooms) <= 7
        parts = ndimage.label(open_floor(house))[0]
        cells = np.argwhere(parts == parts[tuple((4 * np.array(house.pose[:2])).astype(int))])
        assert {house.layout.room_at(*cell / 4) for cell in cells} == set(house.layout.rooms)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("fridge", "frige", "line 9: there is no type 'frige': did you mean 'fridge'"),
        ("[2.5, 0.5]", "[1.5, 0.5]", "line 9: there is no space for the fridge"),
        ("[2.5, 0.5]", "[7, 1]", "line 9: this fridge stands outside the kitchen"),
        ("[2.5, 0.5]", "[2,5, 0,5]", "line 9: at takes two numbers"),
        ("[1, 0.5]}", "[1, 0.5], holds: [sofa]}", "line 8: there is no space for the sofa"),
        ("z: [4, 8]", "z: [3, 8]", "the bathroom overlaps the bedroom"),
        ("z: [4, 8]", "z: [4, 80]", "line 17: z must be a number from 0 to 20"),
        ("at: [6, 2]", "at: [5, 2]", "line 19: a door lies on the wall"),
        ("start: [2, 2]", "start: [1, 0.5]", "line 2: the agent cannot stand"),
        ("version: 1", "version: 2", "upgrade sgnutils"),
    ],
)
def test_a_fault_in_a_file_is_named(flat, old, new, message):
    flat.write_text(FLAT.replace(old, new))
    with pytest.raises(ValueError, match=message):
        House(flat)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_as_editors_save_it(flat, encoding):
    clean = House(flat).state()
    flat.write_bytes(FLAT.replace("\n", " \r\n").replace("fridge", "Fridge").encode(encoding))
    assert House(flat).state() == clean


def test_the_rules_need_no_opengl_and_no_torch():
    code = """import sys, gymnasium, sgnutils
env = gymnasium.make("House-v0", pictures=False, sensors=True)
env.reset(seed=0); env.step(0)
assert not {"pyglet", "miniworld", "torch"} & set(sys.modules)"""
    subprocess.run([sys.executable, "-c", code], check=True)


def test_miniworld_draws_what_the_rays_meet(opengl):
    House().picture()  # which starts OpenGL
    from sgnrelated.house.scene import _buffer

    rng = random.Random(0)
    for house in map(House, SEEN + UNSEEN):
        cell = rng.choice(np.argwhere(open_floor(house)).tolist())
        house.stand(cell[0] / 4, cell[1] / 4, rng.uniform(0, 360), rng.uniform(-45, 0))
        assert house.picture(64, 48).std() > 10
        drawn = _buffer(64, 48).get_depth_map(0.04, 100)[..., 0]
        assert np.isclose(drawn, house.sense(64, 48)[0], rtol=0.03).mean() > 0.98


@pytest.mark.parametrize(
    ("run", "goal", "metres"),
    [
        ((1, 3), (4, 3), 3),
        ((2, 2), (7, 2), 4 + 1),
        ((4.5, 2), (7, 5.5), 1.5 + 13**0.5 + 2.5),  # by both doors
    ],
)
def test_navigation_error(flat, run, goal, metres):
    one, other = House(flat), House(flat)
    one.stand(*run)
    other.stand(*goal)
    assert navigation_error(one, other) == pytest.approx(metres) == navigation_error(other, one)


def test_navigation_error_takes_the_shorter_of_two_routes():
    one, other = House("larch"), House("larch")
    doors = {frozenset(door.rooms): door.middle for door in load_layout("larch").doors}
    x, z = doors[frozenset({"dining room", "living room"})]
    one.stand(x, z - 0.5)
    other.stand(x, z + 0.25)
    assert navigation_error(one, other) == pytest.approx(0.75)


def test_manipulation_f1():
    def put(x, room="kitchen", y=0):
        return Interaction("place", 1, room, (x, y, 0))

    pick, other = Interaction("pick", 1), Interaction("pick", 2)
    assert manipulation_f1([], []) == 1 and manipulation_f1([], [pick]) == 0
    assert manipulation_f1([put(0), pick], [pick, put(1)]) == 1
    assert manipulation_f1([other, pick, pick], [pick, put(1)]) == 2 / 5
    for wrong in (put(1.01), put(0, "hallway"), put(0.8, y=0.8)):
        assert manipulation_f1([wrong], [put(0)]) == 0
    assert manipulation_f1([put(1), put(0)], [put(0.5), put(1.8)]) == 1  # greed would find one
