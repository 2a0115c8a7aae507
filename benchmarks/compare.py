"""Ours beside Miniworld and sb3-contrib's RecurrentPPO, in one run of about a quarter of an hour.

python -m benchmarks.compare [--record]
"""

import importlib.metadata
import multiprocessing
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import tyro

import sgnutils
from benchmarks import measures
from benchmarks.measures import Record
from benchmarks.records import destination, machine, save

PLAIN, TUNED = "paper-easy-dense", "easy-dense"
ROUNDS = 3

RATES: dict[str, Callable[[], Record]] = {
    "simulator, Easy, fast": partial(measures.simulator, "SGN-Easy-v0", "fast", 64, 3),
    "simulator, Easy, Miniworld": partial(measures.simulator, "SGN-Easy-v0", "miniworld", 8, 3),
    "simulator, Hard, fast": partial(measures.simulator, "SGN-Hard-v0", "fast", 64, 3),
    "simulator, Hard, Miniworld": partial(measures.simulator, "SGN-Hard-v0", "miniworld", 8, 3),
    "simulator, Easy, fast, 10x rooms": partial(measures.simulator, "SGN-Easy-v0", "fast", 640, 3),
    "training, ours": partial(measures.training, TUNED, 6),
    "training, RecurrentPPO, Miniworld": partial(measures.peer_training, TUNED, "miniworld", 6),
    "training, RecurrentPPO, fast": partial(measures.peer_training, TUNED, "fast", 6),
    "training, ours, 10x rooms": partial(measures.training, TUNED, 6, scale=10),
    "training, ours, paper's method": partial(measures.training, PLAIN, 6),
}
RATIOS = [
    ("simulator, Easy, fast", "simulator, Easy, Miniworld"),
    ("simulator, Hard, fast", "simulator, Hard, Miniworld"),
    ("training, ours", "training, RecurrentPPO, Miniworld"),
    ("training, ours", "training, RecurrentPPO, fast"),
]
ONCE: dict[str, Callable[[], Record]] = {
    "evaluation, 1,000 episodes": partial(measures.evaluation, 1000),
    "evaluation, 10,000 episodes": partial(measures.evaluation, 10_000),
    "time shares": partial(measures.time_shares, TUNED, 30),
    "quick": measures.quick,
    "RecurrentPPO after 5 minutes": partial(measures.peer_race, PLAIN, 300),
}


def _alone(name: str, measure: Callable[[], Record]) -> Record:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        result = process.submit(measure).result()
    print(
        f"{name}: " + ", ".join(f"{key} {value:.6g}" for key, value in result.items()), flush=True
    )
    return result


def main(record: bool = False) -> None:
    """--record replaces the shipped data/benchmark.json."""
    # The rounds take turns, so that a slow spell of the machine falls on every contestant.
    rounds = [
        {name: _alone(name, measure) for name, measure in RATES.items()} for _ in range(ROUNDS)
    ]
    rates = {name: [each[name]["steps_per_second"] for each in rounds] for name in RATES}
    median = {name: sorted(values)[ROUNDS // 2] for name, values in rates.items()}
    ratios = {f"{ours} / {peer}": round(median[ours] / median[peer], 1) for ours, peer in RATIOS}
    for name, ratio in ratios.items():
        print(f"{name}: {ratio} times")
    results = {
        "version": 1,
        "machine": machine() | {"sb3-contrib": importlib.metadata.version("sb3-contrib")},
        "steps_per_second": rates,
        "peak_megabytes": {
            name: max(each[name]["peak_megabytes"] for each in rounds) for name in RATES
        },
        "ratios": ratios,
        **{name: _alone(name, measure) for name, measure in ONCE.items()},
        "settings": {name: sgnutils.preset(name).to_dict() for name in (PLAIN, TUNED, "quick")},
    }
    save(results, destination(record) / "benchmark.json")


if __name__ == "__main__":
    tyro.cli(main)
