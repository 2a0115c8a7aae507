import csv
import io

import pandas as pd
import pytest
from conftest import compile_latex

from sgnutils.display.tables import each_seed, latex_text, to_csv, to_latex, to_markdown
from sgnutils.intervals import interval

ODD = pd.DataFrame(
    {"Agent": ["=1+1", r"[a]_b|<i>&\x 5% $^~#{}", "*é 実"], "Success": [12.34, None, -1]}
)


def test_intervals_against_hand_worked_values():
    # Wilson for 50 of 100; then Student: 0.5 +- 4.303 * 0.1 / sqrt(3).
    assert interval([0.5], 100) == pytest.approx((0.4038, 0.5962), abs=1e-4)
    assert interval([0.5, 0.5, 0.5], 100) == pytest.approx((0.4038, 0.5962), abs=1e-4)
    assert interval([0.4, 0.5, 0.6], 100) == pytest.approx((0.2516, 0.7484), abs=1e-4)
    assert interval([0.1, 0.9], 100) == (0, 1)


def test_text_stays_text_in_csv_and_markdown():
    _, formula, odd, negative = csv.reader(io.StringIO(to_csv(ODD)))
    assert (formula, odd, negative[1]) == (["'=1+1", "12.34"], [ODD.Agent[1], ""], "-1.0")
    assert to_markdown(ODD).splitlines()[1:4] == [
        "| --- | --: |",
        "| =1+1 | 12.3 |",
        r"| \[a\]\_b\|\<i\>\&\\x 5% \$^\~#{} |  |",
    ]


def test_a_gap_that_rounds_to_zero_has_no_sign():
    assert each_seed([-0.04, -0.06]) == "0.0 / -0.1"
    assert to_markdown(pd.DataFrame({"Gap": [-0.04]})).endswith("| 0.0 |\n")


def test_odd_text_compiles_as_latex(tmp_path):
    every = "".join(map(chr, [*range(1, 0x250), *range(0x370, 0x3D0), *range(0x2010, 0x2270)]))
    compile_latex([to_latex(ODD), latex_text(every)], tmp_path)
    assert (
        latex_text("γ ≤ e\u0301")
        == r"\ensuremath{\gamma} \ensuremath{\leq} {\fontencoding{T1}\selectfont é}"
    )
