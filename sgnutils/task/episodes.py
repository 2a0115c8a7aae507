"""Episodes: all that is needed to replay a room, its files (JSON Lines), and the frozen sets."""

import itertools
import json
import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cache, partial
from random import Random
from typing import Any, TypeVar

import numpy as np

from sgnutils import parts
from sgnutils.checked import abbreviated, checked_number, suggestion
from sgnutils.files import DATA, PathLike, as_path, digest, read_gzip, text_lines, write_atomically
from sgnutils.task.free_text import FreeText, checked_words
from sgnutils.task.grammar import GRAMMARS, KINDS, Instruction, OwnWord
from sgnutils.task.parser import MAX_CHARACTERS, NeedsExtended, bare_words, parse, standard_spelling
from sgnutils.task.room import (
    AGENT_RADIUS,
    COLORS,
    MAX_OBJECTS,
    ROOM_SIZE,
    SHAPES,
    WALL_HEIGHT,
    Pose,
    Thing,
)
from sgnutils.task.settings import TaskSettings

FORMAT_VERSION = 1
_EXAMPLE = r"'(go to )?the (\w+ )?red box'(?=$| \(with grammar)"
_FOR_OWN_WORDS = (
    " (for words of your own, pass the settings that have them as settings=; "
    "free text also needs a target, and its new words in the setting words)"
)
_ROUNDING = 1e-9  # metres; things may stand exactly against each other or a wall


@dataclass(frozen=True, slots=True)
class Episode:
    """A room, a start and an instruction. `target` is the place in `objects` of the one meant."""

    instruction: Instruction
    agent: Pose
    objects: tuple[Thing, ...]
    target: int

    def with_instruction(
        self, text: str, grammar: str | None = None, *, settings: TaskSettings | None = None
    ) -> "Episode":
        """The same room under another sentence. ValueError unless just one thing fits it.

        Without a grammar or settings, it knows the words that the present sentence needs.
        """
        if settings is None:
            grammar, word = grammar or self.instruction.grammar, self.instruction.superlative
            if isinstance(word, OwnWord) and self.instruction.grammar == "paper":
                settings = TaskSettings(superlatives=(word.function,))
        try:
            instruction = parse(text, grammar, settings=settings)
        except ValueError as error:  # the parser's examples may mean nothing in this room
            raise ValueError(re.sub(_EXAMPLE, f"'{self.instruction}'", str(error))) from None
        target = instruction.resolve(self.objects, self.agent)
        return Episode(instruction, self.agent, self.objects, target)

    def to_dict(self) -> dict[str, Any]:
        text = self.instruction
        return {
            "version": FORMAT_VERSION,
            "instruction": str(text),
            **({"grammar": "extended"} if text.grammar == "extended" else {}),
            **({"new_words": text.new_words} if isinstance(text, FreeText) else {}),
            "agent": asdict(self.agent),
            "target": self.target,
            "objects": [
                {key: value for key, value in asdict(thing).items() if value is not None}
                for thing in self.objects
            ],
        }

    @classmethod
    def from_dict(
        cls, record: Mapping[str, Any], settings: TaskSettings | None = None
    ) -> "Episode":
        """Check a record and build its episode. ValueError names the field at fault.

        `settings` bring your own superlatives, and the words that free text may use.
        """
        text = _field(record, "instruction", "the episode")
        version = checked_number("version", record.get("version", FORMAT_VERSION), int, 1, 10**6)
        if version > FORMAT_VERSION:
            raise ValueError(
                f"version is {version}, but this release reads episode format "
                f"{FORMAT_VERSION}: upgrade sgnutils"
            )
        instruction, meaning = _read_sentence(text, record, settings)
        agent = _read_pose(_field(record, "agent", "the episode"))
        listed = _field(record, "objects", "the episode")
        if not isinstance(listed, list | tuple) or not 1 <= len(listed) <= MAX_OBJECTS:
            raise ValueError(f"objects must be a list of 1 to {MAX_OBJECTS} objects")
        objects = tuple(_read_thing(item, f"objects[{i}]") for i, item in enumerate(listed))
        _check_overlaps(agent, objects)
        if (stated := record.get("target")) is not None:
            stated = checked_number("target", stated, int, 0, MAX_OBJECTS)
        target: Any = meaning.resolve(objects, agent) if meaning else stated
        if stated not in (None, target):
            raise ValueError(f"target is {stated!r}, but '{instruction}' means object {target}")
        if target >= len(objects):
            raise ValueError(f"target is {target}, but the objects are 0 to {len(objects) - 1}")
        return cls(instruction, agent, objects, target)


