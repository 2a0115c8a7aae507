"""Success for the time spent, beside two rivals; and other timings. About 15 minutes.

python -m benchmarks.compare [--record]
"""

import importlib.metadata
import multiprocessing
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import tyro

import sgnutils
from benchmarks import features, measures
from benchmarks.measures import Record
from benchmarks.records import destination, machine
from sgnutils.files import write_json
from sgnutils.rl.learner import keep_freed_memory

OURS, HINDSIGHT, PAPER = "objects-quick", "hindsight-hard-dense", "paper-hard-dense"
HANDICAP = 4  # the rivals get this many times the minutes
ROUNDS = 3

Measures = dict[str, Callable[[], Record]]
CORES: Measures = {
    "one core": partial(measures.training, OURS, 6),
    "overlap": partial(measures.training, OURS, 6, overlap=True),
}
OTHERS: Measures = {
    "simulator, fast": partial(measures.simulator, "fast", 64, 5),
    "simulator, miniworld": partial(measures.simulator, "miniworld", 8, 5),
    "simulator, fast, 10x rooms": partial(measures.simulator, "fast", 640, 5),
    "training": partial(measures.training, OURS, 10),
    "training, 10x rooms": partial(measures.training, OURS, 10, num_envs=960, minibatches=20),
    "time shares": partial(measures.time_shares, OURS, 15),
    "rival's training": partial(measures.training, HINDSIGHT, 20),
}


def run(named: Measures, at_once: int) -> dict[str, Record]:
    """Each in a process of its own, so that its memory is its own."""
    context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(at_once, context, keep_freed_memory, max_tasks_per_child=1) as pool:
        futures = {name: pool.submit(measure) for name, measure in named.items()}
        results = {name: future.result() for name, future in futures.items()}
    for name, result in results.items():
        print(f"{name}: " + ", ".join(f"{k} {v:.6g}" for k, v in result.items()), flush=True)
    return results


def main(record: bool = False) -> None:
    """--record replaces the shipped data/benchmark.json."""
    settings = {name: sgnutils.preset(name, device="cpu") for name in (OURS, HINDSIGHT, PAPER)}
    print(waits := features.waits(), flush=True)
    cores = [run(CORES, at_once=1) for _ in range(ROUNDS)]
    others = run({OURS: partial(measures.race, settings[OURS]), **OTHERS}, at_once=2)
    race = {OURS: others.pop(OURS)}
    seconds = HANDICAP * race[OURS]["cpu_seconds"]
    # The learning rate falls to zero with the steps, so these are fitted to the time.
    steps = round(seconds * others["rival's training"]["steps_per_second"], -4)
    settings[HINDSIGHT] = settings[HINDSIGHT].replace(total_steps=steps)
    rivals: Measures = {
        HINDSIGHT: partial(measures.race, settings[HINDSIGHT]),
        "RecurrentPPO": partial(measures.peer_race, settings[PAPER], seconds),
    }
    results = {
        "version": 1,
        "machine": machine() | {"sb3-contrib": importlib.metadata.version("sb3-contrib")},
        "race": race | run(rivals, at_once=2),
        "cores": cores,
        "seconds": waits,
        **others,
        "settings": {name: each.to_dict() for name, each in settings.items()},
    }
    write_json(destination(record) / "benchmark.json", results)


if __name__ == "__main__":
    tyro.cli(main)
