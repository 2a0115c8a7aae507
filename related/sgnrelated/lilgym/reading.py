"""What the items network makes of an observation before any weight is applied.

Nothing here is learned, and nothing here sees more than the pixels and the sentence.
"""

import functools
import re
import zlib
from collections import Counter
from typing import Any

import numba
import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import OSA

from sgnrelated.lilgym.data import examples
from sgnrelated.lilgym.pictures import COLORS, PALETTE, SHAPES

MOST_WORDS, MOST_ITEMS, VOCABULARY, FEATURES = 32, 12, 160, 36  # items are counted by the box
_NAMED = ("one", "two", "three", "four", "five", "six", "seven")
_NUMBERS = {str(number): name for number, name in enumerate(_NAMED, 1)}
_RESERVED = 2  # word ids: 0 pads, and 1 is any unknown word


def _words(sentence: str) -> list[str]:
    return [_NUMBERS.get(word, word) for word in re.findall(r"[a-z]+|\d+", sentence.lower())]


@functools.cache
def _vocabulary(look: str) -> dict[str, int]:
    """The words that training shows at least three times. Most of the rest are typing errors."""
    sentences = (example.sentence for example in examples(look, "scratch", "train").values())
    counts = Counter(word for sentence in sentences for word in _words(sentence))
    known = [word for word, count in counts.most_common() if count >= 3]
    return {word: number for number, word in enumerate(known, _RESERVED)}


def _corrected(word: str, known: dict[str, int]) -> str:
    limit = 1 if len(word) < 7 else 2
    nearest = process.extractOne(word, list(known), scorer=OSA.distance, score_cutoff=limit)
    return nearest[0] if nearest else word


@functools.lru_cache(maxsize=16_384)
def _sentence(sentence: str, look: str, renaming: bool) -> np.ndarray:
    """Word ids, then the new number of each colour and of each shape, then a digest of the ids."""
    known = _vocabulary(look)
    words = [word if word in known else _corrected(word, known) for word in _words(sentence)]
    if len(words) > MOST_WORDS:
        raise ValueError(f"a sentence has at most {MOST_WORDS} words, not {len(words)}")
    numbers = []
    for names in (COLORS, SHAPES):
        order = list(names)
        if renaming and (names is COLORS or look == "scatter"):
            # "A grey square" is a box, and no item.
            stems = [
                "" if before == "grey" else word.removesuffix("s")
                for before, word in zip(["", *words], words, strict=False)
            ]
            order = list(dict.fromkeys([*(stem for stem in stems if stem in names), *names]))
            for place, stem in enumerate(stems):
                if stem in names:
                    words[place] = words[place].replace(stem, names[order.index(stem)])
        numbers += [order.index(name) for name in names]
    ids = np.zeros(MOST_WORDS, np.int64)
    ids[: max(len(words), 1)] = [known.get(word, 1) for word in words] or 1
    return np.array([*ids, *numbers, zlib.crc32(ids.tobytes())])


def read(batch: dict[str, Any], look: str, renaming: bool) -> dict[str, np.ndarray]:
    rows = np.stack([_sentence(str(sentence), look, renaming) for sentence in batch["sentence"]])
    names = rows[:, MOST_WORDS:-1].copy()
    items, cells, covered = _describe(find_items(batch["image"], PALETTE), names)
    seen = {"items": items, "cells": cells, "covered": covered, "target": batch["target"]}
    return seen | {"words": rows[:, :MOST_WORDS], "names": names, "digest": rows[:, -1]}


