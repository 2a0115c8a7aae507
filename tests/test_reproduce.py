from functools import partial
from pathlib import Path
from types import SimpleNamespace

import pytest
import torch

import sgnutils
from benchmarks import reproduce
from benchmarks.jobs.common import ship_if_best
from sgnutils import registry, storage
from sgnutils.studies import replication, twins
from sgnutils.studies.replication import recorded_runs
from sgnutils.studies.twins import probe_results
from sgnutils.training import splits


@pytest.fixture
def small(tmp_path, quickly_tested, monkeypatch, patch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(replication.EXPERIMENTS, "easy-dense", quickly_tested)
    patch(splits, "frozen_rooms", lambda _: None)
    monkeypatch.setattr("benchmarks.jobs.twins.play_probes", partial(twins.play_probes, pairs=4))


def test_it_estimates_trains_and_then_skips(small, capsys):
    reproduce.main(estimate_only=True)
    assert "nan" not in capsys.readouterr().out and not Path("runs").exists()
    reproduce.main(("easy-dense",), seeds=(3, 4))
    assert [run.settings.seed for run in recorded_runs("runs/data")] == [3, 4]
    assert sgnutils.load_agent("runs/data/agents/easy-dense.pt").settings.max_steps == 6
    capsys.readouterr()
    reproduce.main(("easy-dense",), seeds=(3, 4))
    assert " 0 to do" in capsys.readouterr().out


def test_recording_packs_each_result(small, monkeypatch):
    monkeypatch.setattr(reproduce, "destination", lambda *_: Path("shipped"))
    reproduce.main(("easy-dense",), seeds=(3, 4), record=True)
    assert not [*Path("shipped").rglob("*.json"), *Path("shipped").rglob("*.csv")]
    assert set(probe_results(recorded_runs("shipped")).seed) == {3, 4}


def test_the_best_seed_is_shipped_though_an_older_record_beat_it_at_first(tmp_path):
    def record(seed, score):
        (out := tmp_path / f"records/seed-{seed}").mkdir(parents=True, exist_ok=True)
        (out / "curve.csv").write_text(f"steps,cpu_seconds,validation_success\n1,1,{score}\n")
        return out

    record(1, 0.9)
    for seed, score in enumerate([0.8, 0.7]):
        (folder := tmp_path / f"run-{seed}").mkdir()
        (folder / "best.pt").write_text(f"seed {seed}")
        ship_if_best(SimpleNamespace(folder=folder), record(seed, score), tmp_path / "shipped.pt")
    assert (tmp_path / "shipped.pt").read_text() == "seed 0"


def test_with_no_gpu_the_papers_network_runs_only_if_it_is_named(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    reproduce.main(estimate_only=True)
    left_out = [line.split()[0] for line in capsys.readouterr().out.splitlines() if "left" in line]
    assert left_out == ["paper-224", "paper-224-hard", "paper-224-sparse"]
    reproduce.main(("paper-224",), seeds=(0,), estimate_only=True)
    assert " 2 to do" in capsys.readouterr().out  # the run, and its twin rooms


def test_an_unknown_part_is_refused():
    with pytest.raises(SystemExit, match="did you mean 'toys'"):
        reproduce.main(("toy",))


def test_it_covers_every_recorded_result():
    jobs = [job for each in reproduce.wanted((), ()).values() for job in each]
    results = {job.shipped / job.result for job in jobs}
    folders = {result.parent for result in results if result.name == "run.json"}
    files = {
        file
        for project in registry.projects()
        for pattern in ("*.json", "*.csv")
        for file in storage.find(project.data, pattern)
    }
    left = {file.name for file in files - results if file.parent not in folders}
    assert left <= {"benchmark.json", "speed.json", "babyai.json"}
