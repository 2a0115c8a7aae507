"""When a stored run may be reused, and which folder a run gets when it is given none.

No digest of a user's code can be complete, since that code may read anything. So a run that
depends on such code is never reused unasked. Any other run is, if its fingerprint is the same.
"""

import functools
import hashlib
import json
import secrets
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from sgnutils import migrations, parts
from sgnutils.checked import Checked
from sgnutils.files import PathLike, as_path, digest
from sgnutils.rl.checkpoints import read_checkpoint
from sgnutils.rl.protocols import Task

TEST_ROWS = "test-fast.csv"
RUN_FILES = ("best.pt", "run.json", "curve.csv", "last.pt", TEST_ROWS)  # in order of saving
TAKEN = (*RUN_FILES, "curve.png", "episode.gif", "tensorboard")  # all that a run may write
UNKNOWN = "unknown"  # the fingerprint of a run that is never reused unasked
_HARDWARE = ("device", "threads")


class Fingerprint(NamedTuple):
    digest: str  # of the library's source and the task's inputs
    own_code: list[str]

    def reason_not_to_reuse(self, checkpoint: dict[str, Any]) -> str:
        """Why a run with the same settings may still be another run, or "" if it cannot be."""
        if self.own_code:
            return (
                f"depends on your own code ({', '.join(self.own_code[:3])}), which may have changed"
            )
        if checkpoint.get("origin") != self.digest:
            return "came from other code or other input files, such as an earlier release"
        return ""


def fingerprint_of(task: Task, settings: Checked) -> Fingerprint:
    own = [parts.name_of(part) for part in parts.own_parts(settings) if parts.is_code(part)]
    own += task.own_code()
    if own:
        return Fingerprint(UNKNOWN, own)
    inputs = [_contents(item) if isinstance(item, Path) else item for item in task.inputs(settings)]
    return Fingerprint(digest([task.source.digest, inputs]), [])


def _contents(path: Path) -> str:
    if not path.is_file():  # the task says what is missing, when it comes to read it
        return ""
    facts = path.stat()
    return _file_digest(path.resolve(), facts.st_mtime_ns, facts.st_ctime_ns, facts.st_size)


@functools.cache
def _file_digest(path: Path, *_: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def task_name(task: Task) -> str:
    return task.name or type(task).__name__


def differences(settings: Checked, others: Checked, by_name: Any = None) -> dict[str, Any]:
    """Those of the first settings that make it another run than the second.

    They are given as a file holds them. Own parts count by their names alone if they pass the
    test `by_name`.
    """

    def same(one: Any, other: Any) -> bool:
        if isinstance(one, tuple) and isinstance(other, tuple):
            return len(one) == len(other) and all(map(same, one, other))
        if by_name and by_name(one) and by_name(other):
            return parts.name_of(one) == parts.name_of(other)
        if callable(one) and callable(other):  # two parts may have one label
            return one is other
        return parts.labelled(one) == parts.labelled(other)

    theirs = others.by_name()
    return {
        name: parts.labelled(value)
        for name, value in settings.by_name().items()
        if name not in _HARDWARE and (name not in theirs or not same(value, theirs[name]))
    }


def mismatches(
    checkpoint: dict[str, Any], path: Path, task: Task, settings: Checked
) -> dict[str, Any]:
    """What a checkpoint has that is unlike this task and these settings."""
    if checkpoint["task"] != task_name(task).partition("@")[0]:
        return {"task": checkpoint["task"]}
    by_name = parts.is_own if migrations.is_of_release_0_1(checkpoint) else parts.is_code
    stored = type(settings).restored(checkpoint["settings"], path)
    return task.unlike(checkpoint) | differences(stored, settings, by_name)


def new_suffix() -> str:
    return secrets.token_hex(6)


def choose_folder(
    task: Task, settings: Checked, stored: Iterable[Path], new: Iterable[Path], resume: bool
) -> Path:
    """One of the `stored` folders whose run may be reused, or else the first free `new` one.

    With `resume`, the latest run with the same settings will do.
    """
    fingerprint, ranks = fingerprint_of(task, settings), {}
    for folder in stored:
        path = folder / ("last.pt" if (folder / "last.pt").exists() else "best.pt")
        try:
            checkpoint = read_checkpoint(path)
            if mismatches(checkpoint, path, task, settings):
                continue
        except (OSError, ValueError):  # no run, or a damaged one, which stays as it is
            continue
        if (certain := not fingerprint.reason_not_to_reuse(checkpoint)) or resume:
            same_parts = not differences(settings.restored(checkpoint["settings"], path), settings)
            ranks[folder] = certain, same_parts, path.stat().st_mtime_ns
    if ranks:
        return max(ranks, key=ranks.__getitem__)
    return next(f for f in new if not any((f / name).exists() for name in TAKEN))


def cache_folder(
    task: Task, settings: Checked, cache: PathLike, resume: bool = False, suffix: str = ""
) -> Path:
    """A folder of the cache, named SETTINGS-FINGERPRINT.

    Without a known fingerprint it ends in `suffix`, which the seeds of one variant share.
    """
    cache, fingerprint = as_path(cache), fingerprint_of(task, settings)
    values = {name: v for name, v in settings.to_dict().items() if name not in _HARDWARE}
    name = hashlib.sha256(json.dumps([task_name(task), values]).encode()).hexdigest()[:16]
    endings = [suffix or new_suffix()]
    if not fingerprint.own_code:
        endings.insert(0, fingerprint.digest)
    new = [cache / f"{name}-{ending}" for ending in endings]
    return choose_folder(task, settings, cache.glob("*" if resume else f"{name}-*"), new, resume)
