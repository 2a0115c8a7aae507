"""An episode's room, as a map that Doom can load: one sector in the text format UDMF."""

import struct

from sgnrelated.doom.rooms import CLASSES, SIDE, Room

_CORNERS = ((0, 0), (0, SIDE), (SIDE, SIDE), (SIDE, 0))  # clockwise, so that the walls face in
_PLAYER = 1  # the editor number of the player's start
_SECTOR = (
    'sector { heightceiling = 104; lightlevel = 210; texturefloor = "FLAT1"; '
    'textureceiling = "CEIL4_1"; }'
)


def _thing(number: int, x: int, y: int, angle: int = 0) -> str:
    place = f"x = {x}.0; y = {y}.0; angle = {angle};"
    return f"thing {{ type = {number}; {place} single = true; skill3 = true; }}"


def map_file(room: Room) -> bytes:
    """A WAD: a header, the lumps' contents, and a directory of the lumps."""
    blocks = ['namespace = "zdoom";', _SECTOR, _thing(_PLAYER, *room.start, room.heading)]
    blocks += [_thing(CLASSES[name], x, y) for name, x, y in room.objects]
    for n, (x, y) in enumerate(_CORNERS):
        blocks += [
            f"vertex {{ x = {x}.0; y = {y}.0; }}",
            'sidedef { sector = 0; texturemiddle = "GSTONE1"; }',
            f"linedef {{ v1 = {n}; v2 = {(n + 1) % 4}; sidefront = {n}; blocking = true; }}",
        ]
    text = "\n".join(blocks).encode()
    lumps = ((b"MAP01", 0), (b"TEXTMAP", len(text)), (b"ENDMAP", 0))
    directory = b"".join(struct.pack("<ii8s", 12, size, name) for name, size in lumps)
    return struct.pack("<4sii", b"PWAD", len(lumps), 12 + len(text)) + text + directory
