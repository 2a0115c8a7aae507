"""No silent wrong result, no lost work and no bare traceback."""

import errno
import gzip
import os
import random
import shlex
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import gymnasium as gym
import numpy as np
import psutil
import pytest
import torch
from conftest import interrupt, wait_for, weights

import sgnutils
from sgnutils.cli import main
from sgnutils.display.network import plot_network
from sgnutils.files import DATA
from sgnutils.models import pretrained
from sgnutils.models.word_vectors import read_word_vectors
from sgnutils.rl import run_folder
from sgnutils.training.records import load_runs
from sgnutils.training.settings_files import load_settings
from sgnutils.training.sweep import sweep


def train(settings, folder, **more):
    return sgnutils.train(settings, folder, progress=False, **more)


def test_a_name_that_is_both_shipped_and_local_is_refused(tiny, room, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    train(tiny, "easy-dense")
    sgnutils.save_episodes([room], "easy-validation")
    for load, name in (
        (sgnutils.load_agent, "easy-dense"),
        (sgnutils.load_episodes, "easy-validation"),
    ):
        with pytest.raises(ValueError, match=f"both.*write ./{name}"):
            load(name)
    assert sgnutils.load_agent("./easy-dense").settings == tiny
    assert len(sgnutils.load_episodes("./easy-validation")) == 1


@pytest.mark.parametrize(
    ("change", "drawn", "absent"),
    [
        ({"memory": "lstm"}, "memory LSTM", "memory GRU"),
        ({"architecture": "alfred"}, "decoder LSTM", "product"),
        ({"architecture": "objects"}, "list of objects", "product"),
        ({"fusion": "concat"}, "concatenation", "linear, sigmoid"),
        ({"language": "bag", "spotlight": True}, "column attention", "embedding, GRU"),
    ],
)
def test_the_diagram_is_of_the_network_that_was_asked_for(change, drawn, absent):
    texts = plot_network(sgnutils.preset("paper-easy-dense", **change)).axes[0].texts
    boxes = {text.get_text().partition("\n")[0] for text in texts}
    assert drawn in boxes and absent not in boxes


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("sweep paper-easy-dense gamma=0.5 --base demonstrations=True", "gamma has no effect"),
        ("train paper-easy-dense --demonstrations --reward sparse", "reward has no effect"),
        ("train quick --hindsight-batch 9", "no effect without a hindsight loss"),
        ("train quick --episodes easy-validation --margin 0", "margin has no effect"),
        ("sweep quick threads=2", "only the hardware"),
        ("sweep quick memory=lstm memory=lstm", "named twice"),
        ("sweep quick memory=lstm,memory=none", "sets memory twice"),
        ("sweep quick --base gamma=0.5 --base gamma=0.6", "sets gamma twice"),
        ("sweep quick --base seed=5", "after --seeds"),
        ("train quick --num-envs 16384 --rollout-steps 4096", r"GB.*lower num_envs"),
        (
            "train paper-224 --obs-width 1024 --obs-height 1024 --channels 8 8 1024 "
            "--dense-size 4096",
            "lower channels",
        ),
        ("train hindsight-quick --hindsight-frames 100000000", "lower hindsight_frames"),
    ],
)
def test_a_setting_that_cannot_work_is_refused_at_once(command, cause, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: mock.Mock(total=16e9))
    with pytest.raises(SystemExit, match=cause):
        main(command.split())
    assert not list(tmp_path.iterdir())


def test_flags_may_come_first_and_a_difficulty_brings_its_moves():
    stop = mock.patch.object(sgnutils, "train", side_effect=SystemExit, create=True)
    with stop as trained, pytest.raises(SystemExit):
        main(
            shlex.split(
                "train --seed=1.0 --total-steps 1.5e6 --difficulty hard --out quick hindsight-quick"
            )
        )
    assert trained.call_args.args[0] == sgnutils.preset(
        "hindsight-quick", seed=1, difficulty="hard", turn_angle=30, max_steps=80
    )


