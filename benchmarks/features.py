"""How long a user waits for each feature, in a new process, on a small input and a large one."""

import subprocess
import sys
import tempfile

_ROOMS = "import gymnasium as gym, sgnutils"
_AGENT = """import sgnutils
agent = sgnutils.load_agent({!r})
rooms = sgnutils.load_episodes("hard-validation")"""
_ABLATE = """import sgnutils
base = sgnutils.preset("hindsight-quick", total_steps={0}, checkpoint_steps={0})"""
_VARIANT = 'sgnutils.ablate(base, {"other": {"word_weight": 0}}, [0], progress=False)'
_PAPER, _OBJECTS = _AGENT.format("paper-224-hard"), _AGENT.format("objects-quick")

# What runs first, and what is timed.
FEATURES = {
    "import": ("", _ROOMS),
    "first reset, 1 room": (_ROOMS, 'gym.make("SGN-Hard-v0").reset()'),
    "first reset, 1,000 rooms": (_ROOMS, 'gym.make_vec("SGN-Hard-v0", 1000).reset()'),
    "load_agent": ("import sgnutils", 'sgnutils.load_agent("paper-224-hard")'),
    "evaluate the paper's network, 10": (_PAPER, "sgnutils.evaluate(agent, rooms[:10])"),
    "evaluate the paper's network, 100": (_PAPER, "sgnutils.evaluate(agent, rooms[:100])"),
    "evaluate objects-quick, 100": (_OBJECTS, "sgnutils.evaluate(agent, rooms[:100])"),
    "evaluate objects-quick, 1,000": (_OBJECTS, "sgnutils.evaluate(agent, rooms)"),
    "watch, as a strip": (_PAPER, "sgnutils.watch(agent, rooms[0]).strip()._repr_png_()"),
    "watch, as an animation": (_PAPER, "sgnutils.watch(agent, rooms[0]).animation()"),
    "ablate, 10,000 steps": (_ABLATE.format(10_000), _VARIANT),
    "ablate, 100,000 steps": (_ABLATE.format(100_000), _VARIANT),
    "sgn figures": ("", 'from sgnutils.cli import main; main(["figures"])'),
}


def seconds_for(setup: str, timed: str) -> float:
    clock = "time.perf_counter()"
    program = f"import time\n{setup}\nstarted = {clock}\n{timed}\nprint({clock} - started)"
    with tempfile.TemporaryDirectory() as folder:
        printed = subprocess.check_output([sys.executable, "-c", program], cwd=folder, text=True)
    return round(float(printed.split()[-1]), 2)


def waits() -> dict[str, float]:
    for name in ("watch, as a strip", "evaluate objects-quick, 100"):  # Numba compiles only once
        seconds_for(*FEATURES[name])
    return {name: seconds_for(*feature) for name, feature in FEATURES.items()}
