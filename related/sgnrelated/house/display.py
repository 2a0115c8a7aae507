"""A house's map beside the first-person view."""

import io
from collections.abc import Iterable

import matplotlib as mpl
import numpy as np
from IPython.display import Image
from PIL import Image as Pillow
from PIL import ImageDraw, ImageFont

from sgnrelated.house.kinds import BOX, COLOR, SHAPE
from sgnrelated.house.layout import DOOR_HEIGHT, ROOMS
from sgnrelated.house.rules import House

_WIDTH, _HEIGHT = 400, 300


def draw(house: House, caption: str = "", trail: Iterable[House] = ()) -> Pillow.Image:
    """The view, with a cross where `interact` aims, and a map. North is up."""
    sheet = Pillow.new("RGB", (2 * _WIDTH, _HEIGHT + 22), "white")
    sheet.paste(Pillow.fromarray(house.picture(_WIDTH, _HEIGHT)))
    pen = ImageDraw.Draw(sheet)
    pen.font = ImageFont.truetype(f"{mpl.get_data_path()}/fonts/ttf/DejaVuSans.ttf", 12)
    pen.text(
        (_WIDTH / 2, _HEIGHT / 2), "+", "white", anchor="mm", stroke_width=1, stroke_fill="black"
    )
    pen.text((4, _HEIGHT + 4), caption, "black")
    rooms = {name: spans.T for name, spans in house.layout.rooms.items()}
    scale = ((_WIDTH - 20, _HEIGHT - 4) / np.max([*rooms.values()], axis=(0, 1))).min()

    def at(*points: object) -> list[float]:
        return (np.reshape(np.array(points), (-1, 2)) * scale + (_WIDTH + 12, 2)).ravel().tolist()

    for name, corners in rooms.items():
        pen.rectangle(at(corners), ROOMS[name][2])
    for solid in house.solids[house.solids[:, 4].argsort(kind="stable")]:
        if 0 <= solid[1] < DOOR_HEIGHT:
            shape = pen.rectangle if solid[SHAPE] == BOX else pen.ellipse
            shape(at(solid[[0, 2, 3, 5]]), tuple(solid[COLOR].astype(int)))
    for name, corners in rooms.items():
        middle = tuple(at(corners.mean(axis=0)))
        pen.text(middle, name, "black", anchor="mm", stroke_width=2, stroke_fill="white")  # type: ignore[arg-type]
    pen.line(at(*(state.pose[:2] for state in (*trail, house, house))), "red", 2)
    ahead, right, _ = house.pose._replace(pitch=0).axes[:, ::2]
    arrow = house.pose[:2] + np.array([0.45 * ahead, (right - ahead) / 4, (-right - ahead) / 4])
    pen.polygon(at(arrow), "red", "black")
    return sheet


def film(states: Iterable[House], caption: str = "", frames: int = 60) -> Image:
    """An animation of at most `frames` pictures, evenly spread over the states."""
    listed = list(states)
    times = np.unique(np.linspace(0, len(listed) - 1, frames).round().astype(int)).tolist()
    first, *rest = (draw(listed[t], f"{caption}  (step {t})", listed[:t]) for t in times)
    pauses = [300] * len(rest) + [2000]
    first.save(
        buffer := io.BytesIO(), "GIF", save_all=True, append_images=rest, duration=pauses, loop=0
    )
    return Image(buffer.getvalue(), format="png")  # more viewers show it under that label
