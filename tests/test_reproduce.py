from functools import partial
from pathlib import Path

import pytest

import sgnutils
from benchmarks import reproduce
from sgnutils.analysis.results import records
from sgnutils.analysis.results.records import recorded_runs
from sgnutils.files import DATA


def test_it_estimates_trains_and_then_skips(tmp_path, tiny, room, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sgnutils, "preset", lambda _, **changes: tiny.replace(**changes))
    monkeypatch.setattr(reproduce._splits, "test", lambda _: [room])
    monkeypatch.setattr(records, "_instructions", lambda _: [room["instruction"]])
    monkeypatch.setattr(reproduce, "play_probes", partial(reproduce.play_probes, pairs=4))
    reproduce.main(estimate_only=True)
    assert "nan" not in capsys.readouterr().out and not Path("runs").exists()

    reproduce.main(("easy-dense",), seeds=(3, 4))
    assert [run.settings.seed for run in recorded_runs("runs/data")] == [3, 4]
    assert sgnutils.load_agent("runs/data/agents/easy-dense.pt").settings.max_steps == 6
    capsys.readouterr()
    reproduce.main(("easy-dense",), seeds=(3, 4))
    assert " 0 to do" in capsys.readouterr().out


def test_an_unknown_part_is_refused():
    with pytest.raises(SystemExit, match="did you mean 'toys'"):
        reproduce.main(("toy",))


def test_it_covers_every_recorded_result():
    results = {job.result for part in reproduce.SHIPPED for job in reproduce._wanted(part, ())}
    folders = {result.parent for result in results if result.name == "run.json"}
    files = {file.relative_to(DATA) for file in DATA.rglob("*.*") if file.suffix != ".yaml"}
    left = {f.parts[0] for f in files - results if f.parent not in folders and f.suffix != ".pt"}
    timings = {"benchmark.json", "related-speed.json", "speed-up.json", "paper-224-trial"}
    assert results <= files and left == {"episodes", "sgnutils-checksums.csv", *timings}
