"""The Doom task of Chaplot et al. (2018), on the ViZDoom engine. See docs/doom.md."""

from sgnrelated.doom.engine import EngineDied, EngineUnavailable
from sgnrelated.doom.rooms import Room, frozen_rooms, sentences

__all__ = ["EngineDied", "EngineUnavailable", "Room", "frozen_rooms", "sentences"]
