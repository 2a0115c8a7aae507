"""YAML files that users edit, read so that every error names its line."""

from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any

import yaml

from sgnutils.checked import checked_number, suggestion
from sgnutils.files import check_version, text_lines

MOST_BYTES = 1_000_000


def text_of(path: Path, noun: str) -> str:
    if path.stat().st_size > MOST_BYTES:
        raise ValueError(f"{path}: a {noun}'s file has at most {MOST_BYTES:,} bytes")
    lines = {number: line.replace("\xa0", " ") for number, line in text_lines(path)}
    return "\n".join(lines.get(n, "").rstrip() for n in range(1, max(lines, default=0) + 1))


def parsed(text: str, path: object, noun: str, version: int) -> "Entry":
    try:
        if (root := yaml.compose(text, yaml.BaseLoader)) is None:  # which builds no objects
            raise ValueError(f"{path} holds no {noun}")
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        begun = error.context_mark and f", {error.context} from line {error.context_mark.line + 1}"
        is_question = "flow" in str(error.context) and "'?'" in str(error.problem)
        hint = ". Put quotes around a sentence that has this sign" if is_question else ""
        raise ValueError(f"{path}, line {line}: {error.problem}{begun or ''}{hint}") from None
    except yaml.reader.ReaderError as error:
        line = text.count("\n", 0, error.position) + 1
        raise ValueError(f"{path}, line {line}: {error.reason}") from None
    except RecursionError:
        raise ValueError(f"{path} is nested too deeply to be a {noun}") from None
    if stated := (top := Entry(root, path)).pairs("key").get("version"):
        check_version(stated.text(), version, stated.where)
    return top


class Entry:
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
        return checked_number(f"{self.where}: {noun}", self.text(), kind, low, high)

    def flag(self) -> bool:
        return self.name("answer", ("yes", "no", "true", "false")) in ("yes", "true")

    def each(self) -> list["Entry"]:
        """A list's members. A lone value is a list of one."""
        nodes = self.node.value if isinstance(self.node, yaml.SequenceNode) else [self.node]
        if not nodes:
            raise self.fault("this list is empty")
        return [Entry(node, self.path) for node in nodes]

    def rejoined(self) -> list["Entry"]:
        """A list of sentences. Within brackets, YAML has cut those without quotes at each comma."""
        pieces, groups = self.each(), list[list[Any]]()
        if not getattr(self.node, "flow_style", False):
            return pieces
        ends_later = False
        for node in (piece.node for piece in reversed(pieces)):
            # A piece goes on if a later one ends the sentence, or starts in lower case.
            is_open = _is_bare(node) and not _ends_a_sentence(node)
            if (
                is_open
                and groups
                and _is_bare(following := groups[-1][-1])
                and (ends_later or (following.value[:1].islower() and not node.value.islower()))
            ):
                groups[-1].append(node)
            else:
                groups.append([node])
                ends_later = _is_bare(node) and _ends_a_sentence(node)
        return [Entry(_joined(group[::-1]), self.path) for group in reversed(groups)]

    def sentences(self) -> list[str]:
        return [entry.text() for entry in self.rejoined()]

    def names(self, noun: str, known: Collection[str] | None = None) -> list[str]:
        return list(_distinct([(entry, entry) for entry in self.each()], noun, known))

    def pairs(self, noun: str, known: Collection[str] | None = None) -> dict[str, "Entry"]:
        if not isinstance(self.node, yaml.MappingNode) and self.node.value:
            raise self.fault(f"expected lines of the form '{noun}: value'")
        groups: list[tuple[Any, list[Any]]] = []
        for key, value in self.node.value:
            # Within braces, the rest of a sentence after its comma is a key with no colon.
            is_rest = _is_bare(key) and value.end_mark.index == key.end_mark.index
            if is_rest and groups and _is_bare(groups[-1][1][0]) and groups[-1][1][0].value:
                groups[-1][1].append(key)
            else:
                groups.append((key, [value]))
        entries = [(Entry(k, self.path), Entry(_joined(v), self.path)) for k, v in groups]
        return _distinct(entries, noun, known)

    def keys(self, needed: Iterable[str], optional: Iterable[str] = ()) -> dict[str, "Entry"]:
        found = self.pairs("key", [*needed, *optional])
        if missing := [key for key in needed if key not in found]:
            raise self.fault(f"the key {missing[0]!r} is missing from what starts here")
        return found


def _is_bare(node: Any) -> bool:
    return isinstance(node, yaml.ScalarNode) and not node.style


def _ends_a_sentence(node: Any) -> bool:
    return node.value.rstrip("'\"”’)").endswith((*".!?…。",))


def _joined(nodes: list[Any]) -> Any:
    if len(nodes) == 1:
        return nodes[0]
    return yaml.ScalarNode(nodes[0].tag, ", ".join(n.value for n in nodes), nodes[0].start_mark)


def _distinct(pairs: list[tuple[Entry, Entry]], noun: str, known: Any) -> dict[str, Entry]:
    found: dict[str, Entry] = {}
    for key, value in pairs:
        if (name := key.name(noun, known)) in found:
            raise key.fault(f"the {noun} {name!r} is given twice")
        found[name] = value
    return found
