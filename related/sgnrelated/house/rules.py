"""The state of a house, and CHALET's rules. Nothing here needs OpenGL."""

import copy
import functools
import math
from dataclasses import dataclass
from itertools import takewhile
from typing import Any, NamedTuple

import numpy as np

from sgnrelated.house.history import History
from sgnrelated.house.kinds import (
    FACINGS,
    KINDS,
    NOBODY,
    OWNER,
    SLIDE,
    TYPES,
    Thing,
    box_of,
    can,
    overlapping,
    solids_of,
    turned,
)
from sgnrelated.house.layout import DOOR_HEIGHT, Layout, load_layout
from sgnrelated.house.rays import EYE, Pose, sense
from sgnutils.checked import Checked, abbreviated, bounded, checked_number, not_among
from sgnutils.files import PathLike
from sgnutils.task.render import reference

MOVES = {"move-forward": 0, "move-back": 180, "strafe-right": -90, "strafe-left": 90}  # degrees
ACTIONS = (*MOVES, "look-left", "look-right", "look-up", "look-down", "interact")
CALLS = ("act", "add", "remove", "replace", "stand")  # all that can change a house
REACH, CARRIED_AT, BODY = 2.0, 1.5, 0.2  # metres. The body is a square, twice BODY across.
STEEPEST, WALKING_PITCH = 75, -15.0


@dataclass(frozen=True, kw_only=True)
class StepSizes(Checked):
    move: float = bounded(0.25, 0.01, 2)  # metres
    turn: float = bounded(30.0, 0.1, 180)  # degrees
    tilt: float = bounded(15.0, 0.1, STEEPEST)
    pull: float = bounded(0.25, 0.01, 1)  # the share of a door's travel


class Interaction(NamedTuple):
    verb: str  # pick, place, open, close, switch or slice
    thing: int
    room: str = ""  # this and the place are where a "place" left it
    place: tuple[float, ...] = ()


@functools.cache
def _scene() -> Any:
    return reference.start_opengl("sgnrelated.house.scene", "A house's rules need no OpenGL.")


@functools.lru_cache(maxsize=64)
def _footprints(layout: Layout, furniture: tuple[Any, ...]) -> np.ndarray:
    walls = layout.walls[(layout.walls[:, 4] > 0) & (layout.walls[:, 1] < DOOR_HEIGHT), :6]
    return np.vstack([walls, *(box_of(Thing(*piece)) for piece in furniture)])


def picture_size(width: int, height: int) -> tuple[int, int]:
    width = checked_number("width", width, int, 1, 1024)
    return width, checked_number("height", height, int, 1, 1024)


