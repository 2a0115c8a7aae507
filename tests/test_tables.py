import csv
import io
import os
import shutil
import subprocess
from pathlib import Path

import pandas as pd
import pytest

import sgnutils
from sgnutils.analysis.display.table_files import to_csv, to_latex, to_markdown
from sgnutils.analysis.results import tables
from sgnutils.analysis.results.baselines import BASELINES, evaluate_baseline
from sgnutils.task.episode import Episode
from sgnutils.task.settings import task_settings

FIGURES = Path(__file__).parents[1] / "figures"
ODD = pd.DataFrame(
    {"Agent": ["=1+1", r"[a]_b|<i>&\x 5% $^~#{}", "*é 実"], "Success": [12.34, None, -1]}
)


def test_intervals_against_hand_worked_values():
    # Wilson for 50 of 100; then Student: 0.5 +- 4.303 * 0.1 / sqrt(3).
    assert tables.interval([0.5], 100) == pytest.approx((0.4038, 0.5962), abs=1e-4)
    assert tables.interval([0.5, 0.5, 0.5], 100) == pytest.approx((0.4038, 0.5962), abs=1e-4)
    assert tables.interval([0.4, 0.5, 0.6], 100) == pytest.approx((0.2516, 0.7484), abs=1e-4)
    assert tables.interval([0.1, 0.9], 100) == (0, 1)


def test_table1_from_counts():
    def record(correct, accuracies):
        return {
            "settings": {"dataset": "shapes", "question": "superlative", "coordconv": False},
            "curve": {"accuracy": accuracies},
            "by_margin": {"margin": [1, 2], "images": [10, 30], "correct": correct},
        }

    table = tables.table1([record([6, 30], [0.95, 0.96, 0.94]), record([2, 30], [0.5, 0.6])])
    assert table.iloc[-1].tolist() == ["Shapes", "superlative", 85, "90.00 / 80.00", "2 / over 2"]


def test_baselines_in_a_known_room(room):
    # The blue box is the taller and the nearer.
    episodes = [
        Episode.from_dict(room | {"instruction": f"go to the {c} box"}) for c in ("blue", "red")
    ]

    def outcomes(name, episodes):
        return evaluate_baseline(BASELINES[name], episodes, task_settings()).outcome

    assert outcomes("expert", episodes).tolist() == ["success", "success"]
    assert outcomes("nearest-object", episodes).tolist() == ["success", "wrong_object"]
    assert 0.35 < (outcomes("random-object", episodes[:1] * 100) == "success").mean() < 0.65
    assert (outcomes("random-actions", sgnutils.generate_episodes("easy", 20)) == "timeout").any()


def test_text_stays_text_in_csv_and_markdown():
    _, formula, odd, negative = csv.reader(io.StringIO(to_csv(ODD)))
    assert (formula, odd, negative[1]) == (["'=1+1", "12.34"], [ODD.Agent[1], ""], "-1.0")
    assert to_markdown(ODD).splitlines()[1:4] == [
        "| --- | --: |",
        "| =1+1 | 12.3 |",
        r"| \[a\]\_b\|\<i\>\&\\x 5% \$^\~#{} |  |",
    ]


def test_the_latex_compiles(tmp_path):
    if not shutil.which("pdflatex") and not os.environ.get("CI"):
        pytest.skip("pdflatex is not installed")
    shipped = [file.read_text() for file in FIGURES.glob("*.tex")]
    assert len(shipped) == len(list(FIGURES.glob("*.csv"))) > 0
    body = "\n\n".join([*shipped, to_latex(ODD)])
    preamble = r"\documentclass{article}\usepackage{booktabs}\begin{document}"
    (tmp_path / "all.tex").write_text(preamble + body + r"\end{document}", encoding="utf-8")
    run = subprocess.run(
        ["pdflatex", "-interaction=nonstopmode", "all.tex"], cwd=tmp_path, capture_output=True
    )
    assert run.returncode == 0, run.stdout[-2000:]


def test_a_gap_that_rounds_to_zero_has_no_sign():
    assert tables.each_seed([-0.04, -0.06]) == "0.0 / -0.1"
    assert to_markdown(pd.DataFrame({"Gap": [-0.04]})).endswith("| 0.0 |\n")


def test_a_short_run_gives_way_only_where_its_recipe_has_a_full_one():
    short, full = "paper's method, 3M steps", "paper's method"
    rows = [("Hard-dense", short, 40), ("Hard-dense", full, 50), ("Easy-sparse", short, 55)]
    results = pd.DataFrame(rows, columns=["Mode", "Agent", "Success"])
    assert tables.headline(results).fillna("").values.tolist() == [
        [full, "50.0", ""],
        [short, "", "55.0"],
    ]
