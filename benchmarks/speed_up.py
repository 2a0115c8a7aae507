"""Training speed beside release 0.1.0, and a race to 90% and 95%. About 15 minutes.

python -m benchmarks.speed_up [--record]

It needs git and this repository's history, from which it takes the release.
"""

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial

import pandas as pd
import tyro

import sgnutils
from benchmarks import measures
from benchmarks.compare import PAPER, in_own_process, in_rounds
from benchmarks.measures import Record
from benchmarks.records import destination
from sgnutils.files import write_json
from sgnutils.studies.jobs import machine

_RELEASE = "69464ee"
_PRESETS = ("easy-dense", "hard-dense")
_SECONDS = 8
_RACER = sgnutils.preset("hindsight-quick", overlap=True, checkpoint_steps=100_000, device="cpu")


def _released(folder: str, preset: str) -> Record:
    """Python looks in its working folder first, so this runs the release's own code."""
    call = f"measures.training({preset!r}, {_SECONDS})"
    code = f"import json; from benchmarks import measures; print(json.dumps({call}))"
    output = subprocess.check_output([sys.executable, "-c", code], cwd=folder, text=True)
    return json.loads(output.splitlines()[-1])


def _contestants(release: str) -> dict[str, Callable[[], Record]]:
    rates: dict[str, Callable[[], Record]] = {}
    for preset in _PRESETS:
        two_cores = partial(measures.two_core_training, preset, _SECONDS)
        rates[f"{preset}, release"] = partial(_released, release, preset)
        rates[f"{preset}, one core"] = partial(measures.training, preset, _SECONDS)
        rates[f"{preset}, threads=2"] = partial(two_cores, threads=2)
        rates[f"{preset}, overlap"] = partial(two_cores, overlap=True)
    return rates


def _race() -> Record:
    """The seconds by the clock until validation first reaches each level, and the final test."""
    reached: Record = {}

    def note(curve: pd.DataFrame) -> None:
        for level in (90, 95):
            if curve.validation_success.iloc[-1] >= level / 100:
                reached.setdefault(f"seconds to {level}%", time.perf_counter() - started)

    with tempfile.TemporaryDirectory() as folder:
        sgnutils.train(_RACER.replace(total_steps=1), f"{folder}/compiling", progress=False)
        started = time.perf_counter()
        agent = sgnutils.train(_RACER, f"{folder}/race", progress=False, on_checkpoint=note)
        cost = {"steps": _RACER.total_steps, "seconds": time.perf_counter() - started}
    return cost | reached | measures.easy_success(agent)


def main(record: bool = False) -> None:
    """--record replaces the shipped data/speed-up.json."""
    with tempfile.TemporaryDirectory() as release:
        archive = subprocess.check_output(["git", "archive", _RELEASE])
        subprocess.run(["tar", "-x", "-C", release], input=archive, check=True)
        rounds = in_rounds(_contestants(release))
    ours = in_own_process("ours", _race)
    peer = in_own_process("RecurrentPPO", partial(measures.peer_race, PAPER, ours["seconds"]))
    results = {
        "version": 1,
        "machine": machine(),
        "release": _RELEASE,
        **rounds,
        "race": {"ours": ours, "RecurrentPPO": peer},
        "settings": {name: sgnutils.preset(name).to_dict() for name in (*_PRESETS, PAPER)}
        | {"race": _RACER.to_dict()},
    }
    write_json(destination(record) / "speed-up.json", results)


if __name__ == "__main__":
    tyro.cli(main)
