"""Tables as a paper prints them: with a caption, and as wide as the text at most."""

from pathlib import Path

import pandas as pd

from sgnutils.analysis.display.table_files import (
    _latex_row,
    _latex_text,
    _markdown_text,
    to_csv,
    to_latex,
    to_markdown,
)
from sgnutils.files import write_atomically

_GROUPS_ACROSS = 4


def save(
    numbers: pd.DataFrame, printed: pd.DataFrame, caption: str, folder: Path, name: str
) -> None:
    """The CSV file gets the numbers, and the Markdown and LaTeX files their printed form.

    A printed table with two levels of rows and of columns is set in groups of both.
    """
    if isinstance(printed.columns, pd.MultiIndex):
        groups = printed.columns.unique(0)
        parts = (groups[i : i + _GROUPS_ACROSS] for i in range(0, len(groups), _GROUPS_ACROSS))
        tabular = "\\par\\medskip\n".join(_grouped(printed[part]) for part in parts)
        size, flat = "\\scriptsize\\setlength{\\tabcolsep}{2.5pt}", _flattened(printed)
    else:
        tabular, size, flat = to_latex(printed), "\\footnotesize", printed
    texts = {
        "csv": to_csv(numbers.round(4)),
        "md": f"{to_markdown(flat)}\n{_markdown_text(caption)}\n",
        "tex": f"\\begin{{table*}}\n\\centering{size}\n{tabular}"
        f"\\caption{{{_latex_text(caption)}}}\n\\end{{table*}}\n",
    }
    for suffix, text in texts.items():
        write_atomically(folder / f"{name}.{suffix}", text.encode())


def _flattened(table: pd.DataFrame) -> pd.DataFrame:
    titles = [f"{group}: {measure.lower()}" for group, measure in table.columns]
    return table.set_axis(titles, axis=1).reset_index()


def _grouped(table: pd.DataFrame) -> str:
    groups, count = table.columns.unique(0), table.shape[1]
    span = count // len(groups)
    titles = "".join(f" & \\multicolumn{{{span}}}{{c}}{{{_latex_text(name)}}}" for name in groups)
    rules = "".join(f"\\cmidrule(lr){{{i}-{i + span - 1}}}" for i in range(2, count + 2, span))
    text = f"\\begin{{tabular}}{{l{'r' * count}}}\n\\toprule\n{titles} \\\\\n{rules}\n"
    text += _latex_row(["", *table.columns.get_level_values(1)])
    for heading, rows in table.groupby(level=0, sort=False):
        text += f"\\midrule\n\\multicolumn{{{count + 1}}}{{l}}"
        text += f"{{\\emph{{{_latex_text(str(heading))}}}}} \\\\\n"
        text += "".join(_latex_row([kind, *cells]) for (_, kind), *cells in rows.itertuples())
    return text + "\\bottomrule\n\\end{tabular}\n"
