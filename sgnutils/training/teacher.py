"""The teacher that the supervised recipe imitates, and the expert's demonstrations.

The planning expert walks straight to a target that it has never seen, which no pupil can copy.
This teacher looks around first, and keeps its distance from other objects.
"""

import math

import numpy as np

from sgnutils.task.compiled import compiled
from sgnutils.task.expert import plan
from sgnutils.task.room import AGENT_RADIUS
from sgnutils.task.world import (
    FORWARD,
    LEFT,
    RIGHT,
    World,
    X,
    Z,
    direction,
    first_contact,
    inside_walls,
)

_CLEARANCE = 0.15  # metres
_VIEW = 60.0  # degrees of a full turn that the first view already covers


def still_looking(world: World, superlative: np.ndarray, target_in_view: np.ndarray) -> np.ndarray:
    """Who cannot know its target yet: a superlative needs the whole room, a plain one a glimpse."""
    unfinished = world.steps * world.settings.turn_angle < 360 - _VIEW
    return (world.settings.difficulty == "hard") & unfinished & (superlative | ~target_in_view)


def teacher_actions(world: World, looking: np.ndarray) -> np.ndarray:
    step, turn = world.settings.step_length, world.settings.turn_angle
    return np.where(
        looking, LEFT, _steer(world.pose, world.things, world.count, world.target, step, turn)
    )


@compiled
def _steer(
    pose: np.ndarray,
    things: np.ndarray,
    count: np.ndarray,
    target: np.ndarray,
    step: float,
    turn: float,
) -> np.ndarray:
    """Turn to the clear heading that points most nearly at the target; once on it, walk."""
    actions = np.full(len(pose), LEFT)
    for room in range(len(pose)):
        x, z, heading = pose[room]
        goal = things[room, target[room]]
        distance = math.hypot(goal[X] - x, goal[Z] - z)
        bearing = math.degrees(math.atan2(z - goal[Z], goal[X] - x))
        best = math.inf
        for turns in range(-int(180 / turn), int(180 / turn) + 1):
            # A small price on turning stops it from wavering between two equal ways round.
            cost = abs((bearing - heading - turns * turn + 180) % 360 - 180) + 0.2 * turn * abs(
                turns
            )
            if cost >= best:
                continue
            dx, dz = direction(heading + turns * turn)
            free, touched = first_contact(
                x, z, dx, dz, things[room, : count[room]], AGENT_RADIUS + _CLEARANCE
            )
            if (touched == target[room] or free > min(distance, 2.0)) and inside_walls(
                x + step * dx, z + step * dz
            ):
                best = cost
                actions[room] = FORWARD if turns == 0 else LEFT if turns > 0 else RIGHT
    return actions


class Demonstrator:
    """Call it after each reset or step. The rooms must take the actions that it returns."""

    def __init__(self, world: World) -> None:
        self._world = world
        self._plans: dict[int, list[int]] = {}

    def __call__(self) -> dict[str, np.ndarray]:
        """The expert's next action, and the share t/T of its walk that is done after it."""
        world, actions, lengths = self._world, [], []
        for room, step in enumerate(world.steps.tolist()):
            if step == 0:
                stuck = [LEFT] * world.settings.max_steps
                self._plans[room] = plan(world.episodes[room], world.settings) or stuck
            actions.append(self._plans[room][step])
            lengths.append(len(self._plans[room]))
        progress = (world.steps + 1) / lengths
        return {"action": np.array(actions, np.int64), "progress": progress.astype(np.float32)}
