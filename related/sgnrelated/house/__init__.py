"""A house with CHALET's rules (Yan et al., 2018) and ALFRED's tasks (Shridhar et al., 2020).

See docs/house.md.
"""

import importlib
from typing import Any

# Loaded on use, so that the house's rules need no torch.
_HOMES = {
    "Client": "server",
    "DataUnavailable": "alfred",
    "Goal": "goals",
    "House": "rules",
    "Interaction": "rules",
    "annotations": "alfred",
    "conditions": "goals",
    "manipulation_f1": "metrics",
    "navigation_error": "metrics",
    "parse_goal": "parser",
    "plan": "goals",
    "replay": "recordings",
    "save_recording": "recordings",
    "understand": "understanding",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)
