"""The one way in which this package compiles a loop.

Numba's own cache would notice an edit to a function's file, but not one to a constant in another
file. So each cached function is named after a hash of all the source that it may read.
"""

import contextlib
import functools
import pickle
from collections.abc import Callable
from pathlib import Path
from types import FunctionType
from typing import Any, TypeVar, cast

import numba
from numba.extending import overload

from sgnutils.source import LIBRARY, ROOM, Source

Function = TypeVar("Function", bound=Callable[..., Any])

# Serial, because Numba's parallel layer resets torch's thread count.
_OPTIONS: Any = {"nogil": True, "error_model": "numpy"}


class _Uncacheable(Exception):
    pass


def compiled(function: Function, source: Source = LIBRARY) -> Function:
    """Compile with Numba on first use, and keep the result on disk until the source changes."""
    if function.__module__.startswith("sgnutils.task."):
        source = ROOM  # it imports nothing from above, so an edit there need not compile it again
    dispatcher: Any = None

    @functools.wraps(function)
    def call(*arguments: Any) -> Any:
        nonlocal dispatcher
        try:
            dispatcher = dispatcher or _cached(function, source)
            return dispatcher(*arguments)
        except (OSError, EOFError, pickle.UnpicklingError):  # a full disk, or a file cut short
            _delete_files(dispatcher, lambda name: True)
        except _Uncacheable:
            pass
        dispatcher = numba.njit(**_OPTIONS)(function)
        return dispatcher(*arguments)

    overload(call, _OPTIONS, strict=False)(lambda *_: function)  # for callers that are compiled
    return cast(Function, call)


def _call_it(*arguments: Any) -> Any:
    return it(*arguments)  # type: ignore[name-defined]  # noqa: F821


def _cached(function: Any, source: Source) -> Any:
    if source.was_edited() or numba.config.DISABLE_JIT:  # type: ignore[attr-defined]
        raise _Uncacheable

    def about_to_compile(*_: Any) -> Any:
        if source.was_edited():
            raise _Uncacheable
        source.require_as_on_disk()
        return function

    def it() -> None:
        """Numba asks what this stands for only when the cache has no answer."""

    overload(it, _OPTIONS, strict=False)(about_to_compile)
    caller = FunctionType(_call_it.__code__, {"__name__": __name__, "it": it})
    caller.__name__ = f"{function.__module__}.{function.__name__}".replace(".", "_")
    caller.__qualname__ = f"{caller.__name__}_at_{source.digest}"
    try:
        dispatcher = numba.njit(cache=True, **_OPTIONS)(caller)
    except RuntimeError:  # no folder is writable
        raise _Uncacheable from None
    _delete_files(dispatcher, lambda name: source.digest not in name)
    return dispatcher


def _delete_files(dispatcher: Any, unwanted: Callable[[str], bool]) -> None:
    with contextlib.suppress(OSError):
        for file in Path(dispatcher.stats.cache_path).glob(f"*.{dispatcher.__name__}_at_*.nb[ic]"):
            if unwanted(file.name):
                file.unlink()
