"""A list that only grows, and whose copies share their past."""

import copy
import itertools
from collections.abc import Iterator, Sequence
from typing import Any


class History(Sequence):
    """A replay copies the house at every step, so a copy must not cost the length of its walk."""

    def __init__(self) -> None:
        self._shared, self._length = list[Any](), 0

    def copy(self) -> "History":
        return copy.copy(self)

    def append(self, item: Any) -> None:
        if len(self._shared) > self._length:  # another copy has gone on in its own way
            self._shared = list(self)
        self._shared.append(item)
        self._length += 1

    def __len__(self) -> int:
        return self._length

    def __iter__(self) -> Iterator[Any]:
        return itertools.islice(self._shared, self._length)

    def __getitem__(self, index: Any) -> Any:
        return (
            list(self)[index] if isinstance(index, slice) else self._shared[range(len(self))[index]]
        )

    def __eq__(self, other: object) -> bool:
        return isinstance(other, History | list) and list(self) == list(other)

    def __repr__(self) -> str:
        return repr(list(self))
