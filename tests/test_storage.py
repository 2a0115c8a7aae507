import shutil

import pytest

from sgnutils import storage
from sgnutils.files import write_atomically

FILES = {
    "a/seed-0/run.json": '{"version": 1, "settings": {"gamma": 0.1}}',
    "a/seed-0/curve.csv": "steps,loss\n1,0.10\n2,\n",
    "a/seed-0/rows.csv": 'word,success\n"NA, 007",True\n',
    "b/rows.csv": "success,steps\nFalse,007\n",
}


@pytest.fixture
def packed(tmp_path):
    for name, text in FILES.items():
        write_atomically(tmp_path / name, text.encode())
    storage.pack(tmp_path)
    return tmp_path


def test_each_file_comes_back_as_it_was(packed):
    assert sorted(f.name for f in packed.glob("[!.]*")) == [
        "curves.csv.gz",
        "rows.csv.gz",
        "runs.jsonl.gz",
    ]
    for name, text in FILES.items():
        assert storage.read_bytes(packed / name).decode().splitlines() == text.splitlines()
    assert storage.find(packed / "a", "*.csv") == [
        packed / "a/seed-0" / n for n in ("curve.csv", "rows.csv")
    ]
    assert len(storage.find(packed.parent / packed.name, "*s.csv")) == 2


def test_a_new_file_replaces_its_packed_one_and_the_others_stay(packed):
    write_atomically(packed / "b/rows.csv", b"steps\n8\n")
    for _ in range(2):
        assert storage.read_table(packed / "b/rows.csv", {"steps"}).steps.tolist() == [8]
        assert storage.read_json(packed / "a/seed-0/run.json", 1)["settings"] == {"gamma": 0.1}
        storage.pack(packed)


def test_damage_and_a_swap_are_named(packed):
    table = packed / "rows.csv.gz"
    table.write_bytes(table.read_bytes()[:-9] + bytes(9))
    with pytest.raises(ValueError, match="rows.csv.gz is cut short or damaged"):
        storage.read_bytes(packed / "b/rows.csv")
    shutil.copy(packed / "curves.csv.gz", table)
    with pytest.raises(ValueError, match="does not belong with"):
        storage.read_bytes(packed / "b/rows.csv")
