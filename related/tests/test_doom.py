import math
import os
import signal
import subprocess
import sys
from collections import Counter
from itertools import combinations
from pathlib import Path

import gymnasium as gym
import numpy as np
import psutil
import pytest
import torch
from conftest import wait_for, weights

import sgnutils
from sgnrelated import DATA, doom
from sgnrelated.doom import Room, engine, watchdog
from sgnrelated.doom.rooms import CLASSES, DISPUTED
from sgnrelated.doom.task import CAMERA, METRE, Doom
from sgnutils.files import digest
from sgnutils.models.objects import Tracker
from sgnutils.studies.records import best_on_validation

pytestmark = pytest.mark.usefixtures("doom_data")
LEFT, RIGHT, FORWARD = range(3)
AHEAD = Room("go to the red torch", (("RedTorch", 256, 192), ("BlueCard", 256, 320)), 0)


@pytest.fixture
def env(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with gym.make("Doom-Hard-v0", split="validation") as env:
        yield env
    assert not list(tmp_path.iterdir())


def engines():
    return list(watchdog.engines_in("", psutil.Process().children()).values())


def test_the_sentences_are_the_published_ones():
    trained, new = doom.sentences("train"), doom.sentences("zero-shot")
    assert (len(trained), len(new), len(trained | new)) == (55, 15, 70)
    assert doom.sentences("multitask") == trained
    assert sum("est " in sentence for sentence in trained | new) == 10
    assert {name for names in trained.values() for name in names} == set(CLASSES)


def test_the_frozen_rooms_never_change():
    rooms = [doom.frozen_rooms("hard", split) for split in ("validation", "multitask", "zero-shot")]
    assert list(map(len, rooms)) == [550, 2200, 1050]
    assert digest(rooms) == "cdfd52847e09"
    assert len({room for split in rooms for room in split}) == 3800


def test_layouts_follow_the_released_code():
    for difficulty, depths in (("easy", {256}), ("medium", set(range(192, 352)))):
        rooms = doom.frozen_rooms(difficulty, "multitask")
        assert {room[3:] for room in rooms} == {((128, 192), 0)}
        assert {x for room in rooms for _, x, _ in room.objects} == depths
        assert {tuple(y for *_, y in room.objects) for room in rooms} == {(64, 128, 192, 256, 320)}
    for room in (rooms := doom.frozen_rooms("hard", "multitask")):
        points = [room.start, *(at for _, *at in room.objects)]
        assert len(points) == 6 and np.min(points) >= 32 and np.max(points) <= 352
        assert min(math.dist(*pair) for pair in combinations(points, 2)) >= 90
    assert {room.heading for room in rooms} == {0, 90, 180, 270}
    assert all(380 < n < 500 for n in Counter(room.target for room in rooms).values())


def test_only_the_target_fits_the_sentence():
    reds = [{"RedSkull", "RedCard"}, {"ShortRedTorch", "BlueArmor"}, {"ShortRedColumn"}]
    reds += [{"RedTorch"}, {"TallRedColumn"}]  # by size; those of one set are within 100 pixels
    rank = {name: n for n, names in enumerate(reds) for name in names}
    listed, rivals = doom.sentences("train"), set()
    for room in doom.frozen_rooms("hard", "multitask"):
        others = [name for name, *_ in room.objects]
        assert (target := others.pop(room.target)) in listed[room.sentence]
        if room.kind == "plain":
            assert len(set(others) - set(listed[room.sentence])) == 4 and not room.rivals
        elif room.sentence == "go to the largest red object":
            assert all(rank.get(name, -1) < rank[target] for name in others)
            assert room.rivals == sum(name in rank for name in others)
            rivals.add(room.rivals)
        elif room.sentence == "go to the smallest object":
            assert room.rivals == 4
    assert {0, 1} <= rivals


def test_each_superlative_of_the_comparing_split_has_a_rival_and_a_plain_twin():
    rooms, listed = doom.frozen_rooms("hard", "comparing"), doom.sentences("train")
    assert len(rooms) == 840 and digest(rooms) == "ff58e41748b0"
    for room, twin in zip(rooms[::2], rooms[1::2], strict=True):
        assert room.rivals > 0 and twin.kind == "plain" and room[1:] == twin[1:]
        fitting = [name in listed[twin.sentence] for name, *_ in twin.objects]
        assert sum(fitting) == 1 and fitting[twin.target]


def test_in_that_split_the_winner_is_also_the_winner_on_the_screen(env):
    def picture(name, x):
        return env.reset(options={"episode": Room("go", ((name, x, 192),), 0)})[0]["image"]

    empty = picture("RedCard", 20)  # behind the agent
    pixels = {name: (picture(name, 208) != empty).any(axis=2).sum() for name in CLASSES}
    for room in doom.frozen_rooms("hard", "comparing")[::2]:
        sign, target = 1 if "largest" in room.sentence else -1, room.objects[room.target][0]
        assert all(sign * (pixels[target] - pixels[rival]) > 0 for rival in room.rival_classes)
    assert (
        pixels["RedTorch"] < pixels["ShortRedColumn"] and ("RedTorch", "ShortRedColumn") in DISPUTED
    )


def test_the_artwork_is_freedooms(env):
    env.reset(seed=0)
    (words,) = (process.cmdline() for process in engines())
    assert Path(words[words.index("-iwad") + 1]).name == "freedoom2.wad"
    assert env.unwrapped.game.engine._game.get_doom_game_path().endswith("freedoom2.wad")


def test_a_vizdoom_that_cannot_load_is_not_called_absent(tmp_path, monkeypatch):
    (tmp_path / "vizdoom.py").write_text("raise ImportError('libopenal.so.1: no such file')")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "vizdoom", raising=False)
    with pytest.raises(doom.EngineUnavailable, match="is installed, but .*libopenal"):
        engine.vizdoom()


