"""Miniworld's default light, as OpenGL ends up applying it."""

import math

# Miniworld adds 1 to each coordinate of its lamp and leaves w = 0, which makes it a distant sun.
LIGHT = tuple(part / math.hypot(1, 3.5, 1) for part in (1, 3.5, 1))
AMBIENT = 0.65  # the lamp's 0.45 and OpenGL's global 0.2
DIFFUSE = 0.7


def brightness(facing: float) -> float:
    """Of a surface whose normal has the dot product `facing` with LIGHT."""
    return AMBIENT + DIFFUSE * max(facing, 0.0)
