"""The one way in which this package compiles a loop."""

import contextlib
import pickle
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache

from sgnutils import edits

Function = TypeVar("Function", bound=Callable[..., Any])


class _Cache(FunctionCache):
    def __init__(self, function: Any) -> None:
        super().__init__(function)
        # Numba would notice only edits to the function's own file, and not to a constant elsewhere.
        self._cache_file._source_stamp = edits.SOURCE_AT_IMPORT

    def load_overload(self, *signature: Any) -> Any:
        try:
            return super().load_overload(*signature)
        except (EOFError, pickle.UnpicklingError):  # cut short, so compile it again
            return self.flush()


def compiled(function: Function) -> Function:
    """Compile with Numba. Serial, because its parallel layer resets torch's thread count."""
    edits.note_compiled(function)
    dispatcher: Any = numba.njit(nogil=True, error_model="numpy")(function)
    with contextlib.suppress(RuntimeError):  # no folder is writable, so compile in each process
        dispatcher._cache = _Cache(function)
    return cast(Function, dispatcher)
