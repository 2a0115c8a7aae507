"""Training an agent of any task."""

from collections.abc import Callable
from typing import Any

import pandas as pd

from sgnutils import parts, registry, rl
from sgnutils.files import PathLike, as_path
from sgnutils.rl import reuse
from sgnutils.training.records import keep_test_rows


def train(
    settings: Any,
    out: PathLike | None = None,
    *,
    cache: PathLike | None = None,
    resume: bool = False,
    progress: bool = True,
    on_checkpoint: Callable[[pd.DataFrame], object] | None = None,
    episodes: Any = None,
    validation: Any = None,
    test: Any = None,
    tensorboard: bool = False,
) -> Any:
    """Train into the folder `out`, and return the agent that did best on the validation set.

    Given no folder, it picks one in `cache`, by default runs/train: see `agent.folder`.
    Calling it again resumes an interrupted run, and returns a finished one at once. A run that
    depends on your own code, or that other code began, is reused only with `resume=True`.
    `on_checkpoint` is handed the learning curve so far, each time that it grows.
    `episodes`, `validation` and `test` each take a list, a file, or a function of a random.Random.
    `tensorboard` also writes the curve for TensorBoard, into the run's folder.
    """
    settings = with_sources(settings, episodes=episodes, validation=validation, test=test)
    if out is not None and cache is not None:
        raise ValueError("cache has no effect with out, which names the run's own folder")
    task = registry.task(settings.task_name)
    if out is None:
        out = reuse.cache_folder(task, settings, cache or "runs/train", resume)
    folder = as_path(out)
    options: Any = {"resume": resume, "progress": progress, "tensorboard": tensorboard}
    try:
        network = rl.train(task, settings, folder, on_checkpoint=on_checkpoint, **options)
    except KeyboardInterrupt as interrupt:
        if (folder / "best.pt").exists():
            interrupt.add_note(f"load_agent({str(folder)!r}) gives the best agent so far.")
        raise
    agent = task.agent(settings, network)
    agent.folder = folder
    if parts.own_parts(settings):  # so that it can be reported without that code
        keep_test_rows(agent)
    return agent


def with_sources(settings: Any, **sources: Any) -> Any:
    if not hasattr(settings, "task_name") or not registry.task(settings.task_name).presets:
        raise TypeError(f"training takes settings, such as preset('quick'), not {settings!r}")
    return settings.replace(**{name: given for name, given in sources.items() if given is not None})
