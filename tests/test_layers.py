import ast
import re

import pytest
from conftest import ROOT

import sgnutils

PACKAGE = ROOT / "sgnutils"
TOP_FLOOR = "sgnutils.(studies|related)"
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


def test_the_library_imports_no_study_and_no_related_task():
    files = (f for f in PACKAGE.rglob("*.py") if not {"studies", "related"} & {*f.parts})
    assert not offenders(files, TOP_FLOOR)


def test_a_private_name_is_used_only_in_its_file():
    assert not offenders(PACKAGE.rglob("*.py"), r"sgnutils.*\._[^_]")
    assert not [file for file in PACKAGE.rglob("_[!_]*.py")]


def test_the_flat_surface_is_whole():
    assert all(hasattr(sgnutils, name) for name in sgnutils.__all__)
