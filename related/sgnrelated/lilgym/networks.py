"""Two networks: the paper's C3+BERT, and ours, which reasons over items and boxes."""

from typing import cast

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from sgnrelated.lilgym.pictures import ACTIONS, COLUMNS, FIRST_REMOVE, ROWS, STOP
from sgnrelated.lilgym.reading import FEATURES, MOST_ITEMS, VOCABULARY
from sgnutils.rl.dqn import head_sums
from sgnutils.rl.protocols import Outputs, Tensors

_NEVER = -30.0  # a log-probability
# The items network adds only at these cells of a box, as 5 column + row. They are well apart, so
# its items never run together, and there are a third as many actions to sample from.
_ADD_CELLS = [0, 2, 4, 10, 12, 14, 20, 22, 24]


class _Memoryless(nn.Module):
    def blank_memory(self, n: int) -> Tensor:
        return torch.zeros(n, 0)

    def forward(self, observation: Tensors, first: Tensor, memory: Tensor) -> Outputs:
        logits, value = self.judge({name: part.flatten(0, 1) for name, part in observation.items()})
        return Outputs(logits.unflatten(0, first.shape), value.view(first.shape), memory)

    def judge(self, seen: Tensors) -> tuple[Tensor, Tensor]:
        """The log-probability of each action, and the value."""
        raise NotImplementedError


class C3Bert(_Memoryless):
    """Three convolutions read the picture, and frozen BERT has read the sentence."""

    def __init__(self, look: str) -> None:
        super().__init__()
        self.parts = [3, 3, 3] if look == "tower" else [3, COLUMNS, ROWS, 3, 3, 3]
        self.vision = nn.Sequential(
            *(nn.Conv2d(3, 32, 8, 4), nn.ReLU(), nn.Conv2d(32, 64, 4, 2), nn.ReLU()),
            *(nn.Conv2d(64, 32, 3), nn.ReLU(), nn.Flatten(), nn.Linear(1280, 512), nn.ReLU()),
        )
        self.target = nn.Embedding(2, 32)
        self.for_actions, self.for_value = (
            nn.Sequential(nn.Linear(1312, 512), nn.LeakyReLU(), nn.Linear(512, 512), nn.LeakyReLU())
            for _ in range(2)
        )
        self.actor, self.critic = nn.Linear(512, sum(self.parts)), nn.Linear(512, 1)
        # With torch's smaller weights the picture barely gets through, and its ReLUs all die.
        for layer in self.modules():
            if isinstance(layer, nn.Conv2d | nn.Linear):
                nn.init.kaiming_normal_(layer.weight, nonlinearity="relu")
                nn.init.zeros_(cast(Tensor, layer.bias))
        self.actor.weight.data *= 0.01
        self.critic.weight.data *= 0.1

    def judge(self, seen: Tensors) -> tuple[Tensor, Tensor]:
        picture = self.vision(seen["image"].permute(0, 3, 1, 2) / 255)
        joined = torch.cat([picture, seen["sentence"], self.target(seen["target"])], dim=1)
        parts = self.actor(self.for_actions(joined)).split(self.parts, dim=1)
        kind, *arguments = (part.log_softmax(dim=1) for part in parts)
        place = arguments[: 1 if len(arguments) == 2 else 2]
        logits = kind[:, :1], head_sums(kind[:, 1:2], *arguments), head_sums(kind[:, 2:], *place)
        return torch.cat(logits, dim=1), self.critic(self.for_value(joined)).tanh()


