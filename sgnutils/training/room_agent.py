"""An agent in the room: a network, and its memory of the episode in progress."""

import copy
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import gymnasium as gym
import numpy as np
import torch
from torch import Tensor, nn

from sgnutils import parts
from sgnutils.models.alfred import AlfredPolicy
from sgnutils.models.detector import Camera
from sgnutils.models.language import SENTENCES, read, sentence_numbers
from sgnutils.models.objects import ObjectPolicy
from sgnutils.models.odometer import Body, Odometer, with_readings
from sgnutils.models.paper import PaperNetwork
from sgnutils.models.policy import Policy
from sgnutils.rl.learner import try_model
from sgnutils.rl.rollout import to_tensor
from sgnutils.task.envs import room_spaces
from sgnutils.task.grammar import Instruction
from sgnutils.task.room import CAMERA_HEIGHT, focal_length
from sgnutils.training.hindsight import own_attention
from sgnutils.training.navigator import Navigator
from sgnutils.training.settings import Settings


def make_network(settings: Settings, saved: Mapping[str, torch.Tensor] | None = None) -> Any:
    size = settings.obs_height, settings.obs_width
    if settings.runs_papers_network:
        return PaperNetwork(settings, *room_spaces(settings))
    if settings.architecture == "gated":
        return Policy(settings, *size, saved)
    if settings.architecture == "objects":
        camera = Camera(
            settings.obs_width, settings.obs_height, focal_length(size[0]), CAMERA_HEIGHT
        )
        return ObjectPolicy(settings, camera, Body.of_the_room(settings))
    if settings.architecture == "alfred":
        return AlfredPolicy(settings, *size)
    observations, actions = room_spaces(settings)
    observations = with_readings(observations)
    own = parts.find("architecture", settings.architecture, {})
    with parts.expecting(
        "a network is built as Network(settings, observation_space, action_space)"
    ):
        network = own(settings, observations, actions)
    ones = {name: np.ones((1, *space.shape), space.dtype) for name, space in observations.items()}  # type: ignore[misc]
    try_model(network, ones, int(actions.n))
    if settings.location_weight:
        with torch.enable_grad():
            own_attention(network, {k: to_tensor(v, torch.device("cpu")) for k, v in ones.items()})
    return network


class RoomAgent(Navigator):
    settings: Settings

    def __init__(self, settings: Settings, policy: Any = None) -> None:
        """Without a policy, the agent is untrained."""
        super().__init__(settings, make_network(settings) if policy is None else policy)
        self.image_shape = settings.obs_height, settings.obs_width, 3

    def make_env(self, renderer: str = "fast", **changes: Any) -> gym.Env:
        """An environment with the settings that this agent was trained with."""
        moved = {name: changes[name] for name in ["difficulty"] if name in changes}
        arguments = self.settings.replace(**moved).task("episodes" in changes) | changes
        return gym.make(f"SGN-{arguments['difficulty'].title()}-v0", renderer=renderer, **arguments)

    def reset_batch(self, rngs: Sequence[np.random.Generator]) -> None:
        super().reset_batch(rngs)
        self._odometer = Odometer(self.settings, len(rngs))

    def _choose(self, seen: dict[str, np.ndarray], rooms: np.ndarray) -> np.ndarray:
        self._odometer.see(seen["image"], rooms)
        actions = np.zeros(len(self._rngs), np.int64)
        actions[rooms] = super()._choose(seen | {"odometry": self._odometer.read()[rooms]}, rooms)
        self._odometer.record(actions)
        return actions[rooms]


class _ReadAs(nn.Module):
    """In place of the instruction encoder: what it made of each sentence's other wording."""

    def __init__(self, sentences: Tensor) -> None:
        super().__init__()
        self.sentences = sentences

    def forward(self, tokens: Tensor) -> Tensor:
        return self.sentences[sentence_numbers(tokens)]


@torch.no_grad()
def reworded(agent: RoomAgent, say: Callable[[Instruction], str]) -> RoomAgent:
    """A copy of the agent that gets `say(instruction)` in place of each episode's instruction.

    An encoder that works word by word skips the words that it has no vector for.
    """
    agent = copy.deepcopy(agent)
    is_gated = isinstance(agent.policy, PaperNetwork | Policy)
    if not is_gated or isinstance(agent.policy.language, _ReadAs):
        raise ValueError("only a Gated-Attention agent reads free text, and it is reworded once")
    if agent.settings.grammar != "paper":
        raise ValueError("only an agent with the paper's grammar reads free text")
    texts = [say(sentence) for sentence in SENTENCES]
    agent.policy.language = _ReadAs(read(agent.policy.language, texts, agent.settings))
    return agent
