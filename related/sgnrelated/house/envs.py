"""The house and its tasks as a Gymnasium environment."""

import random
from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import spaces

from sgnrelated.envs import Single, Text
from sgnrelated.house.generator import (
    TASK_COUNTS,
    Task,
    first_possible,
    generate,
    numbered_task,
)
from sgnrelated.house.goals import TASK_TYPES, Goal, conditions
from sgnrelated.house.kinds import NOBODY, TYPES
from sgnrelated.house.layout import SEEN, UNSEEN, Layout, load_layout
from sgnrelated.house.metrics import manipulation_f1, navigation_error
from sgnrelated.house.rules import ACTIONS, House, StepSizes, picture_size
from sgnrelated.house.understanding import understand
from sgnutils.checked import not_among
from sgnutils.files import PathLike

ACTIONS = (*ACTIONS, "stop")
STOP, MOST_STEPS, MOST_FAILURES = len(ACTIONS) - 1, 1000, 10


def _typed(sentence: str, layouts: list[Layout], rng: random.Random) -> Task:
    try:
        return generate(understand(sentence), layouts, rng)._replace(sentence=sentence)
    except ValueError as error:
        example = first_possible(TASK_TYPES, layouts, random.Random(0))
        raise ValueError(f"{error}. Try '{example.reading}'") from None


class Game:
    """An episode ends as ALFRED's do, and is judged on its last state."""

    actions = len(ACTIONS)

    def __init__(
        self,
        split: str = "train",
        house: PathLike | None = None,
        width: int = 64,
        height: int = 48,
        pictures: bool = True,
        sensors: bool = False,
        **step_sizes: float,
    ) -> None:
        if split not in TASK_COUNTS:
            raise not_among("split", split, tuple(TASK_COUNTS))
        self.split, self._own, self.rng = split, house and House(house), random.Random()
        self.size = picture_size(width, height)
        self._pictures, self._sensors = pictures, sensors
        self._drawn: tuple[Any, dict[Any, np.ndarray]] = None, {}
        self._sizes = StepSizes().replace(**step_sizes)

    def reset(self, task: Any = None) -> dict[str, Any]:
        names = UNSEEN if self.split == "unseen" else SEEN
        layouts = [self._own.layout] if self._own else list(map(load_layout, names))
        is_given = isinstance(task, str | Goal | Mapping)
        if isinstance(task, str):
            task = _typed(task, layouts, self.rng)
        elif isinstance(task, Goal | Mapping):
            task = generate(task if isinstance(task, Goal) else Goal.of(task), layouts, self.rng)
        elif self._own:
            if task is not None:
                raise ValueError(
                    "numbered tasks belong to the splits, not to a house of your choice"
                )
            task = first_possible(self.rng.sample(TASK_TYPES, len(TASK_TYPES)), layouts, self.rng)
        else:
            count = TASK_COUNTS[self.split]
            task = numbered_task(self.split, self.rng.randrange(count) if task is None else task)
        self.task, self.house, self.steps, self.failures = task, task.start.copy(), 0, 0
        self.house.sizes, self._is_given = self._sizes, is_given
        return {}

    def step(self, action: int) -> tuple[float, bool, bool, str]:
        """The reward, terminated, truncated, and the outcome."""
        self.steps += 1
        self.failures += action != STOP and not self.house.act(ACTIONS[action])
        ends = {"wrong_stop": action == STOP, "failed_actions": self.failures == MOST_FAILURES}
        end = next(
            (name for name in ends if ends[name]), "timeout" if self.steps == MOST_STEPS else ""
        )
        won = bool(end) and all(conditions(self.task.goal, self.house))
        outcome = "success" if won else end or "running"
        return float(won), any(ends.values()), end == "timeout", outcome

    def scores(self) -> dict[str, Any]:
        """What ALFRED's metrics need, and CHALET's two. The expert's steps include its stop."""
        met, end = conditions(self.task.goal, self.house), self.task.end
        return {
            "conditions_met": sum(met),
            "conditions": len(met),
            "steps": self.steps,
            "expert_steps": len(self.task.demonstration) + 1,
            "navigation_error": navigation_error(self.house, end),
            "manipulation_f1": manipulation_f1(self.house.interactions, end.interactions),
        }

    def space(self) -> spaces.Dict:
        shape, letters = self.size[::-1], "".join(map(chr, range(32, 127)))
        parts: Any = {name: Text(5000, charset=letters) for name in ("goal", "steps")}
        if self._pictures:
            parts["image"] = spaces.Box(0, 255, (*shape, 3), np.uint8)
        if self._sensors:
            parts["depth"] = spaces.Box(0, 30, shape, np.float64)
            parts["objects"] = spaces.Box(NOBODY, 2**31, shape, np.int64)
            parts["types"] = spaces.Box(NOBODY, len(TYPES), shape, np.int64)
            parts |= {"pose": spaces.Box(-90, 360, (4,), np.float64), "hand": spaces.Discrete(3)}
            parts["given"] = spaces.Discrete(2)
        return spaces.Dict(parts)

    def view(self) -> dict[str, Any]:
        house, view = self.house, dict[str, Any](goal=self.task.sentence, steps=self.task.steps)
        if self._pictures:
            if house.solids is not self._drawn[0]:  # an agent that is stuck repeats its views
                self._drawn = house.solids, {}
            if house.pose not in (pictures := self._drawn[1]):
                pictures[house.pose] = house.picture(*self.size)
            view["image"] = pictures[house.pose].copy()
        if self._sensors:
            view["depth"], view["objects"] = house.sense(*self.size)
            types = np.full(house.next_number + 1, NOBODY)
            types[list(house.things)] = [_NUMBERS[thing.kind] for thing in house.things.values()]
            view |= {"types": types[view["objects"]], "pose": np.array(house.pose)}
            view["hand"] = (house.holding != NOBODY) + 2 * (house.pulling != NOBODY)
            view["given"] = int(self._is_given)
        return view

    @staticmethod
    def observe(games: list["Game"]) -> dict[str, Any]:
        views = [game.view() for game in games]
        return {name: [view[name] for view in views] for name in views[0]}

    def render(self) -> np.ndarray:
        return self.house.picture()


_NUMBERS = {kind: number for number, kind in enumerate(TYPES)}


class HouseEnv(Single):
    """`reset(options={"task": ...})` takes a number in the split, a `Goal`, or a goal sentence."""

    game_type, option = Game, "task"
    metadata = {"render_modes": ["rgb_array"], "render_fps": 8}

    house: Any = property(lambda self: self.game.house, doc="The running `House`.")
    task: Any = property(lambda self: self.game.task, doc="Its goal and its demonstration.")

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        """The last step's info also has the scores."""
        observation, reward, terminated, truncated, info = super().step(action)
        info |= self.game.scores() if terminated or truncated else {}
        return observation, reward, terminated, truncated, info
