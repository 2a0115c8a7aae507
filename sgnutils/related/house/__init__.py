"""A house with CHALET's rules (Yan et al., 2018) and ALFRED's tasks (Shridhar et al., 2020).

See docs/house.md.
"""

import importlib
from typing import Any

# Loaded on use, so that the house's rules need no torch.
_HOMES = {
    "Client": "_server",
    "DataUnavailable": "_annotations",
    "Goal": "_goals",
    "House": "_house",
    "Interaction": "_house",
    "annotations": "_annotations",
    "conditions": "_goals",
    "manipulation_f1": "_metrics",
    "navigation_error": "_metrics",
    "parse_goal": "_parser",
    "plan": "_goals",
    "replay": "_recordings",
    "save_recording": "_recordings",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)
