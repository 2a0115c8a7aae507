"""A user's own network, loss, reward or other part, as a setting.

Settings hold only text, so that a checkpoint holds no code. An own part is stored as
"name@fingerprint", and this process remembers what that stands for.
"""

import contextlib
import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from sgnutils.fingerprint import fingerprint

Part = Callable[..., Any]
OWN_PARTS: dict[str, Part] = {}


def _name(part: Part) -> str:
    return getattr(getattr(part, "func", part), "__name__", type(part).__name__).strip("<>")


def register(part: Part) -> str:
    label = f"{_name(part)}@{fingerprint(part)}"
    OWN_PARTS[label] = part
    return label


def named_in(settings: Any) -> dict[str, Any]:
    """The own parts that some settings use, by the name of the setting."""
    found: dict[str, Any] = {}
    for name, value in vars(settings).items():
        if isinstance(value, tuple) and any(label in OWN_PARTS for label in value):
            found[name] = tuple(OWN_PARTS.get(label, label) for label in value)
        elif value in OWN_PARTS:
            found[name] = OWN_PARTS[value]
    return found


def _labels(settings: Any) -> list[str]:
    """Those of all the own parts in some settings, whether or not this process has their code."""
    values = (v if isinstance(v, tuple) else [v] for v in vars(settings).values())
    return [label for value in values for label in value if is_own(str(label))]


def is_own(label: str) -> bool:
    return bool(re.fullmatch(r".+@[0-9a-f]{12}", label))


def find(setting: str, label: str, built_in: Mapping[str, Part]) -> Part:
    if label in built_in:
        return built_in[label]
    if label not in OWN_PARTS:
        name = label.rpartition("@")[0]
        raise _CodeMissing(
            f"{setting} is your own {name}, whose code is not stored with an agent: "
            f"define it, and pass it as in load_agent(folder, {setting}={name})"
        )
    return OWN_PARTS[label]


class _CodeMissing(ValueError):
    pass


@contextlib.contextmanager
def _expecting(contract: str) -> Iterator[None]:
    """Turn the errors of a part with the wrong shape into one that says what was expected."""
    try:
        yield
    except (AttributeError, LookupError, RuntimeError, TypeError) as error:
        if type(error).__name__ == "OutOfMemoryError":
            raise
        raise ValueError(f"{contract}. But: {type(error).__name__}: {error}") from error
