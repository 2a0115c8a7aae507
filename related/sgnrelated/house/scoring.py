"""Playing a split's tasks, whole or one sub-goal at a time."""

import copy
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd
import torch

from sgnrelated.house.agents import Imitator
from sgnrelated.house.envs import ACTIONS, Game
from sgnrelated.house.expert import NEAR, SubGoal, steps_apart
from sgnrelated.house.goals import APPLIANCES
from sgnrelated.house.rules import House
from sgnrelated.house.seq2seq import NO_ACTION

SUB_GOAL_TASKS = 70


def started(count: int, **arguments: Any) -> list[Game]:
    games = [Game(**arguments) for _ in range(count)]
    for number, game in enumerate(games):
        game.reset(number)
    return games


def play(games: Sequence[Game], act: Callable[..., Any], met: Any = None) -> pd.DataFrame:
    """`act(places, views)` gives actions. `met(place)` can give an earlier end an outcome."""
    outcomes = ["running"] * len(games)
    while running := [place for place, outcome in enumerate(outcomes) if outcome == "running"]:
        actions = act(running, [games[place].view() for place in running])
        for place, action in zip(running, actions, strict=True):
            outcome = games[place].step(action)[3]
            outcomes[place] = met(place, outcome) if met else outcome
    rows = pd.DataFrame({"kind": g.task.goal.task_type, **g.scores()} for g in games).round(4)
    success = np.array(outcomes) == "success"
    return rows.assign(outcome=outcomes, success=success, reward=1 * success)


def play_script(name: str, split: str, count: int) -> pd.DataFrame:
    """Of "planner", or of "do nothing", which stops at once."""
    games = started(count, split=split, pictures=False)
    scripts = [iter(game.task.demonstration if name == "planner" else []) for game in games]
    return play(games, lambda places, _: [ACTIONS.index(next(scripts[k], "stop")) for k in places])


def sub_goal_met(part: SubGoal, before: House, after: House, house: House) -> bool:
    """`before` and `after` are the planner's houses. As in ALFRED, only its object will do."""
    thing, held = house.things.get(part.thing), house.things.get(before.holding)
    if part.verb == "goto":
        rooms = {house.layout.room_at(*each.pose[:2]) for each in (house, after)}
        return steps_apart(house.pose, after.pose) < NEAR and len(rooms) == 1
    if part.verb == "put":
        return held is not None and part.thing in house.places(before.holding)
    if part.verb in APPLIANCES:
        return held is not None and house.holding == before.holding and part.verb in held.marks
    if part.verb == "pickup":
        return house.holding == part.thing
    if thing is None:  # its slices have replaced it
        return part.verb == "slice"
    return {"slice": False, "open": thing.opened == 1, "toggle": thing.on}[part.verb]


@torch.no_grad()
def play_sub_goals(agent: Imitator, split: str, count: int = SUB_GOAL_TASKS) -> pd.DataFrame:
    """The agent watches the planner up to a sub-goal, and then gets twice its steps plus 20."""
    trials, games, memories, last = [], [], [], []
    for game in started(count, split=split):
        memory, previous = agent.policy.blank_memory(1), [NO_ACTION]
        tokens = agent.policy.tokens(game.task.sentence, game.task.steps)
        for part in game.task.sub_goals:
            games.append(own := copy.copy(game))
            own.house, own.steps, before, images = game.house.copy(), 0, game.house.copy(), []
            memories.append(memory)
            last.append(previous[-1])
            for action in game.task.demonstration[part.start : part.end]:
                images.append(game.view()["image"])
                game.house.act(action)
                previous.append(ACTIONS.index(action))
            inputs = images, [tokens] * len(images), previous[part.start : part.end]
            memory = agent.policy.run(*(np.array([each]) for each in inputs), memory).memory
            trials.append((part, before, game.house.copy()))
    lengths = [part.end - part.start for part, _, _ in trials]

    def met(place: int, outcome: str) -> str:
        if sub_goal_met(*trials[place], games[place].house):
            return "success"
        late = games[place].steps >= 2 * lengths[place] + 20
        return outcome.replace("success", "wrong_stop").replace(
            "running", "timeout" if late else "running"
        )

    agent.take_over(torch.cat(memories), np.array(last))
    rows = play(games, agent.act_in, met)[["outcome", "success", "steps", "reward"]]
    return rows.assign(kind=[part.verb for part, _, _ in trials], expert_steps=lengths)
