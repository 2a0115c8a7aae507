"""One row of a related task's results: which runs are recorded, and where."""

import re
from typing import Any, NamedTuple


class Experiment(NamedTuple):
    group: str  # such as a world
    variant: str
    settings: Any
    ships: str = ""  # its best seed on validation is the shipped agent of this name

    @property
    def path(self) -> str:
        return re.sub(r"[^a-z0-9/]+", "-", f"{self.group}/{self.variant}".lower())
