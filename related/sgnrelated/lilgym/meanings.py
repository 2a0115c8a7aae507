"""What each name in a program means. Geometry is that of bounding squares, with y upwards."""

import functools
import itertools
import operator
from collections.abc import Callable, Iterable
from typing import Any

from sgnrelated.lilgym.pictures import (
    BOX,
    COLORS,
    SHAPES,
    SIZE_NAMES,
    Box,
    Item,
    Picture,
    gap,
)

_SIDES = ("top", "bottom", "left", "right")
# A constant such as Color.BLUE stands for its name in lower case.
CONSTANTS = {
    "Color": COLORS,
    "Shape": SHAPES,
    "Size": (*SIZE_NAMES.values(),),
    "Side": (*_SIDES, "any"),
}


class Thing:
    """An item that knows its box, and equals only itself."""

    __slots__ = ("bottom", "box", "color", "item", "left", "right", "shape", "size", "top")

    def __init__(self, item: Item, box: "Holder") -> None:
        x, y, size, self.shape, self.color = self.item = item
        self.box, self.size = box, SIZE_NAMES[size]
        self.left, self.right, self.top, self.bottom = x, x + size, BOX - y, BOX - y - size


class Holder(list[Thing]):
    """A box: a list of its things, which equals only itself."""

    __hash__, __eq__, __ne__ = object.__hash__, object.__eq__, object.__ne__  # type: ignore[assignment]

    def __init__(self, items: Box) -> None:
        super().__init__([Thing(item, self) for item in items])
        self._is_tower = len({t.right for t in self}) == 1 and {t.shape for t in self} == {"square"}

    def all_items_in_box(self) -> list[Thing]:
        return list(self)

    def is_tower(self) -> bool:
        return self._is_tower


@functools.lru_cache(maxsize=16_384)  # no program can change one
def _holder(items: Box, place: int) -> Holder:
    """Equal boxes in two places must not be the same object."""
    return Holder(items)


def scene(picture: Picture) -> dict[str, Any]:
    left, middle, right = boxes = list(map(_holder, picture, range(3)))
    return {"all_boxes": boxes, "all_items": [*left, *middle, *right]}


def _several(things: Any) -> Iterable[Thing]:
    return [things] if isinstance(things, Thing) else things


def _walls(t: Thing, margin: int) -> list[str]:
    room = t.top >= BOX - margin, t.bottom <= margin, t.left <= margin, t.right >= BOX - margin
    return list(itertools.compress(_SIDES, room))


def _at_wall(margin: int, corner: bool) -> Callable[..., bool]:
    def test(thing: Thing, side: str = "any") -> bool:
        walls = _walls(thing, margin)
        return (len(walls) == 2 if corner else bool(walls)) and side in ("any", *walls)

    return test


def _related(holds: Callable[[Thing, Thing], bool]) -> Callable[[Any], set[Thing]]:
    return lambda of: {b for a in _several(of) for b in a.box if b is not a and holds(a, b)}


def _next_if_tower(a: Thing, b: Thing) -> bool:
    return gap(a.item, b.item) <= 1 or not a.box.is_tower()


def _closely_touching(a: Thing, b: Thing) -> bool:
    gaps = a.top - b.bottom, b.top - a.bottom, a.left - b.right, b.left - a.right
    return min(map(abs, gaps)) <= 4


def _unique(members: Any) -> Any:
    if len(members) != 1:
        raise ValueError(f"unique() needs one member, and got {len(members)}")
    return next(iter(members))


def _equal(a: Any, b: Any) -> bool:
    if type(a) is type(b):
        return bool(a == b)
    a, b = (set(side if isinstance(side, list) else [side]) for side in (a, b))
    if len(set(map(type, a | b))) > 1:
        raise TypeError("equal() cannot compare values of different kinds")
    return bool(a == b)


def _logical(combine: Callable[..., bool]) -> Callable[..., bool]:
    def checked(*values: Any) -> bool:
        if type(values[0]) is not bool or type(values[-1]) is not bool:
            raise TypeError("AND, OR and NOT take only True or False")
        return combine(*values)

    return checked


def _has(attribute: str, value: str) -> Callable[[Thing], bool]:
    return lambda thing: getattr(thing, attribute) == value


def _about(attribute: str) -> dict[str, Callable[..., Any]]:
    of = operator.attrgetter(attribute)
    return {
        f"filter_{attribute}": lambda things, value: [t for t in things if of(t) == value],
        f"query_{attribute}": lambda things: list(map(of, _several(things))),
        f"get_set_{attribute}s": lambda things: set(map(of, _several(things))),
        f"all_same_{attribute}": lambda things: len(set(map(of, _several(things)))) == 1,
        f"equal_{attribute}": _equal,
        **{f"is_{v}": _has(attribute, v) for v in CONSTANTS[attribute.title()]},
    }


FUNCTIONS: dict[str, Callable[..., Any]] = {
    **_about("color"),
    **_about("shape"),
    **_about("size"),
    "is_top": lambda t: t.top == max([other.top for other in t.box]),
    "is_bottom": lambda t: t.top == min([other.top for other in t.box]),
    "is_second": lambda t: t.bottom == 21 and t.box.is_tower(),
    "is_third": lambda t: t.bottom == 42 and t.box.is_tower(),
    "is_touching_wall": _at_wall(0, corner=False),
    "is_closely_touching_wall": _at_wall(4, corner=False),
    "is_touching_corner": _at_wall(0, corner=True),
    "is_closely_touching_corner": _at_wall(4, corner=True),
    "is_closely_touching": _closely_touching,
    "get_touching": _related(lambda a, b: gap(a.item, b.item) <= 1),
    "get_closely_touching": _related(lambda a, b: gap(a.item, b.item) <= 4),
    "get_box_all_above": _related(lambda a, b: b.bottom >= a.top),
    "get_box_all_below": _related(lambda a, b: b.top <= a.bottom),
    "get_above": _related(lambda a, b: b.bottom >= a.top and _next_if_tower(a, b)),
    "get_below": _related(lambda a, b: b.top <= a.bottom and _next_if_tower(a, b)),
    "filter_obj": lambda members, test: list(filter(test, members)),
    "count": lambda members: len(set(members)),
    "exist": lambda members: len(members) > 0,
    "unique": _unique,
    "All": lambda members, test: len(members) > 0 and all(test(m) is True for m in members),
    "Any": lambda members, test: any(test(m) is True for m in members),
    "all_same": lambda members: len(set(members)) == 1,
    "all_same_attribute": lambda members, of: (
        bool(values := list(map(of, members))) and values.count(values[0]) == len(values)
    ),
    "member_of": lambda value, members: value in members,
    "contained": lambda a, b: all(member in b for member in a),
    "equal_set": lambda a, b: set(a) == set(b),
    "equal": _equal,
    "union": set.union,
    "intersect": set.intersection,
    "combinations": lambda members, k: list(itertools.combinations(members, k)),
    "AND": _logical(operator.and_),
    "OR": _logical(operator.or_),
    "NOT": _logical(operator.not_),
    "equal_int": operator.eq,
    **{name: getattr(operator, name) for name in ("ge", "gt", "le", "lt")},
    "len": len,
    "set": set,
    "min": min,
    "all": all,
}
