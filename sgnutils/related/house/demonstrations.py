"""The planner's demonstrations as arrays. Each is rendered once, and then read from a file."""

import io
import random
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock

from sgnutils import edits
from sgnutils.files import DATA, digest, write_atomically
from sgnutils.related.house.envs import ACTIONS, STOP, Game

_FOLDER = Path("runs", "house-demonstrations")


def _digest() -> str:
    """Other code or other houses get another folder."""
    houses = [file.read_text("utf-8") for file in sorted((DATA / "house").rglob("*.yaml"))]
    return digest([edits.SOURCE_AT_IMPORT, edits.source_digest(), houses])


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


def demonstrations(split: str, count: int) -> list[dict[str, Any]]:
    if edits.patches():  # what they render is for this run alone
        return [render(split, number) for number in range(count)]
    folder = _FOLDER / _digest()
    files = [folder / f"{split}-{number}.npz" for number in range(count)]
    # In a random order, so that runs which start together share the work.
    for number in random.Random().sample(range(count), count):
        if not (file := files[number]).exists():
            with FileLock(file.with_suffix(".lock")):
                if not file.exists():
                    np.savez_compressed(buffer := io.BytesIO(), **render(split, number))
                    write_atomically(file, buffer.getvalue())
    return [dict(np.load(io.BytesIO(file.read_bytes()))) for file in files]
