"""The simulator's labels, and the losses that learn from them."""

from collections.abc import Callable
from typing import Any

import numpy as np
from torch import Tensor, nn
from torch.nn import functional as F

from sgnutils import parts
from sgnutils.models.alfred import AnyPolicy
from sgnutils.models.policy import PolicyOutputs
from sgnutils.rl.protocols import ExtraLoss, Tensors
from sgnutils.rl.rollout import Rollout
from sgnutils.task.compiled import compiled
from sgnutils.task.envs import SGNVectorEnv
from sgnutils.task.grammar import OwnWord
from sgnutils.task.room import COLORS, SHAPES
from sgnutils.task.world import SHAPE, World, X, Z
from sgnutils.training.settings import Settings
from sgnutils.training.teacher import Demonstrator, still_looking, teacher_actions

MEASURES = 3  # of each object: height, distance from the start, and its rating by the superlative
GOAL_FACTS = 5
NOT_A_CANDIDATE = -1000.0
_NO_WORD = -100  # for a colour: the label that cross_entropy ignores


class Labeler:
    """Call it after each reset or step, for the labels of the current views."""

    def __init__(self, envs: SGNVectorEnv, columns: int) -> None:
        self._envs, self._columns = envs, columns
        rooms, slots, _ = envs.world.things.shape
        self._measures = np.zeros((rooms, slots, MEASURES), np.float32)
        self._rating = np.zeros((rooms, slots))
        self._colors = np.zeros((rooms, slots), np.int64)
        self._superlative = np.zeros(rooms, bool)
        self._best_seen = np.zeros(rooms, np.int64)

    def __call__(self) -> dict[str, np.ndarray]:
        world, masks = self._envs.world, self._envs.masks
        if masks is None:
            raise ValueError("training labels need object masks: use renderer='fast'")
        for room in np.flatnonzero(world.steps == 0).tolist():
            self._study(room)
        rooms, slots = np.arange(len(masks)), world.count.max()
        pixels = _count_pixels(masks, self._columns, slots)  # [room, column, object]
        rating = self._rating[:, :slots]

        # A column is labelled with its best candidate, or else with its largest object.
        claim = 1e6 * (rating[:, None] - NOT_A_CANDIDATE) + pixels
        shown = rooms[:, None], np.where(pixels > 0, claim, 0).argmax(axis=2)
        filled, in_view = pixels.sum(axis=2) > 0, pixels.sum(axis=1) > 0

        # Column attention belongs on the best candidate in view, or else on its "nothing" slot.
        visible_rating = np.where(in_view, rating, NOT_A_CANDIDATE)
        best = visible_rating.argmax(axis=1)
        any_candidate = visible_rating.max(axis=1) > NOT_A_CANDIDATE
        focus = np.column_stack([pixels[rooms, :, best] * any_candidate[:, None], ~any_candidate])

        record = np.where(self._best_seen < 0, NOT_A_CANDIDATE, rating[rooms, self._best_seen])
        self._best_seen = np.where(visible_rating[rooms, best] > record, best, self._best_seen)

        looking = still_looking(world, self._superlative, in_view[rooms, world.target])
        return {
            "action": teacher_actions(world, looking),
            "color": np.where(filled, self._colors[shown], len(COLORS)),
            "shape": world.things[*shown, SHAPE].astype(np.int64),
            "candidate": filled & (rating[shown] > NOT_A_CANDIDATE),
            "measures": self._measures[shown],
            "focus": (focus / focus.sum(axis=1, keepdims=True)).astype(np.float32),
            "goal": self._goal(world, any_candidate & (best == self._best_seen)),
            "goal_known": self._best_seen >= 0,
        }

    def _study(self, room: int) -> None:
        """Note the facts of a new episode."""
        episode = self._envs.world.episodes[room]
        instruction, start = episode.instruction, episode.agent
        self._superlative[room], self._best_seen[room] = instruction.kind != "plain", -1
        self._rating[room] = NOT_A_CANDIDATE
        # An own word's score has no known scale: it is rated against the room's other objects.
        origin = instruction.origin(episode.objects, start)
        scores = np.array([instruction.score(thing, origin) for thing in episode.objects])
        if isinstance(instruction.superlative, OwnWord):
            scores = (scores - scores.mean()) / (scores.std() + 1e-9)
        for i, thing in enumerate(episode.objects):
            height = (thing.height - 1.25) / 0.5  # both roughly within [-2, 2]
            distance = (thing.distance_to(start) - 5.5) / 2
            by_word = dict(tallest=height, shortest=-height, farthest=distance, closest=-distance)
            rating = by_word.get(instruction.superlative or "", scores[i])
            self._measures[room, i] = height, distance, rating
            self._colors[room, i] = COLORS.index(thing.color) if thing.color in COLORS else _NO_WORD
        candidates = instruction.candidates(episode.objects, start) or [episode.target]
        self._rating[room, candidates] = scores[candidates]

    def _goal(self, world: World, in_view: np.ndarray) -> np.ndarray:
        """The best candidate seen so far: its direction, distance and rating, and if it shows."""
        rooms = np.arange(len(in_view))
        goal, (x, z, heading) = world.things[rooms, self._best_seen], world.pose.T
        bearing = np.arctan2(z - goal[:, Z], goal[:, X] - x) - np.radians(heading)
        distance = np.hypot(goal[:, X] - x, goal[:, Z] - z)
        rating = self._measures[rooms, self._best_seen, -1]
        facts = 2 * np.sin(bearing), 2 * np.cos(bearing), distance / 2 - 2, rating, 2 * in_view - 1
        return np.column_stack(facts).astype(np.float32)