@pytest.mark.parametrize("written", [500_000.0, "500000", "5e5", np.float32(5e5)])
def test_a_whole_number_is_that_number(written):
    steps = sgnutils.preset("quick", total_steps=written).total_steps
    assert (steps, type(steps)) == (500_000, int)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("deep.json", "[" * 200_000),
        ("list.json", '{"version": 1, "settings": []}'),
        ("huge.json", '{"version": 1, "settings": {"gamma": 1' + "0" * 400 + "}}"),
        ("huge.toml", "seed = 1" + "0" * 5000),
        ("power.toml", "seed = '1e999999999'"),
        ("deep.toml", "channels = " + "[" * 5000),
        ("half.toml", "seed = 1.5"),
    ],
    ids=lambda value: value[:10],
)
def test_hostile_settings_get_one_short_line(name, text, tmp_path):
    (tmp_path / name).write_text(text)
    with pytest.raises(ValueError, match=name) as caught:
        load_settings(tmp_path / name, sgnutils.preset("quick"))
    assert len(str(caught.value)) < 300 and "\n" not in str(caught.value)


def zero_the_middle(path):
    part = max(zipfile.ZipFile(path).infolist(), key=lambda part: part.file_size)
    with path.open("r+b") as file:
        file.seek(part.header_offset + 1024)
        file.write(bytes(64))


@pytest.mark.parametrize("file", ["best.pt", "last.pt"])
@pytest.mark.parametrize(
    "damage", [zero_the_middle, lambda path: shutil.copy(DATA / "agents/easy-dense.pt", path)]
)
def test_a_damaged_or_foreign_checkpoint_is_named(tiny, tmp_path, file, damage):
    train(tiny, tmp_path)
    damage(tmp_path / file)
    for use in (lambda: train(tiny, tmp_path), lambda: load_runs(tmp_path)):
        with pytest.raises(ValueError, match=file):
            use()


def test_the_readable_files_of_a_run_are_rebuilt(tiny, tmp_path):
    train(tiny, tmp_path)
    before = {file: file.read_bytes() for file in (tmp_path / "curve.csv", tmp_path / "run.json")}
    for file in before:
        file.write_text("steps;epi")
    train(tiny, tmp_path)
    assert {file: file.read_bytes() for file in before} == before


def test_a_dead_worker_fails_only_its_own_run(tiny, tmp_path):
    jobs = [("dies", tiny.replace(reward=lambda step: os._exit(9))), ("healthy", tiny)]
    with pytest.raises(ChildProcessError, match=r"(?s)1 of 2 runs.*dies: "):
        sweep(jobs, tmp_path, workers=1, progress=False)
    assert sum(map(run_folder.finished, tmp_path.iterdir())) == 1


def test_no_worker_outlives_a_killed_sweep(tmp_path):
    base = "num_envs=4 total_steps=100000000 checkpoint_steps=64 validation_episodes=2"
    command = [sys.executable, "-m", "sgnutils", "sweep", "quick", "--base", base, "--seeds", "0"]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.DEVNULL) as parent:
        try:
            wait_for(lambda: list(tmp_path.glob("runs/ablations/*/last.pt")))
            children = psutil.Process(parent.pid).children()
        finally:
            parent.kill()
    _, alive = psutil.wait_procs(children, timeout=30)
    alive = [child for child in alive if child.status() != psutil.STATUS_ZOMBIE]
    for child in alive:
        child.kill()
    assert children and not alive


@pytest.mark.parametrize("limit", [3, 11, 100])
def test_max_episode_steps_acts_as_in_the_sync_batch(limit):
    native, sync = (
        gym.make_vec("SGN-Easy-v0", 8, vectorization_mode=mode, max_episode_steps=limit)
        for mode in ("vector_entry_point", "sync")
    )
    native.reset(seed=0), sync.reset(seed=0)
    for _ in range(45):
        ours, theirs = (envs.step(np.array([2] * 7 + [0]))[1:4] for envs in (native, sync))
        assert np.array_equal(ours, theirs)


