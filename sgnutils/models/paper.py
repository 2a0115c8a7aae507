"""The paper's network. The paper- presets run this file, which you can also copy and change.

The names of the attributes are the keys of a checkpoint, and the order in which the layers are
made decides their first weights.
"""

from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from sgnutils.models.encoders import PIXEL_MEAN, PIXEL_SPREAD, images_at_once, layer_sizes
from sgnutils.models.half_precision import convolve, half_type
from sgnutils.task.world import ACTIONS


def runs_of(tokens: Tensor) -> tuple[Tensor, Tensor]:
    """A sentence repeats for a whole episode. Returns each run's row once, and each row's run."""
    changes = torch.ones(len(tokens), dtype=torch.bool, device=tokens.device)
    changes[1:] = (tokens[1:] != tokens[:-1]).any(dim=1)
    return tokens[changes], changes.cumsum(0) - 1


def last_state(gru: nn.GRU, words: Tensor, tokens: Tensor) -> Tensor:
    """The GRU's state after the last real word. The later states have read the padding too."""
    states, _ = gru(words)
    last_word = ((tokens != 0).sum(dim=1) - 1).clamp(min=0)
    return states[torch.arange(len(states)), last_word]


class InstructionEncoder(nn.Module):
    """Token ids [N, words] -> sentences [N, sentence_size]."""

    def __init__(self, settings: Any) -> None:
        super().__init__()
        self.embedding = nn.Embedding(len(settings.vocabulary), settings.word_size, padding_idx=0)
        self.gru = nn.GRU(settings.word_size, settings.sentence_size, batch_first=True)

    def forward(self, tokens: Tensor) -> Tensor:
        sentences, run = runs_of(tokens)
        return last_state(self.gru, self.embedding(sentences), sentences).index_select(0, run)


class Convolutions(nn.Module):
    """uint8 images [N, height, width, 3] -> feature maps [N, channels, rows, columns]."""

    def __init__(self, settings: Any) -> None:
        super().__init__()
        layers = layer_sizes(settings, settings.obs_height, settings.obs_width)
        self.at_once, self.convs = images_at_once(layers), nn.ModuleList()
        for arguments, _ in layers:
            self.convs.append(conv := nn.Conv2d(*arguments))
            nn.init.kaiming_normal_(conv.weight, nonlinearity="relu")
        self.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def forward(self, images: Tensor) -> Tensor:
        if dtype := half_type(images):  # on a GPU
            return convolve(images, self.convs, PIXEL_MEAN, PIXEL_SPREAD, dtype)
        if len(images) > self.at_once and images.is_cpu:
            return torch.cat([self.forward(piece) for piece in images.split(self.at_once)])
        first: Any
        first, *others = self.convs
        # This is first((pixels - PIXEL_MEAN) / PIXEL_SPREAD), but there are fewer weights to scale.
        weight = first.weight / PIXEL_SPREAD
        bias = first.bias - PIXEL_MEAN * weight.sum(dim=(1, 2, 3))
        pixels = images.float().permute(0, 3, 1, 2)
        maps = nn.functional.conv2d(pixels, weight, bias, first.stride, first.padding).relu_()
        for conv in others:
            maps = conv(maps).relu_()
        return maps


class GatedAttention(nn.Module):
    """The sentence sets one gate, between 0 and 1, for each feature map."""

    def __init__(self, sentence_size: int, channels: int) -> None:
        super().__init__()
        self.linear = nn.Linear(sentence_size, channels)

    def gates(self, sentence: Tensor) -> Tensor:
        return torch.sigmoid(self.linear(sentence))

    def forward(self, maps: Tensor, sentence: Tensor) -> Tensor:
        return maps * self.gates(sentence)[:, :, None, None]


def make_heads(state_size: int) -> tuple[nn.Linear, nn.Linear]:
    actor, critic = nn.Linear(state_size, len(ACTIONS)), nn.Linear(state_size, 1)
    with torch.no_grad():  # start with all actions about equally likely
        actor.weight.mul_(0.01)
        actor.bias.zero_()
    return actor, critic


class PaperOutputs(NamedTuple):
    logits: Tensor  # [B, T, actions]
    value: Tensor  # [B, T]
    memory: Tensor  # [B, memory_size], after the last step
    state: Tensor  # [B, T, memory_size], what the heads read


class PaperNetwork(nn.Module):
    """Gated-Attention, a dense layer, a GRU as the memory, and two heads."""

    def __init__(self, settings: Any, observation_space: Any, action_space: Any) -> None:
        super().__init__()
        self.settings, self.state_size = settings, settings.memory_size
        self.language = InstructionEncoder(settings)
        self.vision = Convolutions(settings)
        maps = self.vision(torch.zeros(1, *observation_space["image"].shape))
        self.fused_shape = tuple(maps.shape[1:])
        self.gate = GatedAttention(settings.sentence_size, maps.shape[1])
        self.dense = nn.Linear(maps.numel(), settings.dense_size)
        self.norm = nn.LayerNorm(settings.dense_size)
        self.memory = nn.GRUCell(settings.dense_size, settings.memory_size)
        self.actor, self.critic = make_heads(settings.memory_size)

    def blank_memory(self, agents: int) -> Tensor:
        return self.actor.weight.new_zeros(agents, self.state_size)

    def forward(
        self, observation: dict[str, Tensor], first: Tensor, memory: Tensor
    ) -> PaperOutputs:
        """B agents over T steps. `first` [B, T] marks the steps at which an episode starts."""
        # Seeing does not depend on the memory, so all B * T frames go through it at once.
        sentence = self.language(observation["instruction"].flatten(0, 1))
        maps = self.vision(observation["image"].flatten(0, 1))
        gated = self.gate(maps, sentence)
        features = self.norm(self.dense(gated.permute(0, 2, 3, 1).flatten(1))).relu()

        states = []
        for t, now in enumerate(features.unflatten(0, first.shape).unbind(1)):
            memory = self.memory(now, memory * ~first[:, t, None])  # wiped as an episode starts
            states.append(memory)
        state = torch.stack(states, dim=1)
        return PaperOutputs(self.actor(state), self.critic(state).squeeze(2), memory, state)