class House:
    """`things` holds the objects by number. `source` is a shipped name or a house's file."""

    def __init__(self, source: PathLike | Layout = "alder", **step_sizes: float) -> None:
        self.layout = source if isinstance(source, Layout) else load_layout(source)
        self.sizes = StepSizes().replace(**step_sizes)
        self.things: dict[int, Thing] = {}
        self.holding = self.pulling = NOBODY
        self.interactions = History()
        self.log = History()  # every call that changed the house, for a replay
        self.failure = ""  # why the last action failed, if it did
        self.next_number, self.solids, self._pulled = 0, self.layout.walls, ""
        (x, z), line = self.layout.start
        try:
            for thing, line, held in self.layout.furniture:
                number = self._create(thing)
                for line in held:
                    self.add(line.text().lower(), number)
            line = self.layout.start[1]
            self.stand(x, z)
        except ValueError as error:
            raise line.fault(str(error).removeprefix(f"{line.where}: ")) from None
        self.log = History()

    def copy(self) -> "House":
        twin = copy.copy(self)
        twin.things, twin.interactions = dict(self.things), self.interactions.copy()
        twin.log = self.log.copy()
        return twin

    def state(self) -> dict[str, Any]:
        """The agent and every object, as plain values."""
        things = [
            {
                "number": n,
                **thing._asdict(),
                "facing": FACINGS[thing.facing],
                "marks": sorted(thing.marks),
            }
            for n, thing in self.things.items()
        ]
        hand = {"holding": self.holding, "pulling": self.pulling}
        room = self.layout.room_at(*self.pose[:2])
        return {"agent": self.pose._asdict() | hand | {"room": room}, "things": things}

    def find(self, kind: str) -> list[int]:
        """The numbers of the objects of a type."""
        if kind not in TYPES:
            raise not_among("type", kind, TYPES)
        return [number for number, thing in self.things.items() if thing.kind == kind]

    def holders(self, number: int) -> list[int]:
        """What an object stands on or in, what that stands on, and so on."""
        parent = self.things[number].parent
        return [] if parent == NOBODY else [parent, *self.holders(parent)]

    def places(self, number: int) -> list[int]:
        """Its holders up to the first that is fixed. What is in a microwave is on no counter."""
        holders = self.holders(number)
        carriers = takewhile(lambda holder: can(self.things[holder].kind, "carry"), holders)
        return holders[: len([*carriers]) + 1]

    def contents(self, number: int) -> list[int]:
        children = [other for other, thing in self.things.items() if thing.parent == number]
        return children + [deeper for child in children for deeper in self.contents(child)]

    def sense(self, width: int = 1, height: int = 1) -> tuple[np.ndarray, np.ndarray]:
        """For each pixel of the view, its depth and its object's number, or -1 for none."""
        return sense(self.solids, self.pose, *picture_size(width, height))

    def picture(self, width: int = 320, height: int = 240) -> np.ndarray:
        """The first-person view, drawn by Miniworld. What is carried floats at the lower right."""
        reference.refuse_forks()
        width, height = picture_size(width, height)
        solids = [self.solids[len(self.layout.walls) :]]
        for number in self._carried():
            hand = self.pose.eye + (0.55, 0.27, -0.33) @ self.pose.axes
            solids.append(
                solids_of(self.things[number].moved(hand - self.things[self.holding].place))
            )
        return _scene().look(self.layout, np.concatenate(solids), self.pose, width, height)

    def stand(self, x: float, z: float, heading: float = 0, pitch: float = WALKING_PITCH) -> None:
        """Put the agent somewhere."""
        x, z, heading = (checked_number("a pose", n, float, -360, 360) for n in (x, z, heading))
        pitch = checked_number("pitch", pitch, float, -STEEPEST, STEEPEST)
        if not self.layout.room_at(x, z) or self._blocked(x, z, x, z):
            raise ValueError(f"the agent cannot stand at x={x}, z={z}: it is not open floor")
        self.pose, self.pulling = Pose(x, z, heading % 360, pitch), NOBODY
        self.log.append(["stand", *self.pose])

    def add(self, kind: str, on: int, at: Any = None, facing: str = "", surface: int = 0) -> int:
        """Stand a new object on a surface of object `on`, and return its number.

        `at` is two shares from 0 to 1: from left to right, and from back to front. The default
        is the first free spot.
        """
        self.find(kind)
        host = self.things[on := self._known(on)]
        if not len(surfaces := KINDS[host.kind].surfaces):
            raise ValueError(f"the {host.kind} has no surface")
        x, y, z, width, depth = surfaces[
            surface := checked_number("surface", surface, int, 0, len(surfaces) - 1)
        ]
        if facing not in ("", *FACINGS):
            raise not_among("facing", facing, FACINGS)
        if at is not None and (not isinstance(at, list | tuple) or len(at) != 2):
            raise ValueError(f"at takes two numbers from 0 to 1, not {abbreviated(at)}")
        at = at and [checked_number("at", share, float, 0, 1) for share in at]
        thing = Thing(kind, host.place, FACINGS.index(facing) if facing else host.facing, on)
        size = np.ptp(box_of(thing).reshape(2, 3), axis=0)
        spare = (width, 0, depth) - abs(turned(size, host.facing))
        z += SLIDE * host.opened * (host.kind == "drawer")
        for u, v in [at] if at else [(u / 8, v / 2) for v in (1, 2, 0) for u in range(9)]:
            offset = (x, y, z) + spare * (u - 0.5, 0, v - 0.5)
            placed = thing.moved(turned(offset, host.facing))
            if spare[::2].min() >= 0 and self._fits([box_of(placed)], on, self.solids):
                self.log.append(["add", kind, on, at, facing, surface])
                return self._create(placed)
        raise ValueError(
            f"there is no space for the {kind} {'there ' if at else ''}on the {host.kind}"
        )

    def remove(self, number: int) -> None:
        """Take an object out of the house, with all that it holds."""
        gone = [number := self._known(number), *self.contents(number)]
        self.holding, self.pulling = (
            NOBODY if n in gone else n for n in (self.holding, self.pulling)
        )
        self._change(dict.fromkeys(gone))
        self.log.append(["remove", number])

    def replace(self, number: int, kind: str) -> int:
        """Swap an object, with all that it holds, for a new one in the same spot."""
        self.find(kind)
        old, trial = self.things[number := self._known(number)], self.copy()
        if self.holding in (number, *self.holders(number)):
            raise ValueError(f"the {old.kind} is in the agent's hand: put it down first")
        trial.log = History()
        trial.remove(number)
        new = trial._create(Thing(kind, old.place, old.facing, old.parent))
        if trial._blocked(*self.pose[:2], *self.pose[:2]):
            raise ValueError(f"there is no space for the {kind}: the agent stands there")
        vars(self).update(vars(trial), log=self.log)
        self.log.append(["replace", number, kind])
        return new

    def act(self, action: str) -> bool:
        """Take one of the nine actions. If it fails, nothing changes, and `failure` says why."""
        if action not in ACTIONS:
            raise not_among("action", action, ACTIONS)
        self.log.append(["act", action])
        self.failure = ""
        x, z, heading, pitch = self.pose
        if action == "interact":
            return self._interact()
        if action in MOVES:
            angle, length = math.radians(heading + MOVES[action]), self.sizes.move
            x, z = round(x + length * math.cos(angle), 6), round(z - length * math.sin(angle), 6)
            if self._blocked(*self.pose[:2], x, z):
                return self._fail("a wall or a piece of furniture is in the way")
        elif action in ("look-left", "look-right"):
            heading += self.sizes.turn * (1 if action == "look-left" else -1)
        elif self.pulling != NOBODY:
            return self._pull("open" if action == "look-down" else "close")
        elif abs(pitch := pitch + self.sizes.tilt * (1 if action == "look-up" else -1)) > STEEPEST:
            return self._fail("the view tilts no further")
        self.pose, self.pulling = Pose(x, z, round(heading, 6) % 360, round(pitch, 6)), NOBODY
        return True

    def _fail(self, reason: str) -> bool:
        self.failure = reason
        return False

    def _known(self, number: Any) -> int:
        if not isinstance(number, int | np.integer) or number not in self.things:
            raise ValueError(f"the house has no object with the number {abbreviated(number)}")
        return int(number)

    def _change(self, changes: dict[int, Any]) -> None:
        """None removes an object. What the agent carries is left out of the solids."""
        self.things = {n: thing for n, thing in (self.things | changes).items() if thing}
        carried = self._carried()
        own = (solids_of(thing, n) for n, thing in self.things.items() if n not in carried)
        self.solids = np.concatenate([self.layout.walls, *own])

    def _carried(self) -> list[int]:
        return [] if self.holding == NOBODY else [self.holding, *self.contents(self.holding)]

    def _create(self, thing: Thing) -> int:
        number = self.next_number
        if not self._fits([box_of(thing)], thing.parent, self.solids):
            raise ValueError(f"there is no space for the {thing.kind} there")
        made = [thing] + [
            Thing(kind, thing.place, thing.facing, number).moved(turned(at, thing.facing))
            for kind, at in KINDS[thing.kind].fittings.items()
        ]
        self.next_number += len(made)
        self._change(dict(enumerate(made, number)))
        return number

    def _fits(self, boxes: list[np.ndarray], host: int, solids: np.ndarray) -> bool:
        """Clear of the solids, and low enough for the host to close."""
        closes = host != NOBODY and can(self.things[host].kind, "open")
        top = box_of(self.things[host])[4] - 0.03 if closes else math.inf
        return not any(b[4] > top or overlapping(solids, b).any() for b in boxes)

    def _blocked(self, x: float, z: float, to_x: float, to_z: float) -> bool:
        """By the walls, or by the furniture as it stands when closed."""
        if math.dist((x, z), (to_x, to_z)) > 2 * BODY:  # by halves, so that no wall is jumped
            middle = (x + to_x) / 2, (z + to_z) / 2
            return self._blocked(x, z, *middle) or self._blocked(*middle, to_x, to_z)
        body = np.array([to_x - BODY, 0, to_z - BODY, to_x + BODY, EYE, to_z + BODY])
        return bool(overlapping(self.obstacles(), body).any())

    def obstacles(self) -> np.ndarray:
        fixed = (t for t in self.things.values() if not t.place[1] and not can(t.kind, "carry"))
        return _footprints(self.layout, tuple(thing[:3] for thing in fixed))

    def aimed(self, pose: Pose) -> tuple[int, float]:
        """The object in the middle of the view, if it is within reach, and the distance."""
        depth, owner = (part.item() for part in sense(self.solids, pose, 1, 1))
        return owner if depth <= REACH else NOBODY, depth

    def _interact(self) -> bool:
        if self.pulling != NOBODY:
            self.pulling = NOBODY
            return True
        thing = self.things.get(number := self.aimed(self.pose)[0], Thing("", ()))
        if self.holding != NOBODY:
            if can(self.things[self.holding].kind, "cut") and can(thing.kind, "slice"):
                return self._slice(number)
            if not (landed := self.dropped(self.pose)):
                return self._fail(
                    f"there is no space for the {self.things[self.holding].kind} there"
                )
            number, self.holding = self.holding, NOBODY
            place = landed[number].place
            self._did(Interaction("place", number, self.layout.room_at(*place[::2]), place), landed)
        elif can(thing.kind, "carry"):
            self.holding = number
            self._did(Interaction("pick", number), {number: thing._replace(parent=NOBODY)})
        elif can(thing.kind, "switch"):
            self._did(Interaction("switch", number), {number: thing._replace(on=not thing.on)})
        elif can(thing.kind, "open"):
            self.pulling, self._pulled = number, ""
        elif thing.kind:
            return self._fail(f"the {thing.kind} cannot be picked up, switched or opened")
        else:
            return self._fail(f"no object is in the middle of the view, within {REACH:g} m")
        return True

    def dropped(self, pose: Pose) -> dict[int, Thing]:
        """The carried objects as they would come to rest. Empty if the drop is refused."""
        (aimed, depth), held, solids = self.aimed(pose), self.things[self.holding], self.solids
        point = pose.eye + pose.axes[0] * (depth if depth <= REACH else CARRIED_AT)
        if aimed == NOBODY and depth <= REACH and point[1] > 0.01:  # a wall
            return {}
        if aimed != NOBODY and can(kind := self.things[aimed].kind, "carry") and KINDS[kind].takes:
            point = self.things[aimed].place + np.array([0, KINDS[kind].solids[:, 4].max(), 0])
        boxes, over = [box_of(self.things[n]) for n in self._carried()], False
        # It is drawn back towards the agent until it is clear of its neighbours.
        solids = solids[overlapping(solids, np.concatenate([point - (1, 3, 1), point + 1]))]
        for x, y, z in point - np.arange(0, 0.4, 0.04)[:, None] * pose._replace(pitch=0).axes[0]:
            under = (solids[:, 0:3:2] < (x, z)) & (solids[:, 3:6:2] > (x, z))
            if not len(below := solids[under.all(axis=1) & (solids[:, 4] < y + 0.01)]):
                break
            floor, host = below[below[:, 4].argmax(), [4, OWNER]]
            if over and not floor:  # it is not pushed off a table for lack of space
                break
            over, host, shift = floor > 0, int(host), np.subtract((x, floor, z), held.place)
            if host != NOBODY and can((hollow := self.things[host]).kind, "hollow"):
                if can(hollow.kind, "open") and floor == box_of(hollow)[4]:
                    host = NOBODY  # on top of a container is not in it
                elif abs(floor - hollow.place[1] - KINDS[hollow.kind].surfaces[:, 1]).min() > 0.001:
                    continue  # nothing balances on a rim
            if self._fits([box + np.tile(shift, 2) for box in boxes], host, solids):
                landed = {n: self.things[n].moved(shift) for n in self._carried()}
                return landed | {self.holding: landed[self.holding]._replace(parent=host)}
        return {}

    def _slice(self, number: int) -> bool:
        if self.contents(number):
            return self._fail(f"something lies on the {self.things[number].kind}")
        whole = self.things[number]
        aside = turned(np.array([KINDS[whole.kind].solids[0, 3] / 2, 0, 0]), whole.facing)
        half = whole._replace(kind=f"{whole.kind} slice")
        halves = {self.next_number: half.moved(-aside), self.next_number + 1: half.moved(aside)}
        self.next_number += 2
        self._did(Interaction("slice", number), {number: None, **halves})
        return True

    def _pull(self, verb: str) -> bool:
        old, step = self.things[number := self.pulling], self.sizes.pull
        opened = min(max(round(old.opened + (step if verb == "open" else -step), 6), 0.0), 1.0)
        if opened == old.opened:
            return self._fail(f"the {old.kind} is fully {'open' if opened else 'closed'}")
        slid = (0, 0, SLIDE * (opened - old.opened) * (old.kind == "drawer"))
        shift = turned(np.array(slid), old.facing)
        moved = {n: self.things[n].moved(shift) for n in self.contents(number)}
        begun = (
            None if verb == self._pulled else Interaction(verb, number)
        )  # once for all its steps
        self._did(begun, moved | {number: old._replace(opened=opened)})
        self._pulled = verb
        if old.kind == "fridge" and not opened:
            self._mark(number, "cool")
        return True

    def _did(self, interaction: Interaction | None, changes: dict[int, Any]) -> None:
        if interaction:
            self.interactions.append(interaction)
        self._change(changes)
        for switch in [thing for thing in self.things.values() if thing.on]:
            host = self.things.get(switch.parent, Thing("", ()))
            if (work := (switch.kind, host.kind)) == ("faucet", "sink"):
                self._mark(switch.parent, "clean")
            elif work == ("dial", "microwave") and not host.opened:
                self._mark(switch.parent, "heat")

    def _mark(self, host: int, mark: str) -> None:
        for number in self.contents(host):
            if can((thing := self.things[number]).kind, "carry"):
                self.things[number] = thing._replace(marks=thing.marks | {mark})
