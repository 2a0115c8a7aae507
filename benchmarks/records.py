"""What every benchmark notes down, and where."""

import importlib.metadata
import os
import platform
import sys
from pathlib import Path
from typing import Any

from sgnutils.files import _CHECKSUMS, DATA, _checksum, write_atomically


def destination(record: bool) -> Path:
    """The shipped results are replaced only when asked."""
    return DATA if record else Path("runs") / "data"


def list_checksums(data: Path) -> None:
    """By this list, a damaged or swapped file of a data folder is noticed when it is read."""
    files = sorted(f for f in data.rglob("[!.]*") if f.is_file() and f.name != _CHECKSUMS)
    files = [file for file in files if file.suffix != ".yaml"]  # worlds are there to be edited
    lines = (f"{f.relative_to(data).as_posix()},{_checksum(f, f.read_bytes())}\n" for f in files)
    write_atomically(data / _CHECKSUMS, "".join(["file,sha256\n", *lines]).encode())


def peak_megabytes() -> int:
    if sys.platform == "win32":
        import psutil

        return round(psutil.Process().memory_info().peak_wset / 1e6)
    import resource

    unit = 1 if sys.platform == "darwin" else 1024
    return round(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e6)


def machine() -> dict[str, Any]:
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    names = [line.split(":")[1].strip() for line in lines if line.startswith("model name")]
    packages = "torch", "numba", "gymnasium", "miniworld"
    return {
        "processor": names[0] if names else platform.processor(),
        "cores": os.cpu_count(),
        "python": platform.python_version(),
        **{name: importlib.metadata.version(name) for name in packages},
    }
