"""A world's file: read, and checked line by line. docs/text_game.md describes the format."""

import functools
import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from sgnrelated import DATA
from sgnrelated.yaml_files import Entry, parsed, text_of
from sgnutils.files import PathLike, as_path

FORMAT_VERSION = 1
MOST_WORDS = 100  # in a text that a player is shown, which may have as many numbers and signs
_MOST_COMMANDS = 100_000
_KEYS = ("version", "verbs", "objects", "step limit", "rewards", "start", "quests", "rooms")
_OPTIONAL = ("ends on win", "cue", "everywhere", "replies", "shared", "synonyms")
# A number is a word, and so is any sign but the usual punctuation.
_WORD = re.compile(r"""[^\W\d_]+|(?<!\w)-\d+|\d+|[^\w\s.,;:!?'"()‘’“”…–—-]""")


def words(text: str) -> list[str]:
    return _WORD.findall(text.lower())


class Command(NamedTuple):
    to: str = ""  # a room
    reply: str = ""
    wins: str = ""  # a quest
    needs: str = ""  # a flag
    sets: str = ""


class Room(NamedTuple):
    text: list[list[str]]  # one sentence is drawn from each list
    things: list[str]
    commands: dict[int, Command]  # by action
    fall_chance: float
    fall_to: str


@dataclass(frozen=True, eq=False)
class World:
    verbs: list[str]
    objects: list[str]
    step_limit: int
    rewards: dict[str, float]
    start: list[str]
    quests: dict[str, list[str]]  # each one's wordings
    rooms: dict[str, Room]
    ends_on_win: bool
    cue: bool
    everywhere: list[str]
    replies: dict[str, str]
    synonyms: dict[str, str]

    @functools.cached_property
    def commands(self) -> list[str]:
        """By action."""
        return [f"{verb} {name}" for verb in self.verbs for name in self.objects]

    @functools.cached_property
    def actions(self) -> dict[str, int]:
        return {command: action for action, command in enumerate(self.commands)}

    @functools.cached_property
    def sentences(self) -> list[str]:
        """All that a player can be shown."""
        found = [*self.replies.values(), *(text for each in self.quests.values() for text in each)]
        for room in self.rooms.values():
            found += [sentence for choices in room.text for sentence in choices]
            found += [command.reply for command in room.commands.values()]
        return found

    @functools.cached_property
    def vocabulary(self) -> list[str]:
        return sorted(set(words(" ".join(self.sentences))))

    def reworded(self, text: str) -> str:
        return _WORD.sub(lambda word: self.synonyms.get(word[0].lower(), word[0]), text)


def world_file(source: PathLike) -> Path:
    shipped = source in ("home", "fantasy")
    return DATA / "text_game" / "worlds" / f"{source}.yaml" if shipped else as_path(source)


def load_world(source: PathLike) -> World:
    """ "home", "fantasy", or a file of your own."""
    if not (path := world_file(source)).is_file():
        raise FileNotFoundError(f"the world {str(source)!r} is not home, fantasy or a file")
    facts = path.stat()
    return _load(path.resolve(), facts.st_mtime_ns, facts.st_ctime_ns, facts.st_size)


@functools.lru_cache(maxsize=16)
def _load(path: Any, *_: int) -> World:
    return _world(parsed(text_of(path, "world"), path, "world", FORMAT_VERSION))


