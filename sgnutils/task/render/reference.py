"""The reference renderer: the real Miniworld package, loaded only when it is asked for."""

import contextlib
import functools
import importlib
import io
import os
import sys
from typing import TYPE_CHECKING, Any

import numpy as np

from sgnutils.task.room import Pose
from sgnutils.task.world import World

if TYPE_CHECKING:
    from sgnutils.task.render.miniworld_scene import Scene

_started_in: set[int] = set()  # the process that holds the OpenGL context


class OpenGLUnavailable(RuntimeError):
    """OpenGL could not start. The message says what to install."""


def _headless() -> bool:
    return sys.platform == "linux" and not os.environ.get("DISPLAY")


@functools.cache
def _scene(width: int, height: int) -> "Scene":
    """One scene a size serves the whole process: Miniworld leaks memory with each that it makes."""
    instead = "Or use renderer='fast', which needs no OpenGL."
    return start_opengl("sgnutils.task.render.miniworld_scene", instead, width, height)


def start_opengl(module: str, instead: str, *arguments: int) -> Any:
    """Start OpenGL, and build the module's Scene."""
    # Mesa shares its LLVM with the whole process, and Triton, which torch's CUDA build loads for
    # any optimiser, then crashes on import. The other order is safe.
    # Once OpenGL has started it is too late, and Triton, which only compiling needs, is kept out.
    if sys.modules.get("pyglet.gl") and "triton" not in sys.modules:
        sys.modules["triton"] = None  # type: ignore[assignment]
    with contextlib.suppress(ImportError):
        importlib.import_module("triton")
    imported_for_a_display = "pyglet.canvas.xlib" in sys.modules
    try:
        import pyglet

        if _headless():
            pyglet.options["headless"] = True
        with contextlib.redirect_stdout(io.StringIO()):  # its notice about multisampling
            scene = importlib.import_module(module).Scene(*arguments)
    except Exception as error:  # each missing library fails in a way of its own
        if _headless() and imported_for_a_display:
            raise OpenGLUnavailable(
                "OpenGL was imported for a display, and there is none. Restart Python or the "
                "kernel, and make this environment before you import miniworld."
            ) from None
        raise OpenGLUnavailable(
            f"The miniworld renderer could not start OpenGL ({type(error).__name__}: {error}). "
            "On Debian or Ubuntu: apt-get install libglu1-mesa libegl1 libgl1 libgl1-mesa-dri. "
            + instead
        ) from None
    _started_in.add(os.getpid())
    return scene


def refuse_forks() -> None:
    """Called at each picture, since only then does a worker's error reach its parent."""
    if _started_in - {os.getpid()}:
        raise OpenGLUnavailable(
            "OpenGL does not survive a fork. Start the workers with spawn, as in "
            "make_vec(..., vectorization_mode='async', vector_kwargs={'context': 'spawn'})."
        )


class MiniworldRenderer:
    def __init__(self, width: int, height: int) -> None:
        self._size = width, height
        _scene(width, height)  # fail now, not at the first reset

    def render(self, world: World, rooms: np.ndarray) -> tuple[np.ndarray, None]:
        refuse_forks()
        scene = _scene(*self._size)
        views = [
            scene.look(world.episodes[room].objects, Pose(*world.pose[room])) for room in rooms
        ]
        return np.stack(views), None
