"""The four lilGym environments, singly and in a batch."""

import random
import string
from typing import Any

import numpy as np
from gymnasium import spaces

from sgnrelated.envs import Batch, Single, Text
from sgnrelated.lilgym.data import Example, examples, flipped
from sgnrelated.lilgym.pictures import ACTIONS, IMAGE_SHAPE, STOP, edited, full_size, observed
from sgnrelated.lilgym.programs import compile_program

MOST_EDITS = 10


class Game:
    """The rules. `look` is tower or scatter, and `start` is scratch or flipit."""

    def __init__(
        self, look: str, start: str, split: str = "train", stop_forcing: bool = False
    ) -> None:
        self.look, self.examples, self.stop_forcing = (
            look,
            examples(look, start, split),
            stop_forcing,
        )
        if stop_forcing and split != "train":
            raise ValueError(f"stop_forcing is for training only, not for the split {split!r}")
        self._ids, self._generated = list(self.examples), (start, split) == ("flipit", "train")
        self.rng = random.Random()
        self.actions = ACTIONS[look]

    def reset(self, example: Any = None) -> dict[str, Any]:
        if not isinstance(example, Example):
            key = self.rng.choice(self._ids) if example is None else str(example)
            if key not in self.examples:
                raise ValueError(f"this split has no example {key[:40]!r}: one is {self._ids[0]!r}")
            example = self.examples[key]
            example = flipped(example, self.look, self.rng) if self._generated else example
        else:
            key = "own"
        compile_program(example.program)  # a faulty one is refused now
        self.example, self.picture, self.edits = example, example.start, 0
        return {"example": key}

    def step(self, action: int) -> tuple[float, bool, bool, str]:
        """The reward, terminated, truncated, and the outcome."""
        if action == STOP or self.stop_forcing:
            if compile_program(self.example.program)(self.picture) == self.example.target:
                return 1.0, True, False, "success"
            if action == STOP:
                return -1.0, True, False, "wrong_stop"
        picture = edited(self.picture, action, self.look)
        if picture is None:  # as in the released code
            return -1.0, False, True, "invalid"
        if self.edits == MOST_EDITS:
            return -0.1, False, True, "timeout"
        self.picture, self.edits = picture, self.edits + 1
        return -0.1, False, False, "running"

    @staticmethod
    def space() -> spaces.Dict:
        sentence = Text(1000, charset=string.printable)
        image = spaces.Box(0, 255, IMAGE_SHAPE, np.uint8)
        return spaces.Dict(image=image, sentence=sentence, target=spaces.Discrete(2))

    @staticmethod
    def observe(games: list["Game"]) -> dict[str, Any]:
        images = np.empty((len(games), *IMAGE_SHAPE), np.uint8)
        for game, image in zip(games, images, strict=True):
            observed(game.picture, image)
        return {
            "image": images,
            "sentence": tuple(game.example.sentence for game in games),
            "target": np.array([game.example.target for game in games], np.int64),
        }

    def render(self) -> np.ndarray:
        return full_size(self.picture)


class LilGymEnv(Single):
    """`reset(options={"example": id})` plays one example. It also takes an `Example` of yours."""

    game_type, option = Game, "example"
    metadata = {"render_modes": ["rgb_array"], "render_fps": 2}


class LilGymVectorEnv(Batch):
    single_type = LilGymEnv
