"""Episode files (JSON Lines), and the frozen validation and test sets."""

import json
from collections.abc import Iterable
from pathlib import Path

from sgnutils.files import DATA, PathLike, write_atomically
from sgnutils.task.episode import Episode, EpisodeLike, as_episode
from sgnutils.task.generator import KINDS, generate_episodes

# name: (difficulty, kind, episodes, seed)
FROZEN_SETS = {
    "easy-validation": ("easy", None, 1000, 101),
    "easy-test-superlative": ("easy", "superlative", 1000, 102),
    "easy-test-plain": ("easy", "plain", 1000, 103),
    "hard-validation": ("hard", None, 1000, 201),
    "hard-test-superlative": ("hard", "superlative", 1000, 202),
    "hard-test-plain": ("hard", "plain", 1000, 203),
}


def save_episodes(episodes: Iterable[EpisodeLike], path: PathLike) -> None:
    """Write one episode a line."""
    lines = (json.dumps(as_episode(e).to_dict(), separators=(",", ":")) + "\n" for e in episodes)
    write_atomically(path, "".join(lines).encode())


def load_episodes(source: PathLike) -> list[Episode]:
    """Read an episode file, or a frozen set by its name, such as "easy-test-plain"."""
    path = DATA / "episodes" / f"{source}.jsonl" if source in FROZEN_SETS else Path(source)
    if not path.is_file():
        raise FileNotFoundError(
            f"{source} is neither an episode file nor a frozen set ({', '.join(FROZEN_SETS)})"
        )
    content = path.read_bytes()
    try:
        text = content.decode(json.detect_encoding(content))  # copes with byte-order marks
    except UnicodeDecodeError as error:
        raise ValueError(f"{path} is not UTF-8 text (byte {error.start})") from None
    episodes = []
    lines = text.replace("\r\n", "\n").replace("\r", "\n").split("\n")
    for number, line in enumerate(lines, start=1):
        try:
            if line.strip():
                episodes.append(Episode.from_dict(json.loads(line)))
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
    return [e for kind in KINDS for e in load_episodes(f"{difficulty}-test-{kind}")]


def regenerate_frozen_set(name: str) -> list[Episode]:
    """The episodes that a frozen file was written from."""
    difficulty, kind, count, seed = FROZEN_SETS[name]
    return generate_episodes(difficulty, count, seed=seed, kind=kind)
