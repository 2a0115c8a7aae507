"""Where do things stand? A detector that is blind to the sentence, and a glimpse of each find.

A place on the floor is a complex number of metres: ahead + i * left.
"""

import math
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from sgnutils.task.compiled import compiled

COLUMN = 4  # pixels
GLIMPSE = (32, 16)  # rows and columns
_NEAREST = 1.2  # metres ahead; anything nearer fills the view, or lies below it
_MOST_FINDS, _LEAST_RATE = 5, 0.06  # in one image


class Window(NamedTuple):
    """What a glimpse shows, in metres. It starts below the floor's level."""

    top: float
    height: float
    width: float


WINDOW = Window(2.2, 2.7, 2.4)


class Camera(NamedTuple):
    """A level pinhole camera."""

    width: int
    height: int
    focal: float  # pixels
    elevation: float  # metres above the floor
    window: Window = WINDOW
    stride: int = 1  # the detector reads one pixel in so many, each way

    @property
    def widest(self) -> float:
        """The slope, left over ahead, of the view's edge."""
        return self.width / 2 / self.focal

    @property
    def floor_patches(self) -> tuple[int, int]:
        """The rows and columns of patches that the detector reads."""
        patch = COLUMN * self.stride
        return self.height // 2 // patch + 1, self.width // patch

    def shows(self, place: Any) -> Any:
        return (place.real > _NEAREST) & (abs(place.imag) < 0.98 * self.widest * place.real)

    def floor_rows(self, images: Any) -> Any:
        """All that stands on the floor shows below the horizon, so the detector reads only that."""
        first = -self.floor_patches[0] * COLUMN * self.stride
        return images[:, first :: self.stride, :: self.stride]


class Patches(nn.Conv2d):
    """A first layer: uint8 images [N, rows, columns, 3] -> features of each square of pixels."""

    def __init__(self, channels: int) -> None:
        super().__init__(3, channels, COLUMN, COLUMN)

    def forward(self, images: Tensor) -> Tensor:
        # The same as centring the pixels, with far fewer numbers to change.
        weight = self.weight / 64
        bias: Any = self.bias
        bias = bias - 110 * weight.sum(dim=(1, 2, 3))
        return F.conv2d(images.float().permute(0, 3, 1, 2), weight, bias, COLUMN).relu_()


def column_slopes(camera: Camera, columns: int) -> Tensor:
    """Left over ahead, for the middle of each column."""
    return (1 - (2 * torch.arange(columns) + 1) / columns) * camera.widest


class Detector(nn.Module):
    """The floor rows of N images -> [4, N, columns].

    For each column: the log of its expected number of objects, their depth, the slope of the ray
    to them, and the likely error of that depth in metres.
    """

    def __init__(self, camera: Camera, channels: int = 40) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            Patches(16),
            nn.Conv2d(16, channels, (camera.floor_patches[0], 1)),
            nn.ReLU(inplace=True),
            nn.Conv2d(channels, channels, (1, 7), padding=(0, 3)),
            nn.ReLU(inplace=True),
        ).to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.mix = nn.Sequential(nn.Linear(channels, channels), nn.ReLU(inplace=True))
        self.head = nn.Linear(channels, 4)
        self.slopes: Tensor
        self.register_buffer("slopes", column_slopes(camera, camera.floor_patches[1]), False)

    def forward(self, floor_rows: Tensor) -> Tensor:
        columns = self.layers(floor_rows)[:, :, 0].transpose(1, 2)
        rate, depth, offset, error = self.head(columns + self.mix(columns)).clamp(-8, 8).unbind(2)
        depth = 4 * (0.4 * depth).exp()
        error = (0.1 + 0.03 * depth.detach()) * (0.4 + 3 * (0.5 * error - 1).sigmoid())
        return torch.stack([2 * rate - 4, depth, self.slopes + 0.03 * offset, error])