def _world(root: Entry) -> World:
    top = root.keys(_KEYS, _OPTIONAL)
    rooms, quests = top["rooms"].pairs("room"), top["quests"].pairs("quest")
    rewards = top["rewards"].keys(("step", "impossible", "win"), ("fall", "look again"))
    replies = top["replies"].keys((), ("impossible", "fall")) if "replies" in top else {}
    synonyms = top["synonyms"].pairs("word") if "synonyms" in top else {}
    verbs, objects = top["verbs"].names("verb"), dict.fromkeys(top["objects"].names("object"))
    if len(verbs) * len(objects) > _MOST_COMMANDS:
        raise top["verbs"].fault(f"verbs times objects may come to {_MOST_COMMANDS:,} at most")
    paid = {key: value.number(key, float, -1000, 1000) for key, value in rewards.items()}
    world = World(
        verbs=verbs,
        objects=list(objects),
        step_limit=top["step limit"].number("the step limit", int, 1, 10_000),
        rewards={"fall": paid["step"], "look again": 0.0} | paid,
        start=top["start"].names("room", rooms),
        quests={name: texts.sentences() for name, texts in quests.items()},
        rooms={},
        ends_on_win=top["ends on win"].flag() if "ends on win" in top else True,
        cue="cue" in top and top["cue"].flag(),
        everywhere=top["everywhere"].names("object", objects) if "everywhere" in top else [],
        replies={key: reply.text() for key, reply in replies.items()},
        synonyms={word: synonym.name("word") for word, synonym in synonyms.items()},
    )
    if not quests:
        raise top["quests"].fault("a world needs at least one quest")
    world.rooms.update({name: _room(room, world, rooms, objects) for name, room in rooms.items()})
    _check_whole(world, rooms, quests, synonyms)
    return world


def _room(entry: Entry, world: World, rooms: Collection[str], objects: Collection[str]) -> Room:
    keys = entry.keys(["text"], ("things", "commands", "fall"))
    commands = {}
    given = keys["commands"].pairs("command", world.actions) if "commands" in keys else {}
    for command, effect in given.items():
        known = {"to": ("room", rooms), "wins": ("quest", world.quests)}
        effects = {
            key: value.text() if key == "reply" else value.name(*known.get(key, ("flag", None)))
            for key, value in effect.keys((), Command._fields).items()
        }
        commands[world.actions[command]] = Command(**effects)
    fall = keys["fall"].keys(("chance", "to")) if "fall" in keys else None
    return Room(
        [choices.sentences() for choices in keys["text"].rejoined()],
        keys["things"].names("object", objects) if "things" in keys else [],
        commands,
        fall["chance"].number("the chance", float, 0, 1) if fall else 0.0,
        fall["to"].name("room", rooms) if fall else "",
    )


def _most_words(texts: list[str]) -> np.ndarray:
    """Of letters, and then of other signs."""
    kinds = [Counter(word.isalpha() for word in words(text)) for text in texts]
    return np.max([(kind[True], kind[False]) for kind in kinds], axis=0)


def _check_whole(world: World, *entries: dict[str, Entry]) -> None:
    rooms, quests, synonyms = entries
    commands = [command for room in world.rooms.values() for command in room.commands.values()]
    won, vocabulary = {command.wins for command in commands}, set(world.vocabulary)
    for name in (name for name in quests if name not in won):
        raise quests[name].fault(f"no command wins the quest {name!r}")
    replies = [*world.replies.values(), *(command.reply for command in commands)]
    wordings = [text for texts in world.quests.values() for text in texts]
    around = _most_words(replies) + _most_words(wordings)
    flags = {"", *(command.sets for command in commands)}
    for name, room in world.rooms.items():
        if unset := {command.needs for command in room.commands.values()} - flags:
            raise rooms[name].fault(f"a command here needs {min(unset)!r}, which none sets")
        things = world.everywhere or room.things
        if world.cue and not things and all(c.needs for c in room.commands.values()):
            raise rooms[name].fault("with the cue, a room needs a thing or a command to choose")
        if (longest := max(around + sum(map(_most_words, room.text)))) > MOST_WORDS:
            raise rooms[name].fault(
                f"its text can reach {longest} words; the limit is {MOST_WORDS}"
            )
    for word, synonym in world.synonyms.items():
        if word not in vocabulary:
            raise synonyms[word].fault(f"no text has the word {word!r}")
        if synonym in vocabulary or words(synonym) != [synonym]:
            raise synonyms[word].fault(
                f"a synonym is one word that no text has, unlike {synonym!r}"
            )
