"""Convolutions on 16-bit numbers, which a GPU multiplies several times as fast."""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F

_GRADIENT_NORM = 8.0  # keeps float16 gradients clear of both its smallest and its largest number


def half_type(images: Tensor) -> torch.dtype | None:
    """None keeps 32 bits. Cards from before 2020, such as the T4, have no bfloat16."""
    if not images.is_cuda:
        return None
    return (
        torch.bfloat16 if torch.cuda.get_device_capability(images.device) >= (8,) else torch.float16
    )


def convolve(
    images: Tensor, convs: Iterable[Any], mean: int, spread: int, dtype: torch.dtype
) -> Tensor:
    """uint8 images [N, height, width, 3] through convolutions with ReLUs, to float32 maps."""
    first, *others = convs = list(convs)
    weights = [part.view_as(part) for conv in convs for part in (conv.weight, conv.bias)]
    pixels, weight, stride = images, (weights[0] / spread).permute(0, 2, 3, 1), first.stride[0]
    if not any(first.padding) and not any(
        n % stride for n in (*first.kernel_size, *images.shape[1:3])
    ):
        # Tensor cores need many channels, so each block of stride x stride pixels becomes one.
        pixels, weight, stride = _blocks(pixels, stride), _blocks(weight, stride), 1
    pixels = pixels.new_empty(pixels.shape, dtype=dtype).copy_(pixels).sub_(mean)
    pixels, weight = (each.flatten(3).permute(0, 3, 1, 2) for each in (pixels, weight))
    with torch.autocast(images.device.type, dtype):
        maps = F.conv2d(pixels, weight, weights[1], stride, first.padding).relu_()
        for conv, weight, bias in zip(others, weights[2::2], weights[3::2], strict=True):
            maps = F.conv2d(maps, weight, bias, conv.stride, conv.padding).relu_()
    maps = maps.float()
    if dtype == torch.float16 and maps.requires_grad:
        _scale_gradients(maps, weights)
    return maps


def _blocks(grid: Tensor, side: int) -> Tensor:
    """[N, rows, columns, 3] as [N, rows / side, columns / side, side, side, 3]."""
    return grid.unflatten(1, (-1, side)).unflatten(3, (-1, side)).transpose(2, 3)


def _scale_gradients(maps: Tensor, weights: list[Tensor]) -> None:
    """Small gradients round to zero in float16. So scale them on their way in, and back after."""
    scale = maps.new_ones(())
    maps.register_hook(lambda grad: grad * scale.copy_(_GRADIENT_NORM / (grad.norm() + 1e-20)))
    for weight in weights:
        if weight.requires_grad:
            weight.register_hook(lambda grad: grad / scale)
