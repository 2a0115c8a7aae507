"""Giving an agent free text, with no parser, and asking what lies close in a pretrained space."""

import copy
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import cast

import pandas as pd
import torch
from torch import Tensor, nn

from sgnutils.models.language import SENTENCES, Language, sentence_numbers
from sgnutils.models.policy import Policy
from sgnutils.models.pretrained import input_embeddings, sentence_vectors
from sgnutils.models.word_vectors import read_word_vectors
from sgnutils.task.episode import Episode
from sgnutils.task.grammar import INSTRUCTIONS, SUPERLATIVES, Instruction
from sgnutils.task.paraphrases import ORIGINAL, OTHER_WORDS, paraphrase, slots_of
from sgnutils.task.room import COLORS, SHAPES
from sgnutils.training.agent import Agent
from sgnutils.training.play import play

_RIVALS = {"superlative": SUPERLATIVES, "color": COLORS, "noun": (*SHAPES, "object")}


class _ReadAs(nn.Module):
    """In place of the instruction encoder: what it made of each sentence's other wording."""

    def __init__(self, sentences: Tensor) -> None:
        super().__init__()
        self.sentences = sentences

    def forward(self, tokens: Tensor) -> Tensor:
        return self.sentences[sentence_numbers(tokens)]


@torch.no_grad()
def reworded(agent: Agent, say: Callable[[Instruction], str]) -> Agent:
    """A copy of the agent that gets `say(instruction)` in place of each episode's instruction.

    An encoder that works word by word skips the words that it has no vector for.
    """
    agent = copy.deepcopy(agent)
    if not isinstance(agent.policy, Policy) or isinstance(agent.policy.language, _ReadAs):
        raise ValueError("only a Gated-Attention agent reads free text, and it is reworded once")
    if agent.settings.grammar != "paper":
        raise ValueError("only an agent with the paper's grammar reads free text")
    language = cast(Language, agent.policy.language)
    agent.policy.language = _ReadAs(language.read([say(sentence) for sentence in SENTENCES]))
    return agent


def count_successes(
    agent: Agent, episodes: Sequence[Episode], wordings: Iterable[str] = (ORIGINAL,)
) -> pd.DataFrame:
    """One row for each wording and instruction. A wording plays the sentences that it changes."""
    rows = []
    for wording in wordings:
        player, played = agent, episodes
        if wording != ORIGINAL:
            say = partial(paraphrase, wording=wording)
            player = reworded(agent, say)
            played = [e for e in episodes if say(e.instruction) != str(e.instruction)]
        for episode, attempt in zip(played, play(player, played), strict=True):
            rows.append((wording, str(episode.instruction), attempt.outcome == "success"))
    table = pd.DataFrame(rows, columns=["wording", "instruction", "success"])
    groups = table.groupby(["wording", "instruction"], sort=False).success
    return groups.agg(episodes="size", successes="sum").reset_index()


def similarities(word_vectors: str = "") -> pd.DataFrame:
    """The cosine of each word, old or new, with each other word of the grammar for its slot.

    Word vectors come from the named file, or else from MiniLM; a phrase gets its words' mean.
    The sentence encoder compares whole sentences that differ in that one slot.
    """
    rows = []
    for slot, rivals in _RIVALS.items():
        meanings = {new: old for old in rivals for new in (old, *OTHER_WORDS[old])}
        frames = [slots_of(i) for i in INSTRUCTIONS if slots_of(i).get(slot) == rivals[0]]
        sentences = {
            word: sentence_vectors([" ".join((frame | {slot: word}).values()) for frame in frames])
            for word in meanings
        }
        words = _word_space(list(meanings), word_vectors)
        for space, vectors in {"word vectors": words, "sentence encoder": sentences}.items():
            rows += [
                (space, slot, word, meanings[word], rival, _cosine(vectors[word], vectors[rival]))
                for word in vectors
                for rival in rivals
                if word != rival and rival in vectors
            ]
    return pd.DataFrame(rows, columns=["space", "slot", "word", "means", "other", "cosine"])


def _word_space(phrases: list[str], file: str) -> dict[str, Tensor]:
    if not file:
        return dict(zip(phrases, input_embeddings(phrases), strict=True))
    found = read_word_vectors(file, " ".join(phrases).split())
    return {
        phrase: torch.stack([torch.from_numpy(found[word]) for word in phrase.split()]).mean(dim=0)
        for phrase in phrases
        if set(phrase.split()) <= set(found)
    }


def _cosine(first: Tensor, second: Tensor) -> float:
    return torch.cosine_similarity(first, second, dim=-1).mean().item()
