"""Four more ways to turn an instruction into numbers, beside the paper's.

Each maps token ids [N, words] to sentences [N, sentence_size], and `read` gives it free text.
A pretrained one keeps the `vectors` of the grammar, so a saved agent needs no file or download.
"""

import re
from collections.abc import Mapping, Sequence

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from sgnutils import parts
from sgnutils.models.paper import InstructionEncoder, last_state, runs_of
from sgnutils.models.pretrained import input_embeddings, sentence_vectors, word_states
from sgnutils.models.settings import ModelSettings
from sgnutils.models.word_vectors import read_word_vectors
from sgnutils.task.grammar import INSTRUCTIONS, VOCABULARY, Instruction

SENTENCES = (*INSTRUCTIONS, Instruction())  # the last says nothing, and stands for no language
_SENTENCE_TOKENS = torch.tensor([sentence.tokens() for sentence in SENTENCES])
_WORDS = VOCABULARY[1:]
_PRETRAINED_LENGTH = 2.0  # of a centred vector, on average
_DETECTORS = 64


def sentence_numbers(tokens: Tensor) -> Tensor:
    """The place of each row in SENTENCES."""
    rows, run = runs_of(tokens)
    known, numbers = (rows[:, None] == _SENTENCE_TOKENS.to(rows.device)).all(dim=2).max(dim=1)
    if not known.all():
        raise ValueError(f"the tokens {rows[~known][0].tolist()} are no sentence of the grammar")
    return numbers[run]


