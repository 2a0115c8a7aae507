import csv
import io

import pandas as pd
from conftest import compile_latex

from sgnutils.display.tables import each_seed, latex_text, to_csv, to_latex, to_markdown

ODD = pd.DataFrame(
    {"Agent": ["=1+1", r"[a]_b|<i>&\x 5% $^~#{}", "*é 実"], "Success": [12.34, None, -1]}
)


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
