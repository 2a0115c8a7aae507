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
