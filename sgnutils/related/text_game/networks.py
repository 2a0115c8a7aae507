"""LSTM-DQN, BOW-DQN and BI-DQN, and the word vectors that the first can start from."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from sgnutils.models.pretrained import input_embeddings
from sgnutils.models.word_vectors import read_word_vectors
from sgnutils.related.text_game.settings import TextGameSettings
from sgnutils.rl.dqn import combined
from sgnutils.rl.protocols import Tensors

PADDING, UNKNOWN, FIRST_WORD = range(3)  # word ids
_PAIR_BUCKETS = 8191
_PRETRAINED_SCALE = 0.5  # the root mean square of a vector's numbers, for every source alike


class Values(NamedTuple):
    logits: Tensor  # the Q-value of each command
    value: Tensor
    memory: Tensor
    heads: tuple[Tensor, Tensor]  # of each verb, and of each object


class QNetwork(nn.Module):
    def __init__(
        self, settings: TextGameSettings, vocabulary: list[str], verbs: int, objects: int
    ) -> None:
        super().__init__()
        self.kind, width = settings.network, settings.width
        self.ids = {word: number for number, word in enumerate(vocabulary, FIRST_WORD)}
        rows = _PAIR_BUCKETS + 1 if self.kind == "bi" else FIRST_WORD + len(vocabulary)
        size = settings.word_size if self.kind == "lstm" else width
        self.vectors = nn.Parameter(torch.empty(rows, size).uniform_(-0.01, 0.01))
        if self.kind == "lstm":
            self.lstm = nn.LSTM(size, width, batch_first=True)
        self.dense = nn.Linear(width, width)
        self.verb_actor, self.object_actor = nn.Linear(width, verbs), nn.Linear(width, objects)

    def get_extra_state(self) -> list[str]:
        """A checkpoint keeps the words, so that it outlives an edit to the world's texts."""
        return list(self.ids)

    def set_extra_state(self, state: list[str]) -> None:
        if state != list(self.ids):
            raise RuntimeError("the world's words have changed")

    def blank_memory(self, n: int) -> Tensor:
        return torch.zeros(n, 0)

    def forward(self, observation: Tensors, first: Tensor, memory: Tensor) -> Values:
        words = observation["words"].flatten(0, 1).long()
        lengths = (words != PADDING).sum(dim=1, keepdim=True).clamp(min=1)
        text = self._read(words[:, : lengths.max()], lengths)
        hidden = self.dense(text).relu().unflatten(0, first.shape)
        heads = self.verb_actor(hidden), self.object_actor(hidden)
        values = combined(heads)
        return Values(values, values.amax(dim=2), memory, heads)

    def _read(self, words: Tensor, lengths: Tensor) -> Tensor:
        if self.kind == "lstm":
            states, _ = self.lstm(nn.functional.embedding(words, self.vectors))
            return torch.bmm(((words != PADDING) / lengths)[:, None], states)[:, 0]
        if self.kind == "bi":  # each word with the one before it, hashed into a fixed table
            pairs = nn.functional.pad(words, (1, -1)) * (FIRST_WORD + len(self.ids)) + words
            words = (1 + pairs % _PAIR_BUCKETS) * (words != PADDING)
        # Summing a row for each word is the same as a dense layer on the words' counts.
        return nn.functional.embedding_bag(words, self.vectors, mode="sum", padding_idx=0).relu()

    @torch.no_grad()
    def start_from(self, source: str, trained: list[str], shuffled: bool) -> None:
        """Take pretrained vectors. Their centre, axes and scale come from the `trained` words."""
        if source == "minilm":
            found = dict(zip(self.ids, input_embeddings(list(self.ids)), strict=True))
        else:
            found = {k: torch.from_numpy(v) for k, v in read_word_vectors(source, self.ids).items()}
        seen = [place for place, word in enumerate(found) if word in trained]
        if 2 * len(seen) < len(trained):
            raise ValueError(f"{source} has only {len(seen)} of the world's {len(trained)} words")
        table, size = torch.stack(list(found.values())), self.vectors.shape[1]
        if table.shape[1] < size:
            raise ValueError(f"{source} has vectors of {table.shape[1]}: set word_size to that")
        table -= table[seen].mean(dim=0)
        if table.shape[1] > size:
            table = table @ torch.linalg.svd(table[seen]).Vh[:size].T
        table *= _PRETRAINED_SCALE / table[seen].square().mean().sqrt()
        order = torch.randperm(len(table)) if shuffled else torch.arange(len(table))
        self.vectors[[self.ids[word] for word in found]] = table[order]
