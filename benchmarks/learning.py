"""Train presets, score them on the test sets under both renderers, and note the cost.

python -m benchmarks.learning easy-dense hard-dense [--record]
"""

import shutil
from pathlib import Path

import torch
import tyro

import sgnutils
from benchmarks.records import destination, machine, peak_megabytes, save
from sgnutils.analysis.evaluation import save_results
from sgnutils.task.episode_files import load_test_sets
from sgnutils.task.render import RENDERERS


def measure(name: str, results: Path) -> None:
    folder, out = Path("runs") / "learning" / name, results / "runs" / name
    memory: list[int] = []
    settings = sgnutils.preset(name, device="cpu")
    agent = sgnutils.train(
        settings, folder, on_checkpoint=lambda _: memory.append(peak_megabytes())
    )
    if memory:  # a run that had finished already has nothing to add
        save({"machine": machine(), "peak_megabytes_at_checkpoints": memory}, folder / "cost.json")
    for renderer in RENDERERS:
        rows = sgnutils.evaluate(agent, load_test_sets(settings.difficulty), renderer=renderer)
        save_results(rows, out / f"test-{renderer}.csv")
        print(f"{name}, {renderer} renderer")
        for grouping in ("kind", "word"):
            print(sgnutils.summarize(rows, grouping).to_string(float_format="%.3f"))
    for file in ("run.json", "curve.csv", "cost.json"):
        shutil.copy(folder / file, out)
    (results / "agents").mkdir(exist_ok=True)
    shutil.copy(folder / "best.pt", results / "agents" / f"{name}.pt")


def main(presets: list[str], /, record: bool = False) -> None:
    """Runs resume from runs/learning/. --record replaces the shipped agents and results."""
    torch.set_num_threads(1)
    for name in presets:
        measure(name, destination(record))


if __name__ == "__main__":
    tyro.cli(main)
