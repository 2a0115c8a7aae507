"""The planning expert: A* over the real moves, with full knowledge of the room."""

import heapq
import math

import numpy as np

from sgnutils.task.compiled import compiled
from sgnutils.task.episodes import Episode
from sgnutils.task.room import AGENT_RADIUS
from sgnutils.task.settings import TaskSettings
from sgnutils.task.world import RADIUS, World, X, Z, move

MAX_POSES = 2_000_000


def plan(episode: Episode, settings: TaskSettings) -> list[int]:
    """A near-shortest list of actions that reaches the target and touches nothing else.

    It may be longer than the step limit, and is empty when the search finds no way.
    """
    world = World.of(settings, [episode])
    things = world.things[0, : world.count[0]]
    return _search(world.pose[0], things, episode.target, settings.step_length, settings.turn_angle)


@compiled
def _steps_at_least(
    x: float, z: float, heading: float, goal: np.ndarray, step: float, turn: float
) -> float:
    """A lower bound: the moves that cover the distance, and the turns until one can hit."""
    distance, reach = math.hypot(goal[X] - x, goal[Z] - z), goal[RADIUS] + AGENT_RADIUS
    bearing = math.degrees(math.atan2(z - goal[Z], goal[X] - x))
    off = abs((bearing - heading + 180) % 360 - 180) - math.degrees(
        math.asin(min(reach / distance, 1.0))
    )
    return np.ceil((distance - reach) / step - 1e-9) + np.ceil(max(off, 0.0) / turn - 1e-9)


@compiled
def _search(
    start: np.ndarray, things: np.ndarray, target: int, step: float, turn: float
) -> list[int]:
    poses = [(start[0], start[1], start[2])]
    came_from = [(-1, -1)]  # the pose before, and the action taken there
    frontier = [(0.0, 0, 0)]  # least total steps, minus the steps so far (deepest first), pose
    fewest = {(0, 0, -1): 0}
    cell = step / 5  # poses this close count as one, which keeps the search finite
    while frontier and len(poses) < MAX_POSES:
        _, minus_steps, at = heapq.heappop(frontier)
        steps = 1 - minus_steps
        for action in range(3):
            x, z, heading, touched = move(*poses[at], action, things, step, turn)
            if touched == target:
                actions = [action]
                while at > 0:
                    at, earlier = came_from[at]
                    actions.append(earlier)
                return actions[::-1]
            key = (int(x / cell), int(z / cell), round(heading))
            if touched < 0 and (key not in fewest or steps < fewest[key]):
                fewest[key] = steps
                total = steps + _steps_at_least(x, z, heading, things[target], step, turn)
                heapq.heappush(frontier, (total, -steps, len(poses)))
                poses.append((x, z, heading))
                came_from.append((at, action))
    return [0][:0]  # typed for Numba
