"""The library in memory must be the library on disk, or a run could not say what made it.

To see whether it is, a module's file is run again in a namespace of its own, and the two are
compared name by name.
"""

import dataclasses
import functools
import hashlib
import importlib.resources
import inspect
import sys
from collections.abc import Iterator, Mapping
from numbers import Number
from pathlib import Path
from re import Pattern
from types import FunctionType, ModuleType
from typing import Any

# What a cell can pass, in place of changing one of these modules.
_SETTING_FOR = {
    "rewards": "reward",
    "grammar": "superlatives",
    "generator": "episodes",
    "paper": "architecture",
    "policy": "architecture",
    "encoders": "encoder",
    "language": "language",
    "fusion": "fusion",
    "memory": "memory",
    "detector": "detector",
    "reader": "reader",
    "object_list": "object_list",
    "objects": "controller",
    "locating": "locator",
    "hindsight": "location_loss",
    "muon": "optimizer",
    "ppo": "extra_loss",
}
_NOT_CODE = ("PRESETS",)  # a run stores its settings, wherever they came from


class Source:
    """The modules and folders of a package whose code can affect a run. Make it on import."""

    def __init__(self, package: str, *members: str, stands_on: "Source | None" = None) -> None:
        self.package, self._members, self._below = package, members, stands_on
        self._root = Path(str(importlib.resources.files(package)))
        self._imported = self._files()
        self._copies: dict[str, tuple[Any, dict[str, Any]]] = {}
        self._was_edited = False
        below = stands_on.digest if stands_on else ""
        self.digest: str = _hashed(below + "".join(self._imported.values()))

    def _files(self) -> dict[Path, str]:
        patterns = [each for name in self._members for each in (f"{name}.py", f"{name}/**/*.py")]
        found = sorted(file for pattern in patterns for file in self._root.glob(pattern))
        # Jupyter's copies and an editor's lock files are no modules.
        found = [file for file in found if file.stem.isidentifier()]
        return {file: _hashed(file.read_text("utf-8")) for file in found}

    def _edited_files(self) -> list[Path]:
        edited = {file for file, _ in self._files().items() ^ self._imported.items()}
        return sorted(edited) + (self._below._edited_files() if self._below else [])

    def was_edited(self) -> bool:
        """Whether a file has ever been seen to differ. Compiled code may hold an undone edit."""
        self._was_edited = self._was_edited or bool(self._edited_files())
        return self._was_edited or bool(self._below and self._below._was_edited)

    def patches(self) -> list[str]:
        """The full names of all that differs from the files."""
        modules = list(self._modules())
        if any(self._copies.get(m.__name__, [m.__spec__])[0] is not m.__spec__ for m in modules):
            self._copies.clear()  # one was reloaded, and the others must import from it again
        found = [
            f"{module.__name__}.{name}"
            for module in modules
            for name in _differing(vars(module), self._copy_of(module), module.__name__)
        ]
        if found:
            self._copies.clear()  # a copy may have imported a patch, which may yet be undone
        return (self._below.patches() if self._below else []) + found

    def require_as_on_disk(self) -> None:
        for file in self._edited_files():
            raise ValueError(
                f"{file} has changed since it was imported: restart the kernel, or Python"
            )
        if patches := self.patches():
            jobs = [_SETTING_FOR[w] for w in ".".join(patches).split(".") if w in _SETTING_FOR]
            instead = f"pass your own as the setting {jobs[0]}" if jobs else "edit its file"
            raise ValueError(
                f"{patches[0]} has been patched or reloaded, but the library runs only as it is "
                f"on disk: restart the kernel, or Python. To change what it does, {instead}"
            )

    def _modules(self) -> Iterator[ModuleType]:
        for name, module in sorted(sys.modules.copy().items()):
            package, member, *_ = *name.split("."), ""
            if package == self.package and member in self._members:
                yield module

    def _copy_of(self, module: ModuleType) -> dict[str, Any]:
        if module.__name__ not in self._copies:
            file, names = str(module.__file__), {"__name__": module.__name__}
            code = compile(Path(file).read_bytes(), file, "exec", dont_inherit=True)
            try:
                exec(code, names := names | {"__file__": file})
            except Exception:  # it imports something that has been patched, which is named too
                names = {}
            self._copies[module.__name__] = module.__spec__, names
        return self._copies[module.__name__][1]


def _hashed(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def _differing(live: Mapping[str, Any], copy: Mapping[str, Any], module: str) -> Iterator[str]:
    for name in sorted(live.keys() | copy.keys()):
        ours, theirs = live.get(name, NotImplemented), copy.get(name, NotImplemented)
        # Python itself adds such names as it goes, and a package's submodules too.
        added = name.startswith("__") and not callable(ours) and not callable(theirs)
        added |= isinstance(ours, ModuleType) and name not in copy
        # Such as a cache, or the `metadata` that Gymnasium writes into.
        fills_up = name.islower() and type(ours) is type(theirs) in (dict, list, set)
        if ours is theirs or added or fills_up or name in _NOT_CODE:
            continue
        if _outline(ours, module) != _outline(theirs, module):
            yield name
        elif isinstance(ours, type):
            yield from (f"{name}.{each}" for each in _differing(vars(ours), vars(theirs), module))


def _outline(value: Any, module: str) -> Any:
    """Something that is equal for two values if the same lines of this module made them."""
    home = str(getattr(value, "__module__", ""))
    parts: Any
    match value:
        case type() | FunctionType() if home != module and home.startswith("sgn"):
            return id(value)  # imported, so only a reload would make it another object
        case type():
            return home, value.__qualname__
        case FunctionType():
            parts = value.__defaults__, value.__kwdefaults__, vars(value)
            flags = value.__code__.co_flags | inspect.CO_OPTIMIZED  # a profiler has Numba clear it
            return value.__code__.replace(co_flags=flags), _outline(parts, module)
        case None | str() | bytes() | Number() | range() | Path() | Pattern():
            return repr(value)
        case list() | tuple():
            return [_outline(member, module) for member in value]
        case set() | frozenset():
            return sorted(repr(_outline(member, module)) for member in value)
        case Mapping():
            parts = list(value.items())
        case property():
            parts = value.fget, value.fset
        case functools.partial():
            parts = value.func, value.args, value.keywords
        case functools.cached_property():
            parts = value.func
        case _ if dataclasses.is_dataclass(value):
            parts = [getattr(value, field.name) for field in dataclasses.fields(value)]
        case _ if type(value).__name__ in ("ndarray", "Tensor"):
            return repr(value.tolist())
        case _:
            parts = getattr(value, "__name__", None), getattr(value, "__wrapped__", None)
    return type(value).__name__, _outline(parts, module)


ROOM = Source("sgnutils", "task")
LIBRARY = Source(
    "sgnutils", "checked", "migrations", "parts", "rl", "models", "training", stands_on=ROOM
)
