"""A text game as a Gymnasium environment, singly and in a batch."""

import functools
import random
import string
from typing import Any

import numpy as np
from gymnasium import spaces

from sgnrelated.envs import Batch, Single, Text
from sgnrelated.text_game.worlds import Command, World, load_world
from sgnutils.checked import not_among, suggestion
from sgnutils.files import PathLike


@functools.lru_cache(maxsize=4096)
def _possible(world: World, room: str, flags: frozenset[str]) -> dict[int, Command]:
    return {action: c for action, c in world.rooms[room].commands.items() if c.needs in flags}


@functools.lru_cache(maxsize=4096)
def _mask(world: World, room: str, flags: frozenset[str]) -> np.ndarray:
    """1 for each command whose object is listed in the room. Without the cue, all are."""
    things = {*world.everywhere, *world.rooms[room].things}
    listed = np.array([not world.cue or name in things for name in world.objects], np.int8)
    listed[[action % len(listed) for action in _possible(world, room, flags)]] = 1
    return np.tile(listed, len(world.verbs))


_reworded = functools.lru_cache(maxsize=16_384)(World.reworded)


class Game:
    """The rules. With `reworded`, the world's synonyms replace its words."""

    def __init__(self, world: PathLike, reworded: bool = False) -> None:
        self.world, self._reworded, self.rng = load_world(world), reworded, random.Random()
        if reworded and not self.world.synonyms:
            raise ValueError(f"the world {str(world)!r} has no synonyms to reword it with")
        self.actions = len(self.world.commands)

    def reset(self, quest: str | None = None) -> dict[str, Any]:
        world, quests = self.world, tuple(self.world.quests)
        if quest is not None and quest not in quests:
            raise not_among("quest", quest, quests)
        self.room, self.quest = self.rng.choice(world.start), quest or self.rng.choice(quests)
        self._wording = self.rng.choice(world.quests[self.quest])
        self._flags, self._won, self._steps = frozenset([""]), False, 0
        self._describe("")
        return {}

    def possible(self) -> dict[int, Command]:
        """By action."""
        return _possible(self.world, self.room, self._flags)

    def step(self, action: int) -> tuple[float, bool, bool, str]:
        """The reward, terminated, truncated, and the outcome."""
        world, rewards = self.world, self.world.rewards
        if (command := self.possible().get(action)) is None:
            reward = rewards["impossible"] + rewards["look again"]
            reply = world.replies.get("impossible", "")
        else:
            reward, reply = (
                rewards["step"] + (not command.to) * rewards["look again"],
                command.reply,
            )
            self.room = command.to or self.room
            if command.sets:
                self._flags |= {command.sets}
            if command.wins == self.quest and not self._won:
                reward, self._won = rewards["win"], True
        here = world.rooms[self.room]
        if here.fall_chance and self.rng.random() < here.fall_chance:
            self.room, reply = here.fall_to, world.replies.get("fall", "")
            reward += rewards["fall"] - rewards["step"]
        self._describe(reply)
        self._steps += 1
        terminated = self._won and world.ends_on_win
        truncated = not terminated and self._steps == world.step_limit
        unfinished = "timeout" if truncated else "running"
        return reward, terminated, truncated, "success" if self._won else unfinished

    def _describe(self, reply: str) -> None:
        draw = self.rng.random
        sentences = [each[int(draw() * len(each))] for each in self.world.rooms[self.room].text]
        text = " ".join([reply, *sentences, self._wording]).strip()
        self.text = _reworded(self.world, text) if self._reworded else text

    def space(self) -> spaces.Dict:
        letters = sorted(
            set("".join([string.printable, *self.world.sentences, *self.world.synonyms.values()]))
        )
        text = Text(10_000, min_length=0, charset="".join(letters))
        return spaces.Dict(text=text, action_mask=spaces.MultiBinary(self.actions))

    @staticmethod
    def observe(games: list["Game"]) -> dict[str, Any]:
        masks = np.array([_mask(game.world, game.room, game._flags) for game in games])
        return {"text": tuple(game.text for game in games), "action_mask": masks}

    def render(self) -> str:
        return self.text


class TextGameEnv(Single):
    """`reset(options={"quest": name})` sets the quest."""

    game_type, option = Game, "quest"
    metadata = {"render_modes": ["ansi"], "render_fps": 1}

    @property
    def world(self) -> World:
        """Its `verbs`, its `objects`, and its `commands` by action."""
        return self.game.world

    def action(self, typed: str) -> int:
        """The number of a command such as "go east"."""
        world, command = self.world, " ".join(typed.lower().split()).rstrip(".!")
        if command in world.actions:
            return world.actions[command]
        verbs = ", ".join(world.verbs)
        fitting = (verb for verb in world.verbs if f"{command} ".startswith(f"{verb} "))
        if not (verb := max(fitting, key=len, default="")):
            hint = suggestion(command.partition(" ")[0], world.verbs, f"start with one of {verbs}")
        elif thing := command.removeprefix(verb).strip():
            hint = suggestion(thing, world.objects, f"there is no object {thing[:60]!r}")
        else:
            hint = f"name an object after {verb!r}"
        raise ValueError(f"{typed[:60]!r} is no command: {hint}")


class TextGameVectorEnv(Batch):
    single_type = TextGameEnv
