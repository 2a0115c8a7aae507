"""A text game as a task for DQN."""

import contextlib
import functools
from typing import Any

import gymnasium as gym
import numpy as np
import pandas as pd

from sgnrelated.task import Reading, RelatedAgent, RelatedTask, play_out
from sgnrelated.text_game.networks import FIRST_WORD, UNKNOWN, QNetwork
from sgnrelated.text_game.settings import EXPERIMENTS, PRESETS, TextGameSettings
from sgnrelated.text_game.worlds import MOST_WORDS, World, load_world, words, world_file
from sgnutils.checked import require_memory
from sgnutils.files import as_path
from sgnutils.rl import dqn

_TEST_EPISODES, _TEST_STEPS = 500, 25_000  # a test stays within both
# The splits share their texts, but for the last, and differ in their random draws.
_SEEDS = {"train": 0, "dev": 10_000, "test": 20_000, "reworded": 20_000}


def _vocabulary(world: World) -> list[str]:
    """The synonyms get vectors too, which training never touches."""
    return world.vocabulary + sorted(set(world.synonyms.values()))


class _Reader:
    def __init__(self, vocabulary: tuple[str, ...]) -> None:
        self._letters_only = "".join(vocabulary).isalpha()  # as all agents of release 0.1.0 are
        self._ids = {word: number for number, word in enumerate(vocabulary, FIRST_WORD)}
        self._row = functools.lru_cache(maxsize=16_384)(self._encode)

    def _encode(self, text: str) -> np.ndarray:
        found = [word for word in words(text) if word.isalpha() or not self._letters_only]
        row = np.zeros(MOST_WORDS * (1 if self._letters_only else 2), np.int32)
        if len(found) > len(row):
            raise ValueError(f"a text has at most {len(row)} words, not {len(found)}")
        row[: len(found)] = [self._ids.get(word, UNKNOWN) for word in found]
        return row

    def __call__(self, batch: dict[str, Any]) -> dict[str, np.ndarray]:
        rows = np.array([self._row(str(text)) for text in batch["text"]])
        return {"words": rows, "action_mask": batch["action_mask"]}


_reader = functools.lru_cache(maxsize=8)(_Reader)


class TextGameAgent(RelatedAgent):
    def __init__(self, settings: TextGameSettings, policy: QNetwork) -> None:
        super().__init__(settings, policy)
        with contextlib.suppress(OSError, ValueError):  # it opens all the same; make_env says why
            policy.follow(load_world(settings.world))

    def make_env(self, split: str = "test", **arguments: Any) -> gym.Env:
        self.policy.follow(load_world(arguments.get("world", self.settings.world)))
        return super().make_env(split, **arguments)


class TextGame(RelatedTask):
    name, settings_type, presets, splits = "text_game", TextGameSettings, PRESETS, tuple(_SEEDS)
    experiments, outcomes, agents_folder = EXPERIMENTS, ("success",), "text_game/agents"

    def inputs(self, settings: TextGameSettings) -> list[Any]:
        return [world_file(settings.world), as_path(settings.word_vectors)]

    def recorded_splits(self, settings: TextGameSettings) -> tuple[str, ...]:
        return "test", "reworded"

    def environment(self, settings: TextGameSettings, split: str) -> tuple[str, dict[str, Any]]:
        name = "MUD-Fantasy-v0" if settings.world == "fantasy" else "MUD-Home-v0"
        return name, {"world": settings.world, "reworded": split == "reworded"}

    def tested_on(self, settings: TextGameSettings) -> str:
        return settings.world

    def make_envs(self, settings: TextGameSettings, n: int) -> Any:
        world = load_world(settings.world)
        each = 2 * (4 * MOST_WORDS + len(world.commands))
        require_memory({"replay_steps": settings.replay_steps * each})
        name, arguments = self.environment(settings, "train")
        return Reading(gym.make_vec(name, n, **arguments), _reader(tuple(_vocabulary(world))))

    def network(self, settings: TextGameSettings, saved: Any = None) -> QNetwork:
        if saved and isinstance(state := saved["_extra_state"], dict):
            return QNetwork(settings, **state)
        if saved:
            heads = ([""] * len(saved[f"{head}_actor.bias"]) for head in ("verb", "object"))
            return QNetwork(settings, state, *heads)
        world = load_world(settings.world)
        network = QNetwork(settings, _vocabulary(world), world.verbs, world.objects)
        if settings.word_vectors != "random":
            network.start_from(settings.word_vectors, world.vocabulary, settings.shuffled)
        return network

    def agent(self, settings: TextGameSettings, network: QNetwork) -> TextGameAgent:
        return TextGameAgent(settings, network)

    def read(self, batch: Any, settings: TextGameSettings, model: Any) -> Any:
        known = model.verb_actor.out_features * model.object_actor.out_features
        if (given := batch["action_mask"].shape[1]) != known:
            raise ValueError(f"this agent has {known} commands, but this world has {given}")
        return _reader(tuple(model.ids))(batch)

    def choose(self, model: Any, inputs: Any, settings: TextGameSettings, rng: Any) -> np.ndarray:
        return dqn.choose(model, inputs, settings.test_epsilon, rng)

    def play(self, agent: Any, split: str, count: int = 0) -> pd.DataFrame:
        agent.policy.follow(world := load_world(agent.settings.world))
        count = count or min(_TEST_EPISODES, _TEST_STEPS // world.step_limit)
        name, arguments = self.environment(agent.settings, split)
        envs: Any = gym.make_vec(name, count, **arguments)
        observation, _ = envs.reset(seed=_SEEDS[split])
        quests = pd.DataFrame({"kind": [game.quest for game in envs.games]})
        fresh = RelatedAgent(agent.settings, agent.policy)  # so that its random commands repeat
        return quests.join(play_out(envs, observation, lambda seen, _: fresh.act_batch(seen)))

    def validate(self, model: Any, settings: TextGameSettings) -> dict[str, float]:
        rows = self.play(RelatedAgent(settings, model), "dev", settings.validation_episodes)
        return {"reward": rows.reward.mean(), "success": rows.success.mean()}
