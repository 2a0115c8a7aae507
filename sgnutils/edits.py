"""What has been changed in the library: in its files, or from a cell since it was imported.

Each module is noted as it is imported. Any function, method or constant that differs from that
note has been patched. A name in lower case may hold a cache, so its contents are not compared.
"""

import contextlib
import hashlib
import importlib
import re
import sys
from collections.abc import Iterator
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any, NamedTuple

_ROOT = Path(__file__).parent
_TRAINING_CODE = ("checked", "parts", "rl", "task", "models", "training", "related")
_WATCHED = re.compile(rf"sgnutils\.({'|'.join(_TRAINING_CODE)})\b")


class Place(NamedTuple):
    module: str
    owner: str  # a class, or "" for the module itself
    name: str

    def __str__(self) -> str:
        return ".".join(filter(None, self))


class _Absent:
    """Stands for a name that has been deleted."""


def source_digest() -> str:
    """Of all the files whose code can affect a run."""
    digest = hashlib.sha256()
    for name in _TRAINING_CODE:
        for file in sorted([*_ROOT.glob(f"{name}.py"), *_ROOT.glob(f"{name}/**/*.py")]):
            if file.stem.isidentifier():  # unlike Jupyter's copies, and an editor's lock files
                digest.update(file.read_text("utf-8").encode())
    return digest.hexdigest()[:16]


SOURCE_AT_IMPORT = source_digest()
# By module and place: the value, which keeps its id in use, and its state.
_as_imported: dict[str, dict[Place, tuple[Any, Any]]] = {}


def _state(value: Any, contents: bool) -> Any:
    match value:
        case None | str() | bytes() | int() | float() | complex():
            return repr(value)
        case FunctionType():
            return (
                id(value),
                value.__code__,
                _state([value.__defaults__, value.__kwdefaults__], True),
            )
        case dict() if contents:
            return _state(list(value.items()), contents)
        case list() | tuple() | set() if contents:
            return [_state(member, contents) for member in value]
    is_array = contents and type(value).__name__ in ("ndarray", "Tensor")
    return repr(value.tolist()) if is_array else id(value)


def _members(module: ModuleType) -> Iterator[tuple[Place, Any]]:
    owners: dict[str, Any] = {"": module}
    for name, value in vars(module).items():
        if isinstance(value, type) and value.__module__ == module.__name__:
            owners[name] = value
    for owner, holder in owners.items():
        for name, value in vars(holder).items():
            # Python itself adds such names later, as it does a package's submodules.
            bookkeeping = name.startswith("__") and not callable(value)
            if not bookkeeping and not (isinstance(value, ModuleType) and name.islower()):
                yield Place(module.__name__, owner, name), value


def _note(place: Place, value: Any) -> tuple[Any, Any]:
    """A name that was imported from another module shares its note, lest it bring a patch along."""
    for module, notes in _as_imported.items():
        source = Place(module, "", place.name)
        if not place.owner and source in notes and _value_at(source) is value:
            return notes[source]
    return value, _state(value, place.name.isupper())


class _Watcher(SourceFileLoader):
    @staticmethod
    def find_spec(name: str, path: Any, target: ModuleType | None = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if _WATCHED.match(name) else None
        if spec and spec.origin:
            spec.loader = _Watcher(name, spec.origin)
        return spec

    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        _as_imported.pop(module.__name__, None)  # it is being reloaded
        notes = {place: _note(place, value) for place, value in _members(module)}
        _as_imported[module.__name__] = notes


sys.meta_path.insert(0, _Watcher)  # type: ignore[arg-type]


def _holder(place: Place) -> Any:
    module = importlib.import_module(place.module)
    return getattr(module, place.owner) if place.owner else module


def _value_at(place: Place) -> Any:
    return vars(_holder(place)).get(place.name, _Absent)


def patches() -> dict[Place, Any]:
    """All that differs from the library as it was imported, with its present value."""
    found = {}
    for module, notes in list(_as_imported.items()):
        now = dict(_members(importlib.import_module(module)))
        for place in sorted(notes.keys() | now.keys()):
            value = now.get(place, _Absent)
            if place not in notes or _state(value, place.name.isupper()) != notes[place][1]:
                found[place] = value
    # A class that was replaced as a whole brings its own members.
    return {p: v for p, v in found.items() if Place(p.module, "", p.owner) not in found}


def _set(place: Place, value: Any) -> None:
    if value is _Absent:
        delattr(_holder(place), place.name)
    else:
        setattr(_holder(place), place.name, value)


@contextlib.contextmanager
def applied(changes: dict[Place, Any]) -> Iterator[None]:
    """Repeat another process's `patches()` here, for a while."""
    before = {place: _value_at(place) for place in changes}
    try:
        for place, value in changes.items():
            _set(place, value)
        yield
    finally:
        for place, value in before.items():
            _set(place, value)
