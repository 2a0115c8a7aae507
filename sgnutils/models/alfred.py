"""The baseline agent of ALFRED (Shridhar et al., 2020), with our images and our three actions."""

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from sgnutils.models.paper import make_heads, runs_of
from sgnutils.models.policy import Policy, PolicyOutputs, make_vision
from sgnutils.models.settings import ModelSettings
from sgnutils.rl.protocols import Tensors
from sgnutils.task.world import ACTIONS


def attend(scores: Tensor, words: Tensor, real: Tensor) -> Tensor:
    """The mean of words [B, W, D], weighted by a softmax of the real ones' scores [B, W]."""
    weights = scores.masked_fill(~real, -torch.inf).softmax(dim=1)
    return (weights[:, None] @ words)[:, 0]


class AlfredPolicy(nn.Module):
    """The sentence never touches the feature maps. It meets the image in the decoder."""

    def __init__(self, settings: ModelSettings, height: int, width: int) -> None:
        super().__init__()
        self.settings = settings
        size, word_width = settings.memory_size, 2 * settings.sentence_size
        self.embedding = nn.Embedding(len(settings.vocabulary), settings.word_size, padding_idx=0)
        self.reader = nn.LSTM(settings.word_size, settings.sentence_size, bidirectional=True)
        self.salience = nn.Linear(word_width, 1)
        self.start = nn.Linear(word_width, size)
        self.query = nn.Linear(size, word_width)
        self.vision, maps = make_vision(settings, height, width)
        self.fused_shape = tuple(maps.shape[1:])
        self.dense = nn.Linear(maps[0].numel(), settings.dense_size)
        self.norm = nn.LayerNorm(settings.dense_size)
        self.last_action = nn.Linear(len(ACTIONS), settings.word_size)
        fed = settings.dense_size + word_width + settings.word_size
        self.decoder = nn.LSTMCell(fed, size)
        self.state_size = size + fed
        self.actor, self.critic = make_heads(self.state_size)

    def blank_memory(self, agents: int) -> Tensor:
        return self.actor.weight.new_zeros(agents, 2 * self.settings.memory_size)

    def read(self, tokens: Tensor) -> Tensor:
        """Token ids [N, W] -> each word in its context [N, W, 2 * sentence_size]."""
        lengths = (tokens != 0).sum(dim=1).cpu()
        packed = pack_padded_sequence(self.embedding(tokens), lengths, True, enforce_sorted=False)
        return pad_packed_sequence(self.reader(packed)[0], True, total_length=tokens.shape[1])[0]

    def forward(self, observation: Tensors, first: Tensor, memory: Tensor) -> PolicyOutputs:
        shape = first.shape
        sentences, run = runs_of(observation["instruction"].flatten(0, 1))
        words, real = self.read(sentences), sentences != 0
        opening = self.start(attend(self.salience(words).squeeze(2), words, real)).tanh()
        opening = nn.functional.pad(opening, (0, self.settings.memory_size))  # an empty cell state

        silence = memory.new_zeros(len(run), self.settings.sentence_size)
        maps = self.vision(observation["image"].flatten(0, 1), silence)
        features = self.norm(self.dense(maps.flatten(1))).relu().unflatten(0, shape)
        # One-hot, or all 0 as an episode starts.
        previous_action = observation["odometry"][:, :, : self.last_action.in_features]
        steps = (
            run.view(shape),
            features,
            self.last_action(previous_action),
            previous_action.sum(dim=2, keepdim=True) == 0,
        )

        states, before = [], None
        for which, view, action, starts in zip(*(part.unbind(1) for part in steps), strict=True):
            output, cell = torch.where(starts, opening.index_select(0, which), memory).chunk(2, 1)
            if before is None or not which.equal(before):  # it is slow to copy long texts
                own, before = words.index_select(0, which), which
            context = attend((self.query(output)[:, None] @ own.mT)[:, 0], own, real[which])
            fed = torch.cat([view, context, action], dim=1)
            output, cell = self.decoder(fed, (output, cell))
            memory = torch.cat([output, cell], dim=1)
            states.append(torch.cat([output, fed], dim=1))
        state, columns = torch.stack(states, dim=1), maps.amax(dim=2).transpose(1, 2)
        value = self.critic(state).squeeze(2)
        return PolicyOutputs(self.actor(state), value, memory, state, columns, focus=None)


AnyPolicy = Policy | AlfredPolicy