@compiled
def _count_pixels(masks: np.ndarray, columns: int, slots: int) -> np.ndarray:
    rooms, height, width = masks.shape
    pixels = np.zeros((rooms, columns, slots), np.int32)
    strip = np.arange(width) * columns // width
    for room in range(rooms):
        for row in range(height):
            for x in range(width):
                if masks[room, row, x] >= 0:
                    pixels[room, strip[x], masks[room, row, x]] += 1
    return pixels


_COLUMN_FACTS = [len(COLORS) + 1, len(SHAPES), 1, MEASURES]  # the extra colour is "no object"


def _mean_where(losses: Tensor, counted: Tensor) -> Tensor:
    return (losses * counted).sum() / counted.sum().clamp(min=1)


class LabelHeads(ExtraLoss):
    def __init__(self, policy: AnyPolicy, settings: Settings) -> None:
        super().__init__()
        self.settings = settings
        if parts.is_own(settings.architecture):  # it can only imitate, which needs no head
            return
        self.column_head = nn.Linear(policy.fused_shape[0], sum(_COLUMN_FACTS))
        self.goal_head = nn.Linear(policy.state_size, GOAL_FACTS)
        if settings.progress_weight:
            self.progress_head = nn.Linear(policy.state_size, 1)


class LabelLosses(LabelHeads):
    """The labels are stored with each step, as "label_NAME"."""

    def __init__(self, policy: AnyPolicy, envs: Any, settings: Settings) -> None:
        super().__init__(policy, settings)
        self._rooms, self._columns = envs.unwrapped, getattr(policy, "fused_shape", [1])[-1]
        self._labelers: list[Callable[[], dict[str, np.ndarray]]] = []
        self._imitation_weight = 0.0

    def start(self, steps: int) -> None:
        self._labelers = []
        if self.settings.needs_labels:
            self._labelers.append(Labeler(self._rooms, self._columns))
        if self.settings.demonstrations:
            self._labelers.append(Demonstrator(self._rooms.world))

    def notes(self) -> dict[str, np.ndarray]:
        notes = {f"label_{k}": v for labeler in self._labelers for k, v in labeler().items()}
        if self.settings.demonstrations:
            notes["forced_action"] = notes["label_action"]
        return notes

    def see(self, rollout: Rollout, progress: float) -> dict[str, float]:
        """While it only imitates, PPO's own terms are turned off."""
        settings, weights = self.settings, {}
        self._imitation_weight = settings.imitation_weight
        if settings.demonstrations or progress < settings.warmup_share:
            self._imitation_weight, weights["policy_weight"] = 1.0, 0.0
        if settings.demonstrations:
            weights |= {"value_weight": 0.0, "entropy_weight": 0.0}
        return weights

    def forward(self, outputs: PolicyOutputs, batch: Tensors) -> Tensors:
        labels = {
            name.removeprefix("label_"): label.flatten(0, 1)
            for name, label in batch.items()
            if name.startswith("label_")
        }
        imitation = F.cross_entropy(outputs.logits.flatten(0, 1), labels["action"].long())
        terms = {"imitation_loss": self._imitation_weight * imitation}
        if weight := self.settings.perception_weight:
            terms["perception_loss"] = weight * self._perception(outputs, labels)
        if weight := self.settings.goal_weight:
            guess = self.goal_head(outputs.state.flatten(0, 1))
            errors = F.smooth_l1_loss(guess, labels["goal"], reduction="none", beta=0.2)
            terms["goal_loss"] = weight * _mean_where(errors.mean(dim=1), labels["goal_known"])
        if weight := self.settings.progress_weight:
            guess = self.progress_head(outputs.state).flatten().sigmoid()
            terms["progress_loss"] = weight * F.mse_loss(guess, labels["progress"])
        return terms

    def _perception(self, outputs: PolicyOutputs, labels: dict[str, Tensor]) -> Tensor:
        # Classes go on axis 1, where torch's softmax is several times faster.
        facts = self.column_head(outputs.columns).transpose(1, 2).contiguous()
        color, shape, candidate, measures = facts.split(_COLUMN_FACTS, dim=1)
        of_objects = (
            F.cross_entropy(shape, labels["shape"], reduction="none")
            + F.binary_cross_entropy_with_logits(
                candidate[:, 0], labels["candidate"].float(), reduction="none"
            )
            + F.smooth_l1_loss(
                measures, labels["measures"].transpose(1, 2), reduction="none", beta=0.2
            ).mean(dim=1)
        )
        loss = F.cross_entropy(color, labels["color"], reduction="none").mean()
        loss = loss + _mean_where(of_objects, labels["color"] < len(COLORS))
        if outputs.focus is not None:
            loss = loss + 0.5 * F.cross_entropy(outputs.focus, labels["focus"])
        return loss
