import re
from pathlib import Path

import pytest

import sgnutils

FORBIDDEN = {
    "rl": "matplotlib|sgnutils.(task|models|training|analysis)",
    "task": "torch|matplotlib|sgnutils.(rl|models|training|analysis)",
    "models": "matplotlib|sgnutils.(training|analysis)",
    "training": "matplotlib|seaborn|sgnutils.analysis",
    "analysis": r"sgnutils.task.render\.",
}


@pytest.mark.parametrize("layer", FORBIDDEN)
def test_imports_point_down(layer):
    files = list((Path(sgnutils.__file__).parent / layer).rglob("*.py"))
    pattern = re.compile(rf"^\s*(from|import) ({FORBIDDEN[layer]})", re.MULTILINE)
    assert files and not [file.name for file in files if pattern.search(file.read_text())]


def test_nothing_else_imports_the_related_tasks():
    root = Path(sgnutils.__file__).parent
    files = [file for file in root.rglob("*.py") if root / "related" not in file.parents]
    pattern = re.compile(r"^\s*(from|import) sgnutils(\.| import .*)related", re.MULTILINE)
    assert files and not [file.name for file in files if pattern.search(file.read_text())]
