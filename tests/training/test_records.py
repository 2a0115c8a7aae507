import contextlib
import json
from pathlib import Path

import pandas as pd
import pytest
from conftest import interrupt, unpacked

import sgnutils
from sgnutils import storage
from sgnutils.files import DATA
from sgnutils.studies import replication
from sgnutils.studies.records import best_on_validation
from sgnutils.studies.replication import shipped_run
from sgnutils.training.records import load_runs


@pytest.fixture
def seeds(tmp_path):
    """Two seeds of an experiment, copied from a shipped record."""
    for seed in (0, 1):
        folder = unpacked("easy-dense/seed-0", tmp_path / f"mine/seed-{seed}")
        edit(folder, seed=seed)
    return tmp_path / "mine"


def edit(folder, version=1, **changes):
    settings = json.loads((folder / "run.json").read_text())["settings"] | changes
    (folder / "run.json").write_text(json.dumps({"version": version, "settings": settings}))


def test_seeds_share_a_name_and_the_best_is_chosen_on_validation(seeds):
    assert [run.name for run in load_runs(seeds)] == [seeds.as_posix()] * 2
    curve = pd.read_csv(seeds / "seed-0/curve.csv").assign(validation_success=0.5)
    curve.to_csv(seeds / "seed-0/curve.csv")
    assert best_on_validation(seeds).name == "seed-1"


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda folder: edit(folder, gamma=0.5), "differs in gamma"),
        (lambda folder: edit(folder, seed=0), "repeats a seed"),
        (lambda folder: edit(folder, version=2), "run.json has format 2"),
        (lambda folder: (folder / "run.json").write_text("{"), "run.json is not JSON"),
        (lambda folder: (folder / "curve.csv").write_text(""), "curve.csv is not a"),
        (lambda folder: (folder / "test-fast.csv").write_text("a\n1"), "lacks the column"),
    ],
)
def test_a_run_that_does_not_belong_is_refused(seeds, damage, cause):
    damage(seeds / "seed-1")
    with pytest.raises(ValueError, match=cause):
        load_runs(seeds)


def test_a_run_named_twice_counts_once(seeds):
    assert len(load_runs(seeds, seeds / "seed-0", f"{seeds}/")) == 2


@pytest.mark.parametrize("name", ["easy-dense", "supervised", "expert"])
def test_an_own_run_never_joins_a_shipped_row(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    unpacked("paper-easy-dense/seed-0", Path(name))
    shipped = [shipped_run("easy-dense")]
    together = replication.results(shipped + load_runs(name))
    own = together.Agent == f"./{name}"
    assert own.sum() == 2
    assert together.Success[~own].tolist() == replication.results(shipped).Success.tolist()


@pytest.mark.parametrize(
    ("file", "damage"),
    [
        ("test-fast.csv", lambda rows: rows[:1500]),
        ("test-fast.csv", lambda rows: rows.assign(nav_error="#DIV/0!")),
        ("test-fast.csv", lambda rows: rows.assign(success="WAHR")),
        (
            "test-fast.csv",
            lambda _: storage.read_table(DATA / "runs/hard-dense/seed-0/test-fast.csv", set()),
        ),
        ("curve.csv", lambda rows: rows[:5]),
    ],
)
def test_damaged_rows_are_named(file, damage, tmp_path):
    unpacked("easy-dense/seed-0", tmp_path)
    damage(pd.read_csv(tmp_path / file)).to_csv(tmp_path / file, index=False)
    with pytest.raises(ValueError, match=file):
        load_runs(tmp_path)


def test_rows_that_a_spreadsheet_sorted_and_saved_read_the_same(tmp_path):
    unpacked("easy-dense/seed-0", tmp_path)
    (clean,), rows = load_runs(tmp_path), pd.read_csv(tmp_path / "test-fast.csv")
    rows = rows.sort_values("steps").assign(success=rows.success.astype(str).str.upper())
    rows.to_csv(
        tmp_path / "test-fast.csv", index=False, encoding="utf-8-sig", lineterminator="\r\n"
    )
    pd.testing.assert_frame_equal(load_runs(tmp_path)[0].rows, clean.rows)


def test_an_unfinished_run_is_left_out_by_name(quickly_tested, tmp_path):
    own = quickly_tested.replace(reward=lambda step: step.progress)
    for seed in (0, 1, 2):
        with contextlib.suppress(KeyboardInterrupt):
            stop = interrupt if seed == 1 else None
            sgnutils.train(own.replace(seed=seed), tmp_path / f"seed-{seed}", on_checkpoint=stop)
    with pytest.warns(match="seed-1 has not finished"):
        assert [run.settings.seed for run in load_runs(tmp_path)] == [0, 2]
    with pytest.raises(ValueError, match="seed-1 has not finished"):
        load_runs(tmp_path / "seed-1")
    (tmp_path / "seed-2/test-fast.csv").unlink()
    with pytest.warns(match="seed-2 was stopped before its test"):
        assert len(load_runs(tmp_path / "seed-0", tmp_path / "seed-2")) == 1
