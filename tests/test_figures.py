import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

import sgnutils
from sgnutils.analysis.display.network import output_shapes
from sgnutils.analysis.results.records import best_on_validation, load_runs, recorded_runs
from sgnutils.cli import main
from sgnutils.files import DATA
from sgnutils.models.policy import Policy

ROOT = Path(__file__).parents[1]


@pytest.fixture
def seeds(tmp_path):
    """Two seeds of an experiment, copied from a shipped record."""
    for seed in (0, 1):
        folder = shutil.copytree(DATA / "runs/easy-dense/seed-0", tmp_path / f"mine/seed-{seed}")
        edit(folder, seed=seed)
    return tmp_path / "mine"


def edit(folder, version=1, **changes):
    settings = json.loads((folder / "run.json").read_text())["settings"] | changes
    (folder / "run.json").write_text(json.dumps({"version": version, "settings": settings}))


def test_the_shipped_tables_are_what_the_data_gives(tmp_path):
    main(["figures", "--out", str(tmp_path)])
    assert {f.name for f in tmp_path.iterdir()} == {
        f.name for f in (ROOT / "figures").iterdir()
    } - {"README.md"}
    for file in [*tmp_path.glob("*.md"), *tmp_path.glob("*.tex")]:
        assert file.read_text() == (ROOT / "figures" / file.name).read_text()
    assert (tmp_path / "headline.md").read_text() in (ROOT / "README.md").read_text("utf-8")


def test_the_index_lists_every_figure():
    index = (ROOT / "figures/README.md").read_text("utf-8")
    assert not [f.name for f in (ROOT / "figures").iterdir() if f.stem not in f"README {index}"]


def test_own_runs_join_the_tables_and_leave_the_shipped_figures_alone(tmp_path, tiny, monkeypatch):
    monkeypatch.chdir(tmp_path)
    sgnutils.train(tiny, "_my$run$", progress=False)
    main(["figures", "--runs", "_my$run$"])
    assert not Path("figures").exists()
    table = pd.read_csv("runs/figures/table2.csv").set_index("Agent")
    # Six steps reach no object.
    assert table.loc["_my$run$", ["Steps", "Success"]].values.tolist() == [[6, 0], [6, 0]]


def test_every_recorded_run_has_the_settings_of_its_preset():
    for run in recorded_runs():
        assert run.settings == sgnutils.preset(run.name, seed=run.settings.seed, device="cpu")


def test_seeds_share_a_name_and_the_best_is_chosen_on_validation(seeds):
    assert [run.name for run in load_runs(seeds)] == [seeds.as_posix()] * 2
    curve = pd.read_csv(seeds / "seed-0/curve.csv").assign(validation_success=0.5)
    curve.to_csv(seeds / "seed-0/curve.csv")
    assert best_on_validation(seeds).name == "seed-1"


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda folder: edit(folder, gamma=0.5), "differs in gamma"),
        (lambda folder: edit(folder, seed=0), "repeats a seed"),
        (lambda folder: edit(folder, version=2), "run.json has format 2"),
        (lambda folder: (folder / "run.json").write_text("{"), "run.json is not JSON"),
        (lambda folder: (folder / "curve.csv").write_text(""), "curve.csv is not a"),
        (lambda folder: (folder / "test-fast.csv").write_text("a\n1"), "lacks the column"),
    ],
)
def test_a_run_that_does_not_belong_is_refused(seeds, damage, cause):
    damage(seeds / "seed-1")
    with pytest.raises(ValueError, match=cause):
        load_runs(seeds)


def test_a_run_named_twice_counts_once(seeds):
    assert len(load_runs(seeds, seeds / "seed-0", f"{seeds}/")) == 2


def test_the_diagram_has_the_papers_shapes():
    shapes = output_shapes(Policy(sgnutils.preset("paper-224"), 224, 224), 224, 224)
    # (224 - 8) / 4 + 1 = 55, (55 - 4) // 2 + 1 = 26, (26 - 4) / 2 + 1 = 12
    assert shapes["3 convolutions"] == shapes["product"] == (64, 12, 12)
    assert (shapes["linear, sigmoid"], shapes["actor"], shapes["critic"]) == ((64,), (3,), (1,))
