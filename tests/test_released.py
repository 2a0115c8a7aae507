"""What the released commits stored still opens, and their agents act as they did."""

import json
import runpy
import shutil
import tarfile
from functools import partial
from pathlib import Path

import pandas as pd
import pytest
import torch
from conftest import learner_for
from released import make_3b77ea2
from released import make_3829d1a as make

import sgnutils
from sgnutils import rl
from sgnutils.models.odometer import Odometer
from sgnutils.rl.checkpoints import read_checkpoint
from sgnutils.studies import choices, comparing
from sgnutils.studies.records import records_in
from sgnutils.studies.replication import recorded_runs, results, shipped_run
from sgnutils.studies.toys import recorded_toys
from sgnutils.studies.twins import probe_results

STORED = Path(make.__file__).parent
OUTPUTS = json.loads((STORED / "outputs.json").read_text())
RELATED = ("doom", "house", "lilgym", "mud")


@pytest.fixture
def first(tmp_path):
    shutil.unpack_archive(STORED / "69464ee.zip", tmp_path)
    return tmp_path


@pytest.fixture
def second(tmp_path):
    shutil.unpack_archive(STORED / "3829d1a.zip", tmp_path)
    return tmp_path


@pytest.fixture
def third(tmp_path):
    with tarfile.open(STORED / "3b77ea2.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    return tmp_path


@pytest.mark.parametrize("name", [name for name in OUTPUTS if not name.startswith(RELATED)])
def test_a_shipped_agent_acts_as_it_did(name):
    outputs = make.outputs(name)
    assert outputs["actions"] == OUTPUTS[name]["actions"]
    assert outputs["probabilities"] == pytest.approx(OUTPUTS[name]["probabilities"], abs=2e-3)


def assert_it_ends_as_released(train, half, whole):
    """Afresh and resumed. Another processor rounds otherwise, so training's change is the scale."""
    start, end = (parameters(folder) for folder in (half, whole))
    with pytest.raises(ValueError, match="resume=True"):
        train(half)
    for folder in (half, half.with_name("afresh")):
        train(folder, resume=True)
        bound = 0.05 if draws_as_released() else 3
        assert (parameters(folder) - end).norm() < bound * (start - end).norm()
        assert not parameters(folder).equal(start)


def draws_as_released():
    """Old versions of torch sample other actions from the same seed."""
    drawn = torch.multinomial(torch.ones(8, 3), 1, generator=torch.Generator().manual_seed(0))
    return drawn.flatten().tolist() == [2, 1, 0, 2, 0, 2, 2, 1]


def parameters(folder):
    state = read_checkpoint(folder / "last.pt")["policy"].values()
    return torch.cat([part.flatten() for part in state if torch.is_tensor(part)])


@pytest.mark.parametrize(
    ("name", "whole"), [("quick", "c515aa43a0036e65"), ("paper-easy-dense", "0973fcc57ac6dcdd")]
)
def test_a_run_of_the_first_release(name, whole, first):
    train = partial(sgnutils.train, sgnutils.preset(name, **make.SMALL), progress=False)
    assert_it_ends_as_released(train, first / f"half-{name}", first / "cache" / whole)


@pytest.mark.parametrize("name", ["hindsight", "landmarks", "own", "pole"])
def test_a_run_of_the_second_release(name, second, patch):
    patch(Odometer, "see", lambda *_: None)  # the release counted blocked steps
    if name == "pole":
        with pytest.raises(ValueError, match="env="):
            sgnutils.load_agent(second / name)
        agent = sgnutils.load_agent(second / name, env="CartPole-v1", greedy=True)
        returns = sgnutils.evaluate(agent, "validation").reward
        assert returns.mean() == agent.curve.validation_return.max()
        train = partial(
            rl.train, rl.GymTask("CartPole-v1", greedy=True), rl.PPOSettings(**make.POLE)
        )
    elif name == "own":
        assert len(sgnutils.load_runs(second / name)[0].rows) == 12  # with no code
        train = partial(sgnutils.train, make.own_settings())
    else:
        settings = sgnutils.preset(make.RUNS[name][0], **make.RUNS[name][1])
        assert sgnutils.load_agent(second / name).settings == settings.replace(device="cpu")
        train = partial(sgnutils.train, settings)
    assert_it_ends_as_released(
        partial(train, progress=False), second / f"half-{name}", second / name
    )


def test_own_parts_are_matched_by_name(second):
    exec(make.OWN_PARTS, cell := {"__name__": "__main__"})
    own = dict(fusion=cell["Halved"], superlatives=("tallest", cell["most_central"]))
    assert isinstance(sgnutils.load_agent(second / "own", **own).policy.gate, cell["Halved"])


def test_a_released_cache_is_reused_when_asked(first):
    exec(make.OWN_PARTS, cell := {"__name__": "__main__"})
    before = {file: file.read_bytes() for file in first.glob("cache/*/last.pt")}
    base, change = sgnutils.preset("quick", **make.SMALL), {"own": {"fusion": cell["Halved"]}}
    table, _ = sgnutils.ablate(
        base, change, [0], cache=first / "cache", resume=True, progress=False
    )
    assert table.steps.tolist() == [384, 384]
    assert {file: file.read_bytes() for file in first.glob("cache/*/last.pt")} == before


def test_episodes_replays_results_and_toys_open_whole(first):
    episodes = sgnutils.load_episodes(first / "episodes.jsonl")
    assert episodes == sgnutils.generate_episodes("hard", 3)
    (replay,) = sgnutils.load_replays(first / "replay.jsonl")
    rows = sgnutils.load_results(first / "results.csv")
    assert (replay.episode, replay.outcome) == (episodes[0], rows.outcome[0])
    assert len(replay.actions) == rows.steps[0]
    pd.testing.assert_frame_equal(
        rows, sgnutils.evaluate("hard-dense", episodes)[list(rows)], atol=1e-3
    )
    assert all(record in recorded_toys() for record in recorded_toys(first / "data"))


def test_a_folder_of_make_reproduce_opens_under_the_new_names(second):
    runs = recorded_runs(second / "data")
    assert [run.name for run in runs] == ["paper-easy-sparse", "paper-easy-sparse-3m"]
    shipped = shipped_run("paper-easy-sparse").rows
    pd.testing.assert_frame_equal(runs[0].rows, shipped[list(runs[0].rows)])
    stored = pd.read_csv(second / "data/runs/paper-easy-sparse/seed-0/test-fast.csv")
    assert runs[1].rows.outcome.tolist() == stored.outcome.tolist()
    assert probe_results(runs).groupby("run").size().to_dict() == {runs[1].name: 4000}
    assert {"small network", runs[1].name} <= set(results(runs).Agent)


def test_a_copy_of_the_released_network_still_trains(second):
    network = runpy.run_path(str(second / "my_network.py"))["PaperNetwork"]
    settings = sgnutils.preset("paper-easy-dense", **make.SMALL, architecture=network)
    assert all(log["value_loss"] > 0 for log in learner_for(settings).stage())


@pytest.mark.parametrize("name", ["objects-quick", *make_3b77ea2.GYM, "own"])
def test_a_run_of_the_third_release(name, third):
    train = partial(make_3b77ea2.trainers()[name], progress=False)
    assert_it_ends_as_released(train, third / f"half-{name}", third / name)


def test_runs_of_the_third_release_are_reported_with_no_code(third):
    own, lake, pole = sgnutils.load_runs(*(third / name for name in ("own", "lake", "own-pole")))
    assert [len(run.rows) for run in (own, lake, pole)] == [9, 100, 0]
    assert (lake.tested_on, pole.tested_on) == ("FrozenLake-v1", "own environment")
    assert sgnutils.load_agent(third / "lake").make_env().spec.kwargs["is_slippery"] is False


def test_episodes_with_own_words_open(third):
    settings, rooms = make_3b77ea2.own_settings()
    assert sgnutils.load_episodes(third / "own-word.jsonl", settings=settings) == rooms
    assert sgnutils.load_replays(third / "r", settings=settings)[0].episode == rooms[0]
    (free,) = sgnutils.load_episodes(third / "free-text.jsonl")
    assert (str(free.instruction), free.target) == ("go to the darker ball", 0)


def test_packed_records_open(third):
    data = third / "data"
    (run,) = recorded_runs(data)
    assert (run.name, len(run.rows)) == ("objects-quick", 2000)
    (ended,), (compared,) = (
        records_in(data / study, "*.json", 1) for study in ("causes", "remedy")
    )
    assert [len(digits) for digits in ended["endings"].values()] == [1000, 1000]
    assert [*choices.recorded_choices(data)] == ["SigLIP"]
    assert set(comparing.recorded_curves(data).seed) == {0}
    assert (compared["agent"], len(compared["wins"])) == ("object-centric", 6)
