"""Build report.pdf from report.tex and the recorded results: python docs/report/build.py

In the text, \\result{TABLE}{ROW}{COLUMN} stands for one cell of the tables below. A row is named
by its first cells, with slashes between them.
"""

import hashlib
import os
import re
import subprocess
import tempfile
from pathlib import Path

import pandas as pd

from sgnutils.display import style
from sgnutils.display.ablations import plot_ablation, summarize_ablation
from sgnutils.display.tables import Captioned, as_text, latex_text, save_table, to_latex
from sgnutils.files import write_atomically
from sgnutils.related.doom import results as doom
from sgnutils.studies import causes, choices, comparing, remedy, replication, toys
from sgnutils.studies.ablations import ABLATION_SETS, recorded_ablation
from sgnutils.studies.replication import plot_learning, recorded_runs
from sgnutils.studies.toys import recorded_toys
from sgnutils.studies.twins import probe_results, twins_and_shortcuts
from sgnutils.task.generator import DISTANCE_MARGIN, HEIGHT_MARGIN, SENTENCES_BY_KIND
from sgnutils.training.presets import preset
from sgnutils.training.records import Run

HERE = Path(__file__).parent
_RESULT = re.compile(r"\\result\{(.*?)\}\{(.*?)\}\{(.*?)\}")
_ABLATIONS = ("hindsight", "suspects", "pretraining", "one-object", "2d-encoders")


def _facts(runs: list[Run]) -> pd.DataFrame:
    """Numbers that describe the set-up, read from the code that fixes them."""
    suspects, paper = ABLATION_SETS["suspects"].variants(), preset("paper-easy-dense")
    facts = {
        "level": remedy.common_level(remedy.recorded_runs()),
        "sentences": sum(map(len, SENTENCES_BY_KIND.values())),
        **{kind: len(sentences) for kind, sentences in SENTENCES_BY_KIND.items()},
        "height margin": HEIGHT_MARGIN,
        "distance margin": DISTANCE_MARGIN["hard"],
        "test episodes": f"{len(runs[0].rows) // len(SENTENCES_BY_KIND):,}",
        "step": paper.step_length,
        "entropy": paper.entropy_weight,
        "short step": suspects["0.15 m steps"].step_length,
        "low entropy": suspects["low entropy weight"].entropy_weight,
        "few episodes": f"{suspects['3000 episodes'].train_episodes:,}",
    }
    return pd.DataFrame({"Name": list(facts), "Value": list(map(str, facts.values()))})


def _cell(table: pd.DataFrame, row: str, column: str) -> str:
    keys, text = row.split("/"), as_text(table)
    found = text[column][(text.iloc[:, : len(keys)] == keys).all(axis=1)].tolist()
    if len(found) != 1 or not found[0]:
        raise ValueError(f"the row {row!r} must have one {column!r}, and has {found}")
    return latex_text(found[0]).replace("-", "$-$")


def build(out: Path) -> str:
    """Write out/report.pdf. Returns the digest of its text, which the PDF holds too."""
    runs = recorded_runs()
    results, table1 = replication.results(runs), toys.table1(recorded_toys())
    probed = probe_results(runs)
    named = probed.assign(run=probed.run.map(replication.plain_name))
    ablations = {name: recorded_ablation(name) for name in _ABLATIONS}
    curves, ended = comparing.recorded_curves(), causes.recorded_endings()
    numbers = {
        "comparing": comparing.ratios(curves),
        "facts": _facts(runs),
        "toys": table1,
        "main": results,
        "gaps": causes.gaps(ended),
        "causes": causes.contrasts(ended),
        "remedy": remedy.gaps(short_runs := remedy.recorded_runs()),
        "differences": remedy.contrasts(short_runs),
        "choices": choices.scores(choices.recorded_choices()),
        "doom": doom.success(),
        "doom kinds": doom.by_kind(),
        "shapes": comparing.shapes(),
        "twins": twins_and_shortcuts(named),
        **{name: summarize_ablation(table) for name, table in ablations.items()},
    }
    column = style.WIDTHS["column"]
    pictures = {
        "rooms": replication.plot_rooms(),
        "learning": plot_learning(runs),
        "suspects": plot_ablation(ablations["suspects"], column),
        "hindsight": plot_ablation(ablations["hindsight"], column),
        "causes": causes.plot_gaps(numbers["gaps"]),
    }
    source = (HERE / "report.tex").read_text("utf-8")
    text = _RESULT.sub(lambda found: _cell(numbers[found[1]], found[2], found[3]), source)

    with tempfile.TemporaryDirectory() as scratch:
        unlabelled = results[results.Agent != "supervised"]  # the page has no room for more
        folder, printed = Path(scratch), replication.printed_table2(unlabelled)
        for name, picture in pictures.items():
            style.save_figure(picture, folder, name)
        save_table(Captioned(results, printed, replication.TABLE_2_CAPTION), folder, "table2")
        short = table1.drop(columns="Each seed").rename(columns={"Epochs to 95%": "Epochs"})
        (folder / "table1.tex").write_text(to_latex(short))
        included = [(folder / f"table{n}.tex").read_text() for n in (1, 2)]
        digest = hashlib.sha256("".join([text, *included]).encode()).hexdigest()[:16]
        (folder / "report.tex").write_text(text.replace("DIGEST", digest), "utf-8")
        for _ in range(2):  # the second pass fills in the references
            _pdflatex(folder)
        write_atomically(out / "report.pdf", (folder / "report.pdf").read_bytes())
    return digest


def _pdflatex(folder: Path) -> None:
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "report.tex"]
    undated = os.environ | {"SOURCE_DATE_EPOCH": "0"}  # the same results give the same file
    run = subprocess.run(command, cwd=folder, env=undated, capture_output=True, text=True)
    if run.returncode or "Overfull" in run.stdout:
        raise RuntimeError(f"pdflatex failed, or a line ran into the margin:\n{run.stdout[-3000:]}")


if __name__ == "__main__":
    build(HERE)
