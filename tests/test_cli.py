import os
import sys

import pandas as pd
import pytest
from conftest import ROOT
from PIL import Image

import sgnutils
from sgnutils.cli import main
from sgnutils.rl.run_folder import locked
from sgnutils.task.render import reference


def test_train_then_evaluate(tmp_path, room, capsys):
    run, rooms, rows = (str(tmp_path / name) for name in ("run", "rooms.jsonl", "rows.csv"))
    flags = (
        "--total-steps 32 --num-envs 4 --rollout-steps 8 --minibatches 1 --max-steps 3 --no-film"
    )
    main(["train", "quick", "--out", run, *flags.split(), "--validation-episodes", "4"])
    assert not sgnutils.load_agent(run).settings.film
    assert Image.open(f"{run}/episode.gif").n_frames == 4
    assert Image.open(f"{run}/curve.png").width > 1000

    sgnutils.save_episodes([room], rooms)
    main(["evaluate", run, "--episodes", rooms, "--out", rows])
    assert capsys.readouterr().out.splitlines()[-1].split()[:3] == ["superlative", "1", "0.000"]
    assert pd.read_csv(rows)[["outcome", "steps", "version"]].values.tolist() == [["timeout", 3, 1]]
    main(["evaluate", run, "--episodes", rooms, "--failures", lost := str(tmp_path / "lost")])
    assert sgnutils.load_episodes(f"{lost}/lost.jsonl") == sgnutils.load_episodes(rooms)
    assert Image.open(f"{lost}/timeout-episode-0.gif").n_frames == 4
    assert Image.open(f"{lost}/contact-sheet.png").height > 500
    for option, taken in (("--out", rows), ("--failures", lost)):
        with pytest.raises(SystemExit, match="exists already"):
            main(["evaluate", run, "--episodes", rooms, option, taken])


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("train quik", "did you mean 'quick'"),
        ("train", "name a preset"),
        ("train quick --device abacus", "device 'abacus'"),
        ("evaluate nobody", "nobody is not a checkpoint"),
        ("evaluate easy-dense --episodes nowhere.jsonl", "nowhere.jsonl is neither"),
    ],
)
def test_mistakes_get_one_message(command, cause):
    with pytest.raises(SystemExit, match=cause):
        main(command.split())


def test_the_doctor_names_what_is_missing_and_its_fix(capsys, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyglet", None)
    monkeypatch.setattr(reference, "_scene", reference._scene.__wrapped__)
    with pytest.raises(SystemExit, match="0"):
        main(["doctor"])
    report = {line[:20].strip(): line[20:] for line in capsys.readouterr().out.splitlines()}
    assert report["fast renderer"] == "works" and report["cores"] == str(os.cpu_count())
    assert "apt-get install libglu1-mesa" in report["miniworld renderer"]

    monkeypatch.setattr("sgnutils.doctor._PACKAGES", ["no-such-package"])
    with pytest.raises(SystemExit, match="1"):
        main(["doctor"])
    assert "pip install --force-reinstall" in capsys.readouterr().out


def test_a_second_seed_takes_another_folder_before_the_first_saves(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    flags = "--total-steps 32 --num-envs 4 --max-steps 3 --validation-episodes 2 --test rooms.jsonl"
    sgnutils.save_episodes(sgnutils.generate_episodes("easy", 2), "rooms.jsonl")
    with locked(tmp_path / "runs/quick"):
        main(["train", "quick", "--evaluate", *flags.split()])
    assert (tmp_path / "runs/quick-2/last.pt").exists()
    with pytest.raises(SystemExit, match="--episodes FILE"):
        main(["evaluate", "runs/quick-2"])


def test_the_shipped_agents_are_listed_with_their_kind_task_and_scores(capsys):
    main(["agents"])
    lines = [" ".join(line.split()) for line in capsys.readouterr().out.splitlines()]
    assert lines[2] == "paper-224-hard the paper's network Hard, no margin 68.1 89.9"
    listed = {line.split()[0]: line for line in lines[1 : lines.index("")]}
    assert listed.keys() == {file.stem for file in (ROOT / "data/agents").iterdir()}
    assert "the small network Easy, sparse reward" in listed["paper-easy-sparse"]
    assert "doom-objects" in lines[-1]


@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("hard-dense", "supervised, for Hard"),
        ("hindsight-easy-sparse", "hindsight, for Easy, sparse reward"),
        ("objects-quick", "object-centric, for Hard, no margin"),
        ("mud-home-lstm", "DQN, for the task text_game"),
    ],
)
def test_an_agent_says_which_kind_it_is(name, said):
    assert repr(sgnutils.load_agent(name)) == f"<agent: {said}>"
