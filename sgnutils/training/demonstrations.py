"""The planning expert's own walks, for an agent to imitate."""

import numpy as np

from sgnutils.task.expert import plan
from sgnutils.task.world import LEFT, World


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
