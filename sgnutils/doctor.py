"""`sgn doctor`: what works on this machine, and the fix for what does not."""

import os
import platform
from collections.abc import Callable
from functools import partial
from importlib import metadata

import gymnasium as gym

import sgnutils
from sgnutils.files import DATA
from sgnutils.task.render.reference import OpenGLUnavailable

_REINSTALL = "Reinstall from the project's folder: pip install --force-reinstall -e ."
_PACKAGES = ("torch", "numba", "gymnasium", "miniworld", "ipywidgets")


def _device() -> str:
    import torch

    if torch.cuda.is_available():
        return f"cuda ({torch.cuda.get_device_name()})"
    return "cpu, which is enough for all but training the paper-224 presets"


def _gpu_frames() -> str:
    from sgnutils.rl.learner import usable_device
    from sgnutils.training.gpu_frames import obstacle

    cause = obstacle(usable_device("auto"))
    return f"not in use, so frames are drawn on the CPU: {cause}" if cause else "works"


def _renderer(name: str) -> str:
    observation, _ = gym.make("SGN-Easy-v0", renderer=name).reset(seed=0)
    if not observation["image"].std():
        raise RuntimeError("it draws a blank picture")
    return "works"


def _agent() -> str:
    sgnutils.evaluate(
        DATA / "agents" / "easy-dense.pt", sgnutils.load_episodes("easy-validation")[:1]
    )
    return "load and play"


def _optional(package: str, install: str, users: str) -> str:
    try:
        return metadata.version(package)
    except metadata.PackageNotFoundError:
        return f'absent; only {users} it: pip install -e "{install}"'


def doctor() -> bool:
    """Print the report. False if something is broken that the notebooks cannot do without."""
    checks: dict[str, Callable[[], object]] = {
        "sgnutils": lambda: sgnutils.__version__,
        "Python": lambda: (
            f"{platform.python_version()} on {platform.system()} {platform.machine()}"
        ),
        **{name: partial(metadata.version, name) for name in _PACKAGES},
        "JupyterLab": partial(_optional, "jupyterlab", ".[lab]", "opening the notebooks needs"),
        "Dask": partial(_optional, "distributed", ".[cluster]", "sweeps on a cluster need"),
        "transformers": partial(_optional, "transformers", ".[pretrained]", "MiniLM needs"),
        "torchvision": partial(_optional, "torchvision", ".[pretrained]", "ResNet-18 needs"),
        "sgnrelated": partial(_optional, "sgnrelated", "./related", "the related tasks need"),
        "ViZDoom": partial(_optional, "vizdoom", "./related[doom]", "the Doom task needs"),
        "cores": os.cpu_count,
        "device": _device,
        "fast renderer": partial(_renderer, "fast"),
        "GPU renderer": _gpu_frames,
        "miniworld renderer": partial(_renderer, "miniworld"),
        "shipped agents": _agent,
    }
    healthy = True
    for name, check in checks.items():
        try:
            finding = check()
        except OpenGLUnavailable as error:
            finding = f"MISSING, but optional. {error}"
        except Exception as error:  # a report goes on, whatever is broken
            finding, healthy = f"BROKEN ({type(error).__name__}: {error}). {_REINSTALL}", False
        print(f"{name:20}{finding}", flush=True)
    return healthy
