"""lilGym's examples: read from its files or, for FlipIt's training, generated."""

import functools
import json
import os
import random
import re
from typing import NamedTuple

from sgnrelated.lilgym.pictures import EMPTY, Item, Picture, random_box
from sgnrelated.lilgym.programs import compile_program
from sgnrelated.published import Published
from sgnutils.checked import not_among

SPLITS = ("train", "dev", "test")
_COMMIT = "42936536cfc1e4bb8ff4011abe6f94bce1cf67a9"
_SOURCE = f"https://raw.githubusercontent.com/lil-lab/lilgym/{_COMMIT}/lilgym/data"
_HASHES = {
    "scatter_flipit_dev": "a85e9ba7df59c2bc9293e91a882c685d41a7317ec63ddd9f43925cd871001a68",
    "scatter_flipit_test": "dd8374baeab22ee58a579c571f1aab53c8198e37cad94b8e912c2dbdf5f351a0",
    "scatter_scratch_dev": "41d2f5d8a0efc4eb46db23c0868eeca264e5a0bf48042414811895c7bd59ab3c",
    "scatter_scratch_test": "27c2c9a341eb3c8a04b4348b7e32de654b3c67d29008151137bb283c0eae594a",
    "scatter_scratch_train": "c059bede06553f576c25620c1e62f337d4870bf063759f00e1d5ed73b37f114f",
    "tower_flipit_dev": "7bac6bc936ccc154a920f1e27fedbd73587f1b9599b2c68435eeb5b3c6c7e066",
    "tower_flipit_test": "e9115b8af96d49bf49e251b5c055c1c964fc7395f3a02d42338719e254542c72",
    "tower_scratch_dev": "d86e84fdc6ec0bcfb4ce400d656d350dda499cf52588cdf526c032d239de25cb",
    "tower_scratch_test": "89001bb4b4853f39b8d7c338293f9469d76ca38f21112181d2e93bd9e3244e4b",
    "tower_scratch_train": "522223210b6b854e288645344ae19d9ee80e611736f40c268c59419c78b57cb2",
}
_FILES = Published("lilgym", _SOURCE, {f"{name}.json": sha for name, sha in _HASHES.items()})
_COLORS = {"Yellow": "yellow", "Black": "black", "#0099ff": "blue"}
_BOXES, _POOL, _TRIES, _STARTS = 2000, 20_000, 600, 24
# The first that matches a program gives its statement's kind.
_KINDS = {
    "comparing": r"all_same|equal(?!_int)|combinations|query_|min\(",
    "spatial": r"touching|above|below|is_(top|bottom|second|third)",
    "counting": r"count|len\(",
    "other": "",
}
KINDS = tuple(_KINDS)


class Example(NamedTuple):
    sentence: str
    program: str
    start: Picture = EMPTY
    target: bool = True

    @property
    def kind(self) -> str:
        return next(kind for kind, pattern in _KINDS.items() if re.search(pattern, self.program))


def examples(look: str, start: str, split: str) -> dict[str, Example]:
    """By id. FlipIt's training examples are Scratch's, and get their starts from `flipped`."""
    if split not in SPLITS:
        raise not_among("split", split, SPLITS)
    name = f"{look}_{'scratch' if split == 'train' else start}_{split}"
    return _read(name, os.environ.get("SGN_DATA", ""))


@functools.cache
def _read(name: str, folder: str) -> dict[str, Example]:
    entries = json.loads(_FILES.read(f"{name}.json", folder))
    return {key: _example(entry) for key, entry in entries.items()}


def _example(entry: dict) -> Example:
    start = tuple(
        tuple(Item(i["x_loc"], i["y_loc"], i["size"], i["type"], _COLORS[i["color"]]) for i in box)
        for box in entry.get("structured_rep", EMPTY)
    )
    return Example(entry["sentence"], entry["lf"].strip(), start, entry.get("label") != "true")


@functools.cache
def _pool(look: str) -> list[Picture]:
    rng = random.Random(0)
    boxes = [random_box(look, rng) for _ in range(_BOXES)]  # few enough to stay drawn in a cache
    return [tuple(rng.choices(boxes, k=3)) for _ in range(_POOL)]


@functools.cache
def _starts(look: str, program: str) -> list[tuple[bool, list[Picture]]]:
    """Pictures of which the program is false, and of which it is true, if any were found."""
    holds, found = compile_program(program), {False: list[Picture](), True: list[Picture]()}
    for picture in random.Random(program).sample(_pool(look), _TRIES):
        found[holds(picture)].append(picture)
        if min(map(len, found.values())) >= _STARTS:
            break
    return [(value, pictures) for value, pictures in found.items() if pictures]


def flipped(example: Example, look: str, rng: random.Random) -> Example:
    """With a random start, true as often as false, whose truth value is to be reversed."""
    value, pictures = rng.choice(_starts(look, example.program))
    return example._replace(start=rng.choice(pictures), target=not value)
