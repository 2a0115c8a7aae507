import itertools
import json
import shutil
from pathlib import Path

import matplotlib as mpl
import pandas as pd
import pytest
from matplotlib.text import Text

import sgnutils
from sgnutils.analysis import figures
from sgnutils.analysis.display._print import PRINT
from sgnutils.analysis.display.network import output_shapes, plot_network
from sgnutils.analysis.results.ablation_records import recorded_ablation
from sgnutils.analysis.results.records import best_on_validation, load_runs, recorded_runs
from sgnutils.cli import main
from sgnutils.files import DATA, write_atomically
from sgnutils.models.paper import PaperNetwork
from sgnutils.models.policy import Policy

ROOT = Path(__file__).parents[1]
FIGURES = ROOT / "figures"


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


def faults_in_print(figure):
    """Text that is too small, off the page, or on top of a neighbour on its axis."""
    ticks = [
        tick
        for axes in figure.axes
        for axis in (axes.xaxis, axes.yaxis)
        for tick in (*axis.majorTicks, *axis.minorTicks)
    ]
    rows = [
        [tick.label1 for tick in axis._update_ticks() if tick.label1.get_visible()]
        for axes in figure.axes
        if axes.axison
        for axis in (axes.xaxis, axes.yaxis)
    ]
    unused = {label for tick in ticks for label in (tick.label1, tick.label2)} - {*sum(rows, [])}
    page = figure.bbox.padded(2)
    for text in figure.findobj(Text):
        if text.get_visible() and text.get_text() and text not in unused:
            box = text.get_window_extent()
            if text.get_size() < 7 or not (page.contains(*box.min) and page.contains(*box.max)):
                yield text.get_text()
    for row in [*rows, [axes.title for axes in figure.axes]]:
        for one, other in itertools.combinations((text for text in row if text.get_text()), 2):
            if one.get_window_extent().padded(-1).overlaps(other.get_window_extent()):
                yield f"{one.get_text()} on {other.get_text()}"


@pytest.fixture
def printed(monkeypatch):
    """The width and the faults of each figure that is saved."""
    found = {}

    def inspect(figure, folder, name):
        with mpl.rc_context(PRINT):
            figure.draw_without_rendering()
        for suffix in ("png", "pdf"):  # saving would lay it out twice more, and is tested below
            write_atomically(folder / f"{name}.{suffix}", b"")
        found[folder, name] = figure.get_figwidth(), list(faults_in_print(figure))

    monkeypatch.setattr(figures, "save_figure", inspect)
    return found


def test_the_shipped_tables_are_what_the_data_gives(tmp_path, printed):
    main(["figures", "--out", str(tmp_path)])
    assert printed == dict.fromkeys(printed, (6.75, []))
    made, shipped = ({f.relative_to(top) for f in top.rglob("*.*")} for top in (tmp_path, FIGURES))
    assert made == shipped - {Path("README.md")}
    for file in (file for file in made if file.suffix in (".md", ".tex")):
        assert (tmp_path / file).read_text() == (FIGURES / file).read_text()
    assert (tmp_path / "headline.md").read_text() in (ROOT / "README.md").read_text("utf-8")


def test_the_index_lists_every_figure():
    index = (ROOT / "figures/README.md").read_text("utf-8")
    assert not [f.name for f in FIGURES.rglob("*") if f.stem not in f"README {index}"]


def test_own_runs_join_the_tables_and_figures_fit_a_column(tmp_path, tiny, monkeypatch, printed):
    monkeypatch.chdir(tmp_path)
    sgnutils.train(tiny, "_my$run$", progress=False)
    main(["figures", "--runs", "_my$run$", "--network", "_my$run$", "--width", "column"])
    assert printed == dict.fromkeys(printed, (3.25, []))
    assert r"\multicolumn{3}{c}{\_my\$run\$}" in Path("runs/figures/table2.tex").read_text()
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


def test_a_network_of_ones_own_is_drawn_layer_by_layer():
    figure = plot_network(sgnutils.preset("paper-easy-dense", architecture=PaperNetwork), 3.25)
    texts = [text.get_text() for text in figure.axes[0].texts]
    shapes = dict(zip(texts[::2], texts[1::2], strict=True))
    assert shapes["convolutions.0 (Conv2d)"] == "16 × 15 × 20"  # 60 / 4 by 80 / 4
    assert list(shapes)[-2:] == ["actor (Linear)", "critic (Linear)"]


def test_an_ablation_is_exported_with_its_intervals_and_its_caption(tmp_path):
    runs = recorded_ablation("hindsight")[:3].assign(
        variant="a_b", superlative=[0.4, 0.5, 0.6], plain=0.49949, test_episodes=200
    )
    figure = sgnutils.export_ablation(runs, tmp_path, width="column", caption="50% & more")
    figure.draw_without_rendering()  # the labels still stand where another resolution put them
    assert figure.get_figwidth() == 3.25 and not list(faults_in_print(figure))
    tex = (tmp_path / "ablation.tex").read_text()
    # Student: 0.5 +- 4.303 * 0.1 / sqrt(3). And 49.949 would be 50.0 if it were rounded twice.
    assert r"a\_b & 3 & 50.0 {[}25.2, 74.8] & 49.9 {[}40.4, 59.6]" in tex
    assert r"\caption{50\% \& more}" in tex
    assert {file.suffix for file in tmp_path.iterdir()} == {".csv", ".md", ".tex", ".pdf", ".png"}


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"width": "wide"}, "column, text, or inches"),
        ({"width": 2}, "from 3.2 to 20"),
        ({"ablation": pd.DataFrame({"variant": ["a"]})}, "lacks the column 'core_minutes'"),
    ],
)
def test_an_export_that_cannot_be_made_writes_nothing(tmp_path, change, cause):
    with pytest.raises(ValueError, match=cause):
        sgnutils.export_ablation(**{"ablation": recorded_ablation("memory")} | change, out=tmp_path)
    assert not list(tmp_path.iterdir())
