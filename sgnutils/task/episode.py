"""An episode: everything needed to replay a room, and its checked dictionary form."""

import itertools
import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

from sgnutils.checked import _number, _shown, suggestion
from sgnutils.task.grammar import Instruction
from sgnutils.task.parser import _NeedsExtended, parse, standard_spelling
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

FORMAT_VERSION = 1
_EXAMPLE = r"'(go to )?the (\w+ )?red box'(?=$| \(with grammar)"
_ROUNDING = 1e-9  # metres; things may stand exactly against each other or a wall


@dataclass(frozen=True, slots=True)
class Episode:
    instruction: Instruction
    agent: Pose
    objects: tuple[Thing, ...]
    target: int

    def with_instruction(self, text: str, grammar: str | None = None) -> "Episode":
        """The same room under another sentence. ValueError unless just one thing fits it.

        Unless a grammar is given, it is the one that the present sentence needs.
        """
        try:
            instruction = parse(text, grammar or self.instruction._grammar)
        except ValueError as error:  # the parser's examples may mean nothing in this room
            raise ValueError(re.sub(_EXAMPLE, f"'{self.instruction}'", str(error))) from None
        target = instruction.resolve(self.objects, self.agent)
        return Episode(instruction, self.agent, self.objects, target)

    def to_dict(self) -> dict[str, Any]:
        return {
            "version": FORMAT_VERSION,
            "instruction": str(self.instruction),
            **({"grammar": "extended"} if self.instruction._grammar == "extended" else {}),
            "agent": asdict(self.agent),
            "target": self.target,
            "objects": [
                {key: value for key, value in asdict(thing).items() if value is not None}
                for thing in self.objects
            ],
        }

    @classmethod
    def from_dict(cls, record: Mapping[str, Any]) -> "Episode":
        """Check a record and build its episode. ValueError names the field at fault."""
        text = _field(record, "instruction", "the episode")
        version = _number("version", record.get("version", FORMAT_VERSION), int, 1, 10**6)
        if version > FORMAT_VERSION:
            raise ValueError(
                f"version is {version}, but this release reads episode format "
                f"{FORMAT_VERSION}: upgrade sgnutils"
            )
        try:
            instruction = parse(
                text, "extended" if record.get("grammar") == "extended" else "paper"
            )
        except _NeedsExtended:
            instruction = parse(text, "extended")
        agent = _read_pose(_field(record, "agent", "the episode"))
        listed = _field(record, "objects", "the episode")
        if not isinstance(listed, list | tuple) or not 1 <= len(listed) <= MAX_OBJECTS:
            raise ValueError(f"objects must be a list of 1 to {MAX_OBJECTS} objects")
        objects = tuple(_read_thing(item, f"objects[{i}]") for i, item in enumerate(listed))
        _check_overlaps(agent, objects)
        target = instruction.resolve(objects, agent)
        stated = record.get("target")
        if stated is not None and _number("target", stated, int, 0, MAX_OBJECTS) != target:
            raise ValueError(f"target is {stated!r}, but '{instruction}' means object {target}")
        return cls(instruction, agent, objects, target)


EpisodeLike = Episode | Mapping[str, Any]


def as_episode(episode: EpisodeLike) -> Episode:
    return episode if isinstance(episode, Episode) else Episode.from_dict(episode)


def _field(record: Any, key: str, where: str) -> Any:
    if not isinstance(record, Mapping):
        raise ValueError(f"{where} must be a JSON object, not {type(record).__name__}")
    if key not in record:
        raise ValueError(f"{where} lacks the field {key!r}")
    return record[key]


def _measure(record: Any, key: str, where: str, low: float, high: float) -> float:
    value = _field(record, key, where)
    try:
        return _number(key, value, float, low - _ROUNDING, high + _ROUNDING)
    except ValueError:
        fault = f"must be a number from {low:g} to {high:g}, not {_shown(value)}"
        raise ValueError(f"{where}.{key} {fault}") from None


def _word(record: Any, key: str, where: str, known: tuple[str, ...]) -> str:
    word = standard_spelling(str(_field(record, key, where)))
    if word not in known:
        raise ValueError(
            f"{where}.{key} cannot be {_shown(record[key])}: {suggestion(word, known)}"
        )
    return word


def _position(record: Any, where: str, radius: float) -> tuple[float, float]:
    x, z = (_measure(record, axis, where, radius, ROOM_SIZE - radius) for axis in "xz")
    return x, z


def _read_pose(record: Any) -> Pose:
    x, z = _position(record, "agent", AGENT_RADIUS)
    return Pose(x, z, _measure(record, "heading", "agent", -3600, 3600))


def _read_thing(record: Any, where: str) -> Thing:
    shape, color = _word(record, "shape", where, SHAPES), _word(record, "color", where, COLORS)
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
