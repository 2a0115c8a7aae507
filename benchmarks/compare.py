"""Ours beside Miniworld and sb3-contrib's RecurrentPPO, in one run of about 20 minutes.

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
from benchmarks.records import destination
from sgnutils.files import write_json
from sgnutils.studies.jobs import machine

PAPER, SUPERVISED = "paper-easy-dense", "easy-dense"
ROUNDS = 3

RATES: dict[str, Callable[[], Record]] = {}
RATIOS: list[tuple[str, str]] = []
for task in ("SGN-Easy-v0", "SGN-Hard-v0"):
    RATES[f"{task}, fast"] = partial(measures.simulator, task, "fast", 64, 3)
    RATES[f"{task}, miniworld"] = partial(measures.simulator, task, "miniworld", 8, 3)
    RATIOS.append((f"{task}, fast", f"{task}, miniworld"))
RATES["SGN-Easy-v0, fast, 10x rooms"] = partial(measures.simulator, "SGN-Easy-v0", "fast", 640, 3)
for preset in ("quick", SUPERVISED):
    RATES[f"{preset}, ours"] = partial(measures.training, preset, 6)
    for renderer in ("miniworld", "fast"):
        peer = f"{preset}, RecurrentPPO, {renderer}"
        RATES[peer] = partial(measures.peer_training, preset, renderer, 6)
        RATIOS.append((f"{preset}, ours", peer))
RATES[f"{SUPERVISED}, ours, 10x rooms"] = partial(measures.training, SUPERVISED, 6, scale=10)

ONCE: dict[str, Callable[[], Record]] = {
    "evaluation, 1,000 episodes": partial(measures.evaluation, 1000),
    "evaluation, 10,000 episodes": partial(measures.evaluation, 10_000),
    "time shares": partial(measures.time_shares, SUPERVISED, 30),
    "quick, the whole run": measures.quick,
    "RecurrentPPO after 5 minutes": partial(measures.peer_race, PAPER, 300),
}


def in_own_process(name: str, measure: Callable[[], Record]) -> Record:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        result = process.submit(measure).result()
    print(
        f"{name}: " + ", ".join(f"{key} {value:.6g}" for key, value in result.items()), flush=True
    )
    return result


def in_rounds(rates: dict[str, Callable[[], Record]]) -> dict[str, dict]:
    """The contestants take turns, so that a slow spell of the machine falls on all of them."""
    rounds = [
        {name: in_own_process(name, rate) for name, rate in rates.items()} for _ in range(ROUNDS)
    ]
    return {
        "steps_per_second": {n: [each[n]["steps_per_second"] for each in rounds] for n in rates},
        "peak_megabytes": {n: max(each[n]["peak_megabytes"] for each in rounds) for n in rates},
    }


def main(record: bool = False) -> None:
    """--record replaces the shipped data/benchmark.json."""
    rounds = in_rounds(RATES)
    rates = rounds["steps_per_second"]
    median = {name: sorted(values)[ROUNDS // 2] for name, values in rates.items()}
    ratios = {f"{ours} / {peer}": round(median[ours] / median[peer], 1) for ours, peer in RATIOS}
    for name, ratio in ratios.items():
        print(f"{name}: {ratio} times")
    results = {
        "version": 1,
        "machine": machine() | {"sb3-contrib": importlib.metadata.version("sb3-contrib")},
        **rounds,
        "ratios": ratios,
        **{name: in_own_process(name, measure) for name, measure in ONCE.items()},
        "settings": {
            name: sgnutils.preset(name).to_dict() for name in (PAPER, SUPERVISED, "quick")
        },
    }
    write_json(destination(record) / "benchmark.json", results)


if __name__ == "__main__":
    tyro.cli(main)
