"""The Gymnasium environments: a native batch, and the batch of one."""

from collections.abc import Callable, Iterable, Sequence
from random import Random
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.utils import seeding
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from sgnutils.checked import Rule, checked_number, refuse, require_memory
from sgnutils.files import PathLike
from sgnutils.task.batches import checked_actions, endings, masked_seeds, require_running
from sgnutils.task.episodes import Episode, EpisodeLike, as_episode, as_source, draw_from
from sgnutils.task.generator import training_episode
from sgnutils.task.grammar import sentence_length
from sgnutils.task.render import Renderer, make_renderer
from sgnutils.task.settings import GENERATOR_ONLY, TaskSettings, task_settings
from sgnutils.task.world import ACTIONS, OUTCOMES, RUNNING, SUCCESS, TIMEOUT, WRONG_OBJECT, World

Observation = dict[str, np.ndarray]
Info = dict[str, Any]
_MOVES = "0 (left), 1 (right) or 2 (forward)"
_OUTCOMES = np.array(OUTCOMES, object)
_RENDERING = {"render_modes": ["rgb_array"], "render_fps": 8}


def room_spaces(settings: TaskSettings, instruction_space: str = "tokens") -> tuple[Any, Any]:
    """The observations and actions of one room."""
    words, size = len(settings.vocabulary), (settings.obs_height, settings.obs_width, 3)
    length = sentence_length(settings.vocabulary)
    instructions = {
        "tokens": gym.spaces.MultiDiscrete([words] * length),
        "box": gym.spaces.Box(0, words - 1, (length,), np.int64),
    }
    if instruction_space not in instructions:
        raise ValueError(f"instruction_space is 'tokens' or 'box', not {instruction_space!r}")
    image, instruction = gym.spaces.Box(0, 255, size, np.uint8), instructions[instruction_space]
    return gym.spaces.Dict(image=image, instruction=instruction), gym.spaces.Discrete(len(ACTIONS))


class SGNVectorEnv(VectorEnv):
    """Many rooms, stepped and drawn at once. It behaves as SyncVectorEnv over SGNEnv does.

    After each reset and step, `masks` says which object each pixel shows (-1 for none),
    where the renderer can tell.
    """

    def __init__(
        self,
        num_envs: int = 1,
        *,
        renderer: str = "fast",
        episodes: Iterable[EpisodeLike] | PathLike | Callable[[Random], EpisodeLike] | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        render_mode: str | None = None,
        max_episode_steps: int | None = None,
        disable_env_checker: bool | None = None,  # gym.make's; no checker wraps a batch
        instruction_space: str = "tokens",
        **settings: Any,
    ) -> None:
        num_envs = checked_number("num_envs", num_envs, int, 1, 10**6)
        if render_mode not in (None, "rgb_array"):
            raise ValueError(f"render_mode must be None or 'rgb_array', not {render_mode!r}")
        self.num_envs, self.render_mode = num_envs, render_mode
        self.metadata = {**_RENDERING, "autoreset_mode": AutoresetMode(autoreset_mode)}
        self.settings = task_settings(**settings)
        own = Rule(GENERATOR_ONLY, "with your own episodes", lambda _: episodes is not None, True)
        refuse(self.settings.breaches([own]))
        if max_episode_steps not in (None, -1):  # like Gymnasium's TimeLimit, it can only shorten
            limit = checked_number("max_episode_steps", max_episode_steps, int, 1, 10**12)
            self.settings = self.settings.replace(max_steps=min(limit, self.settings.max_steps))
        self._time_limit = max_episode_steps
        pixels = num_envs * self.settings.obs_width * self.settings.obs_height
        require_memory({"num_envs, obs_width or obs_height": 16 * pixels})  # the space's bounds too
        self.world = World(self.settings, num_envs)
        self.masks: np.ndarray | None = None
        self.renderer: Renderer = make_renderer(renderer, self.settings)
        self._source = None if episodes is None else as_source(episodes, self.settings)
        self._rooms = np.arange(num_envs)
        self._rngs = [seeding.np_random()[0] for _ in self._rooms]
        self._ended = np.zeros(num_envs, bool)

        self.single_observation_space, self.single_action_space = room_spaces(
            self.settings, instruction_space
        )
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: Info | None = None
    ) -> tuple[Observation, Info]:
        """One seed gives room i the seed + i, as Gymnasium does; a list seeds each room."""
        options = options or {}
        if unknown := set(options) - {"episode", "reset_mask"}:
            raise ValueError(
                f"unknown reset option {unknown.pop()!r}: use 'episode' or 'reset_mask'"
            )
        episode = as_episode(options["episode"], self.settings) if "episode" in options else None
        seeds = masked_seeds(seed, options, self.num_envs, bool(self.world.episodes))
        for room, own in seeds.items():
            if own is not None:
                self._rngs[room] = seeding.np_random(own)[0]
        self._begin(np.array([*seeds]), episode)
        return self._observe(), {}

    def step(self, actions: Any) -> tuple[Observation, np.ndarray, np.ndarray, np.ndarray, Info]:
        actions = checked_actions(actions, self.num_envs, len(ACTIONS), _MOVES)
        mode = self.metadata["autoreset_mode"]
        require_running(bool(self.world.episodes), self._ended, mode)
        reward, outcome = np.zeros(self.num_envs), np.full(self.num_envs, RUNNING)
        running, waiting = self._rooms[~self._ended], self._rooms[self._ended]
        reward[running], outcome[running] = self.world.step(running, actions[running])
        self._ended = outcome != RUNNING
        truncated = (outcome == TIMEOUT) | self._ended & (self.world.steps == self._time_limit)
        self._begin(waiting)
        info = endings(self._ended, _OUTCOMES[outcome], mode, self._last_observed, self._begin)
        terminated = (outcome == SUCCESS) | (outcome == WRONG_OBJECT)
        return self._observe(), reward, terminated, truncated, info

    def render(self) -> tuple[Any, ...] | None:
        return tuple(self._observe()["image"]) if self.render_mode else None

    def _begin(self, rooms: np.ndarray, episode: Episode | None = None) -> None:
        for room in rooms.tolist():
            self.world.load(room, episode or self._draw_episode(self._rngs[room]))
        self._ended[rooms] = False

    def _draw_episode(self, rng: np.random.Generator) -> Episode:
        if isinstance(self._source, tuple):
            return self._source[rng.integers(len(self._source))]
        random = Random(rng.bit_generator.random_raw())
        return (
            draw_from(self._source, random, self.settings)
            if self._source
            else training_episode(self.settings, random)
        )

    def _observe(self) -> Observation:
        images, self.masks = self.renderer.render(self.world, self._rooms)
        return {"image": images, "instruction": self.world.tokens.copy()}

    def _last_observed(self, rooms: np.ndarray) -> Observation:
        images, _ = self.renderer.render(self.world, rooms)
        return {"image": images, "instruction": self.world.tokens[rooms]}


