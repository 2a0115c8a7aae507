"""The Doom task of Chaplot et al. (2018), on the ViZDoom engine. See docs/doom.md."""

from sgnutils.related.doom.engine import EngineDied, EngineUnavailable
from sgnutils.related.doom.rooms import Room, frozen_rooms, sentences

__all__ = ["EngineDied", "EngineUnavailable", "Room", "frozen_rooms", "sentences"]
