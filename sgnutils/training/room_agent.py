"""An agent in the room: a network, and its memory of the episode in progress."""

import copy
from collections.abc import Callable, Mapping, Sequence
from typing import Any, cast

import gymnasium as gym
import numpy as np
import torch
from torch import Tensor, nn

from sgnutils import parts
from sgnutils.models.alfred import AlfredPolicy
from sgnutils.models.detector import Camera
from sgnutils.models.language import SENTENCES, Language, sentence_numbers
from sgnutils.models.objects import Body, Mind, ObjectPolicy
from sgnutils.models.odometer import Odometer, with_readings
from sgnutils.models.policy import Policy
from sgnutils.rl.learner import try_model
from sgnutils.rl.rollout import mask_logits, one_step, to_tensor
from sgnutils.task.envs import room_spaces
from sgnutils.task.grammar import Instruction
from sgnutils.task.room import CAMERA_HEIGHT, focal_length
from sgnutils.training.agent import Agent
from sgnutils.training.hindsight import own_attention
from sgnutils.training.settings import Settings

_TOUCH = 0.95  # metres between the centres of the agent and a touched object, roughly


def make_network(settings: Settings, saved: Mapping[str, torch.Tensor] | None = None) -> Any:
    size = settings.obs_height, settings.obs_width
    if settings.architecture == "gated":
        return Policy(settings, *size, saved)
    if settings.architecture == "objects":
        camera = Camera(
            settings.obs_width, settings.obs_height, focal_length(size[0]), CAMERA_HEIGHT
        )
        turn, step = settings.turn_angle, settings.step_length
        return ObjectPolicy(
            settings, camera, Body((turn, -turn, 0), (0, 0, step), _TOUCH + step / 2)
        )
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


class RoomAgent(Agent):
    """Sees pixels, the instruction and its own past actions, and nothing else."""

    settings: Settings

    def __init__(self, settings: Settings, policy: Any = None) -> None:
        """Without a policy, the agent is untrained."""
        super().__init__(settings, make_network(settings) if policy is None else policy)
        self._rngs = [np.random.default_rng(settings.seed)]
        self.reset()

    def make_env(self, renderer: str = "fast", **changes: Any) -> gym.Env:
        """An environment with the settings that this agent was trained with."""
        moved = {name: changes[name] for name in ["difficulty"] if name in changes}
        arguments = self.settings.replace(**moved).task("episodes" in changes) | changes
        return gym.make(f"SGN-{arguments['difficulty'].title()}-v0", renderer=renderer, **arguments)

    def reset(self, seed: int | None = None) -> None:
        """Forget the last episode. A seed makes sampled actions repeatable."""
        self.reset_batch([self._rngs[0] if seed is None else np.random.default_rng(seed)])

    def act(self, observation: dict[str, np.ndarray]) -> int:
        """Choose an action. Afterwards `probabilities[0]` holds the chance that each one had."""
        batch = {key: np.array([observation[key]]) for key in ("image", "instruction")}
        return int(self.act_batch(batch, np.array([0]))[0])

    def reset_batch(self, rngs: Sequence[np.random.Generator]) -> None:
        """Start one episode for each random generator."""
        self._rngs = list(rngs)
        self._memory = self.policy.blank_memory(len(rngs)).to(self.device)
        self._first = torch.ones(len(rngs), 1, dtype=torch.bool, device=self.device)
        self._odometer = Odometer(self.settings, len(rngs))
        self.mind = Mind(self.policy, len(rngs)) if isinstance(self.policy, ObjectPolicy) else None
        self.probabilities = np.empty((0, 3))

    @torch.no_grad()
    def act_batch(self, observation: dict[str, np.ndarray], rooms: np.ndarray) -> np.ndarray:
        """Actions for `rooms`, the episodes that are still running."""
        expected = self.settings.obs_height, self.settings.obs_width, 3
        if (got := observation["image"].shape[1:]) != expected:
            raise ValueError(
                f"this agent takes images of shape {expected}, not {got}: use agent.make_env()"
            )
        seen = observation | {"instruction": observation["instruction"].astype(np.int64)}
        self._odometer.see(seen["image"], rooms)
        if self.mind:
            seen = self.mind.look(seen["image"], seen["instruction"], rooms)
        inputs = one_step(seen | {"odometry": self._odometer.read()[rooms]}, self.device)
        outputs = self.policy(inputs, self._first[rooms], self._memory[rooms])
        self._first[rooms] = False
        self._memory[rooms] = outputs.memory
        self.probabilities = mask_logits(outputs.logits, inputs)[:, 0].softmax(dim=1).cpu().numpy()
        actions = np.zeros(len(self._rngs), np.int64)
        if self.settings.greedy:
            actions[rooms] = self.probabilities.argmax(axis=1)
        else:
            draws = np.array([[self._rngs[room].random()] for room in rooms])
            actions[rooms] = (draws >= self.probabilities.cumsum(axis=1)[:, :-1]).sum(axis=1)
        self._odometer.record(actions)
        if self.mind:
            self.mind.action[rooms] = actions[rooms]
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
    if not isinstance(agent.policy, Policy) or isinstance(agent.policy.language, _ReadAs):
        raise ValueError("only a Gated-Attention agent reads free text, and it is reworded once")
    if agent.settings.grammar != "paper":
        raise ValueError("only an agent with the paper's grammar reads free text")
    language = cast(Language, agent.policy.language)
    agent.policy.language = _ReadAs(language.read([say(sentence) for sentence in SENTENCES]))
    return agent
