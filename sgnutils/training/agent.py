"""An agent: a policy, its settings, and its memory of the episode in progress."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np
import torch

from sgnutils import _wing, parts
from sgnutils._provenance import warn
from sgnutils.files import DATA, PathLike, _path, read_json
from sgnutils.models.alfred import AlfredPolicy
from sgnutils.models.odometer import Odometer, _with_readings
from sgnutils.models.policy import Policy
from sgnutils.rl import run_folder
from sgnutils.rl._checks import try_model, usable_device
from sgnutils.rl.checkpoints import _load_weights, read_checkpoint
from sgnutils.rl.rollout import _one_step
from sgnutils.task.envs import _spaces
from sgnutils.training.checkpoints import _of_the_room
from sgnutils.training.settings import Settings

_OWN_PARTS = (
    "architecture language encoder fusion memory superlatives "
    "reward optimizer extra_loss episodes validation test"
)


def _make_network(settings: Settings, saved: Mapping[str, torch.Tensor] | None = None) -> Any:
    size = settings.obs_height, settings.obs_width
    if settings.architecture == "gated":
        return Policy(settings, *size, saved)
    if settings.architecture == "alfred":
        return AlfredPolicy(settings, *size)
    observations, actions = _spaces(settings)
    observations, own = (
        _with_readings(observations),
        parts.find("architecture", settings.architecture, {}),
    )
    with parts._expecting(
        "a network is built as Network(settings, observation_space, action_space)"
    ):
        network = own(settings, observations, actions)
    ones = {name: np.ones((1, *space.shape), space.dtype) for name, space in observations.items()}  # type: ignore[misc]
    try_model(network, ones, int(actions.n))
    return network


class Agent:
    """Sees pixels, the instruction and its own past actions, and nothing else."""

    def __init__(self, settings: Settings, saved: Mapping[str, torch.Tensor] | None = None) -> None:
        """Without the `saved` state of a policy, the agent is untrained."""
        self._take(settings, _make_network(settings, saved))
        if saved is not None:
            self.policy.load_state_dict(saved)

    @classmethod
    def _of(cls, settings: Settings, policy: Any) -> "Agent":
        agent = cls.__new__(cls)
        agent._take(settings, policy)
        return agent

    def _take(self, settings: Settings, policy: Any) -> None:
        self.settings, self.device = settings, usable_device(settings.device)
        self.policy: Any = policy.to(self.device)
        self._rngs = [np.random.default_rng(settings.seed)]
        self.reset()

    def make_env(self, renderer: str = "fast", **changes: Any) -> gym.Env:
        """An environment with the settings that this agent was trained with."""
        moved = {name: changes[name] for name in ["difficulty"] if name in changes}
        arguments = self.settings.replace(**moved).task() | changes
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
        self.probabilities = np.empty((0, 3))

    @torch.no_grad()
    def act_batch(self, observation: dict[str, np.ndarray], rooms: np.ndarray) -> np.ndarray:
        """Actions for `rooms`, the episodes that are still running."""
        expected, got = (
            (self.settings.obs_height, self.settings.obs_width, 3),
            observation["image"].shape[1:],
        )
        if got != expected:
            raise ValueError(
                f"this agent takes images of shape {expected}, not {got}: use agent.make_env()"
            )
        inputs = _one_step(observation | {"odometry": self._odometer.read()[rooms]}, self.device)
        inputs["instruction"] = inputs["instruction"].long()
        outputs = self.policy(inputs, self._first[rooms], self._memory[rooms])
        self._first[rooms] = False
        self._memory[rooms] = outputs.memory
        self.probabilities = outputs.logits[:, 0].softmax(dim=1).cpu().numpy()
        actions = np.zeros(len(self._rngs), np.int64)
        if self.settings.greedy:
            actions[rooms] = self.probabilities.argmax(axis=1)
        else:
            draws = np.array([[self._rngs[room].random()] for room in rooms])
            actions[rooms] = (draws >= self.probabilities.cumsum(axis=1)[:, :-1]).sum(axis=1)
        self._odometer.record(actions)
        return actions[rooms]


def shipped_agents() -> dict[str, Path]:
    return {file.stem: file for file in sorted((DATA / "agents").glob("*.pt"))}


def load_agent(source: PathLike, *, device: str = "cpu", **own_parts: Any) -> Agent:
    """A shipped agent by its name, the best checkpoint of a run folder, or a checkpoint file.

    An agent whose network has parts of your own needs them passed again, as in `fusion=Mine`.
    """
    if unknown := set(own_parts) - set(_OWN_PARTS.split()):
        raise TypeError(f"load_agent() got an unexpected keyword argument {min(unknown)!r}")
    related, path = _wing.of_preset(source), _path(source)
    shipped = related.shipped() if related else shipped_agents()
    if isinstance(source, str) and source in shipped:
        if path.is_file() or (path / "best.pt").exists():
            raise ValueError(
                f"{source} names both a shipped agent and a run here: "
                f"write ./{source} for your run, or {shipped[source]} for the shipped one"
            )
        path = shipped[source]
    if is_folder := path.is_dir():
        path /= "best.pt"
    if not path.is_file():
        raise FileNotFoundError(
            f"{source} is not a checkpoint, a run folder with a best.pt, "
            f"or a shipped agent ({', '.join(shipped)})"
        )
    if related := _wing.task((checkpoint := read_checkpoint(path))["task"]):
        if own_parts:
            raise ValueError(f"{min(own_parts)} is a part of the room's agents, unlike {source}")
        return related.load(checkpoint, path, device)
    checkpoint = _of_the_room(checkpoint, path)
    record = path.with_name("run.json")
    recorded = _recorded_settings(record) if is_folder and record.exists() else None
    if recorded and run_folder.differences(checkpoint["settings"], recorded):
        raise ValueError(f"{path} and {record} are from different runs")
    settings = checkpoint["settings"].replace(device=device, **own_parts)
    if settings.vocabulary != checkpoint["settings"].vocabulary:
        raise ValueError(f"{path} needs superlatives={checkpoint['settings'].superlatives}")
    if changed := sorted(run_folder.differences(settings, checkpoint["settings"])):
        warn(f"{path} was trained with other code for its {', '.join(changed)}")
    with torch.random.fork_rng(devices=[]):  # building must not use up the caller's random draws
        network = _make_network(settings, checkpoint["policy"])
    _load_weights(network, checkpoint, path)
    return Agent._of(settings, network)


def _recorded_settings(path: Path) -> Settings:
    return _of_the_room(read_json(path, run_folder.FORMAT_VERSION), path)["settings"]
