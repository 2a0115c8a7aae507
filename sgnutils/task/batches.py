"""What every task's batch has in common: the checks of its arguments, and its autoreset."""

from collections.abc import Callable
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.vector import AutoresetMode


def masked_seeds(seed: Any, options: dict[str, Any], count: int, started: bool) -> dict[int, Any]:
    """The environments to reset, each with its seed. One seed gives environment i the seed + i."""
    if seed is None or isinstance(seed, int | np.integer):
        seed = [None if seed is None else int(seed) + i for i in range(count)]
    if len(seed) != count:
        raise ValueError(f"got {len(seed)} seeds for {count} environments")
    mask = options.get("reset_mask", np.ones(count, bool))
    is_mask = isinstance(mask, np.ndarray) and mask.dtype == bool
    if not is_mask or mask.shape != (count,) or not mask.any():
        raise ValueError(f"reset_mask is a boolean array of {count}, with a True in it")
    if not started and not mask.all():
        raise gym.error.ResetNeeded("the first reset() must start every episode: omit reset_mask")
    return {index: seed[index] for index in np.flatnonzero(mask).tolist()}


def checked_actions(actions: Any, count: int, choices: int, meaning: str = "") -> np.ndarray:
    array = np.asarray(actions)
    array = array[:, 0] if array.shape[1:] == (1,) else array
    if array.shape != (count,):
        raise ValueError(f"expected {count} action(s), got an array of shape {array.shape}")
    if array.dtype.kind not in "iu" or array.min() < 0 or array.max() >= choices:
        meaning = meaning or f"a whole number from 0 to {choices - 1}"
        raise ValueError(f"an action is {meaning}, not {actions!r:.80}")
    return array.astype(np.int64)


def require_running(started: bool, ended: np.ndarray, mode: AutoresetMode) -> None:
    if not started or (mode is AutoresetMode.DISABLED and ended.any()):
        raise gym.error.ResetNeeded("no episode is running: call reset() before step()")


def endings(
    ended: np.ndarray,
    outcomes: np.ndarray,
    mode: AutoresetMode,
    observe: Callable[[np.ndarray], dict[str, Any]],
    restart: Callable[[np.ndarray], None],
) -> dict[str, Any]:
    """The info of a step that may have ended episodes, laid out as Gymnasium's batches do it.

    With same-step autoreset, it also takes the last observations of those, and restarts them.
    """
    if not (done := ended.copy()).any():
        return {}
    info = {"outcome": np.where(done, outcomes.astype(object), None), "_outcome": done}  # type: ignore[call-overload]
    if mode is not AutoresetMode.SAME_STEP:
        return info
    final, seen = np.full(len(done), None), observe(which := np.flatnonzero(done))
    for place, index in enumerate(which):
        final[index] = {name: part[place] for name, part in seen.items()}
    restart(which)
    return {
        "final_obs": final,
        "_final_obs": done.copy(),
        "final_info": info,
        "_final_info": done.copy(),
    }
