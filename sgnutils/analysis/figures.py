"""Every table and figure, rebuilt from recorded results with no training."""

import heapq
import io
from collections.abc import Sequence
from math import atan2, degrees
from pathlib import Path

import matplotlib as mpl
import pandas as pd

from sgnutils import _wing
from sgnutils.analysis.display import _print, _printed_tables
from sgnutils.analysis.display.network import plot_network
from sgnutils.analysis.display.replays import watch
from sgnutils.analysis.display.rooms import show_rooms
from sgnutils.analysis.display.style import Picture
from sgnutils.analysis.display.table_files import save_table
from sgnutils.analysis.language import extended
from sgnutils.analysis.language.plots import plot_opposites, plot_paraphrases
from sgnutils.analysis.language.tables import (
    encoder_speed,
    opposites,
    paraphrases,
)
from sgnutils.analysis.results import tables
from sgnutils.analysis.results.ablation_records import (
    SIMILARITIES,
    _printed,
    recorded_ablation,
    recorded_counts,
    recorded_sets,
    recorded_similarities,
    summarize_ablation,
)
from sgnutils.analysis.results.ablations import Ablation, plot_ablation
from sgnutils.analysis.results.records import _EXTENDED, load_runs, recorded_runs
from sgnutils.analysis.results.run_plots import plot_learning, plot_success
from sgnutils.analysis.results.toy_plots import plot_margins, plot_toys
from sgnutils.analysis.results.toy_records import recorded_toys
from sgnutils.analysis.study import _pair_records, naming, pairs
from sgnutils.analysis.study.gates_and_saliency import example_episodes, plot_gates, plot_reliance
from sgnutils.analysis.study.pair_plots import plot_forest, plot_ladder
from sgnutils.analysis.study.plots import plot_twins
from sgnutils.analysis.study.probing import INTACT, probe_results
from sgnutils.analysis.study.tables import twins_and_shortcuts
from sgnutils.files import DATA, PathLike, _path, write_atomically
from sgnutils.task.episode import Episode
from sgnutils.task.episode_files import load_episodes
from sgnutils.training._ladder import CHANGES
from sgnutils.training.agent import load_agent, shipped_agents
from sgnutils.training.presets import preset

_TABLE_2 = (
    "Results on 1,000 test episodes a row. Steps is the mean length of an episode, and Error the "
    "mean final distance to the target in metres. Success is in percent, as the mean over seeds "
    "with its 95% confidence interval. A star marks a single seed, whose interval covers only the "
    "choice of episodes. Chance is a perfect walk to a random object. The paper's own numbers come "
    "from its own rooms, step length and step limit."
)
_ABLATION = (
    "Test success in percent, as the mean over seeds with its 95% confidence interval. "
    "Steps and core-minutes are those of one training run."
)


def make_figures(
    out: PathLike,
    data: PathLike = DATA,
    own_runs: Sequence[PathLike] = (),
    width: float | str = "text",
    network: PathLike | None = None,
) -> None:
    """Write into the folder `out`. `own_runs` are run folders to show beside those in `data`.

    `width` is "column", "text" or inches. `network` is the run that Figure 3 shows.
    """
    width = _print.inches(width)
    figure3 = plot_network(network or preset("paper-224"), width)
    out, runs, toys = _path(out), recorded_runs(data) + load_runs(*own_runs), recorded_toys(data)
    results = tables.results(runs, data)
    easy, hard = _examples("easy"), _examples("hard")
    probed = probe_results(runs)
    probed = probed[probed.inputs == INTACT]
    agents = {
        name: load_agent(shipped_agents()[name])
        for name in ("hindsight-easy-dense", "paper-easy-dense")
    }
    figures = {
        "figure1": plot_toys(width=width),
        "figure2": show_rooms(easy + hard, ["Easy"] * 2 + ["Hard"] * 2, width),
        "figure3": figure3,
        "toy_margins": plot_margins(toys, width),
        "learning_curves": plot_learning(runs, data, width),
        "success": plot_success(runs, data, width),
        "twins": plot_twins(probed, width),
        "gates": plot_gates(agents, width),
        "reliance": plot_reliance(agents, example_episodes(), width),
    }
    if any(_path(data).glob(f"runs/{_EXTENDED}/*/run.json")):
        figures["extended_words"] = extended.plot_words(data, width)
        save_table(extended.by_word(data), out, "extended_words")
    if (_path(data) / naming._FOLDER).exists():
        namings, walks = naming.recorded_namings(data), naming.recorded_walks(data)
        figures["namings"] = naming.plot_namings(namings, width)
        save_table(naming.naming_contrasts(namings, walks), out, "naming_contrasts")
    if any(_path(data).glob(f"{naming._FOLDER}/resnet-*.json")):
        save_table(naming.resnet_contrast(data), out, "resnet_naming")
    if (_path(data) / _pair_records.FOLDER).exists():
        _save_pairs(out, data, width)
    save_table(tables.table1(toys), out, "table1")
    named = probed.assign(run=probed.run.map(tables._plain_name))
    save_table(twins_and_shortcuts(named), out, "twins_and_shortcuts")
    _printed_tables.save(
        tables.table2(results), tables._printed_table2(results), _TABLE_2, out, "table2"
    )
    for table in (tables.table2_details, tables.headline):
        save_table(table(results), out, table.__name__)
    for name, figure in figures.items():
        save_figure(figure, out, name)
    _save_ablations(out, data, width)
    for related in _wing.tasks():
        related.figures(out, _path(data), width)
    write_atomically(
        out / "agent.gif", watch(load_agent(shipped_agents()["hard-dense"]), _showcase()).gif()
    )


