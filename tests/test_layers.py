import ast
import re
import subprocess
import sys

import pytest
from conftest import ROOT

import sgnutils

PACKAGE = ROOT / "sgnutils"
FORBIDDEN = {
    "rl": "matplotlib|sgnutils.(task|models|training|display)",
    "task": "torch|matplotlib|sgnutils.(rl|models|training|display)",
    "models": "matplotlib|sgnutils.(training|display)",
    "training": r"matplotlib|seaborn|sgnutils.display(?!.ablations|.style.Picture)",  # ablate plots
}


def imports(file):
    for node in ast.walk(ast.parse(file.read_text("utf-8"))):
        if isinstance(node, ast.Import | ast.ImportFrom):
            start = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            yield from (start + alias.name for alias in node.names)


def offenders(files, pattern):
    assert (files := list(files))
    return [
        (file.name, name) for file in files for name in imports(file) if re.match(pattern, name)
    ]


@pytest.mark.parametrize("layer", FORBIDDEN)
def test_imports_point_down(layer):
    assert not offenders((PACKAGE / layer).rglob("*.py"), FORBIDDEN[layer])


def test_the_library_imports_no_study_and_nothing_that_stands_on_it():
    files = (file for file in PACKAGE.rglob("*.py") if not {"studies", "cli.py"} & {*file.parts})
    assert not offenders(files, "sgnutils.studies")
    assert not offenders(PACKAGE.rglob("*.py"), "sgnrelated|benchmarks|pooch|shapely|yaml|vizdoom")


WITHOUT_RELATED = """
import importlib.metadata
importlib.metadata.entry_points = lambda **_: importlib.metadata.EntryPoints()
import gymnasium as gym, sgnutils
for name, call in {
    "Doom-Hard-v0": gym.make,
    "House-v0": gym.make,
    "MUD-Home-v0": gym.make_vec,
    "doom-objects": sgnutils.load_agent,
    "mud-home-bow": sgnutils.preset,
}.items():
    try:
        call(name)
    except ValueError as error:
        print(error)
"""


def test_without_the_related_tasks_one_message_says_how_to_install_them():
    lines = subprocess.check_output([sys.executable, "-c", WITHOUT_RELATED], text=True).splitlines()
    assert [line.endswith('pip install "./related[doom]"') for line in lines] == [True] * 5


def test_a_private_name_is_used_only_in_its_file():
    files = [*PACKAGE.rglob("*.py"), *ROOT.glob("related/sgnrelated/**/*.py")]
    assert not offenders(files, r"sgn.*\._[^_]")
    assert not [file for file in PACKAGE.rglob("_[!_]*.py")]


def test_the_flat_surface_is_whole():
    assert all(hasattr(sgnutils, name) for name in sgnutils.__all__)
