"""Collecting experience: run a model in a batch of environments, and keep what PPO needs."""

import pickle
import random
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from gymnasium.vector import AutoresetMode, VectorEnv
from torch import Tensor

from sgnutils.rl.protocols import Model, Tensors
from sgnutils.rl.settings import PPOSettings
from sgnutils.rl.torch_state import torch_defaults

_IMPOSSIBLE = -1e9  # a logit; minus infinity would make the entropy's gradient NaN


@dataclass
class Rollout:
    """B environments over T steps. Tensors are [B, T, ...] unless marked."""

    observation: Tensors
    first: Tensor  # an episode starts on this step
    memory: Tensor  # [B, width], before the first step
    next_memory: Tensor  # after each step
    action: Tensor
    log_prob: Tensor
    value: Tensor
    reward: Tensor  # times reward_scale
    terminated: Tensor  # the task ended the episode, and not the clock
    done: Tensor  # the episode ended on this step, for either reason
    next_value: Tensor  # of the state that the step led to; 0 once terminated
    notes: Tensors  # an extra loss's own

    def minibatch(self, envs: Tensor) -> Tensors:
        """Some environments' steps: the observation's parts, the notes, and four fields."""
        steps = {name: getattr(self, name) for name in ("first", "action", "reward", "done")}
        parts = self.observation | steps | self.notes
        return {name: part.index_select(0, envs) for name, part in parts.items()}


def as_dict(observation: Any) -> Mapping[str, np.ndarray]:
    return observation if isinstance(observation, Mapping) else {"observation": observation}


def to_tensor(array: Any, device: torch.device) -> Tensor:
    tensor = torch.as_tensor(array)
    return (tensor.float() if tensor.is_floating_point() else tensor).to(device)


def stacked(arrays: list[Any]) -> Any:
    """An environment may give NumPy's arrays, or tensors that are on a GPU already."""
    return torch.stack(arrays) if torch.is_tensor(arrays[0]) else np.stack(arrays)


def _space_for(array: Any, steps: int) -> Any:
    shape = len(array), steps, *array.shape[1:]
    return array.new_empty(shape) if torch.is_tensor(array) else np.empty(shape, array.dtype)


def one_step(observation: Any, device: torch.device) -> Tensors:
    """A batch of observations as a model's input, with T = 1."""
    return {name: to_tensor(part, device)[:, None] for name, part in as_dict(observation).items()}


def mask_logits(logits: Tensor, observation: Tensors) -> Tensor:
    """The logits, without the actions that the observation's "action_mask" rules out."""
    mask = observation.get("action_mask")
    return logits if mask is None else logits.masked_fill(mask == 0, _IMPOSSIBLE)


class EpisodeMemory:
    """A model outside training, with its memory of each of some episodes."""

    @torch_defaults()
    def __init__(self, model: Any, episodes: int) -> None:
        self._model, self._device = model, next(model.parameters()).device
        self._memory = model.blank_memory(episodes).to(self._device)
        self._first = torch.ones(episodes, 1, dtype=torch.bool, device=self._device)

    @torch.no_grad()
    @torch_defaults()
    def logits(self, observation: Any, episodes: Any) -> Tensor:
        """[episode, action], for the next step of the episodes with these numbers."""
        inputs = one_step(observation, self._device)
        outputs = self._model(inputs, self._first[episodes], self._memory[episodes])
        self._first[episodes], self._memory[episodes] = False, outputs.memory
        return mask_logits(outputs.logits, inputs)[:, 0]


def start_envs(envs: VectorEnv, seed: int) -> Any:
    """The first observations of new episodes."""
    if envs.metadata["autoreset_mode"] is not AutoresetMode.SAME_STEP:
        raise ValueError("training needs an environment with autoreset_mode='SameStep'")
    # Not seed + i, which would share episodes between runs with adjacent seeds.
    seeds = np.random.SeedSequence(seed).generate_state(envs.num_envs, np.uint64).tolist()
    return envs.reset(seed=seeds)[0]


def outcomes_of(done: np.ndarray, info: dict) -> np.ndarray:
    """How the episodes that are done ended."""
    return info.get("final_info", {}).get("outcome", np.full(len(done), "done"))[done]


