"""Recordings: a house's file, and every call that changed it. docs/house.md has the format."""

import hashlib
import json
from collections.abc import Iterator

from sgnrelated.house.layout import read_layout
from sgnrelated.house.rules import CALLS, House
from sgnutils.checked import not_among
from sgnutils.files import PathLike, as_path, write_json
from sgnutils.storage import read_json

FORMAT_VERSION, _MOST_BYTES = 1, 20_000_000


def _digest(house: House) -> str:
    return hashlib.sha256(json.dumps(house.state()).encode()).hexdigest()[:16]


def save_recording(house: House, path: PathLike) -> None:
    """All that has happened in a house since it was built, as a new JSON file."""
    if as_path(path).exists():
        raise FileExistsError(f"{path} exists already: name another file, or delete it")
    record = {"version": FORMAT_VERSION, "settings": house.sizes.to_dict(), "end": _digest(house)}
    write_json(path, record | {"calls": list(house.log), "house": house.layout.text})


def replay(path: PathLike) -> Iterator[House]:
    """The house as it was built, and after each call. It must end as it did when recorded."""
    if (file := as_path(path)).stat().st_size > _MOST_BYTES:
        raise ValueError(f"{path}: a recording has at most {_MOST_BYTES:,} bytes")
    record, place = read_json(file, FORMAT_VERSION), "its start"
    if not isinstance(record.get("calls"), list) or not isinstance(record.get("house"), str):
        raise ValueError(f"{path} is no recording: it lacks its calls or its house")
    try:
        states = [house := House(read_layout(record["house"], "its house"), **record["settings"])]
        for number, call in enumerate(record["calls"], start=1):
            place, house = f"call {number}", house.copy()
            name, *arguments = call
            if name not in CALLS:
                raise not_among("a call", name, CALLS)
            getattr(house, name)(*arguments)
            states.append(house)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{path}, {place}: {error}") from None
    if record.get("end") != _digest(house):
        raise ValueError(f"{path} does not end as it was recorded: it, or the rules, have changed")
    return iter(states)
