"""A world's file: read, and checked line by line. docs/text_game.md describes the format."""

import functools
import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

import yaml

from sgnutils.checked import _number, suggestion
from sgnutils.files import DATA, PathLike, _path, check_version, text_lines

FORMAT_VERSION = 1
MOST_WORDS = 100  # in a text that a player is shown
MOST_BYTES = 1_000_000
_KEYS = ("version", "verbs", "objects", "step limit", "rewards", "start", "quests", "rooms")
_OPTIONAL = ("ends on win", "cue", "everywhere", "replies", "shared", "synonyms")
_WORD = re.compile(r"[^\W\d_]+")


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
    replies: dict[str, str]
    synonyms: dict[str, str]

    @functools.cached_property
    def commands(self) -> list[str]:
        """By action."""
        return [f"{verb} {name}" for verb in self.verbs for name in self.objects]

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


def load_world(source: PathLike) -> World:
    """ "home", "fantasy", or a file of your own."""
    shipped = source in ("home", "fantasy")
    path = DATA / "text_game" / "worlds" / f"{source}.yaml" if shipped else _path(source)
    if not path.is_file():
        raise FileNotFoundError(f"the world {str(source)!r} is not home, fantasy or a file")
    if (facts := path.stat()).st_size > MOST_BYTES:
        raise ValueError(f"{path}: a world's file has at most {MOST_BYTES:,} bytes")
    return _load(path.resolve(), facts.st_mtime_ns, facts.st_size)


@functools.lru_cache(maxsize=16)
def _load(path: Any, *_: int) -> World:
    lines = {number: line.replace("\xa0", " ") for number, line in text_lines(path)}
    text = "\n".join(lines.get(n, "").rstrip() for n in range(1, max(lines, default=0) + 1))
    try:
        if (root := yaml.compose(text, yaml.BaseLoader)) is None:  # which builds no objects
            raise ValueError(f"{path} holds no world")
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        begun = error.context_mark and f", {error.context} from line {error.context_mark.line + 1}"
        raise ValueError(f"{path}, line {line}: {error.problem}{begun or ''}") from None
    except yaml.reader.ReaderError as error:
        line = text.count("\n", 0, error.position) + 1
        raise ValueError(f"{path}, line {line}: {error.reason}") from None
    except RecursionError:
        raise ValueError(f"{path} is nested too deeply to be a world") from None
    return _world(_Entry(root, path))


class _Entry:
    """A piece of the file, which knows its line."""

    def __init__(self, node: Any, path: Any) -> None:
        self.node, self.path = node, path
        self.where = f"{path}, line {node.start_mark.line + 1}"

    def fault(self, cause: str) -> ValueError:
        return ValueError(f"{self.where}: {cause}")

    def text(self) -> str:
        if not isinstance(self.node, yaml.ScalarNode):
            raise self.fault("expected text. Put quotes around a sentence that has a colon")
        if "\ufffd" in self.node.value:
            raise self.fault("a letter here is not in UTF-8: save the file in that encoding")
        return " ".join(self.node.value.split())

    def name(self, noun: str = "", known: Collection[str] | None = None) -> str:
        if not (name := self.text().lower()):
            raise self.fault(f"expected a {noun or 'name'}, and found nothing")
        if known is not None and name not in known:
            raise self.fault(f"there is no {noun} {name[:60]!r}: {suggestion(name, known)}")
        return name

    def number(self, noun: str, kind: type, low: float, high: float) -> Any:
        return _number(f"{self.where}: {noun}", self.text(), kind, low, high)

    def flag(self) -> bool:
        return self.name("answer", ("yes", "no", "true", "false")) in ("yes", "true")

    def each(self) -> list["_Entry"]:
        """A list's members. A lone value is a list of one."""
        nodes = self.node.value if isinstance(self.node, yaml.SequenceNode) else [self.node]
        if not nodes:
            raise self.fault("this list is empty")
        return [_Entry(node, self.path) for node in nodes]

    def names(self, noun: str, known: Collection[str] | None = None) -> list[str]:
        return list(_distinct([(entry, entry) for entry in self.each()], noun, known))

    def pairs(self, noun: str, known: Collection[str] | None = None) -> dict[str, "_Entry"]:
        if not isinstance(self.node, yaml.MappingNode) and self.node.value:
            raise self.fault(f"expected lines of the form '{noun}: value'")
        entries = [(_Entry(k, self.path), _Entry(v, self.path)) for k, v in self.node.value]
        return _distinct(entries, noun, known)

    def keys(self, needed: Iterable[str], optional: Iterable[str] = ()) -> dict[str, "_Entry"]:
        found = self.pairs("key", [*needed, *optional])
        if missing := [key for key in needed if key not in found]:
            raise self.fault(f"the key {missing[0]!r} is missing from what starts here")
        return found


