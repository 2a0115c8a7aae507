"""LSTM-DQN, BOW-DQN and BI-DQN, and the word vectors that the first can start from."""

from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from sgnrelated.text_game.settings import TextGameSettings
from sgnrelated.text_game.worlds import World
from sgnutils.models.pretrained import input_embeddings
from sgnutils.models.word_vectors import read_word_vectors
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
        self,
        settings: TextGameSettings,
        vocabulary: list[str],
        verbs: list[str],
        objects: list[str],
    ) -> None:
        """Release 0.1.0 stored no names of verbs and objects, so its agents have empty ones."""
        super().__init__()
        self.verbs, self.objects = verbs, objects
        self._orders: list[Any] = [slice(None)] * 2
        self.kind, width = settings.network, settings.width
        self.ids = {word: number for number, word in enumerate(vocabulary, FIRST_WORD)}
        rows = _PAIR_BUCKETS + 1 if self.kind == "bi" else FIRST_WORD + len(vocabulary)
        size = settings.word_size if self.kind == "lstm" else width
        self.vectors = nn.Parameter(torch.empty(rows, size).uniform_(-0.01, 0.01))
        if self.kind == "lstm":
            self.lstm = nn.LSTM(size, width, batch_first=True)
        self.dense = nn.Linear(width, width)
        self.verb_actor, self.object_actor = (
            nn.Linear(width, len(verbs)),
            nn.Linear(width, len(objects)),
        )

    def get_extra_state(self) -> dict[str, list[str]]:
        """A checkpoint keeps its words and commands, so that it outlives an edit to the world."""
        return {"vocabulary": list(self.ids), "verbs": self.verbs, "objects": self.objects}

    def set_extra_state(self, state: Any) -> None:
        if state not in (self.get_extra_state(), list(self.ids)):
            raise RuntimeError("the world's words have changed")

    def follow(self, world: World) -> None:
        """Give the Q-values in this world's order, whatever the order was in training."""
        orders: list[Any] = []
        for ours, theirs in ((self.verbs, world.verbs), (self.objects, world.objects)):
            if len(ours) != len(theirs) or (any(ours) and set(ours) != set(theirs)):
                odd = min(set(theirs) ^ set(ours)) if any(ours) else "their number"
                raise ValueError(
                    f"this agent trained with other verbs or objects than this world has "
                    f"({odd} differs): undo that edit, or train again"
                )
            places = {name: place for place, name in enumerate(ours)}
            orders.append([places[name] for name in theirs] if any(ours) else slice(None))
        self._orders = orders

    def blank_memory(self, n: int) -> Tensor:
        return torch.zeros(n, 0)

    def forward(self, observation: Tensors, first: Tensor, memory: Tensor) -> Values:
        words = observation["words"].flatten(0, 1).long()
        lengths = (words != PADDING).sum(dim=1, keepdim=True).clamp(min=1)
        text = self._read(words[:, : lengths.max()], lengths)
        hidden = self.dense(text).relu().unflatten(0, first.shape)
        verbs, objects = self._orders
        heads = self.verb_actor(hidden)[..., verbs], self.object_actor(hidden)[..., objects]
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
        known = set(trained)
        seen = [place for place, word in enumerate(found) if word in known]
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
