"""Colours that the fast renderer looks up instead of computing, packed as 0x00BBGGRR."""

import functools
import importlib.util
from pathlib import Path

import numpy as np
from PIL import Image

from sgnutils.task.render.lighting import LIGHT, brightness

TEXELS = 64  # along the side of a tile
LEVELS = 13  # of blur: level k averages over 2 ** (k / 2) texels
SHADES = 128
FLOOR, CEILING, LIT_WALL, DARK_WALL = range(4)
CEILING_TILE = 1.5  # metres; the other textures repeat every metre


def _packed(rgb: np.ndarray) -> np.ndarray:
    channels = np.clip(np.rint(rgb), 0, 255).astype(np.uint32)
    return channels[..., 0] | channels[..., 1] << 8 | channels[..., 2] << 16


def _blur_levels(name: str) -> np.ndarray:
    """OpenGL's trilinear filtering, worked out ahead: [level, u, v, RGB]."""
    package = importlib.util.find_spec("miniworld")  # importing it would start OpenGL
    if package is None or package.origin is None:
        raise ImportError("the room's textures come with Miniworld: pip install miniworld")
    with Image.open(Path(package.origin).parent / "textures" / f"{name}_1.png") as file:
        image = file.convert("RGB")
    octaves = []
    for octave in range(LEVELS // 2 + 1):
        small = np.asarray(image.resize((TEXELS >> octave,) * 2, Image.Resampling.BOX))
        tiled = Image.fromarray(np.tile(small, (3, 3, 1)))  # so that the edges wrap around
        smooth = np.asarray(tiled.resize((3 * TEXELS,) * 2, Image.Resampling.BILINEAR), float)
        octaves.append(smooth[TEXELS:-TEXELS, TEXELS:-TEXELS][::-1].transpose(1, 0, 2))
    return np.array([(octaves[k // 2] + octaves[(k + 1) // 2]) / 2 for k in range(LEVELS)])


@functools.cache
def surface_table() -> np.ndarray:
    """The lit textures of the room: [surface, level, u, v], flattened."""
    surfaces = [
        ("floor_tiles_bw", LIGHT[1]),
        ("concrete_tiles", -LIGHT[1]),
        ("concrete", LIGHT[0]),
        ("concrete", -LIGHT[0]),
    ]
    lit = [_blur_levels(name) * min(brightness(facing), 1.0) for name, facing in surfaces]
    return _packed(np.array(lit)).ravel()


@functools.cache
def shade_table() -> np.ndarray:
    """The brightness of each shade, which grows as a surface faces the light."""
    return np.array([brightness(facing) for facing in np.linspace(0, 1, SHADES)])
