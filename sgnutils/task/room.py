"""The fixed facts of the room and of the things in it. Metres, degrees, Miniworld's axes.

Seen from above, x runs to the right and z downwards. Heading 0 looks along +x, and a left
turn increases it.
"""

import math
from dataclasses import dataclass
from types import MappingProxyType

ROOM_SIZE = 10.0
WALL_HEIGHT = 2.74
CAMERA_HEIGHT = 1.5
VERTICAL_VIEW = 60.0
AGENT_RADIUS = 0.4
MAX_OBJECTS = 32

_RGB = {
    "red": (1.0, 0.0, 0.0),
    "green": (0.0, 1.0, 0.0),
    "blue": (0.0, 0.0, 1.0),
    "yellow": (1.0, 1.0, 0.0),
    "purple": (0.44, 0.15, 0.76),
    "gray": (0.39, 0.39, 0.39),
}
RGB = MappingProxyType(_RGB)  # tables are made of it, which an edit would not reach
COLORS = tuple(RGB)
_WORD_OF: dict[tuple[float, ...], str] = {triple: word for word, triple in RGB.items()}

# Proportions, per metre of height. Contact uses the circle around the footprint, as in Miniworld.
BOX_HALF_SIDE = 0.35
RADIUS = {"ball": 0.5, "box": BOX_HALF_SIDE * math.sqrt(2), "barrel": 0.3, "cone": 0.35}
SHAPES = tuple(RADIUS)


@dataclass(frozen=True, slots=True)
class Pose:
    """A place on the floor in metres, and a heading in degrees."""

    x: float
    z: float
    heading: float = 0.0


@dataclass(frozen=True, slots=True)
class Thing:
    """An object in the room."""

    shape: str
    color: str | tuple[float, float, float]  # a word, or red, green and blue from 0 to 1
    height: float
    x: float
    z: float
    width: float | None = None  # a box's side, or a diameter; None keeps the proportions

    def __post_init__(self) -> None:
        if not isinstance(self.color, str):  # a triple that has a word must fit that word
            triple = tuple(map(float, self.color))
            object.__setattr__(self, "color", _WORD_OF.get(triple, triple))

    @property
    def rgb(self) -> tuple[float, float, float]:
        return RGB[self.color] if isinstance(self.color, str) else self.color

    @property
    def radius(self) -> float:
        if self.width is None:
            return RADIUS[self.shape] * self.height
        return self.width / 2 * (math.sqrt(2) if self.shape == "box" else 1)

    def distance_to(self, other: "Pose | Thing") -> float:
        """On the floor, centre to centre."""
        return math.hypot(self.x - other.x, self.z - other.z)


def focal_length(image_height: int) -> float:
    """The camera's focal length in pixels."""
    return image_height / 2 / math.tan(math.radians(VERTICAL_VIEW / 2))
