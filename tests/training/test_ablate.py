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
from conftest import CELL, must_not_train, run_cell, wait_for, weights

import sgnutils
from sgnutils.cli import main
from sgnutils.training.sweep import sweep


def test_a_failed_run_is_named_and_the_others_are_kept(quickly_tested, tmp_path):
    broken = quickly_tested.replace(reward=lambda step: 1 / 0)
    with pytest.raises(ChildProcessError, match=r"(?s)1 of 2 runs.*broken: ZeroDivisionError"):
        sweep([("broken", broken), ("sound", quickly_tested)], tmp_path, workers=1, progress=False)
    sgnutils.train(quickly_tested, tmp_path / "alone", progress=False)
    kept = sgnutils.train(
        quickly_tested, cache=tmp_path, on_checkpoint=must_not_train, progress=False
    )
    assert weights(kept.folder / "last.pt").equal(weights(tmp_path / "alone/last.pt"))


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"a": {"fusoin": "film"}}, "change 'a'.*did you mean 'fusion'"),
        ({"a": {"fusion": "flim"}}, "did you mean 'film'"),
        ({"a": {"fusion": torch.nn.Identity()}}, "not an instance"),
        ({"a": {"fusion": run_cell(CELL.replace("maps.relu()", "sentence"))}}, "must return maps"),
        ({"a": {"memory": "gru"}}, "leaves the base as it is"),
        ({"a": {"seed": 3}}, "taken"),
        ({"memory": "lstm"}, "needs a name"),
    ],
)
def test_a_bad_change_is_refused_before_any_training(quickly_tested, tmp_path, changes, cause):
    with pytest.raises(ValueError, match=cause):
        sgnutils.ablate(quickly_tested, changes, cache=tmp_path)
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


def test_a_cluster_reruns_the_job_of_a_killed_worker(quickly_tested, cluster, tmp_path):
    address, workers = cluster
    cache, marker = tmp_path / "cache", str(tmp_path / "stalled")

    def stalls_once(step):
        if not os.path.exists(marker):
            os.symlink(os.getcwd(), marker)
            time.sleep(600)
        return step.progress

    stalling = quickly_tested.replace(reward=stalls_once)
    jobs = [("first", quickly_tested), ("stalling", stalling)]
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(sweep, jobs, cache, scheduler=address, progress=False)
        try:
            wait_for(lambda: running.done() or os.path.exists(marker))
        finally:
            for name, worker in workers.items():
                if os.path.realpath(marker) == os.path.realpath(tmp_path / name):
                    worker.kill()
        folders = running.result(timeout=180)
    assert sum(worker.poll() is None for worker in workers.values()) == 1
    for (name, settings), folder in zip(jobs, folders, strict=True):
        sgnutils.train(settings, tmp_path / name, progress=False)
        assert weights(folder / "last.pt").equal(weights(tmp_path / name / "last.pt"))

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
        "tiny = tiny.replace(test=sgnutils.generate_episodes('easy', 1))\n"
        "sweep([('tiny', tiny)], 'cache', progress=False)"
    )
    ended = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True)
    assert (ended.returncode, ended.stderr) == (0, b"")


def test_a_lost_scheduler_is_named(quickly_tested, tmp_path):
    from distributed import LocalCluster

    local = dict(n_workers=0, host="127.0.0.1", dashboard_address="127.0.0.1:0", protocol="tcp")
    with LocalCluster(**local) as cluster, ThreadPoolExecutor(1) as pool:
        address = cluster.scheduler_address
        running = pool.submit(
            sweep, [("a", quickly_tested)], tmp_path, scheduler=address, progress=False
        )
        wait_for(lambda: running.done() or cluster.scheduler.tasks)
        cluster.close()
        with pytest.raises(ConnectionError, match=f"scheduler at {address} was lost"):
            running.result(timeout=120)