def export_ablation(
    ablation: Ablation | pd.DataFrame,
    out: PathLike,
    *,
    name: str = "ablation",
    width: float | str = "text",
    caption: str = _ABLATION,
) -> Picture:
    """Write what `ablate` returned, or its table, into the folder `out`, ready for a paper.

    The figure goes to NAME.pdf and NAME.png, and is returned. `width` is "column", "text" or
    inches. The table, with its caption, goes to NAME.tex and NAME.md; its numbers to NAME.csv.
    """
    table = ablation.table if isinstance(ablation, Ablation) else ablation
    needed = {"variant", "validation", *tables.KINDS, "steps", "core_minutes", "folder"}
    if missing := sorted(needed - set(getattr(table, "columns", ()))):
        raise ValueError(f"this is no table from ablate(): it lacks the column {missing[0]!r}")
    if table.empty:
        raise ValueError("the ablation's table has no rows")
    figure = plot_ablation(table, _print.inches(width))
    _printed_tables.save(summarize_ablation(table), _printed(table), caption, _path(out), name)
    save_figure(figure, _path(out), name)
    return figure


def _save_pairs(out: Path, data: PathLike, width: float) -> None:
    rows = pairs.recorded_pairs(data)
    save_table(gaps := pairs.gaps(rows), out, "matched_gaps")
    save_figure(plot_forest(gaps, width), out, "matched_gaps")
    save_table(pairs.contrasts(rows), out, "gap_contrasts")
    if set(rows.agent) >= set(CHANGES):
        in_training = pairs.recorded_pairs(data, in_training=True)
        save_table(pairs.ladder(in_training), out, "ladder")
        save_figure(plot_ladder(in_training, width), out, "ladder")
        save_table(pairs.controls(rows), out, "ladder_controls")
        save_table(pairs.held_out(rows), out, "held_out_words")


def _save_ablations(out: Path, data: PathLike, width: float) -> None:
    """Those that the data folder has."""
    for name in recorded_sets(data):
        table = recorded_ablation(name, data)
        if name == "withheld":  # held_out_words is the fair form of this test
            continue
        if name == "wordings":
            scores = paraphrases(recorded_counts(name, data), parser=True)
            save_table(scores.rename(columns={"Encoder": "Agent"}), out, "varied_wordings")
            continue
        export_ablation(table, out, name=f"ablation_{name}", width=width)
        if name == "language":
            counts = recorded_counts(name, data)
            save_table(encoder_speed(table), out, "encoder_speed")
            save_table(paraphrases(counts), out, "paraphrases")
            save_figure(plot_paraphrases(counts, width), out, "paraphrases")
    if (_path(data) / SIMILARITIES).exists():
        save_table(opposites(recorded_similarities(data)), out, "opposites")
        save_figure(plot_opposites(recorded_similarities(data), width), out, "opposites")


def _colors_ahead(episode: Episode) -> int:
    start = episode.agent
    bearings = {t: degrees(atan2(start.z - t.z, t.x - start.x)) for t in episode.objects}
    return len({t.color for t, at in bearings.items() if (at - start.heading + 35) % 360 < 70})


def _showcase() -> Episode:
    """A Hard test room with the README's sentence, however the agent fares in it."""
    rooms = load_episodes("hard-test-superlative")
    asked = [room for room in rooms if str(room.instruction) == "go to the tallest red box"]
    return max(asked, key=_colors_ahead)


def _examples(difficulty: str) -> list[Episode]:
    """Two test rooms with many colours in their first view. No agent has a say in the choice."""
    return heapq.nlargest(2, load_episodes(f"{difficulty}-test-superlative"), key=_colors_ahead)


@mpl.rc_context(_print.PRINT)
def save_figure(figure: Picture, folder: Path, name: str) -> None:
    # With no date inside, the same results give the same files.
    for suffix, metadata in {"png": None, "pdf": {"CreationDate": None}}.items():
        buffer = io.BytesIO()
        figure.savefig(buffer, format=suffix, dpi=200, metadata=metadata)
        write_atomically(folder / f"{name}.{suffix}", buffer.getvalue())
