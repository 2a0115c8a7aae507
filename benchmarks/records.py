"""What every benchmark notes down, and where."""

import importlib.metadata
import os
import platform
import sys
from pathlib import Path
from typing import Any

import torch

from sgnutils.files import DATA
from sgnutils.rl.learner import usable_device


def destination(record: bool, shipped: Path = DATA) -> Path:
    """The shipped results are replaced only when asked."""
    return shipped if record else Path("runs") / "data"


def peak_megabytes() -> int:
    if sys.platform == "win32":
        import psutil

        return round(psutil.Process().memory_info().peak_wset / 1e6)
    import resource

    unit = 1 if sys.platform == "darwin" else 1024
    return round(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e6)


def machine(device: str = "cpu") -> dict[str, Any]:
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    names = [line.split(":")[1].strip() for line in lines if line.startswith("model name")]
    packages = "torch", "numba", "gymnasium", "miniworld"
    on_gpu = usable_device(device).type == "cuda"
    return {
        **({"gpu": torch.cuda.get_device_name()} if on_gpu else {}),
        "processor": names[0] if names else platform.processor(),
        "cores": os.cpu_count(),
        "python": platform.python_version(),
        **{name: importlib.metadata.version(name) for name in packages},
    }
