"""Playing given episodes to their end, many at a time."""

import copy
import json
import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from sgnutils.task.episode import Episode
from sgnutils.task.render import make_renderer
from sgnutils.task.world import ACTIONS, OUTCOMES, RUNNING, World
from sgnutils.training.agent import Agent

Observation = dict[str, np.ndarray]

_PIXELS_AT_ONCE = 1_000_000


@dataclass(frozen=True)
class Attempt:
    outcome: str
    actions: list[int]
    nav_error: float  # metres from the final position to the target's centre
    touched: int  # an index into the episode's objects, or -1
    probabilities: np.ndarray | None = field(default=None, compare=False)  # [step, action]


def play(
    agent: Agent,
    episodes: Sequence[Episode],
    renderer: str = "fast",
    seed: int = 0,
    handicap: Callable[[Observation], Observation] = dict,
) -> Iterator[Attempt]:
    """One attempt at each episode, in order. No attempt depends on the other episodes.

    `handicap` may alter each batch of observations before the agent gets it.
    """
    agent = copy.copy(agent)  # the caller's agent keeps the memory of its own episode
    painter = make_renderer(renderer, agent.settings)
    batch = max(1, _PIXELS_AT_ONCE // (agent.settings.obs_width * agent.settings.obs_height))
    for start in range(0, len(episodes), batch):
        chunk = list(episodes[start : start + batch])
        world, everyone = World.of(agent.settings, chunk), np.arange(len(chunk))
        agent.reset_batch(
            [np.random.default_rng([seed, _fingerprint(episode)]) for episode in chunk]
        )
        outcome = np.full(len(chunk), RUNNING)
        actions = np.zeros((len(chunk), agent.settings.max_steps), np.int64)
        odds = np.zeros((*actions.shape, len(ACTIONS)), np.float32)
        while len(rooms := everyone[outcome == RUNNING]):
            observation = {
                "image": painter.render(world, rooms)[0],
                "instruction": world.tokens[rooms],
            }
            chosen = agent.act_batch(handicap(observation), rooms)
            actions[rooms, world.steps[rooms]] = chosen
            odds[rooms, world.steps[rooms]] = agent.probabilities
            _, outcome[rooms] = world.step(rooms, chosen)
        for room, distance in enumerate(world.target_distance(everyone).tolist()):
            taken = room, slice(world.steps[room])
            ending, touched = OUTCOMES[outcome[room]], int(world.touched[room])
            yield Attempt(ending, actions[taken].tolist(), distance, touched, odds[taken])


def _fingerprint(episode: Episode) -> int:
    places = [(episode.agent.x, episode.agent.z), *((t.x, t.z) for t in episode.objects)]
    return zlib.crc32(json.dumps([str(episode.instruction), places]).encode())
