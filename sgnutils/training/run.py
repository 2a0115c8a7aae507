"""Training an agent in the room."""

from collections.abc import Callable
from typing import Any

import pandas as pd

from sgnutils import _wing, parts, rl
from sgnutils._provenance import warn
from sgnutils.files import PathLike, _path
from sgnutils.training._scoring import TEST_ROWS, save_test_rows
from sgnutils.training._task import RoomTask
from sgnutils.training.agent import Agent
from sgnutils.training.presets import PRESETS, _nearest
from sgnutils.training.settings import Settings


def train(
    settings: Settings,
    out: PathLike,
    *,
    progress: bool = True,
    on_checkpoint: Callable[[pd.DataFrame], object] | None = None,
    episodes: Any = None,
    validation: Any = None,
    test: Any = None,
    tensorboard: bool = False,
) -> Agent:
    """Train into the folder `out`, and return the agent that did best on the validation set.

    Calling it again resumes an interrupted run, and returns a finished one at once.
    `on_checkpoint` is handed the learning curve so far, each time that it grows.
    `episodes`, `validation` and `test` each take a list, a file, or a function of a random.Random.
    `tensorboard` also writes the curve for TensorBoard, into out/tensorboard.
    """
    sources = {"episodes": episodes, "validation": validation, "test": test}
    given = {name: source for name, source in sources.items() if source is not None}
    options: Any = {"progress": progress, "tensorboard": tensorboard}
    if related := _wing.of_settings(settings):
        return related.train(settings.replace(**given), out, on_checkpoint=on_checkpoint, **options)
    if not isinstance(settings, Settings):
        raise TypeError(f"train() takes settings, such as preset('quick'), not {settings!r}")
    settings, folder = settings.replace(**given), _path(out)
    usual = PRESETS[_nearest(settings)]
    for name, cause in settings._idle().items():
        if getattr(settings, name) not in (getattr(usual, name), getattr(Settings, name)):
            warn(f"{name} has no effect {cause}")

    def checkpointed(curve: pd.DataFrame) -> None:
        (folder / TEST_ROWS).unlink(missing_ok=True)  # they are of an earlier agent
        if on_checkpoint:
            on_checkpoint(curve)

    options["on_checkpoint"] = checkpointed
    try:
        agent = Agent._of(settings, rl.train(RoomTask(settings), settings, folder, **options))
    except KeyboardInterrupt as interrupt:
        if (folder / "best.pt").exists():
            interrupt.__notes__ = [
                f"load_agent({str(folder)!r}) gives the best agent so far, "
                "and the same call to train() resumes."
            ]
        raise
    if parts._labels(settings) and not (folder / TEST_ROWS).exists():
        save_test_rows(agent, folder)  # so that the run can be reported without its code
    return agent
