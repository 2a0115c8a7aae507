"""Hindsight: learning to see from the agent's own past, with no labels.

An episode ends at an object. Dead reckoning says where that object stood in each earlier frame,
and the reward says whether it was the one meant. Nothing here reads the simulator.
"""

import math
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from sgnutils import parts, rl
from sgnutils.models.attention import SECTORS, column_angles, image_columns
from sgnutils.models.odometer import decode_pose
from sgnutils.rl.protocols import Tensors
from sgnutils.rl.rollout import Rollout
from sgnutils.task.grammar import LISTED, VOCABULARY
from sgnutils.task.room import COLORS, SHAPES, focal_length
from sgnutils.training.locating import Wins
from sgnutils.training.settings import Settings

_AHEAD = 1.0  # metres from the last pose to the touched object's centre, roughly
_NEAREST = 1.4  # metres; any closer, and the object fills the view
_HALF_WIDTH, _EDGE = 0.9, 0.15  # metres: of the mask, and of its soft edge
_CLEAR = 0.25  # radians past the view's edge, from where no part of the object should show
_WORDS = [[VOCABULARY.index(word) for word in words] for words in (COLORS, SHAPES)]
_NOUNS = [*_WORDS[1], VOCABULARY.index("object")]


def touched_place(odometry: Tensor, last: Tensor) -> Tensor:
    """Where the object lies from each pose, as ahead + i * left, given the episode's last pose."""
    (position, heading), (end, last_heading) = decode_pose(odometry), decode_pose(last)
    return (end + _AHEAD * last_heading - position) * heading.conj()


def column_mask(place: Tensor, columns: int, settings: Settings) -> Tensor:
    """[frames, columns]: near 1 for the image columns whose ray passes close to the place."""
    angle = column_angles(columns, settings.obs_height, settings.obs_width).to(place.device)
    miss = place.imag[:, None] * angle.cos() - place.real[:, None] * angle.sin()
    return torch.sigmoid((_HALF_WIDTH - miss.abs()) / _EDGE)


def _cross_entropy(attention: Tensor, mask: Tensor, won: Tensor) -> Tensor:
    return F.binary_cross_entropy((attention * mask).sum(dim=1).clamp(1e-3, 1 - 1e-3), won)


def own_attention(network: Any, frames: Tensors) -> Tensor:
    """[frames, columns], from a user's network that meets each frame with a blank memory."""
    count, device = len(frames["image"]), frames["image"].device
    observation = {name: part[:, None] for name, part in frames.items()}
    first = torch.ones(count, 1, dtype=torch.bool, device=device)
    outputs = network(observation, first, network.blank_memory(count).to(device))
    with parts.expecting(
        "with location_weight, a network returns rl.AttentionOutputs, whose attention "
        "[B, T, columns] has probabilities with a sum of at most 1"
    ):
        attention = outputs.attention
        if attention.ndim != 3 or attention.shape[:2] != (count, 1) or attention.shape[2] < 2:
            raise TypeError(f"for B = {count} and T = 1 its shape was {list(attention.shape)}")
        if (attention < 0).any() or (attention.sum(dim=2) > 1.001).any():
            raise TypeError("they were not probabilities: take a softmax")
        if torch.is_grad_enabled() and not attention.requires_grad:
            raise TypeError("they had no gradient, so nothing could be learned from them")
    return attention[:, 0]


