"""The library runs as it is on disk, or refuses."""

import cProfile
import os
import shutil
import subprocess
import sys

import pytest
from conftest import ROOT

import sgnutils
from sgnutils import rl
from sgnutils.models import encoders, paper
from sgnutils.rl import ppo
from sgnutils.source import LIBRARY
from sgnutils.task import generator, rewards, world
from sgnutils.task.world import direction
from sgnutils.training import hindsight


@pytest.mark.parametrize(
    ("holder", "name", "value", "advice"),
    [
        (rewards, "dense", lambda step: step.progress, "the setting reward"),
        (rewards, "STEP_REWARD", -1.0, "the setting reward"),
        (rewards, "STEP_REWRD", -1.0, "the setting reward"),
        (rewards.dense, "__code__", rewards.sparse.__code__, "the setting reward"),
        (ppo.update, "__defaults__", (None, 0.0), "the setting extra_loss"),
        (ppo, "clip_grad_norm_", print, "the setting extra_loss"),
        (encoders.ImageEncoder, "__call__", print, "the setting encoder"),
        (paper.GatedAttention, "gates", lambda *_: 1, "the setting architecture"),
        (hindsight, "Hindsight", type("Hindsight", (), {}), "the setting location_loss"),
        (world, "AGENT_RADIUS", 1.0, "edit its file"),
    ],
)
def test_a_patch_is_refused_until_it_is_undone(holder, name, value, advice, tiny, tmp_path):
    with pytest.MonkeyPatch.context() as cell:
        cell.setattr(holder, name, value, raising=False)
        for call in (
            lambda: sgnutils.train(tiny, cache=tmp_path),
            lambda: sgnutils.ablate(tiny, {}, cache=tmp_path),
            lambda: rl.train(rl.GymTask("CartPole-v1"), rl.PPOSettings(), tmp_path / "pole"),
        ):
            with pytest.raises(ValueError, match=f"has been patched.*restart.*{advice}"):
                call()
    assert not LIBRARY.patches() and not list(tmp_path.iterdir())


def test_a_change_within_a_table_is_a_patch(monkeypatch):
    monkeypatch.setitem(generator.DISTANCE_MARGIN, "hard", 2.0)
    assert "sgnutils.task.generator.DISTANCE_MARGIN" in LIBRARY.patches()


@pytest.fixture
def python(tmp_path):
    """Runs a program beside a copy of the package, and returns what it printed."""
    shutil.copytree(ROOT / "sgnutils", tmp_path / "sgnutils", ignore=lambda *_: ["__pycache__"])
    own = os.environ | {"PYTHONDONTWRITEBYTECODE": "1", "IPYTHONDIR": str(tmp_path)}

    def run(program):
        command = [sys.executable, "-c", PREAMBLE + program]
        return subprocess.check_output(command, cwd=tmp_path, env=own, text=True).splitlines()

    return run


PREAMBLE = """
import importlib, pathlib, sgnutils
from sgnutils.source import LIBRARY

def edit(old, new, file=pathlib.Path("sgnutils/task/room.py")):
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))

def tell(call=LIBRARY.require_as_on_disk):
    try:
        print(call())
    except ValueError as refusal:
        print(refusal)

def fits():
    from sgnutils.task.world import inside_walls
    return inside_walls(1.0, 1.0)
"""
WIDEN, NARROW = (f"edit('RADIUS = {a}', 'RADIUS = {b}')\n" for a, b in ((0.4, 1.4), (1.4, 0.4)))
RELOAD = "importlib.reload(sgnutils.task.room)\n"


def test_an_edit_and_a_reload_are_refused_even_once_the_edit_is_undone(python):
    fine, edited, undone, stale = python(
        f"tell()\n{WIDEN}tell()\n{NARROW}tell()\n{WIDEN}{RELOAD}{NARROW}tell()"
    )
    assert fine == undone == "None"
    assert "room.py has changed since it was imported: restart" in edited
    assert "patched or reloaded" in stale
    assert "patched or reloaded" in python(f"tell()\n{RELOAD}tell()")[1]


def test_autoreload_is_refused(python):
    cells = ["%load_ext autoreload", "%autoreload 2", "tell()", WIDEN]
    cells += ["tell(); print(sgnutils.task.room.AGENT_RADIUS)", "tell(fits)"]
    program = "import IPython\nshell = IPython.InteractiveShell.instance(user_ns=globals())\n"
    program += "".join(f"shell.run_cell({cell!r})\n" for cell in cells)
    fine, edited, reloaded, compiled = python(program)
    assert (fine, reloaded, compiled) == ("None", "1.4", "False") and "has changed" in edited


def test_compiled_code_follows_a_constant_elsewhere_and_keeps_no_undone_edit(python, tmp_path):
    assert python(f"{WIDEN}{RELOAD}tell(fits)\n{NARROW}") == ["False"]
    assert python(f"tell(fits)\n{WIDEN}") == ["True"]
    assert python("tell(fits)") == ["False"]
    assert len(list(tmp_path.rglob("*.nbi"))) == 1  # that of the earlier source has gone


def test_compiled_code_never_runs_a_patch(python):
    cell = "sgnutils.task.room.AGENT_RADIUS = {}\ntell(fits)\n"
    refused, undone = python(cell.format(1.4) + cell.format(0.4))
    assert all("AGENT_RADIUS has been patched" in line for line in (refused, undone))
    assert python("tell(fits)") == ["True"]


def test_a_cache_that_is_cut_short_or_cannot_be_saved_stops_nothing(python, tmp_path):
    if sys.platform == "linux":
        full = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (99, 99))\n"
        assert python(f"{full}tell(fits)") == ["True"]
    for suffix in ("nbi", "nbc"):
        python("fits()")
        (file,) = tmp_path.rglob(f"*.{suffix}")
        file.write_bytes(file.read_bytes()[:20])
        assert python("tell(fits)") == ["True"] and not file.exists()


def test_profiling_is_no_patch():
    direction(0.0)
    assert cProfile.Profile().runcall(direction, 0.0) == (1, 0)
    assert LIBRARY.patches() == []
