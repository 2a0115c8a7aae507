"""The default network for an outside task, and the arrays that it reads."""

import math
import re
import zlib
from typing import Any

import gymnasium as gym
import numpy as np
import torch
from gymnasium import spaces
from torch import Tensor, nn
from torch.nn import functional as F

from sgnutils.rl.protocols import Outputs, Tensors
from sgnutils.rl.rollout import as_dict

_WIDTH, _MAPS = 64, 32
_MOST_WORDS, _BYTE = 128, 256
_GRID = 16  # an image of bytes with no longer side is a grid of symbols, as MiniGrid's is


class Words(spaces.Box):
    """A text, as a number below 65,536 for each word, and then zeros. It needs no vocabulary."""

    def __init__(self) -> None:
        super().__init__(0, _BYTE**2 - 1, (_MOST_WORDS,), np.int64)

    @staticmethod
    def of(text: str) -> np.ndarray:
        if len(words := re.findall(r"\w+|\S", text.lower())) > _MOST_WORDS:
            raise ValueError(f"a text has at most {_MOST_WORDS} words, unlike {text[:60]!r}")
        numbers = np.zeros(_MOST_WORDS, np.int64)
        numbers[: len(words)] = [1 + zlib.crc32(w.encode()) % (_BYTE**2 - 1) for w in words]
        return numbers


def _readable(space: gym.Space) -> gym.Space:
    if space.dtype is not None and space.dtype.kind == "U":
        return Words()
    try:
        size = spaces.flatdim(space)
    except (NotImplementedError, ValueError):
        raise ValueError(
            f"no network can read {space}: wrap the environment to change it"
        ) from None
    nested = isinstance(space, spaces.Tuple | spaces.Dict | spaces.OneOf)
    return spaces.Box(-np.inf, np.inf, (size,)) if nested else space


class AsArrays(gym.ObservationWrapper):
    """Text becomes Words, and a nested part one vector. All else stays as it is."""

    def __init__(self, env: gym.Env) -> None:
        super().__init__(env)
        self._given = as_dict(env.observation_space)
        self._spaces = {name: _readable(space) for name, space in self._given.items()}  # type: ignore[arg-type]
        self.observation_space = self._as_given(self._spaces, spaces.Dict)

    def _as_given(self, parts: dict[str, Any], kind: Any = dict) -> Any:
        is_dict = isinstance(self.env.observation_space, spaces.Dict)
        return kind(parts) if is_dict else parts["observation"]

    def observation(self, observation: Any) -> Any:
        parts: Any = dict(as_dict(observation))
        for name, space in self._spaces.items():
            if isinstance(space, Words):
                parts[name] = Words.of(parts[name])
            elif space is not (given := self._given[name]):
                parts[name] = np.float32(spaces.flatten(given, parts[name]))  # type: ignore[arg-type]
        return self._as_given(parts)


