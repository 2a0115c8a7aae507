"""The Gated-Attention policy: encoders, gate, dense layer, memory and two heads."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import torch
from torch import Tensor, nn

from sgnutils import parts
from sgnutils.models.encoders import ImageEncoder
from sgnutils.models.fusion import FUSIONS, Spotlight
from sgnutils.models.language import make_language
from sgnutils.models.memory import MEMORIES
from sgnutils.models.odometer import READINGS
from sgnutils.models.resnet import ResNetEncoder
from sgnutils.models.settings import ModelSettings
from sgnutils.task.world import ACTIONS


class Inputs(NamedTuple):
    """All that a policy sees, for B agents over T steps."""

    image: Tensor  # [B, T, height, width, 3], uint8
    tokens: Tensor  # [B, T, words]
    odometry: Tensor  # [B, T, READINGS]
    first: Tensor  # [B, T], True on an episode's first step


class Outputs(NamedTuple):
    logits: Tensor  # [B, T, actions]
    value: Tensor  # [B, T]
    memory: Tensor  # [B, memory_size], after the last step
    state: Tensor  # [B, T, state_size], what the heads read
    columns: Tensor  # [B * T, image columns, channels]
    focus: Tensor | None  # [B * T, image columns + 1], the spotlight's scores


@torch.no_grad()
def _trial(setting: str, module: nn.Module, inputs: Tensor, sentence: Tensor) -> Tensor:
    """Run a part once, to learn the shape of its maps."""
    maps = module(inputs, sentence)
    if not isinstance(maps, Tensor) or maps.ndim != 4 or len(maps) != len(inputs):
        got = list(maps.shape) if isinstance(maps, Tensor) else type(maps).__name__
        raise ValueError(
            f"the {setting} must return maps [images, channels, rows, columns], "
            f"but for {len(inputs)} images it returned {got}"
        )
    return maps


def make_vision(settings: ModelSettings, height: int, width: int) -> tuple[nn.Module, Tensor]:
    """The image encoder, and its maps of two black images."""
    built_in = {"cnn": ImageEncoder, "resnet18": ResNetEncoder}
    # Dropout or batch statistics in a module would make PPO's first ratio differ from 1.
    vision = parts.find("encoder", settings.encoder, built_in)(settings, height, width).eval()
    image = torch.zeros(2, height, width, 3, dtype=torch.uint8)
    return vision, _trial("encoder", vision, image, torch.zeros(2, settings.sentence_size))


def make_heads(state_size: int) -> tuple[nn.Linear, nn.Linear]:
    actor, critic = nn.Linear(state_size, len(ACTIONS)), nn.Linear(state_size, 1)
    with torch.no_grad():  # start with all actions about equally likely
        actor.weight.mul_(0.01)
        actor.bias.zero_()
    return actor, critic


class Policy(nn.Module):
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
        fusion = parts.find("fusion", settings.fusion, FUSIONS)
        sentence = torch.zeros(len(maps), settings.sentence_size)
        self.gate = fusion(settings.sentence_size, maps.shape[1]).eval()
        self.fused_shape = tuple(_trial("fusion", self.gate, maps, sentence).shape[1:])
        channels, _, columns = self.fused_shape

        readings = READINGS if settings.odometry else 0
        seen = math.prod(self.fused_shape)
        self.spotlight = None
        if settings.spotlight:
            self.spotlight = Spotlight(channels, columns, settings.sentence_size + readings)
            seen = self.spotlight.output_size
        self.dense = nn.Linear(seen + readings, settings.dense_size)
        self.norm = nn.LayerNorm(settings.dense_size)
        self.memory = MEMORIES[settings.memory](settings.dense_size, settings.memory_size)

        self.state_size = settings.memory_size + settings.shortcut * settings.dense_size
        self.actor, self.critic = make_heads(self.state_size)

    def blank_memory(self, agents: int) -> Tensor:
        halves = 2 if self.settings.memory == "lstm" else 1
        return self.actor.weight.new_zeros(agents, halves * self.settings.memory_size)

    def forward(self, inputs: Inputs, memory: Tensor) -> Outputs:
        # Seeing does not depend on the memory, so all B * T frames go through it at once.
        image, tokens, odometry, _ = (part.flatten(0, 1) for part in inputs)
        odometry = odometry if self.settings.odometry else odometry[:, :0]
        sentence = self.language(tokens)
        gated = self.gate(self.vision(image, sentence), sentence).permute(0, 2, 3, 1)
        columns = gated.squeeze(1) if gated.shape[1] == 1 else gated.amax(dim=1)
        seen, focus = gated.flatten(1), None
        if self.spotlight:
            seen, columns, focus = self.spotlight(columns, torch.cat([sentence, odometry], dim=1))
        seen = self.dense(torch.cat([seen, odometry], dim=1) if self.settings.odometry else seen)
        seen = self.norm(seen).relu().unflatten(0, inputs.first.shape)

        memories = []
        keep = (~inputs.first).float().unsqueeze(2)  # 0 wipes the memory as an episode starts
        for now, carry_on in zip(seen.unbind(1), keep.unbind(1), strict=True):
            memory = self.memory(now, memory * carry_on)
            memories.append(memory[:, : self.settings.memory_size])
        state = torch.stack(memories, dim=1)
        if self.settings.shortcut:
            state = torch.cat([state, seen], dim=2)
        logits, value = self.actor(state), self.critic(state).squeeze(2)
        return Outputs(logits, value, memory, state, columns, focus)
