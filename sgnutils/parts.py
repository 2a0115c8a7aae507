"""A user's own network, loss, reward or other part, as a setting.

Settings hold only text, so that a checkpoint holds no code. An own part is stored as
"name@number", and this process remembers what that stands for. The number is random: it tells
two parts of one name apart, and says nothing of their code.
"""

import contextlib
import re
import secrets
from collections.abc import Callable, Iterator, Mapping
from typing import Any

Part = Callable[..., Any]


LISTED = "a list"  # the name of listed episodes, whose number is a digest of their content

by_label: dict[str, Any] = {}


def name_of(part: Part) -> str:
    return getattr(getattr(part, "func", part), "__name__", type(part).__name__).strip("<>")


def register(part: Part) -> str:
    known = (label for label, other in by_label.items() if other is part)
    label = next(known, f"{name_of(part)}@{secrets.token_hex(6)}")
    by_label[label] = part
    return label


def is_own(label: object) -> bool:
    return isinstance(label, str) and bool(re.fullmatch(r".+@[0-9a-f]{12}", label))


def is_code(label: object) -> bool:
    return is_own(label) and without_number(label) != LISTED


def without_number(label: object) -> str:
    return str(label).rpartition("@")[0]


def own_labels(settings: Any) -> list[str]:
    """Those of all the own parts in some settings, whether or not this process has their code."""
    values = (v if isinstance(v, tuple) else [v] for v in vars(settings).values())
    return [label for value in values for label in value if is_own(label)]


def find(setting: str, label: str, built_in: Mapping[str, Part]) -> Part:
    if label in built_in:
        return built_in[label]
    if label not in by_label:
        name = without_number(label)
        raise CodeMissing(
            f"{setting} is your own {name}, whose code is not stored with an agent: "
            f"define it, and pass it as in load_agent(folder, {setting}={name})"
        )
    return by_label[label]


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
