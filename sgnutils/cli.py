"""The `sgn` command: a thin shell over the functions that the notebooks call."""

import argparse
import itertools
import re
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd
import torch
import tyro

import sgnutils
from sgnutils import registry
from sgnutils.doctor import doctor
from sgnutils.files import DATA, as_path, write_atomically
from sgnutils.rl import reuse
from sgnutils.rl.learner import keep_freed_memory
from sgnutils.rl.run_folder import FolderInUse
from sgnutils.task.render import RENDERERS
from sgnutils.task.render.reference import OpenGLUnavailable
from sgnutils.training import splits
from sgnutils.training.grade import passes
from sgnutils.training.presets import PRESETS
from sgnutils.training.room_agent import RoomAgent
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
    train.add_argument("--out", type=as_path)
    train.add_argument("--settings", type=as_path)
    for switch in ("--resume", "--evaluate", "--tensorboard"):
        train.add_argument(switch, action="store_true")

    evaluate = commands.add_parser("evaluate", help="score an agent, and print the summary table")
    evaluate.add_argument("agent", help="a shipped name, a run folder or a checkpoint file")
    evaluate.add_argument(
        "--episodes",
        nargs="+",
        action="extend",
        metavar="FILE",
        help="files, frozen sets, or a related task's splits (default: the agent's test sets)",
    )
    evaluate.add_argument("--renderer", choices=RENDERERS, default="fast")
    evaluate.add_argument(
        "--out", type=as_path, help="also write one row an episode to this new CSV file"
    )

    evaluate.add_argument(
        "--failures",
        type=as_path,
        metavar="FOLDER",
        help="also write a contact sheet and animations of lost episodes to this new folder",
    )

    figures = commands.add_parser(
        "figures", help="rebuild every table and figure, without training"
    )
    figures.add_argument(
        "--runs",
        nargs="+",
        action="extend",
        default=[],
        metavar="FOLDER",
        help="your own runs, to show as well",
    )
    figures.add_argument(
        "--data", type=as_path, help="a folder to read in place of the shipped data"
    )
    figures.add_argument("--width", help="column (3.25 inches), text (6.75, the default) or inches")
    figures.add_argument("--network", metavar="RUN", help="the run or shipped agent in figure3.png")
    figures.add_argument(
        "--out", type=as_path, help="default: figures, or runs/figures with any other option"
    )

    sweep = commands.add_parser("sweep", help="compare a preset with changes to it, over seeds")
    sweep.add_argument("preset")
    sweep.add_argument(
        "changes",
        nargs="*",
        metavar="CHANGE",
        help='one variant each, such as memory=lstm or "film=False spotlight=False"',
    )
    sweep.add_argument(
        "--base", action="append", default=[], metavar="CHANGE", help="changes for every run"
    )
    sweep.add_argument("--seeds", nargs="+", action="extend", help="default: 0 1 2")
    sweep.add_argument("--cache", type=as_path, default=Path("runs/ablations"), metavar="FOLDER")
    sweep.add_argument(
        "--out", type=as_path, help="also write the table and plot to this new folder"
    )
    sweep.add_argument("--resume", action="store_true", help="also reuse runs from other code")
    sweep.add_argument("--tensorboard", action="store_true", help="also log to CACHE/tensorboard")
    where = sweep.add_mutually_exclusive_group()
    where.add_argument("--workers", help="local processes (default: one a core)")
    where.add_argument("--scheduler", metavar="ADDRESS", help="run on this Dask cluster instead")

    grade = commands.add_parser("grade", help="train and mark a solution to the course assignment")
    grade.add_argument("file", type=as_path, help="a Python file that defines CHANGES; it is run")
    grade.add_argument("--seed", type=int, default=0, help="of the run and of the test rooms")

    commands.add_parser("agents", help="list the shipped agents, with their test scores")
    commands.add_parser("doctor", help="report what works here, and how to fix what does not")
    return parser


def _as_whole(word: str) -> str:
    """1.0 and 5e5 are whole numbers too."""
    is_number = re.fullmatch(r"\d{1,15}(\.\d+)?(e\+?\d\d?)?", word, re.IGNORECASE)
    return str(int(float(word))) if is_number and float(word).is_integer() else word


