"""python -m sgnrelated.house"""

import asyncio
import contextlib
import sys

import tyro

from sgnrelated.house.server import serve
from sgnutils.task.render.reference import OpenGLUnavailable


def main(
    host: str = "127.0.0.1",
    port: int = 11000,
    split: str = "train",
    house: str | None = None,
    size: tuple[int, int] = (64, 48),
    pictures: bool = True,
    sensors: bool = False,
) -> None:
    """Serve House-v0 to clients. There is no password, so take care with another host.

    Port 0 takes any free port. The other options are those of the environment.
    """
    options = {"split": split, "house": house, "pictures": pictures, "sensors": sensors}
    try:
        with contextlib.suppress(KeyboardInterrupt):
            asyncio.run(serve(host, port, width=size[0], height=size[1], **options))
    except (ValueError, OSError, OverflowError, OpenGLUnavailable) as error:
        sys.exit(f"the server could not start: {error}")


if __name__ == "__main__":
    tyro.cli(main)
