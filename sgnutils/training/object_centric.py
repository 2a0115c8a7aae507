"""The object-centric learner. PPO trains the controller; ended episodes teach the agent to see.

Nothing here reads the simulator, or knows the room.
"""

from collections import defaultdict, deque
from collections.abc import Iterator
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from sgnutils import migrations, parts
from sgnutils.models.detector import Camera, detection_loss
from sgnutils.models.object_list import SLOTS
from sgnutils.models.objects import ObjectPolicy
from sgnutils.models.reader import READINGS
from sgnutils.rl.learner import Learner
from sgnutils.rl.muon import Muon, output_weights
from sgnutils.rl.ppo import gradient_step
from sgnutils.rl.protocols import Task
from sgnutils.rl.rollout import Rollout, to_tensor
from sgnutils.training.experience import Ended, Perceiving
from sgnutils.training.locating import Wins, by_reward, by_touch

_FRAME_BATCH, _EPISODE_BATCH = 128, 48
KEPT_FRAMES, _KEPT_EPISODES = 24_000, 20_000
_FIRST_STEPS = 100_000  # in which the detector learns three times as much: all else waits for it
_READ_GLIMPSES = 2  # of those that are kept of an object, at each gradient step
_MOST_DECAY, _DECAY_STEPS = 0.2, 140_000
_PATIENCE = 1000  # touches, after which the reward must have taught something
_TRUST_IN_LIST = 0.6  # a touch says little of where an object's centre is; near views say more
_MATCH = 1.2  # metres; a listed object that lies farther from a place is another one


class Lesson(NamedTuple):
    """An episode whose list holds the target, or an object that was touched and not meant."""

    episode: Ended
    known: int  # that object
    meant: bool
    touched: int  # the object that it touched, or -1
    reach: float  # about how far from that object's centre it did so


