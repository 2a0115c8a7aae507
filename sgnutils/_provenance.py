"""Which code trained a run: the library's source, edits to it from a cell, and word vectors."""

import functools
import hashlib
import importlib
import warnings
from pathlib import Path
from typing import Any

from sgnutils import parts
from sgnutils.fingerprint import _is_installed, fingerprint

_ROOT = Path(__file__).parent
_LAYERS = ("rl", "task", "models", "training")
# These only name settings or start runs, or cannot be imported without OpenGL.
_NO_EFFECT = ("presets", "ablation_sets", "sweep", "settings_files", "miniworld_scene", "__init__")


def _files() -> list[Path]:
    found = (file for layer in _LAYERS for file in (_ROOT / layer).rglob("*.py"))
    return sorted(
        file for file in found if file.stem not in _NO_EFFECT and file.stem.isidentifier()
    )


def _source() -> str:
    return fingerprint([file.read_text("utf-8") for file in _files()])


SOURCE_AT_IMPORT = _source()


def editable() -> dict[tuple[str, str], Any]:
    """By module and name: every constant, and each function or class that a user has put there."""
    found = {}
    for file in _files():
        name = ".".join(file.relative_to(_ROOT.parent).with_suffix("").parts)
        for key, value in vars(importlib.import_module(name)).items():
            own = callable(value) and not _is_installed(getattr(value, "__module__", "sgnutils"))
            if own or (key.isupper() and not callable(value) and not isinstance(value, Path)):
                found[name, key] = value
    return dict(sorted(found.items()))


def adopt(values: dict[tuple[str, str], Any]) -> dict[tuple[str, str], Any]:
    """Repeat another process's `editable()` here. Returns the values that were replaced."""
    replaced = {}
    for (name, key), value in values.items():
        module = importlib.import_module(name)
        if fingerprint(old := getattr(module, key, None)) != fingerprint(value):
            replaced[name, key] = old
            setattr(module, key, value)
    return replaced


@functools.cache
def _file_digest(path: Path, *_: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def code_digest(settings: object) -> str:
    # A kernel may run the source as it was imported, or have reloaded it: so both count.
    pieces = [SOURCE_AT_IMPORT, _source(), editable()]
    for label in parts._labels(settings):  # what an own part reads may have changed since
        if callable(part := parts.OWN_PARTS.get(label)) and not label.endswith(
            now := fingerprint(part)
        ):
            pieces.append(now)
    read = [Path(getattr(settings, name, "")).expanduser() for name in ("word_vectors", "world")]
    if related := getattr(settings, "_task", None):
        read += sorted([*_ROOT.glob("related/*.py"), *_ROOT.glob(f"related/{related}/*.py")])
    for file in filter(Path.is_file, read):
        pieces.append(_file_digest(file, file.stat().st_mtime_ns, file.stat().st_size))
    return fingerprint(pieces)


def warn(message: str) -> None:
    """Every time, where Python would show a warning only once."""
    warnings.warn_explicit(message, UserWarning, "sgnutils", 0)


def say_other_code(folder: Path) -> None:
    warn(
        f"The run in {folder} came from other code: another release, or an edit to the library, "
        "a constant or a file that it read. To train afresh, delete it or name another folder."
    )
