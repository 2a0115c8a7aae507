"""The fast renderer as a CUDA kernel, whose images stay on the GPU."""

import functools
from random import Random
from typing import Any

import numpy as np
import torch

from sgnutils.checked import warn
from sgnutils.task.generator import random_episode
from sgnutils.task.render.fast import FastRenderer
from sgnutils.task.render.one_column import paint_column
from sgnutils.task.render.paint_things import SLICES
from sgnutils.task.render.tables import SHADES, shade_table, surface_table
from sgnutils.task.room import focal_length
from sgnutils.task.settings import TaskSettings
from sgnutils.task.world import World

_BLOCK = 128  # threads


@functools.cache
def kernel() -> Any:
    import numba_cuda  # noqa: F401  (without it, numba.cuda is an older library)
    from numba import cuda

    def paint(canvas, masks, pose, things, count, focal, surfaces, shades, rays, integers, reals):  # type: ignore[no-untyped-def]
        thread = cuda.grid(1)  # type: ignore[attr-defined]
        paint_column(
            thread,
            canvas,
            masks,
            pose,
            things,
            count,
            focal,
            surfaces,
            shades,
            rays,
            integers,
            reals,
        )

    return cuda.jit(paint)


class GPURenderer:
    def __init__(self, width: int, height: int, device: torch.device) -> None:
        self._width, self._height, self._device = width, height, device
        tables = surface_table().astype(np.int32), shade_table()
        self._tables = [torch.tensor(table, device=device) for table in tables]

    def render(self, world: World, rooms: np.ndarray) -> tuple[Any, None]:
        """As FastRenderer's, but the images are a tensor, and there are no masks."""

        def space(items: int, dtype: torch.dtype) -> torch.Tensor:
            return torch.empty(len(rooms), items, self._width, dtype=dtype, device=self._device)

        state = world.pose[rooms], world.things[rooms, : world.count.max()], world.count[rooms]
        self.launch(
            len(rooms) * self._width,
            canvas := space(self._height, torch.int32),
            space(self._height, torch.int8),
            *(torch.from_numpy(np.ascontiguousarray(part)).to(self._device) for part in state),
            focal_length(self._height),
            *self._tables,
            space(3, torch.float32),
            space(2 + SHADES, torch.int32),
            space(2 * SLICES + self._height, torch.float64),
        )
        return canvas.view(torch.uint8).unflatten(2, (-1, 4))[..., :3], None

    def launch(self, threads: int, *arguments: Any) -> None:
        """On torch's own stream, so that the two keep their order."""
        paint = kernel()
        from numba import cuda

        gpu: Any = cuda
        with torch.cuda.device(self._device):
            stream = gpu.external_stream(torch.cuda.current_stream().cuda_stream)
            arrays = (
                gpu.as_cuda_array(a, sync=False) if torch.is_tensor(a) else a for a in arguments
            )
            paint[-(-threads // _BLOCK), _BLOCK, stream](*arrays)


def obstacle(device: torch.device) -> str:
    """Why frames cannot be drawn on this device, or "" if it draws some rooms as the CPU does."""
    if device.type != "cuda":
        return "it needs an NVIDIA GPU"
    settings, rng = TaskSettings(difficulty="hard"), Random(0)
    world = World.of(settings, [random_episode(settings, rng, None) for _ in range(32)])
    size, rooms = (settings.obs_width, settings.obs_height), np.arange(32)
    try:
        drawn = GPURenderer(*size, device).render(world, rooms)[0].cpu().numpy()
    except ModuleNotFoundError as error:
        return f'{error.name} is not installed: pip install -e ".[gpu]"'
    except Exception as error:  # a driver, a compiler and two libraries each have their own
        return f"{type(error).__name__}: {error}"
    # A GPU rounds differently, which now and then picks a neighbouring spot of a texture.
    wrong = (drawn != FastRenderer(*size).render(world, rooms)[0]).mean()
    return f"{wrong:.1%} of its pixels differ from the CPU's" if wrong > 0.001 else ""


def is_usable(device: torch.device) -> bool:
    if device.type == "cuda" and (cause := obstacle(device)):
        warn(f"Frames are drawn on the CPU, which makes training several times slower. {cause}")
        return False
    return device.type == "cuda"
