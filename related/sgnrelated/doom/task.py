"""Doom as a task: the camera and body that the object-centric agent is given, and scoring."""

import contextlib
from typing import Any

import gymnasium as gym
import numpy as np
import pandas as pd

from sgnrelated.doom.engine import HEIGHT, TICS, WIDTH, engine_seconds
from sgnrelated.doom.envs import TOUCH
from sgnrelated.doom.rooms import FROZEN, frozen_rooms
from sgnrelated.doom.settings import EXPERIMENTS, PRESETS, DoomSettings
from sgnrelated.task import RelatedTask, play_out
from sgnutils.checked import require_memory
from sgnutils.models.detector import Camera, Window
from sgnutils.models.objects import ObjectPolicy
from sgnutils.models.odometer import Body
from sgnutils.models.policy import Policy
from sgnutils.training.navigator import Navigator
from sgnutils.training.object_centric import ObjectLearner

METRE = 42  # units, so that a touch comes from as far as in our own room
_ENGINES, _ENGINE_BYTES = 25, 15e6  # that play test episodes side by side, and the size of each
# Doom draws everything 1.2 times too tall, so the agent takes heights to be that much greater.
CAMERA = Camera(WIDTH, HEIGHT, HEIGHT * 2 / 3, 1.2 * 41 / METRE, Window(1.8, 2.1, 1.2), stride=2)


def _body() -> Body:
    """Each tic, a push adds to the velocity, which moves the player and then shrinks."""
    push, kept, turn = 0.78125 / METRE, 0.90625, 360 * 320 / 2**16 * TICS
    coasted = np.cumsum(kept ** np.arange(TICS))  # by each tic, at a first speed of 1
    step, gained = push * coasted.sum(), push * kept * coasted[-1] ** 2
    return Body(
        (turn, -turn, 0), (0, 0, step), TOUCH / METRE, kept**TICS, gained / step, held_turn=2
    )


BODY = _body()


class DoomAgent(Navigator):
    task: "Doom"
    image_shape = HEIGHT, WIDTH, 3

    def make_env(self, split: str = "multitask", **arguments: Any) -> gym.Env:
        return self.task.make_env(self.settings, split, **arguments)


class Doom(RelatedTask):
    name, settings_type, presets, splits = "doom", DoomSettings, PRESETS, FROZEN
    experiments, agents_folder, test_split = EXPERIMENTS, "doom/agents", "multitask"
    outcomes = ("success", "wrong_object", "timeout")

    def kind(self, settings: DoomSettings) -> str:
        return "object-centric" if settings.architecture == "objects" else "Gated-Attention"

    def environment(self, settings: DoomSettings, split: str) -> tuple[str, dict[str, Any]]:
        return f"Doom-{settings.difficulty.title()}-v0", {"split": split}

    def make_envs(self, settings: DoomSettings, n: int) -> Any:
        kept = 1 if settings.architecture == "objects" else settings.rollout_steps
        frames = n * kept * HEIGHT * WIDTH * 3
        require_memory({"num_envs": n * _ENGINE_BYTES, "num_envs or rollout_steps": frames})
        name, arguments = self.environment(settings, "train")
        return gym.make_vec(name, n, **arguments)

    def learner_type(self, settings: DoomSettings) -> Any:
        return ObjectLearner if settings.architecture == "objects" else None

    def other_seconds(self) -> float:
        return engine_seconds()

    def network(self, settings: DoomSettings, saved: Any = None) -> Any:
        if settings.architecture == "objects":
            return ObjectPolicy(settings, CAMERA, BODY)
        return Policy(settings, HEIGHT, WIDTH, saved)

    def agent(self, settings: DoomSettings, network: Any) -> Any:
        return DoomAgent(settings, network)

    def recorded_splits(self, settings: DoomSettings) -> tuple[str, ...]:
        return "multitask", "zero-shot"

    def tested_on(self, settings: DoomSettings) -> str:
        return f"{settings.difficulty}-multitask"

    def chance(self, settings: DoomSettings) -> float:
        return 1 / 5

    def play(self, agent: Any, split: str, most: int | None = None) -> pd.DataFrame:
        rooms, played = frozen_rooms(agent.settings.difficulty, split)[:most], []
        agent, size = DoomAgent(agent.settings, agent.policy), min(_ENGINES, len(rooms))
        with contextlib.closing(self.make_envs(agent.settings, size)) as envs:
            for start in range(0, len(rooms), size):
                agent.reset_batch([np.random.default_rng(0)] * size)
                chosen = (rooms + rooms)[start : start + size]  # the last batch may have spares
                observation, _ = envs.reset(options={"episode": chosen})
                played.append(play_out(envs, observation, agent.act_batch))
        about = pd.DataFrame([(room.kind, room.rivals) for room in rooms], None, ["kind", "rivals"])
        return about.join(pd.concat(played, ignore_index=True))

    def validate(self, model: Any, settings: DoomSettings) -> dict[str, float]:
        rows = self.play(DoomAgent(settings, model), "validation", settings.validation_episodes)
        return {"success": rows.success.mean(), **rows.groupby("kind").success.mean()}
