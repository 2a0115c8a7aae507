"""From a person's goal sentence to a task, by a small network trained on ALFRED's sentences."""

import functools
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
import torch
from rapidfuzz import fuzz, process
from torch import Tensor, nn

import sgnutils
from sgnrelated.house.alfred import annotations
from sgnrelated.house.settings import ModularSettings
from sgnutils.models import pretrained

# The lamp's type is last: as in FILM's figures, it is not among the five fields that are scored.
FIELDS = (
    "task_type",
    "object_target",
    "parent_target",
    "mrecep_target",
    "object_sliced",
    "toggle_target",
)
_UNKNOWN, _MOST_WORDS, _WORD_SIZE, _WIDTH = 1, 100, 64, 96


def words(sentence: str) -> list[str]:
    return re.findall(r"[^\W\d_]+|\d+", sentence.lower())


def training_sentences(settings: ModularSettings) -> pd.DataFrame:
    return pd.concat(map(annotations, ["train"] if settings.hold_out else ["train", "held_out"]))


class _Member(nn.Module):
    """Each field attends to the reader's states, and a single word can vote too."""

    def __init__(self, vocabulary: int, sizes: list[int], settings: ModularSettings) -> None:
        super().__init__()
        if settings.reader == "minilm":
            self.embedding, self.reader = pretrained.trainable_minilm()
            word_size = width = pretrained.MINILM_WIDTH
        else:
            self.embedding = table = nn.Embedding(vocabulary, _WORD_SIZE)
            nn.init.normal_(table.weight, std=0.3)
            self.reader = nn.GRU(_WORD_SIZE, _WIDTH, batch_first=True, bidirectional=True)
            word_size, width = _WORD_SIZE, 2 * _WIDTH
        self.dropout = nn.Dropout(settings.dropout)
        self.attention, self.votes = nn.Linear(width, len(sizes)), nn.Linear(word_size, sum(sizes))
        self.heads = nn.ModuleList(nn.Linear(width, size) for size in sizes)

    def forward(self, tokens: Tensor) -> Tensor:
        """Sentences of one length [B, W] -> each field's log-probabilities, side by side."""
        states = self.reader(vectors := self.dropout(self.embedding(tokens)))[0]
        pooled = self.dropout(self.attention(states).softmax(dim=1).mT @ states)
        votes = self.votes(vectors).amax(dim=1).split([h.out_features for h in self.heads], dim=1)
        logits = (head(pooled[:, k]) + votes[k] for k, head in enumerate(self.heads))
        return torch.cat([each.log_softmax(dim=1) for each in logits], dim=1)