def _read_sentence(
    text: Any, record: Mapping[str, Any], settings: TaskSettings | None
) -> tuple[Instruction, Instruction | None]:
    """The sentence that the agent gets, and its meaning if a grammar can read it."""
    listed_words = set(getattr(settings, "words", ()))
    may_be_free = record.get("target") is not None and ("new_words" in record or listed_words)
    try:
        grammar = "extended" if record.get("grammar") == "extended" else "paper"
        meaning = parse(text, grammar, settings=settings)
        return meaning, meaning
    except NeedsExtended:
        meaning = parse(text, "extended", settings=settings)
        free = FreeText(words=tuple(bare_words(text)))
        is_listed = "new_words" in record or set() < set(free.new_words) <= listed_words
        return free if may_be_free and is_listed else meaning, meaning
    except ValueError as refusal:
        if not isinstance(text, str) or len(text) > MAX_CHARACTERS or not bare_words(text):
            raise
        if not may_be_free:
            raise ValueError(f"{refusal}{_FOR_OWN_WORDS}") from None
    free = FreeText(words=tuple(bare_words(text)))
    own = checked_words("new_words", record.get("new_words", ()))
    superlatives = settings.own_words if settings else {}
    free.require_known([*GRAMMARS["extended"][1:], *superlatives, *listed_words, *own])
    return free, None


EpisodeLike = Episode | Mapping[str, Any]


def as_episode(episode: EpisodeLike, settings: TaskSettings | None = None) -> Episode:
    return episode if isinstance(episode, Episode) else Episode.from_dict(episode, settings)


def _field(record: Any, key: str, where: str) -> Any:
    if not isinstance(record, Mapping):
        raise ValueError(f"{where} must be a JSON object, not {type(record).__name__}")
    if key not in record:
        raise ValueError(f"{where} lacks the field {key!r}")
    return record[key]


def _measure(record: Any, key: str, where: str, low: float, high: float) -> float:
    value = _field(record, key, where)
    try:
        return checked_number(key, value, float, low - _ROUNDING, high + _ROUNDING)
    except ValueError:
        fault = f"must be a number from {low:g} to {high:g}, not {abbreviated(value)}"
        raise ValueError(f"{where}.{key} {fault}") from None


def _word(record: Any, key: str, where: str, known: tuple[str, ...]) -> str:
    word = standard_spelling(str(_field(record, key, where)))
    if word not in known:
        raise ValueError(
            f"{where}.{key} cannot be {abbreviated(record[key])}: {suggestion(word, known)}"
        )
    return word


def _position(record: Any, where: str, radius: float) -> tuple[float, float]:
    x, z = (_measure(record, axis, where, radius, ROOM_SIZE - radius) for axis in "xz")
    return x, z


def _read_pose(record: Any) -> Pose:
    x, z = _position(record, "agent", AGENT_RADIUS)
    return Pose(x, z, _measure(record, "heading", "agent", -3600, 3600))


def _read_color(record: Any, where: str) -> Any:
    if not isinstance(given := record.get("color"), list | tuple | np.ndarray):
        return _word(record, "color", where, COLORS)
    try:
        red, green, blue = (checked_number("color", part, float, 0, 1) for part in given)
    except (TypeError, ValueError):
        fault = f"is a word, or red, green and blue from 0 to 1, not {abbreviated(given)}"
        raise ValueError(f"{where}.color {fault}") from None
    return red, green, blue


def _read_thing(record: Any, where: str) -> Thing:
    shape, color = _word(record, "shape", where, SHAPES), _read_color(record, where)
    height = _measure(record, "height", where, 0.05, WALL_HEIGHT)
    width = None if record.get("width") is None else _measure(record, "width", where, 0.05, 5)
    radius = Thing(shape, color, height, 0, 0, width).radius
    return Thing(shape, color, height, *_position(record, where, radius), width)


def _check_overlaps(agent: Pose, objects: tuple[Thing, ...]) -> None:
    for i, thing in enumerate(objects):
        if thing.distance_to(agent) <= thing.radius + AGENT_RADIUS:
            raise ValueError(f"the agent starts in contact with objects[{i}]")
    for (i, one), (j, other) in itertools.combinations(enumerate(objects), 2):
        if one.distance_to(other) < one.radius + other.radius - _ROUNDING:
            raise ValueError(f"objects[{i}] and objects[{j}] overlap")