class FrameBuffer:
    """Recent images, each with the place of one object, as seen from there."""

    def __init__(self, camera: Camera) -> None:
        self._camera, self.count = camera, 0
        shape = camera.floor_rows(np.zeros((1, camera.height, camera.width, 3))).shape[1:]
        self._images = np.zeros((KEPT_FRAMES, *shape), np.uint8)
        self._place, self._exact = (
            np.zeros(KEPT_FRAMES, np.complex64),
            np.zeros(KEPT_FRAMES, bool),
        )

    def add(self, episode: Ended, place: complex, exact: bool) -> None:
        walk, steps = episode.walk, episode.frame_steps
        at = np.arange(self.count, self.count + len(steps)) % KEPT_FRAMES
        self._place[at] = (place - walk.position[steps]) * walk.heading[steps].conj()
        self._images[at], self._exact[at] = episode.frames, exact
        self.count += len(steps)

    def batches(self, count: int, rng: np.random.Generator) -> Iterator[tuple[np.ndarray, ...]]:
        """Every depth and bearing is drawn about equally often, though most are near and ahead.

        Half of each batch is mirrored, which swaps left and right.
        """
        place = self._place[: self.count]
        bearing = (3 * abs(place.imag) / place.real.clip(1) / self._camera.widest).astype(int)
        cell = self._camera.shows(place) * (1 + 3 * place.real.clip(0, 8).astype(int) + bearing)
        share = np.where(cell, 1, 6) / (np.bincount(cell)[cell] + 60)  # cell 0 is out of view
        for at in rng.choice(len(place), (count, _FRAME_BATCH), p=share / share.sum()):
            images, places, half = self._images[at], place[at], slice(_FRAME_BATCH // 2)
            images[half], places[half] = _mirrored(images[half]), places[half].conj()
            yield images, places, self._exact[at]


def _mirrored(images: np.ndarray) -> np.ndarray:
    return torch.from_numpy(images).flip(2).numpy()  # NumPy would copy three bytes at a time


class ObjectLearner(Learner):
    settings: Any

    def __init__(self, task: Task, settings: Any) -> None:
        self._largest_reward, self._wins = 0.0, Wins()
        self._touches, self._located = 0, False
        self._locate = parts.find(
            "locator", settings.locator, {"reward": by_reward, "touch": by_touch}
        )
        super().__init__(task, settings)
        # The shorter the run, the fewer its episodes, and the sooner they are learned by heart.
        decay = min(_DECAY_STEPS / settings.total_steps, _MOST_DECAY)
        self._optimizers = {
            name: Muon(part.parameters(), 0, output_weights(part, "head"), decay)
            for name, part in (("detector", self.model.detector), ("reader", self.model.reader))
        }

    def trained_weights(self) -> list[nn.Parameter]:
        return [*self.model.controller.parameters(), *self.extra.parameters()]

    def as_seen_by(self, model: Any) -> Perceiving:
        self._perceiving = Perceiving(self.envs, model, self._largest_reward)
        return self._perceiving

    def stage(self) -> Iterator[dict[str, float]]:
        """The buffers start empty, since a checkpoint is too small to hold them."""
        self._rng = np.random.default_rng([self.settings.seed, self.steps])
        self._frames, self._lessons = (
            FrameBuffer(self.model.camera),
            deque[Lesson](maxlen=_KEPT_EPISODES),
        )
        yield from super().stage()
        self._largest_reward = self._perceiving.largest_reward

    def learn_from(self, rollout: Rollout, **changes: float) -> dict[str, float]:
        settings, log = self.settings, defaultdict[str, list[float]](list)
        ended = [
            each for _ in range(settings.rollout_steps) for each in self._perceiving.ended.popleft()
        ]
        if ended:
            ordinary = np.concatenate([each.walk.reward[:-1] for each in ended])
            self._wins.note(ordinary, np.array([e.walk.reward[-1] for e in ended if e.touched]))
        log["located_by_reward"] = [self._study(episode) for episode in ended]
        self._touches += sum(each.touched for each in ended)
        self._located |= any(log["located_by_reward"])
        if self._touches > _PATIENCE and not self._located and self._wins.threshold is None:
            raise ValueError(
                "this reward neither locates the target nor tells a win from a wrong object: pay "
                "for progress towards the target, or clearly more for a win than for any other step"
            )
        for name, loss in self._seeing_losses():
            for group in self._optimizers[name].param_groups:
                group["lr"] = settings.perception_rate * self.rate_share(self.steps)
            gradient_step(loss, self._optimizers[name], settings.max_grad_norm)
            log[f"{name}_loss"].append(loss.item())
        # A short horizon teaches walking soonest. Only a long one makes it worth looking around.
        grown = min(self.steps / settings.gamma_warmup, 1) if settings.gamma_warmup else 1
        first = max(0.02, 1 - settings.gamma)
        gamma = 1 - first ** (1 - grown) * (1 - settings.gamma) ** grown
        entropy = settings.entropy_weight * (
            1 - settings.entropy_fade * self.steps / settings.total_steps
        )
        means = {name: fmean(values) for name, values in log.items() if values}
        return super().learn_from(rollout, gamma=gamma, entropy_weight=entropy) | means

    def _study(self, episode: Ended) -> bool:
        """Keep what an episode can teach. Returns whether its target could be located."""
        walk, body = episode.walk, self.model.body
        with parts.expecting("a locator is called as locator(walk), and returns a place or None"):
            target = None if (found := self._locate(walk)) is None else complex(found)
        touched, reach = _touched(episode) if episode.touched else (-1, 0.0)
        known, meant = -1, True
        if target is not None:
            self._frames.add(episode, target, exact=True)
            if (gaps := abs(episode.places - target)).min(initial=np.inf) < _MATCH:
                known = int(gaps.argmin())
        elif episode.touched:
            place = walk.position[-1] + episode.move / 2 + body.touch * _direction(episode)
            if touched >= 0:
                place += _TRUST_IN_LIST * (episode.places[touched] - place)
            self._frames.add(episode, place, exact=False)
            if (threshold := self._wins.threshold) is not None:
                known, meant = touched, walk.reward[-1] > threshold
        if known >= 0:
            light = episode._replace(frames=np.empty(0))  # the other buffer has those
            self._lessons.append(Lesson(light, known, meant, touched, reach))
        return target is not None

    def _seeing_losses(self) -> Iterator[tuple[str, Tensor]]:
        """One for each gradient step. A small buffer waits, or it would be learned by heart."""
        settings, model, rng = self.settings, self.model, self._rng
        if self._frames.count >= 4 * _FRAME_BATCH:
            steps = settings.detector_steps * (3 if self.steps < _FIRST_STEPS else 1)
            for batch in self._frames.batches(steps, rng):
                images, place, exact = (to_tensor(part, self.device) for part in batch)
                yield "detector", detection_loss(model.detector(images), place, exact, model.camera)
        if len(lessons := list(self._lessons)) >= 4 * _EPISODE_BATCH:
            for at in rng.integers(len(lessons), size=(settings.reader_steps, _EPISODE_BATCH)):
                yield "reader", reading_loss(model, [lessons[i] for i in at], rng, self.device)

    def state_dict(self) -> dict[str, Any]:
        own = {
            k: part.state_dict() for k, part in (self._optimizers | {"wins": self._wins}).items()
        }
        return super().state_dict() | own | {"largest_reward": self._largest_reward}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        super().load_state_dict(state)
        for name, muon in self._optimizers.items():
            muon.group_as_stored(
                state[name], migrations.adams_share(getattr(self.model, name), "head")
            )
        for name, part in (self._optimizers | {"wins": self._wins}).items():
            part.load_state_dict(state[name])
        self._largest_reward = state["largest_reward"]


def _direction(episode: Ended) -> complex:
    return episode.move / abs(episode.move) if episode.move else episode.walk.heading[-1]


def _touched(episode: Ended) -> tuple[int, float]:
    """Which listed object the last step met, or -1; and the distance to its centre at contact."""
    ahead = (episode.places - episode.walk.position[-1]) * np.conj(_direction(episode))
    nearest = abs(ahead - ahead.real.clip(0, abs(episode.move)))
    contact = (abs(ahead) + nearest) / 2
    gaps = np.where(ahead.real > -0.3, contact - episode.reach, np.inf)
    if gaps.min(initial=np.inf) >= 0.7:
        return -1, 0.0
    return int(gaps.argmin()), contact[gaps.argmin()]


def _some_of_each(owner: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Which glimpses to read, at random. `owner` numbers their objects, in rising order."""
    shuffled = np.argsort(owner + rng.random(len(owner)))
    return shuffled[np.arange(len(owner)) - np.searchsorted(owner, owner) < _READ_GLIMPSES]


def reading_loss(
    policy: ObjectPolicy, lessons: list[Lesson], rng: np.random.Generator, device: torch.device
) -> Tensor:
    """Read each list again from its glimpses. A win also says that no other object was meant."""
    episodes, *labels = zip(*lessons, strict=True)
    known, meant, touched, reach = (to_tensor(np.array(each), device) for each in labels)
    room = np.repeat(np.arange(len(lessons)), [len(each.objects) for each in episodes])
    glimpses, where, slot = (
        np.concatenate([getattr(each, name) for each in episodes])
        for name in ("glimpses", "where", "objects")
    )
    owner = room * SLOTS + slot
    read = _some_of_each(owner, rng)
    glimpses = _mirrored(glimpses[read]) if rng.random() < 0.5 else glimpses[read]
    tokens = np.stack([each.tokens for each in episodes])[room[read]]
    readings, trust = policy.reader(
        *(to_tensor(x, device) for x in (glimpses, where[read], tokens))
    ).unbind(1)
    at = to_tensor(owner[read], device)
    sums = (
        trust.new_zeros(len(lessons) * SLOTS, len(READINGS))
        .index_add(0, at, each)
        .unflatten(0, (-1, SLOTS))
        for each in (readings * trust, trust)
    )
    weighted, total = sums
    (fit, score, guessed_reach), there = (weighted / (total + 1e-9)).unbind(2), total[..., 0] > 0
    chance = 0.003 + 0.994 * policy.compare(fit.exp() * there, score)  # a list may be wrong
    this = F.one_hot(known, SLOTS).bool()
    asked = there & (this | meant[:, None])
    loss = F.binary_cross_entropy(
        chance, (this & meant[:, None]).float(), asked.float(), reduction="sum"
    )
    met = touched >= 0
    error = F.smooth_l1_loss(
        guessed_reach[met, touched[met]], reach[met], beta=0.2, reduction="sum"
    )
    return (loss + error) / len(lessons)