class _Sentence(nn.Module):
    """A convolution over windows of seven words, pooled by maximum and by mean."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.embedding = nn.Embedding(VOCABULARY, 24)
        self.phrase, self.whole = nn.Linear(7 * 24, width), nn.Linear(2 * width, width)

    def forward(self, words: Tensor) -> Tensor:
        windows = F.pad(words, (3, 3)).unfold(1, 7, 1)[words > 0]
        phrases = self.phrase(self.embedding(windows).flatten(1)).relu()
        lengths, each = (words > 0).sum(dim=1), torch.arange(len(phrases), device=words.device)
        pooled = [
            F.embedding_bag(each, phrases, lengths.cumsum(0) - lengths, mode=mode)
            for mode in ("max", "mean")
        ]
        whole = self.whole(torch.cat(pooled, dim=1))
        return F.layer_norm(whole, whole.shape[1:])


class _Modulated(nn.Module):
    """Two dense layers. The sentence scales and shifts the first, as in FiLM."""

    def __init__(self, inputs: int, width: int, sentence: int) -> None:
        super().__init__()
        self.first, self.second = nn.Linear(inputs, width), nn.Linear(width, width)
        self.film = nn.Linear(sentence, 2 * width)

    def forward(self, features: Tensor, sentences: Tensor, whose: Tensor) -> Tensor:
        scale, shift = self.film(sentences).index_select(0, whose).chunk(2, dim=1)
        return self.second(torch.addcmul(shift, self.first(features), 1 + scale).relu()).relu()


class ItemNetwork(_Memoryless):
    """Items are summed into boxes, and boxes into the picture: sums can count.

    The picture's vector says whether the statement is true, which decides the stop. Each box's
    vector scores the items that could be added to it, and each item's scores its own removal.
    """

    def __init__(self, look: str, width: int) -> None:
        super().__init__()
        self.tower, half = look == "tower", width // 2
        self.sentence = _Sentence(width)
        self.item = _Modulated(FEATURES, half, width)
        self.box = _Modulated(half, width, width)
        self.picture = _Modulated(2 * width, width, width)
        self.truth = nn.Linear(width, 1)
        self.goal, self.target = nn.Linear(2 * width, 2 * half), nn.Embedding(2, 4 * half)
        self.of_box, self.plan = nn.Linear(width, 2 * half), nn.Linear(2 * half, half)
        self.critic = nn.Linear(2 * half, 1)
        self.actor = nn.Linear(half, 4 if self.tower else 10 + len(_ADD_CELLS))
        if not self.tower:
            self.of_item, self.remove_actor = nn.Linear(half, half), nn.Linear(half, 1)
            self.room_actor = nn.Conv2d(1, 3, 3, stride=2)

    def judge(self, seen: Tensors) -> tuple[Tensor, Tensor]:
        count, target = len(seen["target"]), seen["target"]
        distinct, whose = seen["digest"].unique(return_inverse=True)  # each sentence is read once
        words = seen["words"].new_zeros(len(distinct), seen["words"].shape[1])
        sentences = self.sentence(words.index_copy(0, whose, seen["words"]))

        slots = (seen["cells"] >= 0).flatten().nonzero()[:, 0]
        box_of = slots // MOST_ITEMS
        features = seen["items"].flatten(0, 2).index_select(0, slots).float()
        items = self.item(features, sentences, whose[box_of // 3])
        sums = items.new_zeros(3 * count, items.shape[1]).index_add(0, box_of, items)
        boxes = self.box(sums, sentences, whose.repeat_interleave(3)).view(count, 3, -1)
        pooled = torch.cat([boxes.sum(dim=1), boxes.max(dim=1).values], dim=1)
        picture = self.picture(pooled, sentences, whose)
        met = self.truth(picture) * (2 * target[:, None] - 1)

        scale, shift = self.target(target).chunk(2, dim=1)
        goal = self.goal(torch.cat([picture, sentences.index_select(0, whose)], dim=1))
        goal = goal * scale + shift
        plans = self.plan((self.of_box(boxes) * scale[:, None] + goal[:, None]).relu()).relu()
        if self.tower:
            scores = self.actor(plans)
            adds = scores.gather(2, seen["names"][:, None, :3].expand(-1, 3, -1))
            edits = torch.cat([adds.flatten(1), scores[..., 3]], dim=1).log_softmax(dim=1)
            edits = edits + F.logsigmoid(-met)
        else:
            edits = self._scatter_edits(seen, plans, items, slots, F.logsigmoid(-met))
        return torch.cat([F.logsigmoid(met), edits], dim=1), self.critic(goal.relu())

    def _scatter_edits(
        self, seen: Tensors, plans: Tensor, items: Tensor, slots: Tensor, editing: Tensor
    ) -> Tensor:
        count, box_of, names = len(plans), slots // MOST_ITEMS, seen["names"][:, None]
        add, cell, size, color, shape = self.actor(plans).split(
            [1, len(_ADD_CELLS), 3, 3, 3], dim=2
        )
        plan_of_item = plans.flatten(0, 1).index_select(0, box_of)
        removal = self.remove_actor((self.of_item(items) + plan_of_item).relu())[:, 0]
        removes = plans.new_full((75 * count,), _NEVER)
        removes = removes.scatter_reduce(
            0, 25 * box_of + seen["cells"].flatten()[slots], removal, "amax"
        )
        first = torch.cat([add[..., 0], removes.view(count, 75)], dim=1).log_softmax(dim=1)
        add, removes = (first + editing).split([3, 75], dim=1)

        # Beyond the right and bottom walls, everything counts as covered.
        covered = F.pad(seen["covered"].float().view(-1, 1, 10, 10), (0, 1, 0, 1), value=1)
        room = self.room_actor(covered).view(count, 3, 3, 25)[..., _ADD_CELLS].transpose(2, 3)
        place = (room + cell[..., None] + size[:, :, None]).flatten(2).log_softmax(dim=2)
        place = (place + add[..., None]).view(count, 3, -1, 1, 3)
        color = color.gather(2, names[..., :3].expand(-1, 3, -1)).log_softmax(dim=2)
        shape = shape.gather(2, names[..., 3:].expand(-1, 3, -1)).log_softmax(dim=2)
        adds = (place + head_sums(shape, color)[:, :, None, :, None]).flatten(1)
        return torch.cat([adds, removes], dim=1)


def repertoire(network: str, look: str) -> np.ndarray:
    """The environment's action for each of a network's outputs."""
    if (network, look) != ("items", "scatter"):
        return np.arange(ACTIONS[look])
    cells = 7 * ROWS * np.arange(3)[:, None] + np.arange(25)  # a box and a bar have 7 columns
    adds = 1 + 27 * cells[:, _ADD_CELLS, None] + np.arange(27)
    return np.concatenate([[STOP], adds.ravel(), FIRST_REMOVE[look] + cells.ravel()])
