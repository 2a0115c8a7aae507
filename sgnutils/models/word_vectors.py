"""Reading a few words from a GloVe or word2vec text file, which may hold millions."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from sgnutils.files import PathLike, text_lines

GLOVE = "glove.6B.50d.txt"  # the file that our own experiments use
_PACKED = (b"PK\x03\x04", b"\x1f\x8b", b"BZh9", b"\xfd7zXZ")  # zip, gzip, bzip2 and xz
_SPELLINGS = {"gray": "grey", "grey": "gray"}


def read_word_vectors(path: PathLike, words: Iterable[str]) -> dict[str, np.ndarray]:
    """The vectors of those `words` that the file has.

    A word's exact spelling wins over another letter case, and that over "grey" for "gray".
    """
    path, words = Path(path).expanduser(), list(words)
    if not path.is_file():
        raise FileNotFoundError(f"there is no word-vector file {path}")
    with path.open("rb") as file:
        if file.read(6).startswith(_PACKED):
            raise ValueError(f"{path} is compressed: unpack it, and name the text file inside")
    wanted = {*words, *(_SPELLINGS.get(word, word) for word in words)}
    exact: dict[str, np.ndarray] = {}
    any_case: dict[str, np.ndarray] = {}
    for word, vector in _rows(path, wanted):
        exact.setdefault(word, vector)
        any_case.setdefault(word.lower(), vector)
    found = any_case | exact
    spelt = {word: word if word in found else _SPELLINGS.get(word) for word in words}
    return {word: found[key] for word, key in spelt.items() if key in found}


def _rows(path: Path, wanted: set[str]) -> Iterator[tuple[str, np.ndarray]]:
    """The rows of the wanted words. Of the others, only the first is checked."""
    width = 0
    for number, line in text_lines(path):
        # Only spaces and tabs separate: published files have no-break spaces inside their words.
        word = re.split("[ \t]", line := line.strip(" \t"), maxsplit=1)[0]
        if width and word.lower() not in wanted:
            continue
        fields = re.split("[ \t]+", line)[1:]
        if not width and len(fields) == 1 and word.isdecimal() and fields[0].isdecimal():
            continue  # word2vec's header: the number of words, and their width
        if width and len(fields) > width and not _is_number(fields[0]):
            continue  # a phrase that starts with our word; GloVe has some
        width = width or len(fields)
        if not fields or len(fields) != width:
            raise ValueError(
                f"{path}, line {number}: {word[:40]!r} has {len(fields)} numbers, but needs "
                f"{width or 'some'}: a line is a word and its numbers, separated by spaces"
            )
        for place, field in enumerate(fields, start=2):
            if not (_is_number(field) and abs(float(field)) < 1e9):
                raise ValueError(
                    f"{path}, line {number}, field {place}: {field[:40]!r} is not a usable number. "
                    "The file must be GloVe's or word2vec's text format, not a binary one"
                )
        yield word, np.array(fields, np.float32)


def _is_number(field: str) -> bool:
    try:
        float(field)
    except ValueError:
        return False
    return True
