import asyncio
import json
import socket
import subprocess
import sys
from functools import partial

import gymnasium as gym
import numpy as np
import pytest
from conftest import interrupt

from sgnrelated.house import Client, House, replay, save_recording, server
from sgnrelated.house.generator import numbered_task
from sgnrelated.house.panel import WalkPanel


@pytest.fixture
def recording(flat, tmp_path):
    house = House(flat, turn=17.5)
    house.replace(house.add("apple", 0), "egg")
    house.remove(4)
    for action in ("look-left", "move-forward", "interact"):
        house.act(action)
    save_recording(house, file := tmp_path / "walk.json")
    flat.unlink()  # a recording needs no other file
    return house, file


def test_a_replay_is_exact(recording, tmp_path):
    house, file = recording
    *_, end = states = list(replay(file))
    assert len(states) == 7 and end.state() == house.state() != states[0].state()
    with pytest.raises(FileExistsError):
        save_recording(house, file)
    save_recording(shown := numbered_task("dev", 4).end, tmp_path / "task.json")
    *_, end = replay(tmp_path / "task.json")
    assert (end.state(), end.interactions) == (shown.state(), shown.interactions)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"calls": []}, "does not end as it was recorded"),
        ({"calls": [["act", "fly"]]}, "call 1: action cannot be 'fly'"),
        ({"calls": [["picture"]]}, "call 1: a call cannot be 'picture'"),
        ({"calls": [7]}, "call 1"),
        ({"house": None}, "no recording"),
        ({"settings": {"speed": 1}}, "unknown setting 'speed'"),
        ({"version": 2}, "upgrade sgnutils"),
    ],
)
def test_a_changed_recording_is_refused(recording, change, cause):
    _, file = recording
    file.write_text(json.dumps(json.loads(file.read_text()) | change))
    with pytest.raises(ValueError, match=cause):
        replay(file)


@pytest.fixture(scope="module")
def port(opengl):
    command = [sys.executable, "-m", "sgnrelated.house", "--port", "0", "--split", "dev"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            host, number = server.stdout.readline().split()[-1].split(":")
            assert host == "127.0.0.1"
            yield int(number)
        finally:
            server.terminate()


def test_a_client_plays_as_a_local_environment_does(port):
    env = gym.make("House-v0", split="dev")
    with Client(port) as client, Client(port) as other:
        seen = client("reset", task=0)["observation"]
        assert np.array_equal(seen["image"], env.reset(options={"task": 0})[0]["image"])
        other("reset", task=1)
        for action in [*env.unwrapped.task.demonstration, "stop"]:
            reply = client("step", action=action)
        assert (reply["reward"], reply["info"]["manipulation_f1"]) == (1, 1)
        client("remove", number=0)
        assert client("state")["result"]["things"][0]["number"] > 0
        assert other("state")["result"]["things"][0]["number"] == 0


def test_a_bad_message_gets_an_error_and_harms_nothing(port):
    def error(content, size=None):
        with socket.create_connection(("127.0.0.1", port), timeout=60) as own:
            own.sendall((size or len(content)).to_bytes(4, "big") + content)
            with own.makefile("rb") as reply:
                return json.loads(reply.read(int.from_bytes(reply.read(4), "big")))["error"]

    with Client(port) as client, socket.create_connection(("127.0.0.1", port)) as stalled:
        stalled.sendall(b"\0\0\0\x09{")
        client("reset", task=0)
        before = client("state")
        assert "at most 65,536 bytes" in error(b"", 2**31)
        assert "at most 65,536 bytes" in error(b"x" * 3_000_000)
        assert "JSON object" in error(b"[1]") and "call reset" in error(b'{"call": "state"}')
        assert all(map(error, [b"", b"\xff\xfe\xfa", b"[" * 60_000, b'{"call": {}}']))
        for call, arguments, cause in [
            ("step", {"action": "fly"}, "one of move-forward"),
            ("add", {"kind": "apple"}, "'on'"),
            ("reset", {"task": 140}, "from 0 to 139"),
            ("reset", {"house": "oak"}, "no 'house'"),
            ("picture", {}, "cannot be 'picture'"),
        ]:
            with pytest.raises(ValueError, match=cause):
                client(call, **arguments)
        assert client("state") == before


def test_a_client_skips_the_reply_to_an_interrupted_call(port, monkeypatch):
    with Client(port) as client:
        wanted = client("reset", task=np.int64(1))["observation"]["goal"]
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(client, "_next_reply", partial(interrupt, None))
            client("reset", task=5)
        assert client("reset", task=1)["observation"]["goal"] == wanted


@pytest.mark.parametrize("begun", [b"\0\0", b"\0\0\0\x09{"])
def test_an_unfinished_message_loses_its_place(begun, monkeypatch, capsys):
    async def stall():
        serving = asyncio.create_task(server.serve("127.0.0.1", 0, split="dev", pictures=False))
        while not (printed := capsys.readouterr().out):
            await asyncio.sleep(0.01)
        reader, writer = await asyncio.open_connection("127.0.0.1", int(printed.split(":")[1]))
        writer.write(begun)
        assert await asyncio.wait_for(reader.read(), 60) == b""
        writer.close()
        serving.cancel()

    monkeypatch.setattr(server, "_SECONDS", 0.1)
    asyncio.run(stall())


def test_copies_share_their_past_and_go_on_apart(flat):
    (house := House(flat)).act("look-left")
    twin = house.copy()
    twin.act("look-up"), house.act("look-down")
    assert twin.log == [["act", "look-left"], ["act", "look-up"]] and twin.log[-1] != house.log[-1]
    assert twin.copy().log._shared is twin.log._shared


def test_a_saved_walk_is_replayed_and_scored_after_a_restart(opengl, tmp_path):
    task = numbered_task("dev", 0)
    first = WalkPanel(task, tmp_path)
    first.buttons["interact"].click()
    assert (
        "interact failed: no object is in the middle" in first.message.value
        and "done" not in first.message.value
    )
    first.buttons["start again"].click()
    assert all(map(first.house.act, task.demonstration[:-1]))
    first.buttons[task.demonstration[-1]].click()
    assert "The task is done" in first.message.value
    first.buttons["save"].click()
    assert str(tmp_path / "walk-1.json") in first.message.value
    (second := WalkPanel(task, tmp_path)).buttons["replay and score"].click()
    assert second.message.value == (
        f"{len(task.demonstration)} steps, and 2 of 2 goal conditions met. "
        "Navigation error: 0.00 m. Manipulation F1: 1.00."
    )
    (other := WalkPanel(numbered_task("dev", 1), tmp_path)).buttons["replay and score"].click()
    assert "another house or task" in other.message.value
