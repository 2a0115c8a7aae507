"""The object-centric agent: detect, glimpse, read, keep a list, and act on what the list says.

It knows its own camera and body, and nothing of the room or of any word.
"""

import math
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from sgnutils import parts
from sgnutils.models.detector import GLIMPSE, Camera, Detector, cut_glimpses, peaks
from sgnutils.models.object_list import SLOTS, InView, ObjectList
from sgnutils.models.odometer import Body, DeadReckoning
from sgnutils.models.reader import READINGS, WHERE, Reader, best_that_fits, one_score
from sgnutils.rl.protocols import Outputs, Tensors
from sgnutils.rl.torch_state import torch_defaults, with_gradients
from sgnutils.task.compiled import compiled

_SECTORS = 12  # directions around the agent
_AT_ONCE = 96  # images; more would not stay in the processor's cache
_METRES = 4.0  # keeps inputs near 1
_FIXED_DEPTH = 3.0  # metres; with glimpse=False, every window is cut as if its object stood there


class Sightings(NamedTuple):
    owner: np.ndarray  # the agent that made each
    slot: np.ndarray  # in its list
    ahead: np.ndarray  # its place, from where the agent stood
    glimpse: np.ndarray
    where: np.ndarray


class Controller(nn.Module):
    """A small actor and critic on the list's description [..., inputs]."""

    def __init__(self, inputs: int, actions: int) -> None:
        super().__init__()
        self.for_actions, self.for_value = (
            nn.Sequential(nn.Linear(inputs, 128), nn.ReLU(), nn.Linear(128, 64), nn.ReLU())
            for _ in range(2)
        )
        self.actor, self.critic = nn.Linear(64, actions), nn.Linear(64, 1)
        with torch.no_grad():
            self.actor.weight *= 0.01

    def forward(self, description: Tensor) -> tuple[Tensor, Tensor]:
        value = self.critic(self.for_value(description))[..., 0]
        return self.actor(self.for_actions(description)), value


class ObjectPolicy(nn.Module):
    """Three networks that learn apart. PPO's gradient reaches only the controller."""

    def __init__(self, settings: Any, camera: Camera, body: Body) -> None:
        super().__init__()
        self.settings, self.camera, self.body = settings, camera, body
        self.words = len(settings.vocabulary)
        self.make_list = self._part("object_list", merging=ObjectList, in_view=InView)
        self.compare = self._part("comparison", best_that_fits=best_that_fits, one_score=one_score)
        with parts.expecting("a detector is built as Detector(camera)"):
            self.detector = self._part("detector", columns=Detector)(camera)
        with parts.expecting("a reader is built as Reader(words)"):
            self.reader = self._part("reader", words=Reader)(self.words)
        inputs = self._try_the_parts()
        with parts.expecting("a controller is built as Controller(inputs, actions)"):
            self.controller = self._part("controller", dense=Controller)(inputs, len(body.steps))
        # Walking is likelier than turning at first, or few early episodes would reach an object.
        self.forward_bias: Tensor
        self.register_buffer("forward_bias", 0.7 * torch.tensor(body.steps).gt(0), persistent=False)

    def _part(self, setting: str, **built_in: Any) -> Any:
        return parts.find(setting, getattr(self.settings, setting), built_in)

    @torch.no_grad()
    def _try_the_parts(self) -> int:
        """Returns the length of a description."""
        images = np.zeros((2, self.camera.height, self.camera.width, 3), np.uint8)
        tokens, glimpses = np.ones((2, 1), np.int64), torch.zeros(2, *GLIMPSE, 3, dtype=torch.uint8)
        with parts.expecting("a detector returns four numbers for each column, [4, N, columns]"):
            _require_shape(
                self.detector(torch.tensor(self.camera.floor_rows(images)))[..., 0], 4, 2
            )
        with parts.expecting(
            "reader(glimpses, where, tokens) returns readings and trust, [N, 2, 3]"
        ):
            _require_shape(
                self.reader(glimpses, torch.zeros(2, WHERE), torch.tensor(tokens)),
                2,
                2,
                len(READINGS),
            )
        with parts.expecting("comparison(fits, score) returns a probability for each object"):
            with with_gradients():
                chance = self.compare(*torch.full((2, 3, SLOTS), 0.5, requires_grad=True))
            _require_shape(chance, 3, SLOTS)
            if not chance.requires_grad:
                raise TypeError("they had no gradient, so the reader could not learn")
        with parts.expecting(
            "a list is built as List(agents, camera), and acts as ObjectList does"
        ):
            return Tracker(self, 2).look(images, tokens)["description"].shape[1]

    def blank_memory(self, n: int) -> Tensor:
        return torch.zeros(n, 0)  # a Tracker does the remembering

    def forward(self, observation: Tensors, first: Tensor, memory: Tensor) -> Outputs:
        logits, value = self.controller(observation["description"])
        return Outputs(logits + self.forward_bias, value, memory)


