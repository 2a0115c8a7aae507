"""The paper's two toy data sets: four lines, or four shapes, side by side."""

import math
from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageDraw

from sgnutils.task.room import RGB

ITEMS = 4
MARGIN = 1  # pixels by which the winner leads, at least
CONTROL_HEIGHT = 12
CIRCLE = 0  # in place of a number of sides


@dataclass(frozen=True)
class Lines:
    """White lines on black, 24 x 24, one in each quarter. Arrays are [image, line]."""

    size: np.ndarray  # heights in pixels
    column: np.ndarray
    top: np.ndarray

    @classmethod
    def generate(cls, count: int, rng: np.random.Generator) -> "Lines":
        others = np.setdiff1d(np.arange(2, 23), CONTROL_HEIGHT)
        size = rng.permuted(np.tile(others, (count, 1)), axis=1)[:, :ITEMS]  # no two alike
        size[np.arange(count), rng.integers(ITEMS, size=count)] = CONTROL_HEIGHT
        column = 6 * np.arange(ITEMS) + rng.integers(1, 5, size.shape)
        # The lines float, so that the highest pixel does not give the answer away.
        return cls(size, column, top=rng.integers(0, 24 - size + 1))

    @property
    def control(self) -> np.ndarray:
        """The answer to a question with no superlative: which line is 12 pixels tall?"""
        return (self.size == CONTROL_HEIGHT).argmax(axis=1)

    def images(self, which: np.ndarray) -> np.ndarray:
        """uint8, [image, row, column, 1]."""
        below_top = np.arange(24) - self.top[which, :, None]
        lit = (below_top >= 0) & (below_top < self.size[which, :, None])
        images = np.zeros((len(which), 24, 24, 1), np.uint8)
        images[np.arange(len(which))[:, None], :, self.column[which], 0] = 255 * lit
        return images


@dataclass(frozen=True)
class Shapes:
    """Circles and regular polygons on black, 224 x 224, in a row. Arrays are [image, shape]."""

    size: np.ndarray  # radii in pixels, from the centre to a corner
    sides: np.ndarray
    color: np.ndarray  # [image, shape, RGB]
    x: np.ndarray
    angle: np.ndarray

    @classmethod
    def generate(cls, count: int, rng: np.random.Generator) -> "Shapes":
        size = np.empty((0, ITEMS))
        while len(size) < count:  # four draws in five are kept
            drawn = rng.uniform(8, 27, (count, ITEMS))
            size = np.concatenate([size, drawn[margins(drawn) >= MARGIN]])[:count]
        sides = rng.choice([CIRCLE, 4, 5, 6], size.shape)
        sides[np.arange(count), rng.integers(ITEMS, size=count)] = 3
        color = rng.choice((255 * np.array(list(RGB.values()))).astype(int), size.shape)
        x = 28 + 56 * np.arange(ITEMS) + rng.uniform(size - 27, 27 - size)
        return cls(size, sides, color, x, angle=rng.uniform(0, 360, size.shape))

    @property
    def control(self) -> np.ndarray:
        """The answer to a question with no superlative: which shape is the triangle?"""
        return (self.sides == 3).argmax(axis=1)

    @property
    def area(self) -> np.ndarray:
        polygon = self.sides / 2 * np.sin(2 * math.pi / np.maximum(self.sides, 3))
        return np.where(self.sides == CIRCLE, math.pi, polygon) * self.size**2

    def images(self, which: np.ndarray) -> np.ndarray:
        """uint8, [image, row, column, RGB]. Drawn when asked for: 10,000 would fill 1.5 GB."""
        images = np.zeros((len(which), 224, 224, 3), np.uint8)
        for image, i in zip(images, which, strict=True):
            band = Image.new("RGB", (224, 56))
            pen = ImageDraw.Draw(band)
            parts = self.size, self.sides, self.color, self.x, self.angle
            for radius, sides, color, x, angle in zip(*(p[i].tolist() for p in parts), strict=True):
                if sides == CIRCLE:
                    pen.ellipse((x - radius, 28 - radius, x + radius, 28 + radius), tuple(color))
                else:
                    pen.regular_polygon((x, 28, radius), sides, angle, tuple(color))
            image[84:140] = np.asarray(band)
        return images


Toy = Lines | Shapes
TOYS: dict[str, type[Toy]] = {"lines": Lines, "shapes": Shapes}


def margins(size: np.ndarray) -> np.ndarray:
    """The lead of each image's winner over its runner-up, in pixels."""
    ranked = np.sort(size, axis=1)
    return ranked[:, -1] - ranked[:, -2]
