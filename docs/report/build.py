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

from sgnrelated.doom import results as doom
from sgnutils.display import style
from sgnutils.display.ablations import summarize_ablation
from sgnutils.display.tables import Captioned, as_text, latex_text, save_table, with_interval
from sgnutils.files import write_atomically
from sgnutils.studies import (
    interventions,
    learning_order,
    observers,
    paper_figures,
    paper_tables,
    real_gap,
    repairs,
    replication,
    toys,
)
from sgnutils.studies.ablations import recorded_ablation
from sgnutils.studies.replication import recorded_runs
from sgnutils.studies.toys import recorded_toys
from sgnutils.studies.twins import probe_results, twins_and_shortcuts
from sgnutils.task.generator import DISTANCE_MARGIN, HEIGHT_MARGIN, SENTENCES_BY_KIND
from sgnutils.training.agent import load_agent
from sgnutils.training.presets import preset
from sgnutils.training.records import Run
from sgnutils.training.room_agent import make_network

HERE = Path(__file__).parent
_RESULT = re.compile(r"\\result\{(.*?)\}\{(.*?)\}\{(.*?)\}")
_ABLATIONS = ("hindsight", "suspects", "pretraining", "one-object")


def _facts(runs: list[Run]) -> pd.DataFrame:
    """Numbers that describe the set-up, read from the code that fixes them."""
    ours, failing, full_size = preset("paper-easy-dense"), repairs.FAILING, preset("paper-224")
    weights = sum(weight.numel() for weight in make_network(full_size).parameters())
    facts = {
        "sentences": sum(map(len, SENTENCES_BY_KIND.values())),
        **{kind: len(sentences) for kind, sentences in SENTENCES_BY_KIND.items()},
        "height margin": HEIGHT_MARGIN,
        "distance margin": DISTANCE_MARGIN["hard"],
        "test episodes": f"{len(runs[0].rows) // len(SENTENCES_BY_KIND):,}",
        "pixels": full_size.obs_width,
        "million weights": f"{weights / 1e6:.1f}",
        **{name: preset(name).total_steps // 10**6 for name in replication.FULL_SIZE.values()},
        "short run": failing.total_steps / 1e6,
        "step": ours.step_length,
        "entropy": ours.entropy_weight,
        "short step": failing.step_length,
        "low entropy": failing.entropy_weight,
        "few episodes": f"{failing.train_episodes:,}",
    }
    return pd.DataFrame({"Name": list(facts), "Value": list(map(str, facts.values()))})


def _stages() -> pd.DataFrame:
    """The validation success of the paper's network in Easy rooms, at each million steps."""
    curves = pd.concat(learning_order.recorded_curves("paper-224"))
    millions = (curves.steps // 10**6).astype(str).rename("Million steps")
    stages = 100 * curves.filter(like="validation_").groupby(millions).mean()
    return stages.rename(columns=lambda name: name.split("_")[1]).reset_index()


def _real_gap(split: pd.DataFrame) -> Captioned:
    own = split[
        (split.Agent == "paper's network, Hard") & ~split.Rooms.str.contains("view|apart|candid")
    ]
    printed = own[["Rooms", "Episodes"]].assign(Gap=with_interval(own, "Gap"))
    caption = "The gap of the paper's network in parts of Hard's test, with its interval."
    return Captioned(own, printed, caption, narrow=True)


def _cell(table: pd.DataFrame, row: str, column: str) -> str:
    keys, text = row.split("/"), as_text(table)
    found = text[column][(text.iloc[:, : len(keys)] == keys).all(axis=1)].tolist()
    if len(found) != 1 or not found[0]:
        raise ValueError(f"the row {row!r} must have one {column!r}, and has {found}")
    return latex_text(found[0]).replace("-", "$-$")


def build(out: Path) -> str:
    """Write out/report.pdf. Returns the digest of its text, which the PDF holds too."""
    runs = recorded_runs()
    results, toy_records = replication.results(runs), recorded_toys()
    probed = probe_results(runs)
    numbers = {
        "varied": (
            varied := interventions.scores(
                observers.recorded("interventions", interventions.design())
            )
        ),
        "real": (real := real_gap.split(observers.recorded("test", real_gap.design()))),
        "facts": _facts(runs),
        "toys": toys.table1(toy_records),
        "main": results,
        "stages": _stages(),
        "cpu": learning_order.cpu_version_scores(),
        "repairs": repairs.scores(),
        "failing": repairs.beside_the_paper(),
        "doom": doom.success(),
        "doom kinds": doom.by_kind(),
        "doom comparing": doom.comparing(),
        "twins": twins_and_shortcuts(probed.assign(run=probed.run.map(replication.plain_name))),
        **{name: summarize_ablation(recorded_ablation(name)) for name in _ABLATIONS},
    }
    learned = {"The paper's network": "paper-224", "CPU version": "CPU version"}
    pictures = {
        "answer": learning_order.plot_answer(),
        "rooms": paper_figures.figure2(),
        "network": paper_figures.figure3(load_agent("paper-224")),
        "order": learning_order.plot_order(
            {title: learning_order.recorded_curves(name) for title, name in learned.items()}
        ),
        "repairs": repairs.plot_repairs(),
        "varied": interventions.plot_scores(varied),
    }
    with_margins = results.Mode.isin(["Hard-dense", "Hard-sparse"])
    left_out = with_margins | results.Agent.str.contains("supervised|quick")
    tables = {
        "toys": paper_tables.table1(toy_records),
        "room": paper_tables.table2(paper_tables.full_size_runs(runs)),
        "all": replication.comparison(results[~left_out]),
    }
    tables["real"] = _real_gap(real)
    source = (HERE / "report.tex").read_text("utf-8")
    text = _RESULT.sub(lambda found: _cell(numbers[found[1]], found[2], found[3]), source)

    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for name, picture in pictures.items():
            style.save_figure(picture, folder, name)
        for name, table in tables.items():
            save_table(table, folder, name)
        included = [(folder / f"{name}.tex").read_text("utf-8") for name in tables]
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