class Parser(nn.Module):
    def __init__(self, settings: ModularSettings, saved: Any = None) -> None:
        super().__init__()
        self._settings = settings
        if saved:
            self.vocabulary, self.tasks = saved["_extra_state"]
        else:
            table = training_sentences(settings)
            counts = Counter(word for sentence in table.sentence for word in words(sentence))
            self.vocabulary = ["", "?", *(word for word in sorted(counts) if counts[word] >= 3)]
            self.tasks = sorted(set(map(tuple, table[list(FIELDS)].values.tolist())))
        self._answers = sorted({answer for task in self.tasks for answer in enumerate(task)})
        self._column = {answer: column for column, answer in enumerate(self._answers)}
        sizes = list(Counter(field for field, _ in self._answers).values())
        members = (_Member(len(self.vocabulary), sizes, settings) for _ in range(settings.members))
        self.members = nn.ModuleList(members)
        self._ids = {word: number for number, word in enumerate(self.vocabulary)}
        self.known: Tensor
        self.register_buffer("known", self._columns(self.tasks), persistent=False)

    def get_extra_state(self) -> Any:
        return self.vocabulary, self.tasks

    def set_extra_state(self, state: Any) -> None:
        if tuple(state) != self.get_extra_state():
            raise ValueError("this run was trained on other sentences than those in SGN_DATA")

    def _columns(self, tasks: Any) -> Tensor:
        return torch.tensor(
            [[self._column[answer] for answer in enumerate(task)] for task in tasks]
        )

    def _id(self, word: str) -> int:
        """A new word is taken for a misspelling, if a known one is close."""
        if word in self._ids:
            return self._ids[word]
        nearest = process.extractOne(word, self.vocabulary, scorer=fuzz.ratio, score_cutoff=78)
        return nearest[2] if nearest else _UNKNOWN

    def _tokens(self, sentence: str) -> list[int]:
        if self._settings.reader == "minilm":
            return pretrained.minilm_tokens(" ".join(words(sentence)))
        return [*map(self._id, words(sentence))] or [_UNKNOWN]

    def _by_length(self, sentences: Sequence[str]) -> Iterator[tuple[Tensor, Tensor]]:
        """The places and the tokens of the sentences of each length, so that none is padded."""
        rows = [*map(self._tokens, sentences)]
        for length in sorted(set(map(len, rows))):
            places = [place for place, row in enumerate(rows) if len(row) == length]
            tokens = [rows[place] for place in places]
            yield torch.tensor(places), torch.tensor(tokens, device=self.known.device)

    def lessons(self) -> Iterator[tuple[dict[str, Tensor], int]]:
        """Losses without end, each with its number of sentences. The members learn apart."""
        table = training_sentences(self._settings)
        places = {task: place for place, task in enumerate(self.tasks)}
        tasks = [places[tuple(task)] for task in table[list(FIELDS)].values.tolist()]
        answers, size = self.known.new_tensor(tasks), self._settings.batch_size
        groups, joint = list(self._by_length(table.sentence.tolist())), self._settings.joint_share
        summing = nn.functional.one_hot(self.known, len(self._answers)).sum(dim=1).float().T

        def loss(member: nn.Module, tokens: Tensor, right: Tensor) -> Tensor:
            whole = member(tokens) @ summing  # the log-probability of each training task
            return (joint * whole.logsumexp(dim=1) - whole.gather(1, right[:, None])[:, 0]).sum()

        def batches() -> list[tuple[Tensor, Tensor]]:
            made = [
                (tokens[rows], answers[group[rows]])
                for group, tokens in groups
                for rows in torch.randperm(len(group)).split(size)
            ]
            return [made[k] for k in torch.randperm(len(made))]

        while True:
            for step in zip(*(batches() for _ in self.members), strict=True):
                losses = map(loss, self.members, *zip(*step, strict=True))
                yield {"loss": sum(losses) / size / len(step)}, len(step[0][0])  # type: ignore[dict-item]

    @torch.no_grad()
    def read(self, sentences: Sequence[str], prior: bool = True) -> list[dict[str, Any]]:
        """The likeliest whole task. With `prior`, one of the training tasks gets a bonus."""
        scores = torch.zeros(len(sentences), len(self._answers))
        for places, tokens in self._by_length(sentences):
            scores[places] = torch.stack([member(tokens) for member in self.members]).mean(0).cpu()
        known, field = self.known.cpu(), torch.tensor([k for k, _ in self._answers])
        options = [known[scores[:, known].sum(dim=2).argmax(dim=1)]]
        for kind, *example in {task[0]: task for task in self.tasks}.values():
            # Any task of this type: it fills in the same fields as the example.
            fits = torch.tensor(
                [
                    v == kind if k == 0 else v in (True, False) or bool(v) == bool(example[k - 1])
                    for k, v in self._answers
                ]
            )
            each = (scores.where(fits & (field == k), -torch.inf) for k in range(len(FIELDS)))
            options.append(torch.stack([allowed.argmax(dim=1) for allowed in each], dim=1))
        totals = torch.stack([scores.gather(1, option).sum(dim=1) for option in options])
        totals[0] += self._settings.known_bonus * prior
        names = np.array([str(v) for _, v in self._answers])[torch.stack(options).numpy()]
        totals[torch.from_numpy(names[..., 1] == names[..., 3])] = -torch.inf  # a bowl in a bowl
        chosen = torch.stack(options)[totals.argmax(dim=0), torch.arange(len(sentences))].tolist()
        return [{FIELDS[k]: v for k, v in map(self._answers.__getitem__, row)} for row in chosen]

    def parse(self, text: str, prior: bool) -> dict[str, Any]:
        if not isinstance(text, str) or len(found := words(text)) > _MOST_WORDS:
            raise ValueError(f"a goal is a text of at most {_MOST_WORDS} words")
        if not self._ids.keys() & found:
            raise ValueError(f"{text[:60]!r} has no known word. Try 'put an apple in the sink'")
        return self.read([text], prior)[0]

    def scored(self, split: str) -> pd.DataFrame:
        """For each of a split's sentences, whether each field is right, and all five."""
        truth = annotations(split)
        five = list(FIELDS[:5])
        right = pd.DataFrame(self.read(truth.sentence.tolist()))[five] == truth[five]
        success = right.all(axis=1)
        return right.assign(kind=truth.task_type, success=success, steps=1, reward=1 * success)


@functools.cache
def _shipped() -> Parser:
    return sgnutils.load_agent("house-modular").policy


def parse_goal(text: str, prior: bool = True) -> dict[str, Any]:
    """The `task_type` that a sentence asks for, with the keys of ALFRED's `pddl_params`.

    It always gives its best guess, in ALFRED's names. An argument that the type lacks is "".
    `prior` favours the tasks that ALFRED has. Turn it off for goals in our houses.
    """
    return _shipped().parse(text, prior)