Item = TypeVar("Item")

_FROZEN_ROOMS = ("easy", "medium", "medium-extended", "hard", "hard-margin0")
FROZEN_SETS = (
    *(f"{rooms}-validation" for rooms in _FROZEN_ROOMS),
    *(f"{rooms}-test-{kind}" for rooms in _FROZEN_ROOMS for kind in KINDS),
    *(f"{rooms}-matched" for rooms in ("easy", "hard")),
    *(f"{rooms}-twins" for rooms in ("easy", "hard", "medium-extended")),
    *("choices-validation", "choices-test"),
    "hard-base-rooms",
)


def chance_level(episodes: Iterable[Episode]) -> float:
    """The success of a perfect walk to a random object."""
    return float(np.mean([1 / len(episode.objects) for episode in episodes]))


def content_digest(episodes: Sequence[Episode]) -> str:
    words = sorted({str(episode.instruction.superlative or "") for episode in episodes})
    return digest([repr([episode.to_dict() for episode in episodes]), words])


def save_episodes(
    episodes: Iterable[EpisodeLike], path: PathLike, *, settings: TaskSettings | None = None
) -> None:
    """Write one episode a line. A dictionary with words of your own needs their `settings`."""
    write_records((as_episode(episode, settings).to_dict() for episode in episodes), path)


def write_records(records: Iterable[dict[str, Any]], path: PathLike) -> None:
    lines = (json.dumps(record, separators=(",", ":")) + "\n" for record in records)
    write_atomically(path, "".join(lines).encode())


def load_episodes(source: PathLike, *, settings: TaskSettings | None = None) -> list[Episode]:
    """Read an episode file, or a frozen set by its name, such as "easy-test-plain".

    A file with words of your own needs the `settings` that have them.
    """
    path = as_path(source)
    if source in FROZEN_SETS:
        if path.is_file():
            raise ValueError(
                f"{source} names both a frozen set and a file here: "
                f"write ./{source} for the file, or rename it"
            )
        return load_frozen(str(source))
    if not path.is_file():
        raise FileNotFoundError(
            f"{source} is neither an episode file nor a frozen set ({', '.join(FROZEN_SETS)})"
        )
    return read_records(path, partial(Episode.from_dict, settings=settings))


def load_frozen(name: str) -> list[Episode]:
    return list(_frozen(name))


@cache
def _frozen(name: str) -> tuple[Episode, ...]:
    """Checking each episode takes far longer than reading the file, so that is done once."""
    lines = read_gzip(DATA / "episodes" / f"{name}.jsonl.gz").splitlines()
    return tuple(Episode.from_dict(json.loads(line)) for line in lines)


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
    return [e for kind in KINDS for e in load_frozen(f"{difficulty}-test-{kind}")]


Source = tuple[Episode, ...] | Callable[[Random], Any]


def as_source(given: Any, settings: TaskSettings) -> Source:
    if callable(given):
        return given
    if isinstance(given, str | os.PathLike):
        return tuple(load_episodes(given, settings=settings))
    if not isinstance(given, Iterable) or isinstance(given, Mapping):
        raise ValueError(
            "episodes come as a list, a file, or a function of a random.Random, "
            f"not as {type(given).__name__}"
        )
    if not (episodes := tuple(as_episode(each, settings) for each in given)):
        raise ValueError("episodes is empty: leave it out to have them generated")
    return episodes


def draw_from(source: Callable[[Random], Any], rng: Random, settings: TaskSettings) -> Episode:
    contract = "a source of episodes is called with a random.Random, and returns one episode"
    with parts.expecting(contract):
        episode = source(rng)
        if not isinstance(episode, Episode | Mapping):
            raise TypeError(f"it returned a {type(episode).__name__}")
    if isinstance(episode, Episode) and isinstance(episode.instruction, FreeText):
        return Episode.from_dict(episode.to_dict(), settings)
    if isinstance(episode, Episode):  # as after dataclasses.replace, which keeps the old target
        meant = episode.instruction.resolve(episode.objects, episode.agent)
        if meant != episode.target:
            raise ValueError(
                f"a source gave target {episode.target}, but '{episode.instruction}' means {meant}"
            )
    return as_episode(episode, settings)
