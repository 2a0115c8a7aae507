"""A stored run is reused only when that is certainly right."""

from pathlib import Path

import gymnasium as gym
import pandas as pd
import pytest
from conftest import CELL, interrupt, must_not_train, run_cell, weights

import sgnutils
from sgnutils import rl
from sgnutils.files import write_atomically

GAME = dict(total_steps=64, checkpoint_steps=32, validation_episodes=2)


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def train(settings, *folder, **more):
    return sgnutils.train(settings, *folder, progress=False, **more)


def ablate(base, changes, **more):
    return sgnutils.ablate(base, changes, [0], workers=1, progress=False, **more).table


def test_library_parts_are_reused_whatever_the_hardware(tiny):
    first = train(tiny)
    again = train(tiny.replace(threads=2, device="auto"), on_checkpoint=must_not_train)
    assert again.folder == first.folder and again.curve.steps.tolist() == [128, 256, 384]
    assert train(tiny.replace(gamma=0.5)).folder != first.folder


def test_train_says_whether_it_starts_resumes_or_reuses(tiny, capsys):
    with pytest.raises(KeyboardInterrupt):
        train(tiny, "mine", on_checkpoint=interrupt)
    train(tiny, "mine"), train(tiny, "mine")
    assert [line.partition(". ")[0] for line in capsys.readouterr().out.splitlines()] == [
        "Starting a new run in mine",
        "Resuming the run in mine from step 128 of 384",
        "Reusing the finished run in mine",
    ]


def test_an_own_part_is_trained_again_since_it_may_read_anything(quickly_tested):
    (bonus := Path("bonus.txt")).write_text("0")
    own = quickly_tested.replace(reward=lambda step: step.progress + float(bonus.read_text()))
    first = train(own)
    bonus.write_text("100")
    second = train(own)
    assert second.curve.value_loss[0] > 100 * first.curve.value_loss[0]
    with pytest.raises(ValueError, match=r"own code \(lambda\).*new folder.*resume=True"):
        train(own, first.folder)
    assert train(own, resume=True, on_checkpoint=must_not_train).folder == second.folder


def test_an_own_part_resumes_exactly_when_asked_though_its_cell_ran_again(quickly_tested):
    def own():
        return quickly_tested.replace(fusion=run_cell(CELL))

    with pytest.raises(KeyboardInterrupt) as caught:
        train(own(), "cut", on_checkpoint=interrupt)
    assert "resume=True" in str(caught.value)
    train(own(), "cut", resume=True), train(own(), "whole")
    assert weights(Path("cut/last.pt")).equal(weights(Path("whole/last.pt")))
    assert len(sgnutils.load_runs("cut")[0].rows) == 2


def test_ablate_trains_only_what_is_missing_or_in_doubt(quickly_tested):
    def run(**more):
        return ablate(quickly_tested, {"$mine": {"fusion": run_cell(CELL)}}, **more)

    first, second = run(), run()
    assert (first.folder == second.folder).tolist() == [True, False]
    pd.testing.assert_frame_equal(run(resume=True), second)
    names = [run.name.partition("quick")[2] for run in sgnutils.load_runs("runs/ablations")]
    assert len(set(names)) == 3 and sum("fusion=Mine code=" in name for name in names) == 2
    twins = {name: {"fusion": run_cell(CELL)} for name in "ab"}
    with pytest.raises(ValueError, match="would both resume"):
        ablate(quickly_tested, twins, resume=True)


def assert_an_edit_is_trained_again(settings, file, old, new):
    folder = train(settings).folder
    assert train(settings).folder == folder and old in file.read_text()
    file.write_text(file.read_text().replace(old, new))
    assert train(settings).folder != folder
    with pytest.raises(ValueError, match="other input files"):
        train(settings, folder)


def test_an_edited_word_vector_file_is_trained_again(tiny):
    lines = [f"{word} {i} {i % 3}\n" for i, word in enumerate(tiny.vocabulary[1:])]
    (vectors := Path("vectors.txt")).write_text("".join(lines))
    settings = tiny.replace(language="vectors", word_vectors=vectors)
    assert_an_edit_is_trained_again(settings, vectors, "go 0", "go 1")


def test_an_own_environment_is_not_resumed_unasked():
    task, settings = rl.GymTask(lambda: gym.make("CartPole-v1")), rl.PPOSettings(**GAME)
    rl.train(task, settings, "pole", progress=False)
    with pytest.raises(ValueError, match="own environment"):
        rl.train(task, settings, "pole", progress=False)


@pytest.mark.parametrize("name", ["run.json", "curve.csv"])
def test_records_with_no_checkpoint_are_not_overwritten(tiny, name):
    write_atomically(file := Path("mine", name), b"kept")
    with pytest.raises(ValueError, match=f"holds a {name}"):
        train(tiny, "mine")
    assert file.read_text() == "kept"
