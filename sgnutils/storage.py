"""Reading records, whether they are ordinary files or have been packed.

`pack` replaces all the JSON and CSV files below a folder by three compressed tables. The other
functions still take each file's old path, and an ordinary file at that path comes first.
"""

import csv
import functools
import gzip
import io
import json
import os
from collections import defaultdict
from pathlib import Path
from typing import Any

import filelock
import pandas as pd

from sgnutils.files import check_version, read_gzip, write_atomically

_VERSION = 1
_INDEX = "runs.jsonl.gz"  # a line for each file, with its JSON or the names of its columns
_CURVES, _ROWS = "curves.csv.gz", "rows.csv.gz"
_KEPT_FILES = 1024  # of packed ones, which the figures read many times each
_KEY = "stored_as"  # the column that names the file


def _table_for(name: str) -> str:
    return _CURVES if Path(name).name == "curve.csv" else _ROWS


def _cells(content: bytes) -> list[list[str]]:
    return list(csv.reader(io.StringIO(content.decode("utf-8-sig"), newline="")))


def pack(folder: Path) -> None:
    """Add the folder's ordinary JSON and CSV files to its tables, and then delete them."""
    with filelock.FileLock(folder / ".lock"):  # two cores may record their runs at once
        _pack(folder)


def _pack(folder: Path) -> None:
    files = [file for pattern in ("*.json", "*.csv") for file in find(folder, pattern)]
    index: list[dict[str, Any]] = [{"version": _VERSION}]
    tables: dict[str, list[dict[str, str]]] = defaultdict(list)
    for file in files:
        name, content = file.relative_to(folder).as_posix(), read_bytes(file)
        if file.suffix == ".json":
            index.append({_KEY: name, "json": json.loads(content)})
        else:
            columns, *rows = _cells(content)
            index.append({_KEY: name, "columns": columns, "rows": len(rows)})
            tables[_table_for(name)] += [
                {_KEY: name} | dict(zip(columns, row, strict=True)) for row in rows
            ]
    contents = {name: pd.DataFrame(rows).to_csv(index=False) for name, rows in tables.items()}
    contents[_INDEX] = "".join(f"{json.dumps(entry)}\n" for entry in index)
    for name, text in contents.items():
        write_atomically(folder / name, gzip.compress(text.encode(), mtime=0))
    for file in files:
        file.unlink(missing_ok=True)
    for below in sorted(folder.rglob("*"), reverse=True):
        if below.is_dir() and not any(below.iterdir()):
            below.rmdir()


def _stamp(path: Path) -> tuple[Path, int, int]:
    return path, path.stat().st_mtime_ns, path.stat().st_size


@functools.lru_cache(maxsize=32)
def _index(path: Path, *_: int) -> dict[str, dict[str, Any]]:
    header, *entries = map(json.loads, read_gzip(path).splitlines())
    check_version(header.get("version"), _VERSION, path)
    return {entry[_KEY]: entry for entry in entries}


@functools.lru_cache(maxsize=32)
def _table(path: Path, *_: int) -> Any:
    rows = pd.read_csv(io.BytesIO(read_gzip(path)), dtype="category", keep_default_na=False)
    return {name: own for name, own in rows.groupby(_KEY, observed=True)}


def _pack_around(path: Path) -> tuple[Path, str, dict[str, dict[str, Any]]]:
    """The packed folder that a path lies in, the path within it, and its index, if it has one."""
    path = path.resolve()
    for folder in (path, *path.parents):
        if os.path.isfile(folder / _INDEX):
            return folder, path.relative_to(folder).as_posix(), _index(*_stamp(folder / _INDEX))
    return path, "", {}


def exists(path: Path) -> bool:
    _, name, index = _pack_around(path)
    return path.exists() or name in index


def find(folder: Path, pattern: str) -> list[Path]:
    """The files in or below a folder whose names fit a pattern, such as "seed-*.json"."""
    _, within, index = _pack_around(folder)
    start = "" if within == "." else f"{within}/"
    packed = [folder / name.removeprefix(start) for name in index if name.startswith(start)]
    for below in folder.rglob(_INDEX):
        packed += [below.parent / name for name in _index(*_stamp(below))]
    return sorted({*folder.rglob(pattern), *(file for file in packed if file.match(pattern))})


def read_bytes(path: Path) -> bytes:
    folder, name, index = _pack_around(path)
    if path.exists() or name not in index:
        return path.read_bytes()
    if "json" in (entry := index[name]):
        return json.dumps(entry["json"]).encode()
    return _unpacked(name, _stamp(folder / _INDEX), _stamp(folder / _table_for(name)))


@functools.lru_cache(maxsize=_KEPT_FILES)
def _unpacked(name: str, index: Any, table: Any) -> bytes:
    entry, rows = _index(*index)[name], _table(*table).get(name, ())
    if len(rows) != entry["rows"]:
        raise ValueError(f"{table[0]} does not belong with the {_INDEX} beside it: restore both")
    return rows[entry["columns"]].astype(object).to_csv(index=False).encode()


def _parsed(content: bytes) -> pd.DataFrame:
    return pd.read_csv(io.BytesIO(content), keep_default_na=False, na_values=[""])


_parsed_once = functools.lru_cache(maxsize=_KEPT_FILES)(_parsed)


def read_json(path: Path, version: int) -> dict[str, Any]:
    content = read_bytes(path)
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


def read_table(path: Path, needed: set[str]) -> pd.DataFrame:
    """A CSV file that has rows, and no gap in the needed columns."""
    content = read_bytes(path)
    try:
        rows = _parsed(content) if path.exists() else _parsed_once(content).copy()
    except ValueError as error:
        raise ValueError(f"{path} is not a table: {str(error).strip()}") from None
    if missing := needed - set(rows):
        raise ValueError(f"{path} lacks the column {min(missing)!r}, or has no commas between them")
    rows = rows.dropna(how="all").reset_index(drop=True)
    if rows.empty or rows[list(needed)].isna().any(axis=None):
        raise ValueError(f"{path} is cut short: it has no rows, or empty cells")
    return rows