def _train(given: argparse.Namespace, flags: list[str]) -> None:
    name, out, file = given.preset, given.out, given.settings
    about = (
        f"PRESET: {', '.join(PRESETS)}; or a related task's, such as lilgym-tower-scratch, "
        "mud-home-lstm, house-seq2seq or doom-objects. "
        "--out FOLDER takes the run (default: runs/PRESET, "
        "or a folder beside it if that holds another run). "
        "--resume goes on with a run that other code began. --evaluate also tests the agent. "
        "--settings FILE changes the preset by lines of name = value, or by a run.json. "
        "--tensorboard also writes the curve for TensorBoard."
    )
    if name is None and not {"-h", "--help"} & set(flags):
        raise ValueError(f"name a preset to train: {', '.join(PRESETS)}")
    pieces = (piece for flag in flags for piece in flag.split("=", flag.startswith("--")))
    flags = [_as_whole(piece) for piece in pieces]
    base = sgnutils.preset(name or "quick")
    base = load_settings(file, base) if file else base
    as_text = type(base)(**base.to_dict())
    settings = tyro.cli(
        type(base), default=as_text, args=flags, prog="sgn train PRESET", description=about
    )
    # Only what was typed is a change, so that --difficulty brings its own moves.
    typed = {flag[2:].replace("-", "_").removeprefix("no_") for flag in flags}
    changes = {
        k: v for k, v in settings.by_name().items() if k in typed or v != getattr(as_text, k)
    }
    settings = base.with_changes(**changes)
    options, in_use = {"resume": given.resume, "tensorboard": given.tensorboard}, list[Path]()
    while True:
        folder = out or _folder_for(name, settings, given.resume, in_use)
        try:
            agent = sgnutils.train(settings, folder, **options)
            break
        except FolderInUse:  # by a run that has saved nothing yet, so that the folder looked free
            if out or folder in in_use:
                raise
            in_use.append(folder)

    from sgnutils.display import plot_curve

    plot_curve(agent.curve).savefig(folder / "curve.png", dpi=150)
    print(f"Best validation success: {agent.curve.validation_success.max():.1%}")
    files = "best.pt and curve.png"
    if isinstance(agent, RoomAgent):
        files = "best.pt, episode.gif and curve.png"
        episode = max(
            splits.validation(settings)[:20], key=lambda e: bool(e.instruction.superlative)
        )
        (folder / "episode.gif").write_bytes(sgnutils.watch(agent, episode).gif())
    if given.evaluate:
        _evaluate(agent)
    print(f"See {files} in {folder}")


def _folder_for(name: str, settings: Any, resume: bool, in_use: list[Path]) -> Path:
    """runs/NAME, or else runs/NAME-2, and so on."""
    stored = (f for f in Path("runs").glob(f"{name}*") if re.fullmatch(rf"{name}(-\d+)?", f.name))
    new = (
        Path("runs", f"{name}-{number}" if number > 1 else name) for number in itertools.count(1)
    )
    free = (folder for folder in new if folder not in in_use)
    return reuse.choose_folder(registry.task_of(name), settings, stored, free, resume)


def _evaluate(
    agent: Any,
    sources: list[str] | None = None,
    renderer: str = "fast",
    out: Path | None = None,
    failures: Path | None = None,
) -> None:
    for path in filter(None, (out, failures)):
        if path.is_file() or any(path.glob("*")) or path == out and path.exists():
            raise FileExistsError(f"{path} exists already: name another, or delete it")
    if failures and not isinstance(agent, RoomAgent):
        raise ValueError("--failures is for agents in the room")
    if not isinstance(agent, RoomAgent):
        named = sources or [agent.task.test_episodes(agent.settings)]
        each = [sgnutils.evaluate(agent, s, renderer=renderer).assign(split=s) for s in named]
        results = pd.concat(each)
        whole = (
            pd.concat([results.assign(kind="all"), results])
            if agent.task.measure == "success"
            else results
        )
        summary = sgnutils.summarize(whole, ["split", "kind"])
    else:
        episodes = [
            e
            for source in sources or []
            for e in sgnutils.load_episodes(source, settings=agent.settings)
        ]
        episodes = episodes or agent.task.test_episodes(agent.settings)
        summary = sgnutils.summarize(
            results := sgnutils.evaluate(agent, episodes, renderer=renderer)
        )
    print(summary.reset_index().to_string(index=False, float_format="%.3f"))
    if out:
        sgnutils.save_results(results, out)
    if failures and results.success.all():
        print("No episode was lost.")
    elif failures:
        from sgnutils.display.failures import save_failures

        print(results.reason[~results.success].value_counts().to_string())
        save_failures(agent, episodes, results, failures, renderer)
        print(f"See contact-sheet.png and the animations in {failures}")


