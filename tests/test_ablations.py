import contextlib
import json
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest
import torch
from conftest import wait_for
from test_parts import CELL, run_cell

import sgnutils
from sgnutils.analysis.results import ablations
from sgnutils.cli import main
from sgnutils.task.episode import as_episode
from sgnutils.training import _splits
from sgnutils.training.checkpoints import load_checkpoint
from sgnutils.training.settings import Settings
from sgnutils.training.sweep import cache_folder, sweep


@pytest.fixture(autouse=True)
def two_test_episodes(monkeypatch, room):
    episodes = [room, room | {"instruction": "go to the red box"}]
    monkeypatch.setattr(_splits, "load_test_sets", lambda _: list(map(as_episode, episodes)))


def same_weights(one, other):
    ours, theirs = (load_checkpoint(folder / "last.pt")["policy"] for folder in (one, other))
    return all(torch.equal(ours[name], theirs[name]) for name in ours)


def test_only_what_is_missing_or_edited_is_trained(tiny, tmp_path):
    def run(cell):
        changes = {"$mine": {"fusion": run_cell(cell)}}
        return sgnutils.ablate(tiny, changes, (0, 1), cache=tmp_path, workers=1, progress=False)

    def saved():
        return {file: file.stat().st_mtime_ns for file in tmp_path.glob("*/last.pt")}

    table, plot = run(CELL)
    assert table[["variant", "seed", "steps"]].values.tolist() == [
        [name, seed, 384] for name in ("base", "$mine") for seed in (0, 1)
    ]
    assert plot._repr_png_().startswith(b"\x89PNG")
    before = saved()
    pd.testing.assert_frame_equal(run(CELL).table, table)
    edited = run(CELL.replace("= 2.0", "= 3.0")).table
    assert (edited.folder == table.folder).tolist() == [True, True, False, False]
    assert len(saved()) == 6 and before.items() <= saved().items()


def test_a_constant_that_changed_after_the_base_was_made_counts(tiny):
    bonus = [1.0]
    base = tiny.replace(reward=lambda step: bonus[0] * step.success)
    assert ablations._variants(base, {})["base"] == base
    bonus[0] = 2.0
    assert ablations._variants(base, {})["base"] != base


def test_the_cache_goes_by_every_setting_but_the_hardware(tiny):
    assert cache_folder(tiny.replace(threads=4, device="auto"), "") == cache_folder(tiny, "")
    assert cache_folder(tiny.replace(gamma=0.5), "") != cache_folder(tiny, "")
    # The SHA-256 of '{"seed": 1}'. Users' caches depend on it.
    assert cache_folder(Settings(seed=1), "").name == "a4bbadc1c78966d2"


def test_a_failed_run_is_named_and_the_others_are_kept(tiny, tmp_path):
    broken = tiny.replace(reward=lambda step: 1 / 0)
    with pytest.raises(ChildProcessError, match=r"(?s)1 of 2 runs.*broken: ZeroDivisionError"):
        sweep([("broken", broken), ("sound", tiny)], tmp_path, workers=1, progress=False)
    sgnutils.train(tiny, tmp_path / "alone", progress=False)
    assert same_weights(cache_folder(tiny, tmp_path), tmp_path / "alone")


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"a": {"fusoin": "film"}}, "change 'a'.*did you mean 'fusion'"),
        ({"a": {"fusion": "flim"}}, "did you mean 'film'"),
        ({"a": {"fusion": torch.nn.Identity()}}, "not an instance"),
        ({"a": {"fusion": run_cell(CELL.replace("squash(maps)", "sentence"))}}, "must return maps"),
        ({"a": {"memory": "gru"}}, "leaves the base as it is"),
        ({"a": {"seed": 3}}, "taken"),
        ({"memory": "lstm"}, "needs a name"),
    ],
)
def test_a_bad_change_is_refused_before_any_training(tiny, tmp_path, changes, cause):
    with pytest.raises(ValueError, match=cause):
        sgnutils.ablate(tiny, changes, cache=tmp_path)
    assert not list(tmp_path.iterdir())


