"""A table as CSV, Markdown and LaTeX. Text in its cells, such as a folder's name, stays text."""

import re
import unicodedata
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import pandas as pd
from pandas.api.types import is_numeric_dtype

from sgnutils.files import write_atomically

_TWO_DECIMALS = {
    "Last entropy",
    "Accuracy",
    "Nav. error (m)",
    "Million steps",
    "Mean reward",
    "Lead (m)",
    "Ratio",
    "Low ratio",
    "High ratio",
    "P(improvement)",
}
_SMALL = "\\small\\setlength{\\tabcolsep}{4pt}"
_FITS_A_COLUMN = 45  # letters across, in that type
_LATEX_NAMES = {
    "\\": "textbackslash",
    "~": "textasciitilde",
    "^": "textasciicircum",
    "<": "textless",
    ">": "textgreater",
    "|": "textbar",
}
_GREEK = "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi"
_GREEK += (
    " pi rho sigma tau upsilon phi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Phi Psi Omega"
)
_SIGNS = "leq geq neq approx infty to leftarrow uparrow downarrow sum partial nabla in"
_MATHS = dict(
    zip(
        "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩ≤≥≠≈∞→←↑↓∑∂∇∈",
        (f"\\{name}" for name in f"{_GREEK} {_SIGNS}".split()),
        strict=True,
    )
) | {"−": "-", "×": "\\times"}
_LATIN = {*map(chr, range(0xA1, 0x17F)), *"–—‘’‚“”„‹›…•€"} - {*"ĦħĸĿŀŉŦŧ"}


class Captioned(NamedTuple):
    """A table for a paper. If `printed` has two levels of rows, it is set in groups."""

    numbers: pd.DataFrame
    printed: pd.DataFrame
    caption: str
    narrow: bool = False  # for one column of two
    below: pd.DataFrame | None = None  # a second printed part, under the first


def each_seed(values: Iterable[float]) -> str:
    return " / ".join(f"{value:z.1f}" for value in values)


def bracketed(mean: float, low: float, high: float, digits: int = 1, sign: str = "") -> str:
    """As in "98.0 [96.9, 98.7]", with spaces at which no line may break."""
    limits = "" if pd.isna(low) else f"\xa0[{low:z.{digits}f},\xa0{high:z.{digits}f}]"
    return "" if pd.isna(mean) else f"{mean:{sign}z.{digits}f}{limits}"


def with_interval(rows: pd.DataFrame, column: str, sign: str = "") -> pd.Series:
    numbers = zip(rows[column], rows.Low, rows.High, strict=True)
    return pd.Series([bracketed(*each, sign=sign) for each in numbers], rows.index, object)


def _one_line(text: str) -> str:
    return re.sub(r"[^\S\xa0]+", " ", text).strip()


def as_text(table: pd.DataFrame) -> pd.DataFrame:
    """Numbers rounded for reading, and missing values blank."""

    def column(values: pd.Series) -> pd.Series:
        digits = 2 if values.name in _TWO_DECIMALS else 1
        show = f"{{:z.{digits}f}}".format if is_numeric_dtype(values) else str
        return values.map(lambda value: "" if pd.isna(value) else _one_line(show(value)))

    return table.apply(column)


def to_csv(table: pd.DataFrame) -> str:
    # A spreadsheet would run a cell that starts like a formula.
    return table.replace(r"^([=+\-@\t\r])", r"'\1", regex=True).to_csv(index=False)


def _markdown_text(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&$~]", r"\\\g<0>", _one_line(text))


def to_markdown(table: pd.DataFrame) -> str:
    def line(cells: list[str]) -> str:
        return "| " + " | ".join(map(_markdown_text, cells)) + " |\n"

    rule = line(["--:" if is_numeric_dtype(table[name]) else "---" for name in table])
    return line(list(table)) + rule + "".join(map(line, as_text(table).values.tolist()))


def to_latex(table: pd.DataFrame, first: str = "") -> str:
    """A tabular, for a document that loads booktabs. `first` is the type of its first column."""
    kinds = ["r" if is_numeric_dtype(table[name]) else "l" for name in table]
    columns = "".join([first or kinds[0], *kinds[1:]])
    body = "".join(map(_latex_row, as_text(table).values.tolist()))
    return (
        f"\\begin{{tabular}}{{{columns}}}\n\\toprule\n{_latex_row(list(table))}\\midrule\n"
        f"{body}\\bottomrule\n\\end{{tabular}}\n"
    )


def latex_text(text: str) -> str:
    return "".join(map(_latex_character, unicodedata.normalize("NFC", " ".join(text.split()))))


def _latex_row(cells: list[str]) -> str:
    return " & ".join(map(latex_text, cells)) + " \\\\\n"


