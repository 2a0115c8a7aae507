"""A table as CSV, Markdown and LaTeX. Text in its cells, such as a folder's name, stays text."""

import re
from pathlib import Path

import pandas as pd
from pandas.api.types import is_numeric_dtype

from sgnutils.files import write_atomically

_TWO_DECIMALS = {"Accuracy", "Nav. error (m)", "Million steps"}
_LATEX_NAMES = {
    "\\": "textbackslash",
    "~": "textasciitilde",
    "^": "textasciicircum",
    "<": "textless",
    ">": "textgreater",
    "|": "textbar",
}


def as_text(table: pd.DataFrame) -> pd.DataFrame:
    """Numbers rounded for reading, and missing values blank."""

    def column(values: pd.Series) -> pd.Series:
        digits = 2 if values.name in _TWO_DECIMALS else 1
        show = f"{{:z.{digits}f}}".format if is_numeric_dtype(values) else str
        return values.map(lambda value: "" if pd.isna(value) else " ".join(show(value).split()))

    return table.apply(column)


def to_csv(table: pd.DataFrame) -> str:
    # A spreadsheet would run a cell that starts like a formula.
    return table.replace(r"^([=+\-@\t\r])", r"'\1", regex=True).to_csv(index=False)


def to_markdown(table: pd.DataFrame) -> str:
    def line(cells: list[str]) -> str:
        return (
            "| " + " | ".join(re.sub(r"[\\`*_\[\]<>|&$~]", r"\\\g<0>", c) for c in cells) + " |\n"
        )

    rule = line(["--:" if is_numeric_dtype(table[name]) else "---" for name in table])
    return line(list(table)) + rule + "".join(map(line, as_text(table).values.tolist()))


def to_latex(table: pd.DataFrame) -> str:
    """A tabular, for a document that loads booktabs."""

    def line(cells: list[str]) -> str:
        return " & ".join("".join(map(_latex_character, cell)) for cell in cells) + " \\\\\n"

    columns = "".join("r" if is_numeric_dtype(table[name]) else "l" for name in table)
    body = "".join(map(line, as_text(table).values.tolist()))
    return (
        f"\\begin{{tabular}}{{{columns}}}\n\\toprule\n{line(list(table))}\\midrule\n"
        f"{body}\\bottomrule\n\\end{{tabular}}\n"
    )


def _latex_character(character: str) -> str:
    if character in _LATEX_NAMES:
        return f"\\{_LATEX_NAMES[character]}{{}}"
    if character in "[*":  # after a line break, these would be read as its options
        return f"{{{character}}}"
    if ord(character) > 0xFF:  # pdflatex stops at a letter that it has no font for
        return f"(U+{ord(character):04X})"
    return f"\\{character}" if character in "&%$#_{}" else character


def save_table(table: pd.DataFrame, folder: Path, name: str) -> None:
    for suffix, convert in {"csv": to_csv, "md": to_markdown, "tex": to_latex}.items():
        write_atomically(folder / f"{name}.{suffix}", convert(table).encode())
