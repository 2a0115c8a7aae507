"""One ViZDoom engine, which is a process of its own."""

import contextlib
import functools
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import psutil

from sgnrelated.doom import watchdog
from sgnrelated.doom.map_file import map_file
from sgnrelated.doom.rooms import Room

WIDTH, HEIGHT = 256, 144
TICS = 5  # for which an action is held; Doom has 35 a second
_PRESSED = np.eye(3).tolist()


class EngineUnavailable(OSError):
    """ViZDoom is not installed, or cannot be loaded."""


class EngineDied(OSError):
    """Something else has ended an engine's process."""


def vizdoom() -> Any:
    try:
        import vizdoom
    except ImportError as error:
        if not isinstance(error, ModuleNotFoundError) or error.name != "vizdoom":
            raise EngineUnavailable(
                f"ViZDoom is installed, but cannot be loaded: {error}"
            ) from error
        raise EngineUnavailable(
            'the Doom task needs ViZDoom: in a checkout, run pip install "./related[doom]"'
        ) from None
    return vizdoom


@functools.cache
def _watched_folder(process: int) -> tuple[str, subprocess.Popen]:
    """For all that this process's engines write, and its watchdog, which outlasts a Ctrl-C."""
    folder, quiet = tempfile.mkdtemp(prefix="sgnutils-doom-"), subprocess.DEVNULL
    command = [sys.executable, "-P", watchdog.__file__, str(process), folder]
    return folder, subprocess.Popen(
        command, stdin=quiet, stdout=quiet, stderr=quiet, start_new_session=True
    )


def engine_seconds() -> float:
    """The processor time of this process's engines so far, closed ones included."""
    running = watchdog.engines_in("", psutil.Process().children()).values()
    return sum(os.times()[2:4]) + sum(sum(engine.cpu_times()[:2]) for engine in running)


class Engine:
    def __init__(self, room: Room) -> None:
        self._doom, folder = vizdoom(), _watched_folder(os.getpid())[0]
        handle, name = tempfile.mkstemp(".wad", dir=folder)
        os.close(handle)
        self._map, self._game = Path(name), self._doom.DoomGame()
        self._map.write_bytes(map_file(room))
        self._configure()
        with self._watching(), contextlib.chdir(folder):  # it writes where it was started
            self._game.init()
        for instance in watchdog.engines_in(name, psutil.Process().children()):
            Path(folder, f"{instance}.id").touch()
        self._game.set_doom_map(f"file:{self._map.name}")  # which is read again at each start

    def __getstate__(self) -> None:
        raise TypeError(
            "a Doom environment that has been reset cannot be copied or pickled, since its engine "
            "is a process of its own: close() it first, or make another and repeat the actions"
        )

    def _configure(self) -> None:
        doom, game = self._doom, self._game
        # Left to itself, ViZDoom would prefer the artwork of a doom2.wad in its folder.
        game.set_doom_game_path(str(Path(doom.__file__).with_name("freedoom2.wad")))
        game.set_doom_scenario_path(str(self._map))
        game.set_doom_config_path("_vizdoom.ini")
        game.set_screen_resolution(getattr(doom.ScreenResolution, f"RES_{WIDTH}X{HEIGHT}"))
        game.set_screen_format(doom.RGB24)
        game.set_available_buttons([doom.TURN_LEFT, doom.TURN_RIGHT, doom.MOVE_FORWARD])
        game.set_episode_start_time(10)
        game.set_window_visible(False)
        for part in ("hud", "weapon", "messages"):
            getattr(game, f"set_render_{part}")(False)

    @contextlib.contextmanager
    def _watching(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # ViZDoom's errors share no base class
            raise EngineDied(
                f"a ViZDoom engine has died ({error}). reset() starts another, "
                "and a training run resumes from its last checkpoint"
            ) from None

    def start(self, room: Room) -> None:
        self._map.write_bytes(map_file(room))
        with self._watching():
            self._game.set_seed(0)  # which decides how each flame flickers
            self._game.new_episode()
            self._look()

    def act(self, action: int) -> None:
        with self._watching():
            self._game.make_action(_PRESSED[action], TICS)
            self._look()

    def _look(self) -> None:
        doom, read = self._doom, self._game.get_game_variable
        self.image = self._game.get_state().screen_buffer
        self.position, self.heading = (
            (read(doom.POSITION_X), read(doom.POSITION_Y)),
            read(doom.ANGLE),
        )

    def close(self) -> None:
        self._game.close()
        self._map.unlink(missing_ok=True)
