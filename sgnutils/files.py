"""Where the shipped data lives, and how files are read and written safely."""

import hashlib
import json
import os
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

_PACKAGE = Path(__file__).resolve().parent
# A wheel carries its data inside the package; a checkout keeps it beside the package.
DATA = _PACKAGE / "data" if (_PACKAGE / "data").is_dir() else _PACKAGE.parent / "data"

MAX_LINE = 1_000_000  # characters, in any text file that is read
_CHECKSUMS = "sgnutils-checksums.csv"

PathLike = str | os.PathLike[str]


def _path(path: PathLike) -> Path:
    return Path(path).expanduser()


def _checksum(path: Path, content: bytes) -> str:
    """Git may change a text file's line ends, which does it no harm."""
    content = content if path.suffix == ".pt" else content.replace(b"\r\n", b"\n")
    return hashlib.sha256(content).hexdigest()[:16]


def _checked_bytes(path: PathLike) -> bytes:
    """A stored file's content. One in a data folder must match that folder's list of checksums."""
    path = _path(path)
    content, whole = path.read_bytes(), path.resolve()
    for listing in (folder / _CHECKSUMS for folder in whole.parents):
        if os.path.isfile(listing):
            listed, name = listing.read_text("utf-8"), whole.relative_to(listing.parent).as_posix()
            if f"\n{name}," in listed and f"\n{name},{_checksum(path, content)}" not in listed:
                raise ValueError(
                    f"{path} is not as it was recorded: restore it or, if you replaced it on "
                    f"purpose, delete its line from {listing}"
                )
    return content


def write_atomically(path: PathLike, content: bytes) -> None:
    """Replace a file in one step, so that a crash or a full disk leaves the old one whole."""
    path = _path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    unfinished = path.with_name(f".{path.name}.partial")
    try:
        with unfinished.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        unfinished.replace(path)
    finally:
        unfinished.unlink(missing_ok=True)


def text_lines(path: PathLike) -> Iterator[tuple[int, str]]:
    """The lines that are not blank, with their numbers, whatever system saved them.

    A byte that is no character becomes U+FFFD: word2vec cuts long words in mid-character.
    """
    with open(_path(path), "rb") as start:
        encoding = json.detect_encoding(start.read(4))  # copes with byte-order marks
    with open(_path(path), encoding=encoding, errors="replace") as file:
        for number, line in enumerate(iter(partial(file.readline, MAX_LINE + 1), ""), start=1):
            if len(line := line.removesuffix("\n")) > MAX_LINE:
                raise ValueError(
                    f"{path}, line {number}: a line has at most {MAX_LINE:,} characters"
                )
            if line.strip():
                yield number, line


def check_version(found: object, known: int, path: PathLike) -> None:
    if found != known and found != str(known):
        raise ValueError(
            f"{path} has format {found!s:.40}, but this release reads format {known}: "
            "upgrade sgnutils"
        )


def write_json(path: PathLike, record: dict[str, Any]) -> None:
    write_atomically(path, (json.dumps(record, indent=1) + "\n").encode())


def read_json(path: Path, version: int) -> dict[str, Any]:
    content = _checked_bytes(path)
    try:
        record = json.loads(content)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{path} is not JSON: {error}") from None
    if (
        not isinstance(record, dict)
        or "version" not in record
        or not isinstance(record.get("settings"), dict)
    ):
        raise ValueError(f"{path} is not an sgnutils record: it lacks a version or settings")
    check_version(record["version"], version, path)
    return record