@pytest.mark.parametrize(
    "mask", [[True, False], np.array([1, 0]), np.zeros(2, bool), np.ones(3, bool)]
)
@pytest.mark.parametrize("mode", ["vector_entry_point", "sync"])
def test_both_batches_refuse_a_bad_reset_mask(mask, mode):
    envs = gym.make_vec("SGN-Easy-v0", 2, vectorization_mode=mode)
    envs.reset(seed=0)
    with pytest.raises((AssertionError, TypeError, ValueError), match="reset_mask"):
        envs.reset(options={"reset_mask": mask})


def test_stable_baselines_trains_on_the_box_and_is_evaluated():
    from sb3_contrib import RecurrentPPO
    from stable_baselines3.common.vec_env import DummyVecEnv, VecFrameStack

    def make():
        return gym.make("SGN-Easy-v0", instruction_space="box")

    assert VecFrameStack(DummyVecEnv([make]), 4).reset()["instruction"].shape == (1, 24)
    model = RecurrentPPO("MultiInputLstmPolicy", make(), n_steps=8, batch_size=8, n_epochs=1)
    assert (
        len(sgnutils.evaluate(model.learn(8), sgnutils.load_episodes("easy-validation")[:2])) == 2
    )


OURS = "gym.make('SGN-Easy-v0', renderer='miniworld').reset()"
ASYNC = "gym.make_vec('SGN-Easy-v0', 1, 'async', {'context': 'fork'}, renderer='miniworld').reset()"


@pytest.mark.skipif(sys.platform != "linux", reason="forks, and runs with no display")
@pytest.mark.parametrize(
    ("program", "says"),
    [
        (ASYNC, "Start the workers with spawn"),
        (f"with contextlib.suppress(Exception): import miniworld\n{OURS}", "Restart Python"),
        (
            "import pyglet; pyglet.options['headless'] = True; import miniworld\n"
            f"gym.make('MiniWorld-OneRoom-v0').reset(); {OURS}; import torch\n"
            "torch.optim.Adam([torch.zeros(1)]).step(); sys.exit('it works')",
            "it works",
        ),
    ],
    ids=["fork", "no display", "Miniworld first"],
)
def test_miniworld_works_or_says_why_not(program, says, opengl, monkeypatch):
    monkeypatch.delenv("DISPLAY", raising=False)
    command = [
        sys.executable,
        "-c",
        f"import contextlib, sys, gymnasium as gym, sgnutils\n{program}",
    ]
    assert says in subprocess.run(command, capture_output=True, text=True, timeout=120).stderr


def test_an_open_curve_costs_no_training(tiny, tmp_path, monkeypatch):
    def as_on_windows(source, target, replace=os.replace):
        if Path(target).name == "curve.csv" and Path(target).exists():
            raise PermissionError(errno.EACCES, "Access is denied", str(target))
        replace(source, target)

    monkeypatch.setattr(os, "replace", as_on_windows)
    with pytest.warns(UserWarning, match="curve.csv.*Close it"):
        train(tiny, tmp_path)
    assert run_folder.finished(tmp_path)


def test_other_machines_get_true_messages(tiny, tmp_path):
    no_locks = mock.patch(
        "filelock.FileLock.acquire", side_effect=OSError(errno.ENOLCK, "No locks")
    )
    with no_locks, pytest.raises(OSError, match="cannot be locked.*local disk"):
        train(tiny, tmp_path)
    full = mock.patch(
        "torch.nn.Module.to", side_effect=torch.OutOfMemoryError("CUDA out of memory")
    )
    with full, pytest.raises(SystemExit, match="out of memory: lower"):
        main(["evaluate", "easy-dense"])
    cut = mock.Mock(**{"hf_hub_download.side_effect": EOFError("cut off")})
    with mock.patch.dict(sys.modules, huggingface_hub=cut), pytest.raises(OSError, match="cut off"):
        pretrained._download("model", "file")


