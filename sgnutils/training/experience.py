"""An object-centric agent's own experience: what it keeps of each episode, to learn to see from."""

from collections import deque
from typing import Any, NamedTuple

import numpy as np
from gymnasium.vector import VectorEnv, VectorWrapper

from sgnutils.models.detector import GLIMPSE
from sgnutils.models.object_list import SLOTS
from sgnutils.models.objects import ObjectPolicy, Tracker
from sgnutils.models.reader import WHERE
from sgnutils.training.locating import Walk

FRAMES, GLIMPSES = 8, 3  # kept of each episode, and of each of its objects
# Early glimpses are favoured. Later ones show whichever object the agent chose, and from near by,
# so the reader would learn that the nearest view is of the one meant.
_EARLY = 1.6


class Ended(NamedTuple):
    """An episode, as the agent itself knew it at its last step."""

    walk: Walk
    touched: bool  # or else its time ran out
    move: complex  # that its last action made, or would have
    tokens: np.ndarray
    frames: np.ndarray  # the floor rows of a few images
    frame_steps: np.ndarray
    places: np.ndarray  # of the objects in its list
    reach: np.ndarray
    glimpses: np.ndarray  # a few of each of those objects
    where: np.ndarray
    objects: np.ndarray  # the one that each glimpse shows


class Perceiving(VectorWrapper):
    """The environments as the controller meets them: each observation is a list's description.

    It reads only observations, rewards and episode ends. `ended` gains a list at each step.
    Rewards are divided by the largest so far, so that their size does not matter.
    """

    def __init__(self, envs: VectorEnv, policy: ObjectPolicy, largest_reward: float) -> None:
        super().__init__(envs)
        self.largest_reward, self.ended = largest_reward, deque[list[Ended]]()
        self._tracker, n = Tracker(policy, envs.num_envs), envs.num_envs
        shape = n, policy.settings.max_steps
        self._walks = Walk(np.zeros(shape, complex), np.zeros(shape, complex), np.zeros(shape))
        blank = np.zeros((1, policy.camera.height, policy.camera.width, 3))
        self._frames = np.zeros((n, FRAMES, *policy.camera.floor_rows(blank).shape[1:]), np.uint8)
        self._frame_steps = np.zeros((n, FRAMES), np.int64)
        self._glimpses = np.zeros((n, SLOTS, GLIMPSES, *GLIMPSE, 3), np.uint8)
        self._where = np.zeros((n, SLOTS, GLIMPSES, WHERE), np.float32)

    def reset(self, *, seed: Any = None, options: Any = None) -> tuple[Any, dict]:
        self._rng = np.random.default_rng(seed)
        self._tracker.reset(np.ones(self.num_envs, bool))
        return self._look(self.env.reset(seed=seed)[0]), {}

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, dict]:
        tracker, now = self._tracker, (np.arange(self.num_envs), self._tracker.steps)
        observation, reward, terminated, truncated, info = self.env.step(actions)
        for log, value in zip(
            self._walks, (tracker.position, tracker.heading, reward), strict=True
        ):
            log[now] = value
        done, reach = terminated | truncated, tracker.objects.readings[..., 2]
        move = tracker.drift + np.array(tracker.policy.body.steps)[actions] * tracker.heading
        self.ended.append(
            [self._ended(i, terminated[i], move[i], reach[i]) for i in np.flatnonzero(done)]
        )
        tracker.action[:] = actions
        tracker.reset(done)
        self.largest_reward = max(self.largest_reward, float(abs(reward).max()))
        # The controller sees the clock, so for it a time-out is a true end.
        return (
            self._look(observation),
            reward / (self.largest_reward or 1),
            done,
            done & False,
            info,
        )

    def _look(self, observation: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
        tracker, self._tokens = self._tracker, observation["instruction"]
        seen = tracker.look(observation["image"], self._tokens)
        env, at = self._sampled(tracker.steps, FRAMES, 1)
        self._frames[env, at] = tracker.policy.camera.floor_rows(observation["image"])[env]
        self._frame_steps[env, at] = tracker.steps[env]
        owner, slot, _, glimpse, where = tracker.sightings
        kept, at = self._sampled(tracker.objects.sightings[owner, slot] - 1, GLIMPSES, _EARLY)
        self._glimpses[owner[kept], slot[kept], at] = glimpse[kept]
        self._where[owner[kept], slot[kept], at] = where[kept]
        return seen

    def _sampled(
        self, number: np.ndarray, size: int, power: float
    ) -> tuple[np.ndarray, np.ndarray]:
        """Reservoir sampling: which of these newcomers join their samples, and at which places."""
        joins = np.flatnonzero(self._rng.random(len(number)) < (size / (number + 1)) ** power)
        anywhere = self._rng.integers(size, size=len(joins))
        return joins, np.where(number[joins] < size, number[joins], anywhere)

    def _ended(self, env: Any, touched: bool, move: complex, reach: np.ndarray) -> Ended:
        tracker, steps = self._tracker, self._tracker.steps[env] + 1
        slots = np.flatnonzero(tracker.objects.evidence[env] > 0)
        objects, at = np.nonzero(np.arange(GLIMPSES) < tracker.objects.sightings[env, slots, None])
        return Ended(
            Walk(*(log[env, :steps].copy() for log in self._walks)),
            touched,
            move,
            self._tokens[env].copy(),
            self._frames[env, :steps].copy(),
            self._frame_steps[env, :steps].copy(),
            tracker.objects.place[env, slots],
            reach[slots],
            self._glimpses[env, slots[objects], at],
            self._where[env, slots[objects], at],
            objects,
        )
