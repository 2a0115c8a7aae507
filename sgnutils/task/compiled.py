"""The one way in which this package compiles a loop."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

from sgnutils.edits import SOURCE_AT_IMPORT

Function = TypeVar("Function", bound=Callable[..., Any])


def compiled(function: Function) -> Function:
    """Compile with Numba. Serial, because its parallel layer resets torch's thread count."""
    options: dict[str, Any] = {"nogil": True, "error_model": "numpy"}
    try:
        dispatcher: Any = numba.njit(cache=True, **options)(function)
    except RuntimeError:  # no folder is writable, so compile anew in each process
        return cast(Function, numba.njit(**options)(function))
    # Numba would notice only edits to the function's own file, and not to a constant elsewhere.
    if hasattr(dispatcher, "_cache"):
        dispatcher._cache._cache_file._source_stamp = SOURCE_AT_IMPORT
    return cast(Function, dispatcher)
