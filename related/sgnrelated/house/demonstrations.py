"""The planner's demonstrations as arrays. Each is rendered once, and then read from a file."""

import io
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock

from sgnrelated import DATA, SOURCE
from sgnrelated.house.envs import ACTIONS, STOP, Game
from sgnutils.files import digest, write_atomically

_FOLDER = Path("runs", "house-demonstrations")


def _digest() -> str:
    """Other code or other houses get another folder."""
    houses = [file.read_text("utf-8") for file in sorted((DATA / "house").rglob("*.yaml"))]
    return digest([SOURCE.digest, houses])


def render(split: str, number: int) -> dict[str, Any]:
    (game := Game(split)).reset(number)
    actions, images = [*map(ACTIONS.index, game.task.demonstration), STOP], []
    for action in actions:
        images.append(game.view()["image"])
        game.step(action)
    times, ends = np.arange(len(actions)), [part.end for part in game.task.sub_goals]
    # What the two progress monitors learn: the share of the steps, and of the sub-goals, done.
    progress = np.stack([times / times[-1], np.searchsorted(ends, times, "right") / len(ends)], 1)
    arrays = {"image": np.array(images), "action": np.array(actions), "progress": progress}
    return arrays | {"goal": game.task.sentence, "steps": game.task.steps}


def demonstrations(split: str) -> Callable[[int], dict[str, Any]]:
    """Gives each by its number. None stays in memory, so a run can have thousands."""
    SOURCE.require_as_on_disk()
    folder = _FOLDER / _digest()

    def load(number: int) -> dict[str, Any]:
        if not (file := folder / f"{split}-{number}.npz").exists():
            np.savez_compressed(buffer := io.BytesIO(), **render(split, number))
            with FileLock(folder / "writing.lock"):
                write_atomically(file, buffer.getvalue())
        return dict(np.load(io.BytesIO(file.read_bytes())))

    return load
