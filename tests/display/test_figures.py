import itertools
from pathlib import Path

import matplotlib as mpl
import pandas as pd
import pytest
from conftest import ROOT, compile_latex
from matplotlib.text import Text

import sgnutils
from sgnutils import registry
from sgnutils.cli import main
from sgnutils.display import style
from sgnutils.display.network import output_shapes, plot_network
from sgnutils.display.outputs import figures_folder
from sgnutils.display.style import PRINT
from sgnutils.files import write_atomically
from sgnutils.models.paper import PaperNetwork
from sgnutils.models.policy import Policy
from sgnutils.studies.ablations import recorded_ablation

FIGURES = [figures_folder(project.data) for project in registry.projects()]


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

    monkeypatch.setattr(style, "save_figure", inspect)
    return found


def test_the_shipped_tables_are_what_the_data_gives(tmp_path, printed):
    main(["figures", "--out", str(tmp_path)])
    in_a_column = {(tmp_path, f"paper/figure{number}"): (3.25, []) for number in (1, 2)}
    assert printed == dict.fromkeys(printed, (6.75, [])) | in_a_column
    kept = ".md", ".png", ".gif"
    made, shipped = (
        {
            file.relative_to(top): file
            for top in tops
            for file in top.rglob("*")
            if file.suffix in kept
        }
        for tops in ([tmp_path], FIGURES)
    )
    assert made.keys() == shipped.keys() - {Path("README.md")}
    for name in (name for name in made if name.suffix == ".md"):
        assert made[name].read_text("utf-8") == shipped[name].read_text("utf-8")
    compile_latex([file.read_text("utf-8") for file in tmp_path.rglob("*.tex")], tmp_path)
    for width, names in {3.25: "paper/table1 paper/table2", 6.75: "table1 comparison"}.items():
        tables = [(tmp_path / f"{name}.tex").read_text("utf-8") for name in names.split()]
        compile_latex([rf"\columnwidth={width}in\textwidth={width}in", *tables], tmp_path)
        assert "Overfull" not in (tmp_path / "all.log").read_text("latin-1")
    assert (tmp_path / "headline.md").read_text() in (ROOT / "README.md").read_text("utf-8")


@pytest.mark.parametrize("folder", FIGURES, ids=lambda folder: folder.parent.name)
def test_the_index_lists_every_figure(folder):
    index = (folder / "README.md").read_text("utf-8")
    assert not [f.name for f in folder.rglob("[!.]*") if f.stem not in f"README {index}"]


def test_own_runs_join_the_tables_and_figures_fit_a_column(tmp_path, tiny, monkeypatch, printed):
    monkeypatch.chdir(tmp_path)
    sgnutils.train(tiny, "_my$run$", progress=False)
    main(["figures", "--runs", "_my$run$", "--network", "_my$run$", "--width", "column"])
    assert printed == dict.fromkeys(printed, (3.25, []))
    for name in ("comparison", "paper/table2"):
        assert r"\_my\$run\$" in Path(f"runs/figures/{name}.tex").read_text()
    success_part, *_ = Path("runs/figures/comparison.md").read_text("utf-8").split("**Error**")
    assert success_part.startswith("**Success**") and r"| \_my\$run\$ |" in success_part
    assert not Path("figures").exists()
    table = pd.read_csv("runs/figures/comparison.csv").set_index("Agent")
    # Six steps reach no object.
    assert table.loc["_my$run$", ["Steps", "Success"]].values.tolist() == [[6, 0], [6, 0]]


def test_the_diagram_has_the_papers_shapes():
    shapes = output_shapes(Policy(sgnutils.preset("paper-224"), 224, 224), 224, 224)
    # (224 - 8) / 4 + 1 = 55, (55 - 4) // 2 + 1 = 26, (26 - 4) / 2 + 1 = 12
    assert shapes["3 convolutions"] == shapes["product"] == (64, 12, 12)
    assert (shapes["linear, sigmoid"], shapes["actor"], shapes["critic"]) == ((64,), (3,), (1,))


def test_a_network_of_ones_own_is_drawn_layer_by_layer():
    figure = plot_network(sgnutils.preset("paper-easy-dense", architecture=PaperNetwork), 3.25)
    texts = [text.get_text() for text in figure.axes[0].texts]
    shapes = dict(zip(texts[::2], texts[1::2], strict=True))
    assert shapes["vision.convs.1 (Conv2d)"] == "64 × 1 × 20"  # the whole height, by 80 / 4
    assert list(shapes)[-2:] == ["actor (Linear)", "critic (Linear)"]


def test_an_ablation_is_exported_with_its_intervals_and_its_caption(tmp_path):
    runs = recorded_ablation("hindsight")[:3].assign(
        variant="a_b", superlative=[0.4, 0.5, 0.6], plain=0.49949, test_episodes=200
    )
    figure = sgnutils.export_ablation(runs, tmp_path, width="column", caption="50% & more")
    figure.draw_without_rendering()  # the labels still stand where another resolution put them
    assert figure.get_figwidth() == 3.25 and not list(faults_in_print(figure))
    tex = (tmp_path / "ablation.tex").read_text()
    # As in test_intervals. And 49.949 would be 50.0 if it were rounded twice.
    assert r"a\_b & 3 & 50.0 {[}23.4, 76.6] & 49.9 {[}40.3, 59.6]" in tex
    assert r"\caption{50\% \& more}\label{tab:ablation}" in tex and r"\begin{table}" in tex
    row = pd.read_csv(tmp_path / "ablation.csv").iloc[0]
    assert row[["Superlative low", "Plain high"]].tolist() == pytest.approx([23.4, 59.6], abs=0.05)
    assert {file.suffix for file in tmp_path.glob("[!.]*")} == {
        ".csv",
        ".md",
        ".tex",
        ".pdf",
        ".png",
    }


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"width": "wide"}, "column, text, or inches"),
        ({"width": 2}, "from 3.2 to 20"),
        ({"ablation": pd.DataFrame({"variant": ["a"]})}, "its success under superlative or plain"),
    ],
)
def test_an_export_that_cannot_be_made_writes_nothing(tmp_path, change, cause):
    with pytest.raises(ValueError, match=cause):
        sgnutils.export_ablation(**{"ablation": recorded_ablation("memory")} | change, out=tmp_path)
    assert not list(tmp_path.iterdir())


def test_long_names_fit_a_column_in_the_figure_and_the_table(tmp_path):
    runs = recorded_ablation("hindsight")
    runs["variant"] += ", with « γ = 0.9 » and a great many more words to say what else has changed"
    (figure := sgnutils.export_ablation(runs, tmp_path, width="column")).draw_without_rendering()
    assert not list(faults_in_print(figure))
    compile_latex(
        [r"\columnwidth=3.25in", (tmp_path / "ablation.tex").read_text("utf-8")], tmp_path
    )
    assert "Overfull" not in (tmp_path / "all.log").read_text("latin-1")


def test_only_our_own_files_are_replaced(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_atomically(mine := Path("figures/table1.tex"), b"my own work")
    with pytest.raises(SystemExit, match="table1.tex is your own"):
        main(["figures"])
    assert list(mine.parent.iterdir()) == [mine] and mine.read_text() == "my own work"
    for caption in ("first", "second"):
        sgnutils.export_ablation(recorded_ablation("one-object"), "paper", caption=caption)
    (edited := Path("paper/ablation.tex")).write_text(edited.read_text().replace("second", "mine"))
    with pytest.raises(FileExistsError, match="ablation.tex is your own or edited"):
        sgnutils.export_ablation(recorded_ablation("one-object"), "paper")
    assert "mine" in edited.read_text()
