"""Writing tables and figures into a folder, and never over a file that someone else made."""

import hashlib
import json
from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from sgnutils import registry
from sgnutils.display import style
from sgnutils.display.replays import Replay, SideBySide
from sgnutils.display.style import Picture
from sgnutils.display.tables import Captioned, save_table
from sgnutils.files import write_atomically, write_json

Output = tuple[
    str, Picture | pd.DataFrame | Captioned | Replay | SideBySide
]  # with the name of its files

_WRITTEN = ".sgnutils-written.json"  # a digest of each file, as it was written
_IN_GIT = (".png", ".md", ".gif")  # in the project's own figures folder


def figures_folder(data: Path) -> Path:
    """Where a checkout keeps the figures of this shipped data."""
    return (data.parent / "figures").resolve()


def save_outputs(outputs: Iterable[Output], folder: Path) -> None:
    """If one cannot be made, or one's file is taken, none is written."""
    record, ready = folder / _WRITTEN, []
    written = json.loads(record.read_bytes()) if record.exists() else {}
    is_the_projects = folder.resolve() in [
        figures_folder(each.data) for each in registry.projects()
    ]
    for name, output in outputs:
        ready.append((name, output))
        for file in _files(name, output):
            replaceable = is_the_projects and file.endswith(_IN_GIT) or not (folder / file).exists()
            if not replaceable and _digest(folder / file) != written.get(file):
                raise FileExistsError(
                    f"{folder / file} is your own or edited: move it, or name another folder"
                )
    for name, output in ready:
        if isinstance(output, Picture):
            style.save_figure(output, folder, name)
        elif isinstance(output, Replay | SideBySide):
            write_atomically(folder / f"{name}.gif", output.gif())
        else:
            save_table(output, folder, name)
        written |= {file: _digest(folder / file) for file in _files(name, output)}
        write_json(record, written)


def _files(name: str, output: object) -> list[str]:
    kinds = {Picture: "png pdf", Replay: "gif", SideBySide: "gif"}.get(type(output), "csv md tex")
    return [f"{name}.{suffix}" for suffix in kinds.split()]


def _digest(file: Path) -> str:
    return hashlib.sha256(file.read_bytes()).hexdigest()[:16]
