"""The room's checkpoints."""

from pathlib import Path
from typing import Any

from sgnutils.rl.checkpoints import FORMAT, FORMAT_VERSION, read_checkpoint, save_checkpoint
from sgnutils.training.settings import Settings

__all__ = ["FORMAT", "FORMAT_VERSION", "load_checkpoint", "save_checkpoint"]


def load_checkpoint(path: Path) -> dict[str, Any]:
    """The saved dictionary, with its "settings" as a Settings."""
    return _of_the_room(read_checkpoint(path), path)


def _of_the_room(record: dict[str, Any], path: Path) -> dict[str, Any]:
    if record.get("task", "room") != "room":
        raise ValueError(f"{path} is from the task {record['task']}, and not from the room")
    return record | {"settings": Settings._restored(record["settings"], path)}
