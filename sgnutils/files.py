"""Where the shipped data lives, and how files are read and written safely."""

import gzip
import hashlib
import json
import os
import re
import zlib
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any


def data_folder(module_file: str) -> Path:
    """A wheel carries its data inside the package; a checkout keeps it beside the package."""
    package = Path(module_file).resolve().parent
    return package / "data" if (package / "data").is_dir() else package.parent / "data"


DATA = data_folder(__file__)
MAX_LINE = 1_000_000  # characters, in any text file that is read

PathLike = str | os.PathLike[str]


class DataUnavailable(OSError):
    """Outside data, which is never shipped, is not on this machine."""


def as_path(path: PathLike) -> Path:
    return Path(path).expanduser()


def write_atomically(path: PathLike, content: bytes) -> None:
    """Replace a file in one step, so that a crash or a full disk leaves the old one whole."""
    path = as_path(path)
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
    with open(as_path(path), "rb") as start:
        encoding = json.detect_encoding(start.read(4))  # copes with byte-order marks
    with open(as_path(path), encoding=encoding, errors="replace") as file:
        for number, line in enumerate(iter(partial(file.readline, MAX_LINE + 1), ""), start=1):
            if len(line := line.removesuffix("\n")) > MAX_LINE:
                raise ValueError(
                    f"{path}, line {number}: a line has at most {MAX_LINE:,} characters"
                )
            if line.strip():
                yield number, line


def check_version(found: object, known: int, path: PathLike) -> None:
    number = float(str(found)) if re.fullmatch(r"\d+(\.\d*)?", str(found)) else 0
    if number >= known + 1:
        raise ValueError(
            f"{path} has format {found!s:.40}, but this release reads format {known}: "
            "upgrade sgnutils"
        )
    if number != known:
        raise ValueError(f"{path}: the version must be {known}, not '{found!s:.40}'")


def write_json(path: PathLike, record: dict[str, Any]) -> None:
    write_atomically(path, (json.dumps(record, indent=1) + "\n").encode())


def read_gzip(path: Path) -> bytes:
    """The format has a checksum, so damage never passes for data."""
    try:
        return gzip.decompress(path.read_bytes())
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise ValueError(f"{path} is cut short or damaged: {error}") from None


def digest(value: Any) -> str:
    """A short hash of nested lists of plain values. Stored files hold these, so it must stay."""

    def pieces(value: Any) -> Iterator[str]:
        if isinstance(value, list | tuple):
            yield f"sequence/{len(value)}"
            for member in value:
                yield from pieces(member)
        else:
            yield f"{value!r}/0"

    return hashlib.sha256("\0".join(pieces(value)).encode()).hexdigest()[:12]