class Hindsight(rl.ExtraLoss):
    """Attention should fall on the touched object only if it was meant; and then name it."""

    _policy: Any

    def __init__(self, policy: Any, settings: Settings) -> None:
        super().__init__()
        self._settings = settings
        vars(self)["_policy"] = policy  # so that it does not count among this module's weights
        built_in = {"cross_entropy": _cross_entropy}
        self._location_loss = parts.find("location_loss", settings.location_loss, built_in)
        self._is_ours = not parts.is_own(settings.architecture)
        if self._is_ours:
            fused = policy.fused_shape[0]
            # Both serve training only. The first stands in where there is no column attention.
            self.rate = nn.Sequential(nn.Linear(fused, fused), nn.ReLU(), nn.Linear(fused, 1))
            self.name_it = nn.Linear(policy.maps_shape[0], len(COLORS) + len(SHAPES) + 1)
        longest = settings.max_steps + settings.rollout_steps
        self._length = max(settings.hindsight_frames // settings.num_envs, longest)
        self._frames: dict[str, np.ndarray] = {}  # a ring of [step, environment, ...]
        self.start(0)

    def start(self, steps: int) -> None:
        """The frames are dropped at a checkpoint, which is too small to hold them."""
        shape = self._length, self._settings.num_envs
        self._place = torch.zeros(shape, dtype=torch.complex64)  # 0 while it is not known
        self._won = torch.zeros(shape, dtype=torch.bool)
        self._number = torch.ones(shape)  # of each frame within its episode
        self._wins = Wins()
        self._now, self._began = 0, torch.zeros(shape[1], dtype=torch.int64)

    def see(self, rollout: Rollout, progress: float) -> dict[str, float]:
        """Keep the frames, and label those of each episode that ended at an object."""
        settings, ring = self._settings, self._frames
        slots = np.arange(self._now, self._now + rollout.done.shape[1]) % self._length
        kept = dict(rollout.observation)
        panorama = self._policy.panorama if self._is_ours else None
        if panorama:  # the rivals out of view, as it scored them then
            kept["behind"] = panorama.behind(rollout.next_memory[..., -SECTORS:], kept["odometry"])
        for name, tensor in kept.items():
            part = tensor.cpu().numpy().swapaxes(0, 1)
            if name not in ring:
                ring[name] = np.zeros((self._length, *part.shape[1:]), part.dtype)
            ring[name][slots] = part
        self._place[slots], odometry = 0, torch.from_numpy(ring["odometry"])
        reward, touched, done = (
            x.cpu() for x in (rollout.reward, rollout.terminated, rollout.done)
        )
        self._wins.note(reward[~touched].numpy(), reward[touched].numpy())
        won = reward > (math.inf if self._wins.threshold is None else self._wins.threshold)
        lags = torch.arange(settings.max_steps)[:, None]
        for t, slot in enumerate(slots.tolist()):
            ago, env = (touched[:, t] & (lags <= self._now - self._began)).nonzero().T
            past = (slot - ago) % self._length
            self._place[past, env] = touched_place(odometry[past, env], odometry[slot, env])
            self._won[past, env] = won[env, t]
            self._now += 1
            self._number[slot] = self._now - self._began
            self._began[done[:, t]] = self._now
        half_view = math.atan(settings.obs_width / 2 / focal_length(settings.obs_height))
        bearing = self._place.angle().abs()
        usable = self._in_view = (self._place.real > _NEAREST) & (bearing < half_view)
        if panorama:  # with the target out of view, all that is in view should lose to it
            elsewhere = (self._place.abs() > _NEAREST) & (bearing > half_view + _CLEAR)
            usable = usable | self._won & elsewhere
        self._usable = usable.nonzero()
        if settings.hindsight_early:
            self._running_weight = (self._number[usable] ** -settings.hindsight_early).cumsum(0)
        if len(self._usable) > 10_000 and self._wins.threshold is None:
            raise ValueError(
                "hindsight cannot tell a win from a wrong object by this reward: pay clearly "
                "more for a win than for any other step"
            )
        return {}

    def forward(self, outputs: Any, batch: Tensors) -> Tensors:
        settings, device, terms = self._settings, outputs.value.device, {}
        if len(self._usable) < 4 * settings.hindsight_batch:  # so few would be learned by heart
            return {}
        at = tuple(self._draw(settings.hindsight_batch).numpy().T)
        frames = {name: torch.as_tensor(ring[at]).to(device) for name, ring in self._frames.items()}
        place, won, in_view = (x[at].to(device) for x in (self._place, self._won, self._in_view))
        if self._is_ours:
            sentence = self._policy.read_sentence(frames["instruction"])
            maps = self._policy.vision(frames["image"], sentence)
        if weight := settings.location_weight:
            if self._is_ours:
                attention = self._attention(maps, sentence, frames)
            else:
                attention = own_attention(self._policy, frames)
            mask = column_mask(place, attention.shape[1], settings) * in_view[:, None]
            # One more column stands for all that is out of view.
            attention = torch.cat([attention, 1 - attention.sum(dim=1, keepdim=True)], dim=1)
            mask = torch.cat([mask, ~in_view[:, None]], dim=1)
            with parts.expecting("location_loss(attention, mask, won) returns one number to lower"):
                loss = self._location_loss(attention, mask, won.float())
                if not isinstance(loss, Tensor) or loss.ndim or not loss.requires_grad:
                    raise TypeError("it gave no single number with a gradient")
            terms["location_loss"] = weight * loss
        if weight := settings.word_weight:
            shown = won & in_view
            loss = self._word_loss(maps[shown], place[shown], frames["instruction"][shown])
            terms["word_loss"] = weight * loss
        return terms

    def _draw(self, count: int) -> Tensor:
        """Early frames teach most: they show the rivals, which later ones have left behind."""
        if not self._settings.hindsight_early:
            return self._usable[torch.randint(len(self._usable), [count])]
        points = torch.rand(count) * self._running_weight[-1]
        return self._usable[torch.searchsorted(self._running_weight, points)]

    def _attention(self, maps: Tensor, sentence: Tensor, frames: Tensors) -> Tensor:
        """[frames, columns]. What it lacks of 1 means "nothing in view fits"."""
        columns = image_columns(self._policy.gate(maps, sentence))
        if self._policy.spotlight:
            odometry = frames["odometry"] if self._settings.odometry else sentence[:, :0]
            added = self._policy.from_landmark(maps, frames["instruction"], sentence, odometry)
            scores = self._policy.spotlight(columns, torch.cat([sentence, odometry], 1), added)[2]
        else:
            scores = F.pad(4 * self.rate(columns).squeeze(2), (0, 1))
        if "behind" in frames:
            scores = torch.cat([scores, frames["behind"]], dim=1)
        return scores.softmax(dim=1)[:, : columns.shape[1]]

    def _word_loss(self, maps: Tensor, place: Tensor, tokens: Tensor) -> Tensor:
        """After a win, the object at the place has the sentence's colour and shape."""
        if LISTED in (vocabulary := self._settings.vocabulary):  # a new word may mean "not"
            tokens = tokens * (tokens < vocabulary.index(LISTED)).all(dim=1, keepdim=True)
        is_noun = torch.isin(tokens, tokens.new_tensor(_NOUNS))
        tokens = tokens * (is_noun.cumsum(dim=1) == is_noun)  # any later words name a landmark
        answers = self.name_it(image_columns(maps))
        guesses, salience = answers.tensor_split([-1], dim=2)
        mask = column_mask(place, maps.shape[3], self._settings)[:, :, None]
        guess = ((salience + (mask + 1e-6).log()).softmax(dim=1) * guesses).sum(dim=1)
        loss, slots = guess.new_zeros(()), guess.split([len(COLORS), len(SHAPES)], dim=1)
        for logits, words in zip(slots, _WORDS, strict=True):
            said = (tokens[:, :, None] == tokens.new_tensor(words)).any(dim=1)  # or none of them
            loss = loss - (logits.log_softmax(dim=1) * said).sum()
        return loss / max(len(maps), 1)
