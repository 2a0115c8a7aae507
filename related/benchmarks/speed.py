"""Steps a second of the related tasks' environments on one core, with their observations.

python -m related.benchmarks.speed [--record]
"""

import itertools
import statistics

import gymnasium as gym
import numpy as np
import tyro

from benchmarks.measures import steps_per_second
from benchmarks.records import destination, machine
from sgnrelated import DATA
from sgnutils.files import write_json

_SETTINGS = {"num_envs": 64, "warm_up_steps": 500, "rounds": 3, "seconds": 2, "seed": 0}


def _rates(name: str) -> list[float]:
    """Uniformly random actions. The warm-up compiles the programs and generates FlipIt's starts."""
    envs = gym.make_vec(name, _SETTINGS["num_envs"])
    envs.reset(seed=_SETTINGS["seed"])
    envs.action_space.seed(_SETTINGS["seed"])
    actions = itertools.cycle(np.array([envs.action_space.sample() for _ in range(3000)]))
    for _ in range(_SETTINGS["warm_up_steps"]):
        envs.step(next(actions))
    return [
        steps_per_second(lambda: len(envs.step(next(actions))[1]), _SETTINGS["seconds"])[
            "steps_per_second"
        ]
        for _ in range(_SETTINGS["rounds"])
    ]


def main(record: bool = False) -> None:
    """--record replaces the shipped related/data/speed.json."""
    rates = {name: _rates(name) for name in gym.registry if name.startswith(("LilGym-", "MUD-"))}
    for name, rounds in rates.items():
        print(f"{name}: {statistics.median(rounds):,.0f} steps a second")
    results = {"version": 1, "machine": machine(), "settings": _SETTINGS, "steps_per_second": rates}
    write_json(destination(record, DATA) / "speed.json", results)


if __name__ == "__main__":
    tyro.cli(main)