class Collector:
    """Steps a batched environment. Episodes and memories carry on from one rollout to the next."""

    def __init__(
        self,
        envs: VectorEnv,
        model: Model,
        settings: PPOSettings,
        seed: int,
        notes: Callable[[], dict[str, np.ndarray]] = dict,
    ) -> None:
        self.envs, self.model, self.settings, self.notes = envs, model, settings, notes
        self.observation = start_envs(envs, seed)
        self.device = next(model.parameters()).device
        self.memory = model.blank_memory(envs.num_envs).to(self.device)
        self.first = np.ones(envs.num_envs, bool)
        self.outcomes: Counter[str] = Counter()  # the episodes that ended, by info["outcome"]
        self._generator: torch.Generator | None = None  # for the actions; None is torch's own

    @torch.no_grad()
    def collect(self) -> Rollout:
        memory, length, taken = self.memory, self.settings.rollout_steps, []
        stores: tuple[dict[str, np.ndarray], ...] = {}, {}  # NumPy copies images faster than torch
        for t in range(length):
            notes = self.notes()
            for store, arrays in zip(stores, (as_dict(self.observation), notes), strict=True):
                for name, array in arrays.items():
                    if t == 0:
                        store[name] = _space_for(array, length)
                    store[name][:, t] = array
            taken.append(self._step(notes.get("forced_action")))
        observations, noted = ({k: to_tensor(v, self.device) for k, v in s.items()} for s in stores)
        steps = {k: torch.stack([to_tensor(s[k], self.device) for s in taken], 1) for k in taken[0]}
        following = torch.cat([steps["value"][:, 1:], self._predict()[1][:, None]], dim=1)
        steps["next_value"] = torch.where(steps["done"], steps["next_value"], following)
        return Rollout(observations, memory=memory, notes=noted, **steps)

    def _predict(self) -> tuple[Tensor, Tensor, Tensor]:
        """Log-probabilities, values and the next memory, for the current observations."""
        observation = one_step(self.observation, self.device)
        outputs = self.model(observation, to_tensor(self.first, self.device)[:, None], self.memory)
        log_probs = mask_logits(outputs.logits, observation)[:, 0].log_softmax(dim=1)
        return log_probs, outputs.value[:, 0], outputs.memory

    def _step(self, forced_action: np.ndarray | None) -> dict[str, Any]:
        first, (log_probs, value, self.memory) = self.first, self._predict()
        if forced_action is None:
            action = torch.multinomial(log_probs.exp(), 1, generator=self._generator)[:, 0]
        else:
            action = to_tensor(forced_action, self.device).long()
        self.observation, reward, terminated, truncated, info = self.envs.step(action.cpu().numpy())
        self.first = terminated | truncated
        self.outcomes.update(outcomes_of(self.first, info))
        return {
            "first": first,
            "next_memory": self.memory,
            "action": action,
            "log_prob": log_probs.gather(1, action[:, None])[:, 0],
            "value": value,
            "reward": reward * self.settings.reward_scale,
            "terminated": terminated.copy(),
            "done": self.first,
            "next_value": self._value_at_timeouts(truncated & ~terminated, info),
        }

    def _value_at_timeouts(self, timed_out: np.ndarray, info: dict) -> Tensor:
        """The clock stopped these episodes, not the task, so their last state still has a value."""
        value = torch.zeros(len(timed_out), device=self.device)
        if envs := np.flatnonzero(timed_out).tolist():
            final = [as_dict(info["final_obs"][env]) for env in envs]
            last = {name: stacked([each[name] for each in final]) for name in final[0]}
            first = torch.zeros(len(envs), 1, dtype=torch.bool, device=self.device)
            outputs = self.model(one_step(last, self.device), first, self.memory[envs])
            value[envs] = outputs.value[:, 0]
        return value


def _random_state() -> bytes:
    return pickle.dumps([torch.get_rng_state().numpy(), np.random.get_state(), random.getstate()])


def overlapped(collector: Collector, learning: Any, steps: int) -> Iterator[Rollout]:
    """Rollouts for so many steps. Each is collected while the caller learns from the one before.

    The collector acts with a copy of the `learning` model. The threads share neither weights nor
    random numbers, so their timing changes no result.
    """
    acting: Any = collector.model
    collector._generator = torch.Generator(collector.device).manual_seed(torch.initial_seed() ^ 1)
    with ThreadPoolExecutor(1) as second_core:
        before, rollout = _random_state(), collector.collect()
        if _random_state() != before:
            raise ValueError(
                "with overlap=True, two threads would race for the random numbers that your own "
                "code draws as it acts: give it a generator of its own, or leave out overlap"
            )
        while (steps := steps - rollout.action.numel()) > 0:
            acting.load_state_dict(learning.state_dict())
            following = second_core.submit(collector.collect)
            yield rollout
            rollout = following.result()
    yield rollout
