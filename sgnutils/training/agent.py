"""An agent: a policy, its settings, and its memory of the episode in progress."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np
import torch

from sgnutils.files import DATA, PathLike
from sgnutils.models.alfred import AlfredPolicy, AnyPolicy
from sgnutils.models.odometer import Odometer
from sgnutils.models.policy import Policy
from sgnutils.parts import Part
from sgnutils.training.checkpoints import load_checkpoint
from sgnutils.training.rollout import one_step
from sgnutils.training.settings import Settings


def _device(name: str) -> torch.device:
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    try:
        return torch.empty(0, device=name).device
    except (AssertionError, ImportError, RuntimeError) as error:
        raise ValueError(
            f"device {name!r} cannot be used here: {str(error).splitlines()[0]}"
        ) from None


class Agent:
    """Sees pixels, the instruction and its own past actions, and nothing else."""

    def __init__(self, settings: Settings, saved: Mapping[str, torch.Tensor] | None = None) -> None:
        """Without the `saved` state of a policy, the agent is untrained."""
        self.settings, self.device = settings, _device(settings.device)
        size, alfred = (settings.obs_height, settings.obs_width), settings.architecture == "alfred"
        policy = AlfredPolicy(settings, *size) if alfred else Policy(settings, *size, saved)
        self.policy: AnyPolicy = policy.to(self.device)
        if saved is not None:
            self.policy.load_state_dict(saved)
        self._rngs = [np.random.default_rng(settings.seed)]
        self.reset()

    def make_env(self, renderer: str = "fast", **changes: Any) -> gym.Env:
        """An environment with the settings that this agent was trained with."""
        arguments = self.settings.task() | changes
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
        self._memory = self.policy.blank_memory(len(rngs))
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
        inputs = one_step(
            observation, self._odometer.read()[rooms], np.zeros(len(rooms), bool), self.device
        )
        outputs = self.policy(inputs, self._memory[rooms])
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


def load_agent(source: PathLike, *, device: str = "cpu", **own_parts: Part) -> Agent:
    """A shipped agent by its name, the best checkpoint of a run folder, or a checkpoint file.

    An agent that was trained with your own `encoder`, `fusion` or `reward` needs it passed again.
    """
    if unknown := set(own_parts) - {"encoder", "fusion", "reward"}:
        raise TypeError(f"load_agent() got an unexpected keyword argument {min(unknown)!r}")
    shipped = shipped_agents()
    path = shipped[source] if isinstance(source, str) and source in shipped else Path(source)
    if path.is_dir():
        path /= "best.pt"
    if not path.is_file():
        raise FileNotFoundError(
            f"{source} is not a checkpoint, a run folder with a best.pt, "
            f"or a shipped agent ({', '.join(shipped)})"
        )
    checkpoint = load_checkpoint(path)
    settings = checkpoint["settings"].replace(device=device, **own_parts)
    try:
        # Building the network must not use up the caller's random draws.
        with torch.random.fork_rng(devices=[]):
            agent = Agent(settings, checkpoint["policy"])
    except RuntimeError as error:
        raise ValueError(f"{path}: its weights do not fit its settings") from error
    if not all(weight.isfinite().all() for weight in agent.policy.parameters()):
        raise ValueError(f"{path} is damaged: some of its weights are not finite")
    return agent
