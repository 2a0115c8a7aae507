"""Settings as text: a file of `name = value` lines, or changes on the command line."""

import ast
import re
from pathlib import Path
from typing import Any

from sgnutils.files import PathLike, as_path, text_lines
from sgnutils.training.agent import recorded_settings
from sgnutils.training.settings import Settings

_NAME = r"([A-Za-z][\w-]*)\s*="
_PATHS = ("word_vectors", "world", "episodes", "validation", "test")


def parse_changes(text: str) -> dict[str, Any]:
    """ "film=False channels=(8, 8, 8)" as a dictionary."""
    stray, *pieces = re.split(rf"(?:^|[\s,]+){_NAME}", text.strip())
    if stray:
        raise ValueError(f"a change has the form setting=value, unlike {text[:80]!r}")
    changes: dict[str, Any] = {}
    for name, value in map(_setting, pieces[::2], pieces[1::2]):
        if name in changes:
            raise ValueError(f"{text[:80]!r} sets {name} twice")
        changes[name] = value
    return changes


def _setting(name: str, value: str) -> tuple[str, Any]:
    name, value = name.lower().replace("-", "_"), value.strip()
    if name in _PATHS:  # a path keeps its letter case and its backslashes
        return name, value.strip("\"'")
    value = value.lower()
    if name in ("superlatives", "words"):  # these need no quotes
        return name, re.findall(r"[^\s,()\[\]\"']+(?:'\w+)?", value)
    words = {"true": "True", "false": "False"} | (
        {"none": "None"} if name == "object_count" else {}
    )
    try:
        return name, ast.literal_eval(words.get(value, value))
    except (SyntaxError, ValueError, TypeError, MemoryError, RecursionError):
        return name, value


def load_settings(path: PathLike, base: Settings) -> Settings:
    """`base` with the changes in a settings file, or with all the settings of a run.json."""
    if Path(path).suffix.lower() == ".json":
        if type(recorded := recorded_settings(as_path(path))) is not type(base):
            raise ValueError(f"{path} is from another task than {base.task_name}")
        return recorded
    changes: dict[str, Any] = {}
    lines: dict[str, int] = {}
    for number, line in text_lines(path):
        if not (line := re.split(r"(?:^|\s)#", line)[0].strip()):
            continue
        if not (parts := re.fullmatch(rf"{_NAME}(.*)", line)):
            raise ValueError(f"{path}, line {number}: write name = value, not {line[:80]!r}")
        name, value = _setting(*parts.groups())
        if name in lines:
            raise ValueError(f"{path}, line {number}: line {lines[name]} has set {name} already")
        changes[name], lines[name] = value, number
    if not changes:
        raise ValueError(f"{path} holds no settings")
    try:
        return base.with_changes(**changes)
    except (TypeError, ValueError) as error:
        named = [lines[word] for word in re.findall(r"\w+", str(error)) if word in lines]
        raise ValueError(f"{path}{f', line {named[0]}' if named else ''}: {error}") from None
