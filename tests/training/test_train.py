import os
import shutil

import numpy as np
import pandas as pd
import pytest
import torch
from conftest import interrupt, weights

import sgnutils
from sgnutils.rl.checkpoints import read_checkpoint
from sgnutils.training.play import Attempt


def train(settings, folder, **more):
    sgnutils.train(settings, folder, progress=False, **more)
    return weights(folder / "last.pt")


def test_the_seed_decides_the_weights(tiny, tmp_path):
    first = train(tiny, tmp_path / "a")
    assert torch.equal(first, train(tiny, tmp_path / "b"))
    assert not torch.equal(first, train(tiny.replace(seed=np.int64(1)), tmp_path / "c"))


def test_tiny_numbers_are_rounded_to_zero_only_while_training(tiny, tmp_path):
    if not torch.set_flush_denormal(False):
        pytest.skip("this processor cannot round them")
    small, during = torch.tensor(2.0**-70), []  # its square is below float32's least normal number
    train(tiny, tmp_path, on_checkpoint=lambda _: during.append((small * small).item()))
    assert set(during) == {0.0}
    assert (small * small).item() == 2.0**-140


@pytest.mark.parametrize("optimizer", ["adam", "muon"])
def test_a_resumed_run_equals_an_uninterrupted_one(tiny, tmp_path, optimizer):
    settings = tiny.replace(optimizer=optimizer)
    with pytest.raises(KeyboardInterrupt):
        train(settings, tmp_path / "cut", on_checkpoint=interrupt)
    assert sgnutils.load_agent(tmp_path / "cut").settings == settings
    assert torch.equal(train(settings, tmp_path / "cut"), train(settings, tmp_path / "whole"))
    assert pd.read_csv(tmp_path / "cut" / "curve.csv").steps.tolist() == [128, 256, 384]


def test_an_interrupt_before_the_first_checkpoint_keeps_an_agent(tiny, tmp_path, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt) as caught:
        patch.setattr(pd.Series, "add_prefix", lambda *_: interrupt(None))  # as it validates
        train(tiny, tmp_path / "cut")
    assert "load_agent(" in caught.value.__notes__[-1]
    assert sgnutils.load_agent(tmp_path / "cut").settings == tiny
    assert torch.equal(train(tiny, tmp_path / "cut"), train(tiny, tmp_path / "whole"))


def test_a_run_killed_between_any_two_writes_resumes_to_the_same_end(tiny, tmp_path, monkeypatch):
    whole, killed, flush = tmp_path / "whole", [], os.fsync

    def copy_the_folder(descriptor):  # what a kill would leave, half-written file and all
        killed.append(shutil.copytree(whole, tmp_path / f"killed-{len(killed)}"))
        flush(descriptor)

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", copy_the_folder)
        last = train(tiny, whole)
    assert len(killed) >= 10  # three checkpoints of three or four files
    for folder in killed:
        assert torch.equal(train(tiny, folder), last)
        assert torch.equal(weights(folder / "best.pt"), weights(whole / "best.pt"))
        assert pd.read_csv(folder / "curve.csv").steps.tolist() == [128, 256, 384]


def test_the_checkpoint_is_chosen_on_validation(tiny, tmp_path, patch):

    wins, seen = iter([1, 5, 2]), []

    def scripted(agent, episodes):
        assert episodes == sgnutils.load_episodes("easy-validation")[:8]
        won = next(wins)
        return [Attempt("success" if i < won else "timeout", [], 0, -1) for i in range(8)]

    patch("sgnutils.training.room_task.play", scripted)
    patch("sgnutils.training.train.keep_test_rows", lambda _: None)
    train(tiny, tmp_path, on_checkpoint=lambda curve: seen.append(weights(tmp_path / "last.pt")))
    assert [torch.equal(weights(tmp_path / "best.pt"), each) for each in seen] == [
        False,
        True,
        False,
    ]


def test_a_folder_is_not_overwritten(tiny, tmp_path):
    before = train(tiny, tmp_path)
    with pytest.raises(ValueError, match="other settings .seed=0"):
        train(tiny.replace(seed=1), tmp_path)
    assert torch.equal(
        before, train(tiny, tmp_path, on_checkpoint=interrupt)
    )  # finished: no training


def test_two_runs_cannot_share_a_folder(tiny, tmp_path):
    with pytest.raises(ValueError, match="another run"):
        train(tiny, tmp_path, on_checkpoint=lambda curve: train(tiny, tmp_path))


def test_a_full_disk_keeps_the_last_checkpoint(tiny, tmp_path, monkeypatch):
    def no_space(descriptor):
        raise OSError("No space left on device")

    with pytest.raises(OSError, match="No space"):
        train(
            tiny, tmp_path, on_checkpoint=lambda curve: monkeypatch.setattr(os, "fsync", no_space)
        )
    assert read_checkpoint(tmp_path / "last.pt")["learner"]["steps"] == 128


def test_a_non_finite_loss_stops_the_run(tiny, tmp_path, patch):
    def poison(curve):
        patch("sgnutils.task.rewards.STEP_REWARD", float("nan"))

    with pytest.raises(FloatingPointError, match="step 128.*not finite"):
        train(tiny, tmp_path, on_checkpoint=poison)
    assert weights(tmp_path / "last.pt").isfinite().all()


def test_paper_224_trains(tmp_path):
    small = {
        "num_envs": 2,
        "minibatches": 1,
        "rollout_steps": 2,
        "max_steps": 2,
        "validation_episodes": 2,
    }
    assert train(sgnutils.preset("paper-224", total_steps=4, **small), tmp_path).isfinite().all()


def test_bad_checkpoints(tiny, tmp_path):
    train(tiny, tmp_path)
    good, bad = torch.load(tmp_path / "best.pt"), tmp_path / "bad.pt"
    for content, cause in [
        (good | {"version": 2}, "upgrade"),
        ({"weights": 1}, "not an sgnutils checkpoint"),
        (good | {"policy": {}}, "do not fit"),
        (good | {"policy": {k: w * torch.nan for k, w in good["policy"].items()}}, "not finite"),
        (good | {"code": print}, "damaged or not a checkpoint"),
    ]:
        torch.save(content, bad)
        with pytest.raises(ValueError, match=cause):
            sgnutils.load_agent(bad)
    bad.write_bytes((tmp_path / "best.pt").read_bytes()[:5000])
    with pytest.raises(ValueError, match="cut short"):
        sgnutils.load_agent(bad)