class SGNEnv(gym.Env[Observation, int]):
    """Walk to the object that a sentence names.

    ## Observation
    `image`: uint8, height x width x 3. `instruction`: six token ids, padded with zeros
    (ten with the extended grammar).

    ## Actions
    0 turns left, 1 turns right, 2 moves forward.

    ## Reward
    -0.01 a step, +10 for touching the target and, when dense, +1 a metre of progress.

    ## End
    Touching any object terminates the episode; the step limit truncates it. The last step's
    `info["outcome"]` is "success", "wrong_object" or "timeout".

    ## Arguments
    `renderer` ("fast" or "miniworld"), `episodes` (a list, a file or a function to draw from),
    `instruction_space` ("tokens" or "box"), `render_mode`, and any field of TaskSettings.
    `reset(options={"episode": ...})` replays one episode.
    """

    metadata = _RENDERING.copy()  # Gymnasium's batches write into it

    def __init__(self, **arguments: Any) -> None:
        self._batch = SGNVectorEnv(1, autoreset_mode=AutoresetMode.DISABLED, **arguments)
        self.settings, self.render_mode = self._batch.settings, self._batch.render_mode
        self.observation_space = self._batch.single_observation_space
        self.action_space = self._batch.single_action_space

    @property
    def episode(self) -> Episode:
        if not self._batch.world.episodes:
            raise gym.error.ResetNeeded("there is no episode yet: call reset()")
        return self._batch.world.episodes[0]

    def reset(
        self, *, seed: int | None = None, options: Info | None = None
    ) -> tuple[Observation, Info]:
        super().reset(seed=seed)
        self._batch._rngs[0] = self.np_random
        observation, info = self._batch.reset(options=options)
        return _only_room(observation), info

    def step(self, action: int) -> tuple[Observation, float, bool, bool, Info]:
        observation, reward, terminated, truncated, info = self._batch.step(np.ravel(action))
        info = {"outcome": info["outcome"][0]} if info else {}
        return (
            _only_room(observation),
            float(reward[0]),
            bool(terminated[0]),
            bool(truncated[0]),
            info,
        )

    def render(self) -> Any:
        frames = self._batch.render()
        return frames[0] if frames else None


def _only_room(observation: Observation) -> Observation:
    return {key: value[0] for key, value in observation.items()}