def _require_shape(tensor: Tensor, *shape: int) -> None:
    if tensor.shape != shape:
        raise TypeError(f"a trial gave the shape {list(tensor.shape)} in place of {list(shape)}")


class Tracker(DeadReckoning):
    """What some agents know of their episodes. Call `look`, and then set `action`, in turn."""

    def __init__(self, policy: ObjectPolicy, agents: int) -> None:
        super().__init__(policy.body, agents)
        self.policy, self.objects = policy, policy.make_list(agents, policy.camera)
        self.chance = np.zeros((agents, SLOTS))  # that each object is the one meant
        self._looked_from = np.full((agents, _SECTORS), np.nan, complex)
        self._first_ray = np.full((agents, SLOTS), np.nan, complex)
        self._parallax = np.zeros((agents, SLOTS))  # radians between its first ray and the others

    def reset(self, which: np.ndarray) -> None:
        super().reset(which)
        self.objects.evidence[which] = 0
        self._looked_from[which] = self._first_ray[which] = np.nan

    @torch.no_grad()
    @torch_defaults()
    def look(
        self, images: np.ndarray, tokens: np.ndarray, agents: Any = slice(None)
    ) -> dict[str, np.ndarray]:
        """Take in the images of these agents, and return the controller's input for each."""
        policy, camera = self.policy, self.policy.camera
        agents = np.arange(len(self.steps))[agents]
        self.move(agents)
        self.see(images, agents)
        pieces = np.split(camera.floor_rows(images), range(_AT_ONCE, len(images), _AT_ONCE))
        found = torch.cat([self._run(policy.detector, piece) for piece in pieces], dim=1)
        image, ahead, error = peaks(found.cpu().numpy())
        whole = abs(ahead.imag) < 0.85 * camera.widest * ahead.real  # not cut off by the edge
        image, ahead, error = image[whole], ahead[whole], error[whole]
        place = ahead if policy.settings.glimpse else ahead * _FIXED_DEPTH / ahead.real
        glimpse = cut_glimpses(images, image, place, camera.focal, camera.elevation, camera.window)
        where = self._where(owner := agents[image], ahead, error)
        read = self._run(policy.reader, glimpse, where, tokens[image]).cpu().numpy()
        slot = self.objects.update(self.position, self.heading, owner, ahead, error, read)
        self.sightings = Sightings(owner, slot, ahead, glimpse, where)

        fit, score, reach = np.moveaxis(self.objects.readings, 2, 0)
        fits = np.exp(fit) * self.objects.there
        self.chance = policy.compare(
            torch.tensor(fits).float(), torch.tensor(score).float()
        ).numpy()
        said = np.zeros((len(agents), policy.words), np.float32)
        np.put_along_axis(said, tokens, 1, axis=1)
        return {
            "description": np.hstack([self._describe(fits, reach)[agents], said]),
            # A step that has just met a wall would meet it again.
            "action_mask": ~(self.blocked[agents, None] & np.array(policy.body.steps, bool)),
        }

    def _run(self, network: nn.Module, *arrays: np.ndarray) -> Any:
        device = next(self.policy.parameters()).device
        return network(*(torch.from_numpy(array).to(device) for array in arrays))

    def _where(self, owner: np.ndarray, ahead: np.ndarray, error: np.ndarray) -> np.ndarray:
        """A find's place from the start, and how it was seen, which says how it may be off."""
        ray = ahead * self.heading[owner]
        place = (self.position[owner] + ray) / _METRES
        along = np.cos(np.angle(ray * place.conj()))
        seen = ahead.real / _METRES - 1, abs(ahead.imag) / ahead.real, along, 2 * error
        return np.stack(
            [abs(place) - 1, place.real / 2, place.imag / 2, *seen], 1, dtype=np.float32
        )

    def _describe(self, fits: np.ndarray, reach: np.ndarray) -> np.ndarray:
        """All is told from where the agent stands and looks."""
        there, everyone = self.objects.there, np.arange(len(fits))
        rays = self.objects.place - self.position[:, None]
        relative = rays * self.heading.conj()[:, None] * there
        ranked = np.argsort(np.where(there, -self.chance, 1), axis=1)
        best, second = (everyone, ranked[:, 0]), (everyone, ranked[:, 1])
        goal, others = relative[best], there.copy()
        others[best] = False
        far, home = abs(goal), -self.position * self.heading.conj()
        middle = relative.sum(axis=1) / np.maximum(there.sum(axis=1), 1)
        looked, looked_near = self._looked()
        hiding = self._hiding(rays, relative, there)
        facts = [
            # The likeliest object, and how sure that is.
            *(there[best], goal.real / (far + 1e-6), goal.imag / (far + 1e-6), far / _METRES),
            *(goal.imag.clip(-2, 2), (abs(goal.imag) - reach[best]).clip(-1, 1) * (goal.real > 0)),
            *(self.chance[best], self.chance[second], fits[best], fits.sum(axis=1) / 2),
            self.chance[best] / (self.chance.sum(axis=1) + 1e-6),
            self.objects.evidence[best].clip(0, 3) / 3,
            # The other objects, and what stands in the way.
            *(there.sum(axis=1) / 3, middle.real / _METRES, middle.imag / _METRES),
            *_in_the_way(relative, reach, others, np.where(there[best], far, 3.0)).T,
            # What it may not have seen yet.
            *(*looked.T, *looked_near.T, looked.mean(axis=1), looked.min(axis=1)),
            *(*hiding.T, hiding.sum(axis=1) / 3),
            # Its own past.
            *(home.real / _METRES, home.imag / _METRES, self.blocked),
            2 * self.steps / self.policy.settings.max_steps,
            *(self.action == action for action in range(len(self.policy.body.steps))),
        ]
        if self.policy.body.gains:
            drift = self.drift * self.heading.conj()
            facts += [drift.real, drift.imag, np.angle(goal - drift).clip(-0.5, 0.5) * 2]
        return np.stack(facts, axis=1, dtype=np.float32)

    def _looked(self) -> tuple[np.ndarray, np.ndarray]:
        """For each direction from the heading on: whether it has been faced, and how near here."""
        rows, facing = np.arange(len(self.steps))[:, None], _sector(self.heading)[:, None]
        side = int(math.atan(self.policy.camera.widest) / (2 * math.pi) * _SECTORS)
        self._looked_from[rows, (facing + np.arange(-side, side + 1)) % _SECTORS] = self.position[
            :, None
        ]
        away = abs(
            self._looked_from[rows, (facing + np.arange(_SECTORS)) % _SECTORS]
            - self.position[:, None]
        )
        return ~np.isnan(away), np.nan_to_num(np.exp(-away / 2))

    def _hiding(self, rays: np.ndarray, relative: np.ndarray, there: np.ndarray) -> np.ndarray:
        """For each direction: what stands behind an object is unknown until seen from two sides."""
        known = (self.objects.sightings > 1) & ~np.isnan(self._first_ray)
        self._first_ray = np.where(known, self._first_ray, np.where(there, rays, np.nan))
        in_view = abs(relative.imag) < 0.9 * self.policy.camera.widest * relative.real
        turned = abs(np.angle(rays * self._first_ray.conj())) * in_view
        self._parallax = np.where(known, np.maximum(self._parallax, turned), 0)
        hiding, (agent, slot) = np.zeros((len(rays), _SECTORS)), there.nonzero()
        unknown = np.exp(-self._parallax[agent, slot] / 0.25)
        np.maximum.at(hiding, (agent, _sector(relative[agent, slot])), unknown)
        return hiding


def _sector(direction: np.ndarray) -> np.ndarray:
    return np.round(np.angle(direction) / (2 * np.pi) * _SECTORS + 1e-6).astype(int) % _SECTORS


@compiled
def _in_the_way(
    relative: np.ndarray, reach: np.ndarray, others: np.ndarray, far: np.ndarray
) -> np.ndarray:
    """For each direction, how nearly a short walk and a long one would touch another object."""
    danger = np.zeros((len(far), 2, _SECTORS))
    turns = np.exp(-2j * np.pi / _SECTORS * np.arange(_SECTORS))
    for agent, slot in np.argwhere(others):
        for sector, turn in enumerate(turns):
            it = relative[agent, slot] * turn
            if it.real > 0:
                for walk, length in enumerate((0.6, min(far[agent], 2.5))):
                    gap = math.sqrt(it.imag**2 + max(it.real - length, 0) ** 2) - reach[agent, slot]
                    danger[agent, walk, sector] = max(
                        danger[agent, walk, sector], min(1 - gap / 0.6, 2)
                    )
    return danger.reshape(len(far), -1)
