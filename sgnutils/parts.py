"""A user's own fusion, encoder or reward, as a setting.

Settings hold only text, so that a checkpoint holds no code. An own part is stored as
"name@fingerprint", and this process remembers what that stands for.
"""

import re
from collections.abc import Callable, Mapping
from typing import Any

from sgnutils.fingerprint import fingerprint

Part = Callable[..., Any]
OWN_PARTS: dict[str, Part] = {}


def register(part: Part) -> str:
    name = getattr(getattr(part, "func", part), "__name__", type(part).__name__)
    label = f"{name.strip('<>')}@{fingerprint(part)}"
    OWN_PARTS[label] = part
    return label


def named_in(settings: Any) -> dict[str, Part]:
    """The own parts that some settings use, by the name of the setting."""
    return {name: OWN_PARTS[label] for name, label in vars(settings).items() if label in OWN_PARTS}


def is_own(label: str) -> bool:
    return bool(re.fullmatch(r".+@[0-9a-f]{12}", label))


def find(setting: str, label: str, built_in: Mapping[str, Part]) -> Part:
    if label in built_in:
        return built_in[label]
    if label not in OWN_PARTS:
        name = label.rpartition("@")[0]
        raise ValueError(
            f"{setting} is your own {name}, whose code is not stored with an agent: "
            f"define it, and pass it as in load_agent(folder, {setting}={name})"
        )
    return OWN_PARTS[label]
