"""What every benchmark notes down, and where."""

from pathlib import Path

from sgnutils.files import DATA


def destination(record: bool) -> Path:
    """The shipped results are replaced only when asked."""
    return DATA if record else Path("runs") / "data"
