"""The paper's network as one plain class: to read, or to copy and pass as `architecture`."""

from typing import Any

import torch
from gymnasium.spaces import Dict, Discrete
from torch import Tensor, nn

from sgnutils.models.encoders import layer_sizes
from sgnutils.rl import Outputs


class PaperNetwork(nn.Module):
    """It computes what `Policy` does under a paper- preset, and a test holds it to that."""

    def __init__(self, settings: Any, observation_space: Dict, action_space: Discrete) -> None:
        super().__init__()
        self.embedding = nn.Embedding(len(settings.vocabulary), settings.word_size, padding_idx=0)
        self.reader = nn.GRU(settings.word_size, settings.sentence_size, batch_first=True)
        layers = layer_sizes(settings, settings.obs_height, settings.obs_width)
        self.convolutions = nn.ModuleList(nn.Conv2d(*sizes) for sizes, _ in layers)
        self.gate = nn.Linear(settings.sentence_size, settings.channels[-1])
        self.dense = nn.Linear(layers[-1][1], settings.dense_size)
        self.norm = nn.LayerNorm(settings.dense_size)
        self.memory = nn.GRUCell(settings.dense_size, settings.memory_size)
        self.actor = nn.Linear(settings.memory_size, int(action_space.n))
        self.critic = nn.Linear(settings.memory_size, 1)

    def blank_memory(self, n: int) -> Tensor:
        return torch.zeros(n, self.memory.hidden_size)

    def forward(self, observation: dict[str, Tensor], first: Tensor, memory: Tensor) -> Outputs:
        # The sentence is the GRU's state after the last real word. All B * T steps go at once.
        tokens = observation["instruction"].flatten(0, 1)
        words, _ = self.reader(self.embedding(tokens))
        sentence = words[torch.arange(len(tokens)), (tokens != 0).sum(dim=1) - 1]

        maps = (observation["image"].flatten(0, 1).permute(0, 3, 1, 2) - 110.0) / 64
        for convolution in self.convolutions:
            maps = convolution(maps).relu()

        # Gated-Attention: the sentence scales each feature map by a number between 0 and 1.
        gated = maps * self.gate(sentence).sigmoid()[:, :, None, None]
        features = self.norm(self.dense(gated.permute(0, 2, 3, 1).flatten(1))).relu()

        states = []
        for t, now in enumerate(features.unflatten(0, first.shape).unbind(1)):
            memory = self.memory(now, memory * ~first[:, t, None])  # wiped as an episode starts
            states.append(memory)
        state = torch.stack(states, dim=1)
        return Outputs(self.actor(state), self.critic(state).squeeze(2), memory)
