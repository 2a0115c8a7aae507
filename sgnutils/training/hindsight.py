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

from sgnutils import rl
from sgnutils._provenance import warn
from sgnutils.models.odometer import _pose
from sgnutils.rl.protocols import Tensors
from sgnutils.rl.rollout import Rollout
from sgnutils.task import rewards
from sgnutils.task.grammar import VOCABULARY
from sgnutils.task.room import COLORS, SHAPES, focal_length
from sgnutils.training.settings import Settings

_AHEAD = 1.0  # metres from the last pose to the touched object's centre, roughly
_NEAREST = 1.4  # metres; any closer, and the object fills the view
_HALF_WIDTH, _EDGE = 0.9, 0.15  # metres: of the mask, and of its soft edge
_WORDS = [[VOCABULARY.index(word) for word in words] for words in (COLORS, SHAPES)]


def touched_place(odometry: Tensor, last: Tensor) -> Tensor:
    """Where the object lies from each pose, as ahead + i * left, given the episode's last pose."""
    (position, heading), (end, last_heading) = _pose(odometry), _pose(last)
    return (end + _AHEAD * last_heading - position) * heading.conj()


def column_mask(place: Tensor, columns: int, settings: Settings) -> Tensor:
    """[frames, columns]: near 1 for the image columns whose ray passes close to the place."""
    left = (0.5 - (torch.arange(columns, device=place.device) + 0.5) / columns) * settings.obs_width
    angle = torch.atan(left / focal_length(settings.obs_height))
    miss = place.imag[:, None] * angle.cos() - place.real[:, None] * angle.sin()
    return torch.sigmoid((_HALF_WIDTH - miss.abs()) / _EDGE)


class Hindsight(rl.ExtraLoss):
    def __init__(self, policy: Any, settings: Settings) -> None:
        super().__init__()
        self._policy, self._settings = (policy,), settings  # in a tuple, it is no submodule
        fused = policy.fused_shape[0]
        # Both heads serve training only. The first stands in where there is no column attention.
        self.rate = nn.Sequential(nn.Linear(fused, fused), nn.ReLU(), nn.Linear(fused, 1))
        self.name_it = nn.Linear(policy._maps_shape[0], len(COLORS) + len(SHAPES) + 1)
        longest = settings.max_steps + settings.rollout_steps
        self._length = max(settings.hindsight_frames // settings.num_envs, longest)
        self._frames: dict[str, np.ndarray] = {}  # a ring of [step, environment, ...]
        self.start(0)

    def start(self, steps: int) -> None:
        """The frames are dropped at a checkpoint, which is too small to hold them."""
        shape = self._length, self._settings.num_envs
        self._place = torch.zeros(shape, dtype=torch.complex64)  # 0 while it is not known
        self._won = torch.zeros(shape, dtype=torch.bool)
        self._now, self._began = 0, torch.zeros(shape[1], dtype=torch.int64)

    def see(self, rollout: Rollout, progress: float) -> dict[str, float]:
        """Keep the frames, and label those of each episode that ended at an object."""
        settings, ring = self._settings, self._frames
        slots = np.arange(self._now, self._now + rollout.done.shape[1]) % self._length
        for name, tensor in rollout.observation.items():
            part = tensor.cpu().numpy().swapaxes(0, 1)
            if name not in ring:
                ring[name] = np.zeros((self._length, *part.shape[1:]), part.dtype)
            ring[name][slots] = part
        self._place[slots], odometry = 0, torch.from_numpy(ring["odometry"])
        won = rollout.reward.cpu() > settings.reward_scale * rewards.SUCCESS_REWARD / 2
        for t, (touched, done) in enumerate(
            zip(rollout.terminated.T.cpu(), rollout.done.T.cpu(), strict=True)
        ):
            slot = self._now % self._length
            ago = torch.arange(settings.max_steps)[:, None]
            ago, env = (touched & (ago <= self._now - self._began)).nonzero().T
            past = (self._now - ago) % self._length
            self._place[past, env] = touched_place(odometry[past, env], odometry[slot, env])
            self._won[past, env] = won[env, t]
            self._now += 1
            self._began[done] = self._now
        half_view = math.atan(settings.obs_width / 2 / focal_length(settings.obs_height))
        in_view = (self._place.real > _NEAREST) & (self._place.angle().abs() < half_view)
        self._usable = in_view.nonzero()
        if len(self._usable) > 10_000 and not self._won.any():
            warn(f"Hindsight finds no win: a last reward above {rewards.SUCCESS_REWARD / 2:g}")
        return {}

    def forward(self, outputs: Any, batch: Tensors) -> Tensors:
        (policy,), settings, device = self._policy, self._settings, outputs.value.device
        weights = {"location_loss": settings.location_weight, "word_loss": settings.word_weight}
        if len(self._usable) < 4 * settings.hindsight_batch:  # so few would be learned by heart
            return {}
        drawn = tuple(self._usable[torch.randint(len(self._usable), [settings.hindsight_batch])].T)
        frames = {
            name: torch.as_tensor(ring[drawn[0].numpy(), drawn[1].numpy()], device=device)
            for name, ring in self._frames.items()
        }
        place, won = self._place[drawn].to(device), self._won[drawn].to(device)
        sentence = policy.language(frames["instruction"])
        maps = policy.vision(frames["image"], sentence)

        # Location: attention falls on the touched object if, and only if, it was the one meant.
        columns = policy.gate(maps, sentence).amax(dim=2).transpose(1, 2)
        if policy.spotlight:
            context = [sentence, frames["odometry"]] if settings.odometry else [sentence]
            scores = policy.spotlight(columns, torch.cat(context, dim=1))[2]
        else:
            scores = F.pad(4 * self.rate(columns).squeeze(2), (0, 1))
        attention = scores.softmax(dim=1)[:, :-1]  # the last score means "nothing here fits"
        inside = (attention * column_mask(place, columns.shape[1], settings)).sum(dim=1)
        terms = {"location_loss": F.binary_cross_entropy(inside.clamp(1e-3, 1 - 1e-3), won.float())}

        # Words: after a win, the object there has the sentence's colour and shape.
        guesses, salience = self.name_it(maps[won].amax(dim=2).transpose(1, 2)).tensor_split(
            [-1], 2
        )
        mask = column_mask(place[won], maps.shape[3], settings)[:, :, None]
        guess = ((salience + (mask + 1e-6).log()).softmax(dim=1) * guesses).sum(dim=1)
        loss = guess.new_zeros(())
        for logits, words in zip(
            guess.split([len(COLORS), len(SHAPES)], dim=1), _WORDS, strict=True
        ):
            said = (
                frames["instruction"][won][:, :, None] == won.new_tensor(words, dtype=torch.int64)
            ).any(dim=1)
            loss = loss - (logits.log_softmax(dim=1) * said).sum()
        terms["word_loss"] = loss / won.sum().clamp(min=1)
        return {name: weights[name] * term for name, term in terms.items() if weights[name]}