def test_the_watchdog_waits_for_its_owner_whoever_started_it(tmp_path):
    (folder := tmp_path / "engines").mkdir()
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as owner:
        dog = subprocess.Popen([sys.executable, "-P", watchdog.__file__, str(owner.pid), folder])
        pytest.raises(subprocess.TimeoutExpired, dog.wait, 1.5)
        owner.kill()
    assert dog.wait(60) == 0 and not folder.exists()


def test_the_engine_builds_the_room_that_was_asked_for(env, monkeypatch):
    configure = engine.Engine._configure
    listing = lambda self: (configure(self), self._game.set_objects_info_enabled(True))  # noqa: E731
    monkeypatch.setattr(engine.Engine, "_configure", listing)
    built = set()
    for number, room in enumerate(doom.frozen_rooms("hard", "validation")[:40]):
        env.reset(options={"episode": number})
        running = env.unwrapped.game.engine
        found = [(o.name, o.position_x, o.position_y) for o in running._game.get_state().objects]
        assert sorted(found) == sorted([*room.objects, ("DoomPlayer", *room.start)])
        assert running.heading == pytest.approx(room.heading)
        built |= {name for name, *_ in room.objects}
    assert built == set(CLASSES)


@pytest.mark.parametrize(
    "room, action, ending",
    [
        # From rest, four steps cover 10, 33, 63 and 98 units. 88 bring it within 40.
        (AHEAD, FORWARD, (4, 1.0, True, False, "success")),
        (AHEAD._replace(target=1), FORWARD, (4, -0.2, True, False, "wrong_object")),
        (AHEAD, LEFT, (30, 0.0, False, True, "timeout")),
    ],
)
def test_rewards_and_endings(env, room, action, ending):
    (_, info), rewards = env.reset(options={"episode": room}), []
    while "outcome" not in info:
        _, reward, terminated, truncated, info = env.step(action)
        rewards.append(reward)
    assert (len(rewards), sum(rewards), terminated, truncated, info["outcome"]) == ending


def test_the_agents_body_and_camera_are_the_engines(env):
    tracker = Tracker(Doom().network(sgnutils.preset("doom-objects")), 1)
    room = Room("go to the torch", (("ShortRedColumn", 200, 50),), 0, (104, 98))
    seen, _ = env.reset(options={"episode": room})
    red = seen["image"][..., 0].astype(int) > 2 * seen["image"][..., 1].astype(int) + 30
    rows, columns = red.nonzero()
    assert columns.mean() == pytest.approx(128 + CAMERA.focal * 48 / 96, abs=2)
    assert rows.max() == pytest.approx(72 + CAMERA.focal * CAMERA.elevation * METRE / 96, abs=7)
    for action in (LEFT, LEFT, LEFT, FORWARD, FORWARD, LEFT, RIGHT, FORWARD, LEFT, LEFT, FORWARD):
        tracker.look(seen["image"][None], seen["instruction"][None])
        running = env.unwrapped.game.engine
        assert abs(104 + 98j + METRE * tracker.position[0] - complex(*running.position)) < 0.5
        assert np.angle(tracker.heading[0], deg=True) == pytest.approx(running.heading, abs=0.01)
        tracker.action[:] = action
        seen, *_ = env.step(action)


