"""What has been changed in the library: in its files, or from a cell since it was imported.

Each module is noted as it is imported. Any function, method or constant that differs from that
note has been patched. A name in lower case may hold a cache, so its contents are not compared.

An assignment from a cell reaches every module that has imported the name. Where it could not
take full effect, as in compiled code, it is refused.
"""

import contextlib
import dis
import hashlib
import importlib
import inspect
import itertools
import re
import sys
from collections.abc import Callable, Iterator
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple, cast

_ROOT = Path(__file__).parent
_TRAINING_CODE = ("checked", "parts", "rl", "task", "models", "training", "related")
_WATCHED = re.compile(rf"sgnutils\.({'|'.join(_TRAINING_CODE)})\b")
_GEOMETRY = ("sgnutils.task.room", "sgnutils.task.render")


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


_imported_from: dict[Place, Place] = {}
_built_in: set[Place] = set()  # their values have gone into compiled code, or into other constants


def _instructions(code: CodeType, into: Callable[[CodeType], bool]) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for inner in code.co_consts:
        if isinstance(inner, CodeType) and into(inner):
            yield from _instructions(inner, into)


def note_compiled(function: Any) -> None:
    for step in _instructions(function.__code__, lambda _: True):
        if step.opname == "LOAD_GLOBAL":
            _built_in.add(Place(function.__module__, "", step.argval))


def _note_uses(module: str, code: CodeType) -> None:
    """What a module imports, and the constants that it reads as it is imported."""

    def runs_at_once(inner: CodeType) -> bool:  # a class's body, or a comprehension
        return not inner.co_flags & inspect.CO_NEWLOCALS or inner.co_name.endswith(
            ("comp>", "expr>")
        )

    for step, following in itertools.pairwise(_instructions(code, runs_at_once)):
        if step.opname == "IMPORT_NAME":
            source = step.argval
        elif step.opname == "IMPORT_FROM":
            _imported_from[Place(module, "", following.argval)] = Place(source, "", step.argval)
        elif step.opname in ("LOAD_NAME", "LOAD_GLOBAL") and step.argval.isupper():
            _built_in.add(Place(module, "", step.argval))


def _home(place: Place) -> Place:
    return _home(_imported_from[place]) if place in _imported_from else place


def _assign(module: ModuleType, name: str, value: Any) -> None:
    """In this module, and in all that have imported the name from it."""
    place, old = Place(module.__name__, "", name), vars(module).get(name, value)
    for other in (other for other in _imported_from if _home(other) == place):
        if vars(importer := sys.modules[other.module]).get(other.name) is old:
            vars(importer)[other.name] = value
    vars(module)[name] = value


class _WatchedModule(ModuleType):
    def __setattr__(self, name: str, value: Any) -> None:
        home, old = _home(Place(self.__name__, "", name)), vars(self).get(name, value)
        copies = [other for other in _imported_from if _home(other) == home]
        geometry = name.isupper() and home.module.startswith(_GEOMETRY)
        if old is not value and (geometry or _built_in & {home, *copies}):
            raise AttributeError(
                f"{name} is built into compiled code or other constants, so a cell cannot change "
                f"it: edit {home.module.replace('.', '/')}.py, and restart Python"
            )
        _assign(self, name, value)

    def __reduce__(self) -> tuple:
        return importlib.import_module, (self.__name__,)


class _Watcher(SourceFileLoader):
    @staticmethod
    def find_spec(name: str, path: Any, target: ModuleType | None = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if _WATCHED.match(name) else None
        if spec and spec.origin:
            spec.loader = _Watcher(name, spec.origin)
        return spec

    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        _note_uses(module.__name__, cast(CodeType, self.get_code(module.__name__)))
        module.__class__ = _WatchedModule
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
    elif place.owner:
        setattr(_holder(place), place.name, value)
    else:  # never refused: the other process may have changed a table in place, such as PRESETS
        _assign(_holder(place), place.name, value)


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