@numba.njit(cache=True)
def find_items(images: np.ndarray, palette: np.ndarray) -> np.ndarray:
    """[pictures, boxes, items, (x, y, size, shape, colour)], with size 0 where there is none.

    An item is a connected patch of one colour, with the blended pixels around it. Its extent gives
    its size, and the share of its bounding square that it fills gives its shape.
    """
    found = np.zeros((len(images), 3, MOST_ITEMS, 5), np.int64)
    shares = np.zeros((3, 256))  # of a pixel that has a colour, by how red it is
    for color, quarters in np.ndindex(3, 5):
        red = (quarters * int(palette[color, 0]) + (4 - quarters) * int(palette[3, 0])) // 4
        shares[color, red] = quarters / 4
    for picture, box in np.ndindex(len(images), 3):
        reds, count = images[picture, :, 70 * box : 70 * box + 50, 0].copy(), 0
        for top in range(50):
            for left in range(50):
                red = reds[top, left]
                if 15 < red < 250 or count == MOST_ITEMS:  # background, or a blend with it
                    continue
                for color in range(3):
                    if shares[color, red] == 1:
                        item = found[picture, box, count]
                        item[0], item[1], item[2], item[3] = _lift(reds, top, left, shares[color])
                        item[4], count = color, count + 1
    return found


@numba.njit(cache=True)
def _lift(reds: np.ndarray, top: int, x: int, shares: np.ndarray) -> tuple[int, int, int, int]:
    """Measure the item whose first pixel this is, and rub it out. Every shape is convex."""
    pure, bottom, left, right = reds[top, x], top, x, x
    while right < 49 and reds[top, right + 1] == pure:
        right += 1
    x = (left + right) // 2
    while bottom < 50 and reds[bottom, x] == pure:
        while left > 0 and reds[bottom, left - 1] == pure:
            left -= 1
        while right < 49 and reds[bottom, right + 1] == pure:
            right += 1
        bottom += 1
    area = sum_x = sum_y = 0.0
    for v in range(max(top - 1, 0), min(bottom + 1, 50)):
        for u in range(max(left - 1, 0), min(right + 2, 50)):
            share = shares[reds[v, u]]
            area, sum_x, sum_y = area + share, sum_x + share * u, sum_y + share * v
            if share == 1 and v < bottom and left <= u <= right:
                reds[v, u] = 128
    size = 10 if area < 38 else 20 if max(right + 1 - left, bottom - top) <= 11 else 30
    fill = 4 * area / size**2
    shape = 1 if fill > 0.89 else 0 if fill > 0.67 else 2
    y = 2 * sum_y / area + 1 - size * (0.655 if shape == 2 else 0.5)
    return round(2 * sum_x / area + 1 - size / 2), round(y), size, shape


@numba.njit(cache=True)
def _describe(found: np.ndarray, names: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each item's features and its centre's cell (or -1), and the covered 10-pixel squares."""
    features = np.zeros((len(found), 3, MOST_ITEMS, FEATURES), np.uint8)
    cells = np.full((len(found), 3, MOST_ITEMS), -1, np.int8)
    covered = np.zeros((len(found), 3, 10, 10), np.uint8)
    for picture, box, number in np.ndindex(cells.shape):
        x, y, size, shape, color = found[picture, box, number]
        if size == 0:
            continue
        own, name = features[picture, box, number], names[picture]
        column, row = min(max((x + size // 2) // 20, 0), 4), min(max((y + size // 2) // 20, 0), 4)
        cells[picture, box, number] = 5 * column + row
        left, top = max(x // 10, 0), max(y // 10, 0)
        covered[picture, box, left : (x + size + 9) // 10, top : (y + size + 9) // 10] = 1
        own[name[color]] = own[3 + name[3 + shape]] = own[5 + size // 10] = own[9 + row] = 1
        for wall, room in enumerate((y, 100 - y - size, x, 100 - x - size)):
            own[14 + wall], own[18 + wall] = room <= 0, room <= 4
        own[22], own[23] = own[14:18].max(), 1
        for other in range(MOST_ITEMS):  # its neighbours: above, below, and on any side
            u, v, side, other_shape, other_color = found[picture, box, other]
            gap = max(x - u - side, u - x - size, y - v - side, v - y - size)
            if side and other != number and gap <= 4:
                own[24 + name[other_color]] |= v + side <= y + 1
                own[27 + name[other_color]] |= y + size <= v + 1
                own[30 + name[other_color]] = own[33 + name[3 + other_shape]] = 1
    return features, cells, covered