def _distinct(pairs: list[tuple[_Entry, _Entry]], noun: str, known: Any) -> dict[str, _Entry]:
    found: dict[str, _Entry] = {}
    for key, value in pairs:
        if (name := key.name(noun, known)) in found:
            raise key.fault(f"the {noun} {name!r} is given twice")
        found[name] = value
    return found


def _world(root: _Entry) -> World:
    if version := root.pairs("key").get("version"):
        check_version(version.text(), FORMAT_VERSION, version.where)
    top = root.keys(_KEYS, _OPTIONAL)
    rooms, quests = top["rooms"].pairs("room"), top["quests"].pairs("quest")
    rewards = top["rewards"].keys(("step", "impossible", "win"), ("fall", "look again"))
    replies = top["replies"].keys((), ("impossible", "fall")) if "replies" in top else {}
    synonyms = top["synonyms"].pairs("word") if "synonyms" in top else {}
    world = World(
        verbs=top["verbs"].names("verb"),
        objects=top["objects"].names("object"),
        step_limit=top["step limit"].number("the step limit", int, 1, 10_000),
        rewards={"fall": 0.0, "look again": 0.0}
        | {key: value.number(key, float, -1000, 1000) for key, value in rewards.items()},
        start=top["start"].names("room", rooms),
        quests={name: [text.text() for text in texts.each()] for name, texts in quests.items()},
        rooms={},
        ends_on_win=top["ends on win"].flag() if "ends on win" in top else True,
        cue="cue" in top and top["cue"].flag(),
        replies={key: reply.text() for key, reply in replies.items()},
        synonyms={word: synonym.name("word") for word, synonym in synonyms.items()},
    )
    if not quests:
        raise top["quests"].fault("a world needs at least one quest")
    everywhere = top["everywhere"].names("object", world.objects) if "everywhere" in top else []
    world.rooms.update(
        {name: _room(room, world, rooms, everywhere) for name, room in rooms.items()}
    )
    _check_whole(world, rooms, quests, synonyms)
    return world


def _room(entry: _Entry, world: World, rooms: Collection[str], everywhere: list[str]) -> Room:
    keys = entry.keys(["text"], ("things", "commands", "fall"))
    commands = {}
    given = keys["commands"].pairs("command", world.commands) if "commands" in keys else {}
    for command, effect in given.items():
        known = {"to": ("room", rooms), "wins": ("quest", world.quests)}
        effects = {
            key: value.text() if key == "reply" else value.name(*known.get(key, ("flag", None)))
            for key, value in effect.keys((), Command._fields).items()
        }
        commands[world.commands.index(command)] = Command(**effects)
    fall = keys["fall"].keys(("chance", "to")) if "fall" in keys else None
    return Room(
        [[sentence.text() for sentence in choices.each()] for choices in keys["text"].each()],
        everywhere + (keys["things"].names("object", world.objects) if "things" in keys else []),
        commands,
        fall["chance"].number("the chance", float, 0, 1) if fall else 0.0,
        fall["to"].name("room", rooms) if fall else "",
    )


def _check_whole(world: World, *entries: dict[str, _Entry]) -> None:
    rooms, quests, synonyms = entries
    commands = [command for room in world.rooms.values() for command in room.commands.values()]
    for name in (name for name in quests if name not in {c.wins for c in commands}):
        raise quests[name].fault(f"no command wins the quest {name!r}")
    replies = [*world.replies.values(), *(command.reply for command in commands)]
    wordings = [text for texts in world.quests.values() for text in texts]
    flags = {"", *(command.sets for command in commands)}
    for name, room in world.rooms.items():
        if unset := {command.needs for command in room.commands.values()} - flags:
            raise rooms[name].fault(f"a command here needs {min(unset)!r}, which none sets")
        if world.cue and not room.things and all(c.needs for c in room.commands.values()):
            raise rooms[name].fault("with the cue, a room needs a thing or a command to choose")
        longest = sum(
            max(len(words(text)) for text in each) for each in (replies, *room.text, wordings)
        )
        if longest > MOST_WORDS:
            raise rooms[name].fault(
                f"its text can reach {longest} words; the limit is {MOST_WORDS}"
            )
    for word, synonym in world.synonyms.items():
        if word not in world.vocabulary:
            raise synonyms[word].fault(f"no text has the word {word!r}")
        if synonym in world.vocabulary or words(synonym) != [synonym]:
            raise synonyms[word].fault(
                f"a synonym is one word that no text has, unlike {synonym!r}"
            )
