"""A script that waits for a process to end, however it ends, and then clears its engines away."""

import contextlib
import shutil
import sys
import time
from pathlib import Path

import psutil


def engines_in(folder: str, processes: list[psutil.Process]) -> dict[str, psutil.Process]:
    """By the id with which each names its shared memory."""
    found = {}
    for process in processes:
        with contextlib.suppress(psutil.Error, ValueError):
            words = process.cmdline()
            if words[words.index("-file") + 1].startswith(folder):
                found[words[words.index("+viz_instance_id") + 1]] = process
    return found


if __name__ == "__main__":
    folder = sys.argv[2]
    # It is named, since this script's own parent may be a launcher, as in a venv on Windows.
    with contextlib.suppress(psutil.NoSuchProcess):
        owner = psutil.Process(int(sys.argv[1]))
        while owner.is_running() and owner.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.5)
    for engine in engines_in(folder, list(psutil.process_iter())).values():
        with contextlib.suppress(psutil.Error):
            engine.kill()
    for note in Path(folder).glob("*.id"):
        for memory in Path("/dev/shm").glob(f"ViZDoom*{note.stem}"):
            memory.unlink(missing_ok=True)
    shutil.rmtree(folder, ignore_errors=True)
