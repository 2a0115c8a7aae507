"""A table as CSV, Markdown and LaTeX. Text in its cells, such as a folder's name, stays text."""

import re
from pathlib import Path

import pandas as pd
from pandas.api.types import is_numeric_dtype

from sgnutils.files import write_atomically

_TWO_DECIMALS = {"Accuracy", "Nav. error (m)", "Million steps", "Ratio", "Low ratio", "High ratio"}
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


def _markdown_text(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&$~]", r"\\\g<0>", " ".join(text.split()))


def to_markdown(table: pd.DataFrame) -> str:
    def line(cells: list[str]) -> str:
        return "| " + " | ".join(map(_markdown_text, cells)) + " |\n"

    rule = line(["--:" if is_numeric_dtype(table[name]) else "---" for name in table])
    return line(list(table)) + rule + "".join(map(line, as_text(table).values.tolist()))


def to_latex(table: pd.DataFrame) -> str:
    """A tabular, for a document that loads booktabs."""

    columns = "".join("r" if is_numeric_dtype(table[name]) else "l" for name in table)
    body = "".join(map(_latex_row, as_text(table).values.tolist()))
    return (
        f"\\begin{{tabular}}{{{columns}}}\n\\toprule\n{_latex_row(list(table))}\\midrule\n"
        f"{body}\\bottomrule\n\\end{{tabular}}\n"
    )


def _latex_text(text: str) -> str:
    return "".join(map(_latex_character, text))


def _latex_row(cells: list[str]) -> str:
    return " & ".join(map(_latex_text, cells)) + " \\\\\n"


def _latex_character(character: str) -> str:
    if character in _LATEX_NAMES:
        return f"\\{_LATEX_NAMES[character]}{{}}"
    if character in "[*":  # after a line break, these would be read as its options
        return f"{{{character}}}"
    if ord(character) > 0xFF:  # pdflatex stops at a letter that it has no font for
        return f"(U+{ord(character):04X})"
    return f"\\{character}" if character in "&%$#_{}" else character


def save_table(table: pd.DataFrame, folder: Path, name: str) -> None:
    texts = {"csv": to_csv(table.round(4)), "md": to_markdown(table), "tex": to_latex(table)}
    for suffix, text in texts.items():
        write_atomically(folder / f"{name}.{suffix}", text.encode())
