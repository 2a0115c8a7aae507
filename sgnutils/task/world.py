"""Motion, contact and reward for a batch of rooms: the only implementation of the rules."""

import math

import numpy as np

from sgnutils import parts
from sgnutils.task.compiled import compiled
from sgnutils.task.episodes import Episode
from sgnutils.task.grammar import sentence_length
from sgnutils.task.rewards import REWARDS, Step
from sgnutils.task.room import AGENT_RADIUS, MAX_OBJECTS, ROOM_SIZE, SHAPES
from sgnutils.task.settings import TaskSettings

ACTIONS = ("left", "right", "forward")
LEFT, RIGHT, FORWARD = range(3)
OUTCOMES = ("running", "success", "wrong_object", "timeout")
RUNNING, SUCCESS, WRONG_OBJECT, TIMEOUT = range(4)
X, Z, HEIGHT, RADIUS, SHAPE, RED, GREEN, BLUE = range(8)  # the columns of World.things
_REWARD_CONTRACT = (
    "a reward function is called as reward(step), and must return one number for each room. "
    f"The step has the arrays {', '.join(Step._fields)}"
)


class World:
    """The state of `size` rooms, as arrays with one row a room."""

    def __init__(self, settings: TaskSettings, size: int) -> None:
        self.settings = settings
        self._vocabulary = settings.vocabulary
        self._instructions = np.empty(size, object)
        self.episodes: dict[int, Episode] = {}
        self.pose = np.zeros((size, 3))  # x, z, heading
        self.things = np.zeros((size, MAX_OBJECTS, 8))
        self.count = np.zeros(size, np.int64)
        self.target = np.zeros(size, np.int64)
        self.tokens = np.zeros((size, sentence_length(self._vocabulary)), np.int64)
        self.steps = np.zeros(size, np.int64)
        self.touched = np.full(size, -1)  # by the last step: an index into things, or -1

    @classmethod
    def of(cls, settings: TaskSettings, episodes: list[Episode]) -> "World":
        world = cls(settings, len(episodes))
        for room, episode in enumerate(episodes):
            world.load(room, episode)
        return world

    def load(self, room: int, episode: Episode) -> None:
        if episode.instruction.landmark and not self.settings.landmarks:
            raise ValueError(f"'{episode.instruction}' has a landmark, which needs landmarks=True")
        self.episodes[room] = episode
        self.pose[room] = episode.agent.x, episode.agent.z, episode.agent.heading
        self.count[room] = len(episode.objects)
        self.things[room, : len(episode.objects)] = [
            (t.x, t.z, t.height, t.radius, SHAPES.index(t.shape), *t.rgb) for t in episode.objects
        ]
        self.target[room] = episode.target
        self.tokens[room] = episode.instruction.tokens(self._vocabulary)
        self._instructions[room] = episode.instruction
        self.steps[room], self.touched[room] = 0, -1

    def target_distance(self, rooms: np.ndarray) -> np.ndarray:
        """Metres from the agent to the centre of its target."""
        offset = self.things[rooms, self.target[rooms], :2] - self.pose[rooms, :2]
        return np.hypot(offset[:, 0], offset[:, 1])

    def step(self, rooms: np.ndarray, actions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Take one action in each of `rooms`. Returns their rewards and outcomes."""
        before = self.target_distance(rooms)
        outcome, distance = self.advance(rooms, actions), self.target_distance(rooms)
        endings = outcome == SUCCESS, outcome == WRONG_OBJECT, outcome == TIMEOUT
        facts = self._instructions[rooms], self.pose[rooms], self.steps[rooms]
        step = Step(actions, before - distance, distance, *endings, *facts)
        function = parts.find("reward", self.settings.reward, REWARDS)
        with parts.expecting(_REWARD_CONTRACT):
            reward = np.asarray(function(step), float)
            if reward.shape != rooms.shape:
                raise TypeError(f"for {len(rooms)} rooms it returned the shape {reward.shape}")
        return reward - self.settings.wrong_object_penalty * step.wrong_object, outcome

    def advance(self, rooms: np.ndarray, actions: np.ndarray) -> np.ndarray:
        """The outcomes alone, which need no reward function."""
        settings = self.settings
        self.touched[rooms] = touched = _move_all(
            self.pose,
            self.things,
            self.count,
            rooms,
            actions,
            settings.step_length,
            settings.turn_angle,
        )
        self.steps[rooms] += 1
        outcome = np.where(self.steps[rooms] >= settings.max_steps, TIMEOUT, RUNNING)
        outcome[touched >= 0] = WRONG_OBJECT
        outcome[touched == self.target[rooms]] = SUCCESS
        return outcome


@compiled
def direction(heading: float) -> tuple[float, float]:
    """The unit vector (x, z) that a heading looks along."""
    return math.cos(math.radians(heading)), -math.sin(math.radians(heading))


@compiled
def first_contact(
    x: float, z: float, dx: float, dz: float, things: np.ndarray, body: float
) -> tuple[float, int]:
    """How far a disc of radius `body` slides before it touches a thing, and which (or -1)."""
    nearest, touched = math.inf, -1
    for i in range(len(things)):
        to_x, to_z = things[i, X] - x, things[i, Z] - z
        along, across = to_x * dx + to_z * dz, to_x * dz - to_z * dx
        overlap = (things[i, RADIUS] + body) ** 2 - across**2
        if along > 0 and overlap >= 0:
            distance = max(along - math.sqrt(overlap), 0.0)
            if distance < nearest:
                nearest, touched = distance, i
    return nearest, touched


@compiled
def inside_walls(x: float, z: float) -> bool:
    return min(x, z) >= AGENT_RADIUS and max(x, z) <= ROOM_SIZE - AGENT_RADIUS


@compiled
def move(
    x: float, z: float, heading: float, action: int, things: np.ndarray, step: float, turn: float
) -> tuple[float, float, float, int]:
    """The pose after one action, and the thing touched (or -1).

    The whole path is checked, so a long step stops at the first thing in its way.
    A step that would end in a wall is not taken.
    """
    if action != FORWARD:
        return x, z, (heading + (turn if action == LEFT else -turn)) % 360, -1
    dx, dz = direction(heading)
    free, touched = first_contact(x, z, dx, dz, things, AGENT_RADIUS)
    new_x, new_z = x + min(step, free) * dx, z + min(step, free) * dz
    if not inside_walls(new_x, new_z):
        return x, z, heading, -1
    return new_x, new_z, heading, touched if free <= step else -1


@compiled
def _move_all(
    pose: np.ndarray,
    things: np.ndarray,
    count: np.ndarray,
    rooms: np.ndarray,
    actions: np.ndarray,
    step: float,
    turn: float,
) -> np.ndarray:
    touched = np.empty(len(rooms), np.int64)
    for i, room in enumerate(rooms):
        x, z, heading = pose[room]
        x, z, heading, touched[i] = move(
            x, z, heading, actions[i], things[room, : count[room]], step, turn
        )
        pose[room] = x, z, heading
    return touched