def detection_loss(found: Tensor, place: Tensor, exact: Tensor, camera: Camera) -> Tensor:
    """A Poisson likelihood: expect few objects, but one at the place, if that is in view.

    Only one object of each image is known. The others are as likely to be the known one, so the
    best rates are the same for all. A place that is not `exact` is fitted more loosely.
    """
    log_rate, depth, slope, error = found
    ahead, left = place.real[:, None], place.imag[:, None]
    deep = error + 0.25 * ~exact[:, None]
    wide = 0.05 + 0.4 * error + 0.25 * ~exact[:, None]
    aside, along = (left - slope * ahead) / wide, (ahead - depth) / deep
    fit = -2.5 * torch.log1p(aside**2 / 4) - 1.5 * torch.log1p(along**2 / 2)  # Student's t
    fit = fit - (deep * wide / 0.03).log()
    stray = (slope - column_slopes(camera, slope.shape[1]).to(slope.device)) / 0.08
    at_the_place = (log_rate + fit - 2 * stray**2).logsumexp(dim=1)
    at_the_place = torch.logaddexp(at_the_place, at_the_place.new_tensor(math.log(1e-3)))  # hidden
    return (log_rate.exp().sum(dim=1) - at_the_place * camera.shows(place)).mean()


@compiled
def peaks(found: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The finds in a batch of images: which image each is in, its place, and its error."""
    rate, depth, slope, errors = np.exp(found[0]), found[1], found[2], found[3]
    images, columns = rate.shape
    owner, place = (
        np.empty(images * _MOST_FINDS, np.int64),
        np.empty(images * _MOST_FINDS, np.complex128),
    )
    error, count = np.empty(len(owner)), 0
    for image in range(images):
        left = rate[image].copy()
        for _ in range(_MOST_FINDS):
            best, mass, far, across = left.argmax(), 0.0, 0.0, 0.0
            for column in range(max(best - 1, 0), min(best + 2, columns)):
                if abs(depth[image, column] / depth[image, best] - 1) < 0.3:
                    mass += left[column]
                    far += left[column] * depth[image, column]
                    across += left[column] * slope[image, column]
            if not mass > _LEAST_RATE:
                break
            far, across = far / mass, across / mass
            owner[count], place[count] = image, complex(far, across * far)
            error[count] = errors[image, best]
            count += 1
            for column in range(columns):  # the other columns of the same object are spent
                beside = abs(slope[image, column] - across) * far < 0.9
                as_deep = abs(depth[image, column] - far) < 0.25 * far + 0.4
                if column == best or (as_deep and (beside or abs(column - best) == 1)):
                    left[column] = 0
    return owner[:count], place[:count], error[:count]


@compiled
def cut_glimpses(
    images: np.ndarray,
    owner: np.ndarray,
    place: np.ndarray,
    focal: float,
    elevation: float,
    window: Window,
) -> np.ndarray:
    """An upright window of a fixed size in metres around each place: so size needs no depth."""
    count, height, width, _ = images.shape
    rows, columns = GLIMPSE
    # A row is one run of red, green and blue values, so that many are blended at once.
    lines = np.ascontiguousarray(images).reshape(count, height, 3 * width)
    glimpses = np.zeros((len(owner), rows, 3 * columns), np.uint8)
    source, right = np.empty(3 * columns, np.uint32), np.empty(3 * columns, np.float32)
    corners = np.empty((4, 3 * columns), np.uint8)
    for find, image in enumerate(owner):
        scale = focal / place[find].real  # pixels a metre
        first, end = 3 * columns, 0
        for column in range(columns):
            left = place[find].imag + window.width * (0.5 - (column + 0.5) / columns)
            x = (width - 1) / 2 - left * scale
            if 0 <= x < width - 1:
                first, end = min(first, 3 * column), 3 * column + 3
                for hue in range(3):
                    source[3 * column + hue], right[3 * column + hue] = 3 * int(x) + hue, x - int(x)
        for row in range(rows):
            rise = window.top - window.height * (row + 0.5) / rows - elevation
            y = (height - 1) / 2 - rise * scale
            if not 0 <= y < height - 1:
                continue
            above, below, down = np.uint32(y), np.uint32(int(y) + 1), np.float32(y - int(y))
            # Fetching has a loop of its own, or the compiler could not vectorise the blending.
            for i in range(np.uint32(first), np.uint32(end)):
                at, beside = source[i], source[i] + np.uint32(3)
                corners[0, i], corners[1, i] = lines[image, above, at], lines[image, above, beside]
                corners[2, i], corners[3, i] = lines[image, below, at], lines[image, below, beside]
            for i in range(np.uint32(first), np.uint32(end)):
                top = _between(corners[0, i], corners[1, i], right[i])
                low = _between(corners[2, i], corners[3, i], right[i])
                glimpses[find, row, i] = _between(top, low, down)
    return glimpses.reshape(len(owner), rows, columns, 3)


@compiled
def _between(one: float, other: float, share: Any) -> Any:
    return np.float32(one) + (np.float32(other) - np.float32(one)) * share
