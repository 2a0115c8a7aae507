import re
import shutil
from pathlib import Path

import pandas as pd
import pytest
from training.test_reuse import assert_an_edit_is_trained_again

import sgnutils
from sgnrelated import DATA
from sgnrelated.results import recorded
from sgnutils import registry
from sgnutils.cli import main
from sgnutils.display import figures
from sgnutils.training.agent import recorded_settings

TINY = {
    "mud-home-lstm": dict(total_steps=128, checkpoint_steps=64, validation_episodes=4),
    "lilgym-tower-flipit": dict(total_steps=64, num_envs=4, validation_episodes=8),
}


@pytest.mark.parametrize("name", TINY)
def test_train_and_evaluate(name, tmp_path, capsys, request):
    if name.startswith("lilgym"):
        request.getfixturevalue("lilgym_data")
    flags = [f"--{key.replace('_', '-')}={value}" for key, value in TINY[name].items()]
    main(["train", name, "--out", str(run := tmp_path / "run"), *flags])
    assert sgnutils.load_agent(run).settings == sgnutils.preset(name, **TINY[name], device="cpu")
    assert (run / "curve.png").exists()
    main(["train", name, "--out", str(run), "--settings", str(run / "run.json")])
    main(["evaluate", str(run), "--episodes", "dev", "--out", str(tmp_path / "rows.csv")])
    rows = pd.read_csv(tmp_path / "rows.csv")
    assert f"all {len(rows)} {rows.success.mean():.3f}" in " ".join(capsys.readouterr().out.split())
    for wrong, cause in {
        "--episodes=hard": "cannot be 'hard'",
        "--renderer=miniworld": "room",
    }.items():
        with pytest.raises(SystemExit, match=cause):
            main(["evaluate", str(run), wrong])
    with pytest.raises(SystemExit, match="other settings .task="):
        main(["train", "quick", "--out", str(run)])


def test_sweep(tmp_path):
    base = " ".join(f"{key}={value}" for key, value in TINY["mud-home-lstm"].items())
    places = ["--cache", str(tmp_path / "cache"), "--out", str(tmp_path / "out")]
    main(
        [
            "sweep",
            "mud-home-lstm",
            "network=bow",
            "--base",
            base,
            "--seeds",
            "1",
            "--workers",
            "1",
            *places,
        ]
    )
    table = pd.read_csv(tmp_path / "out/ablation.csv")
    assert [sgnutils.load_agent(folder).settings.network for folder in table.folder] == [
        "lstm",
        "bow",
    ]
    assert table.success[1] == sgnutils.evaluate(table.folder[1], "test").success.mean()
    assert pd.read_csv(tmp_path / "out/summary.csv").Success[1] == pytest.approx(
        100 * table.success[1]
    )


def test_a_near_name_is_suggested():
    with pytest.raises(ValueError, match="did you mean 'mud-home-lstm'"):
        sgnutils.preset("mud-home-ltsm")
    with pytest.raises(FileNotFoundError, match="lilgym-tower-flipit"):
        sgnutils.load_agent("lilgym-tower")
    with pytest.raises(ValueError, match="did you mean 'test'"):
        sgnutils.load_agent("mud-home-lstm").make_env(split="tset")


@pytest.mark.parametrize(
    "task", [*map(registry.task, ["lilgym", "text_game", "house"])], ids=lambda task: task.name
)
def test_every_record_has_the_settings_of_its_experiment(task):
    runs = recorded(task, DATA)
    for experiment in task.experiments:
        for run in runs[experiment.group, experiment.variant]:
            saved = recorded_settings(run.folder / "run.json")
            assert saved == experiment.settings.replace(seed=saved.seed, device="cpu")


def test_the_command_picks_a_folder_and_always_works(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    command = [
        "train",
        "mud-home-bow",
        "--total-steps",
        "64",
        "--validation-episodes",
        "2",
        "--seed",
    ]
    for seed in "010":
        main([*command, seed])
    said = re.findall(r"curve.png in runs.(\S+)", capsys.readouterr().out)
    assert said == ["mud-home-bow", "mud-home-bow-2", "mud-home-bow"]


def test_an_edited_world_is_trained_again(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    world = Path(shutil.copy(DATA / "text_game/worlds/home.yaml", "world.yaml"))
    settings = sgnutils.preset("mud-home-bow", **TINY["mud-home-lstm"], world=world)
    assert_an_edit_is_trained_again(settings, world, "win: 1", "win: 2")


def test_an_own_run_gets_a_table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(registry, "projects", lambda: [registry.Project(tmp_path, ())])
    agent = sgnutils.train(sgnutils.preset("mud-home-bow", **TINY["mud-home-lstm"]), "game")
    figures.make_figures("out", own_runs=["game"])
    (own,) = pd.read_csv("out/own_runs_text_game.csv").itertuples()
    success = sgnutils.evaluate(agent, "test").success.mean()
    assert (own.Variant, own.Success) == ("game", pytest.approx(100 * success))