def _latex_character(character: str) -> str:
    if character in _LATEX_NAMES:
        return f"\\{_LATEX_NAMES[character]}{{}}"
    if character in "[*":  # after a line break, these would be read as its options
        return f"{{{character}}}"
    if character in _MATHS:
        return f"\\ensuremath{{{_MATHS[character]}}}"
    if character in _LATIN:  # the default font lacks some, such as « and ð
        return f"{{\\fontencoding{{T1}}\\selectfont {character}}}"
    if not " " <= character <= "~":  # pdflatex stops at a letter that it has no font for
        raw = character * character.isprintable()
        return f"\\ifdefined\\Umathchar {raw}\\else(U+{ord(character):04X})\\fi{{}}"
    return f"\\{character}" if character in "&%$#_{}" else character


def save_table(table: pd.DataFrame | Captioned, folder: Path, name: str) -> None:
    """The CSV file gets the numbers, and the Markdown and LaTeX files their printed form."""
    if isinstance(table, Captioned):
        numbers, (markdown, latex) = table.numbers, _with_caption(table, name)
    else:
        numbers, markdown, latex = table, to_markdown(table), to_latex(table)
    for suffix, text in {"csv": to_csv(numbers.round(4)), "md": markdown, "tex": latex}.items():
        write_atomically(folder / f"{name}.{suffix}", text.encode())


def _with_caption(table: Captioned, name: str) -> tuple[str, str]:
    _, printed, caption, narrow, below = table
    kind, label = "table" if narrow else "table*", re.sub(r"[^A-Za-z0-9_]+", "-", name)
    if isinstance(printed.columns, pd.MultiIndex):
        tabular, size, markdown = _grouped(printed), "\\footnotesize", _by_measure(printed)
    elif isinstance(printed.index, pd.MultiIndex):
        tabular, size, markdown = _grouped(printed), _SMALL, to_markdown(_with_headings(printed))
    elif narrow and below is None and _letters_across(printed) <= _FITS_A_COLUMN:
        tabular, size, markdown = to_latex(printed), _SMALL, to_markdown(printed)
    elif narrow:
        tabular, markdown = to_latex(printed, first := "p{0.33\\linewidth}"), to_markdown(printed)
        size = "\\scriptsize\\setlength{\\tabcolsep}{2pt}"
    else:
        is_long = printed.iloc[:, 0].astype(str).str.len().max() > 32
        tabular = to_latex(printed, first := "p{0.25\\linewidth}" if is_long else "")
        size, markdown = "\\footnotesize", to_markdown(printed)
    if below is not None:
        markdown += f"\n{to_markdown(below)}"
        tabular += f"\\par\\medskip\n{to_latex(below, first)}"
    return (
        f"{markdown}\n{_markdown_text(caption)}\n",
        f"\\begin{{{kind}}}\n\\centering{size}\n{tabular}"
        f"\\caption{{{latex_text(caption)}}}\\label{{tab:{label}}}\n\\end{{{kind}}}\n",
    )


def _letters_across(table: pd.DataFrame) -> int:
    return sum(max(map(len, [str(name), *cells])) for name, cells in as_text(table).items())


def _by_measure(table: pd.DataFrame) -> str:
    """Markdown cannot group columns, so each measure gets a table. The last is the main one."""
    parts = []
    for measure in table.columns.unique(1)[::-1]:
        cells = table.xs(measure, axis=1, level=1)
        parts.append(f"**{measure}**\n\n{to_markdown(cells.reset_index())}")
    return "\n".join(parts)


def _with_headings(table: pd.DataFrame) -> pd.DataFrame:
    """Each group of rows comes under a row that holds its name alone."""
    lines = []
    for heading, rows in table.groupby(level=0, sort=False):
        lines.append([heading] + [""] * table.shape[1])
        lines += [[name, *cells] for (_, name), *cells in rows.itertuples()]
    return pd.DataFrame(lines, columns=[table.index.names[0], *table])


def _grouped(table: pd.DataFrame) -> str:
    count = table.shape[1]
    text = f"\\begin{{tabular}}{{l{'r' * count}}}\n\\toprule\n"
    if isinstance(table.columns, pd.MultiIndex):
        span = count // len(groups := table.columns.unique(0))
        text += "".join(f" & \\multicolumn{{{span}}}{{c}}{{{latex_text(name)}}}" for name in groups)
        rules = (f"\\cmidrule(lr){{{i}-{i + span - 1}}}" for i in range(2, count + 2, span))
        text += f" \\\\\n{''.join(rules)}\n"
    text += _latex_row([str(table.index.names[0]), *table.columns.get_level_values(-1)])
    for heading, rows in table.groupby(level=0, sort=False):
        text += f"\\midrule\n\\multicolumn{{{count + 1}}}{{l}}"
        text += f"{{\\emph{{{latex_text(str(heading))}}}}} \\\\\n"
        text += "".join(_latex_row([kind, *cells]) for (_, kind), *cells in rows.itertuples())
    return text + "\\bottomrule\n\\end{tabular}\n"
