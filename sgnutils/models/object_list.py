"""The list of objects: sightings from many steps, merged in the frame of the episode's start."""

import math

import numpy as np

from sgnutils.models.detector import Camera
from sgnutils.models.reader import READINGS
from sgnutils.task.compiled import compiled

SLOTS = 10
_MOST_EVIDENCE, _MISSED = 4.0, 0.6  # a sighting adds 1


class ObjectList:
    """One list for each of several agents. Arrays are [agent, slot]."""

    def __init__(self, agents: int, camera: Camera) -> None:
        self.camera = camera
        self.place = np.zeros((agents, SLOTS), complex)
        self.evidence = np.zeros((agents, SLOTS))  # a slot with none is empty
        self.sightings = np.zeros((agents, SLOTS), np.int64)
        self.in_view = np.zeros((agents, SLOTS), bool)
        self._weight = np.zeros((agents, SLOTS))  # of the place: the sum of 1 / error²
        self._sums = np.zeros(
            (agents, SLOTS, 2, len(READINGS))
        )  # of readings * trust, and of trust

    @property
    def there(self) -> np.ndarray:
        """The objects that the agent may choose among."""
        return self.evidence > 0

    @property
    def readings(self) -> np.ndarray:
        """[agent, slot, reading]: the mean of each object's sightings, weighted by their trust."""
        return self._sums[:, :, 0] / (self._sums[:, :, 1] + 1e-9)

    def update(
        self,
        position: np.ndarray,
        heading: np.ndarray,
        owner: np.ndarray,
        ahead: np.ndarray,
        error: np.ndarray,
        read: np.ndarray,
    ) -> np.ndarray:
        """Add one step's finds, and return the slot of each.

        `owner` has the agent of each find, `ahead` its place from there, `error` how far off
        that may be, and `read` its readings.
        """
        ray = ahead * heading[owner]
        state = self.place, self.evidence, self.sightings, self._weight, self._sums
        slots = _merge(*state, owner, position[owner], ray, error, read)
        self.in_view[:] = False
        self.in_view[owner, slots] = True
        relative = (self.place - position[:, None]) * heading.conj()[:, None]
        floor = self.camera.elevation * self.camera.focal / (self.camera.height / 2)
        _doubt_the_missing(
            self.evidence, relative, self.in_view, 0.8 * floor, 0.78 * self.camera.widest
        )
        return slots


class InView(ObjectList):
    """For an ablation: the agent acts only on what is in view. Its reader learns as before."""

    @property
    def there(self) -> np.ndarray:
        return self.in_view


@compiled
def _merge(
    places: np.ndarray,
    evidence: np.ndarray,
    sightings: np.ndarray,
    weights: np.ndarray,
    sums: np.ndarray,
    owner: np.ndarray,
    position: np.ndarray,
    ray: np.ndarray,
    errors: np.ndarray,
    read: np.ndarray,
) -> np.ndarray:
    """A find joins the nearest object within its error, or else takes the most doubtful slot."""
    slots = np.empty(len(owner), np.int64)
    for find, agent in enumerate(owner):
        place, far = position[find] + ray[find], abs(ray[find])
        nearest, slot = 1.0, -1
        for other in range(SLOTS):
            if evidence[agent, other] > 0:
                off = (places[agent, other] - place) * ray[find].conjugate() / far
                slack = math.sqrt(errors[find] ** 2 + 1 / weights[agent, other])
                gap = math.hypot(off.real / (0.8 + 2.5 * slack), off.imag / (0.8 + slack))
                if gap < nearest:
                    nearest, slot = gap, other
        if slot < 0:
            slot = evidence[agent].argmin()
            places[agent, slot] = evidence[agent, slot] = weights[agent, slot] = 0
            sightings[agent, slot], sums[agent, slot] = 0, 0
        at, weight = (agent, slot), errors[find] ** -2
        weights[at] += weight
        places[at] += (place - places[at]) * weight / weights[at]
        evidence[at] = min(evidence[at] + 1, _MOST_EVIDENCE)
        sightings[at] += 1
        for reading in range(read.shape[2]):
            sums[agent, slot, 0, reading] += read[find, 0, reading] * read[find, 1, reading]
            sums[agent, slot, 1, reading] += read[find, 1, reading]
        slots[find] = slot
    return slots


@compiled
def _doubt_the_missing(
    evidence: np.ndarray, relative: np.ndarray, seen: np.ndarray, nearest: float, widest: float
) -> None:
    """An object loses evidence if it is in plain view and is not found, and all if walked over."""
    for agent, slot in np.argwhere((evidence > 0) & ~seen):
        it, hidden = relative[agent, slot], False
        if abs(it) < 0.3:
            evidence[agent, slot] = 0
        elif it.real > nearest and abs(it.imag) < widest * it.real:
            for other, front in enumerate(relative[agent]):
                in_line = abs(front.imag - it.imag * front.real / it.real) < 1
                hidden |= seen[agent, other] and front.real < it.real - 1 and in_line
            evidence[agent, slot] -= 0.0 if hidden else _MISSED
