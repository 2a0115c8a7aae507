"""ALFRED's baseline in the house: the room's `AlfredPolicy`, with more words and actions."""

import re
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from sgnrelated.house.demonstrations import demonstrations
from sgnrelated.house.envs import ACTIONS
from sgnrelated.house.kinds import TYPES
from sgnrelated.house.layout import ROOMS
from sgnrelated.house.settings import Seq2SeqSettings
from sgnutils.models.alfred import AlfredPolicy
from sgnutils.models.policy import PolicyOutputs
from sgnutils.models.settings import ModelSettings
from sgnutils.rl.rollout import to_tensor

SHAPE, NO_ACTION, _MOST_WORDS = (48, 64, 3), len(ACTIONS), 200
_OTHER_WORDS = """. a an and around at by chilled clean closest cold cool examine farthest from go
head heat heated hot in it knives left light loaf loaves look of on open pick place put right roll
slice the to turn two under up washed with"""
_SIZES = ModelSettings(
    architecture="alfred",
    channels=(16, 32, 32),
    kernels=((4, 4), (4, 4), (3, 3)),
    strides=(4, 2, 1),
    sentence_size=32,
)


class Seq2Seq(AlfredPolicy):
    def __init__(self, settings: Seq2SeqSettings, saved: Any = None) -> None:
        super().__init__(_SIZES, *SHAPE[:2])
        known = sorted(set(" ".join([*TYPES, *ROOMS, _OTHER_WORDS]).split()))
        self.vocabulary = saved["_extra_state"] if saved else ["", "?", "|", *known]
        self.embedding = nn.Embedding(len(self.vocabulary), _SIZES.word_size, padding_idx=0)
        sizes = _SIZES.word_size, _SIZES.sentence_size
        self.reader: Any = nn.ModuleList(nn.LSTM(*sizes, batch_first=True) for _ in range(2))
        self.last_action = nn.Linear(len(ACTIONS), _SIZES.word_size)
        self.actor = nn.Linear(self.state_size, len(ACTIONS))
        self.monitors = nn.Linear(self.state_size, 2)
        self._settings, self._ids = settings, {w: k for k, w in enumerate(self.vocabulary)}
        self._read: dict[bytes, Tensor] = {}

    def get_extra_state(self) -> list[str]:
        return self.vocabulary

    def set_extra_state(self, state: list[str]) -> None:
        self._read.clear()  # the weights are new
        if state != self.vocabulary:
            raise ValueError("this run was trained with other types of object")

    def tokens(self, goal: str, steps: str) -> np.ndarray:
        """The goal, a separator and the steps. A plural is read as its singular."""
        texts = {"steps": f"{goal} | {steps}", "goal": f"{goal} |", "none": "|"}
        row = np.zeros(_MOST_WORDS, np.int64)
        if len(words := re.findall(r"\w+|[.|]", texts[self._settings.language].lower())) > len(row):
            raise ValueError(f"this agent reads at most {len(row)} words, not {len(words)}")
        for place, word in enumerate(words):
            forms = (
                form
                for form in (word, word[:-1] * word.endswith("s"), word.removesuffix("es"))
                if form
            )
            row[place] = next((self._ids[form] for form in forms if form in self._ids), 1)
        return row

    def _both_ways(self, tokens: Tensor) -> Tensor:
        """A bidirectional LSTM. On long texts, this is many times faster than a packed one."""
        vectors, places = (
            self.embedding(tokens),
            torch.arange(tokens.shape[1], device=tokens.device),
        )
        mirror = ((tokens != 0).sum(dim=1, keepdim=True) - 1 - places).clamp(min=0)[..., None]
        backwards = self.reader[1](vectors.take_along_dim(mirror, 1))[0].take_along_dim(mirror, 1)
        return torch.cat([self.reader[0](vectors)[0], backwards], dim=2)

    def read(self, tokens: Tensor) -> Tensor:
        """While it plays, each text is read once and not at every step."""
        if self.training or len(self._read) > 2000:
            self._read.clear()
        if self.training:
            return self._both_ways(tokens)
        keys = [row.tobytes() for row in tokens.cpu().numpy()]
        if not self._read.keys() >= set(keys):
            self._read |= dict(zip(keys, self._both_ways(tokens), strict=True))
        return torch.stack([self._read[key] for key in keys])

    def run(self, image: Any, tokens: Any, previous: Any, memory: Tensor) -> PolicyOutputs:
        """Arrays [B, T, ...]. `previous` is the last action, or NO_ACTION as an episode starts."""
        if image.shape[2:] != SHAPE:
            raise ValueError(f"this agent takes images of shape {SHAPE}, not {image.shape[2:]}")
        tokens = tokens[..., : -(-np.count_nonzero(tokens, axis=-1).max() // 16) * 16]
        last = np.eye(NO_ACTION + 1, NO_ACTION, dtype="f")[previous]
        arrays = image * np.uint8(self._settings.vision), tokens.copy(), last, previous == NO_ACTION
        *seen, first = (torch.from_numpy(array).to(memory.device) for array in arrays)
        return self(
            dict(zip(("image", "instruction", "odometry"), seen, strict=True)), first, memory
        )

    def _windows(self, shown: Callable[[int], Any]) -> Iterator[dict[str, np.ndarray]]:
        """Random demonstrations end to end, cut into pieces of `rollout_steps`."""
        length, left = self._settings.rollout_steps, dict[str, np.ndarray]()
        while True:
            new = self.arrays(shown(int(torch.randint(self._settings.demonstrations, ()))))
            left = {k: np.concatenate([left[k], new[k]]) for k in left} or new
            while len(left["action"]) >= length:
                yield {name: part[:length] for name, part in left.items()}
                left = {name: part[length:] for name, part in left.items()}

    def arrays(self, shown: Any) -> dict[str, np.ndarray]:
        actions, tokens = shown["action"], self.tokens(str(shown["goal"]), str(shown["steps"]))
        own = {
            "tokens": np.tile(tokens, (len(actions), 1)),
            "previous": np.r_[NO_ACTION, actions[:-1]],
        }
        return own | {name: shown[name] for name in ("image", "action", "progress")}

    def lessons(self) -> Iterator[tuple[dict[str, Tensor], int]]:
        """Losses without end, each with its number of steps."""
        settings, memory = self._settings, self.blank_memory(self._settings.batch_size)
        shown = demonstrations("train")
        for pieces in zip(*(self._windows(shown) for _ in memory), strict=True):
            batch = {name: np.stack([piece[name] for piece in pieces]) for name in pieces[0]}
            outputs = self.run(batch["image"], batch["tokens"], batch["previous"], memory)
            memory = outputs.memory.detach()
            action, progress = (to_tensor(batch[k], memory.device) for k in ("action", "progress"))
            terms = {"loss": nn.functional.cross_entropy(outputs.logits.mT, action)}
            if weight := settings.monitor_weight:
                error = self.monitors(outputs.state).sigmoid() - progress
                terms["monitor_loss"] = weight * error.square().sum(dim=2).mean()
            yield terms, action.numel()

    def accuracy(self) -> float:
        """The share of the planner's actions on dev tasks that it predicts, given the past."""
        right, numbers = [], range(self._settings.validation_episodes)
        for shown in map(self.arrays, map(demonstrations("dev"), numbers)):
            image, tokens, previous = (shown[k][None] for k in ("image", "tokens", "previous"))
            logits = self.run(image, tokens, previous, self.blank_memory(1)).logits
            right += list(logits[0].argmax(dim=1).cpu().numpy() == shown["action"])
        return float(np.mean(right))
