"""Every table and figure, rebuilt from recorded results with no training."""

import heapq
import io
from collections.abc import Sequence
from math import atan2, degrees
from pathlib import Path

import matplotlib as mpl

from sgnutils.analysis.display.network import plot_network
from sgnutils.analysis.display.replays import watch
from sgnutils.analysis.display.rooms import show_rooms
from sgnutils.analysis.display.style import STYLE, Picture
from sgnutils.analysis.display.table_files import save_table
from sgnutils.analysis.language.plots import plot_opposites, plot_paraphrases
from sgnutils.analysis.language.tables import (
    encoder_speed,
    opposites,
    paraphrases,
    unseen_combinations,
)
from sgnutils.analysis.results import tables
from sgnutils.analysis.results.ablation_records import (
    SIMILARITIES,
    recorded_ablation,
    recorded_counts,
    recorded_sets,
    recorded_similarities,
    summarize_ablation,
)
from sgnutils.analysis.results.ablations import plot_ablation
from sgnutils.analysis.results.records import load_runs, recorded_runs
from sgnutils.analysis.results.run_plots import plot_learning, plot_success
from sgnutils.analysis.results.toy_plots import plot_margins, plot_toys
from sgnutils.analysis.results.toy_records import recorded_toys
from sgnutils.analysis.study.gates_and_saliency import example_episodes, plot_gates, plot_reliance
from sgnutils.analysis.study.plots import plot_breakdown, plot_gaps, plot_twins
from sgnutils.analysis.study.probing import probe_results
from sgnutils.analysis.study.tables import (
    error_kinds,
    learning_speed,
    matched_gaps,
    twins_and_shortcuts,
)
from sgnutils.files import DATA, PathLike, _path, write_atomically
from sgnutils.task.episode import Episode
from sgnutils.task.episode_files import load_episodes
from sgnutils.training.agent import load_agent, shipped_agents
from sgnutils.training.presets import preset


def make_figures(out: PathLike, data: PathLike = DATA, own_runs: Sequence[PathLike] = ()) -> None:
    """Write into the folder `out`. `own_runs` are run folders to show beside those in `data`."""
    out, runs, toys = _path(out), recorded_runs(data) + load_runs(*own_runs), recorded_toys(data)
    results = tables.results(runs, data)
    easy, hard = _examples("easy"), _examples("hard")
    probed = probe_results(runs)
    agents = {
        name: load_agent(shipped_agents()[name]) for name in ("easy-dense", "paper-easy-dense")
    }
    figures = {
        "figure1": plot_toys(),
        "figure2": show_rooms(easy + hard, captions=["Easy"] * 2 + ["Hard"] * 2),
        "figure3": plot_network(preset("paper-224")),
        "toy_margins": plot_margins(toys),
        "learning_curves": plot_learning(runs, data),
        "success": plot_success(runs, data),
        "matched_gaps": plot_gaps(probed),
        "twins": plot_twins(probed),
        "breakdown": plot_breakdown(probed),
        "gates": plot_gates(agents),
        "reliance": plot_reliance(agents, example_episodes()),
    }
    save_table(tables.table1(toys), out, "table1")
    save_table(
        learning_speed([run for run in runs if run.name in set(probed.run)]), out, "learning_speed"
    )
    for study in (matched_gaps, twins_and_shortcuts, error_kinds):
        save_table(study(probed), out, study.__name__)
    for table in (tables.table2, tables.table2_details, tables.headline):
        save_table(table(results), out, table.__name__)
    for name, figure in figures.items():
        save_figure(figure, out, name)
    _save_ablations(out, data)
    write_atomically(
        out / "agent.gif", watch(load_agent(shipped_agents()["hard-dense"]), _showcase()).gif()
    )


def _save_ablations(out: Path, data: PathLike) -> None:
    """Those that the data folder has."""
    for name in recorded_sets(data):
        table = recorded_ablation(name, data)
        if name == "withheld":
            save_table(unseen_combinations(recorded_counts(name, data)), out, "unseen_combinations")
            continue
        save_table(summarize_ablation(table), out, f"ablation_{name}")
        save_figure(plot_ablation(table), out, f"ablation_{name}")
        if name == "language":
            counts = recorded_counts(name, data)
            save_table(encoder_speed(table), out, "encoder_speed")
            save_table(paraphrases(counts), out, "paraphrases")
            save_figure(plot_paraphrases(counts), out, "paraphrases")
    if (_path(data) / SIMILARITIES).exists():
        save_table(opposites(recorded_similarities(data)), out, "opposites")
        save_figure(plot_opposites(recorded_similarities(data)), out, "opposites")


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


@mpl.rc_context(STYLE)
def save_figure(figure: Picture, folder: Path, name: str) -> None:
    # With no date inside, the same results give the same files.
    for suffix, metadata in {"png": None, "pdf": {"CreationDate": None}}.items():
        buffer = io.BytesIO()
        figure.savefig(buffer, format=suffix, dpi=200, metadata=metadata)
        write_atomically(folder / f"{name}.{suffix}", buffer.getvalue())