@pytest.mark.parametrize(
    "choice, cause",
    [
        (550, "from 0 to 549"),
        (AHEAD._replace(sentence="go to the torhc"), "did you mean 'torch'"),
        (AHEAD._replace(objects=(("RedTorhc", 50, 50),)), "did you mean 'RedTorch'"),
        (AHEAD._replace(start=(500, 50)), "x must be"),
        (AHEAD._replace(target=2), "target must be"),
    ],
)
def test_a_bad_episode_is_named(env, choice, cause):
    with pytest.raises(ValueError, match=cause):
        env.reset(options={"episode": choice})


def test_without_vizdoom_one_message_says_so_and_agents_still_load(monkeypatch):
    monkeypatch.setitem(sys.modules, "vizdoom", None)
    with pytest.raises(doom.EngineUnavailable, match=r"pip install .*\[doom\]"):
        sgnutils.load_agent("doom-objects").make_env()


def test_a_dead_engine_is_named_and_replaced(env):
    first, _ = env.reset(seed=0)
    for process in engines():
        process.kill()
    with pytest.raises(doom.EngineDied, match="engine has died"):
        env.step(LEFT)
    assert np.array_equal(env.reset(seed=0)[0]["image"], first["image"])


def test_no_engine_outlives_a_killed_parent(tmp_path):
    script = "import gymnasium, sgnutils; (e := gymnasium.make('Doom-Easy-v0')).reset(); input('!')"
    piped = dict(stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    own = os.environ | {"TMPDIR": str(tmp_path)}
    with subprocess.Popen([sys.executable, "-c", script], env=own, **piped) as parent:
        parent.stdout.read(1)
        children = psutil.Process(parent.pid).children()
        (instance,) = watchdog.engines_in(str(tmp_path), children)
        parent.send_signal(signal.SIGKILL)
    wait_for(lambda: not list(tmp_path.iterdir()))
    assert not watchdog.engines_in("", children) and not list(Path("/dev/shm").glob(f"*{instance}"))


@pytest.mark.parametrize("name", ["doom-objects", "doom-gated"])
def test_a_run_resumes_after_an_engine_dies(name, tmp_path, patch):
    small = dict(num_envs=2, minibatches=1, rollout_steps=16, validation_episodes=1)
    settings = sgnutils.preset(name, total_steps=64, checkpoint_steps=32, **small)
    whole = sgnutils.train(settings, tmp_path / "whole", progress=False)

    def kill(_):  # while it is idle, so the next stage's reset must replace it
        engines()[0].kill()

    sgnutils.train(settings, tmp_path / "mended", progress=False, on_checkpoint=kill)
    step = engine.Engine.act

    def kill_and_step(self, action):
        if (tmp_path / "broken/last.pt").exists():
            for process in engines():
                process.kill()
        step(self, action)

    patch(engine.Engine, "act", kill_and_step)
    with pytest.raises(doom.EngineDied, match="resumes"):
        sgnutils.train(settings, tmp_path / "broken", progress=False)
    patch(engine.Engine, "act", step)
    sgnutils.train(settings, tmp_path / "broken", progress=False, resume=True)
    for run in ("mended", "broken"):
        assert torch.equal(weights(tmp_path / "whole/last.pt"), weights(tmp_path / run / "last.pt"))
    assert not engines() and len(whole.curve) == 2


def test_the_cost_of_a_run_counts_its_engines(env):
    before = engine.engine_seconds()
    env.reset(seed=0)
    running = engine.engine_seconds()
    env.close()
    assert before < running <= engine.engine_seconds() + 0.02  # to a tick of the clock


def test_the_shipped_agent_plays_alone_as_it_was_recorded():
    best = best_on_validation(DATA / "doom/runs/hard/object-centric")
    rows = sgnutils.load_results(best / "zero-shot.csv", ["success"])
    agent, played = sgnutils.load_agent("doom-objects"), []
    with agent.make_env(split="zero-shot") as env:
        for number in range(20):
            (seen, info), _ = env.reset(options={"episode": number}), agent.reset()
            while "outcome" not in info:
                seen, *_, info = env.step(agent.act(seen))
            played.append(info["outcome"])
    assert (rows.outcome[:20] == played).sum() >= 19  # another processor may round otherwise
