"""Training a frozen sentence encoder's agent on many wordings of each instruction."""

import functools
from collections.abc import Callable, Sequence
from random import Random

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from sgnutils.models import language
from sgnutils.task.wordings import varied
from sgnutils.training.settings import Settings


@functools.cache
def _vectors(count: int, embed: Callable[[Sequence[str]], Tensor]) -> list[Tensor]:
    """Each wording's [sentences, ...]. The first is the grammar's; all seeds share the rest."""
    rng = Random(0)
    texts = [[varied(sentence, rng) for sentence in language.SENTENCES] for _ in range(count - 1)]
    texts.insert(0, [str(sentence) for sentence in language.SENTENCES])
    return [embed(wording) for wording in texts]


class Rewording:
    """Call it before each step. A wording lasts a whole rollout and its update, as PPO needs."""

    def __init__(self, encoder: language.FrozenSentenceEncoder, settings: Settings) -> None:
        self._encoder, self._settings, self._steps = encoder, settings, 0

    def __call__(self) -> None:
        if self._steps % self._settings.rollout_steps == 0:
            vectors = _vectors(self._settings.wordings, self._encoder.embed)
            drawn = torch.randint(len(vectors), [len(language.SENTENCES)]).tolist()
            chosen = pad_sequence([vectors[w][s] for s, w in enumerate(drawn)], batch_first=True)
            self._encoder.reworded_vectors = chosen.to(self._encoder.vectors.device)
        self._steps += 1
