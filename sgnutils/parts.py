"""A user's own network, loss, reward or other part, as a setting.

Settings hold the part itself. A file holds no code, so it gets a label, "name@number". Settings
that were read from a file hold that label, until the part is passed again.
"""

import contextlib
import functools
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from types import CellType, CodeType, FunctionType
from typing import TYPE_CHECKING, Any

from sgnutils.files import digest

Part = Callable[..., Any]
if TYPE_CHECKING:
    Choice = Any  # the name of a built-in part, or a user's own, or its label
else:
    Choice = str  # which is all that the command line can give

_LIST = "a list"


@dataclass(frozen=True)
class Listed:
    """A list of a user's, which counts by a digest of its content."""

    items: tuple[Any, ...] = field(compare=False)
    digest: str

    def __repr__(self) -> str:
        return f"<a list of {len(self.items)}>"


def is_label(value: object) -> bool:
    return isinstance(value, str) and bool(re.fullmatch(r".+@[0-9a-f]{12}", value))


def is_own(value: object) -> bool:
    return callable(value) or isinstance(value, Listed) or is_label(value)


def is_list(value: object) -> bool:
    return is_own(value) and name_of(value) == _LIST


def is_code(value: object) -> bool:
    return is_own(value) and not is_list(value)


def name_of(value: Any) -> str:
    if isinstance(value, str):
        return value.rpartition("@")[0] if is_label(value) else value
    if isinstance(value, Listed):
        return _LIST
    return getattr(getattr(value, "func", value), "__name__", type(value).__name__).strip("<>")


def labelled(value: Any) -> Any:
    """The value of a setting, as a file holds it."""
    if isinstance(value, tuple):
        return tuple(map(labelled, value))
    if isinstance(value, Listed):
        return f"{_LIST}@{value.digest}"
    return f"{name_of(value)}@{digest(_outline(value))}" if callable(value) else value


def _outline(part: Any) -> Any:
    """Enough to tell most parts of one name apart. It cannot know what else the code may read."""
    match part:
        case functools.partial():
            return _outline((part.func, part.args, *sorted(part.keywords.items())))
        case type():
            return [_outline(each) for _, each in sorted(vars(part).items()) if callable(each)]
        case FunctionType():
            cells = [cell.cell_contents for cell in part.__closure__ or () if cell != CellType()]
            numbers = [each for each in cells if isinstance(each, int | float | str)]
            return _outline((part.__code__, part.__defaults__, *numbers))
        case CodeType():
            return _outline((part.co_code, part.co_names, part.co_consts))
        case tuple():
            return [*map(_outline, part)]
    return part if isinstance(part, int | float | str | bytes) else type(part).__name__


def own_parts(settings: Any) -> list[Any]:
    """All of a user's parts in some settings, or their labels."""
    values = (v if isinstance(v, tuple) else [v] for v in settings.by_name().values())
    return [each for value in values for each in value if is_own(each)]


def find(setting: str, value: Any, built_in: Mapping[str, Part]) -> Any:
    if isinstance(value, Listed):
        return value.items
    if callable(value):
        return value
    if value in built_in:
        return built_in[value]
    if is_list(value):
        raise CodeMissing(
            f"the setting {setting} is a file or a list of your own, which is not stored with a "
            f"run: pass it again, as in load_agent(folder, {setting}=FILE), "
            f"or sgn train --{setting} FILE"
        )
    raise CodeMissing(
        f"{setting} is your own {name_of(value)}, whose code is not stored with an agent: "
        f"pass it again, as in load_agent(folder, {setting}={name_of(value)})"
    )


class CodeMissing(ValueError):
    pass


@contextlib.contextmanager
def expecting(contract: str) -> Iterator[None]:
    """Turn the errors of a part with the wrong shape into one that says what was expected."""
    try:
        yield
    except (AttributeError, LookupError, RuntimeError, TypeError) as error:
        if type(error).__name__ == "OutOfMemoryError":
            raise
        raise ValueError(f"{contract}. But: {type(error).__name__}: {error}") from error