class _Text(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.bytes, self.gru = (
            nn.Embedding(2 * _BYTE, _MAPS),
            nn.GRU(_MAPS, _WIDTH, batch_first=True),
        )

    def forward(self, words: Tensor) -> Tensor:
        lengths = (words != 0).sum(dim=1).clamp(min=1)
        words = words[:, : int(lengths.max())]
        changes = F.pad((words[1:] != words[:-1]).any(dim=1), (1, 0), value=True)
        words, lengths = words[changes], lengths[changes]  # a text repeats for many steps
        states, _ = self.gru(self.bytes(words % _BYTE) + self.bytes(_BYTE + words // _BYTE))
        return states[torch.arange(len(words)), lengths - 1][changes.cumsum(0) - 1]


def _first_side(shape: tuple[int, ...]) -> int:
    """An image's sides are its two largest neighbouring axes. Any others are channels."""
    return max(range(len(shape) - 1), key=lambda axis: shape[axis] * shape[axis + 1])


def _is_image(space: Any) -> bool:
    if not isinstance(space, spaces.Box) or len(space.shape) < 3 - (space.dtype == np.uint8):
        return False
    return min(space.shape[_first_side(space.shape) :][:2]) >= 3


class _Image(nn.Module):
    """Convolutions, whose maps any text gates, as in Gated-Attention."""

    def __init__(self, space: Any, text_size: int) -> None:
        super().__init__()
        self._axis = _first_side(space.shape)
        sides = space.shape[self._axis :][:2]
        depth, self._scale = math.prod(space.shape) // math.prod(sides), 1.0
        self.symbols = None
        if space.dtype == np.uint8 and max(sides) <= _GRID:
            self.symbols, depth = nn.EmbeddingBag(depth * _BYTE, _MAPS, mode="mean"), _MAPS
        elif space.dtype == np.uint8:
            self._scale = 4 / 255
        self.layers = nn.Sequential()
        while not self.layers or max(sides) > 5:
            self.layers += nn.Sequential(nn.Conv2d(depth, _MAPS, 3, 2, 1), nn.ReLU())
            depth, sides = _MAPS, [(side + 1) // 2 for side in sides]
        self.gate = nn.Linear(text_size, _MAPS) if text_size else None
        self.dense = nn.Linear(_MAPS * math.prod(sides), _WIDTH)

    def forward(self, images: Tensor, text: Tensor) -> Tensor:
        images = images.movedim((self._axis + 1, self._axis + 2), (1, 2))
        images = images.reshape(*images.shape[:3], -1)
        if self.symbols:
            channels = _BYTE * torch.arange(images.shape[3], device=images.device)
            images = self.symbols((images + channels).flatten(0, 2)).unflatten(0, images.shape[:3])
        maps = self.layers(self._scale * images.permute(0, 3, 1, 2))
        if self.gate:
            maps = maps * 2 * self.gate(text).sigmoid()[:, :, None, None]
        return F.layer_norm(self.dense(maps.flatten(1)), [_WIDTH]).relu()


def _vector(part: Tensor, space: Any) -> Tensor:
    part = part.reshape(len(part), -1)
    if isinstance(space, spaces.Discrete | spaces.MultiDiscrete):
        sizes = np.ravel(space.n if isinstance(space, spaces.Discrete) else space.nvec).tolist()
        choices = (part - part.new_tensor(np.ravel(space.start))).long().unbind(1)
        return torch.cat(list(map(F.one_hot, choices, sizes)), dim=1).float()
    return part / (255 if space.dtype == np.uint8 and len(space.shape) > 1 else 1)


class DefaultNetwork(nn.Module):
    """An encoder for each text and image, then any memory, then dense layers for each head.

    With `flat`, an image is read as one long vector.
    """

    def __init__(self, space: gym.Space, actions: Any, memory: bool, flat: bool) -> None:
        super().__init__()
        parts: Any = as_dict(space)
        self._texts = [name for name in parts if isinstance(parts[name], Words)]
        self._images = [name for name in parts if _is_image(parts[name]) and not flat]
        self._vectors = {n: parts[n] for n in parts if n not in self._texts + self._images}
        self.texts = nn.ModuleList(_Text() for _ in self._texts)
        self.images = nn.ModuleList(
            _Image(parts[n], _WIDTH * len(self.texts)) for n in self._images
        )
        size = _WIDTH * len(self._texts + self._images)
        size += sum(map(spaces.flatdim, self._vectors.values()))
        self.memory = nn.GRUCell(size, _WIDTH) if memory else None
        size += _WIDTH * memory
        self.for_actions, self.for_value = (
            nn.Sequential(nn.Linear(size, _WIDTH), nn.Tanh(), nn.Linear(_WIDTH, _WIDTH), nn.Tanh())
            for _ in range(2)
        )
        self.actor, self.critic = nn.Linear(_WIDTH, int(actions.n)), nn.Linear(_WIDTH, 1)

    def blank_memory(self, n: int) -> Tensor:
        return torch.zeros(n, _WIDTH if self.memory else 0)

    def encode(self, observation: Tensors) -> Tensor:
        """Parts [N, ...] -> features [N, size]."""
        texts = [read(observation[n]) for n, read in zip(self._texts, self.texts, strict=True)]
        text = torch.cat(texts, dim=1) if texts else None
        images = [
            see(observation[n], text) for n, see in zip(self._images, self.images, strict=True)
        ]
        vectors = [_vector(observation[name], space) for name, space in self._vectors.items()]
        return torch.cat([*texts, *images, *vectors], dim=1)

    def forward(self, observation: Tensors, first: Tensor, memory: Tensor) -> Outputs:
        frames = {name: part.flatten(0, 1) for name, part in observation.items()}
        features = self.encode(frames).unflatten(0, first.shape)
        if self.memory:
            states = []
            for now, starts in zip(features.unbind(1), first.unbind(1), strict=True):
                states.append(memory := self.memory(now, memory * ~starts[:, None]))
            features = torch.cat([features, torch.stack(states, dim=1)], dim=2)
        value = self.critic(self.for_value(features)).squeeze(2)
        return Outputs(self.actor(self.for_actions(features)), value, memory)