def test_a_tilde_is_the_home_folder(tiny, room, tmp_path, monkeypatch):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))
    sgnutils.save_episodes([room], "~/rooms.jsonl")
    train(tiny, "~/run")
    main(["evaluate", "~/run", "--episodes", "~/rooms.jsonl", "--out", "~/rows.csv"])
    assert {"rooms.jsonl", "rows.csv", "run"} <= {file.name for file in tmp_path.iterdir()}


def test_word_vectors_as_published(tmp_path):
    text = "a\xa0b 1 1\nred\xa0wine 9 9\n\x85 5 5\n\u2028 5 5\nred 1 2\n".encode()
    (tmp_path / "v.txt").write_bytes(text)
    assert read_word_vectors(tmp_path / "v.txt", ["red"])["red"].tolist() == [1, 2]
    (tmp_path / "v.vec.gz").write_bytes(gzip.compress(text))
    for packed in (
        tmp_path / "v.vec.gz",
        shutil.make_archive(tmp_path / "v", "zip", tmp_path, "v.txt"),
    ):
        with pytest.raises(ValueError, match="compressed: unpack it"):
            read_word_vectors(packed, ["red"])


@pytest.mark.parametrize(
    "text", ["touch the blue box", "go to the blue box. Thanks", "Blue box, thank you!"]
)
def test_everyday_wordings(text):
    assert str(sgnutils.parse(text)) == "go to the blue box"


@pytest.mark.parametrize("word", ["triangle", "leftmost", "wall", "bed", "door"])
def test_another_word_gets_no_misleading_suggestion(word):
    with pytest.raises(ValueError, match=f"unknown word '{word}': the form is"):
        sgnutils.parse(f"go to the {word}")


def test_every_fault_of_some_settings_is_named_at_once():
    for changes, named in (
        (dict(gamma=2, memory="lsmt"), "gamma memory"),
        (dict(gama=2, memroy=1), "gama memroy"),
        (dict(architecture="alfred", minibatches=999), "film location_weight minibatches"),
        (dict(episodes="easy-validation", withhold=True, margin=0), "withhold margin"),
    ):
        with pytest.raises(ValueError) as caught:
            sgnutils.preset("hindsight-quick", film="architecture" in changes, **changes)
        assert all(name in str(caught.value) for name in named.split())


def test_withholding_is_refused_with_own_episodes(tiny, room, tmp_path):
    with pytest.raises(ValueError, match="withhold has no effect"):
        train(tiny.replace(withhold=True), tmp_path, episodes=[room], validation=[room])
    with pytest.raises(ValueError, match="withhold has no effect"):
        gym.make("SGN-Easy-v0", withhold=True, episodes=[room])


@pytest.mark.parametrize("draw", [np.random.random, random.random, lambda: torch.rand(()).item()])
def test_a_random_reward_repeats_or_is_refused(quickly_tested, draw, tmp_path):
    noisy = quickly_tested.replace(reward=lambda step: step.progress + draw())
    for name in "ab":
        draw(), train(noisy, tmp_path / name)
    assert weights(tmp_path / "a/last.pt").equal(weights(tmp_path / "b/last.pt"))
    with pytest.raises(ValueError, match="would race"):
        train(noisy.replace(overlap=True), tmp_path / "c")


def test_an_agent_from_elsewhere_gets_each_rooms_own_moves():
    spinner = SimpleNamespace(reset=lambda: None, act=lambda observation: 0)
    easy, hard = (sgnutils.load_episodes(f"{name}-validation")[0] for name in ("easy", "hard"))
    assert sgnutils.evaluate(spinner, [easy, hard, easy]).steps.tolist() == [40, 80, 40]


def test_an_interrupt_is_short_and_the_rerun_says_that_it_resumes(tiny, tmp_path, capsys):
    with pytest.raises(KeyboardInterrupt) as caught:
        train(tiny, tmp_path, on_checkpoint=interrupt)
    assert [line[:10] for line in caught.value._render_traceback_()] == ["Training w", "load_agent"]
    train(tiny, tmp_path)
    assert f"Resuming the run in {tmp_path} from step 128 of 384." in capsys.readouterr().out
