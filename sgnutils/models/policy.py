"""The paper's network with our switches, and with parts that can be replaced."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import torch
from torch import Tensor, nn

from sgnutils import parts
from sgnutils.models.attention import (
    SECTORS,
    Landmark,
    Panorama,
    Spotlight,
    image_columns,
    split_landmark,
)
from sgnutils.models.encoders import ImageEncoder, ResNetEncoder
from sgnutils.models.fusion import FUSIONS
from sgnutils.models.language import make_language
from sgnutils.models.memory import make_memory
from sgnutils.models.odometer import READINGS
from sgnutils.models.paper import make_heads
from sgnutils.models.settings import ModelSettings
from sgnutils.rl.protocols import Tensors


class PolicyOutputs(NamedTuple):
    """What the learner needs, and then what an extra loss may read."""

    logits: Tensor  # [B, T, actions]
    value: Tensor  # [B, T]
    memory: Tensor  # [B, memory_size], after the last step
    state: Tensor  # [B, T, state_size], what the heads read
    columns: Tensor  # [B * T, image columns, channels]
    focus: Tensor | None  # [B * T, image columns + 1], the column attention's scores


_BUILT_AS = {"encoder": "(settings, height, width)", "fusion": "(sentence_size, channels)"}


def _tried(
    setting: str, make: parts.Part, sizes: tuple, inputs: Tensor, sentence: Tensor
) -> tuple[nn.Module, Tensor]:
    """Build a part, and run it once to learn the shape of its maps."""
    with parts.expecting(
        f"the {setting} is built from {_BUILT_AS[setting]} and called with a tensor "
        f"{list(inputs.shape)} and the sentences {list(sentence.shape)}. "
        "It must return maps [images, channels, rows, columns]"
    ):
        # Dropout or batch statistics in a module would make PPO's first ratio differ from 1.
        module = make(*sizes).eval()
        with torch.no_grad():
            maps = module(inputs, sentence)
        if maps.ndim != 4 or len(maps) != len(inputs):
            raise TypeError(f"it returned {list(maps.shape)}")
    return module, maps


def make_vision(settings: ModelSettings, height: int, width: int) -> tuple[nn.Module, Tensor]:
    """The image encoder, and its maps of two black images."""
    built_in = {"cnn": ImageEncoder, "resnet18": ResNetEncoder}
    make = parts.find("encoder", settings.encoder, built_in)
    image = torch.zeros(2, height, width, 3, dtype=torch.uint8)
    sentence = torch.zeros(2, settings.sentence_size)
    return _tried("encoder", make, (settings, height, width), image, sentence)


class Policy(nn.Module):
    """With every switch off, it has the weights and the outputs of `PaperNetwork`."""

    def __init__(
        self,
        settings: ModelSettings,
        height: int,
        width: int,
        saved: Mapping[str, Tensor] | None = None,
    ) -> None:
        super().__init__()
        self.settings = settings
        self.language: nn.Module = make_language(settings, saved or {})
        self.vision, maps = make_vision(settings, height, width)
        self.maps_shape = tuple(maps.shape[1:])
        fusion = parts.find("fusion", settings.fusion, FUSIONS)
        sentence = torch.zeros(len(maps), settings.sentence_size)
        sizes = settings.sentence_size, maps.shape[1]
        self.gate, fused = _tried("fusion", fusion, sizes, maps, sentence)
        self.fused_shape = tuple(fused.shape[1:])
        channels, _, columns = self.fused_shape

        readings = READINGS if settings.odometry else 0
        features = math.prod(self.fused_shape)
        self.spotlight = None
        if settings.spotlight:
            context = settings.sentence_size + readings
            self.spotlight = Spotlight(channels, columns, context, settings.spotlight_film)
            features = self.spotlight.output_size
        self.panorama = Panorama(columns, height, width) if settings.panorama else None
        if self.panorama:
            features += self.panorama.output_size
        self.dense = nn.Linear(features + readings, settings.dense_size)
        self.norm = nn.LayerNorm(settings.dense_size)
        self.memory, self._memory_width = make_memory(settings)

        self.state_size = settings.memory_size + settings.shortcut * settings.dense_size
        self.actor, self.critic = make_heads(self.state_size)
        self._landmark = None  # checkpoints hold this name
        if settings.landmark_attention:
            self._landmark = Landmark(maps.shape[1], columns, sizes[0], (height, width))

    def blank_memory(self, agents: int) -> Tensor:
        return self.actor.weight.new_zeros(
            agents, self._memory_width + SECTORS * bool(self.panorama)
        )

    def read_sentence(self, tokens: Tensor) -> Tensor:
        return self.language(split_landmark(tokens)[0] if self._landmark else tokens)

    def from_landmark(
        self, maps: Tensor, tokens: Tensor, sentence: Tensor, odometry: Tensor
    ) -> Tensor | None:
        """[frames, columns]: what a landmark adds to the column attention's scores."""
        if not self._landmark or not self.spotlight:
            return None
        _, rows, named = split_landmark(tokens)
        added = maps.new_zeros(len(maps), maps.shape[3])
        if not len(rows):
            return added
        with torch.no_grad():  # plain sentences teach this pass
            name = self.language(named)
            gated = image_columns(self.gate(maps[rows], name))
            scores = self.spotlight(gated, torch.cat([name, odometry[rows]], dim=1))[2]
        columns, found = image_columns(maps)[rows], scores.softmax(dim=1)[:, :-1]
        return added.index_copy(0, rows, self._landmark(columns, found, sentence[rows]))

    def forward(self, observation: Tensors, first: Tensor, memory: Tensor) -> PolicyOutputs:
        """The observation's image, instruction and odometry are [B, T, ...], and `first` [B, T]."""
        # Seeing does not depend on the memory, so all B * T frames go through it at once.
        image, tokens = (observation[name].flatten(0, 1) for name in ("image", "instruction"))
        odometry = memory.new_zeros(len(image), 0)
        if self.settings.odometry:
            odometry = observation["odometry"].flatten(0, 1)
        sentence = self.read_sentence(tokens)
        maps = self.vision(image, sentence)
        gated = self.gate(maps, sentence)
        columns = image_columns(gated)
        keep = (~first).float().unsqueeze(2)  # 0 wipes the memory as an episode starts
        memory, sectors = memory.tensor_split([self._memory_width], dim=1)
        features, focus = gated.permute(0, 2, 3, 1).flatten(1), None
        if self.spotlight:
            context = torch.cat([sentence, odometry], dim=1)
            added = self.from_landmark(maps, tokens, sentence, odometry)
            features, columns, focus = self.spotlight(columns, context, added)
        if self.panorama and focus is not None:
            scores = focus[:, :-1].unflatten(0, first.shape)
            around, sectors = self.panorama(scores, observation["odometry"], keep, sectors)
            features = torch.cat([features, around.flatten(0, 1)], dim=1)
        features = self.dense(
            torch.cat([features, odometry], dim=1) if self.settings.odometry else features
        )
        features = self.norm(features).relu().unflatten(0, first.shape)

        memories = []
        for now, carry_on in zip(features.unbind(1), keep.unbind(1), strict=True):
            memory = self.memory(now, memory * carry_on)
            memories.append(memory[:, : self.settings.memory_size])
        state = torch.stack(memories, dim=1)
        if self.settings.shortcut:
            state = torch.cat([state, features], dim=2)
        logits, value = self.actor(state), self.critic(state).squeeze(2)
        return PolicyOutputs(
            logits, value, torch.cat([memory, sectors], dim=1), state, columns, focus
        )