@pytest.fixture
def cluster(tmp_path):
    """A scheduler's address, and two worker processes in folders of their own."""
    with contextlib.ExitStack() as stack:

        def start(name, *arguments):
            (tmp_path / name).mkdir()
            command = [sys.executable, "-m", "dask", *arguments, "--host", "127.0.0.1"]
            command += ["--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
            own = os.environ | {"TMPDIR": str(tmp_path / name), "OMP_NUM_THREADS": "1"}
            process = stack.enter_context(subprocess.Popen(command, cwd=tmp_path / name, env=own))
            stack.callback(process.kill)
            return process

        file = tmp_path / "scheduler.json"
        start("scheduler", "scheduler", "--port", "0", "--scheduler-file", str(file))
        wait_for(lambda: file.exists() and file.read_text().endswith("}"))
        address = json.loads(file.read_text())["address"]
        flags = "worker", address, "--nthreads", "1", "--no-nanny"
        yield address, {name: start(name, *flags) for name in ("one", "two")}


def test_a_cluster_reruns_the_job_of_a_killed_worker(tiny, cluster, tmp_path):
    address, workers = cluster
    cache, marker = tmp_path / "cache", str(tmp_path / "stalled")

    def stalls_once(step):
        if not os.path.exists(marker):
            os.symlink(os.getcwd(), marker)
            time.sleep(600)
        return step.progress

    stalling = tiny.replace(reward=stalls_once)
    jobs = [("first", tiny), ("stalling", stalling)]
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(sweep, jobs, cache, scheduler=address, progress=False)
        try:
            wait_for(lambda: running.done() or os.path.exists(marker))
        finally:
            for name, worker in workers.items():
                if os.path.realpath(marker) == os.path.realpath(tmp_path / name):
                    worker.kill()
        running.result(timeout=180)
    assert sum(worker.poll() is None for worker in workers.values()) == 1
    for name, settings in jobs:
        sgnutils.train(settings, tmp_path / name, progress=False)
        assert same_weights(cache_folder(settings, cache), tmp_path / name)

    base = "total-steps=64, num_envs=8 max_steps=3 validation_episodes=4 channels=(8, 8, 8)"
    flags = "--seeds", "5", "--scheduler", address, "--cache", cache, "--out", tmp_path / "out"
    main(["sweep", "quick", "memory=lstm film=false", "--base", base, *map(str, flags)])
    table = pd.read_csv(tmp_path / "out/ablation.csv")
    assert table.variant.tolist() == ["base", "memory=lstm film=false"]
    settings = sgnutils.load_agent(table.folder[1]).settings
    assert (settings.memory, settings.film, settings.channels) == ("lstm", False, (8, 8, 8))


def test_a_sweep_that_ends_well_leaves_no_warning(tmp_path):
    program = (
        "import sgnutils; from sgnutils.training.sweep import sweep\n"
        "tiny = sgnutils.preset('quick', total_steps=512, num_envs=32, validation_episodes=2)\n"
        "sweep([('tiny', tiny)], 'cache', progress=False)"
    )
    ended = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True)
    assert (ended.returncode, ended.stderr) == (0, b"")


def test_a_lost_scheduler_is_named(tiny, tmp_path):
    from distributed import LocalCluster

    local = dict(n_workers=0, host="127.0.0.1", dashboard_address="127.0.0.1:0", protocol="tcp")
    with LocalCluster(**local) as cluster, ThreadPoolExecutor(1) as pool:
        address = cluster.scheduler_address
        running = pool.submit(sweep, [("a", tiny)], tmp_path, scheduler=address, progress=False)
        wait_for(lambda: running.done() or cluster.scheduler.tasks)
        cluster.close()
        with pytest.raises(ConnectionError, match=f"scheduler at {address} was lost"):
            running.result(timeout=120)
