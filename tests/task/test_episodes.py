import json
from random import Random

import pytest

from sgnutils import generate_episodes, load_episodes, save_episodes
from sgnutils.task.episodes import Episode


def test_round_trip(tmp_path):
    episodes = generate_episodes("hard", 20)
    save_episodes(episodes, tmp_path / "rooms.jsonl")
    assert load_episodes(tmp_path / "rooms.jsonl") == episodes


def test_the_target_is_resolved_when_left_out(room):
    assert Episode.from_dict(room).target == 1


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_files_as_people_save_them(tmp_path, room, encoding):
    line = json.dumps(room).replace("blue", "Blue")
    (tmp_path / "rooms.jsonl").write_bytes(f"\r\n{line}\r\n\r\n{line}".encode(encoding))
    assert load_episodes(tmp_path / "rooms.jsonl") == [Episode.from_dict(room)] * 2


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"height": 0.75', '"height": NaN', r"objects\[0\].height"),
        ('"height": 0.75', '"height": "tall"', r"objects\[0\].height"),
        ('"height": 0.75', '"height": 1.5', "objects 0 and 1 tie"),
        ('"z": 2.0', '"z": 3.5', "overlap"),
        ('"z": 2.0', '"z": 9.9', r"objects\[0\].z"),
        ('"x": 1.0', '"x": 7.5', "starts in contact"),
        ('"red"', '"rad"', "did you mean 'red'"),
        ('"agent"', '"target": 0, "agent"', "means object 1"),
        ('"agent"', '"version": 2, "agent"', "upgrade"),
        ('"agent"', '"version": "one", "agent"', "whole number"),
        ('"agent"', '"robot"', "lacks the field 'agent'"),
        ("]}", "]", "column"),
    ],
)
def test_faults_are_named_with_their_line(tmp_path, room, old, new, cause):
    line = json.dumps(room)
    (tmp_path / "rooms.jsonl").write_text(f"{line}\n{line.replace(old, new)}\n")
    with pytest.raises(ValueError, match=f"rooms.jsonl, line 2.*({cause})"):
        load_episodes(tmp_path / "rooms.jsonl")


ODD_VALUES = [None, True, -1, 0.5, 10**400, 1e308, float("nan"), "", "ball", "1", [], [[]], {}]


def test_any_odd_value_is_refused_with_its_line_or_read_as_written(tmp_path):
    rng, path, refused = Random(0), tmp_path / "rooms.jsonl", 0
    for episode in generate_episodes("hard", 400):
        record = episode.to_dict()
        holder = rng.choice([record, record["agent"], rng.choice(record["objects"])])
        holder[rng.choice(list(holder))] = rng.choice(ODD_VALUES)
        path.write_text(f"\n{json.dumps(record)}")
        try:
            (read,) = load_episodes(path)
        except ValueError as error:
            assert "rooms.jsonl, line 2: " in str(error)
            refused += 1
        else:
            record = json.loads(json.dumps(record).replace('"1"', "1"))  # a number, as text
            assert all(read.to_dict()[key] == record[key] for key in ("agent", "objects"))
    assert 300 < refused < 400


def test_a_line_cut_anywhere_is_refused(tmp_path, room):
    line = json.dumps(room)
    for end in range(1, len(line)):
        (tmp_path / "rooms.jsonl").write_text(f"{line}\n{line[:end]}")
        with pytest.raises(ValueError, match="rooms.jsonl, line 2"):
            load_episodes(tmp_path / "rooms.jsonl")


def test_a_failed_save_keeps_the_old_file(tmp_path, room):
    save_episodes([room], tmp_path / "rooms.jsonl")
    with pytest.raises(ValueError):
        save_episodes([room, {}], tmp_path / "rooms.jsonl")
    assert load_episodes(tmp_path / "rooms.jsonl") == [Episode.from_dict(room)]
