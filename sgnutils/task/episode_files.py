"""Episode files (JSON Lines), and the frozen validation, test and probe sets."""

import json
from collections.abc import Callable, Iterable
from functools import cache, partial
from typing import Any, TypeVar

from sgnutils.files import DATA, PathLike, _checked_bytes, _path, text_lines, write_atomically
from sgnutils.task.episode import Episode, EpisodeLike, as_episode
from sgnutils.task.generator import KINDS, generate_episodes
from sgnutils.task.probes import _extended_twins, matched_pairs, twin_rooms

Item = TypeVar("Item")

# Each name with the call that its file was written from.
FROZEN_SETS: dict[str, Callable[[], list[Episode]]] = {
    "easy-validation": partial(generate_episodes, "easy", 1000, seed=101),
    "easy-test-superlative": partial(generate_episodes, "easy", 1000, seed=102, kind="superlative"),
    "easy-test-plain": partial(generate_episodes, "easy", 1000, seed=103, kind="plain"),
    "easy-matched": partial(matched_pairs, "easy", 1000, seed=104),
    "easy-twins": partial(twin_rooms, "easy", 1000, seed=105),
    "hard-validation": partial(generate_episodes, "hard", 1000, seed=201),
    "hard-test-superlative": partial(generate_episodes, "hard", 1000, seed=202, kind="superlative"),
    "hard-test-plain": partial(generate_episodes, "hard", 1000, seed=203, kind="plain"),
    "hard-matched": partial(matched_pairs, "hard", 1000, seed=204),
    "hard-twins": partial(twin_rooms, "hard", 1000, seed=205),
    "medium-extended-twins": partial(_extended_twins, 600, seed=504),
}
for _name, _seed, _difficulty, _room in (
    ("hard-margin0", 301, "hard", {"margin": 0}),
    ("medium", 401, "medium", {}),
    ("medium-extended", 501, "medium", {"grammar": "extended"}),
):
    _draw: Any = partial(generate_episodes, _difficulty, 1000, **_room)  # type: ignore[arg-type]
    FROZEN_SETS[f"{_name}-validation"] = partial(_draw, seed=_seed)
    for _offset, _kind in enumerate(KINDS, start=1):
        FROZEN_SETS[f"{_name}-test-{_kind}"] = partial(_draw, seed=_seed + _offset, kind=_kind)


def save_episodes(episodes: Iterable[EpisodeLike], path: PathLike) -> None:
    """Write one episode a line."""
    write_records((as_episode(episode).to_dict() for episode in episodes), path)


def write_records(records: Iterable[dict[str, Any]], path: PathLike) -> None:
    lines = (json.dumps(record, separators=(",", ":")) + "\n" for record in records)
    write_atomically(path, "".join(lines).encode())


def load_episodes(source: PathLike) -> list[Episode]:
    """Read an episode file, or a frozen set by its name, such as "easy-test-plain"."""
    path = _path(source)
    if source in FROZEN_SETS:
        if path.is_file():
            raise ValueError(
                f"{source} names both a frozen set and a file here: "
                f"write ./{source} for the file, or rename it"
            )
        return _load_frozen(str(source))
    if not path.is_file():
        raise FileNotFoundError(
            f"{source} is neither an episode file nor a frozen set ({', '.join(FROZEN_SETS)})"
        )
    return read_records(path, Episode.from_dict)


def _load_frozen(name: str) -> list[Episode]:
    path = DATA / "episodes" / f"{name}.jsonl"
    return list(_parsed(path, hash(_checked_bytes(path))))


@cache
def _parsed(path: PathLike, content_hash: int) -> list[Episode]:
    """Checking each episode takes far longer than reading the file, so that is done once."""
    return read_records(path, Episode.from_dict)


def read_records(path: PathLike, build: Callable[[Any], Item]) -> list[Item]:
    """`build` each line's JSON into an item. Its ValueError gains the file and the line."""
    episodes = []
    for number, line in text_lines(path):
        try:
            episodes.append(build(json.loads(line)))
        except json.JSONDecodeError as error:
            raise ValueError(
                f"{path}, line {number}, column {error.colno}: {error.msg}; "
                "each line must hold one whole episode as JSON"
            ) from None
        except (ValueError, RecursionError) as error:
            raise ValueError(f"{path}, line {number}: {error}") from None
    if not episodes:
        raise ValueError(f"{path} holds no episodes")
    return episodes


def load_test_sets(difficulty: str) -> list[Episode]:
    """The superlative test set, then the plain one."""
    return [e for kind in KINDS for e in _load_frozen(f"{difficulty}-test-{kind}")]