def _agents() -> None:
    from sgnutils.studies.shipped import shipped_agents

    print(shipped_agents().to_string(index=False, float_format="%.1f"))
    print("\nThe scores are test success in percent, in the task that each agent trained in.")
    print("The supervised agents learned from labels, and the others from their own experience.")
    if names := [name for task in registry.added_tasks() for name in task.shipped()]:
        print(f"\nThe related tasks add these, which sgn evaluate scores: {', '.join(names)}.")


def _figures(given: argparse.Namespace) -> None:
    from sgnutils.display.figures import make_figures

    is_own = given.runs or given.data or given.width or given.network
    out = given.out or Path("runs/figures" if is_own else "figures")
    make_figures(out, given.data or DATA, given.runs, given.width or "text", given.network)
    print(f"The tables and figures are in {out}")


def _sweep(given: argparse.Namespace) -> None:
    from sgnutils.display.style import save_figure
    from sgnutils.display.tables import to_csv

    if given.out and given.out.exists():
        raise FileExistsError(f"{given.out} exists already: name another folder, or delete it")
    if len(set(given.changes)) < len(given.changes):
        raise ValueError(f"{max(given.changes, key=given.changes.count)!r} is named twice")
    if "seed" in (base := parse_changes(" ".join(given.base))):
        raise ValueError("--base cannot set the seed: list it after --seeds")
    table, plot = sgnutils.ablate(
        sgnutils.preset(given.preset, **base),
        {text: parse_changes(text) for text in given.changes},
        given.seeds or (0, 1, 2),
        cache=given.cache,
        resume=given.resume,
        workers=given.workers,
        scheduler=given.scheduler,
        tensorboard=given.tensorboard,
    )
    print(table.to_string(index=False, float_format="%.3f"))
    if given.changes:
        print(f"\n{sgnutils.differences(table).to_string(index=False, float_format='%.3f')}")
    if given.out:
        write_atomically(given.out / "ablation.csv", to_csv(table).encode())
        save_figure(plot, given.out, "ablation")
        sgnutils.export_ablation(table, given.out, name="summary")


def _is_preset(word: str) -> bool:
    """That of a task which is not installed counts too, so that the message says so."""
    return (
        not registry.is_installed(word.partition("-")[0]) or word in registry.task_of(word).presets
    )


def main(arguments: Sequence[str] | None = None) -> None:
    parser = _parser()
    words = list(sys.argv[1:] if arguments is None else arguments)
    if words[:1] == ["train"] and len(words) > 1 and words[1].startswith("-"):
        # argparse does not know the settings' flags, and would take one's value for the preset.
        for at in range(2, len(words)):
            is_preset = _is_preset(words[at])
            if is_preset and words[at - 1] not in ("--out", "--settings"):
                words.insert(1, words.pop(at))
                break
    if arguments is None:  # the process is ours
        keep_freed_memory()
    known, flags = parser.parse_known_args(words)
    try:
        if known.command == "train":
            _train(known, flags)
        elif flags:
            parser.error(f"unrecognized arguments: {' '.join(flags)}")
        elif known.command == "figures":
            _figures(known)
        elif known.command == "agents":
            _agents()
        elif known.command == "doctor":
            sys.exit(0 if doctor() else 1)
        elif known.command == "grade":
            sys.exit(0 if passes(known.file, known.seed) else 1)
        elif known.command == "sweep":
            _sweep(known)
        else:
            agent = sgnutils.load_agent(known.agent)
            _evaluate(agent, known.episodes, known.renderer, known.out, known.failures)
    except (ValueError, OSError, FloatingPointError, OpenGLUnavailable) as error:
        sys.exit(f"sgn: {error}")
    except (MemoryError, torch.OutOfMemoryError) as error:
        cause = str(error).partition("\n")[0]
        sys.exit(f"sgn: out of memory: lower num_envs or the image size, or free some. {cause}")
    except KeyboardInterrupt:
        resume = " The same command resumes." if known.command in ("train", "sweep") else ""
        print(f"sgn: interrupted.{resume}", file=sys.stderr)
        sys.exit(130)
