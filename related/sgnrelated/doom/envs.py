"""The three Doom environments, singly and in a batch."""

import functools
import math
import random
from typing import Any

import numpy as np
from gymnasium import spaces

from sgnrelated.doom import rooms
from sgnrelated.doom.engine import HEIGHT, WIDTH, Engine, EngineDied, vizdoom
from sgnrelated.doom.rooms import MOST_WORDS, VOCABULARY, Room
from sgnrelated.envs import Batch, Single
from sgnutils.checked import abbreviated, checked_number, not_among

MAX_STEPS, TOUCH = 30, 40  # actions, and units from an object's centre


class Game:
    """The rules of Chaplot et al.'s released code."""

    actions = 3  # left, right and forward

    def __init__(self, difficulty: str, split: str = "train") -> None:
        vizdoom()
        if difficulty not in rooms.DIFFICULTIES:
            raise not_among("difficulty", difficulty, rooms.DIFFICULTIES)
        self.difficulty, self.split, self.rng = difficulty, split, random.Random()
        self._sentences = list(rooms.sentences(split).items())
        self.engine: Any = None  # started on first use

    @functools.cached_property
    def _frozen(self) -> list[Room]:
        return rooms.frozen_rooms(self.difficulty, self.split)

    def _room(self, choice: Any) -> Room:
        if isinstance(choice, Room):
            return choice.checked()
        if self.split != "train":
            number = self.rng.randrange(len(self._frozen)) if choice is None else choice
            return self._frozen[checked_number("episode", number, int, 0, len(self._frozen) - 1)]
        if choice is not None:
            raise ValueError(f"training episodes have no numbers, such as {abbreviated(choice)}")
        return rooms.draw_room(*self.rng.choice(self._sentences), self.difficulty, self.rng)

    def reset(self, episode: Any = None) -> dict[str, Any]:
        self.room, self.steps = self._room(episode), 0
        words = [VOCABULARY.index(word) for word in self.room.sentence.split()]
        self._tokens = words + [0] * (MOST_WORDS - len(words))
        self.engine = self.engine or Engine(self.room)
        try:
            self.engine.start(self.room)
        except EngineDied:
            self.close()
            self.engine = Engine(self.room)
            self.engine.start(self.room)
        return {"sentence": self.room.sentence}

    def step(self, action: int) -> tuple[float, bool, bool, str]:
        """The reward, terminated, truncated, and the outcome."""
        self.engine.act(action)
        self.steps += 1
        near = [math.dist(at, self.engine.position) <= TOUCH for _, *at in self.room.objects]
        if near[self.room.target]:
            return 1.0, True, False, "success"
        if any(near):
            return -0.2, True, False, "wrong_object"
        late = self.steps == MAX_STEPS
        return 0.0, False, late, "timeout" if late else "running"

    @staticmethod
    def space() -> spaces.Dict:
        return spaces.Dict(
            image=spaces.Box(0, 255, (HEIGHT, WIDTH, 3), np.uint8),
            instruction=spaces.Box(0, len(VOCABULARY) - 1, (MOST_WORDS,), np.int64),
        )

    @staticmethod
    def observe(games: list["Game"]) -> dict[str, Any]:
        return {
            "image": np.stack([game.engine.image for game in games]),
            "instruction": np.array([game._tokens for game in games]),
        }

    def render(self) -> np.ndarray:
        return self.engine.image.copy()

    def close(self) -> None:
        if self.engine:
            self.engine.close()
        self.engine = None


class DoomEnv(Single):
    """`reset(options={"episode": n})` plays one frozen episode. It also takes a `Room` of yours."""

    game_type, option = Game, "episode"
    metadata = {"render_modes": ["rgb_array"], "render_fps": 7}

    def close(self) -> None:
        self.game.close()
        self._running = False


class DoomVectorEnv(Batch):
    single_type = DoomEnv

    def close_extras(self, **_: Any) -> None:
        for game in self.games:
            game.close()
        self._started = False