def _words_in(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", text.lower())


def _tokens(texts: Sequence[str], words: Sequence[str], device: torch.device) -> Tensor:
    """Ids from 1 up, padded with zeros. A word that is not among `words` is skipped."""
    ids = {word: token for token, word in enumerate(words, start=1)}
    rows = [[ids[word] for word in _words_in(text) if word in ids] or [0] for text in texts]
    return pad_sequence([torch.tensor(row) for row in rows], batch_first=True).to(device)


def _centred(vectors: Tensor, known: Tensor) -> Tensor:
    """The grammar's sentences are much alike. This leaves their differences, at a set size."""
    mean = known.mean(dim=0)
    return (vectors - mean) * (_PRETRAINED_LENGTH / (known - mean).norm(dim=1).mean())


class BagOfWords(nn.Module):
    """The sum of embeddings learned from scratch, in which word order is lost."""

    def __init__(self, settings: ModelSettings) -> None:
        super().__init__()
        self.embedding = nn.Embedding(len(settings.vocabulary), settings.word_size, padding_idx=0)
        self.linear = nn.Linear(settings.word_size, settings.sentence_size)

    def forward(self, tokens: Tensor) -> Tensor:
        return self.linear(self.embedding(tokens).sum(dim=1) / 3).tanh()


class WordVectorGRU(nn.Module):
    """A GRU over frozen word vectors, which a learned linear map shrinks to `word_size`."""

    vectors: Tensor

    def __init__(self, settings: ModelSettings, vectors: Tensor | None = None) -> None:
        super().__init__()
        self.file = settings.word_vectors
        self.register_buffer("vectors", self._look_up(_WORDS)[1] if vectors is None else vectors)
        self.linear = nn.Linear(self.vectors.shape[1], settings.word_size)
        self.gru = nn.GRU(settings.word_size, settings.sentence_size, batch_first=True)

    def forward(self, tokens: Tensor) -> Tensor:
        sentences, run = runs_of(tokens)
        return self._encode(sentences, self.vectors).index_select(0, run)

    def read(self, texts: Sequence[str]) -> Tensor:
        words, vectors = self._look_up([*_WORDS, *(w for text in texts for w in _words_in(text))])
        vectors = vectors.to(self.vectors.device)
        if not torch.equal(vectors[: len(_WORDS)], self.vectors):
            source = self.file or "the hub's model"
            raise ValueError(f"{source} no longer holds the vectors that this agent learned with")
        return self._encode(_tokens(texts, words, vectors.device), vectors)

    def _encode(self, tokens: Tensor, vectors: Tensor) -> Tensor:
        table = nn.functional.pad(self.linear(_centred(vectors, self.vectors)), (0, 0, 1, 0))
        return last_state(self.gru, nn.functional.embedding(tokens, table), tokens)

    def _look_up(self, words: Sequence[str]) -> tuple[list[str], Tensor]:
        """Those of the words that have a vector, each once, and their vectors."""
        words = list(dict.fromkeys(words))
        if not self.file:
            return words, input_embeddings(words)
        found = read_word_vectors(self.file, words)
        if missing := [word for word in _WORDS if word not in found]:
            raise ValueError(f"{self.file} lacks words of the grammar: {', '.join(missing)}")
        return list(found), torch.stack([torch.from_numpy(vector) for vector in found.values()])


class FrozenSentenceEncoder(nn.Module):
    """MiniLM's vector of the whole sentence, computed once, and a learned layer."""

    vectors: Tensor

    def __init__(self, settings: ModelSettings, vectors: Tensor | None = None) -> None:
        super().__init__()
        if vectors is None:
            vectors = self.embed([str(sentence) for sentence in SENTENCES])
        self.register_buffer("vectors", vectors)
        self.linear = nn.Linear(vectors.shape[-1], settings.sentence_size)
        self.reworded_vectors: Tensor | None = None  # stands in for `vectors` during training

    def forward(self, tokens: Tensor) -> Tensor:
        vectors = self.vectors if self.reworded_vectors is None else self.reworded_vectors
        return self._encode(vectors).index_select(0, sentence_numbers(tokens))

    def read(self, texts: Sequence[str]) -> Tensor:
        return self._encode(self.embed(texts).to(self.vectors.device))

    @staticmethod
    def embed(texts: Sequence[str]) -> Tensor:
        return sentence_vectors(texts)

    def _encode(self, vectors: Tensor) -> Tensor:
        return self.linear(_centred(vectors, self.vectors)).tanh()


class _FrozenWordStates(FrozenSentenceEncoder):
    """Learned detectors read each of MPNet's states, and each keeps its strongest answer.

    A mean over the sentence would blur one word's meaning with all the others.
    """

    def __init__(self, settings: ModelSettings, vectors: Tensor | None = None) -> None:
        super().__init__(settings, vectors)
        self.detectors = nn.Linear(self.vectors.shape[2], _DETECTORS, bias=False)
        self.linear = nn.Linear(_DETECTORS, settings.sentence_size)

    @staticmethod
    def embed(texts: Sequence[str]) -> Tensor:
        return word_states(texts)

    def _encode(self, vectors: Tensor) -> Tensor:
        mean = self.vectors.sum(dim=(0, 1)) / self.vectors[:, :, 0].count_nonzero()
        answers = 2 * _PRETRAINED_LENGTH * (self.detectors(vectors) - self.detectors(mean))
        strongest = answers.masked_fill(vectors[:, :, :1] == 0, -1e4).logsumexp(dim=1)
        return self.linear(nn.functional.layer_norm(strongest, [_DETECTORS])).tanh()


def read(encoder: nn.Module, texts: Sequence[str], settings: ModelSettings) -> Tensor:
    """Free text as sentences. An encoder that learned from scratch gets the words that it knows."""
    if isinstance(encoder, WordVectorGRU | FrozenSentenceEncoder):
        return encoder.read(texts)
    return encoder(_tokens(texts, settings.vocabulary[1:], next(encoder.parameters()).device))


def make_language(settings: ModelSettings, saved: Mapping[str, Tensor]) -> nn.Module:
    """`saved` is a policy's state, whose vectors spare a file or a download."""
    match settings.language:
        case "gru":
            return InstructionEncoder(settings)
        case "bag":
            return BagOfWords(settings)
        case "vectors":
            return WordVectorGRU(settings, saved.get("language.vectors"))
        case "sentence":
            return FrozenSentenceEncoder(settings, saved.get("language.vectors"))
        case "states":
            return _FrozenWordStates(settings, saved.get("language.vectors"))
    own, size = parts.find("language", settings.language, {}), settings.sentence_size
    with parts.expecting(
        "an instruction encoder is built as Encoder(settings), and maps token ids [N, 6] to "
        f"[N, sentence_size], which is [N, {size}]"
    ):
        encoder = own(settings).eval()
        if (shape := encoder(_SENTENCE_TOKENS[:2]).shape) != (2, size):
            raise TypeError(f"for 2 sentences it returned {list(shape)}")
    return encoder
