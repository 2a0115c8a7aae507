"""A digest of a user's function or class, which changes when its code or its constants do.

Source text will not serve: a class in a notebook has none, and it leaves out the values of globals.
"""

import dis
import functools
import hashlib
import pickle
import sys
import sysconfig
from collections.abc import Iterator, Mapping
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

from sgnutils._moved import OLD_PATHS

_INSTALLED = tuple(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib"))
_BOOKKEEPING = {
    "__dict__",
    "__doc__",
    "__firstlineno__",
    "__module__",
    "__slotnames__",
    "__weakref__",
    "_abc_impl",
}


def fingerprint(thing: object) -> str:
    """The same in every process, wherever in a notebook the definition stands."""
    return hashlib.sha256("\0".join(_pieces(thing, ())).encode()).hexdigest()[:12]


def _pieces(thing: Any, within: tuple[int, ...]) -> Iterator[str]:
    if id(thing) in within:  # recursion, or a method that names its class
        return
    label, members = _opened(thing)
    yield f"{label}/{len(members)}"
    for member in members:
        yield from _pieces(member, (*within, id(thing)))


def _opened(thing: Any) -> tuple[str, list[Any]]:
    """What a thing is, and what it is made of."""
    match thing:
        case str() if hasattr(thing, "function"):  # a user's superlative
            return str(thing), [thing.function]
        case None | str() | bytes() | int() | float() | complex():
            return repr(thing), []
        case ModuleType() if _is_installed(thing.__name__) or thing.__package__:
            return OLD_PATHS.get(thing.__name__, thing.__name__), []
        case ModuleType():  # a user's own file of helpers
            return "module", sorted(item for item in vars(thing).items() if item[0][:2] != "__")
        case list() | tuple():
            return "sequence", list(thing)
        case set() | frozenset():
            return "set", sorted(map(fingerprint, thing))
        case Mapping():
            return "mapping", list(thing.items())
        case CodeType():
            return thing.co_code.hex(), [thing.co_consts, thing.co_names]
        case FunctionType() | type() if _is_installed(thing.__module__):
            return f"{OLD_PATHS.get(thing.__module__, thing.__module__)}.{thing.__qualname__}", []
        case FunctionType():
            attributes = [vars(thing)] if vars(thing) else []
            return "function", [
                thing.__code__,
                thing.__defaults__,
                *_surroundings(thing),
                *attributes,
            ]
        case type():
            body = {key: value for key, value in vars(thing).items() if key not in _BOOKKEEPING}
            return "class", [thing.__bases__, sorted(body.items())]
        case property():
            return "property", [thing.fget]
        case staticmethod() | classmethod():
            return type(thing).__name__, [thing.__func__]
        case functools.partial():
            return "partial", [thing.func, thing.args, thing.keywords]
        case functools.cached_property():
            return "property", [thing.func]
        case MethodType():
            return "method", [thing.__func__, thing.__self__]
    if hasattr(thing, "__wrapped__"):  # cached or compiled
        return "wrapped", [thing.__wrapped__]
    if hasattr(thing, "detach"):  # a tensor, whose pickle holds its address
        thing = thing.detach().cpu().numpy()
    if hasattr(thing, "tobytes"):
        return hashlib.sha256(thing.tobytes()).hexdigest(), [getattr(thing, "shape", None)]
    try:
        recipe = thing.__reduce_ex__(2)  # how pickle would rebuild it
    except (TypeError, pickle.PicklingError):
        return type(thing).__qualname__, []
    if isinstance(recipe, str):
        return recipe, []
    return "object", [list(step) if isinstance(step, Iterator) else step for step in recipe]


def _surroundings(function: FunctionType) -> list[Any]:
    """The values that a function takes from outside its own code."""
    used = {name: function.__globals__.get(name) for name in _names(function.__code__)}
    cells = [cell.cell_contents for cell in function.__closure__ or ()]
    return [function.__kwdefaults__, used, cells]


def _names(code: CodeType) -> Iterator[str]:
    yield from (i.argval for i in dis.get_instructions(code) if i.opname == "LOAD_GLOBAL")
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)


def _is_installed(module: str | None) -> bool:
    package = (module or "__main__").partition(".")[0]
    if package in ("sgnutils", *sys.stdlib_module_names):
        return True
    file = getattr(sys.modules.get(package), "__file__", None) or ""
    return package != "__main__" and (file.startswith(_INSTALLED) or "-packages" in file)
