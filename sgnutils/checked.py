"""A base for settings dataclasses that refuses wrong names, types and ranges."""

import copy
import dataclasses
import difflib
import numbers
import os
import reprlib
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from decimal import Decimal
from types import UnionType
from typing import Any, ClassVar, Literal, NamedTuple, Self, get_args, get_origin

from rapidfuzz.distance import OSA

from sgnutils import parts


def suggestion(word: str, known: Iterable[str], otherwise: str = "", cutoff: float = 0.6) -> str:
    """The tail of an error message: the nearest known name, or else all of them."""
    names = list(known)
    if close := difflib.get_close_matches(word, names, 5, cutoff):
        # Two swapped letters are one slip, so "esat" means "east" and not "west".
        return f"did you mean {min(close, key=lambda name: OSA.distance(word, name))!r}?"
    return otherwise or f"choose from {', '.join(names)}"


def bounded(default: Any, low: float, high: float) -> Any:
    """A field whose numbers must lie in [low, high]."""
    return dataclasses.field(default=default, metadata={"range": (low, high)})


def part(*built_in: str) -> Any:
    """A field that names a built-in part, by default the first, or takes a user's own."""
    return dataclasses.field(default=built_in[0], hash=False, metadata={"built_in": built_in})


def abbreviated(value: Any) -> str:
    """Short, however large or deeply nested the value is."""
    huge = isinstance(value, int) and abs(value) > 10**30
    return "so huge a number" if huge else reprlib.repr(value)


def checked_number(name: str, value: Any, kind: type, low: float, high: float) -> Any:
    """1.0, "500000" and 5e5 are whole numbers too."""
    if getattr(value, "shape", None) in ((), (1,)):  # an array or a tensor with one number
        value = value.item()
    try:
        number = Decimal(value) if isinstance(value, str) else value
        real = isinstance(number, numbers.Real | Decimal) and not isinstance(number, bool)
        if real and low <= float(number) <= high and (kind is float or number == int(number)):
            return kind(number)
    except (ArithmeticError, ValueError):
        pass
    noun = "whole number" if kind is int else "number"
    raise ValueError(f"{name} must be a {noun} from {low} to {high}, not {abbreviated(value)}")


def require_memory(needs: dict[str, float]) -> None:
    """`needs` has the least bytes that each group of settings takes."""
    import psutil

    needed, installed = sum(needs.values()), psutil.virtual_memory().total
    if needed > installed:
        raise ValueError(
            f"these settings need at least {needed / 1e9:,.0f} GB of memory, and this machine has "
            f"{installed / 1e9:,.0f} GB: lower {max(needs, key=needs.__getitem__)}"
        )


def checked_part(name: str, value: Any, built_in: tuple[str, ...]) -> Any:
    if hasattr(value, "state_dict") and not isinstance(value, type):
        raise ValueError(f"{name} takes the class {type(value).__name__}, not an instance of it")
    if callable(value):
        return value
    if not isinstance(value, str) or not (value in built_in or parts.is_label(value)):
        raise not_among(name, value, built_in)
    return str(value)


def not_among(name: str, value: Any, known: tuple[str, ...]) -> ValueError:
    hint = suggestion(value if isinstance(value, str) else "", known)
    return ValueError(f"{name} cannot be {abbreviated(value)}: {hint}")


def _converted(name: str, value: Any, kind: Any, limits: tuple[float, float]) -> Any:
    """`value` as a plain Python value of type `kind`: NumPy scalars would break checkpoints."""
    if isinstance(kind, UnionType):  # with None
        return value if value is None else _converted(name, value, get_args(kind)[0], limits)
    if get_origin(kind) is Literal:
        if not isinstance(value, str) or value not in get_args(kind):
            raise not_among(name, value, get_args(kind))
        return str(value)
    if get_origin(kind) is tuple:
        kinds = get_args(kind)
        if not isinstance(value, tuple | list) or len(value) != len(kinds):
            raise ValueError(f"{name} must hold {len(kinds)} values, not {abbreviated(value)}")
        return tuple(_converted(name, v, k, limits) for v, k in zip(value, kinds, strict=True))
    if kind in (int, float):
        return checked_number(name, value, kind, *limits)
    if kind is str and isinstance(value, os.PathLike):
        return os.fspath(value)
    if not isinstance(value, kind):
        raise ValueError(f"{name} must be a {kind.__name__}, not {abbreviated(value)}")
    return value


