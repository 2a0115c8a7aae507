"""Training a frozen sentence encoder's agent on many wordings of each instruction."""

import functools
from collections.abc import Callable, Sequence
from random import Random

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from sgnutils.models import language
from sgnutils.task.wordings import varied


@functools.cache
def _vectors(count: int, embed: Callable[[Sequence[str]], Tensor]) -> list[Tensor]:
    """Each wording's [sentences, ...]. The first is the grammar's; all seeds share the rest."""
    rng = Random(0)
    texts = [[varied(sentence, rng) for sentence in language.SENTENCES] for _ in range(count - 1)]
    texts.insert(0, [str(sentence) for sentence in language.SENTENCES])
    return [embed(wording) for wording in texts]


def reword(encoder: language.FrozenSentenceEncoder, wordings: int) -> None:
    """Draw one of so many wordings for each sentence, which the encoder reads from now on."""
    vectors = _vectors(wordings, encoder.embed)
    drawn = torch.randint(len(vectors), [len(language.SENTENCES)]).tolist()
    chosen = pad_sequence([vectors[w][s] for s, w in enumerate(drawn)], batch_first=True)
    encoder.reworded_vectors = chosen.to(encoder.vectors.device)
