"""Playing given episodes to their end, many at a time."""

import copy
import json
import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from sgnutils.task.episodes import Episode
from sgnutils.task.render import make_renderer
from sgnutils.task.settings import TaskSettings
from sgnutils.task.world import ACTIONS, OUTCOMES, RUNNING, World
from sgnutils.training.room_agent import RoomAgent

_PIXELS_AT_ONCE = 1_000_000


@dataclass(frozen=True)
class Attempt:
    outcome: str
    actions: list[int]
    nav_error: float  # metres from the final position to the target's centre
    touched: int  # an index into the episode's objects, or -1
    probabilities: np.ndarray | None = field(default=None, compare=False)  # [step, action]


def rooms_at_once(settings: TaskSettings) -> int:
    return max(1, _PIXELS_AT_ONCE // (settings.obs_width * settings.obs_height))


def play(
    agent: RoomAgent, episodes: Sequence[Episode], renderer: str = "fast", seed: int = 0
) -> Iterator[Attempt]:
    """One attempt at each episode, in order. No attempt depends on the other episodes."""
    agent = copy.copy(agent)  # the caller's agent keeps the memory of its own episode
    settings, painter = agent.settings, make_renderer(renderer, agent.settings)
    batch = rooms_at_once(settings) * (25 if agent.device.type == "cuda" else 1)

    def choose(world: World, rooms: np.ndarray) -> np.ndarray:
        observation = {"image": painter.render(world, rooms)[0], "instruction": world.tokens[rooms]}
        actions = agent.act_batch(observation, rooms)
        odds[rooms, world.steps[rooms]] = agent.probabilities
        return actions

    for start in range(0, len(episodes), batch):
        chunk = episodes[start : start + batch]
        agent.reset_batch([np.random.default_rng([seed, _own_seed(e)]) for e in chunk])
        odds = np.zeros((len(chunk), settings.max_steps, len(ACTIONS)), np.float32)
        for room, attempt in enumerate(play_out_rooms(chunk, settings, choose)):
            yield replace(attempt, probabilities=odds[room, : len(attempt.actions)])


def play_out_rooms(
    episodes: Sequence[Episode],
    settings: TaskSettings,
    choose: Callable[[World, np.ndarray], Any],
) -> list[Attempt]:
    """The one loop over an episode's steps, for agents, baselines and replays alike.

    `choose` returns an action for each room that still runs, or None to stop them all short.
    """
    world, everyone = World.of(settings, list(episodes)), np.arange(len(episodes))
    outcome = np.full(len(episodes), RUNNING)
    taken = np.zeros((len(episodes), settings.max_steps), np.int64)
    while len(rooms := everyone[outcome == RUNNING]):
        if (actions := choose(world, rooms)) is None:
            break
        taken[rooms, world.steps[rooms]] = actions
        outcome[rooms] = world.advance(rooms, taken[rooms, world.steps[rooms]])
    ends = zip(
        outcome, taken, world.steps, world.target_distance(everyone), world.touched, strict=True
    )
    return [
        Attempt(OUTCOMES[ending], actions[:steps].tolist(), float(distance), int(touched))
        for ending, actions, steps, distance, touched in ends
    ]


def _own_seed(episode: Episode) -> int:
    places = [(episode.agent.x, episode.agent.z), *((t.x, t.z) for t in episode.objects)]
    return zlib.crc32(json.dumps([str(episode.instruction), places]).encode())
