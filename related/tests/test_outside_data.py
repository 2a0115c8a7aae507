import gzip
import io
import json
import os
import tarfile
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pooch
import pytest

from sgnrelated import lilgym
from sgnrelated.house import annotations
from sgnrelated.lilgym import data
from sgnutils.files import DataUnavailable, write_atomically

NAME = "tower_scratch_dev"


@pytest.fixture
def published(lilgym_data):
    content = (
        file := data._FILES._locate(f"{NAME}.json", os.environ.get("SGN_DATA", ""))
    ).read_bytes()
    return gzip.decompress(content) if file.suffix == ".gz" else content


def test_a_file_saved_on_windows_is_the_published_one(published, tmp_path, monkeypatch):
    wanted = lilgym.examples("tower", "scratch", "dev")
    saved = b"\xef\xbb\xbf" + published.replace(b"\n", b"\r\n")
    write_atomically(tmp_path / f"lilgym/{NAME}.json", saved)
    monkeypatch.setenv("SGN_DATA", str(tmp_path))
    assert lilgym.examples("tower", "scratch", "dev") == wanted


def test_the_first_use_downloads_once(published, tmp_path, monkeypatch):
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path / "site")
    monkeypatch.setattr(pooch, "os_cache", lambda name: tmp_path / "cache")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    read = partial(data._read.__wrapped__, NAME, "")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        local = data._FILES._replace(source=f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setattr(data, "_FILES", local)
        with pytest.raises(DataUnavailable, match="SGN_DATA"):
            read()
        write_atomically(file := tmp_path / f"site/{NAME}.json", b"<html>Sign in</html>")
        with pytest.raises(DataUnavailable, match="SGN_DATA"):
            read()
        file.write_bytes(published)
        examples = read()
        server.shutdown()
    assert read() == examples and list(examples) == list(json.loads(published))


@pytest.mark.parametrize("packed", [True, False])
def test_alfreds_folder_opens_with_its_test_trials(packed, tmp_path, monkeypatch):
    words = {"turk_annotations": {"anns": [{"task_desc": "put a mug in the sink"}]}}
    answered = words | {"task_type": "pick_and_place_simple", "pddl_params": {}}
    files = {
        "valid_seen/task/trial/traj_data.json": json.dumps(answered).encode(),
        "valid_seen/task/trial/._traj_data.json": b"\0\5\26\7Mac OS X\xff",
        "tests_seen/trial/traj_data.json": json.dumps(words).encode(),
        "tests_unseen/task/trial/traj_data.json": json.dumps(words).encode(),
    }
    (folder := Path(tmp_path, "alfred")).mkdir()
    with tarfile.open(folder / "json_2.1.0.tar.xz", "w:xz") as archive:
        for name, content in files.items():
            (member := tarfile.TarInfo(f"./json_2.1.0/{name}")).size = len(content)
            archive.addfile(member, io.BytesIO(content))
            if not packed:
                write_atomically(folder / "data" / member.name, content)
    monkeypatch.setenv("SGN_DATA", str(tmp_path))
    assert annotations("valid_seen").sentence.tolist() == ["put a mug in the sink"]
