"""Which related task a name, some settings or a file belongs to.

As with Gymnasium's entry points, a task is imported only when it is asked for.
"""

import importlib
from typing import Any

_PACKAGE = "sgnutils.related"
_PREFIXES = {"lilgym": "lilgym-", "text_game": "mud-", "house": "house-"}  # of presets and agents


def task(name: object) -> Any:
    """The task that a run's files name, or None if it is not a related one."""
    known = isinstance(name, str) and name in _PREFIXES
    return importlib.import_module(f"{_PACKAGE}.{name}._task").TASK if known else None


def tasks() -> list[Any]:
    return [task(name) for name in _PREFIXES]


def of_preset(name: object) -> Any:
    return task(next((k for k, start in _PREFIXES.items() if str(name).startswith(start)), None))


def of_settings(settings: object) -> Any:
    return task(getattr(settings, "_task", None))