def _field_value(field: dataclasses.Field, value: Any) -> Any:
    if "built_in" in field.metadata:
        return checked_part(field.name, value, field.metadata["built_in"])
    if "convert" in field.metadata:
        return field.metadata["convert"](field.name, value)
    return _converted(field.name, value, field.type, field.metadata.get("range", (0, 10**12)))


def refuse(faults: Iterable[str]) -> None:
    """All at once, so that one edit can mend them."""
    if listed := list(dict.fromkeys(faults)):
        raise ValueError("; ".join(listed))


class Rule(NamedTuple):
    """Some settings that do not apply in some case, so that a change to one must be refused."""

    names: Sequence[str]
    case: str  # in words, in which {s} stands for the settings
    holds: Callable[[Any], object]
    # Whether a preset's own value may stay. If not, it would be a part of the preset that is
    # dropped in silence, and so the user must turn it off.
    harmless: bool = False


@dataclasses.dataclass(frozen=True, kw_only=True)
class Checked:
    rules: ClassVar[tuple[Rule, ...]] = ()  # a class's own, beside those that it inherits
    _base: ClassVar[Any] = None

    def __post_init__(self) -> None:
        faults = []
        for field in dataclasses.fields(self):
            try:
                object.__setattr__(self, field.name, _field_value(field, getattr(self, field.name)))
            except ValueError as error:
                faults.append(str(error))
        refuse(faults or self.problems())

    def problems(self) -> Iterator[str]:
        """Every way in which these settings do not go together."""
        return self.breaches(rule for rule in self._all_rules() if not rule.harmless)

    def require_effect(self) -> None:
        """Refuse a change since the preset that has no effect. A later one may yet give it one."""
        refuse(self.breaches(rule for rule in self._all_rules() if rule.harmless))

    def _all_rules(self) -> list[Rule]:
        return [rule for kind in type(self).__mro__[::-1] for rule in vars(kind).get("rules", ())]

    def breaches(self, rules: Iterable[Rule]) -> Iterator[str]:
        for rule in (rule for rule in rules if rule.holds(self)):
            case, defaults = rule.case.format(s=self), type(self)
            changed = [n for n in rule.names if getattr(self, n) != getattr(defaults, n)]
            if rule.harmless:
                changed = [n for n in changed if getattr(self, n) != getattr(self.base, n)]
                yield from (f"{name} has no effect {case}" for name in changed)
            elif changed:
                yield f"{case} needs {', '.join(f'{n}={getattr(defaults, n)!r}' for n in changed)}"

    @property
    def base(self) -> Self:
        """The preset or the stored settings that these were made from, or else the defaults."""
        return self._base or type(self)()

    def as_base(self) -> Self:
        """A copy from which changes are counted, as they are from a preset."""
        return self._with_base(copy.copy(self), self)

    @staticmethod
    def _with_base(settings: Any, base: Any) -> Any:
        object.__setattr__(settings, "_base", base)
        return settings

    @classmethod
    def _refuse_unknown(cls, names: Iterable[str]) -> None:
        known = [field.name for field in dataclasses.fields(cls)]
        refuse(
            f"unknown setting {n!r}: {suggestion(str(n), known)}" for n in names if n not in known
        )

    @classmethod
    def restored(cls, saved: Mapping[str, Any], path: object) -> Self:
        """Settings as a file holds them. Those that it lacks are newer, and take their defaults."""
        try:
            cls._refuse_unknown(saved)
            return cls(**saved).as_base()
        except ValueError as error:
            raise ValueError(f"{path}: {error}") from None

    def replace(self, **changes: Any) -> Self:
        """A copy with some settings changed."""
        self._refuse_unknown(changes)
        return self._with_base(dataclasses.replace(self, **changes), self._base)

    def with_changes(self, **changes: Any) -> Self:
        """As `replace`, but a change that would have no effect is refused at once."""
        (changed := self.replace(**changes)).require_effect()
        return changed

    def by_name(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in dataclasses.fields(self)}

    def to_dict(self) -> dict[str, Any]:
        """Plain values, as a file holds them: a part of your own is there only by a label."""
        return {name: parts.labelled(value) for name, value in self.by_name().items()}


def warn(message: str) -> None:
    """Every time, where Python would show a warning only once."""
    warnings.warn_explicit(message, UserWarning, "sgnutils", 0)
