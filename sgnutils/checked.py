"""A base for settings dataclasses that refuses wrong names, types and ranges."""

import dataclasses
import difflib
import numbers
import os
from collections.abc import Iterable
from typing import Any, Literal, Self, get_args, get_origin

from sgnutils import parts


def suggestion(word: str, known: Iterable[str], otherwise: str = "") -> str:
    """The tail of an error message: the nearest known name, or else all of them."""
    names = list(known)
    nearest = difflib.get_close_matches(word, names, n=1)
    if nearest:
        return f"did you mean {nearest[0]!r}?"
    return otherwise or f"choose from {', '.join(names)}"


def bounded(default: Any, low: float, high: float) -> Any:
    """A field whose numbers must lie in [low, high]."""
    return dataclasses.field(default=default, metadata={"range": (low, high)})


def part(*built_in: str) -> Any:
    """A field that names a built-in part, by default the first, or takes a user's own."""
    return dataclasses.field(default=built_in[0], metadata={"built_in": built_in})


def _part_label(name: str, value: Any, built_in: tuple[str, ...]) -> str:
    if hasattr(value, "state_dict") and not isinstance(value, type):
        raise ValueError(f"{name} takes the class {type(value).__name__}, not an instance of it")
    if callable(value):
        return parts.register(value)
    if not isinstance(value, str) or not (value in built_in or parts.is_own(value)):
        raise ValueError(f"{name} cannot be {value!r}: {suggestion(str(value), built_in)}")
    return str(value)


def _converted(name: str, value: Any, kind: Any, limits: tuple[float, float]) -> Any:
    """`value` as a plain Python value of type `kind`: NumPy scalars would break checkpoints."""
    if get_origin(kind) is Literal:
        if not isinstance(value, str) or value not in get_args(kind):
            raise ValueError(
                f"{name} cannot be {value!r}: {suggestion(str(value), get_args(kind))}"
            )
        return str(value)
    if get_origin(kind) is tuple:
        kinds = get_args(kind)
        if not isinstance(value, tuple | list) or len(value) != len(kinds):
            raise ValueError(f"{name} must hold {len(kinds)} values, not {value!r}")
        return tuple(_converted(name, v, k, limits) for v, k in zip(value, kinds, strict=True))
    if kind in (int, float):
        wanted, noun = (
            (numbers.Integral, "whole number") if kind is int else (numbers.Real, "number")
        )
        low, high = limits
        if (
            isinstance(value, bool)
            or not isinstance(value, wanted)
            or not low <= kind(value) <= high
        ):
            raise ValueError(f"{name} must be a {noun} from {low} to {high}, not {value!r}")
        return kind(value)
    if kind is str and isinstance(value, os.PathLike):
        return os.fspath(value)
    if not isinstance(value, kind):
        raise ValueError(f"{name} must be a {kind.__name__}, not {value!r}")
    return value


@dataclasses.dataclass(frozen=True, kw_only=True)
class Checked:
    def __post_init__(self) -> None:
        for field in dataclasses.fields(self):
            value, limits = getattr(self, field.name), field.metadata.get("range", (0, 10**12))
            if "built_in" in field.metadata:
                value = _part_label(field.name, value, field.metadata["built_in"])
            value = _converted(field.name, value, field.type, limits)
            object.__setattr__(self, field.name, value)

    def replace(self, **changes: Any) -> Self:
        """A copy with some settings changed."""
        known = self.to_dict()
        for name in changes:
            if name not in known:
                raise ValueError(f"unknown setting {name!r}: {suggestion(name, known)}")
        return dataclasses.replace(self, **changes)

    def to_dict(self) -> dict[str, Any]:
        return dataclasses.asdict(self)
