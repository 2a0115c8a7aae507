"""The paper's equation 3, and the facts that a reward function is given."""

from typing import NamedTuple

import numpy as np

# A and C of equation 3. B is 1 when dense, and 0 when sparse.
STEP_REWARD = -0.01
SUCCESS_REWARD = 10.0


class Step(NamedTuple):
    """What just happened. Each field is an array with one entry a room."""

    action: np.ndarray
    progress: np.ndarray  # metres gained on the target's centre
    distance: np.ndarray  # metres still to go
    success: np.ndarray
    wrong_object: np.ndarray
    timeout: np.ndarray
    instruction: np.ndarray  # of Instruction
    pose: np.ndarray  # [room, (x, z, heading)], after the step
    steps: np.ndarray  # taken in this episode, this one included


def dense(step: Step) -> np.ndarray:
    return STEP_REWARD + step.progress + SUCCESS_REWARD * step.success


def sparse(step: Step) -> np.ndarray:
    return STEP_REWARD + SUCCESS_REWARD * step.success


REWARDS = {"dense": dense, "sparse": sparse}
