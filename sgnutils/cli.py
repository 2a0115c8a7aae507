"""The `sgn` command: a thin shell over the functions that the notebooks call."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

import pandas as pd
import tyro

import sgnutils
from sgnutils.doctor import doctor
from sgnutils.files import DATA, write_atomically
from sgnutils.task.episode_files import load_test_sets
from sgnutils.task.render import RENDERERS
from sgnutils.task.render.reference import OpenGLUnavailable
from sgnutils.training.presets import PRESETS
from sgnutils.training.settings import Settings
from sgnutils.training.settings_files import load_settings, parse_changes


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="sgn", description="Superlative goal navigation.")
    parser.add_argument("--version", action="version", version=sgnutils.__version__)
    commands = parser.add_subparsers(dest="command", required=True)

    # Without help of its own: --help goes on to the list of settings.
    train = commands.add_parser(
        "train", help="train an agent, or resume a run", add_help=False, allow_abbrev=False
    )
    train.add_argument("preset", nargs="?")
    train.add_argument("--out", type=Path)
    train.add_argument("--settings", type=Path)

    evaluate = commands.add_parser("evaluate", help="score an agent, and print the summary table")
    evaluate.add_argument("agent", help="a shipped name, a run folder or a checkpoint file")
    evaluate.add_argument(
        "--episodes",
        nargs="+",
        metavar="FILE",
        help="files or frozen sets (default: the agent's two test sets)",
    )
    evaluate.add_argument("--renderer", choices=RENDERERS, default="fast")
    evaluate.add_argument(
        "--out", type=Path, help="also write one row an episode to this new CSV file"
    )

    figures = commands.add_parser(
        "figures", help="rebuild every table and figure, without training"
    )
    figures.add_argument(
        "--runs", nargs="+", default=[], metavar="FOLDER", help="your own runs, to show as well"
    )
    figures.add_argument("--data", type=Path, help="a folder to read in place of the shipped data")
    figures.add_argument(
        "--out", type=Path, help="default: figures, or runs/figures with --runs or --data"
    )

    sweep = commands.add_parser("sweep", help="compare a preset with changes to it, over seeds")
    sweep.add_argument("preset")
    sweep.add_argument(
        "changes",
        nargs="*",
        metavar="CHANGE",
        help='one variant each, such as memory=lstm or "film=False spotlight=False"',
    )
    sweep.add_argument("--base", default="", metavar="CHANGE", help="changes for every run")
    sweep.add_argument("--seeds", nargs="+", type=int, default=[0, 1, 2])
    sweep.add_argument("--cache", type=Path, default=Path("runs/ablations"), metavar="FOLDER")
    sweep.add_argument("--out", type=Path, help="also write the table and plot to this new folder")
    where = sweep.add_mutually_exclusive_group()
    where.add_argument("--workers", type=int, help="local processes (default: one a core)")
    where.add_argument("--scheduler", metavar="ADDRESS", help="run on this Dask cluster instead")

    commands.add_parser("doctor", help="report what works here, and how to fix what does not")
    return parser


def _train(name: str | None, out: Path | None, file: Path | None, flags: list[str]) -> None:
    about = (
        f"PRESET: {', '.join(PRESETS)}. --out FOLDER takes the run (default: runs/PRESET). "
        "--settings FILE changes the preset by lines of name = value, or by a run.json."
    )
    if name is None and not {"-h", "--help"} & set(flags):
        raise ValueError(f"name a preset to train: {', '.join(PRESETS)}")
    base = sgnutils.preset(name or "quick")
    base = load_settings(file, base) if file else base
    settings = tyro.cli(
        Settings, default=base, args=flags, prog="sgn train PRESET", description=about
    )
    folder = out or Path("runs") / str(name)
    agent = sgnutils.train(settings, folder)

    from sgnutils.analysis.curves import plot_curve
    from sgnutils.analysis.replays import watch

    curve = pd.read_csv(folder / "curve.csv")
    plot_curve(curve).savefig(folder / "curve.png", dpi=150)
    episode = sgnutils.generate_episodes(settings.difficulty, 1, kind="superlative")[0]
    (folder / "episode.gif").write_bytes(watch(agent, episode).gif())
    print(f"Best validation success: {curve.validation_success.max():.1%}")
    print(f"See best.pt, curve.png and episode.gif in {folder}")


def _evaluate(name: str, sources: list[str] | None, renderer: str, out: Path | None) -> None:
    from sgnutils.analysis.evaluation import save_results

    if out and out.exists():
        raise FileExistsError(f"{out} exists already: name another file, or delete it")
    agent = sgnutils.load_agent(name)
    episodes = [episode for source in sources or [] for episode in sgnutils.load_episodes(source)]
    episodes = episodes or load_test_sets(agent.settings.difficulty)
    results = sgnutils.evaluate(agent, episodes, renderer=renderer)
    print(sgnutils.summarize(results).reset_index().to_string(index=False, float_format="%.3f"))
    if out:
        save_results(results, out)


def _figures(runs: list[str], data: Path | None, out: Path | None) -> None:
    from sgnutils.analysis.figures import make_figures

    out = out or Path("runs/figures" if runs or data else "figures")
    make_figures(out, data or DATA, runs)
    print(f"The tables and figures are in {out}")


def _sweep(given: argparse.Namespace) -> None:
    from sgnutils.analysis.figures import save_figure
    from sgnutils.analysis.table_files import to_csv

    if given.out and given.out.exists():
        raise FileExistsError(f"{given.out} exists already: name another folder, or delete it")
    table, plot = sgnutils.ablate(
        sgnutils.preset(given.preset, **parse_changes(given.base)),
        {text: parse_changes(text) for text in given.changes},
        given.seeds,
        cache=given.cache,
        workers=given.workers,
        scheduler=given.scheduler,
    )
    print(table.to_string(index=False, float_format="%.3f"))
    if given.out:
        write_atomically(given.out / "ablation.csv", to_csv(table).encode())
        save_figure(plot, given.out, "ablation")


def main(arguments: Sequence[str] | None = None) -> None:
    parser = _parser()
    known, flags = parser.parse_known_args(arguments)
    try:
        if known.command == "train":
            _train(known.preset, known.out, known.settings, flags)
        elif flags:
            parser.error(f"unrecognized arguments: {' '.join(flags)}")
        elif known.command == "figures":
            _figures(known.runs, known.data, known.out)
        elif known.command == "doctor":
            sys.exit(0 if doctor() else 1)
        elif known.command == "sweep":
            _sweep(known)
        else:
            _evaluate(known.agent, known.episodes, known.renderer, known.out)
    except (ValueError, OSError, FloatingPointError, OpenGLUnavailable) as error:
        sys.exit(f"sgn: {error}")
    except KeyboardInterrupt:
        resume = " The same command resumes." if known.command in ("train", "sweep") else ""
        print(f"sgn: interrupted.{resume}", file=sys.stderr)
        sys.exit(130)
